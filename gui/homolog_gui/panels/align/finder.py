"""Find matches: suggests tie points for the pair on screen, or for every pair in the background."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from homolog.project import ties
from homolog.tasks.registration.tie_search import (
    FoundTies,
    Sides,
    find_all_ties_steps,
    find_ties_steps,
    pairs_without_ties,
)
from homolog_gui.overlay import Overlay
from homolog_gui.overlay.view import MODES
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts
from homolog_gui.widgets.commands import Command

if TYPE_CHECKING:
    from homolog.model import Model

ONE, ALL = "find matches", "find all matches"


class Finder(QObject):
    changed = Signal()

    def __init__(self, workspace: Workspace, overlay: Overlay) -> None:
        super().__init__(workspace.window)
        self._document, self._jobs, self._commands = workspace.document, workspace.jobs, workspace.commands
        self._trainer = workspace.trainer
        self._overlay = overlay
        self.outcomes: dict[Sides, FoundTies] = {}
        self.done = self.total = 0
        self._failures = 0
        add = self._commands.add
        self._commands.separate("Model")
        self._actions = [
            add("Model", Command.FIND_MATCHES, self.find, "Shift+F", icon="auto-fix"),
            add("Model", "Find matches in all pairs", self.find_all),
            add("View", "Next overlay", self._next_mode, "Shift+O", icon="layers-outline"),
        ]
        self._document.opened.connect(self.outcomes.clear)
        self._document.view_changed.connect(self._on_view_changed)
        self._on_view_changed()

    @property
    def is_finding(self) -> bool:
        return bool(self._jobs.running(ONE))

    @property
    def is_finding_all(self) -> bool:
        return bool(self._jobs.running(ALL))

    def suggested(self) -> list[str]:
        view = self._document.view
        return ties.suggested_ties(self._document.project, view) if len(view) == 2 else []

    def find(self) -> None:
        document = self._document
        if len(document.view) == 2 and not self.is_finding:
            document.go_to_step("Label")
            document.show_tab("Align")
            steps = find_ties_steps(document.project, document.view, self._model(), document.channel)
            self._jobs.start(
                "Finding matches",
                steps,
                lane=ONE,
                owner=self,
                on_finished=self._on_found,
                on_failed=self._on_failed,
            )
            self.changed.emit()

    def find_all(self) -> None:
        """Start, or else stop and keep what has been found."""
        if self.is_finding_all:
            self._jobs.cancel(ALL)
        elif pairs := pairs_without_ties(self._document.project):
            self.done, self.total, self._failures = 0, len(pairs), 0
            self._jobs.start(
                "Finding matches in all pairs",
                find_all_ties_steps(self._document.project, pairs, self._model(), self._document.channel),
                lane=ALL,
                owner=self,
                on_items=self._on_some_found,
                on_finished=self._on_all_found,
                on_failed=self._on_failed,
                on_cancelled=self.changed.emit,
            )
        else:
            self._document.notify("Every pair has matches.")
        self.changed.emit()

    def accept(self) -> None:
        self._edit("Accept", ties.accept_tie)

    def discard(self) -> None:
        self._edit("Discard", ties.drop_tie)

    def _edit(self, verb: str, edit: ties.Edit) -> None:
        document, names = self._document, self.suggested()
        project = document.project
        for name in names:
            project = edit(project, document.view, name)
        document.apply(f"{verb} {parts.count(len(names), 'tie point')}", project)

    def _model(self) -> "Model | None":
        """One that learned named landmarks knows nothing of tie points."""
        return None if self._document.project.names else self._trainer.model

    def _keep(self, found: FoundTies) -> None:
        project = self._document.project
        self.outcomes[found.sides] = found
        if found.ends and all(key in project.instances for key in found.sides):
            run = self._trainer.run if self._model() else None
            self._document.amend(ties.suggest_ties(project, found.sides, found.ends, run.id if run else ""))

    def _on_found(self, found: FoundTies) -> None:
        self._keep(found)
        if found.ends:
            self._document.show_channel(found.channel or self._document.channel)
            if self._overlay.mode == "pair":
                self._overlay.set_mode("checkerboard")
            if not (link := self._commands[Command.LINK_VIEWS]).isChecked():
                link.trigger()
        self.changed.emit()

    def _on_some_found(self, items: list[FoundTies | float]) -> None:
        for found in (item for item in items if isinstance(item, FoundTies)):
            self.done, self._failures = self.done + 1, self._failures + (not found.ends)
            self._keep(found)
            self.changed.emit()

    def _on_all_found(self, _: object) -> None:
        failed = f" {self._failures:,} could not be aligned." if self._failures else ""
        self._document.notify(f"Found matches in {parts.count(self.done - self._failures, 'pair')}.{failed}")
        self.changed.emit()

    def _on_failed(self, error: Exception) -> None:
        self._document.report(error)
        self.changed.emit()

    def _on_view_changed(self) -> None:
        self._jobs.cancel(ONE)
        for action in self._actions:
            action.setEnabled(len(self._document.view) == 2)
        self.changed.emit()

    def _next_mode(self) -> None:
        modes = list(MODES)
        if obstacle := self._overlay.obstacle():
            self._document.notify(obstacle)
        else:
            self._overlay.set_mode(modes[(modes.index(self._overlay.mode) + 1) % len(modes)])
