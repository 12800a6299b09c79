"""Loads models."""

from os import fspath

from gnd import _native
from gnd._native import Model
from gnd._types import Document, StrPath
from gnd.errors import ModelLoadError, ModelValidationError, ValidationIssue

__all__ = [
    "Model",
    "ModelLoadError",
    "ModelValidationError",
    "ValidationIssue",
    "load_model",
    "load_model_bytes",
]


def load_model(path: Document) -> Model:
    """Loads a model file and binds its references, or loads a dict and leaves them unbound."""
    return _native.load_model(path)


def load_model_bytes(data: bytes, *, source: StrPath) -> Model:
    """Loads a model's text. The suffix of `source` picks the parser; references stay unbound."""
    return _native.load_model_bytes(bytes(memoryview(data)), fspath(source))
