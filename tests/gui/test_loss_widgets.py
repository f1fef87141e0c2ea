import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from gui_support import click_row, click_step, settle
from homolog.project import Pair, Project
from homolog.settings import Settings
from homolog.structured import LOSSES, DistanceLoss, TableLoss
from homolog.structured.losses import loss_from_json
from homolog_gui.panels.train.losses import LossPicker
from homolog_gui.panels.train.losses.compare import CompareDialog
from homolog_gui.panels.train.losses.table import TableDialog


def click(widget):
    QTest.mouseClick(widget, Qt.MouseButton.LeftButton)


def untick(box):
    QTest.keyClick(box, Qt.Key.Key_Space)


@pytest.fixture
def picker(qtbot):
    picker = LossPicker()
    qtbot.addWidget(picker)
    picker.show()
    return picker


def pick(picker, key):
    QTest.keyClick(picker.choice, Qt.Key.Key_Home)
    for _ in range(picker.choice.findData(key)):
        QTest.keyClick(picker.choice, Qt.Key.Key_Down)


def test_every_loss_has_its_description_its_own_plot_and_its_parameter(picker):
    assert picker.loss() is None
    plots = set()
    for key, loss in LOSSES.items():
        pick(picker, key)
        assert picker.loss() == loss and picker.description.text() == loss.description
        assert picker.value.isVisible() == (loss.parameter is not None)
        picker.shape.settle()
        image = picker.shape.grab().toImage()
        plots.add(bytes(image.constBits()))
    assert len(plots) == len(LOSSES)


def test_a_parameter_is_typed_slid_remembered_and_restored(qtbot, picker):
    pick(picker, "cauchy")
    picker.value.selectAll()
    with qtbot.waitSignal(picker.changed):
        QTest.keyClicks(picker.value, picker.value.locale().toString(0.25))
        QTest.keyClick(picker.value, Qt.Key.Key_Return)
    pick(picker, "cauchy")
    assert picker.loss() == LOSSES["cauchy"].with_parameter(0.25)
    QTest.keyClick(picker.slider, Qt.Key.Key_Home)
    for _ in range(50):
        QTest.keyClick(picker.slider, Qt.Key.Key_Right)
    assert picker.loss().parameter.value == picker.value.value() == 0.1
    click(picker.restore)
    assert picker.loss() == LOSSES["cauchy"]


@pytest.mark.parametrize(
    ("answer", "expected"), [("Ok", {("left", "right"): 0, ("right", "left"): 0}), ("Cancel", {})]
)
def test_the_table_is_edited_by_typing_into_a_cell(qtbot, picker, answer, expected):
    pick(picker, "table")
    assert not picker.edit_table.isEnabled()
    picker.set_names(["<b>nose", "left", "right"])
    click(picker.edit_table)
    dialog = picker.findChild(TableDialog)
    cell = dialog.view.visualRect(dialog.model.index(1, 2)).center()
    QTest.mouseClick(dialog.view.viewport(), Qt.MouseButton.LeftButton, pos=cell)
    QTest.keyClick(dialog.view, Qt.Key.Key_0)
    QTest.keyClick(dialog.view.indexWidget(dialog.model.index(1, 2)), Qt.Key.Key_Return)
    qtbot.waitUntil(lambda: bool(dialog.model.prices))
    click(dialog.buttons.button(dialog.buttons.StandardButton[answer]))
    assert picker.loss() == TableLoss(expected)


def test_a_loss_from_python_is_kept_or_explained(qtbot, picker):
    with qtbot.assertNotEmitted(picker.changed):
        picker.set_loss(LOSSES["fair"] + LOSSES["hamming"])
        assert picker.loss() == LOSSES["fair"] + LOSSES["hamming"]
        picker.set_loss(loss_from_json(DistanceLoss(abs, title="Mine").to_json()))
    assert picker.choice.currentText() == "Mine" and "choose another loss" in picker.description.text()


def few_pairs(leaves, tested):
    """One training pair, and `tested` test pairs."""
    keys = [key for key, each in leaves.instances.items() if each.labels][: 2 + 2 * tested]
    pairs = [Pair(keys[i], keys[i + 1], "test" if i else "train") for i in range(0, len(keys), 2)]
    return Project({key: leaves.instances[key] for key in keys}, tuple(pairs), leaves.names)


def test_losses_are_compared_and_a_row_is_adopted(qtbot, sample_window, leaves):
    sample_window.workspace.document.apply("Keep a few pairs", few_pairs(leaves, tested=2))
    click_step(sample_window, "Train")
    settle(qtbot, sample_window)
    panel = sample_window.assembly.train_panel
    panel.form.place.setChecked(False)
    click(panel.compare_button)
    dialog = sample_window.findChild(CompareDialog)
    for key in ("hamming", "cauchy"):
        untick(dialog.losses[key])
    assert not dialog.adopt.isEnabled()
    click(dialog.start)
    settle(qtbot, sample_window)
    rows = [[dialog.table.model().index(row, column).data() for column in range(4)] for row in range(2)]
    accuracies = [float(row[2].split(" ± ")[0]) for row in rows]
    assert len(dialog.table.rows) == 2 and accuracies == sorted(accuracies, reverse=True)
    assert all(row[1] == "Squared" and "±" in row[3] for row in rows)
    winner = dialog.chosen().settings
    click_row(qtbot, dialog.table, 1)
    assert dialog.chosen().settings.method != winner.method
    click_row(qtbot, dialog.table, 0)
    click(dialog.adopt)
    settle(qtbot, sample_window)
    trained = sample_window.workspace.trainer.model.settings
    assert (trained.method, trained.chosen_loss().key) == (winner.method, "squared")


@pytest.mark.parametrize("ending", ["stop", "close_button"])
def test_a_comparison_can_be_ended_early(qtbot, window, leaves, ending):
    dialog = CompareDialog(window.workspace.jobs, leaves, Settings(), "matching", window)
    dialog.open()
    click(dialog.start)
    click(getattr(dialog, ending))
    settle(qtbot, window)
    assert len(dialog.table.rows) == 0 and dialog.status.text().startswith("Stopped")


def test_a_comparison_says_what_it_lacks(qtbot, window, leaves):
    dialog = CompareDialog(window.workspace.jobs, few_pairs(leaves, tested=0), Settings(), "matching", window)
    dialog.open()
    click(dialog.start)
    settle(qtbot, window)
    assert "Label more images" in dialog.status.text()
    for box in dialog.learners.values():
        untick(box)
    assert not dialog.start.isEnabled() and "Tick at least one" in dialog.start.toolTip()


def test_prices_follow_a_renamed_landmark_but_not_a_reordered_one(picker):
    picker.set_names(("nose", "left", "right"))
    picker.set_loss(TableLoss({("left", "right"): 0.2, ("paw", "right"): 0.9}))
    picker.set_names(("nose", "paw", "right"))
    assert picker.loss() == TableLoss({("paw", "right"): 0.2})
    picker.set_names(("paw", "nose", "right"))
    assert picker.loss() == TableLoss({("paw", "right"): 0.2})
    picker.set_names(("left", "nose", "right"))
    assert picker.loss() == TableLoss({("left", "right"): 0.2})
