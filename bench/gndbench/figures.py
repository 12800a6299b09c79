"""A result: two measurements, their ratio, and the target that the ratio is held to."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum

from gndbench.process import Cost


class Measure(Enum):
    CPU = "CPU"
    WALL = "wall"
    MEMORY = "memory"
    STEP = "CPU per step"
    CALL = "time per call"


@dataclass(frozen=True)
class Figure:
    case: str
    measure: Measure
    first: float  # Seconds or bytes.
    second: float
    at_most: float | None = None
    at_least: float | None = None

    @property
    def ratio(self) -> float:
        return self.first / self.second

    @property
    def missed(self) -> bool:
        too_high = self.at_most is not None and self.ratio > self.at_most
        return too_high or (self.at_least is not None and self.ratio < self.at_least)


# One comparison. If it fails or cannot run, the suite goes on to the next.
Case = Callable[[], Iterable[Figure]]


@dataclass
class Section:
    """What one suite found."""

    name: str
    title: str
    figures: list[Figure] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    wrong: list[str] = field(default_factory=list)


def compare(
    case: str,
    first: Cost,
    second: Cost,
    *,
    cpu: float | None = None,
    wall: float | None = None,
    memory: float | None = None,
) -> Iterator[Figure]:
    """The three ratios of two processes, with the most that each may be."""
    yield Figure(case, Measure.CPU, first.cpu, second.cpu, cpu)
    yield Figure(case, Measure.WALL, first.wall, second.wall, wall)
    yield Figure(case, Measure.MEMORY, first.memory, second.memory, memory)
