import json
from dataclasses import replace

import numpy as np
import pytest
import tifffile

from gui_support import choose, click_row, drag_image, settle, take_dialogs
from homolog.formats.project_file import load_project, save_project
from homolog.images.loading import load_raw
from homolog.project import ImageSeries, Instance, InstanceKey, Keypoint, Pair, Project
from series_support import misses, search_upright_only, section, write_sections
from step_support import answer_file_dialogs, click, open_step, pick

POINTS = np.array([[80.0, 90.0], [150, 100], [120, 160]])


def calm(qtbot, window):
    keeper = window.assembly.series_keeper
    qtbot.waitUntil(lambda: not (keeper.obstacle() or "").startswith("Wait"), timeout=120_000)
    settle(qtbot, window)
    return keeper.fitted


def choose_from(button, start):
    button.menu().aboutToShow.emit()
    choose(button.menu(), next(a.text() for a in button.menu().actions() if a.text().startswith(start)))


def test_dropped_sections_are_ordered_aligned_and_exported(qtbot, window, tmp_path, monkeypatch):
    search_upright_only(monkeypatch)
    paths = write_sections(tmp_path, [(0, 1), (0, 1, 2), (9,), (1, 2)])
    window.session.open_paths(paths)
    settle(qtbot, window)
    click(window.assembly.pairs_panel.as_series)
    panel, document = window.assembly.series_panel, window.workspace.document
    calm(qtbot, window)
    assert panel.isVisible() and not panel.exports.images.isEnabled()
    click_row(qtbot, panel.list, 2)
    click(panel.down)
    pick(panel.reference, "1")
    click(panel.align)
    fitted = calm(qtbot, window)
    assert [panel.list.describe(row) for row in range(4)] == [
        "Not aligned",
        *["Good · direct"] * 2,
        "Reference",
    ]
    assert panel.list.text(0) == "cut 3.png" and "too little like" in panel.remark.text()
    assert misses(3, POINTS, 1, fitted.routes[2].forward(POINTS)).max() < 1.5
    save_project(document.project, tmp_path / "p.homolog")
    assert load_project(tmp_path / "p.homolog").series == document.project.series

    spots = {"type": "MultiPoint", "coordinates": (POINTS + 0.5).tolist()}
    answer_file_dialogs(monkeypatch, tmp_path / "spots.geojson").write_text(json.dumps(spots))
    choose_from(panel.exports.annotations, "Load onto cut 2")
    settle(qtbot, window)
    assert calm(qtbot, window).routes[2] is fitted.routes[2]  # annotations shape no warp
    out = answer_file_dialogs(monkeypatch, tmp_path / "out")
    choose_from(panel.exports.annotations, "Save those of cut 2")
    panel.exports.stack.trigger()
    settle(qtbot, window)
    assert all("Left out, as not aligned: cut 3.png" in text for text in take_dialogs(window))
    [feature] = json.loads((out / "03-cut 4.geojson").read_text())["features"]
    assert misses(1, POINTS, 3, np.array(feature["geometry"]["coordinates"]) - 0.5).max() < 1.5
    assert load_raw(out / "series.ome.tif").shape == (240, 240, 9) and (out / "report.html").exists()


@pytest.fixture
def chain(tmp_path):
    """Three rounds, linked by hand from neighbour to neighbour. Each lies 10 pixels right of the last."""
    keys = [InstanceKey(str(tmp_path / f"round-{number}.ome.tif")) for number in range(3)]
    grid = np.mgrid[60:181:60, 60:181:60].reshape(2, -1).T.tolist()
    instances = {}
    for number, key in enumerate(keys):
        bands = np.array([np.indices((240, 240))[1], 900 * section(0, (0,))], np.uint16)
        metadata = {"axes": "CYX", "Channel": {"Name": ["ramp", "DNA"]}, "PhysicalSizeX": 0.5}
        tifffile.imwrite(key.image, bands, metadata=metadata)
        pairs = [pair for pair in (number - 1, number) if 0 <= pair < 2]
        points = {f"t{p}-{n}": Keypoint(x + 10 * number, y) for p in pairs for n, (x, y) in enumerate(grid)}
        instances[key] = Instance(key, points)
    pairs = Pair(keys[1], keys[0]), Pair(keys[1], keys[2])
    return Project(instances, pairs, series=ImageSeries(tuple(keys), keys[0]))


def test_mending_a_pair_moves_the_images_beyond_it(qtbot, window, chain):
    panel = open_step(qtbot, window, chain, "Pairs")
    before = calm(qtbot, window)
    assert panel.list.describe(2) == "Good · through round-1.ome.tif" and panel.list.note(2).endswith(" µm")
    np.testing.assert_allclose(before.routes[2].forward(np.array([[140.0, 120]])), [[120, 120]], atol=0.05)
    click_row(qtbot, panel.list, 1)
    click(panel.mend)
    settle(qtbot, window)
    drag_image(window, 1, (120, 120), (120, 128))
    after = calm(qtbot, window)
    assert after.routes[2].forward(np.array([[140.0, 120]]))[0, 1] > 126
    click(window.assembly.align_panel.series)
    assert panel.isVisible() and panel.list.note(2) != before.length_text(before.standings[0])
    pick(panel.kind, "affine")
    assert calm(qtbot, window).routes[2].forward(np.array([[140.0, 120]]))[0, 1] == pytest.approx(120, abs=1)


def test_the_stack_is_stepped_through_in_a_chosen_channel(qtbot, window, chain):
    panel = open_step(qtbot, window, chain, "Pairs")
    calm(qtbot, window)
    viewer = panel.viewer

    def seen():
        settle(qtbot, window)
        return int(viewer.canvas.panes[0].picture.view(np.array([99.5, 99.5]), 1, (1, 1))[0, 0, 1])

    pick(viewer.channel, "ramp")
    first = seen()
    viewer.slider.setValue(2)
    assert panel.list.currentIndex().row() == 2 and seen() - first == pytest.approx(20 * 255 / 239, abs=1.5)
    pick(panel.channel, "DNA")
    assert window.workspace.document.project.series.channel == "DNA" == viewer.channel.value()


def test_a_point_that_is_made_an_annotation_is_carried_and_is_no_link(
    qtbot, window, chain, monkeypatch, tmp_path
):
    middle = chain.series.order[1]
    stray = Instance(middle, chain.instances[middle].labels | {"t0-4": Keypoint(130, 150)})
    open_step(qtbot, window, replace(chain, instances=chain.instances | {middle: stray}), "Label")
    panel, overlay = window.assembly.align_panel, window.assembly.overlay
    assert max(overlay.residuals().values()) > 10
    window.workspace.document.select("t0-4")
    choose_from(panel.annotations, "Make the selected")
    assert "t0-4" not in overlay.pair.names and max(overlay.residuals().values()) < 0.01
    path = answer_file_dialogs(monkeypatch, tmp_path / "carried.geojson")
    choose_from(panel.annotations, "Save them carried onto round-0")
    settle(qtbot, window)
    [feature] = json.loads(path.read_text())["features"]
    assert feature["geometry"]["coordinates"] == pytest.approx([120.5, 150.5], abs=0.05)
    pick(panel.channel, "ramp")
    settle(qtbot, window)
    assert window.workspace.canvas.pixels(0)[0, -1].tolist() == [255] * 3


def test_find_matches_shows_the_channel_that_it_used(qtbot, window, chain):
    bare = {key: Instance(key) for key in chain.instances}
    open_step(qtbot, window, Project(bare, chain.pairs[:1]), "Label")
    click(window.assembly.align_panel.find_button)
    settle(qtbot, window)
    assert window.assembly.align_panel.channel.value() == "DNA" and window.assembly.finder.suggested()
