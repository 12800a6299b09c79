"""Whether `gnd mcp` grows as it answers."""

import json
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO

from gndbench import verify
from gndbench.context import RETAIL_MODEL, Context, Unavailable
from gndbench.figures import Case, Figure, Measure
from gndbench.inputs.job import Json
from gndbench.process import WrongResult
from gndbench.suites.gate import STATE

FLAT = 1.1


def cases(context: Context) -> Iterator[Case]:
    yield partial(memory, context)


class Client:
    def __init__(self, requests: IO[bytes], replies: IO[bytes]) -> None:
        self.requests, self.replies = requests, replies
        self.sent = 0
        client = {"name": "bench", "version": "1"}
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
        self.ask("initialize", hello)
        self.send({"method": "notifications/initialized"})

    def send(self, message: Json) -> None:
        self.requests.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.requests.flush()

    def ask(self, method: str, params: Json) -> Json:
        self.sent += 1
        self.send({"id": self.sent, "method": method, "params": params})
        reply: dict[str, Json] = json.loads(self.replies.readline() or "{}")
        if "result" not in reply or reply["result"].get("isError"):
            raise WrongResult(f"gnd mcp answered {params} with {reply}")
        return reply["result"]

    def tool(self, name: str, **arguments: object) -> Json:
        answer: Json = self.ask("tools/call", {"name": name, "arguments": arguments})[
            "structuredContent"
        ]
        return answer

    def take_turn(self, turn: int, cancel: Json) -> None:
        """Two turns in three send a value never seen before, which the server must not keep."""
        unknown = f"#X{turn:0200}"
        if turn % 3 == 2:
            rows = self.tool("query", literals=f'order_status("{unknown}", $status)')["rows"]
            verify.same("rows of an unknown order", rows, [])
            return
        bindings = cancel | {"order_id": unknown} if turn % 3 else cancel
        answer = self.tool(
            "check_plan", steps=[{"op": "cancel_pending_order", "bindings": bindings}]
        )
        verify.same("decision", answer["decision"], "deny" if turn % 3 else "allow")


def resident_bytes(pid: int) -> int:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmRSS:")[2].split()[0]) * 1024


def memory(context: Context) -> Iterator[Figure]:
    if not Path("/proc/self/status").exists():
        raise Unavailable("a running process's memory is read from /proc")
    store, requests = context.store(1), context.size(10_000, 600)
    argv: list[str | Path] = [context.gnd, "mcp", RETAIL_MODEL, *STATE]
    pipe, sizes = subprocess.PIPE, []
    with subprocess.Popen(argv, cwd=store.folder, stdin=pipe, stdout=pipe) as server:
        assert server.stdin and server.stdout
        client = Client(server.stdin, server.stdout)
        for turn in range(1, requests + 1):
            client.take_turn(turn, store.expect["calls"]["cancel_pending_order"])
            if turn in (requests // 10, requests):
                sizes.append(resident_bytes(server.pid))
    yield Figure(f"{requests:,} requests", Measure.MEMORY, sizes[1], sizes[0], FLAT)
