"""Offers DINOv2's download, once, when a run says that it might help. Nothing waits for the answer."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QApplication

from homolog.features import PRETRAINED
from homolog.features.weights import Weights
from homolog_gui.state.jobs import Job

if TYPE_CHECKING:
    from homolog_gui.state.workspace import Workspace
    from homolog_gui.widgets.notices import Banners

OFFERED_KEY = "features_offered"
TOPIC = "download"
FAILED = (
    f"{PRETRAINED.title} could not be downloaded. Everything works without it, "
    "and you can try again in the Train step."
)
_PRESS_MILLISECONDS = 300


def _weights() -> Weights:
    assert PRETRAINED.backbone is not None
    return PRETRAINED.backbone.weights


class DownloadOffer(QObject):
    changed = Signal()  # `downloaded`

    def __init__(self, workspace: "Workspace", banners: "Banners") -> None:
        super().__init__(workspace.window)
        self._workspace, self._trainer, self._banners = workspace, workspace.trainer, banners
        self.downloaded: float | None = None  # the fraction, while the download runs
        self.megabytes = _weights().megabytes
        self._job: Job | None = None
        self._has_downloaded = self._is_unanswered = False
        self._later = QTimer(self, singleShot=True, interval=_PRESS_MILLISECONDS)
        self._later.timeout.connect(self._offer_if_due)
        for signal in (
            self._trainer.model_changed,
            self._trainer.runner.changed,
            workspace.shown_task.changed,
        ):
            signal.connect(self._offer_if_due)

    @property
    def would_help(self) -> bool:
        """With the task whose card the Train step shows, which says why."""
        model, current = self._trainer.model, self._trainer.current
        choices = model.report.get("features", {}) if model and not current.is_from_file else {}
        choice = choices.get(self._workspace.shown_task.task)
        return not self._has_downloaded and bool(choice and choice["lacks_weights"])

    def download(self) -> None:
        """The model then improves by itself."""
        self._workspace.settings.setValue(OFFERED_KEY, True)
        self._is_unanswered = False
        if self._job is None:
            self._job = self._workspace.jobs.start(
                f"Downloading {PRETRAINED.title}",
                _weights().download_steps(),
                lasting=True,
                on_progress=self._on_progress,
                on_finished=self._on_downloaded,
                on_failed=self._on_failed,
                on_cancelled=self._end,
            )
            self._banners.remove(TOPIC)
            self._on_progress(0.0)

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()

    def _offer_if_due(self) -> None:
        settings = self._workspace.settings
        if not self.would_help:
            self._withdraw()
            return
        if settings.value(OFFERED_KEY, False, bool):
            return
        if self._workspace.canvas.pointer.press or QApplication.mouseButtons().value:  # it moves the image
            self._later.start()
            return
        settings.setValue(OFFERED_KEY, True)
        self._is_unanswered = True
        text = (
            f"Homolog can probably do better on these images with {PRETRAINED.title}, a free image model. "
            f"It is one download of {self.megabytes} MB from Hugging Face, and none of your data is sent."
        )
        actions = {"Download": self.download, "No, thanks": self._decline}
        self._banners.post(TOPIC, text, actions, closable=False, offers="cloud-download-outline")

    def _withdraw(self) -> None:
        """Once a model has shown that there is little to gain. An offer without an answer may come again."""
        if self._is_unanswered and self._trainer.runner.progress is None:
            self._is_unanswered = False
            self._banners.remove(TOPIC)
            self._workspace.settings.setValue(OFFERED_KEY, False)

    def _decline(self) -> None:
        self._is_unanswered = False
        self._banners.remove(TOPIC)
        self._workspace.document.notify("If you change your mind, the download is in the Train step.")

    def _on_progress(self, fraction: float) -> None:
        self.downloaded = fraction
        self.changed.emit()

    def _on_downloaded(self, _: object) -> None:
        self._has_downloaded = True
        self._end()
        self._trainer.learn_again()

    def _on_failed(self, _: Exception) -> None:
        self._end()
        self._workspace.document.notify(FAILED)

    def _end(self) -> None:
        self._job = self.downloaded = None
        self.changed.emit()
