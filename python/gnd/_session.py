"""Related checks on one live state."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, NoReturn

from gnd import _native, _receipts
from gnd._feedback import feedback
from gnd._native import BoundReferenceContext, Model, Population
from gnd._receipts import CheckReceipt
from gnd._types import CheckOptions, Document, Payload, PopulationLike, Rows, WalkOptions
from gnd.errors import PopulationLoadError

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

_MAX_ATTEMPT = 1_000_000
_NOT_EVALUATED = (3, 70)


class EvaluationSession:
    """Keeps the last snapshot evaluated, so that the next check costs what differs from it.

    Every payload equals that of the function in `gnd.api`. It takes one call at a time.
    A state above `max_rows` or `max_bytes` is checked but not kept.
    """

    def __init__(
        self, model: Model, *, max_rows: int | None = None, max_bytes: int | None = None
    ) -> None:
        if not isinstance(model, Model):
            raise TypeError("a session needs a loaded Model; use gnd.load_model")
        for name, cap in (("max_rows", max_rows), ("max_bytes", max_bytes)):
            if cap is not None and (type(cap) is not int or cap < 0):
                raise ValueError(f"{name} must be an int of at least 0, or None")
        self._model = model
        self._caps = (max_rows, max_bytes)
        self._references: BoundReferenceContext | None = None
        self._live = _native.Session(model, None)
        # The last snapshot checked, if the engine does not hold it: `update` must start there.
        self._behind: PopulationLike | None = None
        self._counts: Counter[str] = Counter()
        self._attempt = 0
        self._busy = threading.Lock()
        self._is_closed = False

    def check(
        self,
        population: PopulationLike,
        *,
        references: BoundReferenceContext | None = None,
        **options: Unpack[CheckOptions],
    ) -> Payload:
        """As `api.check`. Only the rows that differ from the last snapshot propagate."""
        with self._turn():
            return self._check(population, references, options)

    def update(
        self, add: Rows | None = None, remove: Rows | None = None, **options: Unpack[CheckOptions]
    ) -> Payload:
        """Changes the last snapshot checked, and reports on the result, with no pass over it."""
        with self._turn():
            if self._behind is not None:
                self._catch_up(self._behind, options)
            return self._live.update(add, remove, options)

    def transition(
        self,
        pre: PopulationLike,
        steps: Document,
        post: PopulationLike | None = None,
        *,
        references: BoundReferenceContext | None = None,
        pre_receipt: CheckReceipt | None = None,
        **options: Unpack[WalkOptions],
    ) -> Payload:
        """As `api.transition`. Afterwards `pre` is the last snapshot checked."""
        with self._turn():
            if pre_receipt is not None:
                _receipts.redeem(pre_receipt, self._model, pre, references, options)
            live = self._live_for(references)
            generation = live.stats()["generation"]
            payload = live.transition(pre, steps, post, options)
            return self._note(payload, pre, (live, references), generation)

    def check_with_receipt(
        self, population: Population, *, unredacted: bool = False
    ) -> tuple[Payload, CheckReceipt]:
        """As `api.check_with_receipt`."""
        _receipts.require_loaded(self._model, population)
        payload = self.check(population, unredacted=unredacted)
        # A walk on this session's own engine would move its state.
        spare = _native.Session(self._model, None)
        exit_code = payload["exit_code"]
        checked = _receipts.Checked(self._model, population, spare, exit_code, not unredacted)
        return payload, _receipts.issue(checked)

    def check_with_feedback(
        self, population: PopulationLike, *, attempt: int
    ) -> tuple[Payload, Payload]:
        """As `check`, with a summary that holds no cell's value. Attempts count up from 1."""
        with self._turn():
            if type(attempt) is not int or attempt != self._attempt + 1 or attempt > _MAX_ATTEMPT:
                raise ValueError(f"attempt must be {self._attempt + 1}, and at most {_MAX_ATTEMPT}")
            payload = self._check(population, None, {})
            coverage = payload.get("report", payload)["coverage"]
            asserted = {name: entry["facts"] for name, entry in coverage.items()}
            is_held = payload["exit_code"] not in _NOT_EVALUATED and self._behind is None
            computed = self._computed_rows(population) if is_held else {}
            told = feedback(payload, attempt, self._model._outline()[0], asserted, computed)
            self._attempt = attempt
            return payload, told

    def observe(self, population: Population, replacements: Rows) -> Population:
        """A new population, in which each fact type named has exactly the rows listed."""
        with self._turn():
            if not isinstance(population, Population) or not _is_rows(replacements):
                raise TypeError("observe takes a loaded Population, and a dict of lists of dicts")
            if not population._belongs_to(self._model):
                raise ValueError("the population was not loaded with this session's model")
            document = population.to_dict()
            document["facts"].update(replacements)
            try:
                return _native.load_population(document, self._model, None)
            except PopulationLoadError as error:
                raise ValueError(str(error)) from error

    def stats(self) -> dict[str, int]:
        """Counters of reuse. A hit is a constraint or component that a change did not reach."""
        counts = self._counts + Counter(self._live.stats())
        _, constraints, components, _ = self._model._outline()
        calls, fresh = counts["calls"], counts["fresh"]
        return {
            "lookups": counts["hits"] + counts["misses"],
            "hits": counts["hits"],
            "misses": counts["misses"],
            "bypasses": (fresh + counts["dropped"]) * (constraints + components),
            "session_calls": calls,
            "session_fresh_calls": fresh,
            "extension_context_calls": calls * components,
            "extension_context_fallbacks": fresh * components,
            "constraint_calls": calls * constraints,
            "constraint_fallbacks": fresh * constraints,
            **{name: counts[name] for name in ("entries", "rows", "bytes", "generation")},
        }

    def reset(self) -> None:
        """Drops the state. Counters and attempt numbers go on."""
        with self._turn():
            self._drop()

    def close(self) -> None:
        """Drops the state for good."""
        if not self._is_closed:
            with self._turn():
                self._drop()
                self._is_closed = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a session cannot be serialized or copied")

    @contextmanager
    def _turn(self) -> Iterator[None]:
        if not self._busy.acquire(blocking=False):
            raise ValueError("the session is in another call; give each thread its own")
        try:
            if self._is_closed:
                raise ValueError("the session is closed")
            yield
            if self._caps != (None, None):
                self._trim()
        finally:
            self._busy.release()

    def _check(
        self,
        population: PopulationLike,
        references: BoundReferenceContext | None,
        options: Mapping[str, object],
    ) -> Payload:
        live = self._live_for(references)
        generation = live.stats()["generation"]
        return self._note(
            live.check(population, options), population, (live, references), generation
        )

    def _live_for(self, references: BoundReferenceContext | None) -> _native.Session:
        """Other references make another model, which cannot share the state."""
        is_same = references is self._references
        return self._live if is_same else _native.Session(self._model, references)

    def _note(
        self,
        payload: Payload,
        snapshot: PopulationLike,
        used: tuple[_native.Session, BoundReferenceContext | None],
        generation: int,
    ) -> Payload:
        """Records that `snapshot` was evaluated, by an engine that stood at `generation`."""
        if payload["exit_code"] in _NOT_EVALUATED:
            return payload
        if used[0] is not self._live:
            self._live.reset()
            self._counts.update(self._live.stats())
            self._live, self._references = used
        is_held = self._live.stats()["generation"] != generation
        self._behind = None if is_held else snapshot
        self._counts["fresh"] += not is_held
        return payload

    def _catch_up(self, snapshot: PopulationLike, options: Mapping[str, object]) -> None:
        # A file or a dict may have changed since it was checked.
        if isinstance(snapshot, Population):
            self._check(snapshot, self._references, options)
        if self._behind is not None:
            raise ValueError("the last snapshot was not kept; check it with no options first")

    def _computed_rows(self, population: PopulationLike) -> dict[str, int | None]:
        computed = dict(self._live.computed_rows())
        has_references = self._model._outline()[3]
        if not computed or has_references:
            return {}
        return (
            {} if _native.load_population(population, self._model, None)._has_opaque() else computed
        )

    def _trim(self) -> None:
        held = self._live.stats()
        sizes = zip((held["rows"], held["bytes"]), self._caps, strict=True)
        if any(cap is not None and size > cap for size, cap in sizes):
            self._live.reset()
            self._counts["dropped"] += 1

    def _drop(self) -> None:
        self._live.reset()
        self._behind = None


def _is_rows(value: object) -> bool:
    return isinstance(value, dict) and all(
        isinstance(rows, list) and all(isinstance(row, dict) for row in rows)
        for rows in value.values()
    )
