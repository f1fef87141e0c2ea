from dataclasses import replace

import cv2
import numpy as np
import pytest
import tifffile
from PySide6.QtGui import QImage
from scipy.ndimage import affine_transform

from gui_support import click_image, click_row, click_step, drag_image, press, settle, take_dialogs
from homolog.images.calibration import image_scale
from homolog.images.loading import load_image, load_raw, write_image
from homolog.project import Instance, InstanceKey, Keypoint, Pair, Project, Scale
from step_support import answer_file_dialogs, click, open_step, pick

TURN = cv2.getRotationMatrix2D((150, 150), 8, 1.2)
GRID = np.mgrid[60:241:60, 60:241:60].reshape(2, -1).T.astype(float)


def partners(points):
    return np.asarray(points) @ TURN[:, :2].T + TURN[:, 2]


@pytest.fixture
def bare(tmp_path):
    """A calibrated 16-bit image, paired with a turned 8-bit negative of it and with a blank."""
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(300, 300)), (0, 0), 3)
    values = (2000 + 400 * noise / noise.std()).astype(np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", values, imagej=True, resolution=(2, 2), metadata={"unit": "um"})
    write_image(tmp_path / "b.png", cv2.warpAffine(255 - load_image(tmp_path / "a.tif"), TURN, (320, 300)))
    write_image(tmp_path / "blank.png", np.full((60, 60, 3), 99, np.uint8))
    a, b, blank = keys = [InstanceKey(str(tmp_path / name)) for name in ("a.tif", "b.png", "blank.png")]
    return Project({key: Instance(key) for key in keys}, (Pair(a, b), Pair(a, blank)))


@pytest.fixture
def linked(bare):
    sides = zip(bare.instances, (GRID, partners(GRID)), strict=False)
    labelled = {
        key: Instance(key, {f"p{n}": Keypoint(*xy) for n, xy in enumerate(points)}) for key, points in sides
    }
    return replace(bare, instances=bare.instances | labelled)


def open_align(qtbot, window, project):
    open_step(qtbot, window, project, "Label")
    return window.assembly.align_panel, window.workspace.document


def seen(canvas, pane, x, y):
    image = canvas.grab().toImage().convertToFormat(QImage.Format.Format_RGB32)
    return image.pixelColor(*pane.to_screen((x, y)).astype(int).tolist()).red()


def test_found_matches_are_accepted_deleted_and_dragged_as_links(qtbot, window, bare):
    panel, document = open_align(qtbot, window, bare)
    click(panel.find_button)
    settle(qtbot, window)
    a, b = (document.project.instances[key].suggestions for key in document.view)
    assert panel.title.text() == "60 matches found" and not document.project.links(document.pair)
    assert abs(partners([a[name][:2] for name in a]) - [b[name][:2] for name in a]).max() < 1
    first, second, third, *_ = a
    click_image(window, 0, *a[first][:2])
    press(window, "Return")
    click_image(window, 1, *b[second][:2])
    press(window, "Del")
    drag_image(window, 1, b[third][:2], (b[third].x, b[third].y + 9))
    assert document.project.links(document.pair) == [first, third]
    assert (
        panel.links.names[0] == third
        and second not in document.project.instances[document.view[0]].suggestions
    )
    click(panel.accept)
    assert len(document.project.links(document.pair)) == 59 and panel.export.isVisible()
    click(panel.train)
    assert document.step == "Train"
    click_step(window, "Label")
    document.show_tab("Align")
    press(window, "Ctrl+Z")
    assert panel.accept.text().strip() == "Accept all 57"


def test_all_pairs_are_searched_and_a_failure_is_told(qtbot, window, bare):
    panel, document = open_align(qtbot, window, bare)
    click(panel.find_all)
    settle(qtbot, window)
    assert len(panel.links.names) == 60
    document.go_to(bare.pairs[1])
    assert "could not be aligned" in panel.status.text() and not panel.links.names


def test_the_overlay_follows_a_drag_and_flags_the_fold(qtbot, window, linked):
    panel, _ = open_align(qtbot, window, linked)
    canvas, overlay = window.workspace.canvas, window.assembly.overlay
    plain = seen(canvas, canvas.panes[1], 150, 150)
    click(panel.controls.modes.buttons[1])
    assert abs(plain - 127) > 10 > abs(seen(canvas, canvas.panes[1], 150, 150) - 127)  # a negative cancels it
    assert max(overlay.residuals().values()) < 0.01 and not panel.controls.warning.isVisible()
    drag_image(window, 0, GRID[5], GRID[5] + [0, 100], release=False)
    canvas.grab()
    assert overlay.residuals()["p5"] == pytest.approx(120, abs=15)
    drag_image(window, 0, GRID[5], GRID[5] + [0, 100])
    assert panel.links.names[0] == "p5" and "folds" in panel.controls.warning.text()
    pick(panel.controls.kinds, "affine")
    assert not panel.controls.warning.isVisible()


def test_linked_panes_show_the_same_place_at_the_same_size(qtbot, window, linked):
    panel, _ = open_align(qtbot, window, linked)
    canvas = window.workspace.canvas
    canvas.views_linked = True
    canvas.zoom(4)
    for side in (0, 1):
        canvas.pan(side, np.array([90.0, -60.0]))
        np.testing.assert_allclose(partners(canvas.panes[0].centre), canvas.panes[1].centre, atol=0.05)
        assert canvas.panes[0].zoom / canvas.panes[1].zoom == pytest.approx(1.2, rel=0.01)
    click_row(qtbot, panel.links, 0)
    assert window.workspace.document.keypoint == panel.links.names[0]


def test_a_large_overlay_has_the_images_own_coordinates_and_small_squares(qtbot, window, linked, tmp_path):
    for key, grey in zip(linked.instances, (200, 100), strict=False):
        write_image(key.image, np.full((400, 5000, 3), grey, np.uint8))
    panel, canvas = open_step(qtbot, window, linked, "Export"), window.workspace.canvas
    click(panel.pictures.controls.modes.buttons[2])
    assert canvas.overlay.size.tolist() == [5000, 400]
    for zoom in (1, 8):
        row = canvas.overlay.picture.view(np.array([99.5, 99.5]), zoom, (640, 1))[0, :, 0]
        assert set(np.diff(np.flatnonzero(np.diff(row)))) == {64}
    click(panel.pictures.controls.modes.buttons[3])
    for grey in (200, 100):
        qtbot.waitUntil(
            lambda grey=grey: canvas.overlay.picture.view(np.full(2, 99.5), 1, (1, 1)).max() == grey
        )
    click_step(window, "Train")
    assert canvas.overlay is None


def test_exports_keep_the_values_and_follow_a_swap(qtbot, window, linked, monkeypatch, tmp_path):
    pictures = open_step(qtbot, window, linked, "Export").pictures

    def use(act, name):
        path = answer_file_dialogs(monkeypatch, tmp_path / name)
        act()
        settle(qtbot, window)
        return path

    pick(pictures.controls.kinds, "similarity")
    values, written = load_raw(tmp_path / "a.tif"), load_raw(use(pictures.warped.click, "out.tif"))
    expected, middle = (
        affine_transform(values.T[0], cv2.invertAffineTransform(TURN), 0, (320, 300), order=1).T,
        np.s_[50:250, 50:250],
    )
    assert written.dtype == np.uint16 and abs(written[..., 0] - expected.astype(int))[middle].max() < 9
    assert image_scale(tmp_path / "out.tif") == Scale(pytest.approx(0.5 / 1.2), "µm")
    np.testing.assert_allclose(np.loadtxt(use(pictures.matrix.trigger, "m.csv"), delimiter=",")[:2], TURN)
    use(pictures.warped.click, "a.tif")
    assert "is also an input" in take_dialogs(window)[0]
    click(pictures.controls.swap)
    assert load_raw(use(pictures.field.trigger, "field.tif")).shape == (300, 300, 2)
    back = np.loadtxt(use(pictures.matrix.trigger, "m.txt"))[:2]
    np.testing.assert_allclose(back, cv2.invertAffineTransform(TURN), atol=1e-9)


def test_a_swap_belongs_to_its_pair_and_can_be_undone(qtbot, window, linked):
    panel, document = open_align(qtbot, window, linked)
    overlay = window.assembly.overlay
    overlay.set_mode("blend")
    click(panel.controls.swap)
    assert [pair.moving for pair in document.project.pairs] == ["b", "a"]
    swapped = document.project
    for pair, fixed_side in zip(reversed(swapped.pairs), (1, 0), strict=True):
        document.go_to(pair)
        assert overlay.fixed_side == fixed_side
    document.open(swapped)
    assert (overlay.fixed_side, document.project.pairs, document.history.done) == (0, swapped.pairs, [])
    overlay.swap()
    document.undo()
    assert (overlay.fixed_side, document.project.pairs) == (0, swapped.pairs)


def test_a_pair_shows_none_of_the_tie_points_of_another(qtbot, window, linked):
    _, document = open_align(qtbot, window, linked)
    panes = window.workspace.canvas.panes
    assert len(panes[0].marks) == len(GRID)
    document.show((linked.pairs[1].a, linked.pairs[1].b))
    settle(qtbot, window)
    assert not panes[0].marks
    click_image(window, 0, *GRID[0])
    click_image(window, 1, 30, 30)
    (name,) = document.project.links(document.pair)
    assert name not in linked.instances[document.view[0]].labels and len(panes[0].marks) == 1
