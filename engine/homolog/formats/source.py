"""A label file as text, however it was saved."""

import codecs
import io
import json
import os
import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from homolog.errors import FormatError, InputError
from homolog.limits import MAX_LABEL_FILE_BYTES

_HEAD_LINES = 60
_BYTES_AT_ONCE = 2**20
_JSON_START = re.compile(r'(?P<above>(\s|//.*\n)*)(\{\s*["\'}/]|\[\s*[\[{\]])')
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_NOT_TEXT = (
    ((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"), "a workbook or an archive. Save the table as CSV, or unpack it"),
    ((b"\x89HDF",), "an HDF5 file. Use the CSV that DeepLabCut keeps beside it, or export CSV or COCO"),
    ((b"\xff\xd8\xff", b"\x89PNG", b"II*\0", b"MM\0*"), "an image. Choose the file that holds its labels"),
    ((b"\x1f\x8b",), "compressed. Unpack it first"),
)


class Source:
    def __init__(self, path: str | os.PathLike[str], encoding: str | None = None) -> None:
        self.path = Path(path)
        self.folder = Path(os.path.abspath(path)).parent
        self._data = self._bytes()
        self.encoding_was_guessed = False
        self._encoding = self._checked(encoding) if encoding else self._detected_encoding()

    def error(self, cause: str, where: str = "") -> FormatError:
        return FormatError(f"{self.path}, {where}: {cause}" if where else f"{self.path} {cause}")

    def lines(self) -> Iterator[str]:
        """Each line with a plain newline and composed accents, whatever the file uses."""
        for line in io.TextIOWrapper(io.BytesIO(self._data), self._encoding):
            # Left by copying out of a web page, by joining files, and by DOS.
            line = "\n" if line.startswith("```") else line.lstrip("\ufeff").replace("\x1a", "")
            yield unicodedata.normalize("NFC", line)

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
        text = self._data.decode(self._encoding).lstrip("\ufeff")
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

    def _detected_encoding(self) -> str:
        for signatures, what in _NOT_TEXT:
            if self._data.startswith(signatures):
                raise self.error(f"is {what}.")
        for mark, encoding in _BYTE_ORDER_MARKS:
            if self._data.startswith(mark):
                return self._checked(encoding)
        start = self._data[:4096]
        even, odd = start[::2].count(0), start[1::2].count(0)
        if abs(even - odd) > len(start) / 4:
            return self._checked("utf-16-be" if even > odd else "utf-16-le")
        if (zero := self._data.find(0)) >= 0:
            cause = "a zero byte shows that this is not text, or is damaged. Export the labels again."
            raise self.error(cause, f"line {self._data.count(10, 0, zero) + 1}")
        if self._bad_line("utf-8") is None:
            return "utf-8"
        self.encoding_was_guessed = True
        return self._checked("cp1252")

    def _checked(self, encoding: str) -> str:
        line = self._bad_line(encoding)
        if line is not None:
            raise self.error(f"this is not {encoding} text. Save the file as UTF-8.", f"line {line}")
        return encoding

    def _bad_line(self, encoding: str) -> int | None:
        try:
            text = io.TextIOWrapper(io.BytesIO(self._data), encoding)
            while text.read(_BYTES_AT_ONCE):
                pass
        except LookupError as error:
            raise InputError(f"{encoding!r} is not a text encoding. Try cp1251 or shift_jis.") from error
        except UnicodeError:
            return self._data.decode(encoding, "replace").partition("\ufffd")[0].count("\n") + 1
        return None


def _lower_keys(record: dict[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in record.items()}
