"""Loading annotations onto an image, seeing them on the other, and saving them as they lie there."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QMenu, QPushButton

from homolog.geometry.warp import Warp
from homolog.project import InstanceKey, annotations
from homolog_gui.overlay.annotation_drawing import AnnotationPainter
from homolog_gui.state.outputs import RESULT, save
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts
from homolog_gui.widgets.canvas.layers import CanvasLayer
from homolog_gui.widgets.canvas.pane import Pane

if TYPE_CHECKING:
    from homolog.project import Annotation
    from homolog_gui.overlay.view import Overlay

TIP = "Regions from QuPath, or points: they are carried through the warp, and never shape it"
FILES = "QuPath's GeoJSON, or points (*.geojson *.json *.csv *.txt *.tps *.roi *.zip *.xml);;All files (*)"


def annotations_button(fill: Callable[[QMenu], None]) -> QPushButton:
    button = parts.button("Annotations  ", icon="vector-polygon", tip=TIP)
    menu = QMenu(button)
    menu.aboutToShow.connect(menu.clear)
    menu.aboutToShow.connect(partial(fill, menu))
    button.setMenu(menu)
    return button


def in_menu(key: InstanceKey) -> str:
    return key.title.replace("&", "&&")


def offer_loading(menu: QMenu, workspace: Workspace, keys: Sequence[InstanceKey]) -> None:
    for key in keys:
        menu.addAction(f"Load onto {in_menu(key)}…", partial(_load, workspace, key))


def offer_removal(menu: QMenu, workspace: Workspace, keys: Sequence[InstanceKey]) -> None:
    document = workspace.document
    menu.addSeparator()
    for key in keys:
        remove = partial(_remove, workspace, key)
        menu.addAction(
            f"Remove the {len(document.project.instances[key].annotations):,} of {in_menu(key)}", remove
        )


def fill_for_pair(workspace: Workspace, overlay: "Overlay", menu: QMenu) -> None:
    document = workspace.document
    view, instances, name = document.view, document.project.instances, document.keypoint
    offer_loading(menu, workspace, view)
    holders = [key for key in view if name in instances[key].labels]
    text = "Make the selected point an annotation" + ("" if holders else " (select one of yours first)")
    menu.addAction(text, partial(_make_annotation, workspace, holders, name or "")).setEnabled(bool(holders))
    menu.addSeparator()
    drawn = [key for key in view if instances[key].annotations]
    for key in drawn if len(view) == 2 else ():
        other = view[1 - view.index(key)]
        text = f"Save them carried onto {in_menu(other)}…" + (
            "" if overlay.pair else " (align the pair first)"
        )
        menu.addAction(text, partial(_save, workspace, overlay, key, other)).setEnabled(bool(overlay.pair))
    offer_removal(menu, workspace, drawn)


class AnnotationLayer(CanvasLayer):
    def __init__(self, workspace: Workspace, overlay: "Overlay") -> None:
        self._document, self._overlay, self._painter = workspace.document, overlay, AnnotationPainter()

    def paint(self, painter: QPainter, pane: Pane, side: int) -> None:
        view, instances = self._document.view, self._document.project.instances
        if side >= len(view):
            return
        self._painter.paint(painter, pane, instances[view[side]].annotations, (), carried=False)
        drawn = instances[view[1 - side]].annotations if len(view) == 2 else None
        if drawn and (warp := _warp_from(self._overlay, view[1 - side])):
            self._painter.paint(painter, pane, drawn, [warp], carried=True)

    def paint_overlay(self, painter: QPainter, pane: Pane) -> None:
        self.paint(painter, pane, self._overlay.fixed_side)


def _warp_from(overlay: "Overlay", source: InstanceKey) -> Warp | None:
    if (pair := overlay.pair) is None:
        return None
    return pair.forward if source == pair.moving else pair.lookup


def _load(workspace: Workspace, key: InstanceKey) -> None:
    document = workspace.document
    if not (path := workspace.ask_open_path(f"Annotations that were drawn on {key.title}", FILES)):
        return

    def read(taken: Sequence[str]) -> "tuple[dict[str, Annotation], str | None]":
        from homolog.reports.carried import Drawings

        drawings = Drawings.read(path, key.image)
        return drawings.annotations(taken), drawings.misfit(key.image)

    def keep(result: "tuple[dict[str, Annotation], str | None]") -> None:
        found, misfit = result
        if key in document.project.instances:
            document.apply("Load annotations", annotations.add_annotations(document.project, key, found))
            document.notify(f"Loaded {parts.count(len(found), 'annotation')} onto {key.title}.")
            if misfit:
                document.report(misfit)

    taken = list(document.project.instances[key].annotations)
    workspace.jobs.call(f"Reading {path.name}", partial(read, taken), lane="annotations", on_finished=keep)


def _remove(workspace: Workspace, key: InstanceKey) -> None:
    document = workspace.document
    document.apply("Remove annotations", annotations.remove_annotations(document.project, key))


def _make_annotation(workspace: Workspace, keys: Sequence[InstanceKey], name: str) -> None:
    """Both ends of a link, which then show how well the warp carries one onto the other."""
    project = workspace.document.project
    for key in keys:
        project = annotations.make_annotation(project, key, name)
    workspace.document.apply("Make an annotation", project)
    workspace.document.select(None)


def _save(workspace: Workspace, overlay: "Overlay", source: InstanceKey, target: InstanceKey) -> None:
    from homolog.reports.carried import Drawings

    name, warp = f"{Path(target.image).stem}-annotations.geojson", _warp_from(overlay, source)
    filters = "GeoJSON, for QuPath (*.geojson);;Points (*.csv *.tps)"
    if warp and (path := workspace.ask_save_path("Save the carried annotations", name, filters)):
        drawings = Drawings.of(workspace.document.project.instances[source])
        save(workspace, path, drawings.write_steps(path, [warp], target.image), RESULT)
