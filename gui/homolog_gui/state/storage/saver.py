"""Writes every edit to disk soon after it is made: to the project's file, or else to a draft."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QLockFile, QObject, QTimer, Signal

from homolog.atomic import Guard, identity
from homolog.errors import HomologError, SaveError
from homolog.formats.project_file import ProjectWriter, save_project
from homolog.project import Project
from homolog_gui.state.document import Document
from homolog_gui.state.jobs import Jobs
from homolog_gui.state.storage.store import Store, saved_elsewhere

DELAY_MILLISECONDS = 400
RETRY_MILLISECONDS = 1500
LANE = "save"

Stamp = tuple[int, int] | None


def stamp(path: Path) -> Stamp:
    """What changes when anyone writes the file."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


class SaveOutcome(NamedTuple):
    project: Project
    stamp: Stamp
    problem: str = ""
    rescued: bool = False  # the draft has what the project's file could not take
    notes: Sequence[str] = ()  # on a file that was replaced


def _write(
    writer: ProjectWriter, project: Project, path: Path, expected: Stamp, rescue: Path | None
) -> SaveOutcome:
    try:
        # Locks do not reach other computers on a shared drive, so the file itself is checked too.
        if expected is not None and stamp(path) not in (expected, None):
            raise SaveError(f"{path} was changed by someone else. Save under another name to keep both.")
        writer.save(project, path)
    except HomologError as error:
        if rescue is not None:
            with suppress(HomologError):
                save_project(project, rescue)
                return SaveOutcome(project, expected, str(error), rescued=True)
        return SaveOutcome(project, expected, str(error))
    return SaveOutcome(project, stamp(path))


def _write_elsewhere(writer: ProjectWriter, project: Project, path: Path) -> SaveOutcome:
    with Guard(project.files()) as guard:
        return _write(writer, project, path, None, None)._replace(notes=guard.notes)


class Saver(QObject):
    changed = Signal()  # `is_saved`, `problem`, `title` or the document's path

    def __init__(self, document: Document, jobs: Jobs, store: Store, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self._jobs, self._store = document, jobs, store
        self.title = ""
        self.problem = ""  # why the last save failed
        self._draft = store.new_draft("Untitled", "")
        self._locks: dict[Path, QLockFile] = {}
        self._saved, self._rescued = document.project, document.project
        self._stamp: Stamp = None
        self._writer = ProjectWriter()
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.save_now)
        document.project_changed.connect(self._schedule)

    @property
    def is_saved(self) -> bool:
        return self._saved is self._document.project

    @property
    def has_draft(self) -> bool:
        return self._document.path is None and self._stamp is not None

    @property
    def file(self) -> Path:
        return self._document.path or self._draft

    def holds(self, path: Path) -> bool:
        return any(os.path.realpath(path) == os.path.realpath(held) for held in self._locks)

    def begin(
        self, project: Project, title: str, origin: str, file: Path | None = None, read: Stamp = None
    ) -> bool:
        """Open `project`, which was `read` from `file`. False if another window has it: this is a copy."""
        self.release()
        claimed = file is not None and self._claim(file)
        is_draft = file is not None and claimed and self._store.is_draft(file)
        self._draft = file if file and is_draft else self._store.new_draft(title, origin)
        self._claim(self._draft)
        self.title, self.problem, self._saved, self._rescued = title, "", project, project
        self._stamp, self._writer = read if claimed else None, ProjectWriter()
        self._document.open(project, file if claimed and not is_draft else None)
        self._clear_drafts()
        self.changed.emit()
        return claimed or file is None

    def rename_draft(self, title: str, origin: str) -> None:
        """Name a project that began empty, if nothing of it has been written yet."""
        if self._document.path is None and self._stamp is None and not self._jobs.running(LANE):
            self.title, self._draft = title, self._store.new_draft(title, origin)
            self._claim(self._draft)
            self._keep_locks(self._draft)
            self.changed.emit()

    def save_now(self) -> None:
        """Start saving in the background, unless there is nothing to save or a save is under way."""
        self._timer.stop()
        if not self.is_saved and not self._jobs.running(LANE):
            path = self._document.path
            rescue = self._draft if path and self._rescued is not self._document.project else None
            work = partial(_write, self._writer, self._document.project, self.file, self._stamp, rescue)
            self._jobs.call(
                "", work, lane=LANE, lasting=True, on_finished=self._on_written, on_failed=self._on_crash
            )

    def save_as(self, path: Path) -> None:
        """Make `path` the project's file. Until it has been written, the present one stays in use."""
        self._jobs.wait(LANE)
        if not self.holds(path) and not self._claim(path):
            raise SaveError(f"{path} is open in another window. Close it there, or choose another name.")
        is_ours = identity(path) == identity(self.file) and stamp(path) == self._stamp
        write = partial(_write, expected=self._stamp, rescue=None) if is_ours else _write_elsewhere
        work = partial(write, self._writer, self._document.project, path)
        self._jobs.call("Saving", work, lane=LANE, lasting=True, on_finished=partial(self._on_moved, path))

    def flush(self) -> bool:
        """Wait until the present state is on disk, in the project's file or a draft. False if it is not."""
        self._jobs.wait(LANE)
        self.save_now()
        self._jobs.wait(LANE)
        return self.is_saved or self._rescued is self._document.project

    def release(self) -> None:
        self._timer.stop()
        self._keep_locks()

    def _clear_drafts(self) -> None:
        """Drafts whose work is all in the project's file would only be offered for recovery for ever."""
        if self._document.path is not None and (drafts := self._store.drafts()):
            self._jobs.call("", partial(saved_elsewhere, drafts, self._saved), on_finished=self._discard)

    def _discard(self, drafts: list[Path]) -> None:
        for draft in self._store.drafts():  # another window may have opened one meanwhile
            if draft.path in drafts:
                self._store.discard(draft.path)

    def _claim(self, path: Path) -> bool:
        if path not in self._locks and (lock := self._store.lock(path)):
            self._locks[path] = lock
        return path in self._locks

    def _keep_locks(self, *kept: Path | None) -> None:
        real = [os.path.realpath(path) for path in kept if path]
        for path in [path for path in self._locks if os.path.realpath(path) not in real]:
            self._locks.pop(path).unlock()

    def _schedule(self) -> None:
        # The timer is not restarted, so steady clicking cannot put the save off.
        if not self.is_saved and not self._timer.isActive():
            self._timer.start(RETRY_MILLISECONDS if self.problem else DELAY_MILLISECONDS)
        self.changed.emit()

    def _on_written(self, outcome: SaveOutcome) -> None:
        self.problem, self._stamp = outcome.problem, outcome.stamp
        if outcome.rescued:
            self._rescued = outcome.project
        elif not outcome.problem:
            self._saved = outcome.project
            if self._document.path is not None:
                self._store.discard(self._draft)
        self._schedule()

    def _on_crash(self, error: Exception) -> None:
        first = not self.problem
        self.problem = f"The project could not be saved: {error}."
        self.changed.emit()
        if first:
            self._document.report(error)

    def _on_moved(self, path: Path, outcome: SaveOutcome) -> None:
        if outcome.problem:
            self._document.report(outcome.problem)
            self._schedule()
        else:
            self._document.path, self.title = path, path.stem
            self._on_written(outcome)
            self._clear_drafts()
            for note in outcome.notes:
                self._document.notify(note)
        self._keep_locks(self._draft, self._document.path)
