"""The images of the series, each with its quality and its residual."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QPainter

from homolog.reports.series import Standing
from homolog_gui.panels.series.keeper import SeriesKeeper
from homolog_gui.widgets import theme
from homolog_gui.widgets.rows import RowList, draw_text

SIGNS = {
    "reference": ("anchor", "accent"),
    "good": ("check-circle", "good"),
    "check": ("alert-circle", "warning"),
    "not aligned": ("close-circle", "warning"),
    "waiting": ("circle-outline", "disabled"),
}
RESIDUAL = "The residual is the median distance from a tie point to where the warp of the others puts it."


class SeriesList(RowList):
    def __init__(self, keeper: SeriesKeeper) -> None:
        super().__init__(42)
        self._keeper = keeper
        self.places: list[int] = []  # of each row, in the series
        self._standings: dict[int, Standing] = {}
        self._signs = {name: theme.icon(*look) for name, look in SIGNS.items()}
        self.empty_text = "Drop two or more images here: sections, or rounds of staining."
        self.setSelectionMode(RowList.SelectionMode.SingleSelection)
        self.setAccessibleName("The images of the series")
        self.setMinimumHeight(130)

    def fill(self, worst_first: bool) -> None:
        series, fitted = self._keeper.series, self._keeper.fitted
        self._standings = {each.place: each for each in fitted.standings} if fitted else {}
        count = len(series.order) if series else 0
        places = list(self._standings if worst_first and fitted else range(count))
        if places != self.places:
            self.places = places
            self.set_count(count)
        self.repaint_rows()

    def quality(self, row: int) -> str:
        series, standing = self._keeper.series, self._standings.get(self.places[row])
        if series and series.order[self.places[row]] == series.reference:
            return "reference"
        return standing.quality if standing and (standing.remark or standing.quality == "good") else "waiting"

    def text(self, row: int) -> str:
        return self._keeper.series.order[self.places[row]].title if self._keeper.series else ""

    def note(self, row: int) -> str:
        fitted, standing = self._keeper.fitted, self._standings.get(self.places[row])
        return fitted.length_text(standing) if fitted and standing else ""

    def describe(self, row: int) -> str:
        quality, fitted = self.quality(row), self._keeper.fitted
        if quality == "waiting":
            return "Aligning…" if self._keeper.is_searching else "Not aligned yet"
        route = fitted.route_text(self.places[row]) if fitted else ""
        return " · ".join(filter(None, [quality.capitalize(), route]))

    def tip(self, row: int) -> str:
        standing = self._standings.get(self.places[row])
        lines = self.text(row), self.describe(row), standing and standing.remark, self.note(row) and RESIDUAL
        return "\n".join(filter(None, lines))

    def draw_row(self, painter: QPainter, area: QRect, row: int) -> None:
        colours, quality = theme.colours(), self.quality(row)
        is_bad = quality in ("check", "not aligned")
        self._signs[quality].paint(painter, QRect(area.left() + 9, area.top() + 13, 16, 16))
        line = QRect(area.left() + 34, area.top() + 3, area.width() - 42, 18)
        room = painter.fontMetrics().horizontalAdvance(self.note(row)) + 8
        draw_text(
            painter, line.adjusted(0, 0, -room, 0), f"{self.places[row] + 1}  {self.text(row)}", colours.text
        )
        painter.drawText(line, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, self.note(row))
        draw_text(
            painter, line.translated(0, 18), self.describe(row), colours.warning if is_bad else colours.muted
        )
