"""The application's own folder: locks on open projects, and drafts of those never saved."""

import hashlib
import os
import re
import time
import uuid
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QLockFile

from homolog.errors import FormatError
from homolog.formats.project_file import SUFFIX, load_project
from homolog.project import Project
from homolog.project.merging import holds_all_of


class ProjectDraft(NamedTuple):
    path: Path
    title: str
    modified: float

    @property
    def when(self) -> str:
        return time.strftime("%d %b %Y, %H:%M", time.localtime(self.modified))


def digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:12]


def saved_elsewhere(drafts: Sequence[ProjectDraft], saved: Project) -> list[Path]:
    """The drafts that hold nothing which this saved project lacks."""
    found = []
    for draft in drafts:
        with suppress(FormatError):
            if holds_all_of(saved, load_project(draft.path)):
                found.append(draft.path)
    return found


class Store:
    def __init__(self, folder: Path) -> None:
        self._drafts, self._locks = folder / "drafts", folder / "locks"
        for each in (self._drafts, self._locks):
            with suppress(OSError):  # the first save then fails, and says so
                each.mkdir(parents=True, exist_ok=True)

    def lock(self, project: Path) -> QLockFile | None:
        """Claim a project for one window; None if another has it. A crashed window's claim lapses."""
        lock = QLockFile(str(self._locks / digest(os.path.normcase(os.path.realpath(project)))))
        lock.setStaleLockTime(0)
        return lock if lock.tryLock(0) or lock.error() != QLockFile.LockError.LockFailedError else None

    def new_draft(self, title: str, origin: str) -> Path:
        """`origin` is what the project was started from, so that starting from it again finds the draft."""
        safe = re.sub(r"[^\w \-()]", "_", title)[:50]
        return self._drafts / f"{safe}.{digest(origin)}.{uuid.uuid4().hex[:8]}{SUFFIX}"

    def is_draft(self, path: Path) -> bool:
        return path.parent == self._drafts

    def drafts(self, origin: str | None = None) -> list[ProjectDraft]:
        """The drafts that no window has open, newest first."""
        found = []
        for path in self._drafts.glob(f"*.{'*' if origin is None else digest(origin)}.*{SUFFIX}"):
            if lock := self.lock(path):
                lock.unlock()
                with suppress(OSError):
                    found.append(ProjectDraft(path, path.name.split(".")[0], path.stat().st_mtime))
        return sorted(found, key=lambda draft: -draft.modified)

    def discard(self, draft: Path) -> None:
        with suppress(OSError):
            draft.unlink()
