"""The one writer: it replaces a file whole or not at all, and under a `Guard` it loses nothing."""

import hashlib
import os
import platform
import re
import shutil
import stat
import sys
import time
import uuid
import zipfile
import zlib
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from itertools import count
from pathlib import Path
from typing import BinaryIO, TypeVar

import platformdirs

from homolog.errors import SaveError

_Path = str | os.PathLike[str]
_Y = TypeVar("_Y")
_R = TypeVar("_R")
_DRAFT = re.compile(r"\.homolog-(?:(?P<machine>[0-9a-f]+)-(?P<process>[0-9]{1,9})-)?[0-9a-f]{12}\.tmp")
_MACHINE = f"{zlib.crc32(platform.node().encode(errors='replace')):x}"
_ABANDONED_SECONDS = 3600  # for a draft whose writer cannot be asked after
_SECONDS_BETWEEN_SWEEPS = 2  # so that writing a thousand files does not list their folder a thousand times
_PAUSES = (0.02, 0.1, 0.3)  # seconds
_last_sweep: tuple[Path | None, float] = (None, 0.0)


class Guard:
    """What one command, button or call may replace. Every `atomic_write` within `with guard:` obeys it.

    An input is refused. Any other file is kept as NAME.bak, NAME.bak2 and so on, unless `maker` wrote it and
    nobody has changed it since. Whatever writes a person's labels names no maker, so those are always kept.
    Within another guard, this one only adds its inputs to that.
    """

    def __init__(self, inputs: Iterable[_Path | None] = (), maker: str = "") -> None:
        self._maker = maker
        self._unseen = list(filter(None, inputs))
        self._inputs: set[object] = set()
        self._kept: list[Path] = []

    def __enter__(self) -> "Guard":
        outer = _guard.get()
        if outer:
            outer.protect(self._unseen)
        self._token = _guard.set(outer or self)
        return self

    def __exit__(self, *_: object) -> None:
        _guard.reset(self._token)

    def steps(self, steps: Generator[_Y, None, _R]) -> Generator[_Y, None, _R]:
        """As `with`, for a generator: between its steps, the caller is not under the guard."""
        context = copy_context()
        context.run(self.__enter__)
        try:
            while True:
                yield context.run(next, steps)
        except StopIteration as stop:
            result: _R = stop.value
            return result
        finally:
            context.run(steps.close)

    @property
    def notes(self) -> list[str]:
        """What to tell the user: one sentence, or none."""
        if len(kept := self._kept) > 1:
            return [f"The {len(kept):,} files that were replaced are kept beside them, such as {kept[0]}."]
        return [f"The file that was replaced is kept as {backup}." for backup in kept]

    def protect(self, inputs: Iterable[_Path | None]) -> None:
        self._unseen += filter(None, inputs)

    def check(self, path: _Path) -> None:
        """Refuse an input, under any link or spelling."""
        if os.path.exists(path):
            while self._unseen:
                self._inputs.add(identity(self._unseen.pop()))
            if identity(path) in self._inputs:
                raise SaveError(f"{path} is also an input, which writing would destroy. Choose another name.")

    def has_made(self, path: _Path) -> bool:
        """Whether the file is just as this maker left it."""
        with suppress(OSError):
            return bool(self._maker) and _receipt(path).read_bytes() == self._mark(path)
        return False

    def keep(self, path: _Path) -> Path | None:
        """Copy a file that is about to be lost. Returns the copy if it is a new one."""
        if not os.path.isfile(path) or not os.path.getsize(path) or self.has_made(path):
            return None
        names = (Path(f"{path}.bak{number if number > 1 else ''}") for number in count(1))
        backup = next(name for name in names if not os.path.lexists(name) or _is_copy(name, path))
        self._kept.append(backup)
        if os.path.lexists(backup):
            return None
        with _draft(backup) as draft:
            with _synced(draft) as copy, open(path, "rb") as original:
                shutil.copyfileobj(original, copy)
            _replace(draft, backup, like=path)
        return backup

    def _install(self, draft: Path, path: _Path) -> None:
        before, backup = len(self._kept), None
        try:
            backup = None if _is_copy(draft, path) else self.keep(path)
            _replace(draft, os.path.realpath(path), like=path)
        except OSError:
            del self._kept[before:]
            if backup:
                _remove(backup)
            raise
        with suppress(OSError):  # without its receipt, a file is merely kept once more
            if self._maker:
                _receipt(path).parent.mkdir(parents=True, exist_ok=True)
                _receipt(path).write_bytes(self._mark(path))
            else:
                _receipt(path).unlink()

    def _mark(self, path: _Path) -> bytes:
        return self._maker.encode() + _digest(path)


_guard: ContextVar[Guard | None] = ContextVar("guard", default=None)


def current_guard() -> Guard:
    return _guard.get() or Guard()


@contextmanager
def atomic_write(path: _Path) -> Iterator[BinaryIO]:
    """Yield a file beside `path` that takes its place only if the block ends well.

    Only Homolog's own files, such as the open project, are written with no guard.
    """
    guard, target = _guard.get(), Path(os.path.realpath(path))
    if guard:
        guard.check(path)
    is_written = False
    try:
        with _draft(target) as draft:
            with _synced(draft) as file:
                yield file
            is_written = True
            if guard:
                guard._install(draft, path)
            else:
                _replace(draft, target, like=target)
    except OSError as error:
        if is_written and isinstance(error, PermissionError) and os.path.isfile(target):
            raise SaveError(
                f"Could not replace {path}: it is open in another program, such as Excel, or is read-only. "
                "Close it there and try again, or choose another name. The file has not been changed."
            ) from error
        raise SaveError(
            f"Could not write {path}: {error.strerror or error}. "
            "Check that the folder exists, can be written to and has room, or choose another."
        ) from error


def identity(path: _Path) -> object:
    """The same for every link to a file and every spelling of its path."""
    with suppress(OSError, ValueError):
        if (status := os.stat(path)).st_ino:  # some network drives number no files
            return status.st_dev, status.st_ino
    with suppress(ValueError):
        return os.path.normcase(os.path.realpath(path))
    return path


def receipts_folder() -> Path:
    return platformdirs.user_cache_path("homolog", appauthor=False) / "written"


def refuse_project(path: str | os.PathLike[str], what: str = "a model") -> None:
    """Raise if writing `what` to `path` would destroy a project, whatever that file is called."""
    if not os.path.isfile(path):
        return
    try:
        with zipfile.ZipFile(path) as archive:
            is_project = "project.json" in archive.namelist()
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        is_project = os.fspath(path).lower().endswith(".homolog")  # a damaged one may yet be mended
    if is_project:
        raise SaveError(f"{path} is a project, and {what} is never written over one. Choose another name.")


def _receipt(path: _Path) -> Path:
    """Where it is noted who wrote the file, and with what content."""
    return receipts_folder() / hashlib.sha256(os.fsencode(os.path.realpath(path))).hexdigest()


def _digest(path: _Path) -> bytes:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _is_copy(copy: Path, path: _Path) -> bool:
    """A link is none, since it may lead to the very file that is about to change."""
    with suppress(OSError):
        if not copy.is_symlink() and os.path.isfile(path) and os.path.getsize(copy) == os.path.getsize(path):
            return _digest(copy) == _digest(path)
    return False


@contextmanager
def _draft(target: Path) -> Iterator[Path]:
    _sweep(target.parent)
    draft = target.with_name(f".homolog-{_MACHINE}-{os.getpid()}-{uuid.uuid4().hex[:12]}.tmp")
    try:
        yield draft
    finally:
        _remove(draft)


@contextmanager
def _synced(path: Path) -> Iterator[BinaryIO]:
    with open(path, "x+b") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def _replace(draft: Path, target: _Path, like: _Path) -> None:
    with suppress(OSError):
        shutil.copymode(like, draft)
    for pause in _PAUSES if sys.platform == "win32" else ():
        with suppress(PermissionError):  # a virus scanner holds a new file for a moment
            return os.replace(draft, target)
        time.sleep(pause)
    return os.replace(draft, target)


def _remove(path: str | Path) -> None:
    with suppress(OSError):
        try:
            os.unlink(path)
        except PermissionError:  # Windows keeps a read-only file
            os.chmod(path, stat.S_IWRITE | stat.S_IREAD)
            os.unlink(path)


def _sweep(folder: Path) -> None:
    """Clear away the drafts that killed writes left."""
    global _last_sweep
    if _last_sweep[0] == folder and time.monotonic() - _last_sweep[1] < _SECONDS_BETWEEN_SWEEPS:
        return
    with suppress(OSError, ValueError):
        for draft in filter(None, map(_DRAFT.fullmatch, os.listdir(folder))):
            if _is_abandoned(folder / draft[0], draft["machine"], draft["process"]):
                _remove(folder / draft[0])
    _last_sweep = folder, time.monotonic()


def _is_abandoned(draft: Path, machine: str | None, process: str | None) -> bool:
    try:
        if process and machine == _MACHINE and os.name == "posix":
            os.kill(int(process), 0)  # sends nothing
            return False
        return time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS
    except OSError as error:
        return isinstance(error, ProcessLookupError)
