"""A placer's errors by landmark: their table, their scatter on the mean shape, and the largest up close."""

import numpy as np
from PySide6.QtWidgets import QWidget

from homolog.project import InstanceKey
from homolog.reports.scatter import ErrorScatter
from homolog.reports.titles import short_titles
from homolog.training.placing_errors import Figures, PlacingErrors
from homolog.training.placing_report import POOR_PCK, Length
from homolog_gui.panels.inspect.scatter import ScatterView
from homolog_gui.state.pictures import Pictures
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import theme
from homolog_gui.widgets.canvas import CanvasPicture
from homolog_gui.widgets.closeups import CloseUp, CloseUps
from homolog_gui.widgets.naming import landmark_colours
from homolog_gui.widgets.parts import ElidedLabel, column, row
from homolog_gui.widgets.table import Column, SortableTable, TableRow
from homolog_gui.widgets.tiles import PCK_TIP

MOST_CLOSE_UPS = 6


def error_columns(title: str) -> tuple[Column, ...]:
    mean = "From the model's keypoints to the labels. One that was not found counts as the object's length."
    return (
        Column(title),
        Column("Mean", 74, "{!s}", tip=mean),
        Column("PCK", 52, "{:.0f}%", bar=True, tip=PCK_TIP),
    )


def error_row(key: str | InstanceKey, title: str, figures: Figures, unit: str, tip: str = "") -> TableRow:
    lost = f" ({figures.lost} not found)" * bool(figures.lost)
    return TableRow(
        key, (title, Length(figures.mean, unit), figures.pck), figures.pck < POOR_PCK, (tip or title) + lost
    )


class LandmarkErrors(QWidget):
    """The table, the scatter and the close-ups follow the selected keypoint."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._document, self._pictures = workspace.document, Pictures(workspace.jobs, self)
        self._errors: PlacingErrors | None = None
        self._titles: dict[InstanceKey, str] = {}
        self.table, self.scatter = (
            SortableTable("Landmarks, worst first", error_columns("Landmark, worst first")),
            ScatterView(),
        )
        self.close_ups, self._heading = CloseUps("The largest errors"), ElidedLabel(role="heading")
        cases = column(self._heading, self.close_ups, spacing=4)
        self.setLayout(layout := row(self.table, self.scatter, cases, margin=10, spacing=14))
        for index, share in enumerate((32, 32, 36)):
            layout.setStretch(index, share)
        cases.setStretch(1, 1)
        for signal in (self.table.chosen, self.scatter.chosen):
            signal.connect(self._choose)
        self.close_ups.chosen.connect(self._open)
        self._pictures.loaded.connect(self._show_cases)
        self._document.opened.connect(self._pictures.clear)
        self._document.selection_changed.connect(self._follow_selection)
        self._name: str | None = None
        self._is_opening = False

    def show_errors(self, errors: PlacingErrors | None) -> None:
        self._errors, project = errors, self._document.project
        self._titles = short_titles(errors.keys if errors else ())
        self.table.set_rows(
            [error_row(name, name, each, errors.unit) for name, each in errors.by_landmark().items()]
            if errors
            else []
        )
        self.scatter.show_scatter(
            ErrorScatter.of(errors) if errors else None, landmark_colours(project), project.skeleton
        )
        self._choose_quietly(self._name)

    def _choose(self, name: str) -> None:
        self._choose_quietly(name or None)
        self._document.select(name or None, 0, centre=True)

    def _open(self, case: tuple[InstanceKey, str]) -> None:
        """The close-ups stay as they are, so that one can click through them."""
        self._is_opening = True
        self._document.go_to(*case)
        self._is_opening = False
        self._show_cases()

    def _follow_selection(self) -> None:
        if not self._is_opening and self._document.step == "Inspect":
            self._choose_quietly(self._document.keypoint)

    def _choose_quietly(self, name: str | None) -> None:
        self._name = name if self._errors and name in self._errors.names else None
        self.table.select(self._name)
        self.scatter.select(self._name)
        self._pictures.want(
            [self._errors.keys[row].image for row, _ in self._worst()] if self._errors else [], []
        )
        self._show_cases()

    def _worst(self) -> list[tuple[int, int]]:
        assert self._errors is not None
        errors = self._errors
        wanted = np.array([self._name in (None, name) for name in errors.names])
        sizes = np.where(wanted, np.nan_to_num(errors.distances * errors.per_pixel[:, None], nan=-1), -1)
        order = np.argsort(-sizes, axis=None, kind="stable")[: min(MOST_CLOSE_UPS, (sizes >= 0).sum())]
        return [divmod(index, len(errors.names)) for index in order.tolist()]

    def _show_cases(self) -> None:
        self._heading.setText(f"Largest errors of {self._name}" if self._name else "Largest errors")
        errors, document, close_ups = self._errors, self._document, []
        colours = landmark_colours(document.project)
        for case, index in self._worst() if errors else ():
            assert errors is not None
            key, name = errors.keys[case], errors.names[index]
            title = self._titles[key] if self._name else name
            picture = self._pictures.get(key.image)
            colour = colours.get(name, theme.TIE_POINT_COLOUR)
            close_up = CloseUp.of(
                errors, case, index, picture if isinstance(picture, CanvasPicture) else None, colour
            )
            close_ups.append(
                close_up.showing_both()._replace(key=(key, name), title=title, tip=f"{name}, on {key.title}")
            )
        self.close_ups.show_close_ups(close_ups, (*document.view[:1], document.keypoint))
