"""The specimens' IDs and columns as cells of an export, and the table as a file of its own."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from homolog.formats.common.naming import distinct
from homolog.formats.paths import portable
from homolog.formats.spreadsheet import plain_cell, write_csv
from homolog.project import InstanceKey, Project
from homolog.project.measures import common_unit
from homolog.project.specimen_table import EXCLUDED, cell_text, specimen_id
from homolog.project.standing import state_of
from homolog.project.study import specimen_columns

ID_TITLE = "specimen_id"
PROGRESS_TITLE = "labelling_progress"
_WRAPPED = re.compile(r"specimen\[(.*)\]")  # a title that a label file would take for one of its own


def has_table(project: Project) -> bool:
    """An ID that only came with a TPS file does not count: it is often just a row number."""
    return any(each.specimen.id or each.specimen.columns for each in project.instances.values())


class FactColumns:
    """The ID and the user's columns. There are none for a project that does not use the table."""

    def __init__(self, project: Project, is_taken: Callable[[str], object] = lambda _: False) -> None:
        self._instances, self._own = project.instances, specimen_columns(project)
        titles = (f"specimen[{title}]" if is_taken(title) else title for title in self._own)
        self.titles = distinct([ID_TITLE, *titles]) if has_table(project) else []

    def cells(self, key: InstanceKey) -> list[object]:
        if not self.titles or (instance := self._instances.get(key)) is None:
            return [None] * len(self.titles)
        return [specimen_id(instance), *(plain_cell(instance.specimen.columns.get(t, "")) for t in self._own)]


def unwrapped(title: str) -> str:
    return match[1] if (match := _WRAPPED.fullmatch(title)) else title


def among(titles: Iterable[str]) -> Callable[[str], bool]:
    folded = set(map(str.casefold, titles))
    return lambda title: title.casefold() in folded


def write_specimen_table(
    path: str | os.PathLike[str], project: Project, keys: Sequence[InstanceKey] | None = None
) -> None:
    """Every column, and the excluded specimens too. It can be edited elsewhere and read back."""
    instances = [project.instances[key] for key in (project.instances if keys is None else keys)]
    unit = common_unit(project, [each.image for each in instances])
    scale = [] if unit.unit == "px" else [f"scale ({unit.unit or 'units'}/px)"]
    last = [*scale, PROGRESS_TITLE, "excluded", "exclusion_reason"]
    facts, folder = FactColumns(project, among(["image", "instance", *last])), Path(path).absolute().parent
    rows = (
        [
            portable(each.image, folder),
            each.key.name,
            *(facts.cells(each.key) or [specimen_id(each)]),
            *[per_pixel] * len(scale),
            state_of(each),
            cell_text(project, each, EXCLUDED),
            each.specimen.excluded,
        ]
        for each, per_pixel in zip(instances, unit.per_pixel.tolist(), strict=True)
    )
    write_csv(path, [["image", "instance", *(facts.titles or [ID_TITLE]), *last], *rows])
