import datetime
import types
from decimal import Decimal

import pytest
from conftest import APPROVALS, ROOT, edges, ordered, printed

import gnd
from gnd import api

MODEL, STATE = APPROVALS / "model.orm.yaml", APPROVALS / "state.pop.yaml"


@pytest.mark.parametrize("path", [MODEL, APPROVALS / "strict.orm.yaml", STATE, ROOT / "missing"])
def test_validate_equals_the_command(path):
    assert ordered(api.validate(path)) == ordered(printed("validate", path))


@pytest.mark.parametrize(
    ("example", "population", "exit_code"),
    [
        ("approvals", "state.pop.yaml", 0),
        ("approvals", "missing.yaml", 3),
        ("bookrec", "bad.pop.yaml", 1),
        ("dispatch", "late.pop.yaml", 1),
        ("dispatch", "catalog.pop.yaml", 3),
        ("spreadsheets", "march", 3),
    ],
)
def test_check_equals_the_command(example, population, exit_code):
    paths = [ROOT / "examples" / example / name for name in ("model.orm.yaml", population)]
    report = api.check(*paths)
    assert report["exit_code"] == exit_code
    assert ordered(report) == ordered(printed("check", *paths))


@pytest.mark.parametrize("option", ["admission", "compiled_operations", "rule_ids", "summary"])
def test_options_mean_what_the_flags_do(option):
    expected = printed("check", MODEL, STATE, f"--{option.replace('_', '-')}")
    assert ordered(api.check(MODEL, STATE, **{option: True})) == ordered(expected)
    assert ordered(api.check(MODEL, STATE)) != ordered(expected)


@pytest.mark.parametrize(
    ("steps", "post"),
    [
        ("plan-draft-1.steps.json", None),
        ("plan-draft-2.steps.json", None),
        ("approve-41.steps.json", APPROVALS / "claimed-post.pop.yaml"),
    ],
)
def test_transition_equals_the_command(steps, post):
    flags = ["--pre", STATE, "--steps", APPROVALS / steps, *(["--post", post] if post else [])]
    report = api.transition(MODEL, STATE, APPROVALS / steps, post)
    assert report["transition"]["evaluated"]
    assert ordered(report) == ordered(printed("check", MODEL, *flags))


def test_loaded_objects_dicts_and_paths_agree(model, state, plan):
    by_path = api.transition(str(MODEL), STATE, APPROVALS / "plan-draft-2.steps.json")
    assert by_path["exit_code"] == 0
    assert api.transition(MODEL, state.to_dict(), plan) == by_path
    loaded = api.transition(model, state, types.MappingProxyType(plan))
    assert loaded == by_path | {"model": None}


def test_a_folder_of_tables_takes_its_options():
    paths = [ROOT / "examples/spreadsheets" / name for name in ("model.orm.yaml", "march")]
    report = api.check(*paths, date_order="day-first")
    assert report["issues"] == []
    assert ordered(report) == ordered(printed("check", *paths, "--date-order", "day-first"))


def test_goals_are_judged(model, state, plan):
    goals = ['expense_has_status(41, "draft")']
    assert api.transition(model, state, plan, goals=goals)["exit_code"] == 1


def test_numbers_keep_their_kind(model, state):
    def amounts(model):
        steps = gnd.pin(
            model, {"op": "approve_expense", "bindings": {"expense": 41, "approver": "al"}}
        )
        post = api.transition(model, state.to_dict(), steps)["transition"]["computed_post"]
        return [repr(row["amount"]) for row in post["facts"]["expense_claimed"]]

    assert amounts(model) == ["120", "90", "35.5"]
    exact = ["Decimal('120')", "Decimal('90')", "Decimal('35.5')"]
    assert amounts(APPROVALS / "strict.orm.yaml") == exact


def test_exact_values_survive_both_ways():
    types = {"n": "Number", "i": "Integer", "d": "Date", "b": "Boolean"}
    model = gnd.load_model({"version": 6, "object_types": types, "fact_types": {"f": "n i d b"}})
    row = {"n": Decimal("0.1000000000000000000000000000001"), "i": -(10**40), "b": True}
    document = {"facts": {"f": ({**row, "d": datetime.date(2027, 3, 1)},)}}
    [loaded] = gnd.load_population(document, model=model).facts["f"]
    assert loaded == {**row, "d": "2027-03-01"}
    assert type(loaded["i"]) is int


def loop():
    rows = []
    rows.append(rows)
    return rows


@pytest.mark.parametrize(
    "value", [{1}, b"x", object(), loop(), "\ud800", 10**5000, float("nan"), {1: 2}], ids=type
)
def test_what_is_not_json_is_a_result(value, model, state, plan, graph):
    assert api.check(graph, edges((value, 1)))["exit_code"] == 3
    assert api.validate({"version": 6, "object_types": value})["exit_code"] == 3
    plan["steps"][0]["bindings"]["expense"] = value
    [issue] = api.transition(model, state, plan)["issues"]
    assert (issue["rule_id"], issue["path"]) == ("transition:steps-shape", "$")


def test_a_bool_is_not_an_integer(graph):
    assert api.check(graph, edges((True, 2)))["exit_code"] == 3


@pytest.mark.parametrize("value", [None, 3, b"model.orm.yaml", [1]])
def test_other_types_raise(value, model, state):
    for attempt in (
        lambda: api.validate(value),
        lambda: api.check(model, value),
        lambda: api.transition(model, state, value),
    ):
        with pytest.raises(TypeError):
            attempt()


def test_misused_options_raise(model, state):
    with pytest.raises(TypeError, match="compiled_operations"):
        api.check(model, state, compiled_operations=1)
    with pytest.raises(ValueError, match="admission"):
        api.check(model, state, compiled_operations=True, admission=True)
    with pytest.raises(TypeError, match="goals"):
        api.check(model, state, goals=["expense_claimed(1, _, _)"])


def test_a_population_belongs_to_one_model_object(model, state):
    for report in (api.check(MODEL, state), api.check(model, gnd.load_population(STATE))):
        assert report["exit_code"] == 70
        assert report["error"]["type"] == "UnvalidatedPopulationError"


def test_a_limit_is_never_a_pass(graph):
    chain = edges(*((n, n + 1) for n in range(1, 300)))
    assert api.check(graph, chain)["exit_code"] == 0
    assert api.check(graph, chain, max_rows=1000)["exit_code"] == 4


def test_nothing_is_printed(capfd):
    assert api.check(MODEL, ROOT / "missing")["error"]["type"] == "FileNotFoundError"
    assert capfd.readouterr() == ("", "")
