"""The three-way merge behind undo and redo: make a change again, keeping what has arrived since."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any

import numpy as np

from homolog.project import Annotation, Curve, Pair, Run, Tracks
from homolog.project.tracks import BLOCK_FRAMES, joined, outside


def differences(old: Any, new: Any) -> dict[str, tuple[Any, Any]]:
    """The fields of a record that are other objects than before, each with both."""
    values = ((field.name, getattr(old, field.name), getattr(new, field.name)) for field in fields(old))
    return {name: (before, after) for name, before, after in values if before is not after}


def rebased(old: Any, new: Any, now: Any) -> Any:
    """What `now` becomes if it changes as `old` did to `new`. Where both changed one thing, `new` wins."""
    if now is old:
        return new
    if isinstance(new, Mapping):
        return _mapping(old, new, now)
    if isinstance(new, frozenset):
        return (now - (old - new)) | (new - old)
    if isinstance(new, Tracks):
        return _tracks(old, new, now)
    if type(new) is tuple and isinstance(next(iter(old + new), None), Pair | Run):
        sides = ({_identity(each): each for each in side} for side in (old, new, now))
        return tuple(_mapping(*sides).values())
    if (
        is_dataclass(type(new))
        and type(old) is type(new) is type(now)
        and not isinstance(new, Curve | Annotation)
    ):
        changes = differences(old, new).items()
        return replace(now, **{name: rebased(a, b, getattr(now, name)) for name, (a, b) in changes})
    return now if old == new else new


def _identity(record: Pair | Run) -> object:
    return record.id if isinstance(record, Run) else (record.a, record.b)


def _mapping(old: Mapping[Any, Any], new: Mapping[Any, Any], now: Mapping[Any, Any]) -> dict[Any, Any]:
    result = {}
    for key, value in new.items():
        if key not in old:
            result[key] = value.united(now[key]) if isinstance(value, Tracks) and key in now else value
        elif value is not old[key]:
            result[key] = rebased(old[key], value, now.get(key, old[key]))
        elif key in now:
            result[key] = now[key]
    return result | {key: value for key, value in now.items() if key not in old and key not in new}


def _tracks(old: Tracks, new: Tracks, now: Tracks) -> Tracks:
    """Point by point, since the frames that arrived may lie in a block that the change replaced."""
    if old.blocks is new.blocks and len(old.names) == len(new.names):
        names = dict(zip(old.names, new.names, strict=True))
        old, now = old.renamed(names), now.renamed(names)
    order = tuple(dict.fromkeys([*new.names, *(name for name in now.names if name not in old.names)]))
    old, new, now = (each.with_names(order) for each in (old, new, now))
    absent, blocks = np.full((BLOCK_FRAMES, len(order), 3), np.nan, np.float32), {}
    for block in dict.fromkeys([*new.blocks, *old.blocks]):
        before, after, present = (each.blocks.get(block, absent) for each in (old, new, now))
        if before is not after:
            is_same = ((before == after) | np.isnan(before) & np.isnan(after)).all(axis=2, keepdims=True)
            blocks[block] = after if present is before else np.where(is_same, present, after)
    left = outside(now.searched, outside(old.searched, new.searched))
    searched = joined([*left, *outside(new.searched, old.searched)])
    runs = (*new.runs, *(span for span in now.runs if span not in old.runs))
    return replace(now.with_blocks(blocks), searched=searched, runs=runs)
