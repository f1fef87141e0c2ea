"""Colours, icons and the style sheet, in light and dark."""

from dataclasses import asdict, dataclass
from functools import cache
from importlib import resources
from pathlib import Path
from string import Template
from typing import cast

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from homolog_gui.widgets.icons import glyph

# Okabe and Ito's colours and Tol's additions, which stay apart under the common colour blindnesses.
# The first is a little lighter than theirs, to show on dark.
SERIES = ("#1f86d0", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#999933", "#aa4499")
KEYPOINT_COLOURS = (
    *("#56b4e9", "#e69f00", "#00c08b", "#f0e442", "#e58fc0", "#ff7733"),
    *("#4d8dff", "#bbcc33", "#99ddff", "#ffaabb", "#44ddcc", "#b388ff"),
)
TIE_POINT_COLOUR = "#f0e442"
VERDICT_COLOURS = {"right": "#2fb8ff", "wrong": "#ff7a1a", "unmatched": "#d9d9d9", "predicted": "#f0e442"}


@dataclass(frozen=True)
class Colours:
    window: str
    surface: str
    field: str
    canvas: str
    border: str
    hover: str
    text: str
    muted: str
    disabled: str
    accent: str
    accent_hover: str
    accent_soft: str
    on_accent: str
    good: str
    warning: str
    warning_soft: str


LIGHT = Colours(
    window="#f5f6f8",
    surface="#ffffff",
    field="#ffffff",
    canvas="#e4e7ec",
    border="#d5d9e0",
    hover="#eceff3",
    text="#1b2028",
    muted="#5d6675",
    disabled="#a3aab5",
    accent="#1769d6",
    accent_hover="#1259b8",
    accent_soft="#e0edfd",
    on_accent="#ffffff",
    good="#00795a",
    warning="#a84300",
    warning_soft="#fff0dd",
)
DARK = Colours(
    window="#191c22",
    surface="#21252d",
    field="#2a2f39",
    canvas="#111317",
    border="#383f4b",
    hover="#303642",
    text="#e7eaf0",
    muted="#9da6b5",
    disabled="#616a78",
    accent="#62a8ff",
    accent_hover="#86bcff",
    accent_soft="#22395a",
    on_accent="#0c1626",
    good="#4fd1a5",
    warning="#ffb066",
    warning_soft="#43301b",
)


class _Theme(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.colours: Colours | None = None
        # Icons hold on to these objects, so changing them in place recolours every icon.
        self.inks = {role: QColor(value) for role, value in asdict(LIGHT).items()}


_theme = _Theme()
changed = _theme.changed
"""Emitted after a switch between light and dark. Connect a method of a QObject."""


def colours() -> Colours:
    return _theme.colours or LIGHT


def icon(name: str, role: str = "text") -> QIcon:
    """A Material Design icon, such as "play", in one of the `Colours`. It follows the theme."""
    return glyph(name, _theme.inks[role], _theme.inks["disabled"])


@cache
def assets() -> Path:
    checkout = Path(__file__).parents[3] / "assets"
    return (
        checkout if (checkout / "theme.qss").exists() else Path(str(resources.files("homolog_assets") / ""))
    )


def apply(choice: str) -> None:
    """Switch the application to "light", "dark" or "system"."""
    application = cast(QApplication, QApplication.instance())
    system_is_dark = application.styleHints().colorScheme() == Qt.ColorScheme.Dark
    chosen = DARK if choice == "dark" or (choice == "system" and system_is_dark) else LIGHT
    if chosen is _theme.colours:
        return
    if _theme.colours is None:
        application.setStyle("Fusion")
    _theme.colours = chosen
    for role, value in asdict(chosen).items():
        _theme.inks[role].setRgb(QColor(value).rgb())
    application.setPalette(_palette(chosen))
    sheet = Template((assets() / "theme.qss").read_text(encoding="utf-8"))
    application.setStyleSheet(sheet.substitute(asdict(chosen), assets=assets().as_posix()))
    changed.emit()


def _palette(chosen: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(chosen.field), QColor(chosen.window))
    for roles, colour in (
        ((role.WindowText, role.Text, role.ButtonText, role.ToolTipText, role.HighlightedText), chosen.text),
        ((role.Base, role.ToolTipBase), chosen.surface),
        ((role.AlternateBase,), chosen.window),
        ((role.Highlight,), chosen.accent_soft),
        ((role.Link, role.Accent), chosen.accent),
        ((role.PlaceholderText,), chosen.muted),
        ((role.Mid,), chosen.border),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(chosen.disabled))
    return palette
