"""Keypoints that the project and the file put in different places."""

import heapq
import math
from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHeaderView, QRadioButton, QTreeWidget, QTreeWidgetItem, QWidget

from homolog.project import Keypoint
from homolog.project.merging import Conflict
from homolog_gui.widgets import parts

MOST_LISTED = 300


def _distance(conflict: Conflict) -> float:
    return math.dist(conflict.ours[:2], conflict.theirs[:2])


def _position(point: Keypoint) -> str:
    return f"{point.x:.1f}, {point.y:.1f}{'' if point.visible else ', occluded'}"


class Conflicts(QWidget):
    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._listed: list[Conflict] = []
        self.heading = parts.label(role="warning", wrap=False)
        self.keep = QRadioButton("Keep the project's")
        self.keep.setChecked(True)
        self.take = QRadioButton("Take the file's")
        self.table = QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setFixedHeight(135)
        self.table.setHeaderLabels(["Image", "Keypoint", "In the project", "In the file", "Apart"])
        self.table.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.currentItemChanged.connect(self._announce)
        self.setLayout(
            parts.column(parts.row(self.heading, None, self.keep, self.take, spacing=14), self.table)
        )
        self.hide()

    def set_conflicts(self, conflicts: Sequence[Conflict]) -> None:
        self.setVisible(bool(conflicts))
        cut = f" (the {MOST_LISTED} largest are listed)" if len(conflicts) > MOST_LISTED else ""
        self.heading.setText(parts.count(len(conflicts), "conflict") + cut)
        listed = heapq.nlargest(MOST_LISTED, conflicts, key=_distance)
        if listed != self._listed:
            self._listed = listed
            self.table.clear()
            for conflict in listed:
                key, name, ours, theirs = conflict
                apart = f"{_distance(conflict):.1f} px"
                QTreeWidgetItem(self.table, [key.title, name, _position(ours), _position(theirs), apart])

    def _announce(self, item: QTreeWidgetItem | None) -> None:
        if item is not None:
            self.chosen.emit(self._listed[self.table.indexOfTopLevelItem(item)])
