import csv
import json
from pathlib import Path

import numpy as np
import pytest
import tifffile

import homolog
from homolog.cli import main
from homolog.errors import InputError
from homolog.geometry.warp import Warp, fit_warp
from homolog.images.channels import Channels
from homolog.images.loading import load_image, load_raw
from homolog.learning.parallel import side_by_side
from homolog.reports.series import AlignedSeries
from homolog.tasks.registration.routes import Hop, find_routes
from homolog.tasks.registration.series import place_named
from series_support import in_block, misses, search_upright_only, section, write_sections

POINTS = np.random.default_rng(0).uniform(50, 190, (20, 2))


def test_far_sections_go_through_neighbours_and_around_a_stranger(tmp_path, monkeypatch):
    search_upright_only(monkeypatch)
    paths = write_sections(tmp_path, [(0, 1), (1, 2), (2, 3), (9,), (4, 5), (3, 4)])
    (broken := tmp_path / "broken.png").write_bytes(b"\x89PNG")
    found = homolog.register_series([*paths, broken], reference=paths[1])
    assert [each.aligned for each in found] == [True, True, True, False, True, True, False]
    assert [each.through for each in found] == [(), (), (), (), (5, 2), (2,), ()]
    assert "too little like" in found[3].reason and "broken.png is damaged" in found[6].reason
    np.testing.assert_array_equal(found[1].apply(POINTS), POINTS)
    np.testing.assert_array_equal(found[1].matrix, np.eye(3))
    for number, limit in ((0, 1.3), (4, 2.3)):  # neighbours share only half their tissue
        each = found[number]
        for refine in (True, False):
            assert np.median(misses(number, POINTS, 1, each.apply(POINTS, refine=refine))) < limit
        assert np.median(misses(number, each.points_a, 1, each.points_b)) < limit
    assert 0 < found[2].residual < found[5].residual < found[4].residual < 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(("a.png",), "list of paths"), ((["a", "b"], 2), "from 0 to 1"), ((["a", "b"], "c"), "not one of")],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        homolog.register_series(*arguments)


def test_a_composed_warp_is_its_parts_in_turn():
    grid = np.mgrid[0:241:30, 0:241:30].reshape(2, -1).T.astype(float)
    warps = [fit_warp(grid, in_block(number, grid) - 120) for number in range(4)]
    both, points = warps[0], warps[0](POINTS)
    for warp in warps[1:]:
        both, points = both.then(warp), warp(points)
    assert abs(both(POINTS) - points).max() < 0.02


def test_a_route_has_the_fewest_hops_and_only_what_depends_on_a_pair_changes():
    def hop(moving, fixed, zoom=1.0):
        warp = Warp(np.diag([zoom, zoom, 1]), np.zeros(2), 100)
        return Hop(moving, fixed, warp, warp.inverse(), 9, 3.0)

    hops = [hop(1, 0, 2), hop(1, 2, 4), hop(3, 2), hop(4, 0), hop(4, 1), hop(6, 5)]
    routes = find_routes(0, hops)
    assert {at: len(route.hops) for at, route in routes.items()} == {0: 0, 1: 1, 4: 1, 2: 2, 3: 3}
    np.testing.assert_allclose(routes[3].forward(POINTS), POINTS / 2)
    assert routes[3].residual == pytest.approx(np.linalg.norm([3, 1.5, 1.5]))
    mended = find_routes(0, [hops[0], hop(1, 2, 2), *hops[2:]], routes.values())
    assert [at for at in routes if mended[at] is not routes[at]] == [2, 3]
    np.testing.assert_allclose(mended[3].lookup(POINTS), POINTS)


def test_work_side_by_side_is_started_only_as_there_is_room():
    started = []

    def work(number):
        started.append(number)
        yield
        return number

    steps = side_by_side(map(work, range(1, 7)), jobs=2)
    next(steps)
    assert len(started) <= 2 and sorted(filter(None, steps)) == [1, 2, 3, 4, 5, 6]


def write_rounds(folder, count=3):
    """Only a dim channel, which is not the first, is shared."""
    paths = [folder / f"round-{number}.ome.tif" for number in range(count)]
    for number, path in enumerate(paths):
        bands = [4000 * section(number, (10 + number,)), 300 * section(number, (0,))]
        metadata = {"axes": "CYX", "Channel": {"Name": [f"m{number}", "shared"]}, "PhysicalSizeX": 0.5}
        tifffile.imwrite(path, np.array(bands, np.uint16), photometric="minisblack", metadata=metadata)
    return paths


def test_the_command_writes_images_transforms_a_report_and_carried_regions(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    paths = write_rounds(tmp_path)
    (tmp_path / "<b>.png").write_text("no image")
    spots = {"type": "MultiPoint", "coordinates": (POINTS + 0.5).tolist()}
    (tmp_path / "spots.geojson").write_text(json.dumps(spots))
    carrying = ["--carry", "spots.geojson", "out/spots", "--drawn-on", "round-2.ome.tif"]
    assert main(["series", ".", "-o", "out", "--reference", "round-1.ome.tif", *carrying]) == 0
    assert "<b>.png is not aligned" in capsys.readouterr().err
    shared = load_raw(paths[1])[40:200, 40:200, 1].ravel()
    for number in range(3):
        path = tmp_path / f"out/0{number + 2}-round-{number}.ome.tif"
        assert Channels(path).names == (f"m{number}", "shared")
        assert np.corrcoef(load_raw(path)[40:200, 40:200, 1].ravel(), shared)[0, 1] > 0.99
    np.testing.assert_array_equal(load_raw("out/03-round-1.ome.tif"), load_raw(paths[1]))
    grid = json.loads((tmp_path / "out/transforms/02-round-0.json").read_text())
    assert np.median(misses(0, grid["points_moving"], 1, grid["points_fixed"])) < 0.3
    [carried] = json.loads((tmp_path / "out/spots/02-round-0.geojson").read_text())["features"]
    assert misses(2, POINTS, 0, np.array(carried["geometry"]["coordinates"]) - 0.5).mean() < 0.4
    rows = list(csv.DictReader((tmp_path / "out/report.csv").read_text().splitlines()))
    assert [row["quality"] for row in rows] == ["not aligned", "good", "good", "reference"]
    assert (rows[1]["unit"], rows[1]["channel"]) == ("µm", "shared")
    assert float(rows[1]["residual"]) >= float(rows[2]["residual"]) > 0
    page = (tmp_path / "out/report.html").read_text()
    assert "&lt;b&gt;.png is not aligned" in page and page.count("<img") == 2


def test_one_file_holds_every_channel(tmp_path):
    [colour] = write_sections(tmp_path, [(0,)])
    second = write_rounds(tmp_path, 2)[1]
    (tmp_path / "out").mkdir()
    (tmp_path / "out/report.csv").write_text("my notes")
    assert main(["series", str(colour), str(second), "-o", str(tmp_path / "out"), "--stack"]) == 0
    assert (tmp_path / "out/report.csv.bak").read_text() == "my notes"
    stack = tmp_path / "out/series.ome.tif"
    assert Channels(stack).names[2:] == ("01-cut 1 Blue", "02-round-1 m1", "02-round-1 shared")
    values = load_raw(stack)
    np.testing.assert_array_equal(values[..., :3], load_image(colour))
    assert np.corrcoef(*values[40:200, 40:200, [0, 4]].reshape(-1, 2).T)[0, 1] < -0.98


def test_an_image_goes_by_its_name_and_namesakes_by_their_folders(tmp_path):
    images = [str(tmp_path / name) for name in ("a/s.png", "b/s.png", "b/t.png")]
    assert place_named("t.png", images) == 2 and place_named(images[1], images) == 1
    with pytest.raises(InputError, match=r"2 images of the series are called s\.png"):
        homolog.register_series(images, "s.png")
    titles = map(AlignedSeries(images, 0, {}).title, range(3))
    assert [Path(title).as_posix() for title in titles] == ["a/s.png", "b/s.png", "t.png"]
