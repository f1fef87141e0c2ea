"""Which group each specimen is in: by a column of the specimen table, or else by its folder."""

from collections.abc import Sequence
from itertools import takewhile
from pathlib import PurePosixPath

from homolog.project.records import InstanceKey, Project
from homolog.project.study import specimen_columns


def folders(specimens: Sequence[InstanceKey]) -> list[str]:
    """Each specimen's folder, without the part that all share."""
    places = [key.image.replace("\\", "/").rpartition("/")[0] for key in specimens]
    paths = {place: PurePosixPath(place).parts for place in set(places)}
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, zip(*paths.values(), strict=False))))
    titles = {place: "/".join(path[shared:] or path[-1:]) for place, path in paths.items()}
    return [titles[place] for place in places]


def column_cells(project: Project, title: str) -> dict[InstanceKey, str]:
    return {key: each.specimen.columns.get(title, "") for key, each in project.instances.items()}


def grouping_columns(project: Project) -> list[str]:
    """The columns that sort specimens into groups: two or more, of two or more specimens on average."""
    titles = []
    for title in specimen_columns(project):
        cells = list(filter(None, column_cells(project, title).values()))
        if 2 <= len(set(cells)) <= len(cells) / 2:
            titles.append(title)
    return titles


def group_column(project: Project) -> str | None:
    """The one called "group", or else the first that makes groups."""
    titles = grouping_columns(project)
    return next((title for title in titles if title.casefold() == "group"), titles[0] if titles else None)


def specimen_groups(project: Project, column: str | None = None) -> dict[InstanceKey, str]:
    """Each one's group, empty where unknown. By default from `group_column`, or else from the folders."""
    if title := column or group_column(project):
        return column_cells(project, title)
    return dict(zip(project.instances, folders(list(project.instances)), strict=True))
