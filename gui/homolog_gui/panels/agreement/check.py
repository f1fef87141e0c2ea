"""Runs the blind check: draws its specimens, has them placed, and keeps the model's side up to date."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QMessageBox

from homolog.project import InstanceKey, Project, blind_check
from homolog.project.blind_check import BY_HAND, check_specimens, is_due
from homolog.project.teaching import teaching_part
from homolog.training.blind_check import model_alone_steps, unlearned
from homolog_gui.panels.agreement.placing import SAMPLE, BlindPlacing
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts

if TYPE_CHECKING:
    from homolog.model import Model
    from homolog.tasks.suggesting.proposer import Points

LANE = "blind check"
FEWEST = 3
ENDING = (
    "The points that you placed blind become labels, and the model may learn from these specimens again. "
    "The result then leaves the report and the methods paragraph, so save those first."
)


class BlindCheck(QObject):
    def __init__(self, workspace: Workspace, placing: BlindPlacing) -> None:
        super().__init__(workspace.window)
        self._workspace, self._placing = workspace, placing
        self._document, self._trainer, self._jobs = workspace.document, workspace.trainer, workspace.jobs
        self._answered: object = None  # the placer and the specimens that it was last asked about
        self._retrained_for: list[InstanceKey] = []
        self._command = workspace.commands.add("Model", "Blind check…", self.open, icon="scale-balance")
        self._soon = QTimer(self, singleShot=True, interval=50)
        self._soon.timeout.connect(self._ask_model)
        document = self._document
        for signal in (document.project_changed, document.step_changed, self._trainer.changed):
            signal.connect(self._on_stirred)
        document.opened.connect(self._forget)
        document.workflow_changed.connect(self._on_stirred)
        self._on_stirred()

    @property
    def is_waiting_for_model(self) -> bool:
        return self._trainer.is_model_coming or self._soon.isActive() or bool(self._jobs.running(LANE))

    def why_not(self) -> str | None:
        has_model = self._trainer.placer or self._workspace.progress.examples
        return None if self._document.project.names and has_model else "Label one specimen first."

    def open(self) -> None:
        """Begin it, go on with it, or show its result."""
        specimens = check_specimens(self._document.project)
        if not specimens:
            self.add_specimens()
        elif any(map(is_due, specimens)):
            self._sit()
        else:
            self._show_result()

    def add_specimens(self) -> None:
        if reason := self.why_not():
            self._document.notify(reason)
            return
        project, model = self._document.project, self._trainer.model
        draw = partial(
            blind_check.draw_check, project, SAMPLE, self._placing.random, partial(_is_known, model, project)
        )
        self._jobs.call(
            "Drawing specimens", draw, lane="drawing the check", owner=self, on_finished=self._add
        )

    def end(self) -> None:
        box = parts.message_box(self._workspace.window, "End the blind check?", ENDING)
        box.setDefaultButton(box.addButton("Keep the check", QMessageBox.ButtonRole.RejectRole))
        box.addButton("End it", QMessageBox.ButtonRole.AcceptRole).clicked.connect(self._end)
        box.open()

    def _end(self) -> None:
        self._document.apply("End the blind check", blind_check.end_check(self._document.project))

    def _add(self, drawn: list[InstanceKey]) -> None:
        project = self._document.project
        project = blind_check.add_to_check(project, filter(project.instances.__contains__, drawn))
        can_learn = any(each.labels for each in teaching_part(project).instances.values())
        if not drawn or len(check_specimens(project)) < FEWEST or not (can_learn or self._trainer.placer):
            self._document.notify(
                "Too few specimens are left to draw. A check needs three, besides those that teach the model."
            )
            return
        self._document.apply("Draw the blind check", project)
        self._sit()

    def _sit(self) -> None:
        due = [each.key for each in check_specimens(self._document.project) if is_due(each)]
        self._placing.random.shuffle(due)  # or tiring would pass for a difference between groups
        purpose = "The model does not learn from these specimens."
        self._placing.begin("Blind check", purpose, dict.fromkeys(due, BY_HAND), self._show_result)
        self._on_stirred()

    def _show_result(self, _: object = None) -> None:
        self._document.go_to_step("Inspect")
        self._document.show_tab("Agreement")

    def _forget(self) -> None:
        self._answered, self._retrained_for = None, []

    def _on_stirred(self) -> None:
        document = self._document
        self._command.setEnabled(document.workflow == "specimens" and bool(document.project.names))
        if self._placing.is_open or document.step in ("Inspect", "Export"):
            self._soon.start()

    def _ask_model(self) -> None:
        """A model that learned from any of the specimens is first trained without them."""
        project, trainer = self._document.project, self._trainer
        specimens = check_specimens(project)
        if not specimens or trainer.is_model_coming:
            return
        model, keys = trainer.model, [each.key for each in specimens]
        if self._answered == (trainer.placer, keys):
            return
        self._answered = trainer.placer, keys
        is_fair = model and model.placer and len(unlearned(model, specimens)) == len(specimens)
        if not (is_fair or trainer.current.is_from_file or self._retrained_for == keys):
            self._retrained_for, self._answered = keys, None
            trainer.retrain()
        elif model and model.placer:
            steps = model_alone_steps(model, project, trainer.current.run_id)
            self._jobs.start("Placing the blind check", steps, lane=LANE, owner=self, on_finished=self._store)

    def _store(self, found: "dict[InstanceKey, Points]") -> None:
        self._document.amend(blind_check.with_model_points(self._document.project, found))


def _is_known(model: "Model | None", project: Project, key: InstanceKey) -> bool:
    """Whether the model learned it from labels that are not here, so that its suggestions are no test."""
    instance = project.instances[key]
    return bool(model and not instance.labels and not unlearned(model, [instance]))
