"""A points layer that napari saved as CSV. Its axes are the array's, so the last one is x."""

import re
from collections.abc import Iterator

from homolog.formats.common.findings import IN_3D, Findings
from homolog.formats.common.interface import Format, Holds
from homolog.formats.common.options import Convention
from homolog.formats.common.provenance import with_provenance
from homolog.formats.text.source import Source
from homolog.formats.text.table import Table, find_columns
from homolog.project import Keypoint

_AXIS = re.compile(r"axis[-_. ][0-9]+", re.IGNORECASE)
_NAMES = {"name": ("label", "name", "keypoint", "landmark", "bodypart")}
_FACTS = {"origin": ("origin",), "observer": ("observer",)}


def _table(source: Source) -> Table | None:
    return Table.find(source, lambda cells: sum(bool(_AXIS.fullmatch(cell)) for cell in cells) >= 2)


def _read(source: Source, found: Findings) -> Iterator[None]:
    table = Table.required(_table(source), source, "the columns axis-0 and axis-1")
    titles = table.header.cells
    if find_columns(titles, {"shape": ("shapetype",)}):
        raise source.error("is a shapes layer of napari. Save a points layer.")
    axes = [column for column, title in enumerate(titles) if _AXIS.fullmatch(title)]
    *others, y, x = sorted(axes, key=lambda column: titles[column][5:])
    rows, column = list(table.rows()), find_columns(titles, _NAMES).get("name")
    names = [table.text(row, column) for row in rows]
    if not all(names) or len(set(names)) < len(names):
        names, column = [str(number + 1) for number in range(len(rows))], None
    if others:
        found.remark(IN_3D)
    facts = find_columns(titles, _FACTS)
    draft = found.instance(found.only_image())
    for row, name in zip(rows, names, strict=True):
        if position := table.position(row, x, y):
            origin, observer = (row.cell(facts.get(role)) for role in _FACTS)
            found.add(draft, name, with_provenance(Keypoint(*position), origin, observer), row.where)
        else:
            found.remark("Rows skipped for having no x and y", row.where)
        yield
    index = find_columns(titles, {"index": ("index",)}).values()
    found.remark_on_table(table, [*axes, *index, *facts.values(), *([] if column is None else [column])])


FORMAT = Format(
    key="napari",
    title="napari points",
    suffix=".csv",
    description="A points layer, in a file named after its image.",
    holds=Holds(0),
    recognises=_table,
    read=_read,
    convention=Convention(units="unsaid"),
    file_for_each="image",
)
