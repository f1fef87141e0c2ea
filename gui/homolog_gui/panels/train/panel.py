"""The Train step's side panel."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QProgressBar, QWidget

from homolog.features import AUTOMATIC, PRETRAINED
from homolog.project import Run
from homolog.project.tolerance import tolerance_in_force, tolerance_text
from homolog.settings import Settings
from homolog.training import Report
from homolog.training.runs import run_settings
from homolog.training.survey import Survey, survey
from homolog_gui.panels.train.curves import CurvesArea
from homolog_gui.panels.train.form import SettingsForm
from homolog_gui.panels.train.losses.compare import CompareDialog
from homolog_gui.panels.train.playhead import Playhead
from homolog_gui.panels.train.result import ResultCard
from homolog_gui.panels.train.watch import Moment, Watch
from homolog_gui.state.chart_saving import offer_chart_saving
from homolog_gui.state.history import Change
from homolog_gui.state.shown_placement import ShownPlacement
from homolog_gui.state.shown_task import TaskSwitch
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets.commands import Command
from homolog_gui.widgets.parts import (
    PANEL_MARGIN,
    ElidedLabel,
    button,
    column,
    disable_because,
    label,
    row,
    set_role,
)
from homolog_gui.widgets.step_panel import StepPanel


class TrainPanel(StepPanel):
    def __init__(self, workspace: Workspace, placement: ShownPlacement) -> None:
        super().__init__()
        self._workspace, self._document = workspace, workspace.document
        self._trainer = workspace.trainer
        self._shown, self._found = workspace.shown_task, Survey("", {})
        self._played: tuple[object, ...] = ()  # whose steps the playhead has
        placement.show_with(self)
        self._runner, self._finder = workspace.trainer.runner, workspace.trainer.runner.finder
        self._run: Run | None = None  # whose settings the form was last given
        self.form = SettingsForm(self._finder, self)
        self.playhead, self.watch = Playhead(self), Watch(workspace)
        self.curves = CurvesArea(workspace, self.playhead)
        for spare in (self.watch, self.curves):  # until the window gives them their places
            spare.setParent(self)
            spare.hide()
        self._lay_out()
        offer_chart_saving(workspace, self)
        self._runner.changed.connect(self._refresh)
        workspace.download_offer.changed.connect(self._show_offer)
        self._shown.changed.connect(self._refresh)
        self.result.place_blind.clicked.connect(lambda: self._trigger(Command.PLACE_A_FEW_BLIND))
        self.form.place.toggled.connect(self._show_supply)
        self.playhead.moved.connect(self._show_step)
        self._document.project_changed.connect(self._on_project_changed)
        self._trainer.model_changed.connect(self._on_model_changed)
        self._document.opened.connect(self._reset_form)
        self._reset_form()
        self._on_model_changed()

    def _lay_out(self) -> None:
        self.switch = TaskSwitch(self._shown, self._document, self._trainer)
        self.summary, self.result = label(role="muted"), ResultCard(self._workspace.progress.last_batch)
        self.tolerance = button(
            "", partial(self._trigger, Command.TOLERANCE), tip="Change what counts as right"
        )
        set_role(self.tolerance, "link")
        self.train_button = button("Train", self._trainer.train, icon="play", primary=True)
        self.train_button.setStyleSheet("QPushButton { min-height: 30px; font-size: 15px }")
        self.stop_button = button("Stop", self._trainer.stop, icon="stop", tip="Keep the best model so far")
        self.cancel_button = button("Cancel", self._runner.cancel, icon="close", tip="Discard this run")
        self.compare_button = button(
            "Compare…",
            self._compare,
            icon="scale-balance",
            tip="Train several learners and losses, and rank them",
        )
        self.download_button = button(
            "",
            self._workspace.download_offer.download,
            icon="cloud-download-outline",
            tip="Once, from Hugging Face. None of your data is sent. The model then improves by itself.",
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
        self.form.loss.choice_row.addWidget(self.compare_button)
        actions = (
            self.switch,
            self.summary,
            self.label_button,
            self.train_button,
            self._running,
            self.result,
            self.download_button,
            self.tolerance,
        )
        settings = (self.form.basics, self.form.advanced)
        self.setLayout(column(*actions, *settings, None, self._onward, margin=PANEL_MARGIN))
        self.switch.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self._survey()

    def _reset_form(self) -> None:
        project = self._document.project
        self.form.loss.forget()
        self.form.loss.set_names(project.names)
        self.form.set_settings(
            run_settings(project.runs[-1]) if project.runs else Settings(features=AUTOMATIC)
        )

    def _on_project_changed(self, change: Change) -> None:
        self.form.loss.set_names(self._document.project.names)
        if not change.parts.keys().isdisjoint(("runs", "tolerance", "scales")):
            self._refresh()
        if self.isVisible() and (change.labels_changed or "pairs" in change.parts):
            self._survey()

    def _survey(self) -> None:
        work = partial(survey, self._document.project)
        self._workspace.jobs.call("", work, lane="survey", owner=self, on_finished=self._on_surveyed)

    def _on_surveyed(self, found: Survey) -> None:
        self._found = found
        self.curves.set_digest(found.digest)
        self._refresh()

    def _on_model_changed(self) -> None:
        before, self._run = self._run, self._trainer.run
        is_chosen = self._trainer.current.trained_on is None and not self._runner.is_busy
        if self._run and self._run is not before and is_chosen:
            self.form.set_settings(run_settings(self._run))
        self._refresh()

    def _refresh(self) -> None:
        progress, is_busy, model = self._runner.progress, self._runner.is_busy, self._trainer.model
        if is_busy and self.train_button.hasFocus():
            self.setFocus()  # or the focus would pass to Stop, and a second Space would press it
        self.train_button.setVisible(not is_busy)
        self._running.setVisible(is_busy or self._runner.is_improving)
        self.cancel_button.setVisible(is_busy)
        self._onward.setVisible(self._trainer.model is not None and not is_busy)
        disable_because(self.stop_button, None if progress else "Training has not begun.")
        self.form.set_task(task := self._shown.task)
        self.curves.show_live(progress)
        report = Report.from_json(model.report) if model and self._trainer.run and not is_busy else None
        if (
            is_busy
            and progress
            and (progress.report.placing if task == "placing" else progress.matcher_is_final)
        ):
            report = progress.report  # the other task may take a while yet
        within = tolerance_text(tolerance_in_force(self._document.project))
        self.result.show_report(report, task, within)
        self.tolerance.setText(f"Tolerance: {within}…".replace("&", "&&"))
        self.tolerance.setVisible(task == "placing")
        self._show_offer()
        self._show_supply()
        self._follow_steps()
        if progress:
            stage, fraction = "Stopping" if self._runner.is_stopping else progress.stage, progress.fraction
        else:
            doing = "Looking for" if self._finder.downloaded is None else "Downloading"
            stage = f"{doing} {self._finder.features.title}"
            fraction = self._finder.downloaded or 0.0
        self.stage.setText(f"{stage}…")
        self.bar.setValue(round(self.bar.maximum() * fraction))

    def _show_offer(self) -> None:
        offer = self._workspace.download_offer
        done = offer.downloaded
        self.download_button.setVisible(offer.would_help and self.result.isVisibleTo(self))
        self.download_button.setEnabled(done is None)
        self.download_button.setText(
            f" Download {PRETRAINED.title} ({offer.megabytes} MB)"
            if done is None
            else f" Downloading, {done:.0%}"
        )

    def _show_supply(self) -> None:
        supplies, is_busy = self._found.supplies, self._runner.is_busy
        text, is_enough = supplies.get(self._shown.task, ("", True))
        can_train = is_enough or (
            self.form.settings().place and any(each.is_enough for each in supplies.values())
        )
        self.summary.setText(text)
        set_role(self.summary, "muted" if is_enough else "warning")
        self.label_button.setVisible(not is_enough)
        disable_because(self.train_button, None if can_train else text)
        disable_because(
            self.compare_button, "Wait for the training to end." if is_busy else None if is_enough else text
        )

    def _follow_steps(self) -> None:
        steps, task = self._runner.steps(self._trainer.run), self._shown.task
        count = (
            len(steps.progress.placing_steps if task == "placing" else steps.progress.matching_steps)
            if steps
            else 0
        )
        played = (task, steps and steps.number)
        if played == self._played:
            self.playhead.extend(count)
        else:
            self._played = played
            self.playhead.reset(count)
        is_live = self._runner.progress is not None
        self.offer(
            centre=self.watch if task == "placing" and count else None,
            bottom=self.curves if is_live or self._document.project.runs else None,
        )

    def _show_step(self) -> None:
        steps, playhead, model = self._runner.steps(self._trainer.run), self.playhead, None
        if steps and playhead.count and self._shown.task == "placing":
            self.watch.show_moment(Moment.of(steps.project, steps.progress.placing_steps, playhead.step))
        elif steps and steps.progress.model and not playhead.is_at_end:
            model = replace(
                steps.progress.model, matcher=steps.progress.matching_steps[playhead.step].matcher
            )
        self._shown.show_step_model(model)

    def _trigger(self, command: Command) -> None:
        self._workspace.commands[command].trigger()

    def _compare(self) -> None:
        if (features := self.form.settings().chosen_features()).backbone:
            self._finder.require(self._open_comparison, features.name)
        else:
            self._open_comparison()

    def _open_comparison(self, _folder: str | None = None) -> None:
        workspace = self._workspace
        dialog = CompareDialog(
            workspace.jobs, self._document.project, self.form.settings(), self._shown.task, workspace.window
        )
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        offer_chart_saving(workspace, dialog)
        dialog.adopted.connect(self._adopt)
        dialog.open()

    def _adopt(self, settings: Settings) -> None:
        self.form.set_settings(settings)
        self._trainer.train()
