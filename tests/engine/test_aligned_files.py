import csv
import json

import cv2
import numpy as np
import pytest
import tifffile
from scipy.ndimage import map_coordinates

from homolog.cli import main
from homolog.errors import ImageError, InputError, SaveError
from homolog.geometry.warp import Warp
from homolog.images import tiled, writing
from homolog.images.calibration import image_scale
from homolog.images.loading import load_image, load_raw, write_image
from homolog.images.pyramid import Pyramid
from homolog.images.source import open_image, open_values
from homolog.learning.progress import finish
from homolog.project import InstanceKey, Scale
from homolog.reports.aligned import write_warped
from homolog.reports.overlay import Overlaid
from homolog.sample.sections import section_project, true_partners


def noise(shape, dtype, most=250):
    return np.random.default_rng(0).uniform(1, most, shape).astype(dtype)


def shifted(tmp_path, values, zoom=1, **options):
    """A pair whose moving image has these values, and lies 7 pixels right of and 3 below the fixed one."""
    tifffile.imwrite(tmp_path / "a.tif", values, **options)
    write_image(tmp_path / "b.png", np.zeros((530, 600, 3), np.uint8))
    matrix = np.array(
        [[zoom, 0, -7 * zoom + (zoom - 1) / 2], [0, zoom, -3 * zoom + (zoom - 1) / 2], [0, 0, 1.0]]
    )
    keys = (InstanceKey(str(tmp_path / name)) for name in ("a.tif", "b.png"))
    return Overlaid(*keys, [], np.empty((0, 2)), np.empty((0, 2)), "affine", Warp(matrix, np.zeros(2), 600))


@pytest.fixture(params=[False, True], ids=["whole", "by region"])
def by_region(request, monkeypatch):
    if request.param:
        monkeypatch.setattr(tiled, "WHOLE_BYTES", 100_000)
        monkeypatch.setattr(writing, "WHOLE_BYTES", 100_000)
    return request.param


@pytest.mark.parametrize(
    ("dtype", "channels", "photometric"),
    [
        ("u1", 3, "rgb"),
        ("u2", 3, "rgb"),
        ("u2", 1, "minisblack"),
        ("f4", 3, "minisblack"),
        ("i4", 6, "minisblack"),
    ],
)
def test_an_export_keeps_type_channels_values_and_pixel_size(
    tmp_path, by_region, dtype, channels, photometric
):
    values = noise((channels, 520, 540), dtype)
    planes = {"planarconfig": "separate"} if photometric == "rgb" else {"metadata": {"axes": "CYX"}}
    pair = shifted(tmp_path, values, photometric=photometric, tile=(128, 128), **planes)
    assert finish(write_warped(tmp_path / "out.tif", pair, {pair.moving.image: Scale(0.25, "µm")})) is None
    expected = np.pad(np.moveaxis(values, 0, 2), ((3, 7), (7, 53), (0, 0)))
    # Positions are 32-bit, so floats are off by a ten-thousandth of the step to a neighbour.
    np.testing.assert_allclose(load_raw(tmp_path / "out.tif"), expected, atol=0.05, strict=True)
    assert image_scale(tmp_path / "out.tif") == Scale(pytest.approx(0.25), "µm")
    assert open_values(tmp_path / "out.tif").is_colour == (photometric == "rgb")
    with tifffile.TiffFile(tmp_path / "out.tif") as tiff:
        assert tiff.pages.first.is_tiled == by_region


def test_shrinking_averages_and_enlarges_the_pixel_size(tmp_path, by_region):
    values = noise((800, 800), "f4")
    pair = shifted(tmp_path, values, zoom=4, tile=(128, 128))
    finish(write_warped(tmp_path / "out.tif", pair, {pair.moving.image: Scale(0.25, "mm")}))
    found = load_raw(tmp_path / "out.tif")[3:203, 7:207, 0]
    np.testing.assert_allclose(found, values.reshape(200, 4, 200, 4).mean(axis=(1, 3)), rtol=1e-4)
    assert image_scale(tmp_path / "out.tif") == Scale(pytest.approx(1), "mm")


def test_a_format_that_would_lose_values_is_refused_and_a_lost_scale_is_told(tmp_path):
    pair = shifted(tmp_path, noise((50, 50), "u2", 60_000))
    with pytest.raises(SaveError, match=r"cannot hold values of type uint16\. Use \.tif"):
        finish(write_warped(tmp_path / "out.jpg", pair, {}))
    assert "pixel size" in finish(
        write_warped(tmp_path / "out.png", pair, {pair.fixed.image: Scale(1, "mm")})
    )
    np.testing.assert_array_equal(load_raw(tmp_path / "out.png")[3:53, 7:57], load_raw(pair.moving.image))
    with pytest.raises(InputError, match="same size"):
        finish(write_warped(tmp_path / "out.tif", pair, {}, pair.fixed.image))


def test_a_cancelled_export_leaves_no_file(tmp_path, by_region):
    blank = writing.Rendering(
        60_000 if by_region else 600, 60_000, lambda tile: np.zeros((*tile.shape, 1), "u1"), False
    )
    steps = writing.write_steps(tmp_path / "out.tif", blank)
    next(steps)
    steps.close()
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("options", [{"compression": "zlib"}, {"compression": "jpeg"}])
def test_a_tiled_file_reads_by_region_as_it_does_whole(tmp_path, monkeypatch, options):
    monkeypatch.setattr(tiled, "WHOLE_BYTES", 20_000)
    pixels, path = noise((600, 700, 3), "u1"), tmp_path / "slide.tif"
    with tifffile.TiffWriter(path) as file:
        file.write(pixels, tile=(96, 112), subifds=1, **options)
        file.write(np.full((150, 175, 3), 77, np.uint8), tile=(96, 112), subfiletype=1)
    source, whole = open_image(path), load_image(path)
    assert source.depth == 3 and source.shape(3) == (75, 88)
    np.testing.assert_array_equal(source.read(0, np.s_[90:600, 5:333]), whole[90:600, 5:333])
    np.testing.assert_array_equal(source.read(1, np.s_[10:, :]), cv2.resize(whole, None, fx=0.5, fy=0.5)[10:])
    assert (source.read(2, np.s_[:, :]) == 77).all()  # the stored level is used
    turn = cv2.getRotationMatrix2D((300, 300), 30, 1)
    np.testing.assert_array_equal(
        Pyramid(source).warp(turn, (200, 90), 0), Pyramid(whole).warp(turn, (200, 90), 0)
    )


def test_a_cut_tiled_file_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(tiled, "WHOLE_BYTES", 20_000)
    tifffile.imwrite(
        path := tmp_path / "cut.tif", noise((600, 700), "u2"), tile=(128, 128), compression="zlib"
    )
    path.write_bytes(path.read_bytes()[:200_000])
    with pytest.raises(ImageError, match=r"cut\.tif is damaged"):
        Pyramid(open_image(path))


def test_the_command_aligns_the_sample_and_its_files_agree(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    a, b = (key.image for key in section_project(tmp_path).instances)
    raw = load_raw(a)
    tifffile.imwrite("mask.tif", np.where(raw[..., 0] > 1000, 70_000, 5).astype(np.uint32))
    (tmp_path / "known.csv").write_text(
        "X_a;Y_a;X_b;Y_b\n300;400;{};{}\n".format(*true_partners(np.array([300, 400])))
    )
    files = "-o links.csv --warped out.tif --transform field.tif --transform m.json --bigwarp big.csv"
    assert main(["register", a, b, *f"{files} --mask mask.tif cells.tif --links known.csv".split()]) == 0
    assert "Aligned, with 61 tie points" in capsys.readouterr().out
    rows = list(csv.DictReader((tmp_path / "links.csv").read_text().splitlines()))
    ties = np.array([[row[title] for title in ("x_a", "y_a", "x_b", "y_b")] for row in rows], float)
    assert np.median(np.hypot(*(true_partners(ties[:, :2]) - ties[:, 2:]).T)) < 1
    middle, nodes = np.s_[250:650, 250:600], np.indices((820, 900)).T
    lookup = (nodes + load_raw("field.tif"))[middle]
    assert np.median(abs(true_partners(lookup) - nodes[middle])) < 0.7
    expected = map_coordinates(raw[..., 1].astype(float), lookup.T[::-1], order=1).T
    assert abs(load_raw("out.tif")[middle][..., 1] - expected).mean() < 5
    assert image_scale("out.tif") == Scale(pytest.approx(2, rel=0.02), "µm")
    assert set(np.unique(load_raw("cells.tif"))) == {0, 5, 70_000}
    matrix = np.array(json.loads((tmp_path / "m.json").read_text())["matrix"])
    assert abs(cv2.perspectiveTransform(ties[None, :, :2], matrix)[0] - ties[:, 2:]).max() < 25
    landmarks = np.array(
        [row[2:] for row in csv.reader((tmp_path / "big.csv").read_text().splitlines())], float
    )
    np.testing.assert_allclose(landmarks, ties * [2.3, 2.3, 1, 1], atol=0.01)


def test_the_command_writes_nothing_for_unrelated_images_but_follows_given_links(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    write_image("a.png", noise((80, 80, 3), "u1"))
    write_image("b.png", noise((90, 70, 3), "u1"))
    assert main(["register", "a.png", "b.png", "--warped", "out.tif"]) == 1
    assert "could not be aligned" in capsys.readouterr().err and not (tmp_path / "out.tif").exists()
    (tmp_path / "known.csv").write_text("x_a,y_a,x_b,y_b\n5,5,7,5\n60,5,62,5\n5,60,7,60\n")
    assert main(["register", "a.png", "b.png", "--links", "known.csv", "--transform", "m.txt"]) == 0
    assert "follows your 3 links alone" in capsys.readouterr().err
    np.testing.assert_allclose(np.loadtxt("m.txt"), [[1, 0, 2], [0, 1, 0], [0, 0, 1]], atol=1e-9)
