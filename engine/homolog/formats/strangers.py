"""Why a file is not read: by its format's name where that can be told, and with a way to bring it in."""

from homolog.errors import FormatError
from homolog.formats.tables.columns import COLUMNS, ask_for_columns
from homolog.formats.text.source import Source
from homolog.formats.text.table import Table, find_columns

_NEEDED = ("image", "keypoint", "x", "y")
_READ = "docs/formats.md lists the formats that are read."


def refusal(source: Source) -> FormatError:
    if source.kind != "text":
        what = {"json": "JSON", "xml": "XML", "zip": "an archive", "hdf5": "an HDF5 file"}.get(source.kind)
        return source.error(f"is {what}, but of no labelling tool that Homolog knows. Export a CSV or COCO.")
    if not "".join(source.head).strip():
        return source.error("is empty. Choose the file that holds the labels.")
    needed = {role: COLUMNS[role] for role in _NEEDED}
    numbers = Table.any(source)
    if table := Table.find(source, lambda cells: len(find_columns(cells, needed)) >= 2):
        absent = [role for role in _NEEDED if role not in find_columns(table.header.cells, needed)]
        cause = f"o column is titled {' or '.join(absent)}. The header needs image, keypoint, x and y."
        return ask_for_columns(numbers, f"N{cause}") if numbers else table.error(f"n{cause}", table.header)
    cause = "has no header that Homolog knows. A plain table starts with the line image,keypoint,x,y."
    return ask_for_columns(numbers, f"The table {cause}") if numbers else source.error(cause)
