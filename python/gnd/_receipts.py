"""Receipts: proof that a loaded population has just been checked."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NoReturn, final

from gnd._native import Model, Population, Session

_REASONS = {
    "foreign": "it was not issued by check_with_receipt",
    "path-inputs": "the model and pre must be loaded objects",
    "not-reusable": "its check did not exit 0 or 2, or the model has anchored constraints",
    "options": "it holds only under default options",
    "model-object": "it was issued for another Model object",
    "population-unvalidated": "pre was not loaded with this model",
    "population-changed": "it was issued for a population with other content",
}


class ReceiptRefused(ValueError):
    """A receipt does not fit the walk it was given to; `reason` says why."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason

    def __str__(self) -> str:
        return f"the receipt is refused ({self.reason}): {_REASONS.get(self.reason, '')}"


@dataclass(frozen=True)
class Checked:
    """A check, and a session that holds its evaluated state for walks to start from."""

    model: Model
    population: Population
    session: Session
    exit_code: int
    has_default_options: bool


@final
class CheckReceipt:
    """Lets a walk skip the evaluation of its pre-state. Only `check_with_receipt` makes one."""

    __slots__ = ("_checked",)
    _checked: Checked

    def __init__(self, *_: object, **__: object) -> None:
        raise TypeError("a receipt comes only from check_with_receipt")

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a receipt cannot change")

    def __reduce__(self) -> NoReturn:
        raise TypeError("a receipt holds only in the process that issued it")


def require_loaded(model: object, population: object) -> None:
    if not (isinstance(model, Model) and isinstance(population, Population)):
        raise TypeError("a receipt needs a loaded Model and a loaded Population")


def issue(checked: Checked) -> CheckReceipt:
    receipt = object.__new__(CheckReceipt)
    object.__setattr__(receipt, "_checked", checked)
    return receipt


def redeem(
    receipt: object, model: object, pre: object, references: object, options: Mapping[str, object]
) -> Session:
    """The session behind a receipt that fits this walk."""
    checked = getattr(receipt, "_checked", None) if type(receipt) is CheckReceipt else None
    if not isinstance(checked, Checked):
        raise ReceiptRefused("foreign")
    if not (isinstance(model, Model) and isinstance(pre, Population)):
        raise ReceiptRefused("path-inputs")
    if checked.exit_code not in (0, 2) or checked.model._is_anchored():
        raise ReceiptRefused("not-reusable")
    if references is not None or options.get("unredacted") or not checked.has_default_options:
        raise ReceiptRefused("options")
    if model is not checked.model:
        raise ReceiptRefused("model-object")
    if not pre._belongs_to(model):
        raise ReceiptRefused("population-unvalidated")
    if pre is not checked.population and not pre._has_content_of(checked.population):
        raise ReceiptRefused("population-changed")
    return checked.session
