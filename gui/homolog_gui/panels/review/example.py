"""A specimen that the user labelled, as the pattern to judge the sheet by."""

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from homolog.tasks.review.subjects import SPECIMENS, Subject, points_of
from homolog_gui.panels.review import tiles
from homolog_gui.panels.review.board import TileBoard
from homolog_gui.panels.review.crops import Order
from homolog_gui.panels.review.on_screen import image_to_tile
from homolog_gui.state.document import Document
from homolog_gui.widgets import theme
from homolog_gui.widgets.canvas import markers
from homolog_gui.widgets.naming import landmark_colours

HEIGHT = 112
GAP = 6


class ExampleView(QWidget):
    """The whole of it, with the landmark ringed, and beside that the landmark's crop."""

    def __init__(self, document: Document, board: TileBoard) -> None:
        super().__init__()
        self._document, self._board = document, board
        self.setFixedHeight(HEIGHT)
        board.crops.loaded.connect(self.update)

    def paintEvent(self, event: QPaintEvent) -> None:
        project, board = self._document.project, self._board
        if (
            instance := project.instances.get(board.framing.example) if board.framing.example else None
        ) is None:
            return
        landmarks = [Subject("landmark", name) for name in project.names]
        point = points_of(instance).get(board.subject.name) if board.subject in landmarks else None
        whole = QRectF(0, 0, self.width() - (HEIGHT + GAP) * bool(point), HEIGHT)
        views = [(SPECIMENS, whole), (board.subject, QRectF(whole.right() + GAP, 0, HEIGHT, HEIGHT))]
        colours, orders = landmark_colours(project), []
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for subject, box in views[: 2 if point else 1]:
                size, style = (int(box.width()), HEIGHT), tiles.Style(project, subject, colours)
                (frame,) = board.framing.frames([instance], subject, size, board.zoom)
                crop = board.crop(frame, size, subject)
                if (image := board.crops.get(crop)) is None:
                    orders.append(Order(crop))
                painter.setClipRect(box)
                tiles.draw_crop(painter, box, frame, None if image is None else (crop, image))
                if subject.kind == "landmark":
                    tiles.draw_point(painter, box.center(), instance, style)
                else:
                    tiles.draw_specimen(painter, box, frame, instance, style)
                    if point:
                        at = image_to_tile(frame, box).map(QPointF(point.x, point.y))
                        markers.draw_ring(painter, at, 9, markers.pen(markers.WHITE, 2))
                tiles.round_corners(painter, box, theme.colours().surface)
        if orders != board.extra:
            board.extra = orders
            board.viewport().update()
