"""Programs that run in the interpreter which has a `gnd` package, and print seconds as JSON."""

import json
import time
from collections.abc import Callable
from statistics import median

ROUNDS, ROUND_SECONDS = 5, 0.1


def seconds_per_call(call: Callable[[], bool]) -> float:
    start, calls = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < ROUND_SECONDS or not calls:
        if not call():
            raise SystemExit("a call gave the wrong result")
        calls += 1
    return elapsed / calls


def race(**calls: Callable[[], bool]) -> None:
    """Times the calls in turn. Each returns whether its result was right."""
    rounds = [{name: seconds_per_call(call) for name, call in calls.items()} for _ in range(ROUNDS)]
    print(json.dumps({name: median(times[name] for times in rounds) for name in calls}))
