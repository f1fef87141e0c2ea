"""Pairs for labels that came without any."""

from collections import defaultdict

from homolog.limits import MAX_AUTOMATIC_PAIRS
from homolog.project.records import InstanceKey, Pair, Project


def automatic_pairs(project: Project, cap: int = MAX_AUTOMATIC_PAIRS) -> tuple[Pair, ...]:
    """Pair the instances that share a name: all such pairs up to `cap`, nearest in order first."""
    holders: dict[str, list[int]] = defaultdict(list)
    keys: list[InstanceKey] = list(project.instances)
    for index, instance in enumerate(project.instances.values()):
        for name in instance.labels:
            holders[name].append(index)
    groups = sorted({tuple(group) for group in holders.values() if len(group) > 1})

    found: set[tuple[int, int]] = set()
    gap = 1
    while groups and len(found) < cap:
        fresh = sorted({ends for group in groups for ends in zip(group, group[gap:], strict=False)} - found)
        room = min(cap - len(found), len(fresh))
        # When not all fit, they are taken evenly, so that the end of a large set is not left out.
        found.update(fresh[step * len(fresh) // room] for step in range(room))
        gap += 1
        groups = [group for group in groups if len(group) > gap]
    return tuple(Pair(keys[a], keys[b]) for a, b in sorted(found))
