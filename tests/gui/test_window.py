import pytest
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QAbstractButton, QLabel, QScrollArea

from gui_support import PATIENCE_MILLISECONDS, answering, choose, click_step, press, settle
from homolog.formats.project_file import load_project
from homolog.project import Keypoint, edits
from homolog_gui.widgets import theme
from homolog_gui.widgets.shortcuts import ShortcutSheet


def contrast(first, second):
    def luminance(colour):
        levels = [int(colour[start : start + 2], 16) / 255 for start in (1, 3, 5)]
        linear = [level / 12.92 if level <= 0.04045 else ((level + 0.055) / 1.055) ** 2.4 for level in levels]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05

    return max(luminance(first) / luminance(second), luminance(second) / luminance(first))


def test_the_second_click_trains_and_the_model_comes_back_with_the_project(
    qtbot, sample_window, tmp_path, trainer
):
    window, document, path = sample_window, sample_window.workspace.document, tmp_path / "leaves.homolog"
    keys = list(document.project.instances)
    document.apply("Fewer", edits.remove_instances(document.project, set(keys[5:]) - set(document.view)))
    before = document.project.instances
    window.header.train.click()
    qtbot.waitUntil(lambda: trainer.run is not None, timeout=PATIENCE_MILLISECONDS)
    window.session.save_as(path)
    settle(qtbot, window)
    links = window.workspace.canvas.links
    assert sum(link.kind == "right" for link in links) >= 8
    assert load_project(path).instances == before
    press(window, "Ctrl+W")
    window.session.open_project(path)
    settle(qtbot, window)
    click_step(window, "Train")
    settle(qtbot, window)
    assert window.workspace.canvas.links == links


def test_closing_in_the_middle_of_a_run_ends_its_thread(qtbot, sample_window):
    jobs = sample_window.workspace.jobs
    sample_window.header.train.click()
    assert jobs.running("training")
    qtbot.wait(50)
    with answering(sample_window, "Stop"):
        assert sample_window.close()
    assert jobs.is_idle()
    assert not sample_window.workspace.document.project.runs


def test_predicted_links_follow_an_edit(qtbot, sample_window, leaf_model, trainer):
    document, canvas = sample_window.workspace.document, sample_window.workspace.canvas
    trainer.set_model(leaf_model)
    click_step(sample_window, "Train")
    settle(qtbot, sample_window)
    first, second, *_ = (link.a for link in canvas.links if link.kind == "right")
    document.apply("Swap", edits.reassign(document.project, document.view[1], first, second))
    settle(qtbot, sample_window)
    assert {link.a: link.b for link in canvas.links if link.kind == "wrong"} == {first: second, second: first}


def test_someone_who_labels_single_images_sees_a_pair_only_while_training(bare_window):
    document = bare_window.workspace.document
    document.set_workflow("pairs")
    keys = list(document.project.instances)[:2]
    for key in keys:
        document.apply("Place", edits.set_label(document.project, key, "tip", Keypoint(5, 5)))
    press(bare_window, "D", "Ctrl+3")
    assert document.view == tuple(keys)
    press(bare_window, "Ctrl+2")
    assert document.view == (keys[1],)


def test_every_step_fits_a_small_screen(qtbot, sample_window):
    for step in sample_window.workspace.document.steps:
        click_step(sample_window, step)
        settle(qtbot, sample_window)
        assert sample_window.size().toTuple() == (1280, 690), step
        areas = [area for area in sample_window.findChildren(QScrollArea) if area.isVisible()]
        assert not any(area.horizontalScrollBar().maximum() for area in areas), step
        buttons = [
            each for each in sample_window.findChildren(QAbstractButton) if each.isVisible() and each.text()
        ]
        assert [each.text() for each in buttons if each.width() < each.minimumSizeHint().width()] == []


def test_the_plots_fold_away_and_come_back_at_their_height(qtbot, sample_window, leaf_model):
    sample_window.workspace.trainer.set_model(leaf_model)
    heights = []
    for key in ("Ctrl+4", "B", "B"):
        press(sample_window, key)
        settle(qtbot, sample_window)
        heights.append(sample_window.workspace.canvas.height())
    assert heights[1] > heights[0] + 200
    assert heights[2] == heights[0]


def test_the_sheet_lists_every_key_and_no_key_does_two_things(sample_window):
    press(sample_window, "F1")
    listed = {label.text() for label in sample_window.findChild(ShortcutSheet).findChildren(QLabel)}
    menus = sample_window.workspace.commands.menus.values()
    actions = [
        action for menu in menus for action in menu.actions() if action.shortcuts() and action.isVisible()
    ]
    keys = [key.toString() for action in actions for key in action.shortcuts()]
    assert len(keys) == len(set(keys))
    assert {
        action.shortcut().toString(QKeySequence.SequenceFormat.NativeText) for action in actions
    } <= listed


def test_the_theme_and_the_layout_are_remembered(qtbot, bare_window, bare_images, open_window):
    themes = choose(bare_window.workspace.commands.menus["View"], "Theme")
    choose(themes, "Dark")
    try:
        assert bare_window.header.grab().toImage().pixelColor(300, 5).name() == theme.DARK.surface
        bare_window.steps.moveSplitter(420, 1)
        press(bare_window, "L")
        bare_window.close()
        again = open_window()
        again.session.open_paths([bare_images])
        settle(qtbot, again)
        assert (theme.colours(), again.workspace.canvas.loupe_shown) == (theme.DARK, False)
        assert again.steps.sizes()[0] == 420
    finally:
        theme.apply("light")


@pytest.mark.parametrize("colours", [theme.LIGHT, theme.DARK], ids=["light", "dark"])
def test_text_has_enough_contrast(colours):
    for ink in (colours.text, colours.muted, colours.accent, colours.good, colours.warning):
        assert min(contrast(ink, colours.surface), contrast(ink, colours.window)) >= 4.5
    assert contrast(colours.on_accent, colours.accent) >= 4.5


@pytest.fixture
def large_font(qapp):
    usual, large = qapp.font(), qapp.font()
    large.setPointSize(12)
    qapp.setFont(large)
    yield
    qapp.setFont(usual)


def test_a_large_font_widens_the_side_panel_rather_than_clip_it(qtbot, large_font, sample_window):
    for step in sample_window.workspace.document.steps:
        click_step(sample_window, step)
        settle(qtbot, sample_window)
        areas = [area for area in sample_window.findChildren(QScrollArea) if area.isVisible()]
        assert areas and not any(area.horizontalScrollBar().maximum() for area in areas), step
