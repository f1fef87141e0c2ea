"""Every button that saves a file goes through the engine's guard."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest
from PySide6.QtCore import Qt

import homolog
import homolog_gui
from gui_support import choose, click_step, settle, take_dialogs
from homolog.project import Measure, frames
from homolog.project.relinking import with_files_replaced
from homolog_gui.panels.exchange.export_dialog import ExportDialog
from homolog_gui.widgets.charts import ChartView
from step_support import answer_file_dialogs, few_leaves, open_step
from video_support import beetles, true_tracks


@pytest.fixture
def check(qtbot, window, monkeypatch, tmp_path):
    """That a button keeps a stranger's file, says so, and refuses a link to one of the project's images."""
    document, told = window.workspace.document, []
    document.message_posted.connect(told.append)

    def press(button, path):
        told.clear()
        answer_file_dialogs(monkeypatch, path)
        button()
        settle(qtbot, window)
        return " ".join([*told, *take_dialogs(window)])

    def check_button(button, name):
        path, link, source = tmp_path / name, tmp_path / f"link-{name}", Path(document.project.files()[0])
        path.write_text("mine")
        said = press(button, path)
        assert f"{name}.bak" in said and Path(f"{path}.bak").read_text() == "mine"
        assert path.read_bytes() != b"mine"
        before = source.read_bytes()
        link.symlink_to(source)
        assert "also an input" in press(button, link) and source.read_bytes() == before
        return said

    return check_button


def private(project, folder):
    """With a copy of the first file, since the tests share the original."""
    source = Path(project.files()[0])
    (folder / source.name).write_bytes(source.read_bytes())
    return with_files_replaced(project, {str(source): str(folder / source.name)})


def test_no_other_module_asks_where_to_save():
    root = Path(homolog_gui.__file__).parent
    sources = {file.relative_to(root).as_posix(): file.read_text("utf-8") for file in root.rglob("*.py")}
    asking = {name for name, text in sources.items() if re.search("ask_save_path|getSaveFileName", text)}
    guarded = {name for name, text in sources.items() if "state.outputs import" in text}
    # `write_measurements` guards itself, and the session saves the project.
    assert asking - guarded <= {"state/workspace.py", "state/session.py", "panels/scale/measures.py"}


def test_the_export_step(qtbot, window, leaves, leaf_model, check, tmp_path):
    panel = open_step(qtbot, window, private(few_leaves(leaves), tmp_path), "Export", leaf_model)

    def export_labels():
        dialog = ExportDialog(window.workspace, window, "csv")
        settle(qtbot, window)
        dialog.confirm.click()

    check(export_labels, "labels.csv")
    check(panel.links.this_pair.click, "links.csv")
    check(panel.pictures.view.click, "view.png")
    check(panel.pictures.matrix.trigger, "matrix.txt")
    check(panel.pictures.bigwarp.trigger, "bigwarp.csv")
    check(panel.model.export.click, "model.npz")


def test_shapes_and_measurements(qtbot, window, leaves, check, tmp_path):
    project = replace(
        private(leaves, tmp_path), workflow="specimens", measures=(Measure("m", leaves.names[:2]),)
    )
    open_step(qtbot, window, project, "Inspect")
    tabs = window.steps.tabs
    qtbot.mouseClick(tabs, Qt.MouseButton.LeftButton, pos=tabs.tabRect(1).center())
    settle(qtbot, window)
    shapes = window.assembly.shapes_panel
    for number, action in enumerate(each for each in shapes.export.menu().actions() if each.text()):
        check(action.trigger, f"{number}.csv" if number < 2 else f"{number}.png")
    menu = shapes.centre.findChild(ChartView).controls.menu
    for kind in ("PNG", "CSV"):
        check(partial(choose, menu, f"Save as {kind}"), f"chart.{kind.lower()}")
    check(window.assembly.scale_panel.measurements._export, "measurements.csv")


def test_tracks_keep_their_labels_and_the_writers_warnings(qtbot, window, check, tmp_path, tmp_path_factory):
    project, _ = beetles(tmp_path_factory.getbasetemp())
    project = private(frames.with_tracks(project, project.files()[0], true_tracks()), tmp_path)
    window.workspace.document.open(replace(project, sizes={project.files()[0]: (999, 999)}))
    click_step(window, "Export")
    settle(qtbot, window)
    said = check(window.assembly.video_exports.buttons["csv"].click, "tracks.csv")
    assert "old size" in said and "Left out: skeleton edges" in said
    back = homolog.read_labels(tmp_path / "tracks.csv")
    assert back.tracks and frames.labels_of(back, *back.tracks) == frames.labels_of(project, *project.tracks)
