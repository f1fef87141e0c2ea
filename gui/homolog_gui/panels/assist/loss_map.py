"""The selected keypoint's map of expected loss, laid over the image."""

from functools import partial

import numpy as np
from PySide6.QtCore import QObject

from homolog.arrays import Floats
from homolog.tasks.suggesting.proposer import Proposer
from homolog_gui.panels.assist.questions import QuestionQueue
from homolog_gui.state.workspace import Workspace


class LossMap(QObject):
    def __init__(self, workspace: Workspace, queue: QuestionQueue) -> None:
        super().__init__(queue)
        self._document, self._canvas, self._queue = workspace.document, workspace.canvas, queue
        self._trainer = workspace.trainer
        self._shown = False
        for signal in (
            self._document.selection_changed,
            self._trainer.placer_changed,
            self._document.step_changed,
        ):
            signal.connect(self._refresh)

    def set_shown(self, shown: bool) -> None:
        self._shown = shown
        if shown and self._wanted() is None and (name := self._least_sure()):
            self._document.select(name)
        self._clear()
        self._refresh()

    def _least_sure(self) -> str | None:
        instance, placer = self._document.instance, self._queue.placer
        known = [name for name in placer.names if name in self._document.project.names] if placer else []
        doubts = (
            {name: point.confidence or 0.0 for name, point in instance.suggestions.items()}
            if instance
            else {}
        )
        return min(known, key=lambda name: doubts.get(name, 2.0), default=None)

    def _wanted(self) -> str | None:
        document, placer = self._document, self._queue.placer
        known = placer is not None and document.keypoint in placer.names
        return document.keypoint if self._shown and known and document.step in ("Label", "Inspect") else None

    def _clear(self) -> None:
        for side in (0, 1):
            self._canvas.set_heat(side, None)

    def _refresh(self) -> None:
        if not self._shown or self._document.step == "Train":  # which draws a map of its own
            return
        self._clear()
        if (name := self._wanted()) is None:
            self._queue.said.emit("Select a landmark that the model knows, to see its loss map.")
            return
        for side in range(len(self._document.view)):
            work = partial(Proposer.loss_map, question=self._queue.question(side, [name]))
            self._queue.ask(("loss map", side), "Drawing the loss map", work, partial(self._show, side, name))

    def _show(self, side: int, name: str, found: tuple[Floats, Floats]) -> None:
        if name == self._wanted():
            loss, transform = found
            # The map turns with the object, so it is widened to reach the image's corners.
            margin = max(loss.shape) // 2
            widened = np.c_[transform[:, :2], transform @ [-margin, -margin, 1]]
            self._canvas.set_heat(side, -np.pad(loss, margin, constant_values=loss.max()), widened)
            self._queue.said.emit(f"The image glows where “{name}” has a low expected loss.")
