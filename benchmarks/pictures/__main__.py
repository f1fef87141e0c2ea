"""Retake the pictures in docs/images. It needs no display."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from PIL import Image
from PySide6.QtGui import QImage

from benchmarks.pictures import jobs, methods
from homolog_gui.app import open_window

SCENES = {
    scene.__name__: scene
    for scene in (
        jobs.specimens,
        jobs.agreement,
        jobs.pairs,
        jobs.study,
        jobs.losses,
        jobs.video,
        jobs.aligning,
        jobs.series,
        methods.placing,
        methods.matching,
    )
}
FOLDER = Path(__file__).parents[2] / "docs" / "images"


def _save(picture: QImage, path: Path) -> None:
    """With a palette, a picture is a quarter of the size. The quicker methods merge the window's greys."""
    colours = Image.fromqimage(picture).convert("RGB")
    colours.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=2).save(path, optimize=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.pictures", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(SCENES)}; default: all")
    names = parser.parse_args().names
    if unknown := [name for name in names if name not in SCENES]:
        parser.error(f"there is no scene called {unknown[0]}")
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    for name in names or SCENES:
        with (
            tempfile.TemporaryDirectory() as scratch
        ):  # or a scene would offer to recover the last one's draft
            window = open_window(Path(scratch))
            sys.excepthook = sys.__excepthook__
            window.resize(1280, 720)
            try:
                for title, picture in SCENES[name](window):
                    _save(picture, FOLDER / f"{title}.png")
                    print(f"{title}.png", flush=True)
            finally:
                window.close()


if __name__ == "__main__":
    main()
