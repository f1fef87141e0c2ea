"""The canvas as a PNG or SVG file."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QBuffer, QPoint, QRect, QSize
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgGenerator

from homolog.atomic import atomic_write
from homolog.errors import SaveError
from homolog_gui.widgets.canvas.painting import paint
from homolog_gui.widgets.canvas.stage import Stage

PIXEL_RATIO = 2  # sharp enough for print
# XML cannot hold control characters, even escaped, so a name shows Unicode's picture of each.
_CONTROL_PICTURES = {code: 0x2400 + code for code in range(32) if chr(code) not in "\t\n\r"}


def export_view(canvas: Stage, path: str | os.PathLike[str]) -> None:
    draw = partial(paint, canvas=canvas, pixel_ratio=PIXEL_RATIO, exporting=True)
    save_drawing(path, canvas.size(), canvas.logicalDpiY(), draw)


def save_drawing(
    path: str | os.PathLike[str], size: QSize, dots_per_inch: int, draw: Callable[[QPainter], object]
) -> None:
    suffix = Path(path).suffix.lower()
    if suffix not in (".png", ".svg"):
        raise SaveError(f"Could not write {path}. End its name with .png or .svg.")
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    if suffix == ".svg":
        drawing = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
        drawing.setOutputDevice(buffer)
        drawing.setSize(size)
        drawing.setViewBox(QRect(QPoint(), size))
        drawing.setResolution(dots_per_inch)
        with QPainter(drawing) as painter:
            draw(painter)
    else:
        image = QImage(size * PIXEL_RATIO, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(PIXEL_RATIO)
        with QPainter(image) as painter:
            draw(painter)
        image.save(buffer, "PNG")  # type: ignore[call-overload]
    with atomic_write(path) as file:
        written = bytes(buffer.data().data())
        file.write(written.decode().translate(_CONTROL_PICTURES).encode() if suffix == ".svg" else written)
