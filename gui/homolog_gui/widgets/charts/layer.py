"""pyqtgraph's items, each made once and then given new data."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import compress
from typing import Any

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFont, QPainter, QPainterPath, QPen, QTransform
from PySide6.QtWidgets import QGraphicsSimpleTextItem

from homolog.arrays import Floats

RING_SHARE = 0.8  # of its symbol's width; the rest is room for the pen
_RING = QPainterPath()
_RING.addEllipse(QPointF(), RING_SHARE / 2, RING_SHARE / 2)


def joined(lines: Iterable[ArrayLike]) -> Floats:
    """Several (n, 2) lines as one curve with gaps, which is far quicker than an item for each."""
    gap = np.full((1, 2), np.nan)
    return np.concatenate([gap[:0], *(part for line in lines for part in (np.asarray(line, float), gap))])


def _ink(colour: str, alpha: int = 255) -> QColor:
    ink = QColor(colour)
    ink.setAlpha(alpha)
    return ink


def _columns(points: ArrayLike) -> Floats:
    return np.array(np.asarray(points, float).reshape(-1, 2).T, order="C")


class _CurveItem(pg.PlotCurveItem):
    def paint(self, painter: QPainter, option: object, widget: object) -> None:
        if widget is not None:
            super().paint(painter, option, widget)
            return
        # In a file. Many programs that open an SVG would stretch the pen along with the axes.
        path, pen = painter.transform().map(self.getPath()), QPen(self.opts["pen"])
        pen.setCosmetic(False)
        pen.setWidthF(pen.widthF() or 1)
        painter.resetTransform()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.strokePath(path, pen)


class ChartLayer:
    """What is asked for within `redrawing` replaces what was there. Sizes and widths are in pixels."""

    def __init__(self, box: pg.ViewBox, depth: int) -> None:
        self._box, self._depth = box, depth
        self._items: dict[object, list[Any]] = defaultdict(list)
        self._used: dict[object, int] = defaultdict(int)
        self._given: dict[int, tuple[Floats, object]] = {}  # what each item shows, by its id
        self._font, self._pixel_ratio = QFont(), 1.0

    @contextmanager
    def redrawing(self, font: QFont, pixel_ratio: float) -> Iterator[None]:
        self._font, self._pixel_ratio = font, pixel_ratio
        self._used.clear()
        yield
        for kind, items in self._items.items():
            for number, item in enumerate(items):
                item.setVisible(number < self._used[kind])

    def curve(
        self, points: ArrayLike, colour: str, width: float = 1, style: Qt.PenStyle = Qt.PenStyle.SolidLine
    ) -> None:
        """It breaks at a point that is not finite. A width of 0 is the thinnest, and by far the quickest."""
        item, columns = self._next(_CurveItem), _columns(points)
        if self._is_new(item, columns, (colour, width, style, self._pixel_ratio)):
            pen = QPen(QColor(colour), width * self._pixel_ratio, style, Qt.PenCapStyle.FlatCap)
            pen.setCosmetic(True)
            columns = columns if np.isfinite(columns).all(axis=0).any() else columns[:, :0]
            item.setData(*columns, pen=pen, connect="finite", antialias=True)

    def area(self, points: ArrayLike, colour: str, alpha: int) -> None:
        """Between a curve and zero."""
        item, columns = self._next(pg.PlotCurveItem), _columns(points)
        if self._is_new(item, columns, (colour, alpha)):
            item.setData(*columns, pen=None, fillLevel=0, brush=_ink(colour, alpha))

    def dots(
        self, points: ArrayLike, colour: str | list[str], size: float, alpha: int = 255, symbol: str = "o"
    ) -> None:
        """In one colour, or each in its own."""
        item, columns = self._next(pg.ScatterPlotItem), _columns(points)
        if self._is_new(item, columns, (colour, size, alpha, symbol)):
            names = [colour] if isinstance(colour, str) else colour
            brushes = {name: QBrush(_ink(name, alpha)) for name in set(names)}  # pyqtgraph draws each once
            brush = brushes[names[0]] if len(brushes) == 1 else [brushes[name] for name in names]
            self._scatter(item, columns, symbol, size, QPen(Qt.PenStyle.NoPen), brush)

    def rings(self, points: ArrayLike, colour: str, size: float, width: float) -> None:
        item, columns = self._next(pg.ScatterPlotItem), _columns(points)
        if self._is_new(item, columns, (colour, size, width)):
            size /= RING_SHARE
            self._scatter(item, columns, _RING, size, QPen(QColor(colour), width / size), QBrush())

    def boxes(self, corners: ArrayLike, colour: str, alpha: int = 255) -> None:
        """Each row is x and y of one corner, and then of the opposite one."""
        if len(rows := np.asarray(corners, float).reshape(-1, 4)):
            item = self._next(_new_bars)
            if self._is_new(item, rows, (colour, alpha)):
                x0, y0, x1, y1 = rows.T
                item.setOpts(x0=x0, y0=y0, x1=x1, y1=y1, brush=_ink(colour, alpha))

    def text(
        self,
        text: str,
        at: tuple[float, float],
        colour: str,
        anchor: tuple[float, float] = (0, 0.5),
        *,
        font: QFont | None = None,
        upright: bool = False,
        tip: str = "",
    ) -> QRectF:
        """Never read as HTML, as pyqtgraph's own labels are. For a layer that counts in pixels.

        `anchor` is the point of the text that lies at `at`, in shares of its width and height.
        """
        item = self._next(QGraphicsSimpleTextItem)
        item.setFont(font or self._font)
        item.setText(text)
        item.setBrush(QColor(colour))
        item.setToolTip(tip)
        size = item.boundingRect().size()
        shift = round(-anchor[0] * size.width()), round(-anchor[1] * size.height())
        item.setTransform(QTransform().rotate(-90 * upright).translate(*shift))
        item.setPos(round(at[0]), round(at[1]))
        return QRectF(item.mapRectToParent(item.boundingRect()))

    @staticmethod
    def _scatter(item: Any, columns: Floats, symbol: object, size: float, pen: QPen, brush: object) -> None:
        known = np.isfinite(columns).all(axis=0)
        x, y = columns[:, known]
        brush = list(compress(brush, np.ravel(known))) if isinstance(brush, list) else brush
        item.setData(x=x, y=y, symbol=symbol, size=size, pen=pen, brush=brush, antialias=True)

    def _next(self, kind: Callable[[], Any]) -> Any:
        items, number = self._items[kind], self._used[kind]
        if number == len(items):
            items.append(kind())
            self._box.addItem(items[-1], ignoreBounds=True)
        items[number].setZValue(1000 * self._depth + sum(self._used.values()))
        self._used[kind] += 1
        return items[number]

    def _is_new(self, item: object, values: Floats, look: object) -> bool:
        before, self._given[id(item)] = self._given.get(id(item)), (values, look)
        return before is None or before[1] != look or not np.array_equal(before[0], values, equal_nan=True)


def _new_bars() -> pg.BarGraphItem:
    return pg.BarGraphItem(x0=[0], y0=[0], x1=[0], y1=[0], pen=QPen(Qt.PenStyle.NoPen))
