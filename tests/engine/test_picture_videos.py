"""TIFF time series and folders of numbered frames, read as videos."""

import numpy as np
import pytest
import tifffile

from homolog.errors import ImageError
from homolog.images.loading import image_size, load_image, load_raw, write_image
from homolog.images.video import can_be_video, is_video, probe, read_frame, read_frames, stated_times
from homolog.images.video_fingerprint import video_fingerprint
from homolog.project import frame_key, split_frame
from numbered_video_support import assert_exact, folder_of_frames, number_on, picture

COUNT = 7
COLOUR = np.array([picture(number) for number in range(COUNT)])
GREY = COLOUR[..., 0]
DEEP = 500 + 10 * GREY.astype(np.uint16)


def page_by_page(path, frames, **options):
    with tifffile.TiffWriter(path) as tiff:
        for each in frames:
            tiff.write(each, **options)


def imagej(axes, **more):
    return {"imagej": True, "metadata": {"axes": axes}, **more}


@pytest.mark.parametrize(
    ("write", "frames", "options"),
    [
        (page_by_page, GREY, {}),
        (page_by_page, COLOUR, {"metadata": None, "compression": "zlib"}),
        (page_by_page, [GREY[:2], GREY[2:]], {"photometric": "minisblack"}),
        (tifffile.imwrite, DEEP, {}),
        (tifffile.imwrite, DEEP, {"tile": (16, 16), "bigtiff": True}),
        (tifffile.imwrite, COLOUR, imagej("TYXS")),
        (tifffile.imwrite, DEEP, imagej("TYX", truncate=True, byteorder=">")),
        (tifffile.imwrite, GREY, imagej("ZYX", truncate=True)),
        (tifffile.imwrite, np.stack([DEEP, DEEP[::-1]], 1), imagej("TCYX", truncate=True)),
        (tifffile.imwrite, np.stack([0 * GREY, GREY], 1), imagej("TZYX")),
        (tifffile.imwrite, np.stack([DEEP, DEEP[::-1]]), {"ome": True, "metadata": {"axes": "CTYX"}}),
    ],
)
def test_a_time_series_is_a_video(tmp_path, write, frames, options):
    write(path := tmp_path / "a.tif", frames, **options)
    assert is_video(path)
    assert_exact(path, range(COUNT))
    assert number_on(load_image(frame_key(path, 5))) == 5
    assert image_size(frame_key(path, 5)) == (128, 32)


def test_stills_stay_stills(tmp_path):
    tifffile.imwrite(tmp_path / "one.tif", COLOUR[1])
    tifffile.imwrite(tmp_path / "channels.tif", GREY, **imagej("CYX"))
    tifffile.imwrite(tmp_path / "slices.tif", GREY, **imagej("ZYX"))
    page_by_page(tmp_path / "thumbnail.tif", [COLOUR[1], COLOUR[1, ::4, ::4]])
    (tmp_path / "broken.tif").write_bytes(b"II*\0 and no more")
    assert not any(map(is_video, tmp_path.iterdir()))
    assert [path.name for path in tmp_path.iterdir() if can_be_video(path)] == ["slices.tif"]
    assert number_on(load_image(tmp_path / "slices.tif")) == 7
    assert_exact(tmp_path / "slices.tif", range(COUNT))


def test_a_still_with_one_header_has_all_its_planes(tmp_path):
    values = np.stack([DEEP[:3], DEEP[3:6]])
    tifffile.imwrite(tmp_path / "a.tif", values, **imagej("ZCYX", truncate=True, byteorder=">"))
    assert np.array_equal(load_raw(tmp_path / "a.tif"), np.moveaxis(values.max(axis=0), 0, 2))


def test_a_cut_off_stack_gives_what_it_has_and_says_so(tmp_path):
    tifffile.imwrite(path := tmp_path / "a.tif", GREY, **imagej("TYX"))
    path.write_bytes(path.read_bytes()[: int(4.5 * GREY[0].nbytes)])
    assert "cut off after 4 of its 7 frames" in probe(path).problem
    assert number_on(read_frame(path, 3)) == 3


@pytest.mark.parametrize(
    ("options", "rate"),
    [
        ({"imagej": True, "metadata": {"axes": "TYX", "finterval": 0.5, "tunit": "min"}}, 1 / 30),
        ({"ome": True, "metadata": {"axes": "TYX", "TimeIncrement": 20, "TimeIncrementUnit": "ms"}}, 50),
        ({}, None),
    ],
)
def test_the_frame_rate_is_the_file_s_or_unknown(tmp_path, options, rate):
    tifffile.imwrite(path := tmp_path / "a.tif", GREY, **options)
    assert stated_times(path) == pytest.approx(np.arange(COUNT) / rate if rate else [])


@pytest.mark.parametrize("is_folder", [False, True])
def test_deep_frames_share_one_contrast(tmp_path, is_folder):
    frames = DEEP.copy()
    frames[:, 0, 0] = 1500
    if is_folder:
        for number, values in enumerate(frames):
            tifffile.imwrite(tmp_path / f"{number}.tif", values)
    else:
        tifffile.imwrite(tmp_path / "a.tif", frames)
    video = tmp_path if is_folder else tmp_path / "a.tif"
    assert [pixels[0, 0, 0] for _, pixels in read_frames(video)] == [100] * COUNT


@pytest.mark.parametrize("name", ["{}.png", "cam2_f{:04}.JPG", "2024-01-01 12-0{0:d}.png"])
def test_a_folder_s_numbered_images_are_frames_in_order_of_number(tmp_path, name):
    folder = folder_of_frames(tmp_path / "run #1", 12, name)
    for other in ("background.png", "mask1.png", "mask2.png", "._3.png"):
        write_image(folder / other, picture(99))
    assert_exact(folder, range(12))
    assert split_frame(frame_key(folder, 10)) == (str(folder), 10)
    assert number_on(load_image(frame_key(folder, 10))) == 10


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["a.png", "b.png"], "no numbered frames"),
        (["left1.png", "left2.png", "right1.png", "right2.png"], "left1.png and right1.png"),
        (["cam1_1.png", "cam1_2.png", "cam2_1.png", "cam2_2.png"], "cam1_1.png and cam2_1.png"),
        (["1.png", "2.png", "3.png"], "3.png is not of the size of 1.png"),
    ],
)
def test_a_folder_that_is_not_one_video_is_refused(tmp_path, names, cause):
    for name in names:
        write_image(tmp_path / name, picture(0)[: 16 if name == "3.png" else 32])
    with pytest.raises(ImageError, match=cause):
        probe(tmp_path)


def test_a_folder_s_fingerprint_follows_its_frames_only(tmp_path):
    folder = folder_of_frames(tmp_path / "a", 12)
    before = video_fingerprint(str(folder))
    (folder / "tracks.csv").touch()
    folder = folder.rename(tmp_path / "b")
    assert video_fingerprint(str(folder)) == before != ""
    (folder / "5.png").unlink()
    assert video_fingerprint(str(folder)) != before
