"""The plots and the chosen specimen, in the canvas's place."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QLayout, QStackedWidget, QWidget

from homolog.tasks.shapes import ShapeAnalysis
from homolog_gui.panels.shapes.colouring import Colouring
from homolog_gui.panels.shapes.plots import ComponentPlot, ScatterPlot, axis_title
from homolog_gui.state.chart_saving import offer_chart_saving
from homolog_gui.state.specimen_view import SpecimenView
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts
from homolog_gui.widgets.choice import Choice

OFFERED_COMPONENTS = 12
MAGNIFICATIONS = (1, 2, 3, 5)


def _card(heading: QLayout | None, body: QWidget) -> QFrame:
    card = QFrame()
    card.setProperty("role", "card")
    layout = parts.column(margin=4 if heading else 9, spacing=4)
    if heading:
        heading.setContentsMargins(8, 4, 4, 0)
        layout.addLayout(heading)
    layout.addWidget(body, 1)
    card.setLayout(layout)
    return card


class ShapesBoard(QStackedWidget):
    editing_requested = Signal()
    exclusion_requested = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.components, self.scatter, self.specimen = ComponentPlot(), ScatterPlot(), SpecimenView(workspace)
        self.across, self.up = Choice("Horizontal axis", {}), Choice("Vertical axis", {})
        self.magnify = Choice("Magnify the grids' change", {str(n): f"Grids ×{n}" for n in MAGNIFICATIONS})
        for choice in (self.across, self.up, self.magnify):
            choice.setMinimumContentsLength(7 if choice is self.magnify else 9)
            choice.setToolTip(choice.accessibleName())
            choice.activated.connect(self._show_axes)
        self.edit = parts.button(
            "Edit", self.editing_requested.emit, icon="pencil-outline", tip="Open it in Label"
        )
        tip = "Exclude this specimen from shapes, training and exports"
        self.exclude = parts.tool_button("cancel", tip, self.exclusion_requested.emit)
        self.specimen.editing_requested.connect(self.editing_requested)
        self.verdict = parts.ElidedLabel("", "muted")
        title = parts.row(
            parts.ElidedLabel("Principal components", "heading"), self.across, self.up, self.magnify
        )
        title.setStretch(0, 1)
        about = parts.row(self.verdict, self.exclude, self.edit)
        about.setStretch(0, 1)
        right = parts.column(
            _card(None, self.scatter),
            _card(about, self.specimen),
        )
        right.setStretch(0, 1)
        right.setStretch(1, 1)
        layout = parts.row(_card(title, self.components), right, margin=8, spacing=8)
        layout.setStretch(0, 9)
        layout.setStretch(1, 5)
        self.notice = parts.label("", "muted")
        self.notice.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.notice.setMargin(80)
        self.addWidget(self.notice)
        self.addWidget(parts.holder(layout))
        offer_chart_saving(workspace, self)

    def show_notice(self, text: str) -> None:
        self.notice.setText(text)
        self.setCurrentIndex(0)

    def show_analysis(
        self, analysis: ShapeAnalysis, colouring: Colouring, edges: tuple[tuple[str, str], ...]
    ) -> None:
        count = min(len(analysis.explained), OFFERED_COMPONENTS)
        for usual, choice in enumerate((self.across, self.up)):
            before = choice.currentIndex()
            choice.set_titles({str(each): axis_title(analysis, each) for each in range(count)})
            choice.setCurrentIndex(before if 0 <= before < count else usual)
            choice.setEnabled(count > 1)
        for figure in (self.components, self.scatter):
            figure.show_analysis(analysis, colouring, edges)
        self._show_axes()
        self.setCurrentIndex(1)

    def select(self, analysis: ShapeAnalysis, row: int | None) -> None:
        self.exclude.setEnabled(row is not None)
        self.components.select(row)
        self.scatter.select(row)
        if row is None:
            self.verdict.setText("Not in the analysis")
        else:
            moves = ((analysis.aligned[row] - analysis.mean) ** 2).sum(axis=1)
            self.verdict.setText(f"Most unusual: {analysis.names[int(moves.argmax())]}")

    def _show_axes(self) -> None:
        axes = int(self.across.value() or 0), int(self.up.value() or 1)
        self.components.show_axes(axes, int(self.magnify.value()))
