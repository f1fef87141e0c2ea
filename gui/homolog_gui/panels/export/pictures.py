"""Exporting the view, the warped image and the overlay."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from homolog.errors import HomologError
from homolog.reports.overlay import Style
from homolog_gui.overlay import Overlay, OverlayControls
from homolog_gui.panels.export.saving import announce, save
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets.parts import button, column, disable_because, label, row


class PicturesSection(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._overlay = workspace, Overlay.of(workspace)
        self.controls = OverlayControls(self._overlay)
        tip = "The images as they are on screen"
        self.view = button("Save view as PNG or SVG…", self._save_view, icon="camera-outline", tip=tip)
        tip = "A alone, moved into B's frame, at B's full size"
        self.warped = button(
            "Warped A…", partial(self._save_image, alone=True), icon="vector-square", tip=tip
        )
        tip = "The blend or the checkerboard, at B's full size"
        self.overlay = button(
            "Overlay…", partial(self._save_image, alone=False), icon="layers-outline", tip=tip
        )
        self.setLayout(
            column(label("Pictures", "heading"), self.controls, self.view, row(self.warped, self.overlay))
        )
        self._overlay.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        for control in (self.warped, self.overlay):
            disable_because(control, self._overlay.obstacle())

    def _save_view(self) -> None:
        if path := self._workspace.ask_save_path("Save the view", "view.png", "PNG or SVG (*.png *.svg)"):
            try:
                self._workspace.canvas.export_view(path)
            except HomologError as error:
                self._workspace.document.report(error)
            else:
                announce(self._workspace, path)

    def _save_image(self, *, alone: bool) -> None:
        if (recipe := self._overlay.recipe()) is None:
            return
        style: Style = (
            "warped" if alone else "checkerboard" if self._overlay.mode == "checkerboard" else "blend"
        )
        name = f"{Path(recipe.links.a.image).stem}-{style}.png"
        if path := self._workspace.ask_save_path("Save the image", name, "Images (*.png *.tif *.jpg)"):
            save(self._workspace, path, recipe.write(path, style, self._overlay.opacity))
