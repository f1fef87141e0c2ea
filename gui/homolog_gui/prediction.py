"""Keeps the active model's links for the pair on screen up to date."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Literal

from PySide6.QtCore import QObject

from homolog.errors import HomologError, ImageError
from homolog.project import Instance
from homolog_gui.document import Document
from homolog_gui.history import Change
from homolog_gui.jobs import Jobs

if TYPE_CHECKING:
    from homolog.model import Matches, Model

Verdict = Literal["right", "wrong", "unmatched", "predicted"]
PREDICTING_STEPS = ("Train", "Inspect", "Export")
LANE = "prediction"


@dataclass(frozen=True, eq=False)
class Prediction:
    """`matches` counts points in the order of each instance's labels."""

    model: "Model"
    a: Instance
    b: Instance
    matches: "Matches"

    def partners(self) -> dict[str, str | None]:
        """For each name in A, the name of its predicted partner in B."""
        names = list(self.b.labels)
        found = zip(self.a.labels, self.matches.partner, strict=True)
        return {name: names[index] if index >= 0 else None for name, index in found}

    def verdicts(self) -> dict[str, Verdict]:
        """For each name in A. A link is only "predicted" where the pair has no labelled link to judge by."""
        judged = not self.a.labels.keys().isdisjoint(self.b.labels)
        verdicts: dict[str, Verdict] = {}
        for name, partner in self.partners().items():
            if partner is None:
                verdicts[name] = "unmatched"
            elif judged:
                verdicts[name] = "right" if partner == name else "wrong"
            else:
                verdicts[name] = "predicted"
        return verdicts


def _predict(model: "Model", a: Instance, b: Instance) -> Prediction:
    return Prediction(model, a, b, model.match(a.image, a.points(), b.image, b.points()))


class Predictor(QObject):
    def __init__(self, document: Document, jobs: Jobs, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self._jobs = document, jobs
        document.project_changed.connect(self._on_project_changed)
        for signal in (document.view_changed, document.model_changed, document.step_changed):
            signal.connect(self._refresh)

    def _on_project_changed(self, change: Change) -> None:
        if any(change.touches(key) for key in self._document.view):
            self._refresh()

    def _refresh(self) -> None:
        document = self._document
        model, shown = document.model, document.prediction
        sides = [document.project.instances[key] for key in document.view]
        fits = shown is not None and [id(side.labels) for side in sides] == [
            id(shown.a.labels),
            id(shown.b.labels),
        ]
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
        if len(sides) == 2 and all(side.labels for side in sides) and not self._jobs.running(LANE):
            work = partial(_predict, model, *sides)
            self._jobs.call("", work, lane=LANE, on_finished=self._on_finished, on_failed=self._on_failed)

    def _on_finished(self, prediction: Prediction) -> None:
        self._document.set_prediction(prediction)
        self._refresh()

    def _on_failed(self, error: Exception) -> None:
        if not isinstance(error, HomologError):
            self._document.report(error)
        elif not isinstance(error, ImageError):  # the canvas already says what is wrong with an image
            self._document.notify(str(error))
