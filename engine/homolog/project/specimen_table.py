"""The specimen table as cells of text. Typing, pasting and filling all go through `with_cells`."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Literal, NamedTuple

from homolog.errors import InputError
from homolog.project.measures import METRES
from homolog.project.records import Instance, InstanceKey, Project, Scale
from homolog.project.references import file_of
from homolog.project.rewriting import Names, changed, rekeyed, with_instances, without
from homolog.project.standing import state_of
from homolog.project.study import specimen_columns

ID_NOTE = "TPS ID"
YES, NO = "yes", "no"
_TICKED = frozenset(
    {YES, "y", "x", "1", "1.0", "true", "t", "ja", "oui", "wahr", "vrai", "exclude", "excluded"}
)
_UNTICKED = frozenset(
    {NO, "n", "0", "false", "f", "nein", "non", "nee", "falsch", "faux", "falso", "keep", "include", "ok"}
    | {"", "na", "n/a", "nan", "none", "-", "0.0"}
)
_UNITS = {**{unit: unit for unit in METRES}, "um": "µm", "μm": "µm", "unit": "", "units": ""}
_PIXEL, _PER, _UNIT = "(?:px|pixels?)", r"(?:\s*/\s*|[\s_.]per[\s_.])", "|".join(_UNITS)
SCALE_UNIT = rf"(?:(?P<length>{_UNIT}){_PER}{_PIXEL}|{_PIXEL}{_PER}(?P<pixels>{_UNIT}))"
_SCALE = re.compile(rf"(?P<number>[0-9]*[.,]?[0-9]+(?:e[-+]?[0-9]+)?)\s*{SCALE_UNIT}")


class TableField(NamedTuple):
    kind: Literal["image", "id", "column", "scale", "progress", "excluded", "reason"]
    title: str

    @property
    def is_editable(self) -> bool:
        return self not in (IMAGE, PROGRESS)


IMAGE, ID = TableField("image", "Image"), TableField("id", "ID")
SCALE, PROGRESS = TableField("scale", "Scale"), TableField("progress", "Progress")
EXCLUDED, REASON = TableField("excluded", "Exclude"), TableField("reason", "Reason")
TableCell = tuple[InstanceKey, TableField, str]


def table_fields(project: Project) -> list[TableField]:
    own = (TableField("column", title) for title in specimen_columns(project))
    return [IMAGE, ID, *own, SCALE, PROGRESS, EXCLUDED, REASON]


def field_titled(project: Project, title: str) -> TableField:
    """The ID, or the user's column that has or would have this title, whatever its case."""
    title = " ".join(title.split())
    known = (each for each in table_fields(project) if each.kind in ("id", "column"))
    same = (each for each in known if each.title.casefold() == title.casefold())
    return next(same, TableField("column", title))


def specimen_id(instance: Instance) -> str:
    """The one typed or filled in, or else the one that came with a TPS file."""
    return instance.specimen.id or instance.notes.get(ID_NOTE, "")


def shared_ids(project: Project) -> set[str]:
    counts = Counter(map(specimen_id, project.instances.values()))
    return {text for text, count in counts.items() if text and count > 1}


def cell_text(project: Project, instance: Instance, field: TableField) -> str:
    facts = instance.specimen
    match field.kind:
        case "column":
            return facts.columns.get(field.title, "")
        case "image":
            return instance.key.title
        case "id":
            return specimen_id(instance)
        case "scale":
            scale = project.scale(instance.image)
            return f"{scale.per_pixel:.6g} {scale.unit or 'units'}/px" if scale else ""
        case "progress":
            return state_of(instance)
        case "excluded":
            return NO if facts.excluded is None else YES
        case "reason":
            return facts.excluded or ""


def with_cells(project: Project, cells: Iterable[TableCell]) -> Project:
    """New columns come last. Text that a cell already shows changes nothing, so no scale is rounded."""
    edited: dict[InstanceKey, Instance] = {}
    scales: dict[str, Scale | None] = {}
    before = specimen_columns(project)
    titles = dict.fromkeys(before)
    for key, field, given in cells:
        instance, text = edited.get(key) or project.instances[key], " ".join(given.split())
        if field.kind == "column":
            titles[field.title] = None
        if not field.is_editable or text == cell_text(project, instance, field):
            continue
        if field == SCALE:
            scales[file_of(key.image)] = _scale(text) if text else None
        elif (new := _with_cell(instance, field, text)) != instance:
            edited[key] = new
    project = with_instances(project, edited.values())
    if scales:
        known = {file: each for file, each in {**project.scales, **scales}.items() if each}
        project = replace(project, scales=known)
    is_kept = list(titles) == before and (not edited or project.table_columns == tuple(titles))
    return project if is_kept else replace(project, table_columns=tuple(titles))


def _with_cell(instance: Instance, field: TableField, text: str) -> Instance:
    facts = instance.specimen
    if field == ID:
        return replace(instance, specimen=replace(facts, id=text), notes=without(instance.notes, ID_NOTE))
    if field == REASON:  # giving one excludes, and clearing it does not include
        facts = replace(facts, excluded=text)
    elif field == EXCLUDED:
        word = text.casefold().removesuffix(".")
        reason = (facts.excluded or "") if word in _TICKED else text
        facts = replace(facts, excluded=None if word in _UNTICKED else reason)
    else:
        columns = {**facts.columns, field.title: text} if text else without(facts.columns, field.title)
        facts = replace(facts, columns=columns)
    return replace(instance, specimen=facts)


def _scale(text: str) -> Scale:
    match = _SCALE.fullmatch(text.lower())
    if not match or not 1e-12 < (number := float(match["number"].replace(",", "."))) < 1e12:
        raise InputError(f"“{text[:40]}” is not a scale. Write it like 0.02 mm/px, or like 50 px/mm.")
    return Scale(number if match["length"] else 1 / number, _UNITS[match["length"] or match["pixels"]])


def add_column(project: Project, title: str) -> Project:
    return replace(project, table_columns=(*specimen_columns(project), _free_title(project, title)))


def rename_column(project: Project, old: str, new: str) -> Project:
    return _with_titles_replaced(project, {old: _free_title(project, new, old)})


def remove_column(project: Project, title: str) -> Project:
    return _with_titles_replaced(project, {title: None})


def _free_title(project: Project, title: str, own: str = "") -> str:
    if not (title := " ".join(title.split())):
        raise InputError("A column needs a title, such as species or sex.")
    if (field := field_titled(project, title)) in table_fields(project) and field.title != own:
        raise InputError(f"The table has a column “{field.title}” already. Choose another title.")
    return title


def _with_titles_replaced(project: Project, titles: Names) -> Project:
    order: Mapping[str, None] = rekeyed(dict.fromkeys(specimen_columns(project)), titles)
    instances = (
        changed(each, specimen=changed(each.specimen, columns=rekeyed(each.specimen.columns, titles)))
        for each in project.instances.values()
    )
    return replace(with_instances(project, instances), table_columns=tuple(order))


def exclusion_note(project: Project, most: int = 10) -> str:
    """Such as "a.png (torn), b.png". Empty if no specimen is excluded."""
    excluded = [each for each in project.instances.values() if each.specimen.excluded is not None]
    named = [
        each.key.title + (f" ({each.specimen.excluded})" if each.specimen.excluded else "")
        for each in excluded[:most]
    ]
    return ", ".join(named) + (f" and {len(excluded) - most:,} more" if excluded[most:] else "")
