"""Undo and redo. A step keeps only what it changed, so its size does not depend on the project's."""

import operator
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import compress, zip_longest
from typing import Any

from homolog.project import Instance, InstanceKey, Project, file_of
from homolog.project.recordings import videos_of
from homolog.project.rewriting import with_names_replaced, with_only
from homolog.project.teaching import is_withheld
from homolog_gui.state.rebasing import differences, rebased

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
        """Unlabelled instances that come and go, as a video's frames do, change no label.

        A track that is deleted as false teaches too, and so counts as one.
        """
        if operator.ne(*self.parts.get("false_tracks", (None, None))):
            return True
        pairs: Iterable[tuple[Instance, Instance]] = self.edited.values()
        if self.instances_listed:
            sides = ((each for each in side.values() if each.is_labelled) for side in self.parts["instances"])
            pairs = zip_longest(*sides, fillvalue=Instance(InstanceKey("")))
        return any(
            old.key != new.key
            or old.labels is not new.labels
            or old.curves is not new.curves
            or not old.unlooked <= new.unlooked
            or is_withheld(old) != is_withheld(new)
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
        parts = {name: rebased(old, new, getattr(project, name)) for name, (old, new) in self.parts.items()}
        if self.edited:
            instances, landmarks = dict(project.instances), set(project.names)
            for key, (old, new) in self.edited.items():
                now = instances.get(key, old)  # an unlabelled frame may have left
                instances[key] = rebased(old, new, _without_following(old, new, now, landmarks))
            parts["instances"] = instances
        project = replace(project, **parts)
        if "names" in parts:
            project = _with_arrivals_named(project, *self.parts["names"])
        return with_only(project, self._staying(project)) if self.instances_listed else project

    def _staying(self, project: Project) -> Mapping[InstanceKey, Instance]:
        """A video that leaves takes along the frames that were picked from it since."""
        before, after = (set(videos_of(Project(side))) for side in self.parts["instances"])
        if not (gone := before - after):
            return project.instances
        own = self.parts["instances"][1]
        return {
            key: each
            for key, each in project.instances.items()
            if key in own or each.holds_work or file_of(key.image) not in gone
        }


def _without_following(old: Instance, new: Instance, now: Instance, landmarks: set[str]) -> Instance:
    """When one suggestion is corrected, the model moves the others. They go back with that correction."""
    if now.suggestions is old.suggestions or old.suggestions is new.suggestions or old.labels is new.labels:
        return now
    before = {
        name: point
        for name, point in old.suggestions.items()
        if name in landmarks and name in now.suggestions and now.suggestions[name].run == point.run
    }
    return replace(now, suggestions={**now.suggestions, **before})


def _with_arrivals_named(project: Project, old: tuple[str, ...], new: tuple[str, ...]) -> Project:
    """What arrived for a landmark that now has another name, or is gone, must not become a tie point."""
    went, came = set(old).difference(new), set(new).difference(old)
    if not went:
        return project
    successors = {a: b for a, b in zip(old, new, strict=False) if b in came and len(old) == len(new)}
    labelled: set[str] = set()
    arrived = went.intersection(name for tracks in project.tracks.values() for name in tracks.names)
    for instance in project.instances.values():
        labelled.update(went.intersection(instance.labels))
        arrived.update(went.intersection(instance.suggestions), went & instance.unlooked)
    names = {name: successors.get(name) for name in arrived - labelled}
    return with_names_replaced(project, names) if names else project


def compare(old: Project, new: Project) -> Change:
    parts = differences(old, new)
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
    meaning: object = None  # what was done, for work under way that the change itself cannot reach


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
