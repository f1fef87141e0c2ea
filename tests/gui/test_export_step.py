import csv
from dataclasses import replace
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from PySide6.QtCore import QSize
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QDialog

from gui_support import choose, click_image, click_step, settle, take_dialogs
from homolog.images.loading import load_image, write_image
from homolog.project import Instance, InstanceKey, Keypoint, Pair, Project
from homolog_gui.panels.export.new_pair import NewPairDialog
from homolog_gui.panels.export.snippet import SnippetDialog
from homolog_gui.widgets.canvas.export import save_drawing
from step_support import Hold, answer_file_dialogs, click, few_leaves, open_step, pick


@pytest.fixture
def panel(qtbot, window, leaves, leaf_model):
    return open_step(qtbot, window, few_leaves(leaves), "Export", leaf_model)


@pytest.fixture
def document(window):
    return window.workspace.document


@pytest.fixture
def use(qtbot, window, monkeypatch, tmp_path):
    """Clicks a button, answers its file dialog with a name, and waits."""

    def click_and_answer(button, name):
        path = answer_file_dialogs(monkeypatch, tmp_path / name)
        click(button)
        settle(qtbot, window)
        return path

    return click_and_answer


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_the_python_lines_run_and_give_the_windows_answer(window, panel, document, use):
    use(panel.model.export, "it's a model.npz")
    click(window.findChild(SnippetDialog).copy_button)
    names = {}
    exec(QGuiApplication.clipboard().text(), names)
    assert np.array_equal(names["links"].partner, document.prediction.matches.partner)
    assert set(names["found"].names) == set(document.project.names)


def test_a_damaged_model_or_a_failed_write_changes_nothing(window, panel, leaf_model, use, tmp_path, trainer):
    (tmp_path / "damaged.npz").write_text("not a model")
    use(panel.model.load, "damaged.npz")
    assert "damaged.npz" in take_dialogs(window)[0] and trainer.model is leaf_model
    for button, name in (
        (panel.model.export, "m.npz"),
        (panel.links.this_pair, "l.csv"),
        (panel.pictures.view, "v.png"),
    ):
        use(button, f"nowhere/{name}")
        assert "Could not write" in take_dialogs(window)[0]


def test_links_are_exported_for_one_pair_or_all(panel, document, use):
    predicted = rows(use(panel.links.this_pair, "pair.csv"))
    assert {row["keypoint_a"]: row["keypoint_b"] or None for row in predicted} == {
        link.name_a: link.name_b for link in document.prediction.links
    }
    pick(panel.links.source, "labels")
    own, project = rows(use(panel.links.all_pairs, "all.csv")), document.project
    assert [row["keypoint_b"] for row in own] == [
        name for pair in project.pairs for name in project.links(pair)
    ]


def test_pairs_left_out_of_the_links_are_reported(window, panel, document, use, tmp_path):
    project, gone = document.project, InstanceKey(str(tmp_path / "gone.png"))
    instances = {**project.instances, gone: replace(document.instance, key=gone)}
    document.apply(
        "Add", replace(project, instances=instances, pairs=(project.pairs[0], Pair(document.view[0], gone)))
    )
    assert len(rows(use(panel.links.all_pairs, "all.csv"))) == len(document.instance.labels)
    assert "It lacks 1 pair" in take_dialogs(window)[0]


def test_the_view_is_saved_as_png_or_svg(panel, use):
    assert load_image(use(panel.pictures.view, "view.png")).std() > 10
    assert ElementTree.parse(use(panel.pictures.view, "view.svg")).getroot().tag.endswith("svg")


def test_control_characters_in_a_name_leave_the_svg_readable(qapp, tmp_path):
    path = tmp_path / "view.svg"
    save_drawing(path, QSize(200, 50), 96, lambda painter: painter.drawText(5, 20, "tip\x07<é>\nend"))
    text = "".join(ElementTree.parse(path).getroot().itertext())
    assert "tip\u2407<é>" in text and "end" in text


def test_labels_go_through_the_export_dialog(window, panel):
    click(panel.links.labels)
    assert "Export" in window.findChild(QDialog).windowTitle()


def test_a_registration_needs_no_model(qtbot, window, leaves, use, tmp_path):
    leaf = next(iter(leaves.instances.values()))
    turn = cv2.getRotationMatrix2D((256, 256), 30, 0.9)
    fixed, key = (
        cv2.warpAffine(load_image(leaf.image), turn, (640, 480)),
        InstanceKey(str(tmp_path / "b.png")),
    )
    write_image(key.image, fixed)
    partner = Instance(key, {name: Keypoint(*turn @ (x, y, 1)) for name, (x, y, *_) in leaf.labels.items()})
    panel = open_step(
        qtbot, window, Project({leaf.key: leaf, key: partner}, (Pair(leaf.key, key),)), "Export"
    )
    assert not panel.model.export.isVisible() and "Train one" in panel.model.origin.text()
    for button in (panel.pictures.warped, panel.pictures.overlay):
        written = load_image(use(button, "registered.png"))
        assert written.shape == fixed.shape and np.abs(written.astype(int) - fixed).mean() < 1


def match_new_pair(qtbot, window, images, points=("", "")):
    click(window.assembly.export_panel.model.new_pair)
    dialog = window.findChild(NewPairDialog)
    for field, path in zip((*dialog.images, *dialog.points), (*images, *points), strict=True):
        field.setText(str(path))
    click(dialog.match_button)
    settle(qtbot, window)
    return dialog


def test_a_new_pair_with_points_is_matched(qtbot, window, panel, document, leaves, tmp_path):
    before = document.project
    known, new = document.instance, list(leaves.instances.values())[15]
    for name, leaf in (("a.csv", known), ("b.csv", new)):
        np.savetxt(tmp_path / name, leaf.points(), delimiter=",", header="x,y", comments="")
    match_new_pair(qtbot, window, (known.image, new.image), (tmp_path / "a.csv", tmp_path / "b.csv"))
    assert document.step == "Inspect" and document.project.instances[known.key] is known
    assert {link.verdict for link in document.prediction.links} == {"predicted"}
    assert [list(new.labels)[index] for index in document.prediction.matches.partner] == list(known.labels)
    document.undo()
    assert document.project == before


def test_a_bare_new_pair_is_matched_exported_and_kept(qtbot, window, panel, document, leaves, use):
    images = [key.image for key in list(leaves.instances)[20:22]]
    match_new_pair(qtbot, window, images)
    assert document.step == "Inspect" and [key.image for key in document.view] == images
    shown = {link.name_a: link.name_b for link in document.prediction.links if link.verdict == "predicted"}
    assert len(shown) > 5 and all(shown.keys() <= pane.index.keys() for pane in window.workspace.canvas.panes)
    click_step(window, "Export")
    saved = rows(use(panel.links.this_pair, "pair.csv"))
    assert {row["keypoint_a"]: row["keypoint_b"] for row in saved if row["keypoint_b"]} == shown
    pick(panel.links.source, "labels")
    assert not use(panel.links.this_pair, "own.csv").exists() and "no links" in take_dialogs(window)[0]
    click_step(window, "Inspect")
    click(window.steps.panel("Inspect").matching.keep_button)
    assert document.project.links(document.pair) == list(shown)


@pytest.mark.parametrize("has_landmarks", [True, False])
def test_clicks_on_a_new_pair_make_no_link(qtbot, window, leaves, leaf_model, document, has_landmarks):
    project = few_leaves(leaves)
    open_step(qtbot, window, project if has_landmarks else replace(project, names=()), "Export", leaf_model)
    new = list(leaves.instances.values())[15:17]
    match_new_pair(qtbot, window, [each.image for each in new])
    click_step(window, "Label")
    settle(qtbot, window)
    names = [name for name in new[0].labels if name in new[1].labels][:6]
    for side, leaf in enumerate(new):
        for name in names:
            click_image(window, side, *leaf.labels[name][:2])
    assert [len(document.project.instances[key].labels) for key in document.view] == [6, 6]
    assert not document.project.links(document.pair) and window.workspace.canvas.ghost is None
    click_step(window, "Inspect")
    settle(qtbot, window)
    assert {link.verdict for link in document.prediction.links} <= {"predicted", "unmatched"}
    click_step(window, "Label")
    click(window.steps.panel("Label").unlinked)
    for side in (0, 1):
        click_image(window, side, 30, 30)
    assert len(document.project.links(document.pair)) == 1


def test_the_dialog_names_a_bad_image_and_stays_open(qtbot, window, panel, document, tmp_path):
    before = document.project
    dialog = match_new_pair(qtbot, window, (tmp_path / "gone.png", document.instance.image))
    assert dialog.isVisible() and "gone.png" in dialog.problem.text() and document.project is before


def test_a_model_that_is_still_training_says_so(qtbot, window, leaves, monkeypatch, trainer):
    hold = Hold(monkeypatch, lambda progress: progress.model is not None)
    training = open_step(qtbot, window, few_leaves(leaves), "Train")
    click(training.train_button)
    hold.reach(qtbot, trainer)
    click_step(window, "Export")
    origin = window.assembly.export_panel.model.origin
    assert origin.text().startswith("Still training")
    hold.release()
    settle(qtbot, window)
    assert origin.text().startswith("Run 1.")


def test_a_model_is_dropped_on_the_window_or_loaded_from_the_menu(
    qtbot, window, bare_images, leaf_model, monkeypatch, tmp_path, trainer
):
    document, path = window.workspace.document, tmp_path / "leaves.npz"
    leaf_model.save(path)
    window.session.open_paths([path])
    assert take_dialogs(window) == ["leaves.npz is a model. Open the images first, then load it."]
    for dropped in (bare_images, path):
        window.session.open_paths([dropped])
        settle(qtbot, window)
    first = trainer.model
    assert first.placer.names == leaf_model.placer.names
    answer_file_dialogs(monkeypatch, path)
    choose(window.workspace.commands.menus["Model"], "Load model")
    settle(qtbot, window)
    assert trainer.model is not first and document.step == "Images"
