"""The links of the pair on screen: their table, a close look at one, and the score against rotation."""

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from homolog.arrays import Floats
from homolog.geometry.warp import fit_matrix
from homolog.reports.links import Link, PairLinks, labelled_links
from homolog.training.placing_report import Length
from homolog_gui.panels.inspect.patches import RUNNERS_UP, PatchView, cut_patch
from homolog_gui.state.history import Change
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import theme
from homolog_gui.widgets.charts import Line, Plot
from homolog_gui.widgets.parts import row
from homolog_gui.widgets.table import Column, SortableTable, TableRow

COLUMNS = (
    Column("In A"),
    Column("In B"),
    Column("Result", 80),
    Column("Sure", 50, "{:.0f}%", bar=True, tip="The model's confidence in this answer"),
    Column(
        "Error",
        66,
        "{!s}",
        tip="From the model's choice to the labelled partner. For your own links, from "
        "where the best affine map puts the point.",
    ),
)
RESULTS = {
    "right": "✓ right",
    "wrong": "✕ wrong",
    "missed": "○ missed",
    "unmatched": "○ no match",
    "predicted": "predicted",
    "labelled": "your link",
}
PATCH_SHARE = 0.14  # of the size of B's keypoints, from a patch's centre to its edge
LEAST_PATCH_RADIUS = 12


class LinksTab(QWidget):
    changed = Signal()  # `found`

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.found: PairLinks | None = None
        self._document, self._canvas = workspace.document, workspace.canvas
        self._trainer = workspace.trainer
        self._threshold, self._hovered = 0.0, ""
        self.table, self.patches = SortableTable("Links", COLUMNS), PatchView()
        tip = "How well A fits B at each turn. Two peaks of nearly the same height mean an ambiguous pair."
        self.rotation = Plot("Score by rotation", "degrees clockwise", tip=tip)
        self.rotation.set_x_ticks([(angle, str(angle)) for angle in range(-180, 181, 90)])
        layout = row(self.table, self.patches, self.rotation, margin=8, spacing=10)
        for index, share in enumerate((44, 35, 21)):
            layout.setStretch(index, share)
        self.setLayout(layout)

        document = self._document
        document.project_changed.connect(self._on_project_changed)
        for signal in (document.view_changed, document.prediction_changed, document.step_changed):
            signal.connect(self.refresh)
        document.selection_changed.connect(self._show_selection)
        self._canvas.images_changed.connect(self._show_link)
        self._canvas.link_hovered.connect(self._on_hovered)
        self.table.hovered.connect(self._canvas.set_hovered_link)
        self.table.hovered.connect(self._on_hovered)
        self.table.chosen.connect(self._on_chosen)

    def set_threshold(self, threshold: float) -> None:
        self._threshold = threshold
        self._fill_table()

    def shown_links(self) -> list[Link]:
        links = self.found.links if self.found else ()
        return [link for link in links if link.confidence is None or link.confidence >= self._threshold]

    def refresh(self) -> None:
        document, prediction = self._document, self._document.prediction
        self.found, self._hovered = None, ""
        if document.step != "Inspect":
            self._canvas.set_candidates({})
            return
        if prediction is not None:
            self.found = prediction.found
        elif document.pair:
            self.found = labelled_links(*(document.project.instances[key] for key in document.view))
        self._fill_table()
        self._plot_rotation()
        self._show_selection()
        self.changed.emit()

    def _on_project_changed(self, change: Change) -> None:
        if any(change.touches(key) for key in self._document.view):
            self.refresh()

    def _fill_table(self) -> None:
        scale = self._document.project.scale(self.found.b.image) if self.found else None
        rows = [
            TableRow(
                a,
                (a, b, RESULTS[verdict], None if sure is None else 100 * sure, Length.of(error, scale)),
                verdict in ("wrong", "missed"),
            )
            for a, b, verdict, sure, error in self.shown_links()
        ]
        if self.found is None:
            notice = "Choose a pair to see its links."
        elif self.found.links:
            notice = "No link is that sure."
        elif self._trainer.model and self._document.prediction is None:
            notice = "The model's links will appear here."
        else:
            notice = "Place points on both images in the Label step."
        self.table.set_rows(rows, notice)

    def _plot_rotation(self) -> None:
        prediction = self._document.prediction
        is_searched = prediction is None or len(prediction.matches.angles) > 0  # found points are not
        self.rotation.setVisible(self._trainer.model is not None and is_searched)
        if prediction is None or not len(prediction.matches.angles):
            self.rotation.set_lines([])
            return
        matches = prediction.matches
        curve = list(zip(matches.angles.tolist(), matches.angle_scores.tolist(), strict=True))
        found = [
            (matches.rotation, float(score))
            for score in (matches.angle_scores.min(), matches.angle_scores.max())
        ]
        marker = Line(
            f"Found: {round(matches.rotation)}°", found, theme.SERIES[1], Qt.PenStyle.DotLine, dots=False
        )
        self.rotation.set_lines([Line("", curve, theme.SERIES[4], dots=False), marker])

    def _on_chosen(self, name: str) -> None:
        self._document.select(name, 0, centre=True)

    def _on_hovered(self, name: str | None) -> None:
        self._hovered = name or ""
        self._show_link()

    def _link(self, side: int, name: str | None) -> Link | None:
        links = self.found.links if self.found and name else ()
        return next((link for link in links if link[side] == name), None)

    def _selected(self) -> Link | None:
        return self._link(self._document.side, self._document.keypoint)

    def _show_selection(self) -> None:
        link = self._selected()
        self.table.select(link.name_a if link else None)
        self._show_link()

    def _show_link(self) -> None:
        link, found = self._link(0, self._hovered) or self._selected(), self.found
        picture_a, picture_b = (pane.picture for pane in self._canvas.panes)
        if link is None or found is None or picture_a is None or picture_b is None:
            notice = "Point at a link to see both its ends up close." if found and found.links else ""
            self.patches.show_patches((), (), notice)
            self._canvas.set_candidates({})
            return
        in_b = np.eye(2) / max(PATCH_SHARE * np.ptp(found.b.points(), axis=0).max(), LEAST_PATCH_RADIUS)
        ends = [
            cut_patch(
                picture_a,
                found.a.labels[link.name_a][:2],
                in_b @ self._turn(found),
                link.name_a,
                "turned to fit B",
            )
        ]
        if link.name_b is not None:
            ends.append(
                cut_patch(
                    picture_b, found.b.labels[link.name_b][:2], in_b, link.name_b, RESULTS[link.verdict]
                )
            )
        others = self._runners_up(link)
        patches = [
            cut_patch(picture_b, found.b.labels[name][:2], in_b, name, note) for name, note in others.items()
        ]
        self.patches.show_patches(ends, patches)
        self._canvas.set_candidates(others)

    def _turn(self, found: PairLinks) -> Floats:
        prediction = self._document.prediction
        return (prediction.matches.transform if prediction else fit_matrix(*found.ends()))[:2, :2]

    def _runners_up(self, link: Link) -> dict[str, str]:
        """The points of B that the model liked next best, each with its probability as text."""
        if (prediction := self._document.prediction) is None:
            return {}
        names = list(prediction.found.b.labels)
        chances = prediction.matches.probabilities[list(prediction.found.a.labels).index(link.name_a)]
        best = [
            index
            for index in np.argsort(-chances, kind="stable")[: RUNNERS_UP + 1]
            if names[index] != link.name_b
        ]
        return {
            names[index]: f"{chances[index]:.0%}" if chances[index] >= 0.01 else "<1%"
            for index in best[:RUNNERS_UP]
        }
