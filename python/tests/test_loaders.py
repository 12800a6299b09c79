import copy
import json
import pickle

import pytest
from conftest import APPROVALS, ROOT

from gnd import api
from gnd.model import ModelLoadError, ModelValidationError, load_model, load_model_bytes
from gnd.population import (
    PopulationLoadError,
    PopulationValidationError,
    load_population,
    load_population_bytes,
)
from gnd.references import ReferenceInputError, bind_references

DISPATCH = ROOT / "examples/dispatch"


def test_a_missing_file_is_an_os_error(model):
    for load in (load_model, load_population, lambda path: load_population(path, model=model)):
        with pytest.raises(FileNotFoundError, match=r"missing\.yaml"):
            load("missing.yaml")


def test_bad_syntax_is_a_load_error(model):
    with pytest.raises(ModelLoadError, match=r"m\.json:1"):
        load_model_bytes(b"{,", source="m.json")
    with pytest.raises(PopulationLoadError, match=r"p\.json:1"):
        load_population_bytes(b"{,", source="p.json", model=model)


def test_an_invalid_model_lists_its_issues():
    text = b"version: 6\nobject_types: {n: Integer}\nfact_types:\n  f: nobody\n"
    with pytest.raises(ModelValidationError) as caught:
        load_model_bytes(text, source="m.yaml")
    [issue] = caught.value.issues
    assert (issue.severity, issue.file, issue.line) == ("error", "m.yaml", 4)
    assert issue.rule_id.startswith("semantic:")
    assert pickle.loads(pickle.dumps(caught.value)).issues == [issue]


def test_an_issue_in_a_dict_has_a_path_and_no_line():
    [issue] = api.validate(
        {"version": 6, "object_types": {"n": "Integer"}, "fact_types": {"f": "x"}}
    )["issues"]
    assert issue["path"].startswith("$.fact_types")
    assert "line" not in issue


def test_an_invalid_population_lists_its_issues(model):
    with pytest.raises(PopulationValidationError, match="nobody") as caught:
        load_population({"facts": {"nobody": []}}, model=model)
    assert isinstance(caught.value, PopulationLoadError)
    assert caught.value.issues[0].rule_id.startswith("population:")


def test_a_population_shows_what_was_written(state):
    for population in (state, load_population(APPROVALS / "state.pop.yaml")):
        assert population.facts["expense_has_status"][1] == {"expense": 41, "status": "draft"}
        assert population.covers[0] == "expense_claimed"
        assert (population.model, population.source) == ("model.orm.yaml", "fixture")
        assert (population.model_id, population.label) == (None, None)
        assert (population.format_version, population.instances, population.warnings) == (1, {}, [])


def test_loaded_objects_refuse_changes_and_copies_take_them(model, state):
    rows = state.facts["expense_has_status"]
    for change in (lambda: rows.append({}), lambda: rows[0].update(expense=1), state.facts.clear):
        with pytest.raises(TypeError, match="to_dict"):
            change()
    for target in (model, state):
        with pytest.raises(AttributeError):
            target.model_id = "other"
    facts = copy.deepcopy(state.facts)
    facts["expense_has_status"].append({"expense": 41, "status": "approved"})
    assert api.check(model, {"facts": facts})["exit_code"] == 1
    assert api.check(model, state)["exit_code"] == 0
    assert json.loads(json.dumps(state.facts)) == state.facts


def test_a_model_from_bytes_needs_its_own_references(tmp_path):
    text, late = (DISPATCH / "model.orm.yaml").read_bytes(), DISPATCH / "late.pop.yaml"
    model, other = (load_model_bytes(text, source="m.yaml") for _ in range(2))
    population = load_population(late, model=model)
    references = bind_references(model, root=DISPATCH)
    assert api.check(model, population, references=references)["exit_code"] == 1
    for report in (api.check(model, population), api.check(other, late, references=references)):
        assert report.get("report", report)["error"]["type"] == "ReferenceInputError"
    with pytest.raises(ReferenceInputError, match="catalog"):
        bind_references(model, root=tmp_path)
