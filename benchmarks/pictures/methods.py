"""The pictures that explain the methods: three panels each."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QTransform

import homolog
from benchmarks.pictures.jobs import Pictures
from homolog.arrays import Complex, Pixels
from homolog.geometry.fits import fit_similarity
from homolog.geometry.positions import as_positions
from homolog.geometry.procrustes import superimpose
from homolog.model import untrained_model
from homolog.sample import draw_leaf, sample_project
from homolog.sample.leaves import SIZE, TEST
from homolog_gui.widgets.canvas.picture import heat_image, to_qimage
from homolog_gui.widgets.theme import KEYPOINT_COLOURS

SIDE, GAP, CAPTION = 360, 10, 32
BLUE, ORANGE, WHITE = "#2fb8ff", "#ff7a1a", "#ffffff"


def _sheet() -> QImage:
    sheet = QImage(3 * SIDE + 2 * GAP, SIDE + CAPTION, QImage.Format.Format_RGB32)
    sheet.fill(WHITE)
    return sheet


@contextmanager
def _panel(sheet: QImage, number: int, caption: str, image: Pixels) -> Iterator[QPainter]:
    """A painter in the pixels of a leaf's image, which is drawn already."""
    with QPainter(sheet) as painter:
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        painter.translate(number * (SIDE + GAP), 0)
        font = painter.font()
        font.setPixelSize(15)
        painter.setFont(font)
        painter.drawText(QRectF(0, SIDE, SIDE, CAPTION), Qt.AlignmentFlag.AlignCenter, caption)
        painter.setClipRect(0, 0, SIDE, SIDE)
        painter.scale(SIDE / SIZE, SIDE / SIZE)
        painter.drawImage(0, 0, to_qimage(image))
        painter.translate(0.5, 0.5)
        yield painter


def _dots(painter: QPainter, positions: Complex, colour: str, radius: float = 6) -> None:
    painter.setPen(QPen(QColor("black"), 1.5))
    painter.setBrush(QColor(colour))
    for spot in positions[np.isfinite(positions)]:
        painter.drawEllipse(QPointF(spot.real, spot.imag), radius, radius)


def _lines(painter: QPainter, starts: Complex, ends: Complex, colour: str) -> None:
    painter.setPen(QPen(QColor(colour), 2.5))
    for start, end in zip(starts, ends, strict=True):
        if np.isfinite(start + end):
            painter.drawLine(QPointF(start.real, start.imag), QPointF(end.real, end.imag))


def placing(_window: object) -> Pictures:
    leaves, name, sheet = sample_project(), "left tip", _sheet()
    taught = [each for each in leaves.instances.values() if len(each.labels) == len(leaves.names)][:5]
    placer = homolog.train(replace(leaves, instances={i.key: i for i in taught}, pairs=())).required_placer()
    image, _ = draw_leaf(TEST[2])
    evidence = placer.analyse(image)
    with _panel(sheet, 0, "A new image", image):
        pass
    loss, transform = evidence.loss_map(name)
    with _panel(sheet, 1, f"Where “{name}” has a low expected loss", image) as painter:
        painter.setTransform(QTransform(*transform.T.ravel()), combine=True)
        margin = max(loss.shape)  # to reach the image's corners
        widened = np.pad(loss, margin, constant_values=loss.max())
        painter.drawImage(QPointF(-margin - 0.5, -margin - 0.5), heat_image(-widened))
    placed = as_positions(evidence.solve().points)
    shapes = np.array([[complex(*each.labels[n][:2]) for n in placer.names] for each in taught])
    mean = superimpose(shapes).mean
    posed = fit_similarity(mean, placed).apply(mean)
    edges = np.array([[placer.names.index(end) for end in edge] for edge in leaves.skeleton])
    with _panel(sheet, 2, "Mean shape (orange) and result (blue)", image) as painter:
        _lines(painter, *posed[edges.T], ORANGE)
        _dots(painter, posed, ORANGE, 4)
        _dots(painter, placed, BLUE)
    yield "placing-method", sheet


def matching(_window: object) -> Pictures:
    (image_a, named_a), (image_b, named_b), sheet = draw_leaf(2), draw_leaf(3), _sheet()
    a, b = (np.array(list(each.values())) for each in (named_a, named_b))
    found = untrained_model().match(image_a, a, image_b, b)
    laid = a @ found.transform[:, :2].T + found.transform[:, 2]
    partners = np.where(found.partner[:, None] >= 0, b[found.partner], np.nan)
    panels = (
        ("1. Points on A", image_a, a),
        ("2. A pose lays them on B’s points (white)", image_b, laid),
        ("3. The links", image_b, partners),
    )
    for number, (caption, image, points) in enumerate(panels):
        with _panel(sheet, number, caption, image) as painter:
            if points is laid:
                _lines(painter, as_positions(laid), as_positions(partners), WHITE)
                _dots(painter, as_positions(b), WHITE)
            for position, colour in zip(as_positions(points), KEYPOINT_COLOURS, strict=False):
                _dots(painter, np.array([position]), colour, 8)
    yield "matching-idea", sheet
