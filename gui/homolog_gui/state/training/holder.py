"""Holds the model in use, keeps its names and tolerance the project's, and knows what it has not seen."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from homolog.project import Run
from homolog_gui.state.document import Document
from homolog_gui.state.history import Change
from homolog_gui.state.labelling_progress import LabellingProgress
from homolog_gui.state.training.current import CurrentModel

if TYPE_CHECKING:
    from homolog.model import Model
    from homolog.tasks.placing import Placer


class ModelHolder(QObject):
    model_changed = Signal()
    placer_changed = Signal()
    changed = Signal()  # `is_behind`, or a trainer's `is_learning`

    def __init__(self, document: Document, labelling: LabellingProgress) -> None:
        super().__init__(document)
        self._document, self._labelling = document, labelling
        self.current = CurrentModel()
        self.edits = 0  # of the labels, since the window opened
        document.project_changed.connect(self._follow_project)

    @property
    def model(self) -> "Model | None":
        return self.current.model

    @property
    def placer(self) -> "Placer | None":
        return self.model.placer if self.model else None

    @property
    def run(self) -> Run | None:
        return self.current.run

    @property
    def is_behind(self) -> bool:
        """Whether there is a model, and labels have been edited since it saw them."""
        return self.model is not None and self.current.edits != self.edits

    @property
    def can_update(self) -> bool:
        return (
            self.placer is not None
            and self.placer.can_update
            and not any(map(self._labelling.labels.get, self.unknown_names()))
        )

    def unknown_names(self) -> list[str]:
        """The landmarks that the model cannot place, as they were added after it."""
        names = self._document.project.names
        known = set(self.placer.names if self.placer else names)
        return [name for name in names if name not in known]

    def unlearned_names(self) -> list[str]:
        """The landmarks and curves that the model lacks, though some instance has them. They take a run."""
        tracer, labelling = self.model and self.model.tracer, self._labelling
        curves = (name for name in self._document.project.curves if not (tracer and name in tracer.names))
        return [*filter(labelling.labels.get, self.unknown_names()), *filter(labelling.curves.get, curves)]

    def _announce(self, placer: "Placer | None") -> None:
        """`placer` is the one before."""
        self.model_changed.emit()
        if self.placer is not placer:
            self.placer_changed.emit()

    def _follow_project(self, change: Change) -> None:
        if not change.parts.keys().isdisjoint(("renamings", "tolerance", "scales")):
            before, self.current = self.current, self.current.suited_to(self._document.project)
            if before.model and before.model is not self.model:
                self._announce(before.model.placer)
                self.changed.emit()
        if change.labels_changed and "renamings" not in change.parts:  # which teach nothing
            self.edits += 1
            self.changed.emit()
