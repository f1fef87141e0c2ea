"""Writing the aligned series, and its annotations, into a folder."""

from collections.abc import Generator
from functools import partial
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QMenu, QWidget

from homolog.project import InstanceKey
from homolog.reports.carried import Drawings
from homolog.reports.series import AlignedSeries, Notes, carry_steps, export_steps
from homolog_gui.overlay import annotations
from homolog_gui.panels.series.keeper import SeriesKeeper
from homolog_gui.state.outputs import RESULT, save
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts

TIP = "The images in the reference's frame, with their transforms and a report"


def _told(steps: Notes, series: AlignedSeries) -> Generator[float, None, str | None]:
    notes = yield from steps
    if left := [series.title(place) for place in range(len(series.images)) if place not in series.routes]:
        more = f" and {len(left) - 3:,} more" * (len(left) > 3)
        notes.insert(0, f"Left out, as not aligned: {', '.join(left[:3])}{more}.")
    return " ".join(notes) or None


class SeriesExports(QWidget):
    """With `heading` it is a section of the Export step, which shows only in a project with a series."""

    def __init__(self, workspace: Workspace, keeper: SeriesKeeper, *, heading: bool = False) -> None:
        super().__init__()
        self._workspace, self._document, self._keeper = workspace, workspace.document, keeper
        self.selected: InstanceKey | None = None  # the image that annotations are loaded onto
        self.images = parts.button("Export series  ", icon="export-variant", tip=TIP)
        self.images.setMenu(menu := QMenu(self.images))
        self.each = menu.addAction("A file for each image…", partial(self._export, stack=False))
        self.stack = menu.addAction("One OME-TIFF with every channel…", partial(self._export, stack=True))
        self.annotations = annotations.annotations_button(self._fill_annotations)
        title = [parts.label("Series", "heading")] * heading
        self._content = parts.holder(parts.column(*title, parts.row(self.annotations, self.images)))
        self._is_section = heading
        self.setLayout(parts.column(self._content))
        keeper.changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        self._content.setVisible(not self._is_section or self._document.project.series is not None)
        parts.disable_because(self.images, self._keeper.obstacle())
        parts.set_primary(self.images, self.images.isEnabled(), "export-variant")
        parts.disable_because(self.annotations, None if self._keeper.series else "Add some images first.")

    def _export(self, *, stack: bool) -> None:
        fitted = self._keeper.fitted
        if fitted and (folder := self._workspace.ask_folder("Choose a folder for the aligned series")):
            self._save(folder, export_steps(folder, fitted, stack=stack), fitted)

    def _fill_annotations(self, menu: QMenu) -> None:
        series, fitted, instances = self._keeper.series, self._keeper.fitted, self._document.project.instances
        if series is None:
            return
        chosen = [self.selected] if self.selected in series.order and self.selected else []
        annotations.offer_loading(menu, self._workspace, list(dict.fromkeys([series.reference, *chosen])))
        menu.addSeparator()
        drawn = [key for key in series.order if instances[key].annotations]
        for key in drawn:
            place = series.order.index(key)
            is_ready = bool(fitted and place in fitted.routes and not self._keeper.obstacle())
            text = f"Save those of {annotations.in_menu(key)} for every other image…"
            action = menu.addAction(
                text + " (align it first)" * (not is_ready), partial(self._carry, key, place)
            )
            action.setEnabled(is_ready)
        annotations.offer_removal(menu, self._workspace, drawn)

    def _carry(self, key: InstanceKey, place: int) -> None:
        fitted, drawings = self._keeper.fitted, Drawings.of(self._document.project.instances[key])
        if fitted and (folder := self._workspace.ask_folder("Choose a folder for the carried annotations")):
            self._save(folder, carry_steps(folder, fitted, drawings, place, ".geojson"), fitted)

    def _save(self, folder: Path, steps: Notes, series: AlignedSeries) -> None:
        save(self._workspace, folder, _told(steps, series), RESULT)
