"""Replace a file whole or not at all, and keep what was there."""

import filecmp
import os
import platform
import re
import shutil
import stat
import time
import uuid
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO

from homolog.errors import SaveError

_DRAFT = re.compile(r"\.homolog-(?:(?P<machine>[0-9a-f]+)-(?P<process>[0-9]{1,9})-)?[0-9a-f]{12}\.tmp")
_MACHINE = f"{zlib.crc32(platform.node().encode(errors='replace')):x}"
_ABANDONED_SECONDS = 3600  # for a draft whose writer cannot be asked after
_SECONDS_BETWEEN_SWEEPS = 2  # so that writing a thousand files does not list their folder a thousand times
_last_sweep: tuple[Path | None, float] = (None, 0.0)


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a file beside `path` that takes its place only if the block ends well."""
    target = Path(os.path.realpath(path))
    _sweep(target.parent)
    draft = target.with_name(f".homolog-{_MACHINE}-{os.getpid()}-{uuid.uuid4().hex[:12]}.tmp")
    try:
        with open(draft, "x+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        with suppress(OSError):
            shutil.copymode(target, draft)
        os.replace(draft, target)
    except OSError as error:
        raise SaveError(
            f"Could not write {path}: {error.strerror or error}. "
            "Check that the folder exists, can be written to and has room, or choose another."
        ) from error
    finally:
        _remove(draft)


@contextmanager
def backing_up(paths: Iterable[str | os.PathLike[str]]) -> Iterator[list[Path]]:
    """Keep beside each file what the block replaces, as NAME.bak, or NAME.bak2 and so on.

    After the block, the list holds the backups of the files that did change. No backup is ever replaced.
    """
    kept: list[Path] = []
    copies: list[tuple[Path, Path, bool]] = []
    try:
        for path in map(Path, paths):
            if os.path.isfile(path) and os.path.getsize(path):
                copies.append((path, *_back_up(path)))
        yield kept
    finally:
        for path, backup, is_new in copies:
            if not _same_content(path, backup):
                kept.append(backup)
            elif is_new:
                _remove(backup)


def backup_notes(backups: Sequence[Path]) -> list[str]:
    """What to tell the user: one sentence, or none."""
    if len(backups) > 1:
        return [f"The {len(backups):,} files that were replaced are kept beside them, such as {backups[0]}."]
    return [f"The file that was replaced is kept as {backup}." for backup in backups]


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


def _back_up(path: Path) -> tuple[Path, bool]:
    """The backup, and whether it had to be made."""
    names = (path.with_name(f"{path.name}.bak{number if number > 1 else ''}") for number in count(1))
    backup = next(name for name in names if not os.path.lexists(name) or _same_content(path, name))
    if os.path.lexists(backup):
        return backup, False
    with atomic_write(backup) as copy, open(path, "rb") as original:
        shutil.copyfileobj(original, copy)
    with suppress(OSError):
        shutil.copymode(path, backup)
    return backup, True


def _same_content(first: Path, second: Path) -> bool:
    filecmp.clear_cache()  # it goes by size and time, which a quick rewrite may leave as they were
    try:
        return filecmp.cmp(first, second, shallow=False)
    except OSError:
        return False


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
