"""A finished training as the project keeps it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from homolog.project.renamings import Renaming

Curves: TypeAlias = Mapping[str, Sequence[tuple[float, float]]]
"""The (x, y) points of each plotted curve, by its name."""


@dataclass(frozen=True, slots=True, eq=False)
class Run:
    id: str
    title: str
    created: str  # ISO 8601
    settings: Mapping[str, Any]  # JSON
    curves: Curves
    report: Mapping[str, Any]  # JSON
    labels_digest: str  # of the labels that it was trained on, to tell when they have changed
    model: bytes = field(repr=False)  # the model file
    renamings: tuple[Renaming, ...] = ()  # the project's, when it was trained


@dataclass(frozen=True, slots=True)
class LoadedModel:
    """A model file that the user works with in place of a run's model."""

    path: str
    renamings: tuple[Renaming, ...] = ()  # the project's, when it was loaded
