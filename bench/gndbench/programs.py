"""Builds our programs and finds the peers."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from gndbench.context import BENCH, ROOT

TARGET = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
NATIVE = BENCH / "native"


def cargo_build(workspace: Path, package: str, target: Path) -> Path:
    """The folder that holds the package's release binaries."""
    command = ["cargo", "build", "--release", "-p", package, "--target-dir", str(target)]
    print(f"building {package}", file=sys.stderr)
    subprocess.run([*command, "--quiet"], cwd=workspace, check=True)
    return target / "release"


def build_gnd() -> Path:
    return cargo_build(ROOT, "gnd-cli", TARGET) / "gnd"


def build_native(package: str) -> Path:
    # Starting from the product's lock file gives the library the same dependencies here.
    if (ROOT / "Cargo.lock").exists():
        shutil.copyfile(ROOT / "Cargo.lock", NATIVE / "Cargo.lock")
    return cargo_build(NATIVE, package, TARGET / "bench/native")


def find_peers(given: dict[str, Path | None]) -> dict[str, Path]:
    found = {name: path or shutil.which(name) for name, path in given.items()}
    return {name: Path(path).absolute() for name, path in found.items() if path}


def find_python() -> Path | None:
    """This interpreter, if our package is installed in it."""
    command = [sys.executable, "-c", "import gnd._native, jsonschema"]
    works = subprocess.run(command, capture_output=True, check=False).returncode == 0
    return Path(sys.executable) if works else None
