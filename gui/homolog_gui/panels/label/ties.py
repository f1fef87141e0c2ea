"""The list of tie points on screen, with how well each link agrees with the others."""

import numpy as np
from PySide6.QtCore import QModelIndex, QRect, Qt
from PySide6.QtGui import QPainter, QShowEvent

from homolog.project.measures import length_text
from homolog.project.tie_owners import as_paired
from homolog.reports.links import labelled_links
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts, theme
from homolog_gui.widgets.rows import RowList, draw_text

OUTLIER_FACTOR = 3
KEY = "Distances are from an affine map of the other links. Align uses its own warp."


class TieList(RowList):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(23)
        self._document, self._canvas = workspace.document, workspace.canvas
        self._names: list[str] = []
        self._linked: set[str] = set()
        self._residuals: dict[str, float] = {}
        self._too_far = 0.0
        self.key = parts.label(KEY, "muted")  # for the panel to place
        self.empty_text = "No tie points here yet."
        self.setSelectionMode(RowList.SelectionMode.SingleSelection)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAccessibleName("Tie points")
        self.setMinimumHeight(96)
        self.clicked.connect(self._on_clicked)
        self._document.project_changed.connect(self._reload)
        self._document.view_changed.connect(self._reload)
        self._document.selection_changed.connect(self._follow_selection)

    def text(self, row: int) -> str:
        return self._names[row]

    def tip(self, row: int) -> str:
        if self.text(row) not in self._residuals:
            return self.text(row)
        return f"{self.text(row)} is {self.note(row)} from where an affine map of the other links puts it."

    def note(self, row: int) -> str:
        name = self.text(row)
        if name in self._residuals:
            return length_text(
                self._residuals[name], self._document.project.scale(self._document.view[-1].image)
            )
        return "linked" if name in self._linked else "no partner" if len(self._document.view) == 2 else ""

    def draw_row(self, painter: QPainter, area: QRect, row: int) -> None:
        colours = theme.colours()
        stands_out = self._residuals.get(self.text(row), 0) > self._too_far
        draw_text(painter, area.adjusted(12, 0, -100, 0), self.text(row), colours.text)
        note_area = area.adjusted(area.width() - 90, 0, 0, 0)
        draw_text(
            painter,
            note_area,
            self.note(row),
            colours.warning if stands_out else colours.muted,
            bold=stands_out,
        )

    def showEvent(self, event: QShowEvent) -> None:
        self._reload()

    def _reload(self) -> None:
        if not self.isVisible():
            return
        project, pair = self._document.project, self._document.pair
        view = self._document.view
        shown = as_paired(project, view) if pair else [project.instances[key] for key in view]
        sides = [each.labels for each in shown]
        landmarks = set(project.names)
        links = labelled_links(project.instances[pair.a], project.instances[pair.b]).links if pair else ()
        self._linked = {link.name_a for link in links}
        self._residuals = {link.name_a: link.error for link in links if link.error is not None}
        self.key.setVisible(bool(self._residuals))
        if self._residuals:
            self._too_far = max(OUTLIER_FACTOR * float(np.median(list(self._residuals.values()))), 1)
        names = list(dict.fromkeys(name for side in sides for name in side if name not in landmarks))
        if names != self._names:
            self._names = names
            self.set_count(len(names))
        self._follow_selection()
        self.repaint_rows()

    def _follow_selection(self) -> None:
        name = self._document.keypoint
        self.setCurrentIndex(self.index(self._names.index(name)) if name in self._names else QModelIndex())

    def _on_clicked(self, index: QModelIndex) -> None:
        document, name = self._document, self.text(index.row())
        here = document.instance is not None and name in document.instance.labels
        document.select(name, document.side if here else 1 - document.side, centre=True)
        self._canvas.setFocus()
