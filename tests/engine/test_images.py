import struct
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from homolog.errors import ImageError, SaveError
from homolog.images.listing import list_images
from homolog.images.loading import image_size, load_image, load_thumbnail, write_image

RAMP = np.tile(np.linspace(0, 4095, 64), (20, 1))


@pytest.fixture
def picture():
    y, x = np.mgrid[:20, :40]
    return np.dstack([x * 6, y * 12, 255 - x * 3]).astype(np.uint8)


def assert_full_ramp(pixels):
    assert pixels.dtype == np.uint8
    assert np.abs(pixels[10, :, 0] - np.linspace(0, 255, 64)).max() <= 1


@pytest.mark.parametrize("suffix", [".png", ".tif", ".bmp", ".webp", ".JPG"])
def test_each_format_gives_contiguous_rgb_under_any_name(tmp_path, picture, suffix):
    path = tmp_path / "翅膀" / f"é 1{suffix}"
    path.parent.mkdir()
    Image.fromarray(picture).save(path, lossless=True, **({"quality": 98} if suffix == ".JPG" else {}))
    pixels = load_image(path)
    assert pixels.flags.c_contiguous and image_size(path) == (40, 20)
    assert np.abs(pixels.astype(int) - picture).max() <= (12 if suffix == ".JPG" else 0)


def test_the_content_decides_the_format(tmp_path, picture):
    Image.fromarray(picture).save(tmp_path / "a.jpg", format="PNG")
    assert np.array_equal(load_image(tmp_path / "a.jpg"), picture)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_agrees_with_pillow(tmp_path, picture, suffix, orientation):
    path, exif = tmp_path / f"a{suffix}", Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(picture).save(path, exif=exif, lossless=True)
    stored = Image.fromarray(picture)
    stored.info["exif"] = exif.tobytes()
    expected = np.asarray(ImageOps.exif_transpose(stored))
    assert np.abs(load_image(path).astype(int) - expected).max() <= (16 if suffix == ".jpg" else 0)
    assert image_size(path) == expected.shape[1::-1]
    assert load_thumbnail(path, 10).shape[:2] == (expected.shape[0] // 4, expected.shape[1] // 4)


def test_a_spot_follows_the_exif_rotation(tmp_path):
    stored, exif = np.zeros((20, 40), np.uint8), Image.Exif()
    stored[5, 10], exif[0x0112] = 255, 6
    Image.fromarray(stored).save(tmp_path / "a.jpg", exif=exif, quality=100)
    pixels = load_image(tmp_path / "a.jpg")[..., 0]
    assert pixels.shape == (40, 20) and np.unravel_index(pixels.argmax(), pixels.shape) == (10, 14)


@pytest.mark.parametrize("compression", [None, "lzw", "zlib"])
@pytest.mark.parametrize("byteorder", "<>")
def test_twelve_bit_tiff_gets_full_contrast(tmp_path, byteorder, compression):
    tifffile.imwrite(tmp_path / "a.tif", RAMP.astype(np.uint16), byteorder=byteorder, compression=compression)
    assert_full_ramp(load_image(tmp_path / "a.tif"))


def test_sixteen_bit_png_gets_full_contrast(tmp_path):
    Image.fromarray(RAMP.astype(np.uint16)).save(tmp_path / "a.png")
    assert_full_ramp(load_image(tmp_path / "a.png"))


def test_floats_that_are_not_finite_do_not_spoil_the_rest(tmp_path):
    data = (RAMP / 1000 - 2).astype(np.float32)
    data[0, :2] = np.nan, np.inf
    tifffile.imwrite(tmp_path / "a.tif", data)
    pixels = load_image(tmp_path / "a.tif")
    assert_full_ramp(pixels)
    assert pixels[0, :2, 0].tolist() == [0, 255]


def test_a_hot_pixel_does_not_darken_the_rest():
    data = np.tile(RAMP, (10, 1)).astype(np.uint16)
    data[0, 0] = 65535
    assert_full_ramp(load_image(data))


@pytest.mark.parametrize("layout", ["contig", "separate"])
def test_five_bands_are_shown_as_grey(tmp_path, layout):
    bands = np.stack([RAMP * gain for gain in (1, 2, 0.1, 9, 4)], axis=2 if layout == "contig" else 0)
    tifffile.imwrite(
        tmp_path / "a.tif", bands.astype(np.float32), photometric="minisblack", planarconfig=layout
    )
    assert_full_ramp(load_image(tmp_path / "a.tif"))


def test_a_stack_shows_its_brightest_values_with_a_colour_for_each_channel(tmp_path):
    stack = np.zeros((2, 3, 2, 20, 64), np.uint16)
    stack[0, 1, 0], stack[0, 2, 1], stack[1] = RAMP, RAMP[:, ::-1] / 4, 9999
    tifffile.imwrite(tmp_path / "a.tif", stack, imagej=True, metadata={"axes": "TZCYX"})
    pixels = load_image(tmp_path / "a.tif")
    assert_full_ramp(pixels)
    assert_full_ramp(pixels[:, ::-1, 1:])


def test_plain_pages_show_the_first(tmp_path, picture):
    Image.fromarray(picture).save(
        tmp_path / "a.tif", save_all=True, append_images=[Image.fromarray(~picture)]
    )
    assert np.array_equal(load_image(tmp_path / "a.tif"), picture)


@pytest.mark.parametrize(
    ("mode", "name"),
    [
        *(("P", "a.png"), ("P", "a.tif"), ("P", "a.bmp"), ("L", "a.png"), ("L", "a.jpg"), ("LA", "a.png")),
        *(("1", "a.png"), ("1", "a.tif"), ("CMYK", "a.tif"), ("CMYK", "a.jpg"), ("YCbCr", "a.tif")),
    ],
)
def test_colour_modes_agree_with_pillow(tmp_path, picture, mode, name):
    image = Image.fromarray(picture).convert(mode)
    image.save(tmp_path / name)
    assert np.abs(load_image(tmp_path / name).astype(int) - np.asarray(image.convert("RGB"))).mean() < 3


def test_jpeg_inside_tiff(tmp_path, picture):
    tifffile.imwrite(tmp_path / "a.tif", picture, compression="jpeg")
    assert np.abs(load_image(tmp_path / "a.tif").astype(int) - picture).mean() < 4


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.webp"])
def test_transparency_is_laid_over_white(tmp_path, name):
    Image.fromarray(np.array([[[200, 0, 0, 255], [0, 0, 0, 0], [0, 0, 0, 51]]], np.uint8)).save(
        tmp_path / name, lossless=True
    )
    assert load_image(tmp_path / name).tolist() == [[[200, 0, 0], [255, 255, 255], [204, 204, 204]]]


@pytest.mark.parametrize(
    "convert",
    [
        lambda a: a / 255,
        lambda a: (a / 255).astype(np.float16),
        lambda a: a.astype(np.float32),
        lambda a: a.astype(np.int64),
        lambda a: (a * np.uint16(257)).astype(">u2"),
        lambda a: np.asfortranarray(a),
        lambda a: np.moveaxis(a, 2, 0),
        lambda a: np.dstack([a, np.full(a.shape[:2], 255, np.uint8)]),
        lambda a: Image.fromarray(a),
    ],
)
def test_usual_arrays_give_the_same_pixels(picture, convert):
    assert np.array_equal(load_image(convert(picture)), picture)


def test_grey_and_boolean_arrays(picture):
    assert np.array_equal(load_image(picture[..., 0]), picture[..., [0, 0, 0]])
    assert load_image(np.eye(2, dtype=bool))[..., 1].tolist() == [[255, 0], [0, 255]]


@pytest.mark.parametrize(
    "array", [np.zeros(5), np.zeros((0, 4)), np.zeros((2, 9, 9, 3)), None, [[1], [2, 3]]]
)
def test_what_is_not_an_image_is_refused(array):
    with pytest.raises(ImageError, match="must be a path, or an array"):
        load_image(array)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".bmp", ".webp"])
def test_half_a_file_is_called_damaged(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (200, 200, 3), np.uint8)).save(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(ImageError, match=f"a{suffix} is damaged"):
        load_image(path)


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "not found"), (b"", "empty"), (b"hello", "not a JPEG")]
)
def test_other_unreadable_files_name_their_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "c.png").write_bytes(content)
    with pytest.raises(ImageError, match=rf"c\.png .*{cause}"):
        load_image(tmp_path / "c.png")


def test_too_many_pixels_are_refused_from_the_header(tmp_path):
    Image.new("L", (4, 4)).save(tmp_path / "a.png")
    data = bytearray((tmp_path / "a.png").read_bytes())
    data[16:24] = struct.pack(">II", 40000, 30000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "a.png").write_bytes(data)
    with pytest.raises(ImageError, match=r"40000 × 30000 pixels, past the limit"):
        load_image(tmp_path / "a.png")


def test_large_and_long_images_load_at_full_size(tmp_path):
    Image.new("L", (40000, 100), 7).save(tmp_path / "strip.png")
    assert load_image(tmp_path / "strip.png").shape == (100, 40000, 3)
    assert load_thumbnail(tmp_path / "strip.png", 96).shape == (1, 96, 3)
    Image.new("L", (10000, 10000), 7).save(tmp_path / "large.jpg")
    assert image_size(tmp_path / "large.jpg") == (10000, 10000)
    assert load_thumbnail(tmp_path / "large.jpg", 96).shape == (96, 96, 3)


def test_shrinking_keeps_pixel_centres(tmp_path):
    y, x = np.mgrid[:64, :64]
    write_image(tmp_path / "a.png", load_image(np.exp(-((x - 13.5) ** 2 + (y - 21.5) ** 2) / 18)))
    small = load_thumbnail(tmp_path / "a.png", 16)[..., 0].astype(float)
    centre = [np.average(grid[:16, :16], weights=small) for grid in (x, y)]
    assert centre == pytest.approx([3, 5], abs=0.02)


def test_images_are_found_in_natural_order(tmp_path):
    for name in (
        "img10.png",
        "IMG2.JPG",
        "img1.png",
        "._img1.png",
        "notes.txt",
        "more/img0.tif",
        ".git/a.png",
    ):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    expected = [str(tmp_path / name) for name in ("img1.png", "IMG2.JPG", "img10.png", "more/img0.tif")]
    assert list_images(tmp_path).found == list_images([tmp_path / "img10.png", tmp_path]).found == expected


def test_written_images_read_back(tmp_path, picture):
    write_image(tmp_path / "é.png", picture)
    assert np.array_equal(np.asarray(Image.open(tmp_path / "é.png")), picture)
    with pytest.raises(SaveError, match="End its name"):
        write_image(tmp_path / "a.gif", picture)


@pytest.mark.parametrize("mode", ["P", "CMYK"])
def test_a_pillow_image_keeps_its_colours(mode):
    assert load_image(Image.new("RGB", (6, 5), (255, 0, 51)).convert(mode))[0, 0].tolist() == [255, 0, 51]
