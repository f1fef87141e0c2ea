from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from PySide6.QtCore import QPointF, QRectF

from gui_support import click_image, drag_image, press, settle
from homolog.project import CurveDefinition, Project, edits
from homolog_gui.widgets.canvas import Mark, markers
from homolog_gui.widgets.naming import landmark_colours

SQUARE = np.array([(80, 40), (120, 40), (120, 80), (80, 80)])


@pytest.fixture
def square(bare_window):
    for x, y in SQUARE:
        click_image(bare_window, 0, x, y)
    return bare_window


def shown(window):
    return window.workspace.canvas.panes[0].points


def test_copied_points_are_moved_turned_and_scaled_together(qtbot, square):
    document, pane = square.workspace.document, square.workspace.canvas.panes[0]
    press(square, "D")
    settle(qtbot, square)
    press(square, "Ctrl+D")
    drag_image(square, 0, (100, 60), (90, 65))
    assert shown(square) == pytest.approx(SQUARE + np.array([-10, 5]))
    middle, reach = np.array([90, 65]), 20 + 18 / pane.zoom
    drag_image(square, 0, middle + reach, middle + reach / 2)
    assert shown(square) == pytest.approx(middle + (SQUARE - (100, 60)) / 2, abs=0.01)
    drag_image(square, 0, middle - (0, 10 + 40 / pane.zoom), middle + np.array([30, 0]))
    assert shown(square) == pytest.approx(middle + (np.roll(SQUARE, -1, axis=0) - (100, 60)) / 2, abs=0.01)
    assert not document.instance.labels
    press(square, "Ctrl+Z", "Ctrl+Z", "Return", "Shift+Return")
    assert document.instance.points() == pytest.approx(SQUARE + np.array([-10, 5]))


def test_esc_gives_up_a_move_of_all_points(square):
    press(square, "V")
    drag_image(square, 0, (100, 60), (60, 60), release=False)
    assert shown(square) == pytest.approx(SQUARE - (40, 0))
    press(square, "Esc")
    assert shown(square) == pytest.approx(SQUARE)


def test_clicks_on_landmarks_draw_and_remove_skeleton_edges(square):
    press(square, "Shift+K")
    for corner in (0, 1, 2, 3, 2):
        click_image(square, 0, *SQUARE[corner])
    project = square.workspace.document.project
    assert (project.skeleton, len(project.names)) == ((("1", "2"), ("2", "3")), 4)


def test_the_arrows_follow_the_screen_in_a_turned_and_mirrored_view(square):
    pane = square.workspace.canvas.panes[0]
    press(square, "Shift+R", "Shift+M")
    before = pane.to_screen(shown(square)[3])
    press(square, "Right")
    assert pane.to_screen(shown(square)[3]) - before == pytest.approx((pane.zoom, 0))
    assert "mirrored" in pane.describe_turn()


def test_a_click_on_another_instance_s_name_goes_to_it(qtbot, square):
    document, canvas = square.workspace.document, square.workspace.canvas
    first = document.view
    press(square, "I")
    canvas.repaint()
    (tag,) = canvas.layers[0].tags[0].values()
    click_image(square, 0, *canvas.panes[0].to_image(tag.center()))
    assert document.view == first


def test_colours_do_not_repeat():
    assert len(set(landmark_colours(Project(names=tuple(map(str, range(300))))).values())) == 300


def test_captions_cover_neither_each_other_nor_a_point(window):
    spots = [QPointF(*xy) for xy in np.random.default_rng(0).uniform(100, 260, (20, 2))]
    marks = [
        Mark(str(n), 0, 0, "red", "doubtful" if n > 16 else "label", f"point {n} · 55%") for n in range(20)
    ]
    placed = markers.caption_boxes(window.fontMetrics(), marks, spots, QRectF(0, 0, 400, 400))
    assert placed[0][1].kind == "doubtful" and len(placed) > 5
    assert not any(a.intersects(b) for (a, _), (b, _) in combinations(placed, 2))
    assert not any(box.adjusted(-4, -4, 4, 4).contains(spot) for box, _ in placed for spot in spots)


def test_a_click_close_to_a_point_is_never_lost_in_silence(square):
    document, zoom = square.workspace.document, square.workspace.canvas.panes[0].zoom
    click_image(square, 0, *SQUARE[3])
    assert len(document.project.names) == 4
    click_image(square, 0, 80 + 4 / zoom, 80)
    assert document.instance.labels["5"][:2] == pytest.approx((80 + 4 / zoom, 80), abs=0.01)
    click_image(square, 0, 80 + 4 / zoom, 40)
    assert document.keypoint == "1" and "To place “6”" in square.toast.text()


def test_the_list_of_landmarks_leaves_out_curves(square):
    document = square.workspace.document
    document.apply(
        "Add", edits.add_names(replace(document.project, curves={"rim": CurveDefinition()}), ["5"])
    )
    assert square.steps.panel("Label").landmarks.list.model().rowCount() == 5
