"""What an agent may be told of a check: counts, and never a cell's value."""

import json
from collections.abc import Mapping, Sequence

from gnd._types import Payload

_MAX_COUNT = 2**31 - 1
_MAX_ROWS = 128
_MAX_ID = 256
_MAX_BYTES = 16 << 10


def feedback(
    payload: Payload,
    attempt: int,
    fact_types: Sequence[str],
    asserted: Mapping[str, int],
    computed: Mapping[str, int | None],
) -> Payload:
    named = [name for name in fact_types if len(name) <= _MAX_ID][:_MAX_ROWS]
    rows = [
        {
            "fact_type": name,
            **_count("asserted", asserted, name),
            **_count("computed", computed, name),
        }
        for name in named
    ]
    while True:
        omitted = len(fact_types) - len(rows)
        statuses = (row[key] for row in rows for key in ("asserted_status", "computed_status"))
        told = {
            "kind": "evaluation-session-feedback",
            "schema_version": 1,
            "operation": "check",
            "attempt": attempt,
            "exit_code": payload["exit_code"],
            "verdict_counts": dict(payload.get("report", payload)["counts"]),
            "rows": rows,
            "omitted_entries": omitted,
            "truncated": omitted > 0 or "overflow" in statuses,
        }
        if len(json.dumps(told, separators=(",", ":"))) <= _MAX_BYTES:
            return told
        rows.pop()


def _count(prefix: str, counts: Mapping[str, int | None], name: str) -> Payload:
    count = counts.get(name)
    if count is None:
        status = "unavailable" if name in counts else "not-evaluated"
    else:
        status = "available" if count <= _MAX_COUNT else "overflow"
    return {f"{prefix}_count": count if status == "available" else None, f"{prefix}_status": status}
