"""The specimen table and the protocol, by clicks and keys."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtWidgets import QApplication, QDialog, QPushButton

import homolog
from gui_support import choose, click_row, click_step, settle, take_dialogs
from homolog.formats.project_file import save_project
from homolog.project import Instance, Project, edits
from homolog.project.specimen_table import ID, REASON, TableField, cell_text, with_cells
from homolog.tasks.suggesting.batch import plan_batch
from step_support import answer_file_dialogs, cell_centre, click, click_cell

SEX = TableField("column", "sex")
LEFT, Key, Modifier = Qt.MouseButton.LeftButton, Qt.Key, Qt.KeyboardModifier


def open_tab(qtbot, window, step, title):
    click_step(window, step)
    tabs = window.steps.tabs
    index = [tabs.tabText(n) for n in range(tabs.count())].index(title)
    qtbot.mouseClick(tabs, LEFT, pos=tabs.tabRect(index).center())
    settle(qtbot, window)
    return window.steps.panel(step)


def column(document, field):
    return [cell_text(document.project, each, field) for each in document.project.instances.values()]


def type_in(qtbot, grid, text):
    qtbot.keyClicks(grid, text[0])
    qtbot.keyClicks(editor := grid.indexWidget(grid.currentIndex()), text[1:])
    qtbot.keyClick(editor, Key.Key_Return)
    QApplication.processEvents()


@pytest.fixture
def document(window, leaves):
    project = edits.remove_instances(replace(leaves, pairs=()), list(leaves.instances)[4:])
    window.workspace.document.open(project)
    return window.workspace.document


@pytest.fixture
def panel(qtbot, window, document, tmp_path, monkeypatch):
    """With the sexes filled in from a file."""
    panel = open_tab(qtbot, window, "Images", "Table")
    rows = [f"{key.title};{sex}" for key, sex in zip(document.project.instances, "fmfm", strict=True)]
    (tmp_path / "t.csv").write_text("\n".join(["photo;sex", *rows, "stranger.png;f"]))
    answer_file_dialogs(monkeypatch, tmp_path / "t.csv")
    choose(panel.sheet.fill.menu(), "From a CSV")
    settle(qtbot, window)
    return panel


def test_a_file_fills_the_table_in_one_step_which_is_saved(qtbot, window, document, panel, tmp_path):
    assert column(document, SEX) == list("fmfm") and "stranger.png" in panel.notes.text()
    window.session.save_as(tmp_path / "study.homolog")
    settle(qtbot, window)
    assert homolog.read_labels(tmp_path / "study.homolog").instances == document.project.instances
    document.undo()
    assert SEX not in panel.sheet.grid.cells.fields and panel.notes.isHidden()


def test_cells_are_typed_pasted_and_cleared_as_in_a_spreadsheet(qtbot, window, document, panel):
    grid = panel.sheet.grid
    click_cell(grid, 0, 1)
    for text in ("d2", "d2"):  # elsewhere these keys move to other images
        type_in(qtbot, grid, text)
    assert column(document, ID) == ["d2", "d2", "", ""] and "such as d2" in panel.notes.text()
    click_cell(grid, 1, 2)
    qtbot.mouseClick(grid.viewport(), LEFT, Modifier.ShiftModifier, cell_centre(grid, 2, 2))
    type_in(qtbot, grid, "ju")
    assert column(document, SEX) == ["f", "ju", "ju", "m"]
    qtbot.keyClick(grid, Key.Key_Delete)
    assert column(document, SEX) == ["f", "", "", "m"]
    QApplication.clipboard().setText("A\tx\r\nB\ty\r\n")
    for row in (3, 2):
        click_cell(grid, row, 1)
        qtbot.keyClick(grid, Key.Key_V, Modifier.ControlModifier)
    assert "past the table's edge" in take_dialogs(window)[0]
    assert (column(document, ID)[2:], column(document, SEX)[2:]) == (["A", "B"], ["x", "y"])
    for _ in range(3):
        document.undo()
    assert column(document, SEX) == list("fmfm")


def test_the_box_of_a_sorted_row_excludes_its_own_specimen(qtbot, document, panel):
    grid, keys = panel.sheet.grid, list(document.project.instances)
    header = grid.horizontalHeader()
    click_cell(grid, 1, 1)
    qtbot.keyClicks(grid, "7")  # and no Enter
    qtbot.mouseClick(header.viewport(), LEFT, pos=QPoint(header.sectionViewportPosition(2) + 20, 8))
    assert grid.cells.keys == [keys[n] for n in (0, 2, 1, 3)]
    assert column(document, ID) == ["", "7", "", ""]
    box = grid.visualRect(grid.cells.index(1, 5))
    qtbot.mouseClick(grid.viewport(), LEFT, pos=QPoint(box.left() + 10, box.center().y()))
    assert [each.specimen.excluded for each in document.project.instances.values()] == [None, None, "", None]
    assert panel.summary.text() == "4 specimens, 1 excluded"


def test_an_excluded_specimen_is_no_work_to_do(qtbot, window, leaves):
    document, progress = window.workspace.document, window.workspace.progress
    first, second, bare = list(leaves.instances.values())[:3]
    instances = {each.key: each for each in (first, second, Instance(bare.key))}
    document.open(replace(leaves, instances=instances, pairs=()))
    click_step(window, "Review")
    settle(qtbot, window)
    document.apply("Exclude", with_cells(document.project, [(k, REASON, "x") for k in (first.key, bare.key)]))
    settle(qtbot, window)
    assert (progress.examples, progress.to_suggest) == (1, 0) and not plan_batch(document.project, None)
    assert window.assembly.review_panel.sheet.board.keys == [second.key]
    document.undo()
    assert (progress.examples, progress.to_suggest) == (2, 1) and plan_batch(document.project, None)


def test_the_filter_narrows_the_table_and_the_filmstrip(qtbot, window, document, panel):
    males, navigator = list(document.project.instances)[1::2], window.workspace.navigator
    click_row(qtbot, panel.values, 1)
    assert panel.sheet.grid.cells.keys == males and document.view == (males[0],)
    click_step(window, "Label")
    navigator.move(1)
    assert document.view == (males[1],) and "sex: m" in window.assembly.filmstrip.chip.text()
    click(window.assembly.filmstrip.chip)
    assert len(navigator.place()[0]) == 4


def test_parts_of_the_names_become_ids(qtbot, window, document, panel):
    choose(panel.sheet.fill.menu(), "From the file names")
    dialog = next(each for each in window.findChildren(QDialog) if each.isVisible())
    qtbot.keyClicks(dialog.titles[1], "id")
    click(dialog.confirm)
    stems = [Path(key.image).stem for key in document.project.instances]
    assert column(document, ID) == [stem.replace("_", "-").split("-")[1] for stem in stems]


def test_new_photographs_are_offered_until_taken_or_left_out(qtbot, window, leaves, tmp_path):
    document, (first, *others) = window.workspace.document, [tmp_path / f"p/{n}.png" for n in range(3)]
    first.parent.mkdir()
    for path in (first, others[0]):
        shutil.copy(leaves.files()[0], path)
    save_project(edits.add_images(Project(), [str(first)]), tmp_path / "s.homolog")

    def answer(text):
        QApplication.sendEvent(window, QEvent(QEvent.Type.WindowActivate))
        settle(qtbot, window)
        offer = window.banners.text("new images")
        click(next(b for b in window.banners.findChildren(QPushButton) if b.text() == text and b.isVisible()))
        settle(qtbot, window)
        return offer

    window.session.open_project(tmp_path / "s.homolog")
    settle(qtbot, window)
    assert "1 new image beside the project's own: 1.png" in answer("Leave out")
    shutil.copy(first, others[1])
    assert "1 new image beside the project's own: 2.png" in answer("Add to the project")
    assert document.project.files() == [str(first), str(others[1])]


def test_a_definition_shows_while_placing_and_travels_with_the_model(
    qtbot, window, document, leaf_model, tmp_path, monkeypatch
):
    card, names, workspace = window.assembly.label_panel.card, document.project.names, window.workspace
    assert card.isHidden()
    panel = open_tab(qtbot, window, "Label", "Protocol")
    for text in ("The far end", "The near end"):
        qtbot.keyClicks(panel.definition, text)
        settle(qtbot, window)
        qtbot.keyClick(panel.definition, Key.Key_Return)
    guides = document.project.guides
    assert [guides[name].definition for name in names[:2]] == ["The far end", "The near end"]
    assert all(guide.picture for guide in guides.values()) and len(document.history.done) == 2
    answer_file_dialogs(monkeypatch, tmp_path / "p.html")
    choose(panel.export.menu(), "Figure, table")
    settle(qtbot, window)
    assert "The near end" in (tmp_path / "p.html").read_text(encoding="utf-8")

    workspace.trainer.set_model(leaf_model)
    click_step(window, "Export")
    answer_file_dialogs(monkeypatch, tmp_path / "m.npz")
    workspace.commands["Export model…"].trigger()
    settle(qtbot, window)
    for dialog in window.findChildren(QDialog):
        dialog.reject()
    document.open(edits.add_images(Project(names=names), document.project.files()[:1]))
    workspace.model_loader.open_file(tmp_path / "m.npz")
    settle(qtbot, window)
    assert document.project.guides == guides
    click_step(window, "Label")
    settle(qtbot, window)
    assert card.isVisible() and card.definition.text() == "The far end"
    assert card.example.guide.picture == guides[names[0]].picture
