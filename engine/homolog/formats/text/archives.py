"""Zip archives and Excel workbooks, within the limit on a label file's size."""

import io
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from homolog.errors import HomologError
from homolog.formats.text.source import Source
from homolog.limits import MAX_LABEL_FILE_BYTES

_ENCRYPTED = 1
_BYTES_A_CELL = 20  # about what it takes as text, so that a sparse sheet cannot expand without end


@contextmanager
def unpacking(source: Source, what: str) -> Iterator[None]:
    """Libraries raise all kinds. Only a checksum or an early end shows damage."""
    try:
        yield
    except HomologError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise source.error("is damaged or incomplete. Save or copy it again.") from error
    except Exception as error:
        found = f"it has no {error}" if isinstance(error, KeyError) else str(error).partition("\n")[0]
        cause = f"is not supported as {what} ({found[:120]}). Save it again, or export its points as CSV."
        raise source.error(cause) from error


def check_unpacked_size(source: Source, size: int) -> None:
    if size > MAX_LABEL_FILE_BYTES:
        raise source.error(f"unpacks to more than the limit of {MAX_LABEL_FILE_BYTES >> 20} MB. Split it.")


def open_archive(source: Source) -> zipfile.ZipFile:
    """Judged by the sizes that it declares; reading never yields more than those."""
    with unpacking(source, "a zip archive"):
        archive = zipfile.ZipFile(io.BytesIO(source.data))
    if any(member.flag_bits & _ENCRYPTED for member in archive.infolist()):
        raise source.error("is an archive with a password. Unpack it, and choose its folder.")
    check_unpacked_size(source, sum(member.file_size for member in archive.infolist()))
    return archive


def is_workbook(source: Source) -> bool:
    return source.kind == "zip" and "xl/workbook.xml" in open_archive(source).namelist()


def sheets(source: Source) -> dict[str, Source]:
    """Each visible sheet that holds anything, by its title. A formula gives its stored value."""
    from openpyxl import load_workbook

    tables, cells = {}, 0
    with unpacking(source, "an Excel workbook"), warnings.catch_warnings(action="ignore"):  # about styles
        for sheet in load_workbook(io.BytesIO(source.data), read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()  # other programs often state them wrongly
            rows = []
            for row in sheet.iter_rows(values_only=True) if sheet.sheet_state == "visible" else ():
                cells += len(row) + 1
                check_unpacked_size(source, cells * _BYTES_A_CELL)
                rows.append([str(cell).lower() if isinstance(cell, bool) else cell for cell in row])
            if any(cell is not None for row in rows for cell in row):
                tables[sheet.title] = source.as_table(rows)
    return tables
