"""Shows what a label file holds and what it would change, and merges it as one undo step."""

from collections.abc import Generator, Sequence
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QCheckBox, QDialog, QScrollArea, QWidget

from homolog.errors import HomologError
from homolog.formats.common.options import MissingOption, Options
from homolog.formats.import_plan import (
    ImportPlan,
    file_beside,
    folder_of_the_rest,
    import_steps,
    is_named_as_test,
    plan_steps,
)
from homolog.formats.numbering import ProposedNaming, is_only_numbered, propose_naming
from homolog.formats.reading import Reading, read_steps
from homolog.learning.progress import finish
from homolog.project import Project
from homolog.project.merging import Rules
from homolog_gui.panels.exchange import summary
from homolog_gui.panels.exchange.conflicts import Conflicts, Details
from homolog_gui.panels.exchange.coordinates import Coordinates
from homolog_gui.panels.exchange.fields import Answers
from homolog_gui.panels.exchange.naming import NamingTable
from homolog_gui.panels.exchange.pairing import PairingChoice
from homolog_gui.panels.exchange.preview import Preview
from homolog_gui.state.history import Change, compare
from homolog_gui.state.labelling_progress import tally
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts

LANE = "import"
SIDE_WIDTH = 340


def _with_change(
    steps: Generator[None, None, ImportPlan],
) -> Generator[None, None, tuple[ImportPlan, Change]]:
    plan = yield from steps
    tally(change := compare(plan.base, plan.merge.project))  # here, so that the window need not
    return plan, change


def _with_proposal(
    project: Project, steps: Generator[None, None, Reading]
) -> Generator[None, None, tuple[Reading, ProposedNaming | None]]:
    reading = yield from steps
    if reading.format and is_only_numbered(project, reading.project):
        return reading, (yield from propose_naming(project, reading.project))
    return reading, None


class ImportDialog(QDialog):
    def __init__(self, workspace: Workspace, paths: Sequence[Path], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Import labels")
        self._workspace, self._document, self._paths = workspace, workspace.document, paths
        self._reading: Reading | None = None
        self._plan: ImportPlan | None = None
        self._change: Change | None = None  # that it would make
        self._rest: Path | None = None
        self._curves = file_beside(paths[0], "curves")
        self._create_parts()
        for signal in (
            self.answers.changed,
            self.coordinates.changed,
            self.whole_folder.toggled,
            self.with_curves.toggled,
        ):
            signal.connect(self._read)
        self.pairing.chosen.connect(self._make_plan)
        self.as_test.clicked.connect(self._on_test_ticked)
        for choice in (self.as_suggestions, self.conflicts.take, self.conflicts.both, self.details.take):
            choice.toggled.connect(self._make_plan)
        self.conflicts.observer.setText(paths[0].stem)
        self.conflicts.observer.textEdited.connect(self._make_plan)
        self.naming.changed.connect(self._make_plan)
        self.conflicts.chosen.connect(self.preview.show_conflict)
        self._document.opened.connect(self.reject)
        self._read()

    def _create_parts(self) -> None:
        self.format = parts.label(role="muted")
        self.contents = parts.label()
        self.question = parts.label(role="warning")
        self.answers = Answers(self._workspace)
        self.whole_folder = QCheckBox("Import the other files of this set too")
        self.coordinates = Coordinates(self.answers)
        self.with_curves = QCheckBox("Add the curves table beside it")
        self.with_curves.setToolTip(parts.tooltip(str(self._curves)))
        self.as_suggestions = QCheckBox("Add predicted points as suggestions")
        self.as_suggestions.setChecked(True)
        self.as_suggestions.setToolTip(
            "Points that come with a confidence do not train until you accept them."
        )
        self.naming = NamingTable()
        self.pairing = PairingChoice(self._workspace)
        self.as_test = QCheckBox("Use as the test set")
        self.as_test.setToolTip("Runs are measured on these images, and do not learn from them.")
        self.remarks_heading = parts.label("Skipped or assumed", "heading")
        self.remarks = parts.label(role="muted")
        self.remarks.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.preview = Preview(self._workspace.jobs)
        self.conflicts, self.details = Conflicts(), Details()
        self.effect = parts.label()
        self.confirm = parts.button("Import", self._merge, primary=True)
        self.confirm.setDefault(True)

    def _lay_out(self) -> None:
        """Once the file is read. Together with creating the parts, it would be felt."""
        if self.layout() is not None:
            return
        title = self._paths[0].name if len(self._paths) == 1 else parts.count(len(self._paths), "file")
        choices = (self.whole_folder, self.with_curves, self.as_suggestions, self.pairing, self.as_test)
        side = QWidget()
        heading = parts.column(parts.ElidedLabel(title, "title"), self.format, spacing=2)
        notes = parts.column(self.remarks_heading, self.remarks, spacing=4)
        side.setLayout(
            parts.column(
                heading,
                self.contents,
                self.question,
                self.answers,
                self.coordinates,
                *choices,
                notes,
                None,
                spacing=12,
            )
        )
        for widget in (*choices, self.format, self.remarks_heading):
            widget.hide()
        scroller = QScrollArea(widgetResizable=True)
        scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroller.setWidget(side)
        scroller.setFixedWidth(SIDE_WIDTH)
        picture = parts.column(self.preview, self.conflicts, self.details)
        picture.setStretch(0, 1)
        footer = parts.row(self.effect, parts.button("Cancel", self.reject), self.confirm, spacing=8)
        footer.setStretch(0, 1)
        layout = parts.column(
            parts.row(scroller, picture, self.naming, spacing=16), footer, margin=16, spacing=12
        )
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.resize(1040 if self.naming.isHidden() else 1240, 640)

    # Reading and planning

    def _options(self) -> Options:
        return self.coordinates.completed(self.answers.options())

    def _read(self) -> None:
        self._reading = None
        self._withhold("The file is being read.")
        paths = [self._rest] if self._rest and self.whole_folder.isChecked() else self._paths
        steps = read_steps(
            paths, None, self._options(), self._curves if self.with_curves.isChecked() else None
        )
        self._workspace.jobs.start(
            "Reading labels",
            _with_proposal(self._document.project, steps),
            lane=LANE,
            owner=self,
            on_finished=self._on_read,
            on_failed=self._on_failed,
        )

    def _on_read(self, read: tuple[Reading, ProposedNaming | None]) -> None:
        reading, proposal = read
        self.naming.offer(proposal, self._document.project.names)
        self._lay_out()
        self._reading = reading
        self._rest = folder_of_the_rest(self._paths, reading)
        self.format.setText(reading.format.title if reading.format else "Homolog project")
        self.format.show()
        wanted = reading.assumed - {"pixel_size"}
        if reading.missing_images and reading.format:
            wanted |= {"images_folder"}
        self.answers.ask(wanted, ["Image"] if "images" in wanted else ())
        self.coordinates.offer(reading)
        self.whole_folder.setVisible(self._rest is not None)
        self.with_curves.setVisible(
            self._curves is not None and (self.with_curves.isChecked() or not reading.project.curves)
        )
        self.pairing.setVisible(not reading.names_its_pairs)
        can_test = self._document.workflow != "video" and len(reading.project.instances) > 1
        self.as_test.setVisible(can_test)
        if self.pairing.value is None:
            self.pairing.suit(reading, self._paths[0])
            if can_test and is_named_as_test(self._document.project, self._paths[0]):
                self.as_test.setChecked(True)
                self.pairing.suit_testing(reading)
        self._make_plan()

    def _on_test_ticked(self) -> None:
        if self.as_test.isChecked() and self._reading:
            self.pairing.suit_testing(self._reading)
        self._make_plan()

    def _make_plan(self) -> None:
        if self._reading is None or self.pairing.value is None:
            return
        self._withhold("The file is being compared with the project.")
        is_project = self._reading.format is None  # which keeps its suggestions apart already
        keeps_both, observer = self.conflicts.both.isChecked(), self.conflicts.observer.text().strip()
        rules = Rules(
            prefer_incoming=self.conflicts.take.isChecked(),
            suggest_predictions=self.as_suggestions.isChecked() and not is_project,
            prefer_incoming_facts=self.details.take.isChecked(),
            keep_both_as=(observer or self._paths[0].stem) * keeps_both,
            observer=observer * keeps_both,
        )
        steps = plan_steps(
            self._document.project,
            self._reading,
            self.pairing.value,
            self.answers.options(),
            rules,
            self.naming.naming,
            as_test=self.as_test.isChecked(),
        )
        self._workspace.jobs.start(
            "Reading labels",
            _with_change(steps),
            lane=LANE,
            owner=self,
            on_finished=self._show,
            on_failed=self._on_failed,
        )

    def _show(self, planned: tuple[ImportPlan, Change]) -> None:
        plan, self._change = planned
        self._plan = plan
        remarks = summary.remarks(plan)
        self.question.setText("\n\n".join(plan.reading.alarms))
        self.question.setVisible(bool(plan.reading.alarms))
        self.contents.setText(summary.contents(plan))
        self.contents.show()
        self.as_suggestions.setVisible(plan.inventory.with_confidence > 0 and plan.reading.format is not None)
        self.remarks_heading.setVisible(bool(remarks))
        self.remarks.setText("\n\n".join(remarks))
        self.preview.set_reading(plan.reading)
        self.conflicts.set_conflicts(plan.merge.conflicts, plan.merge.curve_conflicts)
        self.details.set_differences(plan.merge.differences)
        self.effect.setText(summary.effect(plan))
        reason = None if plan.changes else "This would change nothing."
        reason = (
            "Check which landmark each number is, and tick the box." if self.naming.needs_check else reason
        )
        parts.disable_because(
            self.confirm, "Give the length of one pixel." if self.coordinates.lacks_pixel_size else reason
        )
        self._appear()

    def _on_failed(self, error: Exception) -> None:
        can_go_on = isinstance(error, MissingOption) or self.isVisible() or self._reading is not None
        if not (can_go_on and isinstance(error, HomologError)):
            self._document.report(error)
            self.reject()
            return
        self._lay_out()
        if isinstance(error, MissingOption):
            self.answers.ask(() if error.unit else error.options, error.images)
            self.coordinates.ask(error)
        self.question.setText(error.text if isinstance(error, MissingOption) else str(error))
        self.question.show()
        for widget in (self.contents, self.remarks_heading, self.conflicts, self.details):
            widget.hide()
        self.remarks.clear()
        self.effect.clear()
        self.preview.clear("The points will be shown here.")
        self._withhold(self.question.text())
        self._appear()

    def _withhold(self, reason: str) -> None:
        self._plan = None
        parts.disable_because(self.confirm, reason)

    def _appear(self) -> None:
        if not self.isVisible():
            self.open()

    # Ending

    def _merge(self) -> None:
        plan, project = self._plan, self._document.project
        if plan is None or self.answers.is_being_typed:
            return
        if project is plan.base:
            self._document.apply("Import labels", plan.merge.project, change=self._change)
        else:  # suggestions or a run arrived meanwhile
            steps = import_steps(project, plan.reading.project, plan.rules, as_test=plan.as_test)
            self._document.apply("Import labels", finish(steps).project)
        if self._document.workflow == "pairs" and not project.pairs and self._document.project.pairs:
            self._document.go_to(self._document.project.pairs[0])
        self._document.notify(f"Imported {', '.join(summary.additions(plan)) or 'the changes'}.")
        self.accept()

    def done(self, result: int) -> None:
        self._workspace.jobs.cancel(LANE)
        self.preview.clear("")
        super().done(result)
        # A little later, so that it does not add to the pause in which the window takes the labels in.
        QTimer.singleShot(200, self, self.deleteLater)
