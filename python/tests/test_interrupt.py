"""Each check here would run for hours, so it ends only if another thread can interrupt it."""

import _thread
import json
import signal
import threading
from contextlib import contextmanager

import pytest
from conftest import call

import gnd

ENDLESS = "n($a), n($b), n($c), n($d), $a * $b * $c * $d < 0"
MODEL = {
    "version": 6,
    "object_types": {"i": "Integer"},
    "fact_types": {"n": "i", "on": "i"},
    "constraints": {"slow": {"for_each": [f"on($on), {ENDLESS}"], "require": ["$on < 0"]}},
    "operations": {"start": {"parameters": "i", "effects": [{"assert": "on($i)"}]}},
}
ROWS = [{"i": i} for i in range(1000)]
QUICK = {"facts": {"n": [], "on": [{"i": 1}]}}
SLOW = {"facts": {"n": ROWS, "on": [{"i": 1}]}}


@contextmanager
def interrupted():
    # A process started in the background inherits an ignored SIGINT.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    finished = threading.Event()
    timer = threading.Timer(0.3, lambda: finished.is_set() or _thread.interrupt_main())
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        finished.set()
        timer.join()
        signal.signal(signal.SIGINT, handler)


def test_a_check_is_interrupted():
    with interrupted():
        gnd.api.check(MODEL, SLOW)
    assert gnd.api.check(MODEL, QUICK)["exit_code"] in (0, 2)


def test_an_interrupted_session_is_as_it_was():
    session = gnd.EvaluationSession(gnd.load_model(MODEL))
    before = session.check(QUICK)
    with interrupted():
        session.update(add={"n": ROWS})
    with interrupted():
        session.check(SLOW)
    assert session.stats()["generation"] == 1
    assert session.update() == before


def test_an_interrupted_gate_is_as_it_was():
    gate = gnd.Gate(MODEL, QUICK)
    before = gate.state()
    with interrupted():
        gate.observe(add={"n": ROWS})
    assert gate.state() == before
    assert gate.apply(call("start", i=2))


def test_a_batch_is_interrupted(tmp_path):
    (tmp_path / "model.json").write_text(json.dumps(MODEL))
    (tmp_path / "batch").mkdir()
    (tmp_path / "batch/slow.json").write_text(json.dumps(SLOW))
    with interrupted():
        gnd.batch.check_population_directory(tmp_path / "model.json", tmp_path / "batch")
