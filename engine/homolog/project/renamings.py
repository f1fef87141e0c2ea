"""The record of renamed landmarks and curves, by which a model that was trained earlier follows them."""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple


class Renaming(NamedTuple):
    old: str
    new: str
    is_curve: bool = False


def renamings_between(then: Sequence[Renaming], now: Sequence[Renaming]) -> list[Renaming]:
    """What leads from the names of one record to those of another. What was undone since runs backwards."""
    shared = len(list(takewhile(lambda both: both[0] == both[1], zip(then, now, strict=False))))
    return [*backwards(then[shared:]), *now[shared:]]


def backwards(renamings: Sequence[Renaming]) -> tuple[Renaming, ...]:
    return tuple(each._replace(old=each.new, new=each.old) for each in reversed(renamings))


def names_after(
    names: Sequence[str], renamings: Sequence[Renaming], *, curves: bool = False
) -> tuple[str, ...]:
    """They stay distinct: a deleted one whose name was given to another takes that one's old name."""
    for old, new, is_curve in renamings:
        if is_curve == curves and old in names:
            names = [{old: new, new: old}.get(name, name) for name in names]
    return tuple(names)
