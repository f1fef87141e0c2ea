"""Before two projects are merged, tie points that share a name only by chance are told apart."""

from collections.abc import Generator, Iterator, Mapping
from dataclasses import replace
from itertools import chain, count

from homolog.project.records import InstanceKey, Project
from homolog.project.rewriting import with_names_replaced
from homolog.project.tie_owners import suggested_owners

_Holders = dict[str, set[InstanceKey]]


def keep_tie_points_apart(
    project: Project, incoming: Project
) -> Generator[None, None, tuple[Project, Project]]:
    """Two files' tie points may share a name by chance. They are one only if on the same instances."""
    ours, theirs = (yield from _tie_holders(project)), (yield from _tie_holders(incoming))
    landmarks = {*project.names, *incoming.names}
    theirs_renamed = {}
    for name, holders in theirs.items():
        if not (name in project.names and _all_hold(project, holders, name)):
            theirs_renamed[name] = next(
                other
                for other in spellings(name)
                if other not in landmarks
                and (other == name or other not in theirs)
                and (other not in ours or ours[other] <= holders or ours[other] >= holders)
            )
        yield
    # A file without room for the difference gives the project's own tie points back as landmarks.
    clashes = [name for name in incoming.names if name in ours]
    returned = {name for name in clashes if _all_hold(incoming, ours[name], name)}
    taken = {*landmarks, *ours, *theirs, *theirs_renamed.values()}
    ours_renamed = {
        name: next(other for other in spellings(name) if other not in taken)
        for name in clashes
        if name not in returned
    }
    incoming = replace(incoming, names=tuple(name for name in incoming.names if name not in returned))
    return (yield from _renamed_steps(project, ours_renamed)), (
        yield from _renamed_steps(incoming, theirs_renamed)
    )


def spellings(name: str) -> Iterator[str]:
    return chain([name], (f"{name} ({number})" for number in count(2)))


def _all_hold(project: Project, keys: set[InstanceKey], name: str) -> bool:
    return all(key in project.instances and name in project.instances[key].labels for key in keys)


def _tie_holders(project: Project) -> Generator[None, None, _Holders]:
    holders = {name: set(ends) for name, ends in suggested_owners(project, project.instances).items()}
    landmarks = set(project.names)
    for key, instance in project.instances.items():
        for name in instance.labels.keys() - landmarks:
            holders.setdefault(name, set()).add(key)
        yield
    return holders


def _renamed_steps(project: Project, names: Mapping[str, str]) -> Generator[None, None, Project]:
    names = {old: new for old, new in names.items() if old != new}
    yield
    return with_names_replaced(project, names) if names else project
