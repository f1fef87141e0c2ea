"""The process is killed outright, and the work must still be there."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from gui_support import settle
from homolog.formats.project_file import load_project

# One interpreter forks all the victims, which is a hundred times quicker than starting each.
SAVE_AND_DIE = """
import os, random, signal, sys
from homolog.formats.project_file import load_project, save_project
from homolog.project import Instance, InstanceKey, Keypoint, Project

def version(number):
    keys = [InstanceKey(os.path.abspath(f"{image}.png")) for image in range(20)]
    return Project({key: Instance(key, {str(n): Keypoint(number, n) for n in range(30)}) for key in keys})

def save(number, moment):
    # A moment is a count of calls: before the file is flushed to disk, or after.
    project, calls = version(number), [0]
    def count(frame, event, argument):
        if event == "c_return" and argument is os.fsync and len(calls) == 1:
            calls.append(0)
        calls[-1] += 1
        if (len(calls), calls[-1]) == moment:
            os.kill(os.getpid(), signal.SIGKILL)
    sys.setprofile(count)
    save_project(project, "project.homolog")
    sys.setprofile(None)
    return calls

save(0, None)
(before, after), current = save(0, None), 0
# Half are spread over the writing, and half over the end, where the new file takes the place of the old.
moments = [(1, call) for call in random.Random(0).sample(range(1, before * 9 // 10), 50)]
moments += [(2, 1 + step * (after - 5) // 50) for step in range(50)]
for number, moment in enumerate(moments, 1):
    if os.fork() == 0:
        save(number, moment)
        os._exit(0)
    killed = os.WIFSIGNALED(os.wait()[1])
    found = load_project("project.homolog")
    assert found in (version(current), version(number))
    current = number if found == version(number) else current
    print("survived" if not killed else "new" if current == number else "old")
"""

CLICK_AND_DIE = """
import os, pathlib, sys, time
from gui_support import click_image
from PySide6.QtWidgets import QApplication
from homolog_gui.app import open_window

def wait_until(condition):
    while not condition():
        QApplication.processEvents()
        time.sleep(0.005)

window = open_window(pathlib.Path(sys.argv[1]))
canvas, saver = window.workspace.canvas, window.session.saver
window.session.open_paths([pathlib.Path(sys.argv[2])])
wait_until(lambda: canvas.pixels(0) is not None)
window.workspace.document.go_to_step("Label")
click_image(window, 0, 12.5, 34.5)
wait_until(lambda: saver.is_saved)
print(window.devicePixelRatioF(), flush=True)
os._exit(9)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_project_opens_whole_after_each_of_a_hundred_kills_during_a_save(tmp_path):
    result = subprocess.run(
        [sys.executable, "-c", SAVE_AND_DIE], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    outcomes = result.stdout.split()
    assert (len(outcomes), set(outcomes)) == (100, {"old", "new"})
    assert len(load_project(tmp_path / "project.homolog").instances) == 20


@pytest.mark.parametrize("scale", ["1.5", "2"])
def test_a_click_in_an_unsaved_project_survives_a_crash(qtbot, open_window, bare_images, tmp_path, scale):
    command = [sys.executable, "-c", CLICK_AND_DIE, tmp_path / "application", bare_images]
    environment = {**os.environ, "QT_SCALE_FACTOR": scale, "PYTHONPATH": str(Path(__file__).parents[1])}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert (result.returncode, float(result.stdout)) == (9, float(scale))
    window = open_window()
    [draft] = window.session.store.drafts()
    window.session.open_project(draft.path)
    settle(qtbot, window)
    assert window.workspace.document.instance.labels["1"][:2] == (12.5, 34.5)
