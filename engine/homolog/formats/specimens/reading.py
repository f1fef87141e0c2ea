"""Filling the specimen table from a CSV file or a workbook in which one column names the specimens."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from homolog.errors import FormatError, InputError
from homolog.formats.specimens.naming import SpecimenIndex
from homolog.formats.specimens.writing import PROGRESS_TITLE, unwrapped
from homolog.formats.spreadsheet import number_text
from homolog.formats.tables.columns import COLUMNS
from homolog.formats.text.archives import is_workbook, sheets
from homolog.formats.text.numbers import MISSING
from homolog.formats.text.source import Source
from homolog.formats.text.table import Row, Table, find_columns, title_key
from homolog.project import InstanceKey, Project
from homolog.project.specimen_table import (
    EXCLUDED,
    ID,
    REASON,
    SCALE,
    SCALE_UNIT,
    TableCell,
    TableField,
    cell_text,
    exclusion_note,
    field_titled,
    with_cells,
)

_ROLES = {
    "image": COLUMNS["image"],
    "id": ("specimenid", "id", "identifier", "specimen", "sampleid", "catalognumber"),
    "instance": ("instance",),
    "excluded": ("excluded", "exclude"),
    "reason": ("exclusionreason", "reason"),
    "progress": (title_key(PROGRESS_TITLE),),
}
_NAMING_TITLES = {*_ROLES["image"], *_ROLES["id"]}
_SCALE_TITLE = re.compile(rf"(?:scale)?[\s_.(\[]*(?P<unit>{SCALE_UNIT})[)\].]?")
_MIDNIGHT = re.compile(r"^([0-9]{4}-[0-9]{2}-[0-9]{2}) 00:00:00$")  # a workbook's date
_SAMPLED_ROWS = 3000


class TableFilling(NamedTuple):
    cells: list[TableCell]
    summary: str
    notes: list[str]  # what the user should look into


class _Match(NamedTuple):
    table: Table
    rows: list[Row]
    column: int  # that names the specimens
    is_by_id: bool
    own: dict[InstanceKey, list[int]]  # each specimen's rows


def read_specimen_table(path: str | os.PathLike[str], project: Project) -> TableFilling:
    """Of a workbook, the sheet that names the most specimens. An empty cell erases nothing."""
    source, index = Source(path), SpecimenIndex(project)
    if source.data and not is_workbook(source):
        raise source.error("is not a table. Save it as CSV or as an .xlsx workbook.")
    pages = sheets(source) if source.data else {"": source}
    matches = {title: match for title, page in pages.items() if (match := _match(page, index))}
    if not matches:
        example = next((key.title for key in project.instances), "wing.jpg")
        raise source.error(
            f"names none of the specimens. It needs a row of titles, a column of IDs or of image names "
            f"such as {example}, and at least one more column."
        )
    sheet = max(matches, key=lambda title: len(matches[title].own))
    match = matches[sheet]
    fields = _fields(match, project)
    if not fields:
        raise source.error("has no column with a title besides the specimens' names. Add the titles.")
    cells = list(_cells(match, fields, project))
    notes = list(_notes(match, cells, project))
    if others := [title for title in matches if title != sheet]:
        notes.append(f"The sheet “{sheet}” is read, and not {', '.join(others)}.")
    titles = ", ".join(field.title for field in fields.values())
    summary = f"Filled {titles} for {len(match.own):,} of {len(project.instances):,} specimens."
    return TableFilling(cells, summary, notes)


def with_specimen_table(project: Project, path: str | None) -> tuple[Project, list[str]]:
    """For a command that may be given one. Also returns the notes."""
    if path is None:
        return project, []
    filling = read_specimen_table(path, project)
    return with_cells(project, filling.cells), filling.notes


def _table(source: Source, index: SpecimenIndex) -> Table | None:
    """A heading above the titles may have commas too, but has fewer cells than a specimen's row."""
    first = Table.find(source, lambda cells: len(cells) > 1 and any(map(index.knows, cells)))
    width = len(first.header.cells) if first else 2
    return (
        Table.find(source, lambda cells: len(cells) >= width and bool(_titles(cells) & _NAMING_TITLES))
        or Table.find(source, lambda cells: len(cells) > 1 and bool(_titles(cells) & _NAMING_TITLES))
        or Table.find(source, lambda cells: len(cells) >= width)
    )


def _titles(cells: Sequence[str]) -> set[str]:
    return set(map(title_key, cells))


def _match(source: Source, index: SpecimenIndex) -> _Match | None:
    if (table := _table(source, index)) is None:
        return None
    rows, roles = list(table.rows()), find_columns(table.header.cells, _ROLES)
    instances = [row.cell(roles.get("instance")) for row in rows]
    candidates = []
    for column in range(len(table.header.cells)):
        cells = [table.text(row, column) for row in rows]
        if column in roles.values() or any(map(index.knows, cells[:_SAMPLED_ROWS])):
            candidates.append(_Match(table, rows, column, False, index.rows_by_image(cells, instances)))
            candidates.append(_Match(table, rows, column, True, index.rows_by_id(cells)))

    def sureness(each: _Match) -> tuple[bool, bool, int]:
        """By title first: a column of counts or of row numbers may fit images that are called 1, 2, 3."""
        is_titled = each.column in (roles.get("image"), roles.get("id"))
        return each.column == roles.get("image") and not each.is_by_id, is_titled, len(each.own)

    best = max((each for each in candidates if each.own), key=sureness, default=None)
    if best and index.knows(table.header.cell(best.column)):
        cause = "the first row is a specimen's. Put a row of titles above it, such as image, species, sex."
        raise table.error(cause, table.header)
    return best


def _fields(match: _Match, project: Project) -> dict[int, TableField]:
    header = match.table.header
    roles = {column: role for role, column in find_columns(header.cells, _ROLES).items()}
    fields: dict[int, TableField] = {}
    for column, title in enumerate(header.cells):
        role = roles.get(column)
        is_naming = column == match.column and (match.is_by_id or role != "id")
        if not title or is_naming or role in ("instance", "progress"):
            continue
        field = field_titled(project, unwrapped(title))
        if _scale_unit(match, column) is not None:
            field = SCALE
        elif role == "id":
            field = ID
        elif role in ("excluded", "reason") and "excluded" in roles.values():
            field = EXCLUDED if role == "excluded" else REASON
        elif field == ID:  # another column gives the IDs
            field = TableField("column", f"{title} (2)")
        if field.title.casefold() in (
            each.title.casefold() for each in fields.values() if each.kind == field.kind
        ):
            raise match.table.error(f"two columns are called “{title}”. Rename or remove one.", header)
        fields[column] = field
    # A reason excludes, so the box has the last word.
    return dict(sorted(fields.items(), key=lambda each: each[1] == EXCLUDED))


def _scale_unit(match: _Match, column: int) -> str | None:
    """As the title gives it, or "" if the cells do. A bare number might be a ruler's length."""
    title = match.table.header.cells[column].lower()
    if found := _SCALE_TITLE.fullmatch(title):
        return found["unit"]
    cells = (row.cell(column).lower() for row in match.rows)
    return "" if title == "scale" and any(re.search(SCALE_UNIT, cell) for cell in cells) else None


def _texts(match: _Match, column: int) -> list[str]:
    """A column of numbers with decimal commas gets dots, so that it reads the same in any export."""
    cells = [_MIDNIGHT.sub(r"\1", match.table.text(row, column)) for row in match.rows]
    with suppress(FormatError):
        if any("," in cell for cell in cells):
            numbers = [match.table.number(row, column) for row in match.rows]
            return [cell if n is None else number_text(n) for cell, n in zip(cells, numbers, strict=True)]
    return cells


def _cells(match: _Match, fields: dict[int, TableField], project: Project) -> Iterator[TableCell]:
    table, columns = match.table, {field: _texts(match, column) for column, field in fields.items()}
    unit = next((_scale_unit(match, column) for column, field in fields.items() if field == SCALE), "")
    for key, (first, *others) in match.own.items():
        for field, texts in columns.items():
            if differing := [row for row in others if texts[row] != texts[first]]:
                cause = f"{key.title} has another {field.title} on {match.rows[first].where}. Keep one row."
                raise table.error(cause, match.rows[differing[0]])
            if field == SCALE and texts[first].lower() not in MISSING:
                yield (cell := (key, field, f"{texts[first]} {unit}".strip()))
                try:
                    with_cells(Project({key: project.instances[key]}), [cell])
                except InputError as error:
                    raise table.error(str(error), match.rows[first]) from error
            elif field != SCALE and texts[first]:
                yield key, field, texts[first]


def _notes(match: _Match, cells: Sequence[TableCell], project: Project) -> Iterator[str]:
    if lacking := [key.title for key in project.instances if key not in match.own]:
        yield f"Specimens without a row: {len(lacking):,}, such as {lacking[0]}."
    images = Counter(row for row, _ in {(row, key.image) for key, own in match.own.items() for row in own})
    if unused := [row for number, row in enumerate(match.rows) if number not in images]:
        which = f"{unused[0].where}: “{unused[0].cell(match.column)[:60]}”"
        yield f"Rows that name no specimen of the project: {len(unused):,}, such as {which}."
    if shared := [match.rows[row] for row in sorted(images) if images[row] > 1 and not match.is_by_id]:
        which = f"{shared[0].where}: “{shared[0].cell(match.column)}”"
        yield f"Rows given to several images of the same name: {len(shared):,}, such as {which}."
    rows = [cell for cell in cells if cell[1] in (EXCLUDED, REASON)]
    if (named := exclusion_note(with_cells(project, rows), 3)) and rows:
        yield f"Excluded: {named}."
    spellings: dict[tuple[str, str], str] = {}
    for field, text in dict.fromkeys((field, text) for _, field, text in cells if field.kind == "column"):
        if (first := spellings.setdefault((field.title, text.casefold().rstrip(".")), text)) != text:
            yield f"In {field.title}, “{first}” and “{text}” are kept as two groups."
            break
    before = ((cell_text(project, project.instances[key], field), field, text) for key, field, text in cells)
    if replaced := [
        each for each in before if each[1].kind in ("id", "column") and each[0] not in ("", each[2])
    ]:
        old, field, new = replaced[0]
        yield f"Cells that had another value: {len(replaced):,}, such as {field.title} “{old}”, now “{new}”."
