"""Keeps a button from taking on another meaning while someone is about to click it."""

from PySide6.QtCore import QEvent, QObject, Signal
from PySide6.QtWidgets import QWidget

from homolog_gui.widgets import parts

HELD = "This no longer applies. Move the pointer away to see what comes next."


class Steady(QObject):
    """A button whose meaning ends under the pointer stays as it was, disabled, until that leaves `area`.

    The area takes in the buttons that would move if this one went.
    """

    released = Signal()  # the buttons may now be brought up to date

    def __init__(self, area: QWidget) -> None:
        super().__init__(area)
        self._meanings: dict[QWidget, object] = {}
        self._held: set[QWidget] = set()
        self._is_pinning = False
        area.installEventFilter(self)

    def pins(self, button: QWidget) -> bool:
        """Whether it must keep the meaning that it has."""
        is_pinned = button.isVisible() and (button.underMouse() or button in self._held)
        self._is_pinning |= is_pinned
        return is_pinned

    def allows(self, button: QWidget, meaning: object, *, at_once: bool = False) -> bool:
        """Whether it may be given this meaning now. A button that starts a job becomes its Stop `at_once`."""
        if not at_once and meaning != self._meanings.get(button, meaning) and self.pins(button):
            self._held.add(button)
            parts.disable_because(button, HELD)
            return False
        if button in self._held:
            self._held.remove(button)
            parts.disable_because(button, None)
        self._meanings[button] = meaning
        return True

    def show(self, button: QWidget, is_shown: bool) -> bool:
        """As `setVisible`, for one that another would take the place of. Returns whether that was done."""
        if is_allowed := self.allows(button, is_shown):
            button.setVisible(is_shown)
        return is_allowed

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave and self._is_pinning:
            held, self._held, self._is_pinning = self._held, set(), False
            for button in held:
                parts.disable_because(button, None)
            self.released.emit()
        return False
