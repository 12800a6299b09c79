"""Reachability in a random graph, with a claimed count for each node."""

from collections import defaultdict
from collections.abc import Iterable

from gndbench.inputs.files import check_argv, write_model, write_population
from gndbench.inputs.job import PLANTED, VIOLATED, Facts, Job, Json, Row, miscount
from gndbench.inputs.long_form import atom, entity_type, fact_type, model_of, unique, value_type
from gndbench.inputs.peers import write_clingo_peer, write_sql_peer


def network_model() -> Json:
    one_hop = {"body": [atom("link", origin="$a", target="$c")]}
    one_more = {
        "body": [atom("reaches", origin="$a", target="$b"), atom("link", origin="$b", target="$c")]
    }
    return model_of(
        [*entity_type("node", "Integer"), value_type("total", "Integer")],
        [
            fact_type(
                "link",
                "{node:origin} links to {node:target}",
                unique("one_link", "origin", "target"),
            ),
            fact_type(
                "reaches",
                "{node:origin} reaches {node:target}",
                rule={"clauses": [one_hop, one_more], "head": {"origin": "$a", "target": "$c"}},
            ),
            fact_type(
                "reach_count",
                "{node} reaches {total} nodes",
                rule={
                    "body": [atom("reaches", origin="$a", target="$b")],
                    "aggregate": {"fn": "count", "of": "$b", "over": ["$b"], "as": "$n"},
                    "head": {"node": "$a", "total": "$n"},
                },
            ),
        ],
    )


def reach_counts(edges: Iterable[Row]) -> dict[int, int]:
    """How many nodes each node reaches by one or more edges, as a fixpoint over bit sets."""
    successors: dict[int, list[int]] = defaultdict(list)
    for origin, target in edges:
        successors[origin].append(target)
    reached = {node: sum(1 << t for t in targets) for node, targets in successors.items()}
    changed = True
    while changed:
        changed = False
        for node, targets in successors.items():
            before = reached[node]
            for target in targets:
                reached[node] |= reached.get(target, 0)
            changed |= reached[node] != before
    return {node: bits.bit_count() for node, bits in reached.items()}


CLOSURE_SQL = """
CREATE TABLE computed AS
  WITH RECURSIVE reaches(origin, target) AS (
    FROM link
    UNION
    SELECT r.origin, l.target FROM reaches r JOIN link l ON l.origin = r.target
  )
  SELECT origin AS node, count(*) AS total FROM reaches GROUP BY origin;
SELECT 'reaches', sum(total) FROM computed
UNION ALL SELECT 'computed', count(*) FROM computed
UNION ALL SELECT 'missing', count(*) FROM (FROM computed EXCEPT FROM reach_count)
UNION ALL SELECT 'surplus', count(*) FROM (FROM reach_count EXCEPT FROM computed);
"""

CLOSURE_CLINGO = """
reaches(A, C) :- link(A, C).
reaches(A, C) :- reaches(A, B), link(B, C).
origin(A) :- link(A, _).
computed(A, N) :- origin(A), N = #count { B : reaches(A, B) }.
size(reaches, S) :- S = #sum { N, A : computed(A, N) }.
size(computed, S) :- S = #count { A : computed(A, _) }.
size(missing, S) :- S = #count { A, N : computed(A, N), not reach_count(A, N) }.
size(surplus, S) :- S = #count { A, N : reach_count(A, N), not computed(A, N) }.
#show size/2.
"""


def random_edges(job: Job) -> list[Row]:
    """Two edges for each node, so that most nodes reach most others."""
    nodes = range(job.size // 2 + 3)
    edges: dict[Row, None] = {}
    while len(edges) < job.size:
        edges[tuple(job.rng.sample(nodes, 2))] = None
    return list(edges)


def farthest(edges: list[Row], origin: int) -> int:
    """A node whose shortest path from `origin` is as long as any."""
    seen, frontier = {origin}, {origin}
    while beyond := {target for source, target in edges if source in frontier} - seen:
        seen |= beyond
        frontier = beyond
    return int(min(frontier))


def closure(job: Job) -> Json:
    edges = random_edges(job)
    truth = reach_counts(edges)
    origin = max(truth, key=truth.__getitem__)
    model = network_model()
    facts: Facts = {"link": list(edges), "reach_count": miscount(job, truth)}
    write_model(job, model)
    return {
        "argv": check_argv(write_population(job, "state", model, facts)),
        "exit_code": VIOLATED,
        "input_facts": sum(map(len, facts.values())),
        "counts": {
            "reaches": sum(truth.values()),
            "computed": len(truth),
            "missing": PLANTED,
            "surplus": PLANTED,
        },
        "far_pair": [origin, farthest(edges, origin)],
        "missing_rows": sorted(truth.items() - facts["reach_count"]),
        "peers": write_sql_peer(job, model, facts, CLOSURE_SQL)
        | write_clingo_peer(job, facts, CLOSURE_CLINGO),
    }
