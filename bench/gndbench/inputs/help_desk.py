"""The help-desk model, and populations of it with planted violations."""

from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from random import Random
from typing import Any

from gndbench.inputs.job import Facts, Json, Row
from gndbench.inputs.long_form import (
    at_most,
    atom,
    constraint,
    entity_type,
    fact_type,
    model_of,
    role_names,
    unique,
    value_type,
)

STATES = ("open", "active", "waiting", "closed")
MAX_COST, MIN_BUDGET, MAX_WORKLOAD = 5000, 2000, 8


def help_desk_model() -> Json:
    return model_of(
        [
            *entity_type("ticket", "Integer"),
            *entity_type("worker", "String"),
            *entity_type("team", "String"),
            value_type("state", "String"),
            value_type("cost", "Integer"),
            value_type("opened", "Date"),
        ],
        [
            fact_type(
                "ticket_state",
                "{ticket} is in {state}",
                unique("one_state", "ticket"),
                constraint("has_state", "mandatory", role="ticket"),
            ),
            fact_type("ticket_cost", "{ticket} has {cost}", unique("one_cost", "ticket")),
            fact_type("ticket_opened", "{ticket} was {opened}", unique("one_opening", "ticket")),
            fact_type(
                "ticket_owner",
                "{ticket} is owned by {worker}",
                unique("one_owner", "ticket"),
                constraint(
                    "workload",
                    "frequency",
                    scope="internal",
                    roles=["worker"],
                    bound={"max": MAX_WORKLOAD},
                ),
            ),
            fact_type("ticket_reviewer", "{ticket} is reviewed by {worker}"),
            fact_type(
                "ticket_blocks",
                "{ticket:blocker} blocks {ticket:blocked}",
                constraint("no_deadlock", "ring", variant="acyclic"),
            ),
            fact_type(
                "worker_team",
                "{worker} is in {team}",
                unique("one_team", "worker"),
                constraint("has_team", "mandatory", role="worker"),
            ),
            fact_type(
                "team_budget", "{team} may spend {cost:budget}", unique("one_budget", "team")
            ),
        ],
        constraints=[
            constraint("known_state", "value", object_type="state", allowed=list(STATES)),
            constraint(
                "cost_range",
                "value",
                object_type="cost",
                range={"min": 1, "min_inclusive": True, "max": MAX_COST, "max_inclusive": True},
            ),
            constraint(
                "reviewed_is_owned",
                "subset",
                subset_role_seq=[{"fact_type": "ticket_reviewer", "role": "ticket"}],
                superset_role_seq=[{"fact_type": "ticket_owner", "role": "ticket"}],
            ),
            constraint(
                "within_budget",
                "guarded",
                antecedent=[
                    atom("ticket_owner", ticket="$t", worker="$w"),
                    atom("worker_team", worker="$w", team="$m"),
                    atom("team_budget", team="$m", budget="$b"),
                    atom("ticket_cost", ticket="$t", cost="$c"),
                ],
                consequent=at_most("$c", "$b"),
            ),
            constraint(
                "no_self_review",
                "guarded",
                antecedent=[atom("ticket_owner", ticket="$t", worker="$w")],
                consequent={"absence": atom("ticket_reviewer", ticket="$t", worker="$w")},
            ),
        ],
    )


PLANTABLE = (
    "one_state",
    "has_state",
    "known_state",
    "cost_range",
    "workload",
    "no_deadlock",
    "reviewed_is_owned",
    "within_budget",
    "no_self_review",
)


class HelpDesk:
    """Builds a population of the help-desk model, one worker and ticket at a time."""

    def __init__(self, rng: Random, relations: Iterable[str]) -> None:
        self.rng = rng
        self.facts: Facts = {name: [] for name in relations}
        self.tickets = 0
        self.workers = 0

    def __len__(self) -> int:
        return sum(map(len, self.facts.values()))

    def add(self, relation: str, *row: Any) -> None:
        self.facts[relation].append(row)

    def worker(self) -> str:
        name, team = f"worker-{self.workers}", f"team-{self.workers // 10}"
        if self.workers % 10 == 0:
            self.add("team_budget", team, self.rng.randrange(MIN_BUDGET, MAX_COST))
        self.workers += 1
        self.add("worker_team", name, team)
        return name

    def ticket(self, owner: str | None, state: str | None = "open", cost: int = 1) -> int:
        self.tickets += 1
        opened = date(2024, 1, 1) + timedelta(days=self.rng.randrange(730))
        self.add("ticket_opened", self.tickets, opened.isoformat())
        self.add("ticket_cost", self.tickets, cost)
        if state:
            self.add("ticket_state", self.tickets, state)
        if owner:
            self.add("ticket_owner", self.tickets, owner)
        return self.tickets

    def plant(self, rule: str) -> None:
        """Break `rule` once, and no other rule, using new tickets and a new worker."""
        worker = self.worker()
        match rule:
            case "one_state":
                self.add("ticket_state", self.ticket(worker), "closed")
            case "has_state":
                self.ticket(worker, state=None)
            case "known_state":
                self.ticket(worker, state=f"lost-{self.tickets}")
            case "cost_range":
                self.ticket(worker, cost=-self.tickets)
            case "workload":
                for _ in range(MAX_WORKLOAD + 1):
                    self.ticket(worker)
            case "no_deadlock":
                ring = [self.ticket(worker) for _ in range(3)]
                for index, ticket in enumerate(ring):
                    self.add("ticket_blocks", ring[index - 1], ticket)
            case "reviewed_is_owned":
                self.add("ticket_reviewer", self.ticket(None), worker)
            case "within_budget":
                self.ticket(worker, cost=MAX_COST)
            case "no_self_review":
                self.add("ticket_reviewer", self.ticket(worker), worker)
            case _:
                raise ValueError(rule)

    def fill(self, size: int) -> None:
        """Add lawful facts until there are exactly `size`, then shuffle every relation."""
        first = self.tickets + 1
        reviewer = self.worker()
        while len(self) < size * 0.88 - 8:
            owner = self.worker()
            for index in range(2):
                cost = self.rng.randint(1, MIN_BUDGET)
                ticket = self.ticket(owner, self.rng.choice(STATES), cost)
                if index == 0:
                    self.add("ticket_reviewer", ticket, reviewer)
            reviewer = owner
        lawful, wanted = range(first, self.tickets + 1), size - len(self)
        if not 0 < wanted <= len(lawful) * (len(lawful) - 1) // 2:
            raise ValueError("the size is too small for that many planted violations")
        edges: set[Row] = set()
        while len(edges) < wanted:  # From lower to higher ids, so that they form no cycle.
            edges.add(tuple(sorted(self.rng.sample(lawful, 2))))
        self.facts["ticket_blocks"] += sorted(edges)
        for rows in self.facts.values():
            self.rng.shuffle(rows)


def help_desk_facts(rng: Random, model: Json, size: int, broken: Sequence[str]) -> Facts:
    desk = HelpDesk(rng, role_names(model))
    for rule in broken:
        desk.plant(rule)
    desk.fill(size)
    return desk.facts
