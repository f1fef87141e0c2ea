"""Inspecting a placer: its errors overall and by image."""

from PySide6.QtWidgets import QWidget

from homolog.reports.titles import short_titles
from homolog.training.placing_report import TOO_LITTLE, images_text
from homolog.training.unseen import UNKNOWN
from homolog_gui.panels.inspect.errorboard import SCOPES, Errorboard, Measured
from homolog_gui.panels.inspect.landmarks import LandmarkErrors, error_columns, error_row
from homolog_gui.state.shown_placement import ShownPlacement
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets.choice import Choice
from homolog_gui.widgets.parts import column, count, label, row
from homolog_gui.widgets.table import SortableTable
from homolog_gui.widgets.tiles import Tiles, placing_tiles

SOURCES = {"test": " kept for testing", "train": ", held out or new"}


class PlacingView(QWidget):
    def __init__(self, workspace: Workspace, placement: ShownPlacement) -> None:
        super().__init__()
        self._document, self.board = workspace.document, Errorboard(workspace, self)
        placement.show_with(self)
        self.bottom = LandmarkErrors(workspace)
        self.tiles, self.total = Tiles(), label(role="muted")
        self.scope, self.images = (
            Choice("Which images", {}),
            SortableTable("Images, worst first", error_columns("Image")),
        )
        self.scope.setMinimumContentsLength(13)
        heading = row(label("Worst first", "heading", wrap=False), None, self.scope)
        self.setLayout(layout := column(self.tiles, self.total, heading, self.images))
        layout.setStretchFactor(self.images, 1)
        self.board.changed.connect(self._show_errors)
        self.scope.activated.connect(self._on_scope_chosen)
        self.images.chosen.connect(self._document.go_to)
        self._document.view_changed.connect(self._mark_image)
        self._show_errors()
        self.board.refresh()

    def _on_scope_chosen(self) -> None:
        self.board.set_scope(self.scope.value())

    def _mark_image(self) -> None:
        self.images.select(self._document.view[0] if self._document.view else None)

    def _show_errors(self) -> None:
        measured = self.board.measured
        errors = measured.errors if measured and measured.errors.keys else None
        self.scope.setVisible(measured is not None and len(measured.scopes) > 1)
        if measured and (self.scope.value(), self.scope.count()) != (measured.scope, len(measured.scopes)):
            self.scope.set_titles({scope: SCOPES[scope] for scope in measured.scopes})
            self.scope.set_value(measured.scope)
        self.total.setText(_describe(measured) if measured else "Measuring…")
        self.bottom.show_errors(errors)
        if errors is None:
            self.tiles.show_tiles([])
            self.images.set_rows([])
            return
        titles, tiles = short_titles(errors.keys), placing_tiles(errors.figures(), errors.unit, errors.within)
        self.tiles.show_tiles(tiles if errors.is_settled else [])
        self.images.set_rows(
            [
                error_row(key, titles[key], each, errors.unit, key.title)
                for key, each in errors.by_image().items()
            ]
        )
        self._mark_image()


def _describe(measured: Measured) -> str:
    if measured.done < measured.total:
        return f"Placing image {measured.done + 1:,} of {measured.total:,}…"
    tries = [each for placed in measured.placed.values() for each in placed]
    unreadable = len({each.key.image for each in tries if each.problem})
    if measured.errors.keys:
        source = "" if measured.caveat == UNKNOWN else SOURCES[measured.scope]
        sentences = [
            "" if measured.errors.is_settled else TOO_LITTLE,
            f"Measured on {images_text(measured.errors)}{source}. PCK is within {measured.errors.within}.",
            measured.caveat,
            measured.errors.note,
        ]
    elif measured.errors.among_accepted:
        sentences = [TOO_LITTLE]
    else:
        sentences = ["No labelled image is new to this model. Label one more to measure it."]
    return " ".join(
        filter(None, [*sentences, f"{count(unreadable, 'image')} could not be read." * bool(unreadable)])
    )
