"""How quick the window is. Each scene runs in a fresh process, on the display if there is one.

python -m benchmarks.window [SCENE...]

The variables PAUSE_RUNS and CYCLES shorten it, and WINGS names a table of labels for the scene `update`.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from benchmarks.common import Table
from homolog_gui.shell.startup import prepare_environment

SCENES = (
    "launch",
    "pauses",
    "many_images",
    "sheet",
    "video",
    "shapes",
    "table",
    "align",
    "update",
    "large_images",
    "soak",
)
PAUSE_RUNS = int(os.environ.get("PAUSE_RUNS", 5))
LAUNCH = """
import pathlib, sys
from homolog_gui.app import open_window
window = open_window(pathlib.Path(sys.argv[1]))
"""
EMPTY_WINDOW = """
from PySide6.QtWidgets import QApplication, QMainWindow
application = QApplication([])
window = QMainWindow()
window.show()
"""
UNTIL_PAINTED = """
import os
from PySide6.QtTest import QTest
QTest.qWaitForWindowExposed(window)
window.repaint()
print(flush=True)
os._exit(0)
"""


def _environment() -> dict[str, str]:
    headless = sys.platform == "linux" and not (
        os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    )
    environment = {"QT_QPA_PLATFORM": "offscreen", **os.environ} if headless else dict(os.environ)
    prepare_environment(environment)
    return environment


def _seconds_to_window(code: str, folder: str) -> float:
    start = time.perf_counter()
    command = [sys.executable, "-c", code + UNTIL_PAINTED, folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=_environment()) as process:
        assert process.stdout and process.stdout.readline(), "the window did not open"
        return time.perf_counter() - start


def _rows(scene: str) -> list[Sequence[object]]:
    if scene == "launch":
        with tempfile.TemporaryDirectory() as folder:
            ours, empty = (
                median(_seconds_to_window(code, folder) for _ in range(5)) for code in (LAUNCH, EMPTY_WINDOW)
            )
        return [("Launch to a painted window", f"{ours:.2f} s", f"an empty Qt window: {empty:.2f} s")]
    if scene == "pauses":
        return [_typical(rows) for rows in zip(*(_play(scene) for _ in range(PAUSE_RUNS)), strict=True)]
    return [*_play(scene)]


def _play(scene: str) -> list[list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "benchmarks.window_scenes", scene, folder]
        root = Path(__file__).parents[1]
        output = subprocess.run(
            command, stdout=subprocess.PIPE, env=_environment(), cwd=root, check=True
        ).stdout
    return [json.loads(line) for line in output.splitlines()]


def _typical(rows: Sequence[list[str]]) -> Sequence[object]:
    """One row from its repeats: the median one, with the worst figure beside its own."""
    ordered = sorted(rows, key=lambda row: float(row[1].split()[0]))
    work, figure, beside = ordered[len(rows) // 2]
    return work, f"{figure}, at worst {ordered[-1][1]}", beside


def run(data: Path | None = None, scenes: Sequence[str] = SCENES) -> list[Table]:
    """The scenes draw their own images. Only `update` prefers the wings in `data`."""
    if data:
        os.environ["WINGS"] = str(data / "wings" / "train.csv")
    method = (
        "The real window at 1280 × 720, on synthetic images. A pause is the longest gap between ticks of a "
        "1 ms timer, from the click to the end of the work. Times are medians, and include painting. "
        f"The worst is of {PAUSE_RUNS} runs."
    )
    return [
        Table("The window", method, ("Work", "Homolog", "Beside"), [row for s in scenes for row in _rows(s)])
    ]


if __name__ == "__main__":
    print(run(scenes=sys.argv[1:] or SCENES)[0].markdown())
