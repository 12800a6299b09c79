"""What a step costs, as the state around it grows."""

from collections.abc import Iterator
from functools import partial

from gndbench.context import Context
from gndbench.figures import Case, Figure, Measure
from gndbench.inputs.cache import Workload
from gndbench.inputs.forest import ancestors, backlog, forest, tangle
from gndbench.inputs.job import Generator
from gndbench.inputs.warehouse import standing, walk
from gndbench.process import Command, WrongResult

STEPS, SMALL, LARGE = 100_000, 10_000, 1_000_000


def cases(context: Context) -> Iterator[Case]:
    yield partial(growth, context, walk, STEPS, 3)
    yield partial(growth, context, forest, STEPS, 3)
    yield partial(growth, context, standing, STEPS, 3)
    yield partial(growth, context, backlog, STEPS, 3)
    yield partial(growth, context, ancestors, STEPS, None)
    yield partial(dense_recursion, context)


def first_step(context: Context, work: Workload) -> Command:
    expect = {"argv": work.expect["first_argv"], "exit_code": work.expect["first_exit_code"]}
    return context.check(Workload(work.folder, expect | {"steps": 1}))


def costs(context: Context, work: Workload) -> tuple[float, float]:
    """CPU for each step after the first, and for loading and the first."""
    whole, load = context.runner.race(context.check(work), first_step(context, work))
    if whole.cpu <= load.cpu:
        raise WrongResult(f"the steps in {work.folder} are lost in the noise of loading")
    return (whole.cpu - load.cpu) / (work.expect["steps"] - 1), load.cpu


def growth(context: Context, make: Generator, steps: int, most: float | None) -> Iterator[Figure]:
    steps = context.size(steps, steps // 20)
    sizes = context.size(LARGE), context.size(SMALL)
    large, small = (costs(context, context.cache.get(make, n, steps=steps))[0] for n in sizes)
    case = f"{make.__name__}, {steps:,} steps, {sizes[0]:,} / {sizes[1]:,} facts"
    yield Figure(case, Measure.STEP, large, small, most)


def dense_recursion(context: Context) -> Iterator[Figure]:
    edges = context.size(1770, 400)
    step, load = costs(context, context.cache.get(tangle, edges, steps=20))
    yield Figure(f"tangle, {edges:,} edges: a step / a fresh check", Measure.STEP, step, load)
