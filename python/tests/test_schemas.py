"""The schemas, held against the examples and against the gate."""

import functools
import json
import subprocess

import pytest
import yaml
from conftest import COMMAND, ROOT
from jsonschema import Draft202012Validator

EXAMPLES = ROOT / "examples"
PATTERNS = {"model": "*.orm.*", "population": "*.pop.*", "steps": "*.steps.json"}
FILES = [(kind, path) for kind, glob in PATTERNS.items() for path in sorted(EXAMPLES.rglob(glob))]
MALFORMED = {"unknown-operation", "bindings-mismatch", "binding-type"}


def gnd(*words, stdin=""):
    return subprocess.run([COMMAND, *words], input=stdin, capture_output=True, text=True)


@pytest.fixture(scope="session")
def validator():
    @functools.cache
    def load(kind, *model):
        schema = json.loads(gnd("schema", *model, "--for", kind).stdout)
        Draft202012Validator.check_schema(schema)
        return Draft202012Validator(schema)

    return load


@pytest.mark.parametrize(("kind", "path"), FILES, ids=lambda it: getattr(it, "name", it))
def test_every_example_validates(validator, kind, path):
    # By way of JSON, where a date is a string.
    document = json.loads(json.dumps(yaml.safe_load(path.read_text("utf-8")), default=str))
    validator(kind).validate(document)


@pytest.mark.parametrize(
    "document",
    [
        {"facts": {"available": None}},
        {"population": {"covers": []}, "facts": {}},
        {"facts": {}, "instances": {"item": ["a"]}},
        {"format_version": 2, "facts": {"available": [{"item": {"$opaque": "x"}}]}},
        {},
        {"facts": {}, "fatcs": {}},
        {"facts": {}, "format_version": 3},
        {"facts": {}, "population": {"source": "guess"}},
        {"facts": {}, "population": {"sauce": "fixture"}},
        {"facts": {"available": [{"item": None}]}},
        {"facts": {"available": [{"item": ["a"]}]}},
    ],
    ids=json.dumps,
)
def test_the_population_schema_agrees_with_the_reader(validator, document):
    read = gnd("convert", EXAMPLES / "retail/model.orm.yaml", "-", stdin=json.dumps(document))
    assert validator("population").is_valid(document) == (read.returncode == 0)


@pytest.mark.parametrize(
    "words",
    [
        "validate approvals/model.orm.yaml",
        "validate approvals/absent.yaml",
        "validate approvals/state.pop.yaml",
        "check bookrec/model.orm.yaml bookrec/bad.pop.yaml",
        "check bookrec/model.orm.yaml bookrec/bad.pop.yaml --admission",
        "check dispatch/model.orm.yaml dispatch/late.pop.yaml",
        "check retail/model.orm.yaml retail/store.pop.json --summary",
        "check approvals/model.orm.yaml --pre approvals/state.pop.yaml"
        " --steps approvals/plan-draft-1.steps.json",
        "check approvals/model.orm.yaml --pre approvals/state.pop.yaml"
        " --steps approvals/approve-41.steps.json --post approvals/claimed-post.pop.yaml",
    ],
)
def test_reports_validate(validator, words):
    words = [EXAMPLES / word if "/" in word else word for word in words.split()]
    validator("report").validate(json.loads(gnd(*words, "--format", "json").stdout))


def test_pinned_steps_validate(validator, retail):
    pinned = gnd("pin", retail[0], EXAMPLES / "retail/calls/upgrade.json", "--pre", retail[2])
    validator("steps").validate(json.loads(pinned.stdout))


def variants(op, bindings):
    yield op, bindings
    yield op + "s", bindings
    yield op, bindings | {"extra": 1}
    for name in bindings:
        yield op, {key: value for key, value in bindings.items() if key != name}
        for value in (None, True, 7, 2.5, "2031-03-01", [], ["a"], [7], [None], {}):
            yield op, bindings | {name: value}


@pytest.mark.parametrize(
    ("model", "state", "op", "bindings"),
    [
        (
            "retail/model.orm.yaml",
            "retail/store.pop.json",
            "return_delivered_order_items",
            {"order_id": "#W1002", "item_ids": ["a"], "payment_method_id": "b"},
        ),
        (
            "approvals/strict.orm.yaml",
            "approvals/state.pop.yaml",
            "reimburse_expense",
            {
                "expense": 41,
                "submission": "a",
                "approver": "b",
                "amount": 1.5,
                "on_date": "2031-03-01",
            },
        ),
    ],
)
def test_the_plan_schema_and_the_gate_agree(validator, model, state, op, bindings):
    model, state = EXAMPLES / model, EXAMPLES / state
    for name, arguments in variants(op, bindings):
        plan = {"steps": [{"op": name, "bindings": arguments}]}
        run = gnd("gate", model, "--state", state, "--format", "json", stdin=json.dumps(plan))
        decision = json.loads(run.stdout)
        validator("decision").validate(decision)
        kinds = {reason["kind"] for reason in decision["denial"]["reasons"]}
        assert validator("plan", model).is_valid(plan) == kinds.isdisjoint(MALFORMED), plan


def objects(value):
    children = value.values() if isinstance(value, dict) else value
    if isinstance(value, dict):
        yield value
    for child in children:
        if isinstance(child, dict | list):
            yield from objects(child)


@pytest.mark.parametrize("kind", ["plan", "openai-tools", "anthropic-tools", "mcp-tools"])
def test_schemas_keep_to_the_strict_subset(kind):
    schema = json.loads(gnd("schema", EXAMPLES / "retail/model.orm.yaml", "--for", kind).stdout)
    assert "no longer needed" in json.dumps(schema)
    for part in objects(schema):
        assert not {"oneOf", "allOf", "not", "minimum", "maximum"} & set(part)
        if part.get("type") == "object":
            Draft202012Validator.check_schema(part)
            assert part["additionalProperties"] is False
            assert part["required"] == list(part["properties"])
