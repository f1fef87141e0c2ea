"""A slide that stays on disk is painted at once, and sharpens as a job decodes its tiles."""

import threading

import numpy as np
import tifffile
from PySide6.QtGui import QImage

from gui_support import settle
from homolog.images import tiled


def test_tiles_are_decoded_off_the_gui_thread(qtbot, window, tmp_path, monkeypatch):
    stripes = np.zeros((1200, 1400, 3), np.uint8)
    stripes[:, ::2] = 255  # grey at every coarser level
    tifffile.imwrite(tmp_path / "slide.tif", stripes, tile=(256, 256))
    threads, read = set(), tiled.TiledTiff._tile
    monkeypatch.setattr(tiled, "WHOLE_BYTES", 2**19)
    monkeypatch.setattr(
        tiled.TiledTiff, "_tile", lambda *given: threads.add(threading.current_thread()) or read(*given)
    )
    window.session.open_paths([tmp_path / "slide.tif"])
    settle(qtbot, window)
    canvas = window.workspace.canvas

    def contrast():
        image = canvas.grab().toImage().convertToFormat(QImage.Format.Format_Grayscale8)
        return np.ptp([image.pixelColor(x, canvas.height() // 2).red() for x in range(300, 320)])

    canvas.panes[0].zoom_by(8 / canvas.panes[0].zoom, np.zeros(2))
    assert contrast() < 10
    qtbot.waitUntil(lambda: contrast() == 255)
    assert threads and threading.main_thread() not in threads
