"""What a generator is asked for, and the terms in which it answers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

Json = dict[str, Any]
Row = tuple[Any, ...]
Facts = dict[str, list[Row]]

ACCEPTED, VIOLATED = 0, 1
PLANTED = 2  # Violations of each kind.


@dataclass(frozen=True)
class Job:
    size: int
    steps: int
    peers: bool
    out: Path
    rng: Random
    gnd: Path  # Only asked for the digests that pin a plan to its model.


# Writes its files to `job.out`, and returns the arguments to run and the results to expect.
Generator = Callable[[Job], Json]


def miscount(job: Job, truth: Mapping[int, int]) -> list[Row]:
    """The rows of `truth` as a claim in which `PLANTED` totals are one too high."""
    wrong = set(job.rng.sample(sorted(truth), PLANTED))
    return [(key, total + (key in wrong)) for key, total in sorted(truth.items())]
