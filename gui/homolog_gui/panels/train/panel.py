"""The Train step's side panel."""

from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QProgressBar, QWidget

from homolog.errors import TrainingError
from homolog.project import Project
from homolog.settings import Settings
from homolog.tasks.matching.selection import select
from homolog.tasks.placing import why_not_placeable
from homolog.training import Report, labels_digest
from homolog.training.images import split_instances
from homolog_gui.panels.train.curves import CurvesArea
from homolog_gui.panels.train.form import SettingsForm
from homolog_gui.panels.train.losses.compare import CompareDialog
from homolog_gui.panels.train.result import ResultCard
from homolog_gui.panels.train.trainer import Trainer
from homolog_gui.state.features import FeatureFinder
from homolog_gui.state.history import Change
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets.parts import (
    PANEL_MARGIN,
    ElidedLabel,
    button,
    column,
    count,
    disable_because,
    label,
    row,
    set_role,
)


class Survey(NamedTuple):
    """What there is to train on."""

    digest: str
    text: str
    is_enough: bool


def survey(project: Project) -> Survey:
    digest = labels_digest(project)
    try:
        selection = select(project, {})
    except TrainingError as error:
        taught = split_instances(project)[0]
        if why_not_placeable(taught) is None or any(each.curves for each in taught):
            return Survey(digest, f"{count(len(taught), 'labelled image')} to learn from.", True)
        return Survey(digest, str(error), False)
    tested = f", {len(selection.test):,} to test on" if selection.test else ""
    return Survey(digest, f"{count(len(selection.train), 'pair')} to learn from{tested}.", True)


class TrainPanel(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._document = workspace, workspace.document
        self._obstacle: str | None = None
        self._finder = FeatureFinder(workspace, self)
        self.trainer = Trainer(workspace, self._finder, self)
        self.form = SettingsForm(self._finder, self)
        self.bottom = CurvesArea(workspace)
        self._lay_out()
        self.trainer.changed.connect(self._refresh)
        self._document.project_changed.connect(self._on_project_changed)
        self._document.model_changed.connect(self._on_model_changed)
        self.form.loss.set_names(self._document.project.names)
        if runs := self._document.project.runs:
            self.form.set_settings(Settings.from_json(runs[-1].settings))
        self._on_model_changed()

    def _lay_out(self) -> None:
        self.summary, self.result = label(role="muted"), ResultCard()
        self.train_button = button("Train", self.start, icon="play", primary=True)
        self.train_button.setStyleSheet("QPushButton { min-height: 30px; font-size: 15px }")
        self.stop_button = button("Stop", self.trainer.stop, icon="stop", tip="Keep the best model so far")
        self.cancel_button = button("Cancel", self.trainer.cancel, icon="close", tip="Discard this run")
        self.compare_button = button(
            "Compare losses…",
            self._compare,
            icon="scale-balance",
            tip="Train several learners and losses, and rank them",
        )
        self.bar, self.stage = QProgressBar(maximum=1000, textVisible=False), ElidedLabel(role="muted")
        self._running = QWidget()
        # The buttons lie below where Train was, so that a double click on it stops nothing.
        self._running.setLayout(column(self.stage, self.bar, row(self.stop_button, self.cancel_button)))
        self._onward = button(
            "Next: Inspect", partial(self._document.go_to_step, "Inspect"), icon="arrow-right"
        )
        self.label_button = button(
            "Back to Label", partial(self._document.go_to_step, "Label"), icon="arrow-left"
        )
        actions = (self.summary, self.label_button, self.train_button, self._running, self.result)
        settings = (self.form.basics, self.compare_button, self.form.advanced)
        self.setLayout(column(*actions, *settings, None, self._onward, margin=PANEL_MARGIN))

    def start(self) -> None:
        """Train with the settings shown. From another step, it is a retraining that stays out of the way."""
        self.trainer.start(self.form.settings(), automatic=self._document.step != "Train")

    def showEvent(self, event: QShowEvent) -> None:
        self._survey()

    def _on_project_changed(self, change: Change) -> None:
        self.form.loss.set_names(self._document.project.names)
        if self.isVisible() and (change.labels_changed or "pairs" in change.parts):
            self._survey()

    def _survey(self) -> None:
        work = partial(survey, self._document.project)
        self._workspace.jobs.call("", work, lane="survey", owner=self, on_finished=self._on_surveyed)

    def _on_surveyed(self, found: Survey) -> None:
        self._obstacle = None if found.is_enough else found.text
        self.summary.setText(found.text)
        set_role(self.summary, "muted" if found.is_enough else "warning")
        self.bottom.set_digest(found.digest)
        self._refresh()

    def _on_model_changed(self) -> None:
        if self._document.run and not self.trainer.is_busy:
            self.form.set_settings(Settings.from_json(self._document.run.settings))
        self._refresh()

    def _refresh(self) -> None:
        progress, is_busy, run = self.trainer.progress, self.trainer.is_busy, self._document.run
        if is_busy and self.train_button.hasFocus():
            self.setFocus()  # or the focus would pass to Stop, and a second Space would press it
        self.train_button.setVisible(not is_busy)
        self._running.setVisible(is_busy)
        self.label_button.setVisible(self._obstacle is not None)
        self._onward.setVisible(self._document.model is not None and not is_busy)
        disable_because(self.train_button, self._obstacle)
        disable_because(self.compare_button, "Wait for the training to end." if is_busy else self._obstacle)
        disable_because(self.stop_button, None if progress else "Training has not begun.")
        self.bottom.show_live(progress.curves if progress else None)
        self.result.show_report(Report.from_json(run.report) if run and not is_busy else None)
        if progress:
            stage, fraction = "Stopping" if self.trainer.is_stopping else progress.stage, progress.fraction
        else:
            doing = "Looking for" if self._finder.downloaded is None else "Downloading"
            stage = f"{doing} {self._finder.features.title}"
            fraction = self._finder.downloaded or 0.0
        self.stage.setText(f"{stage}…")
        self.bar.setValue(round(self.bar.maximum() * fraction))

    def _compare(self) -> None:
        if (features := self.form.settings().chosen_features()).backbone:
            self._finder.require(self._open_comparison, features.name)
        else:
            self._open_comparison()

    def _open_comparison(self, _folder: str | None = None) -> None:
        workspace = self._workspace
        dialog = CompareDialog(workspace.jobs, self._document.project, self.form.settings(), workspace.window)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.adopted.connect(self._adopt)
        dialog.open()

    def _adopt(self, settings: Settings) -> None:
        self.form.set_settings(settings)
        self.start()
