"""Shows errors, and logs those that nobody expected."""

import logging
import sys
import threading
import traceback
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QMessageBox, QWidget

from homolog.errors import HomologError
from homolog_gui.widgets import parts

MAX_DIALOGS = 3

log = logging.getLogger("homolog_gui")


class ErrorReporter(QObject):
    unexpected = Signal()
    _raised = Signal(object)

    def __init__(self, window: QWidget, log_path: Path) -> None:
        super().__init__(window)
        self._window, self._log_path = window, log_path
        # Queued, because an exception may come from another thread or from the middle of painting.
        self._raised.connect(self.show, Qt.ConnectionType.QueuedConnection)

    def install(self) -> None:
        """Start the log, and catch every exception of the process."""
        with suppress(OSError):
            handler = RotatingFileHandler(self._log_path, maxBytes=2**20, backupCount=1, encoding="utf-8")
            handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
            logging.getLogger().addHandler(handler)
        sys.excepthook = self._on_exception
        threading.excepthook = lambda caught: self._raised.emit(caught.exc_value)

    def _on_exception(
        self, kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        self._raised.emit(error)

    def show(self, error: BaseException | str) -> None:
        text, details = str(error), ""
        if not isinstance(error, HomologError | str):
            log.error("Unexpected error", exc_info=error)
            self.unexpected.emit()
            details = "".join(traceback.format_exception(error))
            text = (
                f"Homolog met a fault of its own ({type(error).__name__}: {str(error)[:300]}).\n\n"
                f"Your labels are safe and you can go on. The details are in {self._log_path}"
            )
        showing = [box.text() for box in self._window.findChildren(QMessageBox) if box.isVisible()]
        if text not in showing and len(showing) < MAX_DIALOGS:
            box = parts.message_box(self._window, "Homolog", text)
            box.setDetailedText(details)
            box.setStandardButtons(QMessageBox.StandardButton.Ok)
            box.open()
