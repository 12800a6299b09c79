"""Loads populations."""

from __future__ import annotations

from os import fspath
from typing import TYPE_CHECKING

from gnd import _native
from gnd._native import Model, Population
from gnd._types import Document, Options, StrPath
from gnd.errors import PopulationLoadError, PopulationValidationError

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = [
    "Population",
    "PopulationLoadError",
    "PopulationValidationError",
    "load_population",
    "load_population_bytes",
]


def load_population(
    path: Document, *, model: Model | None = None, **options: Unpack[Options]
) -> Population:
    """Loads a file, a folder of tables, a database or a dict.

    Without `model` only the shape is checked, and the result cannot be checked against one.
    """
    return _native.load_population(path, model, options)


def load_population_bytes(
    data: bytes, *, source: StrPath, model: Model | None = None
) -> Population:
    """Loads a population's text. The suffix of `source` picks the parser."""
    return _native.load_population_bytes(bytes(memoryview(data)), fspath(source), model)
