"""Long plans over a forest: the constraints and rules that are hard to keep current."""

from random import Random

from gndbench.inputs.files import write_model, write_population, write_walk
from gndbench.inputs.job import ACCEPTED, VIOLATED, Facts, Job, Json
from gndbench.inputs.long_form import constraint, fact_type, unique
from gndbench.inputs.network import random_edges, reach_counts

DEPTH, MAX_WEIGHT = 10, 1_000_000

LINKING: Json = {
    "attach": {
        "parameters": "child:node parent:node",
        "effects": [{"assert": "under($child, $parent)"}],
    },
    "detach": {
        "parameters": "child:node parent:node",
        "effects": [{"retract": "under($child, $parent)"}],
    },
}
BELOW = ["below($a, $b) if under($a, $b)", "below($a, $c) if below($a, $b), under($b, $c)"]


def long_form(name: str, reading: str, *constraints: Json) -> Json:
    return {name: {k: v for k, v in fact_type(name, reading, *constraints).items() if k != "id"}}


def forest_model(nodes: int) -> Json:
    acyclic = constraint("no_cycle", "ring", variant="acyclic")
    weighed = constraint("has_weight", "mandatory", role="node")
    children = "$w for under($c, $p), weight($c, $w)"
    return {
        "version": 6,
        "object_types": {"node": "Integer", "kg": "Integer"},
        "fact_types": {
            **long_form("under", "{node:child} is under {node:parent}", acyclic),
            **long_form("weight", "{node} weighs {kg}", unique("one_weight", "node"), weighed),
            "leaf": "node",
            "span": "node least:kg most:kg",
        },
        "rules": [
            "leaf($n) if weight($n, _), not under(_, $n)",
            f"span($p, min({children}), max({children})) if under(_, $p)",
        ],
        "constraints": {
            "few_nodes": {
                "type": "cardinality",
                "scope": "object",
                "object_type": "node",
                "bound": {"max": nodes},
            },
            "leaves_weigh": {"for_each": ["leaf($n)", "weight($n, $w)"], "require": ["$w > 0"]},
            "narrow": {"for_each": ["span(_, $a, $b)"], "require": [f"$b - $a < {MAX_WEIGHT}"]},
            "heaviest": [f"max($w for weight(_, $w)) <= {MAX_WEIGHT}"],
        },
        "operations": LINKING
        | {
            "reweigh": {
                "parameters": "node kg",
                "effects": [
                    {"retract": "weight($node, _)"},
                    {"assert": "weight($node, $kg)"},
                ],
            }
        },
    }


def link(op: str, child: int, parent: int) -> Json:
    return {"op": op, "bindings": {"child": child, "parent": parent}}


class Forest:
    """Node n is at depth n % DEPTH, under a random node of the depth above."""

    def __init__(self, rng: Random, nodes: int) -> None:
        self.rng = rng
        self.nodes = nodes - nodes % DEPTH
        self.parent = {n: self.above(n) for n in range(self.nodes) if n % DEPTH}
        self.steps: list[Json] = []
        self.violated: list[int] = []

    def above(self, node: int) -> int:
        return self.rng.randrange(node % DEPTH - 1, self.nodes, DEPTH)

    def move(self) -> None:
        """Two steps, which take a subtree off and put it elsewhere."""
        child = self.rng.randrange(0, self.nodes, DEPTH) + self.rng.randrange(1, DEPTH)
        self.steps.append(link("detach", child, self.parent[child]))
        self.parent[child] = self.above(child)
        self.steps.append(link("attach", child, self.parent[child]))

    def reweigh(self, node: int, kg: int) -> None:
        self.steps.append({"op": "reweigh", "bindings": {"node": node, "kg": kg}})

    def plant_cycle(self) -> None:
        """Two steps, which hang a root under its deepest descendant and undo that."""
        root = DEPTH - 1
        while root in self.parent:
            root = self.parent[root]
        self.steps += [link("attach", root, DEPTH - 1), link("detach", root, DEPTH - 1)]
        self.violated.append(len(self.steps) - 1)

    def write(self, job: Job, model: Json, facts: Facts) -> Json:
        write_model(job, model)
        return write_walk(job, write_population(job, "pre", model, facts), self.steps) | {
            "exit_code": VIOLATED,
            "first_exit_code": ACCEPTED,
            "failed_steps": [],
            "violated_states": self.violated,
        }


def forest(job: Job) -> Json:
    """`acyclic`, `mandatory`, `cardinality`, a negated rule, and `min` and `max`."""
    trees = Forest(job.rng, job.size * DEPTH // (2 * DEPTH - 1))
    weights = [job.rng.randrange(1, MAX_WEIGHT) for _ in range(trees.nodes)]
    facts: Facts = {"under": list(trees.parent.items()), "weight": list(enumerate(weights))}
    while len(trees.steps) < job.steps - 4:
        trees.move()
        node = job.rng.randrange(trees.nodes)
        weights[node] = (weights[node] + job.rng.randrange(MAX_WEIGHT - 2)) % (MAX_WEIGHT - 1) + 1
        trees.reweigh(node, weights[node])
    trees.plant_cycle()
    trees.reweigh(0, MAX_WEIGHT + 1)
    trees.violated.append(len(trees.steps))
    trees.reweigh(0, 1)
    return trees.write(job, forest_model(trees.nodes), facts)


def recursive_model(constraints: Json) -> Json:
    return {
        "version": 6,
        "object_types": {"node": "Integer"},
        "fact_types": {"under": "child:node parent:node", "below": "lower:node upper:node"},
        "rules": BELOW,
        "constraints": constraints,
        "operations": LINKING,
    }


def ancestors(job: Job) -> Json:
    """Each step adds or removes an edge under a recursive rule."""
    trees = Forest(job.rng, job.size * DEPTH // (DEPTH - 1))
    facts: Facts = {"under": list(trees.parent.items())}
    while len(trees.steps) < job.steps - 2:
        trees.move()
    trees.plant_cycle()
    return trees.write(job, recursive_model({"no_cycle": ["not below($n, $n)"]}), facts)


def tangle(job: Job) -> Json:
    """The same in a graph where most nodes reach most others, so most rows have many proofs."""
    edges = random_edges(job)
    rows = sum(reach_counts(edges).values())
    steps: list[Json] = []
    violated = []
    for edge in job.rng.sample(edges, job.steps // 2):
        steps += [link("detach", *edge), link("attach", *edge)]
        if sum(reach_counts(set(edges) - {edge}).values()) != rows:
            violated.append(len(steps) - 1)
    model = recursive_model({"all_rows": [f"count(below(_, _)) = {rows}"]})
    write_model(job, model)
    # With a step ahead that costs little, the first step alone measures only the load.
    steps[:0] = [link("attach", *edges[0])]
    return write_walk(job, write_population(job, "pre", model, {"under": edges}), steps) | {
        "exit_code": VIOLATED if violated else ACCEPTED,
        "first_exit_code": ACCEPTED,
        "violated_states": [step + 1 for step in violated],
    }


def backlog(job: Job) -> Json:
    """Each step adds a row to, or takes one from, a violation of half the state."""
    model = {
        "version": 6,
        "object_types": {"node": "Integer"},
        "fact_types": {"under": "child:node parent:node"},
        "constraints": {"upward": {"for_each": ["under($a, $b)"], "require": ["$a < $b"]}},
        "operations": LINKING,
    }
    write_model(job, model)
    facts: Facts = {"under": [(n, n ^ 1) for n in range(job.size)]}
    steps: list[Json] = []
    while len(steps) < job.steps:
        node = job.rng.randrange(1, job.size, 2)
        steps += [link("detach", node, node - 1), link("attach", node, node - 1)]
    pre = write_population(job, "pre", model, facts)
    return write_walk(job, pre, steps, "--max-findings", "3") | {
        "exit_code": VIOLATED,
        "first_exit_code": VIOLATED,
        "failed_steps": [],
        "offending": {"constraints[upward]": job.size // 2},
    }
