"""Undo and redo. A step keeps only what it changed, so its size does not depend on the project's."""

import operator
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import compress, zip_longest
from typing import Any

from homolog.project import Instance, InstanceKey, Project, Tracks

MAX_STEPS = 10_000


@dataclass(frozen=True, eq=False)
class Change:
    """How one project differs from the one before."""

    parts: Mapping[str, tuple[Any, Any]]  # a field of the project: before and after
    edited: Mapping[InstanceKey, tuple[Instance, Instance]]  # empty when instances came or went

    @property
    def instances_listed(self) -> bool:
        """Whether instances were added, removed or reordered."""
        return "instances" in self.parts

    def touches(self, key: InstanceKey) -> bool:
        return self.instances_listed or key in self.edited

    @cached_property
    def labels_changed(self) -> bool:
        """Unlabelled instances that come and go, as a video's frames do, change no label."""
        pairs: Iterable[tuple[Instance, Instance]] = self.edited.values()
        if self.instances_listed:
            sides = ((each for each in side.values() if each.is_labelled) for side in self.parts["instances"])
            pairs = zip_longest(*sides, fillvalue=Instance(InstanceKey("")))
        return any(
            old.key != new.key or old.labels is not new.labels or old.curves is not new.curves
            for old, new in pairs
        )

    def __bool__(self) -> bool:
        return bool(self.parts or self.edited)

    def reversed(self) -> "Change":
        return Change(
            {name: (new, old) for name, (old, new) in self.parts.items()},
            {key: (new, old) for key, (old, new) in self.edited.items()},
        )

    def applied_to(self, project: Project) -> Project:
        """Make this change again, keeping what has arrived since: suggestions, tracks, sizes and runs."""
        parts = {name: _rebased(old, new, getattr(project, name)) for name, (old, new) in self.parts.items()}
        if "runs" in parts:
            old, new = self.parts["runs"]
            parts["runs"] = (*new, *(run for run in project.runs if run not in old and run not in new))
        if self.edited:
            instances = dict(project.instances)
            for key, (old, new) in self.edited.items():
                instances[key] = _rebased(
                    old, new, instances.get(key, old)
                )  # an unlabelled frame may have left
            parts["instances"] = instances
        return replace(project, **parts)


def _rebased(old: Any, new: Any, now: Any) -> Any:
    """What `now` becomes if it changes as `old` did to `new`."""
    if now is old:
        return new
    if isinstance(new, Instance):
        return replace(now, **{name: after for name, (_, after) in _differences(old, new).items()})
    if isinstance(new, Tracks) and old.names == now.names:
        return replace(
            now, **{n: _rebased(a, b, getattr(now, n)) for n, (a, b) in _differences(old, new).items()}
        )
    if not isinstance(new, Mapping):
        return new
    result = {}
    for key, value in new.items():
        if key not in old:
            result[key] = value
        elif value is not old[key]:
            result[key] = _rebased(old[key], value, now.get(key, old[key]))
        elif key in now:
            result[key] = now[key]
    return result | {key: value for key, value in now.items() if key not in old and key not in new}


def _differences(old: Any, new: Any) -> dict[str, tuple[Any, Any]]:
    values = ((field.name, getattr(old, field.name), getattr(new, field.name)) for field in fields(old))
    return {name: (before, after) for name, before, after in values if before is not after}


def compare(old: Project, new: Project) -> Change:
    parts = _differences(old, new)
    edited = {}
    if "instances" in parts and list(old.instances) == list(new.instances):
        del parts["instances"]
        differs = map(operator.is_not, old.instances.values(), new.instances.values())
        edited = {key: (old.instances[key], new.instances[key]) for key in compress(old.instances, differs)}
    return Change(parts, edited)


def everything(project: Project) -> Change:
    """The change of opening a project, in which every part counts as new."""
    empty = Project()
    return Change({f.name: (getattr(empty, f.name), getattr(project, f.name)) for f in fields(project)}, {})


@dataclass(frozen=True)
class Step:
    text: str
    change: Change
    view: tuple[InstanceKey, ...]  # what was on screen, to show the user what is being undone
    merge: object = None


class History:
    def __init__(self) -> None:
        self.done: list[Step] = []
        self.undone: list[Step] = []
        self.recorded = 0  # how often `record` was called, which tells a new edit from an undo or a redo

    def record(self, step: Step, before: Project, after: Project) -> None:
        """Add a step, or extend the last one if they carry the same merge token."""
        if step.merge is not None and self.done and not self.undone and self.done[-1].merge == step.merge:
            origin = self.done.pop().change.reversed().applied_to(before)
            step = replace(step, change=compare(origin, after))
        self.done.append(step)
        self.recorded += 1
        self.undone.clear()
        del self.done[:-MAX_STEPS]

    def extend(self, before: Project, after: Project) -> None:
        """Make what followed from the last step a part of it, to be undone with it."""
        if self.done:
            origin = self.done[-1].change.reversed().applied_to(before)
            self.done[-1] = replace(self.done[-1], change=compare(origin, after))
