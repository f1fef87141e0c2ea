"""A landmark's example and definition, beside the work."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QScrollArea, QWidget

from homolog.project import LandmarkGuide, Project
from homolog.project.protocol import guide_of
from homolog_gui.widgets import parts, theme
from homolog_gui.widgets.canvas import markers

CARD_SIDE, GAP = 88, 4


class ExampleCrop(QWidget):
    def __init__(self, side: int, empty_text: str = "") -> None:
        super().__init__(accessibleName="Example")
        self.guide, self._image, self._empty_text = LandmarkGuide(), QImage(), empty_text
        self.setFixedSize(side, side)

    def show_guide(self, guide: LandmarkGuide) -> None:
        if guide.picture != self.guide.picture:
            self._image = QImage.fromData(guide.picture)
        self.guide = guide
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        box, outline = QRectF(self.rect()), QPainterPath()
        outline.addRoundedRect(box, 6, 6)
        with QPainter(self) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            painter.fillPath(outline, QColor(theme.colours().hover))
            if self._image.isNull():
                painter.setPen(QColor(theme.colours().muted))
                painter.drawText(
                    box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self._empty_text
                )
                return
            painter.setClipPath(outline)
            painter.drawImage(box, self._image)
            if spot := self.guide.spot:
                at = (QPointF(*spot) + QPointF(0.5, 0.5)) * (box.width() / self._image.width())
                markers.draw_ring(painter, at, 5, markers.pen(markers.WHITE, 1.6))


class GuideCard(QWidget):
    """Its height is fixed, so that nothing moves under the hand from one landmark to the next."""

    def __init__(self) -> None:
        super().__init__()
        self.example, self.definition = ExampleCrop(CARD_SIDE), parts.label()
        self.definition.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.title = parts.ElidedLabel("", "muted")
        scroll = QScrollArea(widgetResizable=True)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setWidget(self.definition)
        for widget in (self.definition, scroll.viewport()):
            widget.setAutoFillBackground(False)
        layout = parts.row(self.example, parts.column(self.title, scroll, spacing=1), spacing=10)
        layout.setContentsMargins(0, GAP, 0, GAP)
        self.setLayout(layout)
        self.setFixedHeight(CARD_SIDE + 2 * GAP)
        self.hide()

    def show_guide(self, project: Project, name: str | None) -> None:
        guide = guide_of(project, name or "")
        self.title.setText(f"Landmark {name}" if name and name.isdecimal() else name or "")
        self.example.show_guide(guide)
        self.example.setVisible(bool(guide.picture))
        self.definition.setText(
            guide.definition or ("No definition yet." if name else "Select a point to see its definition.")
        )
        self.definition.setToolTip(parts.tooltip(guide.definition))
        parts.set_role(self.definition, "body" if guide.definition else "muted")
