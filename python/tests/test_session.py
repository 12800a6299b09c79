import json
import pickle
import random

import pytest
from conftest import ROOT, edges

import gnd
from gnd import api


@pytest.mark.parametrize("seed", range(5))
def test_every_report_equals_a_fresh_one(graph, seed):
    def unordered(report):
        for verdict in report["verdicts"]:
            verdict["offending_facts"].sort(key=repr)
            verdict["message"] = None
        return report

    chance, pairs = random.Random(seed), set()
    session = api.EvaluationSession(graph)
    session.check(edges())
    for _ in range(40):
        pair = (chance.randrange(6), chance.randrange(6))
        pairs ^= {pair}
        fresh = api.check(graph, edges(*pairs))
        if chance.random() < 0.3:
            assert session.check(edges(*pairs)) == fresh
        else:
            change = {"add" if pair in pairs else "remove": {"edge": edges(pair)["facts"]["edge"]}}
            assert unordered(session.update(**change)) == unordered(fresh)
    assert session.stats()["generation"] == 41


def test_a_hit_is_what_a_change_did_not_reach(graph):
    session = api.EvaluationSession(graph)
    session.check(edges((0, 1)))
    assert (session.stats()["hits"], session.stats()["misses"]) == (0, 4)
    session.check(edges((0, 1)))
    assert (session.stats()["hits"], session.stats()["misses"]) == (4, 4)
    session.update(add={"edge": [{"a": 1, "b": 0}]})
    stats = session.stats()
    assert (stats["hits"], stats["lookups"], stats["session_calls"]) == (5, 12, 3)
    session.reset()
    assert session.stats() == stats | {"entries": 0, "rows": 0, "bytes": 0}


def test_bad_rows_are_a_result_and_change_nothing(graph):
    session = api.EvaluationSession(graph)
    with pytest.raises(ValueError, match="no snapshot"):
        session.update()
    before = session.check(edges((0, 1)))
    back = {"a": 1, "b": 0}
    for add in ({"edge": [back, {"a": "1", "b": 2}]}, {"edge": [back], "path": [back]}, {"e": []}):
        assert session.update(add=add)["exit_code"] == 3
    assert session.check({"facts": {"e": []}})["exit_code"] == 3
    with pytest.raises(TypeError):
        session.update(add=[back])
    assert session.update() == before


def test_update_starts_from_a_snapshot_that_was_checked_without_the_cache(graph):
    session = api.EvaluationSession(graph)
    session.check(edges((0, 1)))
    session.check(gnd.load_population(edges((0, 0)), model=graph), admission=True)
    assert session.stats()["session_fresh_calls"] == 1
    assert session.update()["exit_code"] == 1
    session.check(edges((0, 1)), admission=True)
    with pytest.raises(ValueError, match="not kept"):
        session.update()


def test_a_state_above_a_cap_is_checked_and_not_kept(graph):
    session = api.EvaluationSession(graph, max_rows=2)
    for _ in range(2):
        assert session.check(edges((0, 1), (1, 0))) == api.check(graph, edges((0, 1), (1, 0)))
    stats = session.stats()
    assert (stats["hits"], stats["rows"], stats["bypasses"]) == (0, 0, 8)


def test_references_are_bound_once():
    folder = ROOT / "examples/dispatch"
    model = gnd.model.load_model_bytes((folder / "model.orm.yaml").read_bytes(), source="m.yaml")
    references = gnd.references.bind_references(model, root=folder)
    session = api.EvaluationSession(model)
    for name, given in (("late", references), ("late", None), ("on-time", references)):
        path = folder / f"{name}.pop.yaml"
        assert session.check(path, references=given) == api.check(model, path, references=given)
    assert session.update()["exit_code"] == 0


def test_observe_makes_a_new_population(model, state):
    session = api.EvaluationSession(model)
    rows = [{"expense": 41, "status": "lost"}]
    changed = session.observe(state, {"expense_has_status": rows})
    assert changed.facts == {**state.facts, "expense_has_status": rows}
    assert (changed.covers, changed.source) == (state.covers, state.source)
    assert (session.check(changed)["exit_code"], session.check(state)["exit_code"]) == (1, 0)
    with pytest.raises(TypeError):
        session.observe(state, {"expense_has_status": [1]})
    for replacements in ({"nobody": []}, {"expense_has_status": [{"expense": "41"}]}):
        with pytest.raises(ValueError, match=r"nobody|expense"):
            session.observe(state, replacements)


def test_feedback_counts_rows_and_attempts(graph):
    session = api.EvaluationSession(graph)
    population = gnd.load_population(edges((0, 777), (777, 888)), model=graph)
    for attempt in (0, 2, True):
        with pytest.raises(ValueError, match="attempt must be 1"):
            session.check_with_feedback(population, attempt=attempt)
    payload, feedback = session.check_with_feedback(population, attempt=1)
    assert (payload, feedback["verdict_counts"]) == (
        api.check(graph, population),
        payload["counts"],
    )
    assert [list(row.values()) for row in feedback["rows"]] == [
        ["edge", 2, "available", None, "not-evaluated"],
        ["path", 0, "available", 3, "available"],
        ["root", 1, "available", None, "not-evaluated"],
    ]
    assert "777" not in json.dumps(feedback)
    _, stale = session.check_with_feedback(gnd.load_population(edges()), attempt=2)
    assert {row["asserted_status"] for row in stale["rows"]} == {"not-evaluated"}


def test_feedback_is_cut_to_fit():
    fact_types = {f"f{n}_{'x' * 50}": "n" for n in range(150)}
    model = gnd.load_model(
        {"version": 6, "object_types": {"n": "Integer"}, "fact_types": fact_types}
    )
    _, feedback = api.EvaluationSession(model).check_with_feedback({"facts": {}}, attempt=1)
    assert 16000 < len(json.dumps(feedback, separators=(",", ":"))) <= 16384
    assert feedback["truncated"]
    assert feedback["omitted_entries"] == 150 - len(feedback["rows"])


def test_misuse_raises(graph):
    with pytest.raises(TypeError):
        api.EvaluationSession("model.orm.yaml")
    for cap in (-1, 1.5, True):
        with pytest.raises(ValueError, match="max_rows"):
            api.EvaluationSession(graph, max_rows=cap)
    with api.EvaluationSession(graph) as session, pytest.raises(TypeError):
        pickle.dumps(session)
    with pytest.raises(ValueError, match="closed"):
        session.check(edges())


def test_an_overlapping_call_raises_and_does_not_wait(graph):
    session = api.EvaluationSession(graph)

    class Overlapping:
        def __bool__(self):
            return bool(session.check(edges()))

    with pytest.raises(ValueError, match="another call"):
        session.check(edges(), summary=Overlapping())
    assert session.check(edges())["exit_code"] == 0
