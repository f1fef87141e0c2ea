"""Exporting the aligned image, its transform, and pictures of the view."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from homolog.errors import HomologError
from homolog.project import file_of
from homolog.reports import aligned
from homolog.reports.overlay import Overlaid
from homolog_gui.overlay import Overlay, OverlayControls
from homolog_gui.state.outputs import RESULT, save, save_at_once
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets.parts import button, column, disable_because, holder, label, row

IMAGES = "TIFF, which keeps everything (*.tif *.tiff);;Pictures (*.png *.jpg)"


class PicturesSection(QWidget):
    def __init__(self, workspace: Workspace, overlay: Overlay) -> None:
        super().__init__()
        self._workspace, self._document, self._overlay = workspace, workspace.document, overlay
        self.controls = OverlayControls(self._overlay)
        tip = (
            "The moving image in the fixed one's frame, at full size, with its depth, channels and pixel size"
        )
        self.warped = button("Save aligned image…", self._save_warped, icon="vector-square", tip=tip)
        self.transform = self._menu_button("Transform", "matrix", "The warp itself, for other programs")
        add = self.transform.menu().addAction
        self.matrix = add("Matrix…", self._save_matrix)
        self.field = add("Displacement field…", self._save_field)
        self.bigwarp = add("BigWarp's points…", self._save_bigwarp)
        self.others = self._menu_button(
            "Apply to", "layers-triple-outline", "Warp another image in the same way"
        )
        add = self.others.menu().addAction
        self.channel = add("Another channel…", partial(self._save_other, nearest=False))
        self.mask_image = add("A mask, without interpolating…", partial(self._save_other, nearest=True))
        tip = "The blend or the checkerboard, at the fixed image's full size"
        self.overlay = button("Overlay…", self._save_overlay, icon="layers-outline", tip=tip)
        tip = "The images as they are on screen, as PNG or SVG"
        self.view = button("Save view…", self._save_view, icon="camera-outline", tip=tip)
        self._heading = label("", "heading")
        self._of_pairs = holder(column(self.controls, self.warped, row(self.transform, self.others)))
        self.setLayout(column(self._heading, self._of_pairs, row(self.overlay, self.view)))
        for signal in (self._overlay.changed, self._document.workflow_changed):
            signal.connect(self._refresh)

    def _menu_button(self, text: str, icon: str, tip: str) -> QPushButton:
        widget = button(text, icon=icon, tip=tip)
        widget.setMenu(QMenu(widget))
        return widget

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if self.isVisible():
            is_pair = len(self._document.view) == 2 and self._document.workflow == "pairs"
            self._heading.setText("Alignment" if is_pair else "Pictures")
            self._of_pairs.setVisible(is_pair)
            self.overlay.setVisible(is_pair)
            for control in (self.warped, self.transform, self.others, self.overlay):
                disable_because(control, self._overlay.obstacle())

    def _save_view(self) -> None:
        if path := self._workspace.ask_save_path("Save the view", "view.png", "PNG or SVG (*.png *.svg)"):
            save_at_once(self._workspace, path, self._workspace.canvas.export_view)

    def _save_warped(self) -> None:
        write = partial(aligned.write_warped, scales=self._document.project.scales)
        self._save("the aligned image", "aligned.tif", IMAGES, write)

    def _save_other(self, *, nearest: bool) -> None:
        title = (
            "Choose a mask of the moving image" if nearest else "Choose another channel of the moving image"
        )
        pair = self._overlay.pair
        if pair and (image := self._workspace.ask_open_path(title, "Images (*)")):
            try:
                aligned.check_companion(image, pair.moving.image)
            except HomologError as error:
                self._document.report(error)
            else:
                write = partial(
                    aligned.write_warped, scales=self._document.project.scales, image=image, nearest=nearest
                )
                self._save("the aligned image", "aligned.tif", IMAGES, write, image)

    def _save_overlay(self) -> None:
        style, scales = self._overlay.style, self._document.project.scales
        write = partial(aligned.write_overlay, scales=scales, style=style, opacity=self._overlay.opacity)
        self._save("the overlay", f"{style}.png", "Images (*.png *.tif *.jpg)", write)

    def _save_matrix(self) -> None:
        self._save("the matrix", "matrix.csv", "Matrix (*.csv *.txt *.json)", aligned.write_transform)

    def _save_field(self) -> None:
        self._save("the displacement field", "field.tif", "TIFF (*.tif *.tiff)", aligned.write_transform)

    def _save_bigwarp(self) -> None:
        self._save("BigWarp's points", "landmarks.csv", "BigWarp (*.csv)", aligned.write_bigwarp)

    def _save(
        self,
        what: str,
        ending: str,
        filters: str,
        write: Callable[[Path, Overlaid], aligned.Writing],
        image: Path | None = None,
    ) -> None:
        if (pair := self._overlay.pair) is None:
            return
        image = image or Path(file_of(pair.moving.image))
        if path := self._workspace.ask_save_path(f"Save {what}", f"{image.stem}-{ending}", filters):
            save(self._workspace, path, write(path, pair), RESULT, [image])
