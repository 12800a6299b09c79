import json
import shutil
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest

import gnd

ROOT = Path(__file__).parents[2]
APPROVALS = ROOT / "examples/approvals"
COMMAND = Path(sys.executable).with_name("gnd")


def command(*arguments, stdin=None):
    """What the installed executable prints."""
    return subprocess.run([COMMAND, *arguments], input=stdin, capture_output=True).stdout


def printed(*arguments, stdin=None):
    return json.loads(command(*arguments, "--format", "json", stdin=stdin), parse_float=Decimal)


def ordered(value):
    """Makes the order of keys count in a comparison, and a float equal to its digits."""
    if isinstance(value, dict):
        return [(key, ordered(item)) for key, item in value.items()]
    if isinstance(value, list):
        return [ordered(item) for item in value]
    return Decimal(repr(value)) if isinstance(value, float) else value


def call(name, **arguments):
    return {"name": name, "arguments": arguments}


@pytest.fixture
def model():
    return gnd.load_model(APPROVALS / "model.orm.yaml")


@pytest.fixture
def state(model):
    return gnd.load_population(APPROVALS / "state.pop.yaml", model=model)


@pytest.fixture
def plan():
    return json.loads((APPROVALS / "plan-draft-2.steps.json").read_text())


@pytest.fixture
def retail(tmp_path):
    """A copy of the retail example, as the arguments that name its model and state."""
    shutil.copytree(ROOT / "examples/retail", tmp_path, dirs_exist_ok=True)
    return [
        str(tmp_path / "model.orm.yaml"),
        *("--state", str(tmp_path / "store.pop.json")),
        *("--state", str(tmp_path / "conversation.json")),
    ]


@pytest.fixture
def secret():
    """A long-form model that hides who earns what."""
    roles = [
        {"role_name": "who", "object_type": "name"},
        {"role_name": "pay", "object_type": "pay", "redact": True},
    ]
    return {
        "version": 2,
        "object_types": [
            {"id": "name", "kind": "value", "primitive": "String"},
            {"id": "pay", "kind": "value", "primitive": "Number"},
        ],
        "fact_types": [{"id": "earns", "reading": "{Name} earns {Pay}", "roles": roles}],
    }


@pytest.fixture
def graph():
    """Recursion, negation and an aggregate."""
    return gnd.load_model(
        {
            "version": 6,
            "object_types": {"node": "Integer"},
            "fact_types": {"edge": "a:node b:node", "path": "a:node b:node", "root": "node"},
            "rules": [
                "path($a, $b) if edge($a, $b)",
                "path($a, $c) if path($a, $b), edge($b, $c)",
            ],
            "constraints": {
                "no_way_back": {"for_each": ["root($r)"], "require": ["not path($r, $r)"]},
                "narrow": {"for_each": ["root($r)"], "require": ["count(path($r, _)) <= 3"]},
                "positive": {"for_each": ["root($r)"], "require": ["$r >= 0"]},
            },
        }
    )


def edges(*pairs, roots=(0,)):
    rows = [{"a": a, "b": b} for a, b in pairs]
    return {"facts": {"edge": rows, "root": [{"node": root} for root in roots]}}
