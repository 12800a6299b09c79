"""A long plan over a warehouse, with a derived sum and a guard on it."""

from collections import Counter
from random import Random
from typing import Any

from gndbench.inputs.files import write_model, write_population, write_walk
from gndbench.inputs.job import ACCEPTED, PLANTED, VIOLATED, Facts, Job, Json
from gndbench.inputs.long_form import (
    at_most,
    atom,
    constraint,
    constraint_refs,
    entity_type,
    fact_type,
    model_of,
    operation,
    replace,
    unique,
    value_type,
)

CRATES_PER_BAY, MAX_WEIGHT, CAPACITY = 10, 100, 2000


def warehouse_model() -> Json:
    load = {
        "body": [
            atom("crate_bay", crate="$c", bay="$b"),
            atom("crate_weight", crate="$c", kg="$w"),
        ],
        "aggregate": {"fn": "sum", "of": "$w", "over": ["$c"], "as": "$load"},
        "head": {"bay": "$b", "kg": "$load"},
    }
    is_free = {"is_free": atom("crate_status", crate="$crate", status="free")}
    return model_of(
        [
            *entity_type("crate", "Integer"),
            *entity_type("bay", "String"),
            value_type("kg", "Integer"),
            value_type("status", "String"),
        ],
        [
            fact_type(
                "crate_bay",
                "{crate} is in {bay}",
                unique("one_bay", "crate"),
                constraint("has_bay", "mandatory", role="crate"),
            ),
            fact_type("crate_weight", "{crate} weighs {kg}", unique("one_weight", "crate")),
            fact_type("crate_status", "{crate} has {status}", unique("one_status", "crate")),
            fact_type("bay_capacity", "{bay} bears {kg}", unique("one_capacity", "bay")),
            fact_type("bay_load", "{bay} holds {kg}", rule=load),
        ],
        constraints=[
            constraint(
                "within_capacity",
                "guarded",
                antecedent=[
                    atom("bay_load", bay="$b", kg="$load"),
                    atom("bay_capacity", bay="$b", kg="$capacity"),
                ],
                consequent=at_most("$load", "$capacity"),
            )
        ],
        operations=[
            operation(
                "move",
                "{crate} moves from {origin} to {target}",
                {"crate": "crate", "origin": "bay", "target": "bay"},
                {"is_there": atom("crate_bay", crate="$crate", bay="$origin"), **is_free},
                replace("crate_bay", "crate", bay="$target"),
            ),
            operation(
                "reweigh",
                "{crate} is found to weigh {kg}",
                {"crate": "crate", "kg": "kg"},
                is_free,
                replace("crate_weight", "crate", kg="$kg"),
            ),
            operation(
                "hold",
                "{crate} is held",
                {"crate": "crate"},
                is_free,
                replace("crate_status", "crate", status="held"),
            ),
            operation(
                "release",
                "{crate} is released",
                {"crate": "crate"},
                {"is_held": atom("crate_status", crate="$crate", status="held")},
                replace("crate_status", "crate", status="free"),
            ),
        ],
    )


class Warehouse:
    """Simulates the warehouse model and records the steps taken and those that fail."""

    def __init__(self, rng: Random, size: int) -> None:
        self.rng = rng
        crates = range(max(2, size * CRATES_PER_BAY // (3 * CRATES_PER_BAY + 2)))
        self.bays = [f"bay-{index}" for index in range(len(crates) // CRATES_PER_BAY + 2)]
        self.bay = [self.bays[crate % len(self.bays)] for crate in crates]
        self.weight = [rng.randint(1, MAX_WEIGHT) for _ in crates]
        self.held: set[int] = set()
        self.load: Counter[str] = Counter()
        for crate in crates:
            self.load[self.bay[crate]] += self.weight[crate]
        self.steps: list[Json] = []
        self.failed_preconditions: list[int] = []
        self.overloaded_states: list[int] = []

    def facts(self) -> Facts:
        crates = range(len(self.bay))
        return {
            "crate_bay": list(enumerate(self.bay)),
            "crate_weight": list(enumerate(self.weight)),
            "crate_status": [(c, "held" if c in self.held else "free") for c in crates],
            "bay_capacity": [(bay, CAPACITY) for bay in self.bays],
            "bay_load": [(bay, load) for bay, load in self.load.items() if load],
        }

    def record(self, op: str, crate: int, **bindings: Any) -> None:
        self.steps.append({"op": op, "bindings": {"crate": crate, **bindings}})
        if self.load[self.bay[crate]] > CAPACITY:
            self.overloaded_states.append(len(self.steps))

    def reweigh(self, crate: int, kg: int) -> None:
        self.load[self.bay[crate]] += kg - self.weight[crate]
        self.weight[crate] = kg
        self.record("reweigh", crate, kg=kg)

    def move(self, crate: int, target: str) -> None:
        origin, self.bay[crate] = self.bay[crate], target
        self.load[origin] -= self.weight[crate]
        self.load[target] += self.weight[crate]
        self.record("move", crate, origin=origin, target=target)

    def lawful_step(self) -> None:
        """Take one step that breaks no rule. Crate 0 is left alone, for `plant`."""
        crate, choice = self.rng.randrange(1, len(self.bay)), self.rng.random()
        here, target = self.bay[crate], self.rng.choice(self.bays)
        roomy = CAPACITY - MAX_WEIGHT
        if crate in self.held:
            self.held.remove(crate)
            self.record("release", crate)
        elif choice < 0.6 and target != here and self.load[target] <= roomy:
            self.move(crate, target)
        elif choice < 0.9 and self.load[here] <= roomy:
            self.reweigh(crate, self.rng.randint(1, MAX_WEIGHT))
        else:
            self.held.add(crate)
            self.record("hold", crate)

    def plant(self) -> None:
        """Take three steps: fail a precondition, overload a bay, and undo the overload."""
        self.record("release", 0)
        self.failed_preconditions.append(len(self.steps))
        weight = self.weight[0]
        self.reweigh(0, CAPACITY + 1)
        self.reweigh(0, weight)


def walk(job: Job) -> Json:
    model = warehouse_model()
    write_model(job, model)
    warehouse = Warehouse(job.rng, job.size)
    pre = write_population(job, "pre", model, warehouse.facts())
    lawful = job.steps - 3 * PLANTED
    plant_after = set(job.rng.sample(range(lawful), PLANTED))
    for index in range(lawful):
        warehouse.lawful_step()
        if index in plant_after:
            warehouse.plant()
    return write_walk(job, pre, warehouse.steps) | {
        "exit_code": VIOLATED,
        "first_exit_code": ACCEPTED,
        "failed_steps": warehouse.failed_preconditions,
        "violated_states": warehouse.overloaded_states,
    }


def standing(job: Job) -> Json:
    """Lawful steps beside two violations that grow with the state, in relations that they write."""
    model = warehouse_model()
    write_model(job, model)
    warehouse = Warehouse(job.rng, job.size * 3 // 4)
    facts = warehouse.facts()
    faults = job.size // 20
    for fault in range(1, faults + 1):
        facts["crate_weight"] += [(-fault, 1), (-fault - faults, 1)]
        facts["crate_bay"].append((-fault, f"weak-{fault}"))
        facts["bay_capacity"].append((f"weak-{fault}", 0))
        facts["bay_load"].append((f"weak-{fault}", 1))
    for _ in range(job.steps):
        warehouse.lawful_step()
    refs = constraint_refs(model)
    return write_walk(job, write_population(job, "pre", model, facts), warehouse.steps) | {
        "exit_code": VIOLATED,
        "first_exit_code": VIOLATED,
        "failed_steps": [],
        "violated_states": [],
        "offending": {refs["has_bay"]: faults, refs["within_capacity"]: faults},
    }
