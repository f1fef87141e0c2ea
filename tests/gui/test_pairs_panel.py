from pathlib import Path

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent

from gui_support import choose, click_row, press, settle, take_dialogs
from homolog.project.splitting import leaked_images


def drop(qtbot, window, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    how = (Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
    window.dropEvent(QDropEvent(QPointF(9, 9), *how))
    settle(qtbot, window)


def pairs(window):
    found = window.workspace.document.project.pairs
    return [tuple(int(Path(key.image).stem[4:]) for key in (pair.a, pair.b)) for pair in found]


@pytest.fixture
def panel(qtbot, window, bare_images):
    drop(qtbot, window, bare_images)
    choose(window.header.switch.menu(), "Image pairs")
    return window.steps.panel("Pairs")


def test_neighbours_are_paired_in_natural_order(window, panel):
    assert not panel.split.isEnabled()
    assert "Make some pairs" in panel.split.toolTip()
    choose(panel.make_pairs.menu(), "Neighbours")
    assert pairs(window) == [(1, 2), (2, 3), (3, 10)]
    assert panel.list.text(2) == "wing3.png ↔ wing10.png"
    press(window, "Ctrl+Z")
    assert not pairs(window)


def test_two_chosen_images_are_paired(qtbot, window, panel):
    click_row(qtbot, panel.list, 3)
    click_row(qtbot, panel.list, 1, "ControlModifier")
    choose(panel.make_pairs.menu(), "The two")
    assert pairs(window) == [(10, 2)]


def test_all_are_paired_with_a_reference(qtbot, window, panel):
    click_row(qtbot, panel.list, 2)
    choose(panel.make_pairs.menu(), "All with")
    assert pairs(window) == [(3, 1), (3, 2), (3, 10)]
    assert {pair.moving for pair in window.workspace.document.project.pairs} == {"b"}


def test_two_dropped_images_are_a_pair_and_more_can_be_added(qtbot, window, bare_images):
    drop(qtbot, window, bare_images / "wing1.png", bare_images / "wing2.png")
    drop(qtbot, window, bare_images)
    assert (pairs(window), len(window.workspace.document.project.instances)) == ([(1, 2)], 4)


def test_a_folder_without_images_is_explained(qtbot, window, tmp_path):
    (tmp_path / "empty").mkdir()
    drop(qtbot, window, tmp_path / "empty")
    assert "has no JPEG" in take_dialogs(window)[0]
    assert window.start_screen.isVisible()


def test_an_unreadable_image_is_flagged_and_the_rest_work(qtbot, window, bare_images):
    (bare_images / "wing1.png").write_bytes(b"")
    drop(qtbot, window, bare_images)
    assert "wing1.png is empty" in window.workspace.canvas.panes[0].notice
    press(window, "D")
    settle(qtbot, window)
    assert window.workspace.canvas.pixels(0).shape == (120, 200, 3)


def test_removing_every_image_can_be_undone(qtbot, window, panel):
    panel.list.selectAll()
    panel.remove.click()
    assert (window.workspace.document.view, panel.isVisible()) == ((), True)
    window.grab()
    press(window, "Ctrl+Z")
    assert panel.list.model().rowCount() == 4


def test_a_and_d_follow_the_search_the_filter_and_the_order(qtbot, sample_window):
    panel, document = sample_window.steps.panel("Pairs"), sample_window.workspace.document
    panel.state.setCurrentText("Train")
    panel.order.setCurrentText("Fewest points")
    panel.search.setText("LEAF-03")
    expected = [
        p for p in document.project.pairs if p.split == "train" and "leaf-03" in p.a.image + p.b.image
    ]
    expected.sort(key=lambda pair: len(document.project.links(pair)))
    click_row(qtbot, panel.list, 0)
    press(sample_window, "D", "D")
    assert document.pair == expected[2]
    assert sample_window.toolbar.position.text() == f"Pair 3 of {len(expected)} (filtered)"
    assert panel.list.selected_rows() == [2]


def test_marking_warns_of_a_shared_image_and_the_automatic_split_mends_it(qtbot, sample_window):
    panel, document = sample_window.steps.panel("Pairs"), sample_window.workspace.document
    click_row(qtbot, panel.list, 0)
    choose(panel.split.menu(), "Mark as " + {"train": "test", "test": "train"}[document.pair.split])
    assert "share 2 images" in sample_window.toast.text()
    choose(panel.split.menu(), "Split automatically")
    assert not leaked_images(document.project)
    assert {pair.split for pair in document.project.pairs} == {"train", "test"}
