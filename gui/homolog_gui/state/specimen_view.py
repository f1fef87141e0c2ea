"""The chosen specimen's image, with its landmarks and curves."""

from PySide6.QtGui import QPainter, QShowEvent

from homolog.project.curves import drawn_curves
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets.canvas import CanvasLayer, PairCanvas, Pane
from homolog_gui.widgets.canvas.markers import pen
from homolog_gui.widgets.naming import landmark_colours, marks_of


class _Curves(CanvasLayer):
    def __init__(self, workspace: Workspace) -> None:
        self._document = workspace.document

    def paint(self, painter: QPainter, pane: Pane, side: int) -> None:
        project, instance = self._document.project, self._document.instance
        for name, points in drawn_curves(project, instance).items() if instance else ():
            painter.setPen(pen(landmark_colours(project)[name], 1.4))
            painter.drawPolyline(pane.polyline([*points, *points[: int(project.curves[name].closed)]]))


class SpecimenView(PairCanvas):
    """It borrows the picture that the window's own canvas has loaded."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._document, self._source = workspace.document, workspace.canvas
        self.captions_shown = False
        self.add_layer(_Curves(workspace))
        self._source.images_changed.connect(self._show_specimen)
        self._document.project_changed.connect(self._show_specimen)

    def showEvent(self, event: QShowEvent) -> None:
        self._show_specimen()

    def _show_specimen(self) -> None:
        instance, source = self._document.instance, self._source.panes[self._document.side]
        if instance is None or not self.isVisible():
            self.set_sides(())
            return
        if (source.picture, instance.key.title) != (self.panes[0].picture, self.panes[0].title):
            self.set_sides([instance.key.title])
            self.set_picture(0, source.picture, source.notice)
        colours = landmark_colours(self._document.project)
        marks = marks_of(instance, colours, suggestions=False)
        self.set_marks(0, [mark._replace(kind="label") for mark in marks])  # a legend would cover the image
