"""Suggested tie points. Each is one name on both sides of a pair, and its two ends share their fate."""

from collections.abc import Callable, Iterable, Sequence
from itertools import count
from typing import TypeAlias

from homolog.project import edits
from homolog.project.records import InstanceKey, Keypoint, Project
from homolog.project.suggestions import open_suggestions, suggest

Edit: TypeAlias = Callable[[Project, Sequence[InstanceKey], str], Project]


def suggested_ties(project: Project, sides: Sequence[InstanceKey]) -> list[str]:
    """The tie points that are suggested on both sides."""
    a, b = (open_suggestions(project.instances[key]) for key in sides)
    return [name for name in a if name in b and name not in project.names]


def suggest_ties(
    project: Project, sides: Sequence[InstanceKey], ends: Iterable[tuple[Keypoint, Keypoint]]
) -> Project:
    """Replace the pair's suggested tie points. Those that its images have with other images stay."""
    old = set(suggested_ties(project, sides))
    kept = [
        {name: p for name, p in project.instances[key].suggestions.items() if name not in old}
        for key in sides
    ]
    project = suggest(project, dict(zip(sides, kept, strict=True)))
    used = set(project.names).union(
        *({*each.labels, *each.suggestions} for each in project.instances.values())
    )
    names = (name for number in count(1) if (name := f"p{number}") not in used)
    a, b = map(dict, kept)
    for (here, there), name in zip(ends, names, strict=False):
        a[name], b[name] = here, there
    return suggest(project, dict(zip(sides, (a, b), strict=True)))


def accept_tie(project: Project, sides: Sequence[InstanceKey], name: str) -> Project:
    """Make labels of both ends, if `name` is a suggested tie point of this pair."""
    for key in sides if len(sides) == 2 and name in suggested_ties(project, sides) else ():
        point = project.instances[key].suggestions[name]
        project = edits.set_label(project, key, name, point._replace(confidence=None))
    return project


def drop_tie(project: Project, sides: Sequence[InstanceKey], name: str) -> Project:
    """Remove both ends, if `name` is a suggested tie point of this pair."""
    for key in sides if len(sides) == 2 and name in suggested_ties(project, sides) else ():
        project = edits.remove_keypoint(project, key, name)
    return project
