"""Material Design icons, from the font that QtAwesome installs.

QtAwesome itself is not imported: it loads every class of Qt, which takes a third of the launch.
"""

import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QIconEngine, QPainter, QPixmap

GLYPH_SHARE = 0.875  # of the icon's height


@cache
def _font() -> tuple[str, dict[str, str]]:
    """Its family, and each icon's code point in hexadecimal."""
    package = find_spec("qtawesome")
    assert package and package.submodule_search_locations
    folder = Path(next(iter(package.submodule_search_locations)), "fonts")
    font, codes = (next(folder.glob(f"materialdesignicons6-webfont-*.{kind}")) for kind in ("ttf", "json"))
    number = QFontDatabase.addApplicationFontFromData(font.read_bytes())
    return QFontDatabase.applicationFontFamilies(number)[0], json.loads(codes.read_bytes())


class _Glyph(QIconEngine):
    def __init__(self, name: str, ink: QColor, disabled: QColor) -> None:
        super().__init__()
        self._given, self._text = (name, ink, disabled), chr(int(_font()[1][name], 16))

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        font, (_, ink, disabled) = QFont(_font()[0]), self._given
        font.setPixelSize(max(round(GLYPH_SHARE * rect.height()), 1))
        font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
        painter.save()
        painter.setFont(font)
        painter.setPen(disabled if mode == QIcon.Mode.Disabled else ink)
        painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, self._text)
        painter.restore()

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        pixmap = QPixmap(size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            self.paint(painter, pixmap.rect(), mode, state)
        return pixmap

    def clone(self) -> QIconEngine:
        return _Glyph(*self._given)


def glyph(name: str, ink: QColor, disabled: QColor) -> QIcon:
    """It holds on to the two colours, so changing them in place recolours it."""
    return QIcon(_Glyph(name, ink, disabled))
