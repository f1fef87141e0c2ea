"""The side panel of the Review step."""

from PySide6.QtCore import QModelIndex, QPointF, QRect, Qt
from PySide6.QtGui import QColor, QPainter, QShowEvent
from PySide6.QtWidgets import QPushButton

from homolog.project.protocol import has_guides, protocol_numbers
from homolog.tasks.review.subjects import SPECIMENS, Subject, subjects_of
from homolog_gui.panels.review.example import ExampleView
from homolog_gui.panels.review.sheet import Sheet
from homolog_gui.state.jobs import Lane
from homolog_gui.state.labelling_progress import LabellingProgress
from homolog_gui.state.last_batch import LastBatchLabel
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts, theme
from homolog_gui.widgets.commands import Command
from homolog_gui.widgets.guide_card import GuideCard
from homolog_gui.widgets.meter import Meter
from homolog_gui.widgets.naming import landmark_colours
from homolog_gui.widgets.rows import RowList, draw_text
from homolog_gui.widgets.steady import Steady
from homolog_gui.widgets.step_panel import StepPanel

COUNT_WIDTH = 96


class SubjectList(RowList):
    def __init__(self, sheet: Sheet, progress: LabellingProgress) -> None:
        super().__init__(23)
        self._sheet, self._progress = sheet, progress
        self.subjects: list[Subject] = []
        self.colours: dict[str, str] = {}
        self._icons = {
            "specimen": theme.icon("view-grid-outline", "muted"),
            "curve": theme.icon("vector-curve", "muted"),
        }
        self._done = theme.icon("check", "good")
        self.setSelectionMode(RowList.SelectionMode.SingleSelection)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAccessibleName("What to review")

    def text(self, row: int) -> str:
        return self.subjects[row].name or SPECIMENS.title

    def refresh(self) -> None:
        has_tiles = self._sheet.board.count > 0
        self.repaint_changed(
            [(each, self.colours.get(each.name), self._counts(each), has_tiles) for each in self.subjects]
        )

    def _counts(self, subject: Subject) -> dict[str, int]:
        """What is left to do, the most pressing first."""
        progress, (kind, name) = self._progress, subject
        due = {"landmark": progress.due_landmarks[name], "curve": progress.due_curves[name]}
        return {
            "to check": self._sheet.to_check(subject),
            "to add": due.get(kind, progress.states["incomplete"]),
            "missing": progress.missing(name) if kind == "landmark" else 0,
        }

    def draw_row(self, painter: QPainter, area: QRect, row: int) -> None:
        colours, subject = theme.colours(), self.subjects[row]
        if subject.kind == "landmark":
            painter.setPen(QColor(0, 0, 0, 90))
            painter.setBrush(QColor(self.colours[subject.name]))
            painter.drawEllipse(QPointF(area.left() + 15, area.center().y() + 1), 5, 5)
        else:
            self._icons[subject.kind].paint(painter, QRect(area.left() + 7, area.center().y() - 7, 16, 16))
        draw_text(painter, area.adjusted(28, 0, -COUNT_WIDTH, 0), self.text(row), colours.text)
        if left := [(word, count) for word, count in self._counts(subject).items() if count]:
            word, count = left[0]
            painter.setPen(QColor(colours.muted if word == "to check" else colours.warning))
            flags = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight
            painter.drawText(area.adjusted(0, 0, -10, 0), flags, f"{count:,} {word}")
        elif self._sheet.board.count:
            self._done.paint(painter, QRect(area.right() - 26, area.center().y() - 7, 16, 16))


class ReviewPanel(StepPanel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._document, self._progress, self._jobs = workspace.document, workspace.progress, workspace.jobs
        self._trainer = workspace.trainer
        self._commands = workspace.commands
        self.centre = self.sheet = Sheet(workspace)
        self.list, self.example = (
            SubjectList(self.sheet, self._progress),
            ExampleView(self._document, self.sheet.board),
        )
        self.card = GuideCard()
        self.caption, self.meter = parts.ElidedLabel("", "muted"), Meter()
        self.summary = parts.label("", "muted")
        self.suggest = self._button("Suggest the rest", Command.SUGGEST_ALL, None, "")
        tip = "Retrain, and suggest again whatever is not checked yet"
        self.relearn = self._button("Learn from my corrections", Command.RELEARN, "refresh", tip)
        tip = "List the labels that a model which has not seen them disagrees with"
        self.check = self._button("Check my labels", Command.CHECK_LABELS, "text-search", tip)
        buttons = parts.holder(parts.column(self.suggest, self.relearn, self.check, spacing=6))
        self._steady = Steady(buttons)
        items = (
            parts.column(self.meter, self.summary, LastBatchLabel(self._progress.last_batch), spacing=5),
            parts.column(self.example, self.caption, self.card, spacing=3),
            self.list,
            buttons,
        )
        self.setLayout(parts.column(*items, margin=parts.PANEL_MARGIN, spacing=10))
        self.list.clicked.connect(self._on_clicked)
        self.sheet.subject_changed.connect(self._show_subject)
        self.sheet.zoom.valueChanged.connect(self.example.update)
        for signal in (self._progress.changed, self._jobs.changed, self._steady.released):
            signal.connect(self._refresh)

    def _button(self, text: str, command: Command, icon: str | None, tip: str) -> QPushButton:
        button = parts.button(text, lambda: self._commands[command].trigger(), icon=icon, tip=tip)
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        return button

    def _on_clicked(self, index: QModelIndex) -> None:
        self.sheet.show_subject(self.list.subjects[index.row()])
        self.sheet.setFocus()

    def _show_subject(self) -> None:
        project, example = self._document.project, self.sheet.board.framing.example
        self.list.colours = landmark_colours(project)
        if (listed := [SPECIMENS, *subjects_of(project)]) != self.list.subjects:
            self.list.subjects = listed
            self.list.set_count(len(listed))
        self.list.setCurrentIndex(self.list.index(listed.index(self.sheet.subject)))
        self.list.refresh()
        self.caption.setText(f"As on {example.title}" if example else "")
        for widget in (self.example, self.caption):
            widget.setVisible(example is not None)
            widget.update()
        self.card.setVisible(has_guides(project, protocol_numbers(project)))
        self.card.show_guide(project, self.sheet.subject.name)

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        states, suggesting = self._progress.states, bool(self._jobs.running(Lane.SUGGESTING))
        learning, begun = bool(self._jobs.running(Lane.UPDATING)), self._progress.examples > 0
        self.meter.set_counts(states)
        self.summary.setText(self._progress.sentence())
        rest = self._progress.to_suggest
        can_suggest = rest > 0 and (begun or bool(self._trainer.placer))
        meaning = "stop" if suggesting else "suggest" if can_suggest else ""
        if self._steady.allows(self.suggest, meaning, at_once=suggesting):
            self.suggest.setVisible(bool(meaning))
            self.suggest.setText("Stop suggesting" if suggesting else f"Suggest the other {rest:,}")
            parts.set_role(self.suggest, "plain" if suggesting or states["to check"] else "primary")
            if self._steady.show(self.relearn, states["to check"] > 0 and not suggesting):
                self.relearn.setText(" Learning…" if learning else " Learn from my corrections")
                self.relearn.setEnabled(not learning)
        self.check.setVisible(begun)
        self.list.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()
