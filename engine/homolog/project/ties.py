"""Suggested tie points. Each is one name on both sides of a pair, and its two ends share their fate."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import count
from typing import TypeAlias

from homolog.project import edits
from homolog.project.records import InstanceKey, Keypoint, Project
from homolog.project.rewriting import with_instances
from homolog.project.suggestions import open_suggestions
from homolog.project.tie_owners import suggested_owners, without_suggested

Edit: TypeAlias = Callable[[Project, Sequence[InstanceKey], str], Project]


def suggested_ties(project: Project, sides: Sequence[InstanceKey]) -> list[str]:
    """The tie points that are suggested on both sides."""
    a, b = (open_suggestions(project.instances[key]) for key in sides)
    return [name for name in a if name in b and name not in project.names]


def suggest_ties(
    project: Project, sides: Sequence[InstanceKey], ends: Iterable[tuple[Keypoint, Keypoint]], run: str = ""
) -> Project:
    """Replace the pair's suggested tie points. Those that its images have with other images stay."""
    project = without_suggested(project, dict.fromkeys(suggested_ties(project, sides), sides))
    used, last = edits.used_names(project), project.last_tie
    numbers = (number for number in count(last + 1) if f"p{number}" not in used)
    instances = [project.instances[key] for key in sides]
    a, b = (dict(each.suggestions) for each in instances)
    for (here, there), last in zip(ends, numbers, strict=False):
        a[f"p{last}"], b[f"p{last}"] = here._replace(run=run), there._replace(run=run)
    suggested = (replace(each, suggestions=points) for each, points in zip(instances, (a, b), strict=True))
    return replace(with_instances(project, suggested), last_tie=last)


def accept_tie(project: Project, sides: Sequence[InstanceKey], name: str) -> Project:
    """Make labels of both ends, if `name` is a suggested tie point of this pair."""
    for key in sides if len(sides) == 2 and name in suggested_ties(project, sides) else ():
        point = project.instances[key].suggestions[name]
        project = edits.set_label(project, key, name, point)
    return project


def drop_tie(project: Project, sides: Sequence[InstanceKey], name: str) -> Project:
    """Remove both ends, if `name` is a suggested tie point of this pair."""
    for key in sides if len(sides) == 2 and name in suggested_ties(project, sides) else ():
        project = edits.remove_keypoint(project, key, name)
    return project


def set_point(project: Project, key: InstanceKey, name: str, point: Keypoint) -> Project:
    """As `edits.set_label`. If it is an end of a suggested tie point, the other end is accepted."""
    return edits.set_label(accept_tie(project, _ends(project, key, name), name), key, name, point)


def remove_point(project: Project, key: InstanceKey, name: str) -> Project:
    """As `edits.remove_keypoint`. If it is an end of a suggested tie point, the other end goes too."""
    return edits.remove_keypoint(drop_tie(project, _ends(project, key, name), name), key, name)


def _ends(project: Project, key: InstanceKey, name: str) -> Sequence[InstanceKey]:
    is_loose = name in project.instances[key].suggestions and name not in project.names
    return suggested_owners(project, [key]).get(name, ()) if is_loose else ()
