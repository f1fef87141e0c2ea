"""One comparison's verdict, figures, plots and tables, in the canvas's place."""

import math
from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLayout, QStackedWidget

from homolog.reports.agreement import main_figures
from homolog.tasks.agreement.study import Compared, StudyAgreement
from homolog.training.placing_report import Length
from homolog_gui.panels.agreement.plots import BiasPlot, JoinedPlot
from homolog_gui.state.chart_saving import offer_chart_saving
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts
from homolog_gui.widgets.table import Column, SortableTable, TableRow

FIGURE_TIPS = (
    "The mean distance between the two placings of a point",
    "The share of the variation in shape that lies between specimens. 1 is no measurement error.",
    "The second placing's shape variance over the first's. Under 100%, differences are shrunk.",
    "The Procrustes distance between the two mean shapes",
)
LANDMARK_COLUMNS = (
    Column("Landmark"),
    Column("Mean", 78, "{!s}", tip="The mean error"),
    Column("Median", 78, "{!s}"),
    Column("Bias", 78, "{!s}", tip="The part of the error that always goes the same way"),
    Column("Repeatability", 108, "{:.2f}"),
)
ANOVA_COLUMNS = (
    Column("Effect"),
    Column("df", 50, "{:,}"),
    Column("SS", 74, "{:.3g}"),
    Column("MS", 74, "{:.3g}"),
    Column("R²", 56, "{:.3f}", tip="The share of the total sum of squares"),
    Column("F", 58, "{:,.1f}", tip="Over the residual's mean square"),
)
TABLE_HEIGHT = 150


def _card(layout: QLayout) -> QFrame:
    card = QFrame()
    card.setProperty("role", "card")
    card.setLayout(layout)
    return card


def _known(value: float | None) -> float | None:
    return value if value is not None and math.isfinite(value) else None


class AgreementBoard(QStackedWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.headline, self.meaning = parts.label("", "title"), parts.label("", "muted")
        self.advice = parts.label()
        roles: tuple[parts.Role, ...] = ("muted", "title", "muted")
        self.figures = [[parts.label("", role, wrap=False) for role in roles] for _ in FIGURE_TIPS]
        self.bias, self.components = BiasPlot(), JoinedPlot()
        self.landmarks = SortableTable("Landmarks by error", LANDMARK_COLUMNS)
        self.anova, self.anova_title = (
            SortableTable("Procrustes ANOVA", ANOVA_COLUMNS),
            parts.ElidedLabel("", "heading"),
        )
        self.notice = parts.label("", "muted")
        self.notice.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.notice.setMargin(120)
        self.addWidget(self.notice)
        self.addWidget(parts.holder(self._layout()))
        self.landmarks.hovered.connect(self.bias.select)
        self.landmarks.chosen.connect(self.bias.select)
        offer_chart_saving(workspace, self)

    def _layout(self) -> QLayout:
        for labels, tip in zip(self.figures, FIGURE_TIPS, strict=True):
            for each, text in zip(labels, (tip, tip, "The 95% interval"), strict=True):
                each.setToolTip(parts.tooltip(text))
        tiles = parts.row(*(parts.column(*each, None, spacing=1) for each in self.figures), spacing=18)
        words = parts.column(self.headline, self.meaning, self.advice, None, spacing=3)
        top = parts.row(words, tiles, margin=12, spacing=24)
        top.setStretch(0, 1)
        self.landmarks.setMinimumHeight(TABLE_HEIGHT)
        anova = parts.column(self.anova_title, self.anova, spacing=4)
        halves = []
        for plot, table in ((self.bias, parts.column(self.landmarks)), (self.components, anova)):
            half = parts.column(_card(parts.column(plot, margin=8)), table)
            half.setStretch(0, 2)
            half.setStretch(1, 1)
            halves.append(half)
        self.anova.setMinimumHeight(TABLE_HEIGHT - self.anova_title.sizeHint().height() - 4)
        below = parts.row(*halves, spacing=8)
        below.setStretch(0, 1)
        below.setStretch(1, 1)
        layout = parts.column(_card(top), below, margin=8)
        layout.setStretch(1, 1)
        return layout

    def show_notice(self, text: str) -> None:
        self.notice.setText(text)
        self.setCurrentIndex(0)

    def show_compared(
        self, study: StudyAgreement, compared: Compared, edges: Sequence[tuple[str, str]]
    ) -> None:
        verdict, agreement = study.verdict(compared), compared.agreement
        self.headline.setText(verdict.headline)
        self.meaning.setText(verdict.meaning)
        self.advice.setText(verdict.advice)
        parts.set_role(self.advice, "good" if verdict.grade == "good" else "warning")
        for labels, texts in zip(self.figures, main_figures(agreement), strict=True):
            for label, text in zip(labels, texts, strict=True):
                label.setText(text)
        self.bias.show_compared(compared, edges)
        self.components.show_compared(compared)
        rows = []
        for name, each in agreement.worst_first():
            lengths = (
                e if e is None else Length(e, agreement.unit) for e in (each.mean, each.median, each.bias)
            )
            rows.append(TableRow(name, (name, *lengths, _known(each.repeatability))))
        self.landmarks.set_rows(rows)
        self.anova.set_rows([TableRow(row.effect, row) for row in study.anova(compared).rows])
        whole = study.replication if compared.kind == "people" else None
        self.anova_title.setText(
            f"Procrustes ANOVA of all {whole.labellings:,} placings of {whole.specimens:,} specimens"
            if whole
            else f"Procrustes ANOVA of {len(agreement.shape.specimens):,} specimens"
        )
        self.setCurrentIndex(1)
