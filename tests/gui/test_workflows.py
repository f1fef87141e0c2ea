from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QPushButton

from gui_support import choose, click_step, hover_image, press, settle
from homolog.formats.project_file import load_project, save_project
from homolog.images.loading import write_image
from homolog.project import Keypoint, edits, suggestions
from homolog_gui.panels.exchange.import_dialog import ImportDialog
from homolog_gui.widgets import parts


def step_names(window):
    return [button.text()[3:] for button in window.header.steps.buttons if button.isVisible()]


def label_the_first_two(document):
    keys, project = list(document.project.instances), edits.add_names(document.project, ["tip"])
    for key in keys[:2]:
        project = edits.set_label(project, key, "tip", Keypoint(50, 30))
    document.apply("Place", project)
    return keys


def test_a_folder_opens_on_its_images_and_exports_labels_first(bare_window):
    assert step_names(bare_window) == ["Images", "Label", "Review", "Train", "Inspect", "Export"]
    press(bare_window, "Ctrl+1")
    assert not bare_window.steps.panel("Images").make_pairs.isVisible()
    press(bare_window, "Ctrl+6")
    buttons = [
        each for each in bare_window.assembly.export_panel.findChildren(QPushButton) if each.isVisible()
    ]
    assert (
        min(buttons, key=lambda each: each.mapToGlobal(each.rect().center()).y()).text() == " Export labels…"
    )


def test_the_switch_is_saved_with_the_project(qtbot, sample_window, tmp_path):
    window, document = sample_window, sample_window.workspace.document
    assert step_names(window) == ["Pairs", "Label", "Train", "Inspect", "Export"]
    choose(window.header.switch.menu(), "Specimens")
    assert (document.step, len(document.view)) == ("Images", 1)
    window.session.save_as(tmp_path / "leaves.homolog")
    settle(qtbot, window)
    assert load_project(tmp_path / "leaves.homolog").workflow == "specimens"
    choose(window.header.switch.menu(), "Image pairs")
    assert (document.step, len(document.view)) == ("Pairs", 2)


def test_next_unlabelled_reaches_images_that_are_in_no_pair(bare_window):
    document = bare_window.workspace.document
    keys = label_the_first_two(document)
    document.apply("Pair", edits.add_pairs(document.project, [(keys[0], keys[1])]))
    document.show(keys[:2])
    press(bare_window, "U")
    assert document.view == (keys[2],)


@pytest.mark.parametrize("workflow", ["specimens", "pairs"])
def test_a_visit_to_train_or_inspect_comes_back_to_the_same_image(qtbot, bare_window, workflow):
    document = bare_window.workspace.document
    keys = label_the_first_two(document)
    document.set_workflow(workflow)
    document.amend(suggestions.suggest(document.project, {keys[3]: {"tip": Keypoint(9, 9)}}))
    document.go_to(keys[3])
    for step in ("Train", "Inspect", "Label"):
        click_step(bare_window, step)
    assert document.view == (keys[3],)


def test_the_filmstrip_counts_states_and_goes_to_a_clicked_image(qtbot, bare_window):
    document, strip = bare_window.workspace.document, bare_window.assembly.filmstrip
    keys = label_the_first_two(document)
    document.amend(suggestions.suggest(document.project, {key: {"tip": Keypoint(9, 9)} for key in keys[2:]}))
    qtbot.mouseClick(strip.reel, Qt.MouseButton.LeftButton, pos=strip.reel.box(2).center())
    press(bare_window, "Shift+Return")
    assert document.project.instances[keys[2]].labels
    assert " ".join(strip.summary.text().split()) == "2 labelled, 1 checked, 1 to check"
    document.apply("Remove", edits.remove_instances(document.project, keys[:1]))
    press(bare_window, "Ctrl+Z", "Ctrl+Z")
    assert " ".join(strip.summary.text().split()) == "2 labelled, 2 to check"


def test_the_start_screen_keeps_nothing_stale(qtbot, bare_window):
    label_the_first_two(bare_window.workspace.document)
    hover_image(bare_window, 0, 20, 20)
    press(bare_window, "Ctrl+W")
    settle(qtbot, bare_window)
    texts = [each.text() for each in bare_window.findChildren(QLabel) if each.isVisible()]
    assert "wings" in texts
    assert not [text for text in texts if text.startswith(("Your projects", "x 20"))]


def test_resized_images_are_named_and_their_labels_rescaled(qtbot, bare_window, tmp_path):
    window, document = bare_window, bare_window.workspace.document
    keys = label_the_first_two(document)
    save_project(replace(document.project, sizes={keys[0].image: (200, 120)}), tmp_path / "wings.homolog")
    write_image(keys[0].image, np.zeros((240, 400, 3), np.uint8))
    window.session.open_project(tmp_path / "wings.homolog")
    settle(qtbot, window)
    assert "wing1.png" in window.banners.text("resized")
    next(each for each in window.banners.findChildren(QPushButton) if "Rescale" in each.text()).click()
    settle(qtbot, window)
    assert document.project.instances[keys[0]].labels["tip"][:2] == (100.5, 60.5)
    assert not window.banners.text("resized")
    press(window, "Ctrl+Z")
    settle(qtbot, window)
    assert "wing1.png" in window.banners.text("resized")


def test_an_image_that_cannot_be_used_is_not_passed_over_in_silence(qtbot, window, bare_images):
    (bare_images / "wing4.nef").write_bytes(b"raw")
    window.session.open_paths([bare_images])
    settle(qtbot, window)
    assert "wing4.nef" in window.banners.text("passed over")


def test_hints_use_the_keys_of_macos(monkeypatch):
    monkeypatch.setattr("sys.platform", "darwin")
    assert parts.native_keys("Ctrl+S saves, and Ctrl+Shift+Z redoes") == "⌘S saves, and ⌘⇧Z redoes"


def test_labels_that_lie_beside_the_images_are_offered(qtbot, window, bare_images):
    (bare_images / "points.csv").write_text("image,keypoint,x,y\nwing2.png,tip,50,30\n")
    window.session.open_paths([bare_images])
    settle(qtbot, window)
    next(each for each in window.banners.findChildren(QPushButton) if "Import" in each.text()).click()
    settle(qtbot, window)
    window.findChild(ImportDialog).confirm.click()
    settle(qtbot, window)
    assert window.workspace.progress.sentence().split() == ["1", "labelled,", "3", "to", "do"]
    assert window.workspace.document.workflow == "specimens"
