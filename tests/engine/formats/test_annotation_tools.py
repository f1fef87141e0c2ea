"""YOLO, CVAT, Label Studio, SLEAP, ImageJ's ROIs and DeepLabCut's H5, each as its tool writes it."""

import json
import pickle
import zipfile

import h5py
import numpy as np
import pytest
import yaml
from roifile import ROI_TYPE, ImagejRoi

from formats_support import blank_image, project_of, read, rows, said, workbook, write
from homolog import read_labels, write_labels
from homolog.errors import FormatError
from homolog.formats.common.options import MissingOption
from homolog.formats.text import archives, hdf5_process
from homolog.project import Keypoint, edits


def labels(reading):
    return {key.name: dict(each.labels) for key, each in reading.project.instances.items() if each.labels}


class TestYolo:
    def test_flags_names_and_the_corner(self, tmp_path):
        blank_image(tmp_path / "images/val/a.png", 100, 50)
        write(tmp_path / "labels/val/a.txt", "0 0.5 0.5 0.2 0.2 0.1 0.2 2 0.3 0.4 1 0.5 0.5 0\n")
        settings = write(
            tmp_path / "data.yaml", "path: /elsewhere\nkpt_shape: [3, 3]\nkpt_names: {0: [a, b, c]}\n"
        )
        assert labels(read(settings)) == {"": {"a": Keypoint(9.5, 9.5), "b": Keypoint(29.5, 19.5, False)}}
        assert said(read(tmp_path).remarks, "flag of 0", "“c”")

    def test_the_yaml_says_when_there_is_no_flag_and_the_size_is_asked_for(self, tmp_path):
        path = write(tmp_path / "labels/a.txt", "0 0.5 0.5 0.2 0.2 0.1 0.2 1 0.4 0.5 1\n")
        write(tmp_path / "data.yaml", "kpt_shape: [3, 2]\n")
        with pytest.raises(MissingOption, match="--image-width"):
            read(path)
        assert labels(read(path, image_width=10, image_height=10))[""]["3"] == Keypoint(4.5, 9.5)

    def test_a_point_outside_would_cost_the_image_and_is_left_out(self, tmp_path):
        blank_image(tmp_path / "a.png", 100, 50)
        remarks = write_labels(
            project_of(tmp_path, {"a.png": {"a": (9.5, 9.5), "b": (200, 5)}}), tmp_path / "out", "yolo"
        )
        assert (tmp_path / "out/labels/train/a.txt").read_text() == "0 0.1 0.2 0.04 0.08 0.1 0.2 2 0 0 0\n"
        assert said(remarks, "outside their image")


class TestCvat:
    def test_groups_skeletons_and_flags(self, tmp_path):
        text = """<?xml version="1.0"?><!-- <a> --><annotations><image name="a.png" width="9" height="9">
        <box label="b"/><points label="n" points="1,2" occluded="1" group_id="1"/>
        <points label="s" points="1,1;2,2"/>
        <skeleton><points label="n" points="3,4" outside="0"/>
        <points label="t" points="5,6" outside="1"/></skeleton>
        </image></annotations>"""
        assert labels(read(write(tmp_path / "a.xml", text))) == {
            "": {"s 1": Keypoint(1, 1), "s 2": Keypoint(2, 2)},
            "1": {"n": Keypoint(1, 2, False)},
            "1 (2)": {"n": Keypoint(3, 4)},
        }

    def test_only_a_videos_key_frames_are_labels(self, tmp_path):
        frames = "".join(f'<points frame="{n}" keyframe="{1 - n % 2}" points="{n},2"/>' for n in (2, 3))
        text = (
            f'<annotations><meta><source>v.mp4</source></meta><track label="n">{frames}</track></annotations>'
        )
        assert rows(read_labels(write(tmp_path / "a.xml", text)), tmp_path) == [("v.mp4#2", "", "n", 2, 2)]


@pytest.mark.parametrize("is_short", [False, True])
def test_label_studio(tmp_path, is_short):
    blank_image(tmp_path / "my a.png", 200, 100)
    value, size = (
        {"x": 10, "y": 20, "width": 1, "keypointlabels": ["nose"]},
        {"original_width": 200, "original_height": 100},
    )
    data = {"note": "x", "img": "/data/upload/3/1a2b3c4d-my%20a.png"}
    results = [
        {"value": value} | size,
        {"value": {"x": 1, "y": 1, "width": 5, "height": 5}},
        {"type": "relation"},
    ]
    task = (
        data | {"annotation_id": 1, "kp": [value | size]}
        if is_short
        else {"data": data, "annotations": [{"result": results}]}
    )
    assert rows(read_labels(write(tmp_path / "a.json", json.dumps([task]))), tmp_path) == [
        ("my a.png", "", "nose", 19.5, 19.5)
    ]


def test_sleaps_points_follow_the_skeleton_and_old_files_count_from_the_corner(tmp_path):
    write_labels(project_of(tmp_path, {"a.png": {"a": (1, 2), "b": (3, 4)}}), tmp_path / "a.slp")
    with h5py.File(tmp_path / "a.slp", "r+") as file:
        metadata = json.loads(file["metadata"].attrs["json"])
        metadata["skeletons"][0]["nodes"].reverse()
        file["metadata"].attrs.update(format_id=1.0, json=json.dumps(metadata))
    assert labels(read(tmp_path / "a.slp")) == {"": {"b": Keypoint(0.5, 1.5), "a": Keypoint(2.5, 3.5)}}


def test_a_crash_of_the_hdf5_library_is_a_damaged_file_and_the_next_one_is_read(tmp_path, monkeypatch):
    write_labels(project_of(tmp_path, {"a.png": {"a": (1, 2)}}), tmp_path / "a.slp")
    with monkeypatch.context() as patch, pytest.raises(FormatError, match=r"a\.slp is damaged"):
        patch.setattr(hdf5_process, "_send", lambda *_: hdf5_process._running[0].kill())
        read(tmp_path / "a.slp")
    assert labels(read(tmp_path / "a.slp")) == {"": {"a": Keypoint(1, 2)}}


class TestRois:
    def zipped(self, tmp_path, **selections):
        blank_image(tmp_path / "seed.png")
        with zipfile.ZipFile(tmp_path / "seed_RoiSet.zip", "w") as archive:
            for name, points in selections.items():
                roi = ImagejRoi.frompoints(points, name=name)
                roi.roitype = ROI_TYPE.POLYGON if name == "edge" else ROI_TYPE.POINT
                archive.writestr(f"{name}.roi", roi.tobytes())
        return read(tmp_path / "seed_RoiSet.zip")

    def test_each_selection_of_several_points_is_an_instance(self, tmp_path):
        reading = self.zipped(
            tmp_path, left=[[12.5, 10], [3, 4]], right=[[5, 6]], edge=[[1, 1], [2, 2], [3, 1]]
        )
        assert labels(reading) == {
            "left": {"1": Keypoint(12.5, 10), "2": Keypoint(3, 4)},
            "right": {"1": Keypoint(5, 6)},
        }
        assert said(reading.remarks, "not being points", "edge")

    def test_single_points_are_named_landmarks(self, tmp_path):
        assert labels(self.zipped(tmp_path, tip=[[1, 2]], base=[[3, 4]])) == {
            "": {"tip": Keypoint(1, 2), "base": Keypoint(3, 4)}
        }


def test_an_archive_cannot_expand_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_LABEL_FILE_BYTES", 100_000)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.roi", bytes(100_001))
    for path in (tmp_path / "a.zip", workbook(tmp_path / "a.xlsx", Sparse=[[None] * 999 + [1]] * 9)):
        with pytest.raises(FormatError, match="unpacks to more than the limit"):
            read(path)


class TestDeepLabCutFiles:
    def stored(self, tmp_path, columns):
        table = np.array([(b"a.png", [1, 2])], [("index", "S9"), ("values_block_0", "f8", 2)])
        with h5py.File(tmp_path / "a.h5", "w") as file:
            file.create_group("df").attrs["pandas_type"] = "frame_table"
            file.create_dataset("df/table", data=table).attrs["values_block_0_kind"] = np.bytes_(
                pickle.dumps(columns, 0)
            )
        return tmp_path / "a.h5"

    def test_the_names_are_read_without_unpickling(self, tmp_path):
        class Trap:
            def __reduce__(self):
                return open, (str(tmp_path / "sprung"), "w")

        assert labels(read(self.stored(tmp_path, [("me", "nosé", axis) for axis in "xy"]))) == {
            "": {"nosé": Keypoint(1, 2)}
        }
        with pytest.raises(FormatError, match="not supported as a DeepLabCut table"):
            read(self.stored(tmp_path, [Trap()]))
        assert not (tmp_path / "sprung").exists()

    def test_a_project_is_laid_out_as_deeplabcut_looks_for_it(self, tmp_path):
        pandas = pytest.importorskip("pandas")
        blank_image(tmp_path / "day 1/a.png")
        animals = {
            ("day 1/a.png", "m1"): {"n": (1, 2), "t": (3, 4)},
            ("day 1/a.png", "single"): {"corner": (5, 6)},
        }
        write_labels(
            project_of(tmp_path, animals, skeleton=(("n", "t"),)), tmp_path / "out", "deeplabcut-project"
        )
        config = yaml.safe_load((tmp_path / "out/config.yaml").read_text())
        assert [config[key] for key in ("individuals", "multianimalbodyparts", "uniquebodyparts")] == [
            ["m1"],
            ["n", "t"],
            ["corner"],
        ]
        assert [path.endswith("day 1.mp4") for path in config["video_sets"]] == [True]
        path = tmp_path / f"out/labeled-data/day 1/CollectedData_{config['scorer']}.csv"
        table = pandas.read_csv(path, index_col=[0, 1, 2], header=[0, 1, 2, 3])
        assert (tmp_path / "out").joinpath(*table.index[0]).is_file() and table.iloc[0].tolist() == [
            1,
            2,
            3,
            4,
            5,
            6,
        ]
        assert read_labels(path.with_suffix(".h5")) == read_labels(path) and read_labels(path).skeleton == (
            ("n", "t"),
        )


def test_cocos_box_follows_the_points_and_always_has_a_size(tmp_path):
    def written(project):
        write_labels(project, tmp_path / "a.json")
        return json.loads((tmp_path / "a.json").read_text())

    document = written(project_of(tmp_path, {"a.png": {"n": (10, 20)}}))
    [annotation] = document["annotations"]
    assert (annotation["bbox"], annotation["segmentation"]) == (
        [8, 18, 4, 4],
        [],
    ) and "supercategory" in document["categories"][0]
    annotation["bbox"] = [5, 5, 30, 40]
    project = read_labels(write(tmp_path / "b.json", json.dumps(document)))
    assert written(project)["annotations"][0]["bbox"] == [5, 5, 30, 40]
    moved = edits.set_label(project, next(iter(project.instances)), "n", Keypoint(110, 25))
    assert written(moved)["annotations"][0]["bbox"] == [105, 10, 30, 40]
