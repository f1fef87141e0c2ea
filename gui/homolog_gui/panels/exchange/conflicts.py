"""Where the project and the file disagree."""

import heapq
import math
from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHeaderView, QLineEdit, QRadioButton, QTreeWidget, QTreeWidgetItem, QWidget

from homolog.project import Keypoint
from homolog.project.differences import Difference
from homolog.project.merging import Conflict
from homolog_gui.widgets import parts

MOST_LISTED, ROWS_IN_VIEW = 300, 4


def _distance(conflict: Conflict) -> float:
    return math.dist(conflict.ours[:2], conflict.theirs[:2])


def _position(point: Keypoint) -> str:
    return f"{point.x:.1f}, {point.y:.1f}{'' if point.visible else ', occluded'}"


class Disagreements(QWidget):
    """A table of what differs, and the choice of the side that wins."""

    def __init__(self, titles: Sequence[str]) -> None:
        super().__init__()
        self._rows: list[Sequence[str]] = []
        self.heading = parts.label(role="warning", wrap=False)
        self.keep = QRadioButton("Keep the project's")
        self.keep.setChecked(True)
        self.take = QRadioButton("Take the file's")
        self.table = QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setHeaderLabels(titles)
        self.table.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self._choices = parts.row(self.heading, None, self.keep, self.take, spacing=14)
        self._column = parts.column(self._choices, self.table)
        self.setLayout(self._column)
        self.hide()

    def _list(self, rows: list[Sequence[str]], total: int, noun: str) -> None:
        self.setVisible(total > 0)
        self.heading.setText(parts.count(total, noun) + f" ({len(rows):,} are listed)" * (total > len(rows)))
        if rows != self._rows:
            self._rows = rows
            self.table.clear()
            for row in rows:
                item = QTreeWidgetItem(self.table, [" ".join(text.split()) for text in row])
                for column, text in enumerate(row):
                    item.setToolTip(column, parts.tooltip(text))
            shown = min(len(rows), ROWS_IN_VIEW) * self.table.sizeHintForRow(0)
            self.table.setFixedHeight(self.table.header().sizeHint().height() + shown + 8)


class Conflicts(Disagreements):
    """Of labels, the largest first, and then of curves."""

    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__(["Image", "Keypoint", "In the project", "In the file", "Apart"])
        self._listed: list[Conflict] = []
        self.both = QRadioButton("Keep both")
        self.both.setToolTip("The project's stay in use, and the file's become replicates")
        self.observer = QLineEdit()
        self.observer.setAccessibleName("The file's observer")
        self.observer.setToolTip("The observer of the file's points, where it does not name one itself")
        self._choices.addWidget(self.both)
        whose = parts.holder(
            parts.row(None, parts.label("The file's were placed by", wrap=False), self.observer)
        )
        self._column.insertWidget(1, whose)
        whose.hide()
        self.both.toggled.connect(whose.setVisible)
        self.table.currentItemChanged.connect(self._announce)

    def set_conflicts(self, conflicts: Sequence[Conflict], curves: Sequence[Difference]) -> None:
        self._listed = heapq.nlargest(MOST_LISTED, conflicts, key=_distance)
        rows: list[Sequence[str]] = [
            (
                each.key.title,
                each.name,
                _position(each.ours),
                _position(each.theirs),
                f"{_distance(each):.1f} px",
            )
            for each in self._listed
        ]
        self._list([*rows, *curves[:MOST_LISTED]], len(conflicts) + len(curves), "conflict")

    def _announce(self, item: QTreeWidgetItem | None) -> None:
        if item is not None and (row := self.table.indexOfTopLevelItem(item)) < len(self._listed):
            self.chosen.emit(self._listed[row])


class Details(Disagreements):
    """Scales, IDs and the like. Better labels need not come with better ones, so they are chosen apart."""

    def __init__(self) -> None:
        super().__init__(["Of", "Detail", "In the project", "In the file"])

    def set_differences(self, differences: Sequence[Difference]) -> None:
        self._list(list(differences[:MOST_LISTED]), len(differences), "differing detail")
