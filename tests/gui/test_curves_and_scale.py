"""The Curves and Scale tabs, through clicks."""

import math
from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage

from gui_support import click_image, click_step, drag_image, press, settle, take_dialogs
from homolog.geometry.curves import project_onto
from homolog.images.loading import write_image
from homolog.learning.progress import finish
from homolog.model.model import untrained_model
from homolog.project import Curve, Keypoint, Scale, edits, measures, suggestions
from homolog.settings import Settings
from homolog.tasks.curves import learn_curves
from homolog_gui.panels.scale.bar import round_length
from homolog_gui.panels.scale.measures import MeasureDialog
from step_support import pick

LANDMARKS = {"base": (30, 100), "tip": (170, 100), "lobe": (60, 160)}


def vein(number):
    along = np.linspace(0, 1, 60)
    return np.c_[30 + 140 * along, 100 - (20 + 5 * number) * np.sin(np.pi * along)]


def off_vein(curve, number):
    return project_onto(vein(number), np.array(curve.points))[1].mean()


@pytest.fixture
def veins(qtbot, window, tmp_path):
    """Three images of a dark arch, the first two with landmarks, in the Label step."""
    for number in range(3):
        pixels = np.full((200, 200, 3), 150, np.uint8)
        cv2.polylines(pixels, [np.int32(16 * vein(number))], False, (40, 40, 40), 2, cv2.LINE_AA, 4)
        write_image(tmp_path / f"leaf{number}.png", pixels)
    window.session.open_paths(sorted(tmp_path.glob("*.png")))
    settle(qtbot, window)
    document = window.workspace.document
    project = edits.add_names(document.project, LANDMARKS)
    for key in list(project.instances)[:2]:
        for name, point in LANDMARKS.items():
            project = edits.set_label(project, key, name, Keypoint(*point))
    document.apply("Label", project)
    click_step(window, "Label")
    settle(qtbot, window)
    return window


def open_tab(qtbot, window, title):
    tabs = window.steps.tabs
    index = list(map(tabs.tabText, range(tabs.count()))).index(title)
    qtbot.mouseClick(tabs, Qt.MouseButton.LeftButton, pos=tabs.tabRect(index).center())
    qtbot.waitUntil(lambda: window.workspace.canvas.tool is not None)
    return window.steps.panel("Label")


def draw(window, *points):
    for point in points:
        click_image(window, 0, *point)


def go_on(qtbot, window):
    press(window, "D")
    settle(qtbot, window)


def test_two_clicks_draw_a_vein_that_is_anchored_for_the_next_specimen(qtbot, veins):
    document, panel = veins.workspace.document, open_tab(qtbot, veins, "Curves")
    draw(veins, (31, 101), (169, 99))
    press(veins, "Return")
    definition = document.project.curves["curve 1"]
    assert (definition.start, definition.end, panel.instruction.text()) == ("base", "tip", "Drag to reshape")
    assert off_vein(document.instance.curves["curve 1"], 0) < 0.7
    go_on(qtbot, veins)
    draw(veins, LANDMARKS["tip"])
    assert off_vein(document.instance.curves["curve 1"], 1) < 0.7
    assert [point[:2] for point in document.instance.labels.values()] == list(LANDMARKS.values())


def test_a_drag_reshapes_a_curve_in_one_step_of_undo(qtbot, veins):
    document, panel = veins.workspace.document, open_tab(qtbot, veins, "Curves")
    draw(veins, (40, 30), (160, 30))
    press(veins, "Return")
    straight = document.instance.curves["curve 1"]
    drag_image(veins, 0, (100, 30), (100, 50))
    bent = document.instance.curves["curve 1"]
    assert bent.points[bent.handles[1]] == pytest.approx((100, 50), abs=0.01)
    press(veins, "Ctrl+Z")
    assert document.instance.curves["curve 1"] == straight
    press(veins, "Ctrl+Shift+Z")
    click_image(veins, 0, 100, 50, "RightButton")
    assert len(document.instance.curves["curve 1"].handles) == 2
    panel.reverse.click()
    assert document.instance.curves["curve 1"].points[0] == straight.points[-1]
    press(veins, "Delete")
    assert not document.instance.curves


def test_an_outline_is_named_and_closes_at_its_start(qtbot, veins):
    document, panel = veins.workspace.document, open_tab(qtbot, veins, "Curves")
    panel.add_outline.click()
    qtbot.keyClicks(panel.name, "<b>rim")
    press(veins, "Return")
    draw(veins, (100, 130), (180, 130), (150, 150))
    press(veins, "Backspace")
    draw(veins, (180, 190), (100, 130))
    curve = document.instance.curves["<b>rim"]
    assert [curve.points[each] for each in curve.handles] == [(100, 130), (180, 130), (180, 190)]
    panel.count.setValue(12)
    assert document.project.curves["<b>rim"].semilandmarks == 12
    panel.remove.click()
    assert not (document.project.curves or document.instance.curves)


def test_clicks_outlast_a_change_of_image_but_not_escape(qtbot, veins):
    document = veins.workspace.document
    open_tab(qtbot, veins, "Curves")
    first, said = document.instance.key, []
    document.message_posted.connect(said.append)
    draw(veins, (40, 30))
    press(veins, "Return")
    assert "no length" in said[0]
    draw(veins, (90, 30))
    go_on(qtbot, veins)
    assert document.project.instances[first].curves["curve 1"].points[-1] == (90, 30)
    draw(veins, (40, 30), (90, 30))
    press(veins, "Escape", "Return")
    assert not document.instance.curves


def test_suggested_landmarks_bring_curves_that_follow_them_and_can_be_accepted(qtbot, veins, trainer):
    document, panel = veins.workspace.document, open_tab(qtbot, veins, "Curves")
    draw(veins, LANDMARKS["base"], LANDMARKS["tip"])
    press(veins, "Return")
    project, placer = document.project, SimpleNamespace(names=tuple(LANDMARKS))
    tracer = finish(learn_curves(list(project.instances.values()), project.curves, Settings(), placer)).tracer
    trainer.train_quickly = lambda: trainer.set_model(replace(untrained_model(), tracer=tracer))
    go_on(qtbot, veins)
    panel.suggest.click()
    qtbot.waitUntil(lambda: bool(document.instance.suggested_curves), timeout=60_000)
    assert off_vein(document.instance.suggested_curves["curve 1"], 1) < 0.7
    press(veins, "Return")
    assert document.instance.curves["curve 1"].origin == "accepted"
    go_on(qtbot, veins)
    key, points = document.instance.key, {name: Keypoint(*point) for name, point in LANDMARKS.items()}
    document.amend(suggestions.suggest(document.project, {key: points}))
    qtbot.waitUntil(lambda: bool(document.instance.suggested_curves), timeout=60_000)
    document.apply("Move", edits.set_label(document.project, key, "tip", Keypoint(150, 88)))
    qtbot.waitUntil(lambda: document.instance.suggested_curves["curve 1"].points[-1][0] < 155, timeout=60_000)


def test_two_clicks_and_a_length_scale_all_images_or_one(qtbot, veins):
    document, panel = veins.workspace.document, open_tab(qtbot, veins, "Scale")
    images = [key.image for key in document.project.instances]
    draw(veins, (20, 20), (80, 100))
    qtbot.keyClicks(veins.focusWidget(), "2,5")
    press(veins, "Return")
    assert list(map(document.project.scale, images)) == [Scale(0.025, "mm")] * 3
    panel.unit.set_value("µm")
    draw(veins, (20, 20), (60, 20))
    drag_image(veins, 0, (60, 20), (70, 20))
    panel.apply.click()
    assert list(map(document.project.scale, images[:2])) == [Scale(0.05, "µm"), Scale(0.025, "mm")]
    assert "mixed units" in panel.coverage.text()
    press(veins, "Ctrl+Z")
    assert panel.state.text() == "1 pixel is 0.025 mm"


@pytest.mark.parametrize("is_measured", [True, False])
def test_a_second_batch_gets_its_scale_and_the_first_keeps_its_own(qtbot, veins, bare_images, is_measured):
    document, panel = veins.workspace.document, open_tab(qtbot, veins, "Scale")
    pick(panel.scope, "all")
    draw(veins, (20, 20), (120, 20))
    qtbot.keyClicks(panel.length, "1\r")
    document.apply("Add", edits.add_images(document.project, sorted(bare_images.iterdir())))
    if is_measured:
        document.go_to(list(document.project.instances)[3])
        settle(qtbot, veins)
        draw(veins, (20, 20), (70, 20))
    else:
        qtbot.keyClicks(panel.pixels, "50")
    assert panel.scope.currentText() == "Images without a scale (4)" and not panel.replacing.isVisible()
    panel.apply.click()
    assert [scale.per_pixel for scale in document.project.scales.values()] == pytest.approx(
        [0.01] * 3 + [0.02] * 4
    )
    pick(panel.scope, "same")
    assert panel.replacing.text() == f"This replaces the scale of {2 + is_measured} other images."


def test_a_curve_that_its_anchor_bends_is_to_check_again_and_keeps_its_drawing(qtbot, veins):
    document, panel = veins.workspace.document, open_tab(qtbot, veins, "Curves")
    draw(veins, LANDMARKS["base"], LANDMARKS["tip"])
    press(veins, "Return")
    key, drawn = document.instance.key, document.instance.curves["curve 1"]
    document.show_tab("Landmarks")
    drag_image(veins, 0, LANDMARKS["lobe"], (70, 170))
    click_image(veins, 0, *LANDMARKS["tip"])
    press(veins, "Down")
    assert document.instance.curves == {"curve 1": drawn}
    drag_image(veins, 0, (170, 101), (170, 120))
    assert not document.instance.curves and veins.workspace.progress.states["to check"] == 1
    press(veins, "Ctrl+Z")
    assert document.instance.curves == {"curve 1": drawn} and not document.instance.suggested_curves
    press(veins, "Ctrl+Shift+Z")
    traced = {key: {"curve 1": Curve(((0, 0), (9, 9)))}}
    document.amend(suggestions.discard(suggestions.suggest_curves(document.project, traced), [key]))
    assert document.instance.suggested_curves["curve 1"].points == drawn.points
    open_tab(qtbot, veins, "Curves")
    assert panel.instruction.text() == "Check “curve 1” again"
    panel.accept.click()
    kept = document.instance.curves["curve 1"]
    assert (kept.origin, kept.is_bent, kept.points[:3]) == ("clicked", False, drawn.points[:3])
    assert kept.points[-1] == pytest.approx((170, 120), abs=0.01)
    pick(panel.end, "lobe")
    assert not document.instance.curves


@pytest.mark.parametrize("turned", [0, 1, 2])
@pytest.mark.parametrize("off", [0, 15])
def test_clicks_in_order_get_the_names_in_order_wherever_the_suggestions_lie(qtbot, veins, turned, off):
    document, spots = veins.workspace.document, np.roll(list(LANDMARKS.values()), turned, axis=0) + off
    key = list(document.project.instances)[2]
    guesses = {name: Keypoint(*spot) for name, spot in zip(LANDMARKS, spots.tolist(), strict=True)}
    document.amend(suggestions.suggest(document.project, {key: guesses}))
    document.go_to(key)
    settle(qtbot, veins)
    for name, spot in LANDMARKS.items():
        assert veins.workspace.canvas.prompts[0] == name
        click_image(veins, 0, *spot)
    assert {name: (round(p.x), round(p.y)) for name, p in document.instance.labels.items()} == LANDMARKS


def test_a_click_still_selects_a_suggestion_to_delete_and_skipping_one_drops_it(qtbot, veins):
    document = veins.workspace.document
    key = list(document.project.instances)[2]
    document.amend(
        suggestions.suggest(document.project, {key: {n: Keypoint(*at) for n, at in LANDMARKS.items()}})
    )
    document.go_to(key)
    settle(qtbot, veins)
    click_image(veins, 0, *LANDMARKS["lobe"])
    press(veins, "Delete", "S")
    click_image(veins, 0, 150, 50)
    assert (list(document.instance.labels), document.instance.suggestions) == (["tip"], {})


@pytest.mark.parametrize("length", ["0", "1,250", "ten"])
def test_an_unclear_length_sets_no_scale(qtbot, veins, length):
    document, panel, said = veins.workspace.document, open_tab(qtbot, veins, "Scale"), []
    document.message_posted.connect(said.append)
    panel.pixels.setText("100")
    panel.length.setText(length)
    panel.apply.click()
    assert "number" in said[0]
    assert not document.project.scales


def test_measurements_are_defined_shown_and_exported(qtbot, veins, tmp_path, monkeypatch):
    document, panel = veins.workspace.document, open_tab(qtbot, veins, "Scale")
    document.apply("Scale", measures.set_scale(document.project, [document.instance.image], Scale(0.1)))
    panel.name_unit.click()
    for button in (panel.measurements.distance, panel.measurements.angle):
        button.click()
        [dialog] = [each for each in veins.findChildren(MeasureDialog) if each.isVisible()]
        dialog.accept()
    angle = f"{math.degrees(math.atan2(60, 110)):.1f}°"
    assert [row.values[1] for row in panel.measurements.table.rows] == ["14.0 mm", angle]
    monkeypatch.setattr(type(veins.workspace), "ask_save_path", lambda *_: tmp_path / "m.csv")
    panel.measurements.export.click()
    settle(qtbot, veins)
    assert (tmp_path / "m.csv").read_text(encoding="utf-8").splitlines()[1].startswith("leaf0.png,,14,28.6")
    assert "leaf1.png has no scale" in take_dialogs(veins)[0]


def test_the_bar_is_true_and_covers_nothing_of_the_image(qtbot, veins):
    document, canvas = veins.workspace.document, veins.workspace.canvas

    def shown():
        image = canvas.grab().toImage().convertToFormat(QImage.Format.Format_RGBX8888)
        return np.array(image.constBits()).reshape(image.height(), image.width(), 4)

    before = shown()
    document.apply("Scale", replace(document.project, scales={document.view[0].image: Scale(0.1, "mm")}))
    drawn, pane = (shown() != before).any(axis=2), canvas.panes[0]
    assert np.flatnonzero(drawn.any(axis=1)).max() < pane.rect.top()
    longest = max(map(len, bytes(drawn[int(pane.rect.top()) // 2]).split(b"\0")))
    assert min(abs(longest - millimetres / 0.1 * pane.zoom) for millimetres in (1, 2, 5)) <= 1


def test_the_bar_has_a_round_length():
    assert list(map(round_length, [0.07, 1, 4.9, 130])) == pytest.approx([0.05, 1, 2, 100])
