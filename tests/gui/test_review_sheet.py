from dataclasses import replace

import cv2
import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage

from gui_support import click_row, click_step, drag_tile, look_at_sheet, press
from homolog.images.loading import write_image
from homolog.project import (
    Curve,
    CurveDefinition,
    Instance,
    InstanceKey,
    Keypoint,
    Project,
    edits,
    suggestions,
)
from homolog.tasks.review.subjects import SPECIMENS, Subject

SHAPE = {"a": -40 - 10j, "b": 40 - 10j, "c": 25 + 30j, "d": -10 + 15j}
LEFT = Qt.MouseButton.LeftButton


def specimen(folder, number):
    """Turned, scaled and sometimes mirrored. A red spot is on "a", and a green one 12 units right of it."""
    turn = (1 + number % 3 / 4) * np.exp(1j * number)

    def place(z):
        z = turn * (-np.conj(z) if number % 4 == 3 else z) + 100 + 100j
        return float(z.real), float(z.imag)

    pixels = np.zeros((200, 200, 3), np.uint8)
    for z, colour in ((SHAPE["a"], (255, 0, 0)), (SHAPE["a"] + 12, (0, 255, 0))):
        cv2.circle(
            pixels, np.rint(16 * np.array(place(z))).astype(int).tolist(), 48, colour, -1, cv2.LINE_AA, 4
        )
    write_image(path := folder / f"{number}.png", pixels)
    points = {name: Keypoint(*place(z)) for name, z in SHAPE.items()}
    if number == 0:
        return Instance(InstanceKey(str(path)), points)
    guesses = {name: point._replace(confidence=0.9, error=0.6 * number) for name, point in points.items()}
    return Instance(InstanceKey(str(path)), suggestions=guesses)


@pytest.fixture
def review(qtbot, window, tmp_path):
    """Opens the Review step on one labelled specimen and the rest suggested, the last the least sure."""

    def begin(count=6, alter=lambda project: project):
        instances = {each.key: each for each in (specimen(tmp_path, number) for number in range(count))}
        window.workspace.document.open(alter(Project(instances, names=tuple(SHAPE))))
        click_step(window, "Review")
        sheet = window.assembly.review_panel.sheet
        look_at_sheet(qtbot, window)
        return sheet, sheet.board, window.workspace.document, list(instances)

    return begin


def spot_in(board, index, channel):
    """Where a coloured spot is drawn, from the middle of its tile."""
    (frame,) = board.frames([index])
    image = board.crops.get(board.crop(frame, board.tile)).convertToFormat(QImage.Format.Format_RGBX8888)
    pixels = np.array(image.constBits()).reshape(image.height(), image.width(), 4).astype(int)
    rows, columns = np.nonzero(pixels[..., channel] - pixels[..., 2] > 100)
    return complex(columns.mean() + 0.5 - image.width() / 2, rows.mean() + 0.5 - image.height() / 2)


def test_crops_are_centred_in_one_pose_and_least_sure_first(review):
    _, board, _, keys = review()
    assert list(board.keys) == keys[::-1]
    reach = spot_in(board, 5, 1).real
    assert reach > 20
    for index in range(6):
        assert abs(spot_in(board, index, 0)) < 1.5
        assert abs(spot_in(board, index, 1) - reach) < 0.08 * reach


def test_a_drag_puts_the_point_on_what_was_under_it_and_can_be_undone(qtbot, window, review):
    _, board, document, keys = review()
    before, index = document.project, board.keys.index(keys[3])  # a mirrored one
    a, b = (np.array(before.instances[keys[3]].suggestions[name][:2]) for name in "ab")
    drag_tile(board, index, spot_in(board, index, 1))
    point = document.project.instances[keys[3]].labels["a"]
    assert point.origin == "corrected"
    assert point[:2] == pytest.approx(a + (b - a) * 12 / 80, abs=0.5)
    look_at_sheet(qtbot, window)
    assert board.keys[index] == keys[3] and abs(spot_in(board, index, 1)) < 1.5
    press(window, "Ctrl+Z")
    assert document.project.instances == before.instances


def test_enter_accepts_only_the_page_and_goes_on_to_the_export(qtbot, window, review):
    sheet, board, document, keys = review(80)
    page = [board.keys[index] for index in board.page()]
    assert 30 < len(page) < 79
    press(window, "Return", "Return")  # the second comes before the next page is painted
    accepted = {key: list(each.labels) for key, each in document.project.instances.items() if key != keys[0]}
    assert accepted == {key: ["a"] if key in page else [] for key in keys[1:]}
    look_at_sheet(qtbot, window)
    press(window, "Return")
    assert sheet.subject == Subject("landmark", "b")
    press(window, "Ctrl+Z")
    assert sheet.subject == Subject("landmark", "a")
    while document.step == "Review":
        look_at_sheet(qtbot, window)
        press(window, "Return")
    assert document.step == "Export"
    assert window.workspace.progress.sentence().split() == ["1", "labelled,", "79", "checked"]


def test_an_unreadable_image_is_never_accepted_unseen(qtbot, window, review, tmp_path):
    def spoil(project):
        (tmp_path / "2.png").write_bytes(b"")
        return project

    sheet, _, document, keys = review(alter=spoil)
    press(window, "Return")
    assert [bool(document.project.instances[key].labels) for key in keys] == [
        True,
        True,
        False,
        True,
        True,
        True,
    ]
    assert sheet.subject == Subject("landmark", "b")


def test_a_missing_point_is_shown_where_it_should_be_and_keys_edit_the_selected_tile(qtbot, window, review):
    _, board, document, keys = review(alter=lambda p: edits.remove_keypoint(p, list(p.instances)[5], "a"))
    assert board.keys[0] == keys[5] and abs(spot_in(board, 0, 0)) < 5
    drag_tile(board, 0, 6)
    placed = document.project.instances[keys[5]].labels["a"]
    press(window, "Right", "O")
    moved = document.project.instances[keys[5]].labels["a"]
    assert (np.hypot(moved.x - placed.x, moved.y - placed.y), moved.visible) == (
        pytest.approx(1, abs=0.01),
        False,
    )
    press(window, "Del")
    assert "a" not in document.project.instances[keys[5]].labels


def test_whole_specimens_and_curves_are_accepted_and_open_on_a_double_click(qtbot, window, review):
    def add_curves(project):
        drawn = {key: {"a": Curve(((80, 80), (120, 110)), confidence=0.5)} for key in project.instances}
        return suggestions.suggest_curves(replace(project, curves={"a": CurveDefinition()}), drawn)

    sheet, board, document, keys = review(alter=add_curves)
    listed = window.assembly.review_panel.list
    click_row(qtbot, listed, 5)
    look_at_sheet(qtbot, window)
    press(window, "Return")
    assert all(each.curves for each in document.project.instances.values())
    assert not document.project.instances[keys[1]].labels
    click_row(qtbot, listed, 0)
    look_at_sheet(qtbot, window)
    assert (sheet.subject, board.keys[0]) == (SPECIMENS, keys[5])
    press(window, "Return")
    assert not window.workspace.progress.states["to check"]
    look_at_sheet(qtbot, window)
    qtbot.mouseDClick(board.viewport(), LEFT, pos=board.box(1).center().toPoint() + QPoint(5, 5))
    assert (document.step, document.view) == ("Label", (board.keys[1],))


def test_the_sheet_survives_edits_made_elsewhere(qtbot, window, review):
    sheet, board, document, keys = review()
    document.apply("Remove", edits.remove_instances(edits.remove_name(document.project, "a"), keys[:2]))
    look_at_sheet(qtbot, window)
    assert (sheet.subject.name, len(board.keys)) == ("b", 4)
    document.apply("Remove", edits.remove_instances(document.project, keys))
    look_at_sheet(qtbot, window)
    assert not sheet.accept.isVisible()


def test_a_sure_but_wrong_point_is_flagged_as_odd(review):
    def plant(project):
        instance = list(project.instances.values())[4]
        wrong = instance.suggestions["a"]._replace(x=instance.suggestions["a"].x + 8)
        return suggestions.suggest(project, {instance.key: {**instance.suggestions, "a": wrong}})

    _, board, _, keys = review(12, plant)
    assert [board.keys[index] for index in board.odd] == [keys[4]]
