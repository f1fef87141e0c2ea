"""Keeps the current model's links for the pair on screen up to date."""

from collections.abc import Generator
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from homolog.errors import HomologError, ImageError
from homolog.project import Instance
from homolog_gui.state.history import Change
from homolog_gui.state.prediction import PREDICTING_STEPS, Prediction
from homolog_gui.state.workspace import Workspace

if TYPE_CHECKING:
    from homolog.model import Model

LANE = "prediction"


def _predict(model: "Model", a: Instance, b: Instance) -> Generator[None, None, Prediction]:
    from homolog.batch.new_pair import match_sides_steps

    matches = yield from match_sides_steps(model, a, b)
    return Prediction(model, a, b, matches)


def _identities(sides: list[Instance]) -> list[object]:
    return [(side.key, id(side.labels)) for side in sides]


class Predictor(QObject):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace.window)
        document = self._document = workspace.document
        self._jobs, self._shown, self._trainer = workspace.jobs, workspace.shown_task, workspace.trainer
        self._shown.step_model_changed.connect(self._refresh)
        document.project_changed.connect(self._on_project_changed)
        for signal in (document.view_changed, self._trainer.model_changed, document.step_changed):
            signal.connect(self._refresh)

    def _on_project_changed(self, change: Change) -> None:
        if any(change.touches(key) for key in self._document.view):
            self._refresh()

    def _refresh(self) -> None:
        document = self._document
        model, shown = (
            (document.step == "Train" and self._shown.step_model) or self._trainer.model,
            document.prediction,
        )
        sides = [document.project.instances[key] for key in document.view]
        fits = shown is not None and _identities(sides) == _identities([shown.a, shown.b])
        if model is None or not fits:
            self._jobs.cancel(LANE)
            document.set_prediction(None)
        if (
            model is None
            or document.step not in PREDICTING_STEPS
            or (fits and shown and shown.model is model)
        ):
            return
        # A running job is left to end, or a model that improves quickly would never be drawn.
        # Finding points takes too long to follow a training.
        is_bare = not all(side.labels for side in sides)
        if len(sides) == 2 and not (is_bare and document.step == "Train") and not self._jobs.running(LANE):
            steps, title = _predict(model, *sides), "Matching the pair" * is_bare
            self._jobs.start(
                title, steps, lane=LANE, on_finished=self._on_finished, on_failed=self._on_failed
            )

    def _on_finished(self, prediction: Prediction) -> None:
        self._document.set_prediction(prediction)
        self._refresh()

    def _on_failed(self, error: Exception) -> None:
        if not isinstance(error, HomologError):
            self._document.report(error)
        elif not isinstance(error, ImageError):  # the canvas already says what is wrong with an image
            self._document.notify(str(error))
