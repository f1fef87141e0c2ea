"""The side panel of the Shapes view: what is analysed, the specimens by distance, and the exports."""

from collections.abc import Callable, Generator
from dataclasses import replace
from functools import partial
from math import isfinite
from pathlib import Path
from typing import Any

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QMenu

from homolog.errors import InputError
from homolog.project import Project
from homolog.project.groups import column_cells, folders, group_column
from homolog.project.specimen_table import EXCLUDED, YES, with_cells
from homolog.project.study import specimen_columns
from homolog.reports.shapes import write_aligned, write_scores
from homolog.tasks.shapes import ShapeAnalysis, analysis_steps
from homolog_gui.panels.shapes.board import ShapesBoard
from homolog_gui.panels.shapes.colouring import Colouring
from homolog_gui.panels.shapes.figure import ShapesFigure
from homolog_gui.state.history import Change
from homolog_gui.state.outputs import RESULT, one_step, save, save_at_once
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts
from homolog_gui.widgets.choice import Choice
from homolog_gui.widgets.step_panel import StepPanel
from homolog_gui.widgets.table import Column, SortableTable, TableRow

COLOURINGS = {"": "Nothing", "folder": "Folder", "size": "Centroid size"}
FROM_TABLE, COLUMN = "table", "column:"
ANALYSED_PARTS = ("instances", "names", "curves", "scales", "skeleton")


def _check_box(text: str, checked: bool, tip: str) -> QCheckBox:
    box = QCheckBox(text)
    box.setChecked(checked)
    box.setToolTip(tip)
    return box


def _with_rows(
    steps: Generator[Any, None, ShapeAnalysis],
) -> Generator[Any, None, tuple[ShapeAnalysis, list[TableRow]]]:
    """The analysis and its table, the farthest specimen first."""
    analysis = yield from steps
    sizes = [size if isfinite(size) else None for size in analysis.centroid_sizes.tolist()]
    return analysis, [
        TableRow(
            row,
            (analysis.specimens[row].title, analysis.distances[row], sizes[row]),
            bool(analysis.outliers[row]),
        )
        for row in analysis.distances.argsort()[::-1].tolist()
    ]


class ShapesPanel(StepPanel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._document = workspace, workspace.document
        self.analysis: ShapeAnalysis | None = None
        self._is_stale = self._are_colours_stale = True
        self._chosen_colouring: str | None = None
        self.centre = self.plots = ShapesBoard(workspace)
        self.summary, self.notes = parts.label("", "muted"), parts.label("", "warning")
        self.reflect = _check_box("Reflect mirror images", False, "Such as left wings among right ones")
        self.curves = _check_box("Include curves", True, "As evenly spaced semilandmarks")
        self.slide = _check_box("Slide", True, "Slide the semilandmarks to the least bending energy")
        self.colour = Choice("Colour by", {})
        tip = "The Procrustes distance from the mean shape. Outliers are in orange."
        columns = [
            Column("Specimen"),
            Column("Distance", 74, "{:.4f}", tip=tip),
            Column("Size", 62, "{:.4g}", tip="Centroid size"),
        ]
        self.table = SortableTable("Specimens by distance", columns)
        self.table.setMinimumHeight(130)
        self.heading = parts.label("", "heading")
        self.export = parts.button("Export", icon="export-variant")
        self.export.setMenu(self._export_menu())
        colour = parts.row(parts.label("Colour by", wrap=False), self.colour)
        colour.setStretch(1, 1)
        options = parts.column(self.reflect, parts.row(self.curves, self.slide, None, spacing=14), spacing=5)
        items = self.summary, options, colour, self.notes, self.heading, self.table, self.export
        layout = parts.column(*items, margin=parts.PANEL_MARGIN)
        layout.setStretch(items.index(self.table), 1)
        self.setLayout(layout)
        for box in (self.reflect, self.curves, self.slide):
            box.toggled.connect(self._analyse)
        for figure in (self.plots.components, self.plots.scatter):
            figure.picked.connect(self._open)
            figure.opened.connect(self._edit)
        self.table.chosen.connect(self._open)
        self.table.doubleClicked.connect(self._edit)
        self.plots.editing_requested.connect(self._edit)
        self.plots.exclusion_requested.connect(self._exclude)
        self.colour.activated.connect(self._on_colour_chosen)
        self._document.opened.connect(self._on_opened)
        self._document.project_changed.connect(self._on_project_changed)
        self._document.selection_changed.connect(self._show_selection)
        self._show_nothing("")

    def _export_menu(self) -> QMenu:
        menu = QMenu(self.export)
        menu.addAction("Sizes, distances and scores…", partial(self._save_table, "shapes.csv", write_scores))
        menu.addAction("Aligned coordinates…", partial(self._save_table, "aligned.csv", write_aligned))
        menu.addSeparator()
        menu.addAction(
            "Plot of the components…", partial(self._save_plot, "components.png", self.plots.components)
        )
        menu.addAction("Procrustes scatter…", partial(self._save_plot, "scatter.png", self.plots.scatter))
        return menu

    # The analysis

    def showEvent(self, event: QShowEvent) -> None:
        if self._is_stale:
            self._analyse()
        elif self._are_colours_stale:
            self._show_plots()

    def _on_opened(self) -> None:
        self._chosen_colouring = None
        self._show_nothing("")

    def _on_project_changed(self, change: Change) -> None:
        if change.labels_changed or not change.parts.keys().isdisjoint(ANALYSED_PARTS):
            self._is_stale = True
            if self.isVisible():
                self._analyse()
        elif "table_columns" in change.parts or any(
            a.specimen != b.specimen for a, b in change.edited.values()
        ):
            self._are_colours_stale = True
            if self.isVisible():
                self._show_plots()

    def _analyse(self) -> None:
        project, self._is_stale = self._document.project, True
        self.curves.setVisible(bool(project.curves))
        self.slide.setVisible(bool(project.curves))
        self.slide.setEnabled(self.curves.isChecked())
        self.export.setEnabled(False)
        if self.analysis is None:
            self.plots.show_notice("Superimposing the specimens…")
        steps = analysis_steps(
            project,
            reflect=self.reflect.isChecked(),
            curves=self.curves.isChecked(),
            slide=self.slide.isChecked(),
        )
        self._workspace.jobs.start(
            "Analysing shapes",
            _with_rows(steps),
            lane="shapes",
            owner=self,
            on_finished=partial(self._show, project),
            on_failed=self._on_failed,
        )

    def _on_failed(self, error: Exception) -> None:
        self._show_nothing(str(error))
        if not isinstance(error, InputError):
            self._document.report(error)

    def _show_nothing(self, reason: str) -> None:
        self.analysis = None
        self.plots.show_notice(reason)
        self.summary.setText("Procrustes analysis and principal components of the labelled specimens.")
        self.notes.hide()
        self.heading.setText("Farthest from the mean")
        self.table.set_rows([])
        self._offer_colourings()
        parts.disable_because(self.export, "There is no analysis yet.")

    def _show(self, project: Project, found: tuple[ShapeAnalysis, list[TableRow]]) -> None:
        (analysis, rows), waiting = found, self._workspace.progress.states["to check"]
        self.analysis, self._is_stale = analysis, project is not self._document.project
        unaccepted = [f"Suggestions on {parts.count(waiting, 'specimen')} count once accepted."] * bool(
            waiting
        )
        self.summary.setText(" ".join([analysis.summary, *unaccepted]))
        self.notes.setText("\n".join(analysis.notes))
        self.notes.setVisible(bool(analysis.notes))
        self.heading.setText(
            f"Farthest from the mean: {parts.count(int(analysis.outliers.sum()), 'outlier')}"
        )
        self.table.set_rows(rows)
        parts.disable_because(self.export, None)
        self._show_plots()

    def _show_plots(self) -> None:
        if analysis := self.analysis:
            self._are_colours_stale = False
            self._offer_colourings()
            colouring = replace(self._colouring(analysis), title=self.colour.currentText())
            self.plots.show_analysis(analysis, colouring, self._document.project.skeleton)
            self._show_selection()

    # The chosen specimen

    def _show_selection(self) -> None:
        if (analysis := self.analysis) and (instance := self._document.instance):
            row = analysis.specimens.index(instance.key) if instance.key in analysis.specimens else None
            self.plots.select(analysis, row)
            self.table.select(row)

    def _open(self, row: int) -> None:
        if self.analysis and (key := self.analysis.specimens[row]) in self._document.project.instances:
            self._document.go_to(key)

    def _edit(self) -> None:
        self._document.go_to_step("Label")

    def _exclude(self) -> None:
        if instance := self._document.instance:
            project = with_cells(self._document.project, [(instance.key, EXCLUDED, YES)])
            self._document.apply(f"Exclude {instance.key.title}", project)
            self._document.notify("Excluded. Give the reason, or include it again, under Images → Table.")

    # Colours

    def _offer_colourings(self) -> None:
        """Until the user chooses, the specimen table's groups colour the plots."""
        project = self._document.project
        offered = COLOURINGS | {COLUMN + title: title for title in specimen_columns(project)}
        usual = COLUMN + title if (title := group_column(project)) else "folder"
        self.colour.set_titles(offered | {FROM_TABLE: "Open the specimen table…"})
        chosen = self._chosen_colouring
        self.colour.set_value(chosen if chosen is not None and chosen in offered else usual)

    def _colouring(self, analysis: ShapeAnalysis) -> Colouring:
        chosen, keys = self.colour.value(), analysis.specimens
        if chosen.startswith(COLUMN):
            cells = column_cells(self._document.project, chosen.removeprefix(COLUMN))
            return Colouring.by([cells.get(key, "") for key in keys])
        if chosen:
            return Colouring.by(folders(keys) if chosen == "folder" else analysis.centroid_sizes)
        return Colouring.plain(len(keys))

    def _on_colour_chosen(self) -> None:
        if self.colour.value() == FROM_TABLE:
            self._offer_colourings()
            self._document.go_to_step("Images")
            self._document.show_tab("Table")
        else:
            self._chosen_colouring = self.colour.value()
            self._show_plots()

    # Exports

    def _save_table(self, name: str, write: Callable[[Path, ShapeAnalysis, Project], None]) -> None:
        if (analysis := self.analysis) and (
            path := self._workspace.ask_save_path("Export", name, "CSV table (*.csv)")
        ):
            save(self._workspace, path, one_step(write, path, analysis, self._document.project), RESULT)

    def _save_plot(self, name: str, figure: ShapesFigure) -> None:
        if path := self._workspace.ask_save_path("Export the plot", name, "Pictures (*.png *.svg)"):
            save_at_once(self._workspace, path, figure.save)
