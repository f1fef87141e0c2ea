"""A label file as text, however it was saved."""

import json
import os
import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from homolog.errors import FormatError
from homolog.limits import MAX_LABEL_FILE_BYTES

_HEAD_LINES = 60
_LINE = re.compile(r"(?!\Z)([^\r\n]*)(?:\r\n?|\n|\Z)")
_JSON_START = re.compile(r'(?P<above>(\s|//.*\n)*)(\{\s*["\'}/]|\[\s*[\[{\]])')
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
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
        data = self._bytes()
        for signatures, what in _NOT_TEXT:
            if data.startswith(signatures):
                raise self.error(f"is {what}.")
        # Only the first bytes are judged as prose: below them, a name such as "♂3" counts against UTF-8.
        match = from_bytes(
            data, steps=1, chunk_size=16, threshold=1.0, cp_isolation=[encoding] if encoding else _ENCODINGS
        ).best()
        if match is None:
            raise self.error(f"is not {encoding or 'Unicode or Western'} text. Save the file as UTF-8.")
        self.encoding, self.text = match.encoding, str(match)
        if (zero := self.text.find("\0")) >= 0:
            cause = "a zero byte shows that this is not text, or is damaged. Export the labels again."
            raise self.error(cause, f"line {self.text.count(chr(10), 0, zero) + 1}")

    def error(self, cause: str, where: str = "") -> FormatError:
        return FormatError(f"{self.path}, {where}: {cause}" if where else f"{self.path} {cause}")

    def lines(self) -> Iterator[str]:
        """Each line with a plain newline and composed accents, whatever the file uses."""
        for match in _LINE.finditer(self.text):
            line = match[1] + "\n"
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
        text = self.text.lstrip("\ufeff")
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


def _lower_keys(record: dict[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in record.items()}
