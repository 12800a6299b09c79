"""The snapshot from CSV and from SQLite."""

from collections.abc import Iterator
from functools import partial

from gndbench.context import Context
from gndbench.figures import Case, Figure, compare
from gndbench.inputs.snapshots import tables
from gndbench.suites.peers import FACTS


def cases(context: Context) -> Iterator[Case]:
    yield partial(against_json, context, "CSV", 1)
    yield partial(against_json, context, "SQLite", 2)


def against_json(context: Context, source: str, most: float) -> Iterator[Figure]:
    size = context.size(FACTS)
    work = context.cache.get(tables, size)
    from_tables = context.check(work, argv=work.expect[f"{source.lower()}_argv"])
    costs = context.runner.race(from_tables, context.check(work))
    return compare(f"snapshot {size:,} from {source}", *costs, cpu=most, wall=most)
