"""These tests drive a built `gnd`: the one that GND names, or else the debug build."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def binary():
    found = shutil.which(os.environ.get("GND", ROOT / "target/debug/gnd"))
    assert found, "build gnd, or set GND to its path"
    return str(Path(found).absolute())


@pytest.fixture(scope="session")
def gnd(binary):
    def run(*words, stdin=""):
        return subprocess.run(
            [binary, *map(str, words)], input=stdin, capture_output=True, text=True, check=False
        )

    return run


@pytest.fixture
def retail(tmp_path):
    """A copy of the retail example, as the arguments that name its model and state."""
    shutil.copytree(ROOT / "examples/retail", tmp_path, dirs_exist_ok=True)
    return [
        str(tmp_path / "model.orm.yaml"),
        *("--state", str(tmp_path / "store.pop.json")),
        *("--state", str(tmp_path / "conversation.json")),
    ]
