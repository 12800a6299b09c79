"""Calls from Python, timed inside the interpreter."""

from collections.abc import Iterator
from functools import partial

from gndbench.context import APPROVALS, RETAIL_MODEL, Context
from gndbench.figures import Case, Figure, Measure
from gndbench.inputs.warehouse import walk
from gndbench.suites.steps import LARGE, STEPS


def cases(context: Context) -> Iterator[Case]:
    yield partial(update, context)
    yield partial(transition, context)
    yield partial(gate_check, context)


def update(context: Context) -> Iterator[Figure]:
    size = context.size(LARGE)
    work = context.cache.get(walk, size, steps=context.size(STEPS, STEPS // 20))
    times = context.probe("update", work.folder)
    case = f"a fresh check of {size:,} loaded facts / a one-row `update`"
    yield Figure(case, Measure.CALL, times["fresh"], times["update"], at_least=1000)


def transition(context: Context) -> Iterator[Figure]:
    their_python = context.peer("reference").resolve().with_name("python")
    ours = context.probe("transition", APPROVALS)["call"]
    theirs = context.probe("transition", APPROVALS, python=their_python)["call"]
    case = "`api.transition` on approvals, the reference / gnd"
    yield Figure(case, Measure.CALL, theirs, ours, at_least=500)


def gate_check(context: Context) -> Iterator[Figure]:
    times = context.probe("gate_check", context.gnd, RETAIL_MODEL, context.store(1).folder)
    case = "`Gate.check` / `jsonschema` on the call's arguments"
    yield Figure(case, Measure.CALL, times["gate"], times["jsonschema"], at_most=2)
