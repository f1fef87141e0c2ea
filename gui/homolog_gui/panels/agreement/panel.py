"""The side panel of the Agreement view: the blind check, replicates, and the comparisons that they allow."""

from collections.abc import Callable, Generator
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QMenu

from homolog.formats.common.options import Options
from homolog.formats.registry import FORMATS
from homolog.formats.writing import Export, prepare_export
from homolog.project import InstanceKey, Project
from homolog.project.blind_check import check_specimens, is_due
from homolog.reports.agreement import write_anova, write_landmark_errors
from homolog.tasks.agreement.study import Compared, StudyAgreement, study_steps
from homolog.training.placing_report import Length
from homolog_gui.panels.agreement.board import AgreementBoard
from homolog_gui.panels.agreement.check import FEWEST, BlindCheck
from homolog_gui.panels.agreement.methods import show_methods
from homolog_gui.panels.agreement.observer import ObserverField
from homolog_gui.panels.agreement.placing import SAMPLE, BlindPlacing
from homolog_gui.state.history import Change
from homolog_gui.state.outputs import RESULT, one_step, save
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts
from homolog_gui.widgets.commands import Command
from homolog_gui.widgets.step_panel import StepPanel
from homolog_gui.widgets.table import Column, SortableTable, TableRow

COMPARED_PARTS = ("instances", "names", "scales", "skeleton")
ABOUT_CHECK = f"Place {SAMPLE} random specimens by hand, with everything hidden, to test Homolog's landmarks."
INVITATION = (
    "Referees ask how large the measurement error is, and whether automatic landmarks give the same shapes "
    "as manual ones.\n\nA blind check measures Homolog against you. Replicates measure you against yourself, "
    "or against a colleague. Either needs three specimens."
)
WAITING = "The model is placing the same specimens…"
NO_MODEL = (
    "There is nothing to set your points against: the model has learned from these specimens, or did not "
    "find them. Train a new one, and the result appears here."
)
COLUMNS = (
    Column("Compared"),
    Column("n", 44, "{:,}", tip="Specimens"),
    Column("Error", 72, "{!s}", tip="The mean distance between the two placings of a point"),
    Column("R", 46, "{:.2f}", tip="Repeatability"),
)
ROW_TIPS = {
    "check": "Your blind points against the landmarks in use, with any corrections",
    "model": "Your blind points against what the latest model finds with no help",
}


def _replicate_steps(project: Project, path: Path) -> Generator[None, None, Export]:
    export = yield from prepare_export(project, path, FORMATS["tps"], Options(replicates=True))
    yield from export.write_steps()
    return export


class AgreementPanel(StepPanel):
    def __init__(self, workspace: Workspace, placing: BlindPlacing, check: BlindCheck) -> None:
        super().__init__()
        self._workspace, self._document, self._check = workspace, workspace.document, check
        self._placing = placing
        self.study: StudyAgreement | None = None
        self.compared: Compared | None = None
        self._chosen, self._is_stale = "", True
        self.centre = self.board = AgreementBoard(workspace)
        self.status, self.notes = parts.label("", "muted"), parts.label("", "warning")
        self.start = parts.button("", check.open, icon="scale-balance", primary=True)
        tip = "More specimens narrow the intervals"
        self.more = parts.button(f"Add {SAMPLE} more", check.add_specimens, tip=tip)
        self.end = parts.button("End the check…", check.end, tip="Lets the model learn from its specimens")
        self.observer = ObserverField(workspace)
        tip = "Specimens that were placed by hand, with the labels hidden. Best done on another day."
        self.again = parts.button(f"Place {SAMPLE} again", placing.place_some_again, tip=tip)
        tip = "A second labelling of the same images. Yours stays in use, and both are kept."
        self.colleague = parts.button(
            "Import a colleague's…", workspace.commands[Command.IMPORT_REPLICATES].trigger, tip=tip
        )
        self.table = SortableTable("Comparisons", COLUMNS)
        self.table.setMinimumHeight(100)
        self.export = parts.button("Export", icon="export-variant")
        self.export.setMenu(self._export_menu())
        self._lay_out()
        self._soon = QTimer(self, singleShot=True, interval=100)
        self._soon.timeout.connect(self._compare)
        placing.closed.connect(self._compare)
        self.table.chosen.connect(self._choose)
        self.board.components.opened.connect(self._open)
        self._document.opened.connect(self._on_opened)
        self._document.project_changed.connect(self._on_project_changed)
        workspace.jobs.changed.connect(self._show_waiting)
        self._on_opened()

    def _lay_out(self) -> None:
        check = parts.column(
            parts.label("Blind check", "heading"), self.status, self.start, parts.row(self.more, self.end)
        )
        replicates = parts.column(
            parts.label("Replicates", "heading"),
            parts.row(parts.label("Observer", wrap=False), self.observer),
            parts.row(self.again, self.colleague),
        )
        items = check, replicates, self.table, self.notes, self.export
        layout = parts.column(*items, margin=parts.PANEL_MARGIN, spacing=14)
        layout.setStretch(items.index(self.table), 1)
        self.setLayout(layout)

    def _export_menu(self) -> QMenu:
        menu = QMenu(self.export)
        menu.addAction("Methods paragraph…", partial(show_methods, self._workspace))
        menu.addAction("Replicates as TPS, with their factors…", self._save_replicates)
        menu.addSeparator()
        self._of_result = [
            menu.addAction("Errors of the landmarks…", self._save_landmarks),
            menu.addAction("Procrustes ANOVA…", self._save_anova),
        ]
        return menu

    def showEvent(self, event: QShowEvent) -> None:
        self._compare()

    def _on_opened(self) -> None:
        self._chosen = ""
        self._show_check()
        self._show(StudyAgreement([], None, []))

    def _on_project_changed(self, change: Change) -> None:
        if change.edited or not change.parts.keys().isdisjoint(COMPARED_PARTS):
            self._is_stale = True
            if not self._soon.isActive():
                self._soon.start()

    def _compare(self) -> None:
        if not self._is_stale or not self.isVisible() or self._placing.is_open:
            return
        self._is_stale = False
        self._show_check()
        steps = study_steps(self._document.project)
        self._workspace.jobs.start("", steps, lane="agreement", owner=self, on_finished=self._show)

    def _show_check(self) -> None:
        specimens, reason = check_specimens(self._document.project), self._check.why_not()
        due, drawn = sum(map(is_due, specimens)), parts.count(len(specimens), "specimen")
        self.status.setText(f"{drawn}, kept out of training." if specimens else ABOUT_CHECK)
        self.start.setText(f" Go on: {due:,} to place" if due else " Start a blind check")
        self.start.setVisible(due > 0 or not specimens)
        self.more.setVisible(bool(specimens))
        self.end.setVisible(bool(specimens))
        parts.disable_because(self.more, "Place those that are drawn first." if due else None)
        for button in (self.start, self.again):
            parts.disable_because(button, reason)

    def _show(self, study: StudyAgreement) -> None:
        self.study = study
        rows = [
            TableRow(
                each.title,
                (
                    each.title,
                    len(found.specimens),
                    Length(found.mean.value, found.unit),
                    found.shape.repeatability.value,
                ),
                tip=ROW_TIPS.get(each.kind, ""),
            )
            for each in study.comparisons
            for found in [each.agreement]
        ]
        self.table.set_rows(rows, "Nothing to compare yet")
        self._choose(self._chosen)

    def _choose(self, title: str) -> None:
        assert self.study is not None
        comparisons, self._chosen = self.study.comparisons, title
        self.compared = next(
            (e for e in comparisons if e.title == title), comparisons[0] if comparisons else None
        )
        if self.compared:
            self.table.select(self.compared.title)
            self.board.show_compared(self.study, self.compared, self._document.project.skeleton)
        for action in self._of_result:
            action.setEnabled(self.compared is not None)
        self.notes.setText("\n".join([*self.study.problems, *(self.compared.notes if self.compared else ())]))
        self.notes.setVisible(bool(self.notes.text()))
        self._show_waiting()

    def _show_waiting(self) -> None:
        if self.compared is None:
            specimens = check_specimens(self._document.project) if self.isVisible() else []
            notice = WAITING if self._check.is_waiting_for_model else NO_MODEL
            is_placed = sum(not is_due(each) for each in specimens) >= FEWEST
            self.board.show_notice(notice if is_placed else INVITATION)

    def _open(self, key: InstanceKey) -> None:
        if key in self._document.project.instances:
            self._document.go_to(key)
            self._document.go_to_step("Label")

    def _save_replicates(self) -> None:
        if path := self._workspace.ask_save_path("Export the replicates", "replicates.tps", "TPS (*.tps)"):
            save(self._workspace, path, _replicate_steps(self._document.project, path))

    def _save_landmarks(self) -> None:
        if self.compared:
            self._save_table("landmark-errors.csv", write_landmark_errors, self.compared.agreement)

    def _save_anova(self) -> None:
        if self.study and self.compared:
            self._save_table("anova.csv", write_anova, self.study.anova(self.compared))

    def _save_table(self, name: str, write: Callable[..., None], content: object) -> None:
        if path := self._workspace.ask_save_path("Export", name, "CSV table (*.csv)"):
            save(self._workspace, path, one_step(write, path, content), RESULT)
