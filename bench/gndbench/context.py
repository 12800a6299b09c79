"""What every suite works with: the programs, the inputs and the stopwatch."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from gndbench import verify
from gndbench.inputs.cache import Cache, Workload
from gndbench.inputs.job import Json
from gndbench.inputs.store import stores
from gndbench.process import Command, Runner, capture

BENCH = Path(__file__).resolve().parent.parent
ROOT = BENCH.parent
APPROVALS = ROOT / "examples/approvals"
RETAIL_MODEL = ROOT / "examples/retail/model.orm.yaml"


class Unavailable(Exception):
    """A program that a measurement needs is not installed."""


@dataclass(frozen=True)
class Context:
    gnd: Path
    parse_json: Path
    gate_calls: Callable[[], Path]  # Built on first use: it holds a second copy of the library.
    peers: dict[str, Path]
    python: Path | None
    retail: Path | None
    quick: bool
    cache: Cache
    runner: Runner

    def size(self, full: int, quick: int | None = None) -> int:
        """The size to run at. A quick run takes a fiftieth, unless told otherwise."""
        return (quick or full // 50) if self.quick else full

    def peer(self, name: str) -> Path:
        if name not in self.peers:
            raise Unavailable(f"no {name}; name it with --{name}")
        return self.peers[name]

    def check(self, work: Workload, *flags: str, argv: Sequence[str] = ()) -> Command:
        """Our command on a workload."""
        line = [self.gnd, *(argv or work.expect["argv"]), *flags]
        return Command(line, work.folder, partial(verify.report, work.expect))

    def store(self, copies: int) -> Workload:
        return self.cache.get(stores(self.retail), copies)

    def probe(self, name: str, *arguments: str | Path, python: Path | None = None) -> Json:
        """The figures of an in-process measurement, made in an interpreter with the package."""
        python = python or self.python
        if python is None:
            raise Unavailable("no Python with gnd and jsonschema; name one with --python")
        figures: Json = json.loads(
            capture([python, "-m", f"gndbench.probes.{name}", *arguments], BENCH)
        )
        return figures
