"""Which instances' suggestions are those of the current placer."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from homolog.project import InstanceKey
from homolog.project.suggestions import open_suggestions
from homolog.project.tolerance import SHARE
from homolog_gui.state.history import Change, Step
from homolog_gui.state.workflow import is_tracked
from homolog_gui.state.workspace import Workspace

if TYPE_CHECKING:
    from homolog.tasks.placing import Placer


def _answers_alike(first: "Placer | None", second: "Placer | None") -> bool:
    """A placer under other names is the same placer."""
    parts = ("localiser", "refiners", "calibration")
    return bool(first and second and all(getattr(first, each) is getattr(second, each) for each in parts))


class Freshness(QObject):
    spoiled = Signal()

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self._trainer = workspace.document, workspace.trainer
        self._placer, self._file = self._trainer.placer, self._trainer.current.file
        self._is_fresh: dict[InstanceKey, bool] = {}  # of those that a model has suggested on in this window
        self._trainer.placer_changed.connect(self._on_placer_changed)
        self._document.opened.connect(self._is_fresh.clear)
        self._document.project_changed.connect(self._on_project_changed)
        self._document.replayed.connect(self._on_replayed)

    def note(self, keys: Iterable[InstanceKey], placer: "Placer | None") -> None:
        """That this placer has just made their suggestions."""
        if placer:
            is_fresh = _answers_alike(placer, self._trainer.placer)
            self._is_fresh.update(dict.fromkeys(keys, is_fresh))
            if not is_fresh:
                self.spoiled.emit()

    def is_stale(self, key: InstanceKey) -> bool:
        """Never what came from a label file, nor a frame's share of a track."""
        project = self._document.project
        if self._is_fresh.get(key) or key not in project.instances:
            return False
        points = open_suggestions(project.instances[key]).values()
        is_ours = any(each.run or (key in self._is_fresh and each.error is not None) for each in points)
        return is_ours and not is_tracked(project, key.image)

    def _on_placer_changed(self) -> None:
        current, placer, file = self._trainer.current, self._placer, self._file
        self._placer, self._file = self._trainer.placer, current.file
        if _answers_alike(placer, self._placer):
            return
        self._spoil(self._is_fresh)
        if current.is_from_file and current.file != file:  # loading a model replaces nothing unasked
            self._keep(None)
        elif placer is None and current.run and current.trained_on is None:  # a project has opened
            self._keep(current.run.id)
        self.spoiled.emit()

    def _keep(self, run: str | None) -> None:
        """Take the suggestions of this run, or of any, for fresh."""
        for key, instance in self._document.project.instances.items():
            runs = {each.run for each in instance.suggestions.values()}
            if (any(runs) or key in self._is_fresh) and (run is None or runs == {run}):
                self._is_fresh[key] = True

    def _spoil(self, keys: Iterable[InstanceKey]) -> None:
        self._is_fresh.update(dict.fromkeys(self._is_fresh.keys() & keys, False))

    def _on_project_changed(self, change: Change) -> None:
        if "scales" in change.parts and self._document.project.tolerance.unit not in (SHARE, "px"):
            self._spoil(self._is_fresh)
            self.spoiled.emit()

    def _on_replayed(self, step: Step) -> None:
        """Undo can bring back the suggestions of an earlier model."""
        run, instances = self._trainer.current.run_id, self._document.project.instances
        shown = (instances[key] for key in step.change.edited if key in instances)
        self._spoil(each.key for each in shown if any(p.run != run for p in each.suggestions.values()))
        self.spoiled.emit()
