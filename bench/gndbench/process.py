"""Whole processes, run in turn, checked and timed."""

import hashlib
import os
import signal
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

SLOW_SECONDS = 4.0  # A process slower than this is run once.
TIMEOUT_SECONDS = 60.0


class WrongResult(Exception):
    """A program failed, or did not give the expected answer."""


@dataclass(frozen=True)
class Command:
    argv: Sequence[str | Path]
    folder: Path
    verify: Callable[[int, bytes], None]  # Takes the exit code and stdout.


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    memory: float
    outputs: frozenset[str]  # A digest of each distinct exit code and stdout.


@dataclass(frozen=True)
class Runner:
    launcher: Path
    rounds: int

    def race(self, *commands: Command, repeat: int = 1) -> list[Cost]:
        """Median costs. The commands take turns, so that a busy spell slows them all."""
        samples: list[list[Cost]] = [[] for _ in commands]
        for _ in range(self.rounds):
            for command, taken in zip(commands, samples, strict=True):
                for _ in range(repeat):
                    if all(cost.wall < SLOW_SECONDS for cost in taken):
                        taken.append(self._once(command, outputs_of(taken)))
        return [
            Cost(
                median(cost.wall for cost in taken),
                median(cost.cpu for cost in taken),
                median(cost.memory for cost in taken),
                outputs_of(taken),
            )
            for taken in samples
        ]

    def _once(self, command: Command, verified: frozenset[str]) -> Cost:
        with TemporaryDirectory() as scratch:
            path = Path(scratch, "stdout")
            code, wall, cpu, memory = capture(
                [self.launcher, path, *command.argv], command.folder
            ).split()
            output = path.read_bytes()
        digest = hashlib.sha256(code.encode() + output).hexdigest()
        if digest not in verified:
            try:
                command.verify(int(code), output)
            except (WrongResult, ValueError, LookupError, TypeError) as error:
                raise WrongResult(f"{spell(command.argv, command.folder)}: {error}") from error
        return Cost(float(wall), float(cpu), float(memory), frozenset([digest]))


def outputs_of(costs: list[Cost]) -> frozenset[str]:
    return frozenset(digest for cost in costs for digest in cost.outputs)


def spell(argv: Sequence[str | Path], folder: Path) -> str:
    return f"`{' '.join(map(str, argv))}` in {folder}"


def capture(argv: Sequence[str | Path], folder: Path) -> str:
    """The stdout of a program that must succeed, and in time."""
    pipe = subprocess.PIPE
    with subprocess.Popen(
        argv, cwd=folder, stdout=pipe, stderr=pipe, text=True, start_new_session=True
    ) as child:
        try:
            output, errors = child.communicate(timeout=TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            late = f"{spell(argv, folder)} did not end in {TIMEOUT_SECONDS:.0f} s"
            raise WrongResult(late) from None
        finally:
            if child.poll() is None:
                os.killpg(child.pid, signal.SIGKILL)
    if child.returncode:
        raise WrongResult(f"{spell(argv, folder)} exited with {child.returncode}: {errors[-500:]}")
    return output
