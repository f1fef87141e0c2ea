"""A scrolling grid of tiles whose cost depends on the page, not on how many there are."""

import math

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame

GAP = 5
FEW_PAGES = 3
SEEN_SHARE = 0.8  # of a tile's height that must show for it to count as on the page


class TileGrid(QAbstractScrollArea):
    """Whole rows fill the page. Tiles grow or shrink a little if that saves one of a few pages."""

    def __init__(self) -> None:
        super().__init__()
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.count, self.columns, self.rows = 0, 1, 1
        self.tile, self._left = (1, 1), GAP
        self._widths, self._aspect = (88, 104, 200), 1.0

    def set_shape(self, count: int, widths: tuple[int, int, int], aspect: float) -> None:
        """`widths` are a tile's least, usual and greatest."""
        self.count, self._widths, self._aspect = count, widths, aspect
        self._lay_out()

    def set_count(self, count: int) -> None:
        """More tiles are on their way, so they take their usual size and keep it."""
        self.set_shape(count, (self._widths[1],) * 3, self._aspect)

    def box(self, index: int) -> QRectF:
        row, column = divmod(index, self.columns)
        width, height = self.tile
        top = GAP + row * (height + GAP) - self.verticalScrollBar().value()
        return QRectF(self._left + column * (width + GAP), top, width, height)

    def index_at(self, point: QPointF) -> int | None:
        return next((index for index in self.page(0) if self.box(index).contains(point)), None)

    def page(self, share: float = SEEN_SHARE) -> range:
        """The tiles of which more than this share of the height shows."""
        top, height = self.verticalScrollBar().value() - GAP, self.tile[1]
        first = math.ceil((top - (1 - share) * height) / (height + GAP))
        last = math.floor((top + self.viewport().height() - share * height) / (height + GAP))
        return range(max(first, 0) * self.columns, min((last + 1) * self.columns, self.count))

    def scroll_to(self, index: int) -> None:
        self.verticalScrollBar().setValue(index // self.columns * (self.tile[1] + GAP))

    def _lay_out(self) -> None:
        first = self.page().start
        width, height = max(self.viewport().width() - GAP, 40), max(self.viewport().height() - GAP, 40)

        def shape(columns: int) -> tuple[int, int]:
            return columns, max(round(height / (width / columns / self._aspect)), 1)

        most, usual, fewest = (max(width // (each + GAP), 1) for each in self._widths)
        shapes = [shape(columns) for columns in range(fewest, most + 1)]
        pages = [math.ceil(self.count / math.prod(each)) for each in shapes]
        self.columns, self.rows = shapes[pages.index(min(pages))] if min(pages) <= FEW_PAGES else shape(usual)
        # Even sides put the middle of a tile between pixels, where a marker's stamp has its own.
        self.tile = ((width // self.columns - GAP) // 2 * 2, (height // self.rows - GAP) // 2 * 2)
        self._left = GAP + (width - self.columns * (self.tile[0] + GAP)) // 2
        bar, pitch = self.verticalScrollBar(), self.tile[1] + GAP
        bar.setRange(0, max(math.ceil(self.count / self.columns) - self.rows, 0) * pitch)
        bar.setPageStep(self.rows * pitch)
        bar.setSingleStep(max(pitch // 3, 1))  # a notch of the wheel is three steps, and so one row
        self.scroll_to(first)
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        self.viewport().update()
