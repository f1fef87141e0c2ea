"""Chooses the moments at which the model catches up with the labels unasked."""

from itertools import islice

from PySide6.QtCore import QObject, QTimer

from homolog.project import Project
from homolog_gui.state.history import Change
from homolog_gui.state.workspace import Workspace

PAUSE_MILLISECONDS = 1000


def has_examples(project: Project, count: int = 1) -> bool:
    """Whether that many instances have a landmark."""
    names = set(project.names)
    labelled = (each for each in project.instances.values() if not names.isdisjoint(each.labels))
    return len(list(islice(labelled, count))) == count


class Pacer(QObject):
    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self._trainer, self._progress = (
            workspace.document,
            workspace.trainer,
            workspace.progress,
        )
        self._images: list[str] = []  # on screen
        self._pause = QTimer(self, singleShot=True, interval=PAUSE_MILLISECONDS)
        self._pause.timeout.connect(self._catch_up_if_due)
        self._document.project_changed.connect(self._on_project_changed)
        self._document.view_changed.connect(self._on_view_changed)

    def _on_project_changed(self, change: Change) -> None:
        project, instance = self._document.project, self._document.instance
        # A half-labelled image would teach that the rest is hidden, so training waits until it is left.
        # On the first, the landmarks themselves may still be coming.
        if (
            change.labels_changed
            and not change.instances_listed
            and instance
            and instance.labels.keys() >= set(project.names)
            and has_examples(project, 2)
        ):
            self._pause.start()

    def _on_view_changed(self) -> None:
        """Another object in the same image must be labelled first, or it would be learned as background."""
        before, self._images = self._images, [key.image for key in self._document.view]
        if self._images != before:
            self._catch_up_if_due()

    def _catch_up_if_due(self) -> None:
        document, trainer, progress = self._document, self._trainer, self._progress
        is_wanted = (
            trainer.follows_labels
            and document.step == "Label"
            and (progress.to_suggest or progress.states["to check"])
        )
        if is_wanted and trainer.has_untried_labels and has_examples(document.project):
            trainer.catch_up()
