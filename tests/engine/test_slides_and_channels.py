"""Scanners' files open as their slide, channels keep their names, and large results get a pyramid."""

import numpy as np
import pytest
import tifffile

from homolog.errors import ImageError, InputError
from homolog.images import tiled, writing
from homolog.images.calibration import PixelSize, image_scale
from homolog.images.channels import Channels, open_channel
from homolog.images.listing import list_images
from homolog.images.loading import image_size, load_image, load_raw
from homolog.images.source import open_image
from homolog.learning.progress import finish
from homolog.project import Scale

SLIDE = np.random.default_rng(0).integers(0, 255, (96, 128, 3), np.uint8)
LABEL = np.full((60, 40, 3), 200, np.uint8)
VENTANA = {"software": "Ventana", "extratags": [(700, 1, 25, b'<iScan ScanRes="0.25"/>  ', True)]}


def write_slide(path, first, slide, ome=False):
    with tifffile.TiffWriter(path, ome=ome) as file:
        file.write(**{"data": LABEL, "metadata": None} | first)
        file.write(SLIDE, **{"metadata": None} | slide)
    return path


@pytest.mark.parametrize(
    ("first", "slide"),
    [
        ({"description": "Label_Image", **VENTANA}, {"description": "level=0", "tile": (32, 32)}),
        ({"description": "macro", "data": np.zeros((200, 300, 3), np.uint8)}, {}),
        ({"subfiletype": 1, "data": SLIDE[:80]}, {}),
        ({"data": SLIDE[:80]}, {"tile": (32, 32)}),
        ({}, {}),
        ({"description": "Label", "data": np.zeros_like(SLIDE)}, {"tile": (32, 32)}),
    ],
    ids=["Ventana", "named", "reduced", "before tiles", "small", "as large"],
)
def test_a_label_or_an_overview_is_passed_over(tmp_path, monkeypatch, caplog, first, slide):
    path = write_slide(tmp_path / "slide.tif", first, slide)
    assert image_size(path) == (128, 96)
    np.testing.assert_array_equal(load_image(path), SLIDE)
    monkeypatch.setattr(tiled, "WHOLE_BYTES", 10_000)
    np.testing.assert_array_equal(open_image(path).read(0, np.s_[5:70, 9:]), SLIDE[5:70, 9:])
    assert image_scale(path) == (Scale(0.25, "µm") if "software" in first else None)
    assert not caplog.records


def test_the_scale_is_the_slide_s_and_plain_pages_open_as_the_first(tmp_path):
    first, slide = (
        {"metadata": {"Name": n, "PhysicalSizeX": x}} for n, x in (("overview", 9), ("scan", 0.5))
    )
    assert image_scale(write_slide(tmp_path / "a.ome.tif", first, slide, ome=True)) == Scale(0.5, "µm")
    assert image_size(write_slide(tmp_path / "pages.tif", {"data": SLIDE[:80]}, {})) == (128, 80)


def test_a_vendor_s_format_is_named(tmp_path):
    (tmp_path / "scan.czi").write_bytes(b"ZISRAWFILE" + bytes(99))
    tifffile.imwrite(tmp_path / "scan.vsi", LABEL)
    joints = {"description": "level=0", "extratags": [(700, 1, 17, b'<J OverlapX="12">', True)]}
    write_slide(tmp_path / "scan.bif", {"description": "Label", **VENTANA}, joints)
    for name, vendor in (("czi", "Zeiss CZI"), ("vsi", "Olympus VSI"), ("bif", "Ventana BIF")):
        with pytest.raises(ImageError, match=f"scan.{name} is an? {vendor}.*OME-TIFF"):
            load_image(tmp_path / f"scan.{name}")
    assert "scan.czi (a Zeiss CZI image)" in list_images(tmp_path).note


@pytest.mark.parametrize("kind", ["ome", "imagej", "tiled"])
def test_a_channel_is_found_by_name_or_number_at_full_contrast(tmp_path, monkeypatch, kind):
    names, path = ["DNA", "CD3 & <8>", "Ki67"], tmp_path / "round.tif"
    metadata = {"axes": "CYX"} | ({"Labels": names} if kind == "imagej" else {"Channel": {"Name": names}})
    options = {"imagej": True} if kind == "imagej" else {"ome": True, "tile": (32, 32)}
    monkeypatch.setattr(tiled, "WHOLE_BYTES", 10_000 if kind == "tiled" else 10**8)
    tifffile.imwrite(
        path, np.moveaxis(SLIDE // 50, 2, 0), photometric="minisblack", metadata=metadata, **options
    )
    assert Channels(path).names == tuple(names)
    for choice in ("ki67", 2, "2"):
        shown = open_channel(path, choice).read(0, np.s_[:, :])[..., 0]
        assert np.ptp(shown) == 255 and np.corrcoef(shown.ravel(), SLIDE[..., 2].ravel())[0, 1] > 0.95
    with pytest.raises(InputError, match=r"round\.tif has no channel “DAPI”.*DNA, CD3"):
        open_channel(path, "DAPI")


@pytest.mark.parametrize("is_colour", [False, True])
def test_a_large_result_has_a_pyramid_of_means(tmp_path, is_colour):
    values = np.random.default_rng(0).integers(0, 60_000, (700, 2101, 3), np.uint16)
    names = () if is_colour else ("DNA", 'say "<β>"', "CD3")

    def render(window):
        (left, top), (rows, columns) = window.origin.astype(int), window.shape
        return values[top : top + rows, left : left + columns]

    image = writing.Rendering(2101, 700, render, is_colour, PixelSize(0.5, 0.5, "µm"), names)
    finish(writing.write_steps(path := tmp_path / "out.ome.tif", image))
    np.testing.assert_array_equal(load_raw(path), values)
    with tifffile.TiffFile(path) as tiff:
        levels = [np.moveaxis(each.asarray(), 0, 0 if is_colour else 2) for each in tiff.series[0].levels]
    assert [each.shape[:2] for each in levels] == [(700, 2101), (350, 1051), (175, 526), (88, 263)]
    means = values[:, :2100].reshape(175, 4, 525, 4, 3).mean(axis=(1, 3))
    np.testing.assert_allclose(levels[2][:, :525], means, atol=1.5)
    assert image_scale(path) == Scale(0.5, "µm") and Channels(path).stated == names
    assert [each.name for each in tmp_path.iterdir()] == ["out.ome.tif"]


def test_a_pyramid_is_the_slide_though_an_unnamed_overview_is_larger(tmp_path):
    with tifffile.TiffWriter(tmp_path / "slide.tif") as file:
        for page in (np.zeros((110, 300, 3), np.uint8), SLIDE, SLIDE[::2, ::2]):
            file.write(page, tile=(32, 32), metadata=None)
    np.testing.assert_array_equal(load_image(tmp_path / "slide.tif"), SLIDE)
