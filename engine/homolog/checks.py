"""Checks of the arguments that scripts pass."""

import os
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from homolog.arrays import Floats
from homolog.errors import InputError
from homolog.limits import MAX_KEYPOINTS

_FARTHEST = 1e7  # pixels


def checked_points(points: ArrayLike, name: str, limit: int = MAX_KEYPOINTS) -> Floats:
    try:
        array = np.asarray(points, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be numbers: one row of x and y for each point.") from error
    if array.shape in ((0,), (0, 2)):
        return np.zeros((0, 2))
    if array.ndim != 2 or array.shape[1] != 2:
        raise InputError(
            f"{name} must have one row of x and y for each point, shape (n, 2), not {array.shape}."
        )
    if len(array) > limit:
        raise InputError(f"{name} has {len(array):,} points; the limit is {limit:,}. Use fewer at a time.")
    bad = np.flatnonzero(~(np.abs(array) < _FARTHEST).all(axis=1))
    if len(bad):
        raise InputError(
            f"Row {bad[0]} of {name} is {array[bad[0]].tolist()}, which is no pixel. Leave absent points out."
        )
    return array


def checked_path(path: object, name: str) -> str:
    if not isinstance(path, str | bytes | os.PathLike):
        raise InputError(f"{name} must be a path, not {type(path).__name__}.")
    if "\0" in (text := os.fsdecode(path)):
        raise InputError(f"{name} has a null character, which no path can hold.")
    return text


def checked_switch(value: object, name: str) -> bool:
    """Text is refused, since "no" and "False" would count as true."""
    if not (value is None or isinstance(value, Real | np.bool_)):
        raise InputError(f"{name} must be True or False, not {value!r}.")
    return bool(value)
