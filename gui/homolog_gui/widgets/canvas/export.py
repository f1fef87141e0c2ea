"""The canvas as a PNG or SVG file."""

import os
from pathlib import Path

from PySide6.QtCore import QBuffer
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgGenerator

from homolog.atomic import atomic_write
from homolog.errors import SaveError
from homolog_gui.widgets.canvas.painting import paint
from homolog_gui.widgets.canvas.stage import Stage

PIXEL_RATIO = 2  # sharp enough for print


def export_view(canvas: Stage, path: str | os.PathLike[str]) -> None:
    suffix = Path(path).suffix.lower()
    if suffix not in (".png", ".svg"):
        raise SaveError(f"Could not write {path}. End its name with .png or .svg.")
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    if suffix == ".svg":
        drawing = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
        drawing.setOutputDevice(buffer)
        drawing.setSize(canvas.size())
        drawing.setViewBox(canvas.rect())
        drawing.setResolution(canvas.logicalDpiY())
        with QPainter(drawing) as painter:
            paint(painter, canvas, PIXEL_RATIO, exporting=True)
    else:
        image = QImage(canvas.size() * PIXEL_RATIO, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(PIXEL_RATIO)
        with QPainter(image) as painter:
            paint(painter, canvas, PIXEL_RATIO, exporting=True)
        image.save(buffer, "PNG")  # type: ignore[call-overload]
    with atomic_write(path) as file:
        file.write(buffer.data().data())
