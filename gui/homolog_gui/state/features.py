"""Making sure that pretrained features are on this computer. Nothing is downloaded without a yes."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMessageBox

from homolog.features import FEATURES, Features
from homolog.features.weights import Weights
from homolog_gui.state.jobs import Job
from homolog_gui.widgets import theme
from homolog_gui.widgets.parts import message_box

if TYPE_CHECKING:
    from homolog_gui.state.workspace import Workspace

FOLDER_KEY = "features_folder"
Role = QMessageBox.ButtonRole


class FeatureFinder(QObject):
    """Finds a backbone's weights in the user's folder or the cache, or else asks how to get them."""

    changed = Signal()  # `is_busy`, `downloaded` or `folder`

    def __init__(self, workspace: "Workspace") -> None:
        super().__init__(workspace.window)
        self.downloaded: float | None = None  # the fraction, while a download runs
        self.features: Features = next(each for each in FEATURES.values() if each.backbone)
        self._workspace = workspace
        self._then: Callable[[str | None], object] | None = None
        self._job: Job | None = None
        workspace.document.opened.connect(self.cancel)

    @property
    def is_busy(self) -> bool:
        return self._then is not None

    @property
    def folder(self) -> str | None:
        return str(self._workspace.settings.value(FOLDER_KEY, "")) or None

    @property
    def _weights(self) -> Weights:
        assert self.features.backbone is not None
        return self.features.backbone.weights

    def folder_in_use(self) -> str | None:
        """None too for a folder that has gone, since the cache may have the weights."""
        return self.folder if self.folder and self._weights.find(self.folder) else None

    def require(self, then: Callable[[str | None], object], name: str | None = None) -> None:
        """Call `then` with the weights' folder (None for the cache), unless the user gives up."""
        self._then, self.features = then, FEATURES[name] if name else self.features
        self._job = self._workspace.jobs.call(
            "",
            partial(self._weights.find, self.folder),
            owner=self,
            on_finished=self._on_searched,
            on_failed=self._on_failed,
        )
        self.changed.emit()

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()
        self._then = self._job = self.downloaded = None
        self.changed.emit()

    def choose_folder(self) -> bool:
        weights = self._weights
        folder = self._workspace.ask_folder(
            f"Choose the folder with {self.features.title}'s {weights.file_name}"
        )
        if folder is None:
            return False
        if weights.find(folder) is None:
            self._workspace.document.report(
                f"There is no {weights.file_name} in {folder}. "
                f"Choose the folder that holds that file of {weights.repository}."
            )
            return False
        self._set_folder(str(folder))
        return True

    def forget_folder(self) -> None:
        self._set_folder("")

    def _set_folder(self, folder: str) -> None:
        self._workspace.settings.setValue(FOLDER_KEY, folder)
        self.changed.emit()

    def _on_searched(self, weights: object) -> None:
        if weights is not None:
            self._ready()
        elif self.folder and self._then:  # the folder has gone, but the cache may have them
            self.forget_folder()
            self.require(self._then)
        else:
            self._ask()

    def _ask(self) -> None:
        box = message_box(self._workspace.window, f"{self.features.title} features", self._weights.question)
        box.setIconPixmap(theme.icon("cloud-download-outline", "accent").pixmap(36, 36))
        box.setDefaultButton(box.addButton("Download", Role.AcceptRole))
        box.addButton("Choose a folder…", Role.ActionRole)
        box.addButton(QMessageBox.StandardButton.Cancel)
        box.finished.connect(self._on_answered)
        box.open()

    def _on_answered(self) -> None:
        box = self.sender()
        role = box.buttonRole(box.clickedButton()) if isinstance(box, QMessageBox) else None
        if role == Role.AcceptRole and self.is_busy:
            self._job = self._workspace.jobs.start(
                f"Downloading {self.features.title}",
                self._weights.download_steps(),
                owner=self,
                on_progress=self._on_progress,
                on_finished=self._ready,
                on_failed=self._on_failed,
            )
            self._on_progress(0.0)
        elif role == Role.ActionRole and self.choose_folder():
            self._ready()
        else:
            self.cancel()

    def _on_progress(self, fraction: float) -> None:
        self.downloaded = fraction
        self.changed.emit()

    def _on_failed(self, error: Exception) -> None:
        self.cancel()
        self._workspace.document.report(error)

    def _ready(self, _: object = None) -> None:
        then = self._then
        self.cancel()
        if then:
            then(self.folder)
