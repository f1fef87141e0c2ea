"""A bare list of one image's points: x and y on each line, and nothing else."""

from collections.abc import Iterator

from homolog.formats.common.findings import Findings
from homolog.formats.common.interface import Format, Holds
from homolog.formats.common.options import UNSAID
from homolog.formats.text.source import Source
from homolog.formats.text.table import Table
from homolog.project import Keypoint


def _table(source: Source) -> Table | None:
    """Above the list there may be a comment or a count, but no titles of columns."""
    table = Table.any(source)
    return table if table and not table.has_titles and len(table.header.cells) == 2 else None


def _read(source: Source, found: Findings) -> Iterator[None]:
    table = _table(source)
    if table is None:
        raise source.error("is not a list with x and y on each line. Choose another format.")
    draft = found.instance(found.only_image())
    for number, row in enumerate(table.all_rows(), 1):
        if len(row.cells) != 2:
            raise table.error("a line must hold x and y and nothing else. Correct it.", row)
        if position := table.position(row, 0, 1):
            found.add(draft, str(number), Keypoint(*position), row.where)
        yield
    found.remark_on_table(table, (0, 1))


FORMAT = Format(
    key="list",
    title="List of points",
    suffix=".txt",
    description="x and y on each line, in a file named after its image.",
    holds=Holds(0),
    recognises=_table,
    read=_read,
    convention=UNSAID,
    file_for_each="image",
)
