"""A proof of one fact of the closure."""

from collections.abc import Iterator
from functools import partial

from gndbench import verify
from gndbench.context import Context
from gndbench.figures import Case, Figure, compare
from gndbench.inputs.files import MODEL_FILE
from gndbench.inputs.network import closure
from gndbench.process import Command
from gndbench.suites.peers import EDGES, QUICK_EDGES


def cases(context: Context) -> Iterator[Case]:
    yield partial(longest_proof, context)


def is_proof(code: int, output: bytes) -> None:
    verify.same("exit code", code, 0)
    verify.same("the proof cites supplied rows", b"state.pop.json" in output, True)


def longest_proof(context: Context) -> Iterator[Figure]:
    edges = context.size(EDGES, QUICK_EDGES)
    work = context.cache.get(closure, edges)
    origin, target = work.expect["far_pair"]
    argv = ["explain", MODEL_FILE, "state.pop.json", f"reaches({origin}, {target})"]
    explain = Command([context.gnd, *argv], work.folder, is_proof)
    return compare(f"closure {edges:,}", *context.runner.race(explain, context.check(work)), cpu=2)
