"""A refusal gives the true cause, and advice that has not been tried."""

import zipfile

import h5py
import imagecodecs
import numpy as np
import pytest

from formats_support import blank_image, project_of, read, said, workbook, write
from homolog import write_labels
from homolog.errors import FormatError, ImageError
from homolog.images.loading import load_image


def refusal(path, **options):
    with pytest.raises(FormatError) as raised:
        read(path, **options)
    return str(raised.value).replace(str(path), "")


def test_only_a_file_that_is_cut_off_is_called_damaged(tmp_path):
    write_labels(project_of(tmp_path, {"a.png": {"n": (1, 2)}}), tmp_path / "a.slp")
    for path in (tmp_path / "a.slp", workbook(tmp_path / "a.xlsx", Points=[["x", "y"], [1, 2]])):
        path.write_bytes(path.read_bytes()[:900])
        assert "damaged" in refusal(path)


def test_a_sleap_project_that_lacks_a_part_has_it_named(tmp_path):
    write_labels(project_of(tmp_path, {"a.png": {"n": (1, 2)}}), tmp_path / "a.slp")
    with h5py.File(tmp_path / "a.slp", "r+") as file:
        del file["tracks_json"]
    assert "not supported as a SLEAP project (it has no “tracks_json”)" in refusal(tmp_path / "a.slp")


def test_an_hdf5_file_with_references_is_sound(tmp_path):
    with h5py.File(tmp_path / "a.nwb", "w") as file:
        file.attrs["nwb_version"] = "2"
        group = file.create_group("pose")
        group.attrs["table"] = group.ref
        file.create_dataset("links", data=[group.ref], dtype=h5py.ref_dtype)
    assert "is an NWB file" in refusal(tmp_path / "a.nwb")


@pytest.mark.parametrize(("offset", "value", "words"), [(8, 1, "password"), (10, 9, "compression method")])
def test_an_archive_that_cannot_be_unpacked_here_is_sound(tmp_path, offset, value, words):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.roi", b"Iout")
    data = bytearray((tmp_path / "a.zip").read_bytes())
    data[data.index(b"PK\x01\x02") + offset] = value
    (tmp_path / "a.zip").write_bytes(data)
    assert words in (cause := refusal(tmp_path / "a.zip")) and "damaged" not in cause


@pytest.mark.parametrize("start", [b"SQLite format 3\0", b"%PDF-1.7\n\0", b"RDX3\nX\n\0\0\0\3"])
def test_another_programs_file_is_sound(tmp_path, start):
    (tmp_path / "a").write_bytes(start + b"and so on")
    assert "damaged" not in refusal(tmp_path / "a")


def test_an_option_that_was_given_is_not_advised(tmp_path):
    path = write(tmp_path / "a.tps", "LM=1\n1 2\nIMAGE=a.png\n")
    assert "--images-folder" in refusal(path)
    cause = refusal(path, images_folder=tmp_path)
    assert "--image-height" in cause and "--images-folder" not in cause
    blank_image(tmp_path / "b.png")
    lists = [write(tmp_path / f"{name}.txt", "3 4\n") for name in "bc"]
    assert said(read(lists).notes, "--images-folder")
    notes = read(lists, images_folder=tmp_path).notes
    assert said(notes, "not found") and not said(notes, "--images-folder")


@pytest.mark.parametrize("members", [None, {"a.txt": ""}, {"project.json": '{"kind": "other"}'}])
def test_what_is_no_project_is_not_a_damaged_one(tmp_path, members):
    path = write(tmp_path / "a.homolog", "image,keypoint,x,y\n")
    if members:
        with zipfile.ZipFile(path, "w") as archive:
            for name, text in members.items():
                archive.writestr(name, text)
    assert "import" in (cause := refusal(path)) and "damaged" not in cause


GREY = np.random.default_rng(0).integers(0, 255, (64, 64), np.uint8)


@pytest.mark.parametrize(
    ("encode", "words"),
    [
        (lambda: imagecodecs.jpegls_encode(GREY), "JPEG-LS"),
        (lambda: imagecodecs.jpeg2k_encode(np.dstack([GREY] * 5), codecformat="jp2"), "JPEG 2000"),
        (lambda: b"BMI,age\n22,30\n", "not an image"),
    ],
)
def test_a_sound_image_that_is_not_supported_is_named(tmp_path, encode, words):
    (tmp_path / "a").write_bytes(encode())
    with pytest.raises(ImageError, match=words) as raised:
        load_image(tmp_path / "a")
    assert "is damaged" not in str(raised.value)


def test_a_jpeg_2000_that_is_cut_off_is_damaged(tmp_path):
    (tmp_path / "a").write_bytes(imagecodecs.jpeg2k_encode(GREY, codecformat="jp2")[:1000])
    with pytest.raises(ImageError, match="is damaged"):
        load_image(tmp_path / "a")
