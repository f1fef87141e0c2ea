"""How far an instance has come, and how much an edit changed it."""

from itertools import chain
from math import dist
from operator import attrgetter
from typing import Literal

import numpy as np

from homolog.project.records import Instance

State = Literal["labelled", "checked", "to check", "incomplete", "to do"]
STATES: tuple[State, ...] = ("labelled", "checked", "to check", "incomplete", "to do")


def has_suggestions(instance: Instance) -> bool:
    """Whether any suggested point or curve is still to be checked."""
    return not (
        instance.suggestions.keys() <= instance.labels.keys()
        and instance.suggested_curves.keys() <= instance.curves.keys()
    )


def due_landmarks(instance: Instance) -> frozenset[str]:
    """Those that came after its labels or suggestions, and that neither a person nor a model has sought."""
    return instance.unlooked and instance.unlooked.difference(instance.labels, instance.suggestions)


def due_curves(instance: Instance) -> frozenset[str]:
    """As `due_landmarks`."""
    return instance.unlooked_curves and instance.unlooked_curves.difference(
        instance.curves, instance.suggested_curves
    )


def has_due(instance: Instance) -> bool:
    return bool(due_landmarks(instance) or due_curves(instance))


def was_finished(instance: Instance) -> bool:
    """Whether it is labelled, and all that waits, if anything, was added to the project since."""
    return (
        instance.is_labelled
        and instance.suggestions.keys() - instance.labels.keys() <= instance.unlooked
        and instance.suggested_curves.keys() - instance.curves.keys() <= instance.unlooked_curves
    )


def state_of(instance: Instance) -> State:
    """An instance is "labelled" if all of it is the user's own, and "checked" if a model helped."""
    if has_suggestions(instance):
        return "to check"
    if not instance.is_labelled:
        return "to do"
    if has_due(instance):
        return "incomplete"
    origins = set(map(attrgetter("origin"), chain(instance.labels.values(), instance.curves.values())))
    return "labelled" if origins == {"clicked"} else "checked"


def is_corrected(old: Instance | None, new: Instance) -> bool:
    """Whether a label was added or moved. Accepting a suggestion moves nothing."""
    before = {**old.suggestions, **old.labels} if old else {}
    return any(name not in before or before[name][:2] != point[:2] for name, point in new.labels.items())


def largest_correction(before: Instance, after: Instance, otherwise: float) -> float:
    """How far a label moved, as a share of the instance's size. One that came or went counts `otherwise`."""
    if before.labels is after.labels:
        return 0.0
    old, new = ({**each.suggestions, **each.labels} for each in (before, after))
    size = max(float(np.ptp([point[:2] for point in new.values()], axis=0).max()), 1.0)
    moves = (
        dist(old[name][:2], new[name][:2]) / size if name in old and name in new else otherwise
        for name in {*before.labels, *after.labels}
    )
    return max(moves, default=0.0)
