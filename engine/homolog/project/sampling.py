"""A random sample of specimens that is spread over their groups."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from random import Random

from homolog.project.groups import grouping_columns, specimen_groups
from homolog.project.records import Instance, InstanceKey, Project


def is_by_hand(instance: Instance) -> bool:
    """Whether it has landmarks, and no model had a part in any."""
    is_clicked = all(point.origin == "clicked" for point in instance.labels.values())
    return bool(instance.labels) and is_clicked and instance.suggestions.keys() <= instance.labels.keys()


def placeable(project: Project) -> list[Instance]:
    """Those that could be placed blind. In a shared image, only its points say which object one is."""
    sharing = Counter(key.image for key in project.instances)
    return [
        each
        for each in project.instances.values()
        if each.specimen.excluded is None
        and (sharing[each.image] == 1 or len({*each.labels, *each.suggestions}) >= 3)
    ]


def spread_order(
    project: Project, keys: Sequence[InstanceKey], random: Random, taken: Collection[InstanceKey] = ()
) -> Iterator[InstanceKey]:
    """All but the `taken`, in a random order of which every beginning is spread over the groups.

    The next is drawn from the groups that have the fewest so far for their size. So each group has one
    before any has two, and later their shares approach those of the whole.
    """
    columns = [specimen_groups(project, title) for title in grouping_columns(project) or [""]]
    rows = [tuple(enumerate(column[key] for column in columns)) for key in keys]
    sizes = Counter(group for groups in rows for group in groups)
    drawn: Counter[tuple[int, str]] = Counter()
    cells: dict[tuple[tuple[int, str], ...], list[InstanceKey]] = defaultdict(list)
    for groups, key in random.sample(list(zip(rows, keys, strict=True)), len(rows)):
        if key in taken:
            drawn.update(groups)
        else:
            cells[groups].append(key)
    while cells:
        groups = min(cells, key=lambda cell: sum(drawn[group] / sizes[group] for group in cell))
        yield cells[groups].pop()
        drawn.update(groups)
        if not cells[groups]:
            del cells[groups]
