"""The work done so far, on disk beside the output, so that a batch can resume and its memory stays flat."""

import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, cast

from filelock import FileLock, Timeout

from homolog.atomic import current_guard
from homolog.batch.pieces import Found, Outcome, Piece, Request, stamp
from homolog.errors import SaveError
from homolog.tasks.tracking.joining import Stay

_TITLE = "Unfinished work of 'homolog place"


class Journal:
    """A line of JSON for each outcome. Only where each line starts is kept in memory."""

    def __init__(self, file: BinaryIO, heading: bytes) -> None:
        self.pictures = 0  # the images and frames that are done
        self._file = file
        self._starts: dict[str, dict[int, int]] = defaultdict(dict)  # by file and first frame
        file.seek(0)
        if file.readline() == heading:
            self._index()
        else:
            file.truncate(0)
            file.write(heading)

    def has(self, piece: Piece) -> bool:
        return piece.start in self._starts.get(piece.path, ())

    def add(self, outcome: Outcome) -> None:
        self._note(outcome, self._file.seek(0, os.SEEK_END))
        self._file.write(json.dumps(outcome, default=vars).encode() + b"\n")
        self._file.flush()

    def read(self, paths: Iterable[str]) -> Iterator[Outcome]:
        for start in (start for path in paths for _, start in sorted(self._starts[path].items())):
            self._file.seek(start)
            yield _parsed(self._file.readline())

    def _note(self, outcome: Outcome, start: int) -> None:
        self._starts[outcome.path][outcome.start] = start
        self.pictures += outcome.pictures

    def _index(self) -> None:
        start = self._file.tell()
        with suppress(ValueError, TypeError):  # the last line may have been cut off
            while (line := self._file.readline()).endswith(b"\n"):
                outcome = _parsed(line)
                if outcome.stamp == stamp(outcome.path):
                    self._note(outcome, start)
                start += len(line)
        self._file.truncate(start)


@contextmanager
def open_journal(output: str, model: bytes, request: Request) -> Iterator[Journal]:
    """The journal beside `output`. It is removed if the block ends well, and kept otherwise."""
    path = Path(f"{output}.unfinished")
    heading = f"{_TITLE}' with the model {_digest(model)} and {json.dumps(request)}\n"
    try:
        with _lock(f"{path}.lock"):
            with open(path, "a+b") as file:
                file.seek(0)
                if file.read(len(_TITLE)) != _TITLE.encode():  # somebody else's file has this name
                    current_guard().keep(path)
                yield Journal(file, heading.encode())
            path.unlink()
    except Timeout:
        raise SaveError(
            f"Another 'homolog place' is writing {output}. Wait for it, or choose another name."
        ) from None
    except OSError as error:
        raise SaveError(
            f"Could not write {path}: {error.strerror or error}. Make room or allow writing there, "
            "then give the same command to go on."
        ) from error


@contextmanager
def _lock(path: str) -> Iterator[None]:
    with ExitStack() as held:
        try:
            held.enter_context(FileLock(path, timeout=0))
        except Timeout:
            raise
        except (OSError, NotImplementedError):
            pass  # many network drives cannot lock; one that cannot be written to fails next
        try:
            yield
        finally:
            with suppress(OSError):  # Windows refuses, and there the release removes it
                os.unlink(path)


def _parsed(line: bytes) -> Outcome:
    outcome = Outcome(*json.loads(line))
    stays = outcome.stays and [Stay(**each) for each in cast(list[Any], outcome.stays)]
    return outcome._replace(objects=[Found(*each) for each in outcome.objects], stays=stays)


def _digest(model: bytes) -> str:
    return hashlib.sha256(model).hexdigest()[:16]
