"""The pair's links, the worst residual first."""

from PySide6.QtCore import QModelIndex, QRect, Qt
from PySide6.QtGui import QPainter

from homolog_gui.overlay import Overlay
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import theme
from homolog_gui.widgets.rows import RowList, draw_text


class LinkList(RowList):
    def __init__(self, workspace: Workspace, overlay: Overlay) -> None:
        super().__init__(23)
        self._document, self._canvas, self._overlay = workspace.document, workspace.canvas, overlay
        self.names: list[str] = []
        self._states: dict[str, str] = {}
        self.empty_text = "To link points yourself, click a spot in one image, then the same in the other."
        self.setSelectionMode(RowList.SelectionMode.SingleSelection)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAccessibleName("Links and their residuals")
        self.setMinimumHeight(92)
        self.clicked.connect(self._on_clicked)
        self._document.selection_changed.connect(self._follow_selection)

    def reload(self) -> None:
        document, residuals = self._document, self._overlay.residuals()
        self._states = {}
        if len(document.view) == 2:
            a, b = (
                {**each.suggestions, **each.labels}
                for each in map(document.project.instances.__getitem__, document.view)
            )
            for name in (name for name in a if name in b):
                sure = a[name].confidence or b[name].confidence
                self._states[name] = f"suggested, {min(sure, 0.99):.0%}" if sure else "linked"
        before, self.names = self.names, sorted(self._states, key=lambda name: -residuals.get(name, 0))
        if len(before) != len(self.names):
            self.set_count(len(self.names))
        self._follow_selection()
        self.repaint_rows()

    def text(self, row: int) -> str:
        return self.names[row]

    def tip(self, row: int) -> str:
        if self.text(row) not in self._overlay.residuals():
            return self.text(row)
        warp = "the warp of the other links" if self._overlay.kind == "smooth" else "the warp"
        return f"{self.text(row)} is {self.note(row)} from where {warp} puts it, in the fixed image."

    def note(self, row: int) -> str:
        residual = self._overlay.residuals().get(self.text(row))
        return "" if residual is None else f"{residual:.1f} px"

    def draw_row(self, painter: QPainter, area: QRect, row: int) -> None:
        colours, name, width = theme.colours(), self.text(row), area.width()
        draw_text(painter, area.adjusted(12, 0, -195, 0), name, colours.text)
        draw_text(painter, area.adjusted(width - 190, 0, -70, 0), self._states[name], colours.muted)
        is_stray = self._overlay.is_stray(name)
        colour = colours.warning if is_stray else colours.text
        draw_text(painter, area.adjusted(width - 66, 0, 0, 0), self.note(row), colour, bold=is_stray)

    def _follow_selection(self) -> None:
        name = self._document.keypoint
        self.setCurrentIndex(self.index(self.names.index(name)) if name in self.names else QModelIndex())

    def _on_clicked(self, index: QModelIndex) -> None:
        self._document.select(self.text(index.row()), centre=True)
        self._canvas.setFocus()
