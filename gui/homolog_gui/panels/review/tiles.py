"""How one tile of the sheet looks."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPolygonF

from homolog.project import Instance, Project
from homolog.project.curves import drawn_curves
from homolog.project.measures import length_text
from homolog.tasks.review.framing import TileFrame
from homolog.tasks.review.subjects import Standing, Subject, expected_error, standing
from homolog_gui.panels.review.crops import Crop
from homolog_gui.panels.review.on_screen import image_to_tile, tile_to_image
from homolog_gui.widgets import theme
from homolog_gui.widgets.canvas import markers
from homolog_gui.widgets.canvas.bands import draw_band
from homolog_gui.widgets.canvas.markers import WHITE, pen
from homolog_gui.widgets.canvas.scene import MarkKind
from homolog_gui.widgets.meter import STATE_COLOURS, STATE_ICONS, draw_badge
from homolog_gui.widgets.naming import marks_of

CORNER = 6
HAIR = 26  # from the point to the end of each of its hairs
GAPS: dict[Standing, str] = {"missing": "missing", "undecided": "to add"}
BADGES: dict[Standing, tuple[str, str]] = {
    "accepted": (STATE_ICONS["checked"], STATE_COLOURS["checked"]),
    "corrected": ("pencil", STATE_COLOURS["labelled"]),
    "clicked": (STATE_ICONS["labelled"], STATE_COLOURS["labelled"]),
}


@dataclass(frozen=True)
class Style:
    """What all tiles of a sheet share."""

    project: Project
    subject: Subject
    colours: Mapping[str, str]


def outline(box: QRectF) -> QPainterPath:
    path = QPainterPath()
    path.addRoundedRect(box, CORNER, CORNER)
    return path


def round_corners(painter: QPainter, box: QRectF, ground: str) -> None:
    """Painting over them is several times quicker than clipping, and smooth."""
    painter.drawImage(
        box.topLeft(),
        _corners(round(box.width()), round(box.height()), ground, painter.device().devicePixelRatioF()),
    )


@lru_cache(maxsize=8)
def _corners(width: int, height: int, ground: str, ratio: float) -> QImage:
    image = markers.clear_image(width, height, ratio)
    image.fill(QColor(ground))
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Clear)
        painter.fillPath(outline(QRectF(0, 0, width, height)), WHITE)
    return image


def draw_crop(painter: QPainter, box: QRectF, frame: TileFrame, cut: tuple[Crop, QImage] | None) -> None:
    """`cut` may be of an earlier frame, which stands in until the right one is ready."""
    painter.fillRect(box, QColor(theme.colours().border))
    if cut is None:
        return
    crop, image = cut
    if image.isNull():
        painter.setPen(QColor(theme.colours().muted))
        painter.drawText(box, Qt.AlignmentFlag.AlignHCenter | Qt.TextFlag.TextWordWrap, "\nCannot be read")
        return
    area = QRectF(0, 0, *crop.size)
    area.moveCenter(box.center())
    painter.save()
    if crop.frame != frame:
        painter.setTransform(tile_to_image(crop.frame, box) * image_to_tile(frame, box), combine=True)
    painter.drawImage(area, image)
    painter.restore()


def draw_point(painter: QPainter, at: QPointF, instance: Instance, style: Style) -> None:
    """Small, with hairs that leave the very spot clear."""
    name = style.subject.name
    colour, mark = style.colours[name], next(iter(marks_of(instance, style.colours, only=name)), None)
    if mark is None:
        markers.draw_ring(painter, at, 9, pen(WHITE, 1.2, Qt.PenStyle.DotLine))
        return
    kind = "suggestion" if mark.kind == "doubtful" else mark.kind
    sight = _sight(kind, colour, painter.device().devicePixelRatioF())
    painter.drawImage((at - QPointF(HAIR, HAIR)).toPoint(), sight)


@lru_cache(maxsize=16)
def _sight(kind: MarkKind, colour: str, ratio: float) -> QImage:
    image, at = markers.clear_image(2 * HAIR, 2 * HAIR, ratio), QPointF(HAIR, HAIR)
    arms = (QPointF(1, 0), QPointF(-1, 0), QPointF(0, 1), QPointF(0, -1))
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(pen(QColor(colour).darker(135), 1))
        painter.drawLines([QLineF(at + arm * 17, at + arm * HAIR) for arm in arms])
        markers.draw_stamp(painter, at, kind, colour)
    return image


def draw_specimen(painter: QPainter, box: QRectF, frame: TileFrame, instance: Instance, style: Style) -> None:
    to_screen, only = image_to_tile(frame, box), style.subject.name if style.subject.kind == "curve" else None
    for name, points in drawn_curves(style.project, instance, suggested=True).items():
        if only in (None, name):
            closed, colour = style.project.curves[name].closed, style.colours[name]
            if name not in instance.curves:
                draw_band(painter, to_screen, points, instance.suggested_curves[name], closed, colour)
            line = to_screen.map(QPolygonF([QPointF(*p) for p in (*points, *points[:closed])]))
            dashes = Qt.PenStyle.SolidLine if name in instance.curves else Qt.PenStyle.DashLine
            for stroke in (pen(QColor(0, 0, 0, 90), 2.6), pen(colour, 1.3, dashes)):
                painter.setPen(stroke)
                painter.drawPolyline(line)
    marks = marks_of(instance, style.colours) if only is None else []
    spots = {mark.name: to_screen.map(QPointF(mark.x, mark.y)) for mark in marks}
    markers.draw_edges(painter, spots, style.project.skeleton)
    for mark in marks:
        markers.draw_stamp(painter, spots[mark.name], mark.kind, mark.colour)


def draw_notes(
    painter: QPainter,
    box: QRectF,
    instance: Instance,
    style: Style,
    *,
    titled: bool,
    numbered: bool,
    odd: bool,
) -> None:
    """The tile's standing and, if asked, whose it is and its expected error."""
    state, error = standing(instance, style.subject), expected_error(instance, style.subject)
    if state in BADGES:
        draw_badge(painter, box, *BADGES[state])
    elif state in GAPS or (error is not None and (numbered or titled or state == "doubtful")):
        note = GAPS.get(state) or f"±{length_text(error or 0, style.project.scale(instance.image))}"
        ground = markers.DOUBT_GROUND if state in ("doubtful", "missing") else markers.CAPTION
        _chip(painter, box.topLeft() + QPointF(4, 4), note, box.width() - 8, QColor(ground))
    if titled:
        corner = box.bottomLeft() + QPointF(4, -4 - painter.fontMetrics().height())
        _chip(painter, corner, instance.key.title, box.width() - 8, markers.CAPTION)
    elif odd and state not in GAPS:
        corner = box.bottomLeft() + QPointF(4, -4 - painter.fontMetrics().height())
        _chip(painter, corner, "looks odd", box.width() - 8, markers.DOUBT_GROUND)
    if state == "doubtful" or (odd and state not in GAPS):
        painter.strokePath(outline(box.adjusted(1, 1, -1, -1)), pen(markers.DOUBT, 2.2))


def _chip(painter: QPainter, corner: QPointF, text: str, room: float, ground: QColor) -> None:
    metrics = painter.fontMetrics()
    text = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, int(room) - 8)
    markers.draw_caption(
        painter,
        QRectF(corner.x(), corner.y(), metrics.horizontalAdvance(text) + 8, metrics.height()),
        text,
        ground,
    )
