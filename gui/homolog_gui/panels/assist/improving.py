"""The progress of a model that improves in the background, or of the download that will improve it."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QProgressBar, QWidget

from homolog.features import PRETRAINED
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts

TIP = "The model improves in the background, and you can go on working."


class ImprovingRow(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._trainer, self._offer = workspace.trainer, workspace.download_offer
        self.stage, self.bar = parts.ElidedLabel(role="muted"), QProgressBar(maximum=1000, textVisible=False)
        self.bar.setToolTip(parts.tooltip(TIP))
        self.stop = parts.button("Stop", self._stop, tip="Keep the best model so far")
        self.stop.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        parts.set_role(self.stop, "link")
        layout = parts.row(parts.column(self.stage, self.bar, spacing=3), self.stop)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        for signal in (self._trainer.changed, self._offer.changed):
            signal.connect(self._refresh)
        self.hide()

    def _stop(self) -> None:
        if self._offer.downloaded is None:
            self._trainer.stop()
        else:
            self._offer.cancel()

    def _refresh(self) -> None:
        runner, fraction = self._trainer.runner, self._offer.downloaded
        if fraction is not None:
            self.stage.setText(f"Downloading {PRETRAINED.title}…")
        elif runner.is_improving and runner.progress:
            fraction = runner.progress.fraction
            self.stage.setText(f"{runner.progress.stage}…")
        self.bar.setValue(round(self.bar.maximum() * (fraction or 0)))
        self.setVisible(fraction is not None)
