"""Charts take turns: each is laid out in one quiet turn of the event loop, and painted in another."""

import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from shiboken6 import isValid

if TYPE_CHECKING:
    from homolog_gui.widgets.charts.frame import ChartFrame

GAP_MILLISECONDS = 3
MOST_GAPS = 4  # that a chart waits for a quiet one

_waiting: deque[tuple[Callable[["ChartFrame"], None], "ChartFrame"]] = deque()


def settle_in_turn(chart: "ChartFrame") -> None:
    if not _waiting:
        _wait()
    if (_lay_out, chart) not in _waiting:
        _waiting.append((_lay_out, chart))
        chart.viewport().setUpdatesEnabled(False)  # or a resize would paint all of them at once, and twice


def _lay_out(chart: "ChartFrame") -> None:
    _waiting.insert(1, (_paint, chart))
    if chart.isVisible():
        chart.arrange()


def _paint(chart: "ChartFrame") -> None:
    chart.viewport().setUpdatesEnabled(True)


def _wait(gaps: int = 1) -> None:
    QTimer.singleShot(GAP_MILLISECONDS, partial(_take_turn, time.thread_time(), gaps))


def _take_turn(since: float, gaps: int) -> None:
    if 1000 * (time.thread_time() - since) > GAP_MILLISECONDS / 2 and gaps < MOST_GAPS:
        _wait(gaps + 1)
        return
    try:
        step, chart = _waiting[0]
        if isValid(chart):
            step(chart)
    finally:
        _waiting.popleft()
        if _waiting:
            _wait()
