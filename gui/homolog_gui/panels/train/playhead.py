"""Which step of a run is on show."""

from PySide6.QtCore import QObject, QTimer, Signal

STEP_MILLISECONDS = 160


class Playhead(QObject):
    """It walks towards the newest step, so that steps which arrive together are still seen one by one."""

    moved = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.count = self.step = 0
        self.is_picked = False  # the user chose `step`, so it stays
        self._timer = QTimer(self, interval=STEP_MILLISECONDS)
        self._timer.timeout.connect(self._advance)

    @property
    def is_at_end(self) -> bool:
        return self.step >= self.count - 1

    def reset(self, count: int) -> None:
        """Show the last of another run's steps."""
        self._timer.stop()
        self.count, self.step, self.is_picked = count, max(count - 1, 0), False
        self.moved.emit()

    def extend(self, count: int) -> None:
        if count != self.count:
            self.count = count
            if not self.is_picked and not self._timer.isActive():
                self._timer.start()
            self.moved.emit()

    def pick(self, step: int) -> None:
        self._timer.stop()
        self.step, self.is_picked = step, step < self.count - 1
        self.moved.emit()

    def replay(self) -> None:
        self.step, self.is_picked = 0, False
        self._timer.start()
        self.moved.emit()

    def _advance(self) -> None:
        if self.is_at_end:
            self._timer.stop()
        else:
            self.step += 1
            self.moved.emit()
