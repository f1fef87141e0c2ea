"""Charts are redrawn one in each turn of the event loop, as four together would be felt."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from shiboken6 import isValid

if TYPE_CHECKING:
    from homolog_gui.widgets.charts.frame import ChartFrame

GAP_MILLISECONDS = 4  # in which the one before is painted

_waiting: list["ChartFrame"] = []


def settle_in_turn(chart: "ChartFrame") -> None:
    if not _waiting:
        QTimer.singleShot(GAP_MILLISECONDS, _settle_first)
    if chart not in _waiting:
        _waiting.append(chart)


def _settle_first() -> None:
    try:
        if isValid(chart := _waiting[0]) and chart.isVisible():
            chart.settle()
    finally:
        del _waiting[0]
        if _waiting:
            QTimer.singleShot(GAP_MILLISECONDS, _settle_first)
