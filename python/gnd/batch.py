"""Checks every population in a folder against one model, in parallel."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from gnd import _native
from gnd._types import Payload, StrPath

__all__ = [
    "BatchError",
    "BatchIOError",
    "BatchInternalError",
    "BatchMissingError",
    "BatchResult",
    "BatchRow",
    "BatchUsageError",
    "build_batch_payload",
    "canonical_batch_bytes",
    "check_population_directory",
]


class BatchError(Exception):
    """A batch has no result. An invalid model or population is not such a case."""

    exit_code: int


class BatchUsageError(BatchError):
    """The folder holds no candidate."""

    exit_code = 64


class BatchMissingError(BatchError):
    """The folder or the model does not exist."""

    exit_code = 66


class BatchInternalError(BatchError):
    """gnd itself failed."""

    exit_code = 70


class BatchIOError(BatchError):
    """A file is a symbolic link, of the wrong kind, or unreadable."""

    exit_code = 74


_ERRORS = {error.exit_code: error for error in BatchError.__subclasses__()}
_OUTCOMES = ("accepted", "ill_formed", "inadequate", "indeterminate", "violated")


@dataclass(frozen=True)
class BatchRow:
    population: str
    exit_code: int
    outcome: str
    counts: dict[str, int]
    failing_constraints: tuple[str, ...]
    issues: tuple[dict[str, Any], ...]


@dataclass(frozen=True)
class BatchResult:
    model_filename: str
    model_digest: str
    rows: tuple[BatchRow, ...]
    aggregate_exit: int
    issues: tuple[dict[str, Any], ...] = ()
    schema_version: int = 1


def check_population_directory(
    model_path: StrPath, populations_dir: StrPath, *, compiled_operations: bool = False
) -> BatchResult:
    """Checks each `.json`, `.yaml` and `.yml` file under the folder on its own."""
    options = {"compiled_operations": compiled_operations}
    exit_code, found = _native.check_batch(model_path, populations_dir, options)
    if isinstance(found, str):
        raise _ERRORS[exit_code](found)
    return BatchResult(
        model_filename=found["model"]["filename"],
        model_digest=found["model"]["sha256"],
        rows=tuple(BatchRow(**_retyped(row, list, tuple)) for row in found["rows"]),
        aggregate_exit=exit_code,
        issues=tuple(found["issues"]),
        schema_version=found["schema_version"],
    )


def _retyped(row: Payload, old: type, new: type) -> Payload:
    return {key: new(value) if type(value) is old else value for key, value in sorted(row.items())}


def build_batch_payload(result: BatchResult) -> Payload:
    """The payload of `gnd check MODEL --populations DIR --format json`."""
    outcomes = Counter(row.outcome for row in result.rows)
    return {
        "command": "check-batch",
        "issues": [dict(issue) for issue in result.issues],
        "model": {"filename": result.model_filename, "sha256": result.model_digest},
        "rows": [_retyped(asdict(row), tuple, list) for row in result.rows],
        "schema_version": result.schema_version,
        "summary": {
            "aggregate_exit": result.aggregate_exit,
            "outcomes": {outcome: outcomes[outcome] for outcome in _OUTCOMES},
            "projections": len(result.rows),
        },
        "tool": "gnd",
    }


def canonical_batch_bytes(payload: Mapping[str, Any]) -> bytes:
    """The bytes that the command prints for this payload."""
    text = json.dumps(payload, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"{text}\n".encode()
