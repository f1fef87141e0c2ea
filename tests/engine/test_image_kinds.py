"""Images as microscopes, phones and editors really write them, and folders as people fill them."""

import os
import struct
import zlib

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image

from homolog.errors import ImageError
from homolog.images.calibration import image_scale, read_calibration
from homolog.images.contrast import to_pixels
from homolog.images.listing import list_images
from homolog.images.loading import image_size, load_image, load_raw, load_thumbnail, read_header
from homolog.project import Scale


def spot(x=12, y=10, dtype=np.uint8, bright=255):
    pixels = np.zeros((60, 80), dtype)
    pixels[y, x] = bright
    return pixels


def bright_places(path):
    return np.argwhere(load_image(path)[..., 1] > 128)[:, ::-1].tolist()


@pytest.mark.parametrize("orientation", [1, 6])
def test_heic_is_upright(tmp_path, orientation):
    stored, exif = np.zeros((64, 96, 3), np.uint8), Image.Exif()
    stored[:16, :16], exif[0x0112] = 255, orientation
    pillow_heif.from_pillow(Image.fromarray(stored)).save(tmp_path / "a.heic", exif=exif.tobytes())
    expected = np.rot90(stored, -1) if orientation == 6 else stored
    assert image_size(tmp_path / "a.heic") == expected.shape[1::-1]
    assert np.abs(load_image(tmp_path / "a.heic").astype(int) - expected).mean() < 3


@pytest.mark.parametrize("suffix", [".gif", ".jp2", ".pgm"])
def test_rarer_kinds(tmp_path, suffix):
    Image.fromarray(spot()).save(tmp_path / f"a{suffix}")
    assert image_size(tmp_path / f"a{suffix}") == (80, 60)
    assert bright_places(tmp_path / f"a{suffix}") == [[12, 10]]


def test_a_twelve_bit_jpeg(tmp_path):
    ramp = np.tile(np.linspace(0, 4095, 64), (16, 1)).astype(np.uint16)
    (tmp_path / "a.jpg").write_bytes(imagecodecs.jpeg8_encode(ramp, level=100, bitspersample=12))
    assert np.abs(load_image(tmp_path / "a.jpg")[8, :, 0] - np.linspace(0, 255, 64)).max() <= 2
    assert load_thumbnail(tmp_path / "a.jpg", 16).shape == (4, 16, 3)


@pytest.mark.parametrize("kind", [b"iCCP", b"zTXt", b"tEXt"])
def test_a_png_with_a_large_profile_or_text(tmp_path, kind):
    Image.fromarray(spot()).save(tmp_path / "a.png")
    data, filling = (tmp_path / "a.png").read_bytes(), b"a" * 9_000_000
    body = kind + b"name\0" + (filling if kind == b"tEXt" else b"\0" + zlib.compress(filling))
    chunk = struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))
    (tmp_path / "a.png").write_bytes(data[:33] + chunk + data[33:])
    assert bright_places(tmp_path / "a.png") == [[12, 10]]


@pytest.mark.parametrize("axis", ["Z", "C", "T"])
@pytest.mark.parametrize("has_sibling", [True, False])
def test_one_file_of_an_ome_set_shows_its_own_plane(tmp_path, axis, has_sibling):
    sizes = " ".join(f'Size{each}="{2 if each == axis else 1}"' for each in "ZCT")
    planes = "".join(
        f'<TiffData First{axis}="{n}" IFD="0" PlaneCount="1"><UUID FileName="{n}.ome.tif">urn:uuid:{n}</UUID>'
        "</TiffData>"
        for n in range(2)
    )
    places = [[12, 10], [64, 40]][: 1 + has_sibling]
    for number, place in enumerate(places):
        text = (
            f'<?xml version="1.0"?><OME UUID="urn:uuid:{number}"><Image ID="Image:0"><Pixels Type="uint8" '
            f'DimensionOrder="XYZCT" SizeX="80" SizeY="60" {sizes}>{planes}</Pixels></Image></OME>'
        )
        tifffile.imwrite(
            tmp_path / f"{number}.ome.tif", spot(*place), description=text, ome=False, metadata=None
        )
    assert [bright_places(tmp_path / f"{n}.ome.tif") for n in range(len(places))] == [[p] for p in places]


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_position_turns_with_the_pixels_and_back(tmp_path, orientation):
    tifffile.imwrite(tmp_path / "a.tif", spot(), extratags=[(274, "H", 1, orientation)])
    header = read_header(tmp_path / "a.tif")
    assert bright_places(tmp_path / "a.tif") == [list(header.upright(12, 10))]
    assert np.array_equal(load_raw(tmp_path / "a.tif")[..., 0], load_image(tmp_path / "a.tif")[..., 0])
    assert header.stored(*header.upright(12, 10)) == (12, 10)


@pytest.mark.parametrize("channels", [1, 2, 5])
def test_raw_values_stay_and_a_tile_takes_the_contrast_of_the_whole(channels):
    whole = np.random.default_rng(0).integers(0, 3000, (20, 30, channels)).astype(np.uint16)
    whole[:5] //= 4
    assert np.array_equal(load_raw(whole), whole)
    assert np.array_equal(to_pixels(whole[:5], bands=True, like=whole), to_pixels(whole, bands=True)[:5])


def test_a_tiled_tiff_that_stays_on_disk_has_a_thumbnail(tmp_path):
    tile = np.full((1024, 1024), 200, np.uint8)
    options = {"shape": (6144, 12288), "dtype": np.uint8, "tile": tile.shape, "compression": "zstd"}
    tifffile.imwrite(tmp_path / "a.tif", iter([tile] * 72), **options)
    assert np.array_equal(load_thumbnail(tmp_path / "a.tif", 16), np.full((8, 16, 3), 200))


def test_raw_values_are_the_stored_ones_whatever_shows_them(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", spot(bright=3), colormap=np.full((3, 256), 999, np.uint16))
    tifffile.imwrite(tmp_path / "b.tif", spot(bright=3), photometric="miniswhite")
    Image.fromarray(spot()).save(tmp_path / "c.jpg")
    assert all(np.array_equal(load_raw(tmp_path / f"{name}.tif")[..., 0], spot(bright=3)) for name in "ab")
    assert load_raw(tmp_path / "c.jpg").shape == (60, 80, 1)


def test_a_video_is_called_one(tmp_path):
    (tmp_path / "a.mp4").write_bytes(b"\0\0\0 ftypisom")
    with pytest.raises(ImageError, match="is a video"):
        load_image(tmp_path / "a.mp4")


@pytest.mark.parametrize(
    ("options", "scale"),
    [
        ({"imagej": True, "resolution": (2, 2), "metadata": {"unit": "micron"}}, Scale(0.5, "µm")),
        ({"imagej": True, "resolution": (2, 4), "metadata": {"unit": "mm"}}, None),
        ({"imagej": True, "resolution": (2, 2), "metadata": {"unit": "pixel"}}, None),
        ({"ome": True, "metadata": {"PhysicalSizeX": 0.25, "PhysicalSizeY": 0.25}}, Scale(0.25, "µm")),
        ({"description": "Aperio Image|AppMag = 20|MPP = 0.499", "metadata": None}, Scale(0.499, "µm")),
        ({"resolution": (10000, 10000), "resolutionunit": "CENTIMETER"}, Scale(0.0001, "cm")),
        ({"resolution": (300, 300), "resolutionunit": "INCH"}, None),
        ({}, None),
    ],
)
def test_a_calibration_is_a_scale_unless_it_is_for_printing(tmp_path, options, scale):
    tifffile.imwrite(tmp_path / "a.tif", spot(), **options)
    assert image_scale(tmp_path / "a.tif") == scale


def test_an_unreadable_image_has_no_calibration(tmp_path):
    (tmp_path / "a.tif").write_bytes(b"II*\0junk")
    assert read_calibration(tmp_path / "a.tif") is None and read_calibration(tmp_path / "gone.tif") is None


def test_a_listing_names_what_it_passes_over(tmp_path):
    for name in (
        "a.HEIC",
        "b.png",
        "c.czi",
        "d.CR2",
        "e.mp4",
        "IM0001",
        "labels.csv",
        "._b.png",
        "Thumbs.db",
    ):
        (tmp_path / name).touch()
    listing = list_images(tmp_path)
    assert [os.path.basename(path) for path in listing.found] == ["a.HEIC", "b.png"]
    assert listing.note.startswith("Passed over c.czi (a Zeiss CZI image), d.CR2, e.mp4 and 1 more.")
    assert str(tmp_path / "e.mp4") in list_images(tmp_path, videos=True).found
    assert list_images([tmp_path / "b.png", tmp_path / "c.czi"]).note == ""
