"""What a second core gives, and that it changes no byte of the output."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from gndbench import verify
from gndbench.context import Context
from gndbench.figures import Case, Figure, Measure, compare
from gndbench.inputs.job import Generator
from gndbench.inputs.network import closure
from gndbench.inputs.sales import aggregate
from gndbench.inputs.snapshots import batch, snapshot
from gndbench.process import outputs_of
from gndbench.suites.peers import EDGES, FACTS, QUICK_EDGES


def cases(context: Context) -> Iterator[Case]:
    yield partial(speed_up, context, batch, context.size(10_000), 1.7)
    yield partial(speed_up, context, snapshot, context.size(FACTS), None)
    yield partial(speed_up, context, closure, context.size(EDGES, QUICK_EDGES), None)
    yield partial(speed_up, context, aggregate, context.size(FACTS), None)


def speed_up(context: Context, make: Generator, size: int, least: float | None) -> Iterator[Figure]:
    work, case = context.cache.get(make, size), f"{make.__name__} {size:,}"
    costs = context.runner.race(*(context.check(work, "--jobs", jobs) for jobs in ("1", "2", "7")))
    outputs = outputs_of(costs)
    verify.same(f"different outputs of {case} on 1, 2 and 7 threads", len(outputs), 1)
    for figure in compare(case, costs[0], costs[1]):
        yield replace(figure, at_least=least) if figure.measure is Measure.WALL else figure
