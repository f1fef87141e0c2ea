"""The dialog that trains the ticked learners and losses and ranks them."""

import math
from dataclasses import replace

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QDialog, QGridLayout, QProgressBar, QWidget

from homolog.compare import Comparison, Entry, compare_steps
from homolog.errors import HomologError
from homolog.project import Project
from homolog.reports.runs import TITLES
from homolog.settings import DEFAULT_LOSSES, Settings
from homolog.structured.losses import LOSSES, Loss
from homolog.training.images import Task
from homolog_gui.panels.train.losses.ranking import Ranking
from homolog_gui.state.jobs import Job, Jobs
from homolog_gui.widgets.parts import (
    PANEL_MARGIN,
    button,
    column,
    count,
    disable_because,
    label,
    row,
    set_role,
    tooltip,
)

TICKED = {"matching": ("hamming", "squared", "cauchy"), "placing": ("hamming", "squared", "gaussian")}
ADVICE = "Each is trained on the same labels, and judged on images that it has not seen."


def _title(settings: Settings) -> str:
    return f"{TITLES[settings.method]} with {settings.chosen_loss().title}"


class CompareDialog(QDialog):
    """Works on a snapshot of the project, and changes nothing until a row is adopted."""

    adopted = Signal(object)  # the Settings

    def __init__(
        self, jobs: Jobs, project: Project, settings: Settings, task: Task, parent: QWidget | None = None
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Compare losses for {task}")
        self._jobs, self._project = jobs, project
        self._settings = replace(settings, preset=None, objective=None) if settings.preset else settings
        self._job: Job | None = None
        self._state = Comparison(task)
        current = settings.chosen_loss()
        self._losses: dict[str, Loss] = {**LOSSES, current.key: current}
        self.learners = {method: self._box(TITLES[method], "", ticked=True) for method in DEFAULT_LOSSES}
        self.losses = {
            key: self._box(loss.title, loss.description, ticked=key in (*TICKED[task], current.key))
            for key, loss in self._losses.items()
        }
        self.tick_all = button("Tick all", self._tick_all)
        self.start = button("Compare", self._start, icon="play")
        self.stop = button("Stop", self._stop, icon="stop", tip="Keep the results so far")
        self.adopt = button(
            "Use the winner", self._adopt, primary=True, tip="Train on the project with these settings"
        )
        self.close_button = button("Close", self.reject)
        self.table, self.status = Ranking(task), label(ADVICE, "muted")
        self.bar = QProgressBar(maximum=1000, textVisible=False)
        self.table.chosen.connect(self._refresh)
        self._lay_out()
        self._refresh()

    def done(self, result: int) -> None:
        if self._job:
            self._job.cancel()
        super().done(result)

    def chosen(self) -> Entry | None:
        """The selected entry, or else the winner."""
        ranking = self._state.ranking
        return next(
            (each for each in ranking if each is self.table.selected), ranking[0] if ranking else None
        )

    def _box(self, title: str, tip: str, *, ticked: bool) -> QCheckBox:
        box = QCheckBox(
            self.fontMetrics().elidedText(title, Qt.TextElideMode.ElideRight, 150).replace("&", "&&")
        )
        box.setToolTip(tooltip(tip))
        box.setChecked(ticked)
        box.toggled.connect(self._refresh)
        return box

    def _lay_out(self) -> None:
        grid, rows = QGridLayout(), math.ceil(len(self.losses) / 2)
        for index, box in enumerate(self.losses.values()):
            grid.addWidget(box, index % rows, index // rows)
        self._ticks = QWidget()
        learners = (label("Learners", "heading"), row(*self.learners.values(), None, spacing=16))
        self._ticks.setLayout(column(*learners, label("Losses", "heading"), grid, row(self.tick_all, None)))
        left = column(self._ticks, None, self.start)
        right = column(self.table, self.bar, self.status, row(self.stop, None, self.close_button, self.adopt))
        layout = row(left, right, margin=PANEL_MARGIN, spacing=20)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        for each in (self.tick_all, self.start, self.stop, self.adopt, self.close_button):
            each.setAutoDefault(False)
        self.start.setFocus()
        self.resize(1060, 410)

    def _choices(self) -> list[Settings]:
        """The current settings come first, so that a tie changes nothing."""
        choices = [
            replace(self._settings, method=method, loss=self._losses[key])
            for key, loss in self.losses.items()
            for method, learner in self.learners.items()
            if loss.isChecked() and learner.isChecked()
        ]
        current = replace(self._settings, loss=self._settings.chosen_loss())
        return sorted(choices, key=lambda choice: choice != current)

    def _tick_all(self) -> None:
        tick = not all(box.isChecked() for box in self.losses.values())
        for box in self.losses.values():
            box.setChecked(tick)

    def _start(self) -> None:
        self._job = self._jobs.start(
            "Comparing losses",
            compare_steps(self._project, self._choices(), self._state.task),
            lane="compare",
            owner=self,
            on_progress=self._show,
            on_finished=self._finished,
            on_failed=self._failed,
            on_cancelled=self._finished,
        )
        self.setFocus()  # or the focus would pass to Stop, and a second Space would press it
        self._show(Comparison(self._state.task))

    def _stop(self) -> None:
        if self._job:
            self._job.stop()

    def _show(self, state: Comparison) -> None:
        self._state = state
        self.table.show_ranking(state)
        self.bar.setValue(round(state.fraction * self.bar.maximum()))
        self._say(f"Training {_title(state.training)}…" if state.training else "Reading the images…")

    def _finished(self, _last: Comparison | None = None) -> None:
        self._job, state = None, self._state
        remarks = ["Stopped." if state.fraction < 1 else "", state.judged_on if state.ranking else ADVICE]
        if state.is_close:
            remarks.append("The best two are too close to tell apart.")
        self._say(" ".join(filter(None, remarks)))

    def _failed(self, error: Exception) -> None:
        self._finished()
        if isinstance(error, HomologError):
            self._say(str(error), "warning")
        else:
            self._jobs.failed.emit(error)

    def _say(self, text: str, role: str = "muted") -> None:
        self.status.setText(text)
        set_role(self.status, role)
        self._refresh()

    def _refresh(self) -> None:
        busy, runs, chosen = self._job is not None, len(self._choices()), self.chosen()
        self._ticks.setEnabled(not busy)
        self.stop.setVisible(busy)
        self.bar.setVisible(busy)
        self.start.setText(f" Compare {count(runs, 'run')}")
        lacking = None if runs else "Tick at least one learner and one loss."
        disable_because(self.start, "The comparison is running." if busy else lacking)
        self.tick_all.setText(
            "Untick all" if all(box.isChecked() for box in self.losses.values()) else "Tick all"
        )
        self.adopt.setText("Use the selected row" if chosen in self._state.ranking[1:] else "Use the winner")
        disable_because(self.adopt, None if chosen else "Nothing has been compared yet.")

    def _adopt(self) -> None:
        if chosen := self.chosen():
            self.accept()
            self.adopted.emit(chosen.settings)
