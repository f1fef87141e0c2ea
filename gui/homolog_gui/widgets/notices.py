"""Messages that do not interrupt: banners that stay, and a toast that passes."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QLabel, QWidget

from homolog_gui.widgets import parts, theme


class Banners(QWidget):
    """A stack of lasting notices, at most one for each topic."""

    def __init__(self) -> None:
        super().__init__()
        self._column = parts.column(spacing=0)
        self.setLayout(self._column)
        self._shown: dict[str, tuple[QFrame, QLabel]] = {}

    def text(self, topic: str) -> str:
        return self._shown[topic][1].text() if topic in self._shown else ""

    def post(
        self,
        topic: str,
        text: str,
        actions: Mapping[str, Callable[[], object]],
        *,
        closable: bool = True,
        offers: str = "",
    ) -> None:
        """With `offers`, the name of an icon, it is no warning."""
        if self.text(topic) == text:
            return
        self.remove(topic)
        frame, label, sign = QFrame(), parts.label(text), QLabel()
        frame.setObjectName("offer" if offers else "banner")
        icon = theme.icon(offers, "accent") if offers else theme.icon("alert-circle-outline", "warning")
        sign.setPixmap(icon.pixmap(18, 18))
        row = parts.row(sign, label, *(parts.button(name, slot) for name, slot in actions.items()), spacing=8)
        row.setContentsMargins(14, 5, 10, 5)
        row.setStretch(1, 1)
        if closable:
            row.addWidget(parts.tool_button("close", "Dismiss", partial(self.remove, topic)))
        frame.setLayout(row)
        self._column.addWidget(frame)
        self._shown[topic] = (frame, label)

    def remove(self, topic: str) -> None:
        if topic in self._shown:
            frame, _ = self._shown.pop(topic)
            frame.hide()
            frame.deleteLater()

    def clear(self) -> None:
        for topic in list(self._shown):
            self.remove(topic)


class Toast(parts.WrappedLabel):
    """Floats near the bottom of its parent for about as long as it takes to read."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent=parent)
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setProperty("role", "toast")
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        parent.installEventFilter(self)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.hide)
        self.hide()

    def move_to(self, host: QWidget) -> None:
        if host is not self.parentWidget():
            showing = not self.isHidden()
            self.setParent(host)
            host.installEventFilter(self)
            self._place()
            self.setVisible(showing)

    def say(self, text: str) -> None:
        self.setText(text)
        self._place()
        self.show()
        self._timer.start(2000 + 45 * len(text))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QResizeEvent) and not self.isHidden():
            self._place()
        return False

    def _place(self) -> None:
        if host := self.parentWidget():
            self.ensurePolished()
            width = min(self.fontMetrics().horizontalAdvance(self.text()) + 44, host.width() - 40, 640)
            self.resize(width, self.heightForWidth(width))
            self.move((host.width() - width) // 2, host.height() - self.height() - 10)
