"""Binds the reference populations of a model that did not come from a file."""

from gnd import _native
from gnd._native import BoundReferenceContext, Model
from gnd._types import StrPath
from gnd.errors import ReferenceInputError

__all__ = ["BoundReferenceContext", "ReferenceInputError", "bind_references"]


def bind_references(model: Model, *, root: StrPath) -> BoundReferenceContext:
    """Reads the model's reference populations from under `root`, and verifies their hashes."""
    return _native.bind_references(model, root)
