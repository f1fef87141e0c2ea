"""A label file's bytes and, if it is text, its lines however they were saved."""

import json
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from math import inf
from pathlib import Path
from typing import Any, Literal

from charset_normalizer import from_bytes

from homolog.errors import FormatError
from homolog.formats.spreadsheet import csv_line
from homolog.limits import MAX_LABEL_FILE_BYTES

Kind = Literal["text", "json", "xml", "zip", "hdf5", "roi"]

_HEAD_LINES = 60
_LINE = re.compile(r"(?!\Z)([^\r\n]*)(\r\n?|\n|\Z)")
_JSON_START = re.compile(r'(?P<above>(\s|//.*\n)*)(\{\s*["\'}/]|\[\s*[\[{\]])')
_XML_START = re.compile(r"\s*<(?!shapes type=)[?!A-Za-z]")  # StereoMorph only looks like XML
_BINARY: dict[bytes, Kind] = {b"PK\x03\x04": "zip", b"\x89HDF": "hdf5", b"Iout": "roi"}
_NOT_LABELS = (
    ((b"\xd0\xcf\x11\xe0",), "an old Excel workbook or another Office file. Save the table as .xlsx or CSV"),
    ((b"\xff\xd8\xff", b"\x89PNG", b"II*\0", b"MM\0*"), "an image. Choose the file that holds its labels"),
    ((b"\x1f\x8b",), "compressed, or an R data file. Unpack it, or write the labels as CSV or TPS"),
    ((b"MATLAB ",), "a MATLAB file, which is not read. Write the points as CSV with writetable"),
    ((b"\x93NUMPY",), "a NumPy array, which is not read. Write the points as CSV with numpy.savetxt"),
    (
        (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"),
        "a Python pickle, which could run code. Use a CSV",
    ),
    ((b"PAR1",), "a Parquet table, which is not read. Save it as CSV"),
    ((b"SQLite format",), "an SQLite database, which is not read. Export the points as CSV"),
    ((b"%PDF-",), "a PDF document. Choose the file that holds the labels"),
    ((b"7z\xbc\xaf", b"Rar!\x1a", b"\xfd7zXZ"), "an archive. Unpack it, and choose its folder"),
)


class Source:
    def __init__(self, path: str | os.PathLike[str], encoding: str | None = None) -> None:
        self.path = Path(path)
        self.folder = Path(os.path.abspath(path)).parent
        self.data = self._bytes()
        self.encoding, self.text = "", ""
        for signatures, what in _NOT_LABELS:
            if self.data.startswith(signatures):
                raise self.error(f"is {what}.")
        if self.data[:4] in _BINARY:
            return
        # A table is not judged as prose: names such as "♂3" or "ÉÈ" would count against the right reading.
        encodings = [encoding] if encoding else ["utf_8", "utf_16", "cp1252"]
        match = from_bytes(self.data, steps=1, chunk_size=1, threshold=inf, cp_isolation=encodings).best()
        if match is None:
            raise self.error(f"is not {encoding or 'Unicode or Western'} text. Save the file as UTF-8.")
        self.data, self.encoding, self.text = b"", match.encoding, str(match)
        if "\0" in self.text:
            self._refuse_zero_bytes()

    def as_table(self, rows: Iterable[Sequence[object]]) -> "Source":
        """The same file as if it had been saved as CSV, for a workbook's sheet or a stored data frame."""
        table = Source.__new__(Source)
        table.path, table.folder, table.data, table.encoding = self.path, self.folder, b"", ""
        table.text = "".join(map(csv_line, rows))
        return table

    def error(self, cause: str, where: str = "") -> FormatError:
        return FormatError(f"{self.path}, {where}: {cause}" if where else f"{self.path} {cause}")

    def lines(self, *, own_ends: bool = False) -> Iterator[str]:
        """Each line with composed accents, and with a plain newline unless its own end is asked for."""
        for match in _LINE.finditer(self.text):
            # Left by copying out of a web page, by joining files, and by DOS.
            line, end = match.groups()
            line = "" if line.startswith("```") else line.strip("\ufeff\x1a")
            yield unicodedata.normalize("NFC", line) + (end if own_ends and end else "\n")

    @cached_property
    def kind(self) -> Kind:
        if self.data:
            return _BINARY[self.data[:4]]
        start = _XML_START.match("".join(line[:200] for line in self.head))
        if start and (start[0].endswith("?") or self.text[-200:].rstrip().endswith(">")):
            return "xml"
        return "text" if self.document is None else "json"

    @cached_property
    def head(self) -> list[str]:
        return list(islice(self.lines(), _HEAD_LINES))

    @cached_property
    def document(self) -> Any:
        """The content as JSON, with its keys in lower case; None if it does not start like JSON."""
        start = _JSON_START.match("".join(line[:200] for line in self.head))
        if start is None:
            return None
        above = start["above"].count("\n")
        text = self.text
        if start["above"].strip() or "```" in text[:200]:
            text = "\n" * above + "".join(islice(self.lines(), above, None))
        try:
            # A hook written in Python also lets other threads run while a large file is parsed.
            return json.loads(text, object_hook=_lower_keys, strict=False)
        except json.JSONDecodeError as error:
            cause = f"this is not valid JSON ({error.msg}). Mend it there, or export the file again."
            raise self.error(cause, f"line {error.lineno}, column {error.colno}") from error
        except (RecursionError, ValueError) as error:
            raise self.error("is not JSON that a labelling tool writes. Export it again.") from error

    def _refuse_zero_bytes(self) -> None:
        """A crash leaves them in place of labels. Our own CSV quotes a name that holds one."""
        for number, line in enumerate(self.lines(), 1):
            if "\0" in line and '"' not in line:
                cause = "a zero byte is here, and text has none. Export the labels again, as CSV."
                raise self.error(cause, f"line {number}")

    def _bytes(self) -> bytes:
        try:
            with open(self.path, "rb") as file:
                size = os.fstat(file.fileno()).st_size  # 0 for a pipe
                data = b"" if size > MAX_LABEL_FILE_BYTES else file.read(size or MAX_LABEL_FILE_BYTES + 1)
        except FileNotFoundError as error:
            raise self.error("was not found. Check its path.") from error
        except OSError as error:
            raise self.error(f"cannot be read: {error.strerror}. Choose a readable file.") from error
        if max(size, len(data)) > MAX_LABEL_FILE_BYTES:
            raise self.error(
                f"is past the limit of {MAX_LABEL_FILE_BYTES >> 20} MB for a label file. Split it."
            )
        return data


def _lower_keys(record: dict[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in record.items()}
