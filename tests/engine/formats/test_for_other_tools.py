"""What other tools need from our exports, and what they carry for us."""

import re
from xml.etree import ElementTree

import pytest
from PIL import Image

from formats_support import blank_image, project_of, read, rows, said, write
from homolog import read_labels, write_labels
from homolog.project import Curve, CurveDefinition, Keypoint


def labelled(folder, *images):
    for image in images:
        blank_image(folder / image)
    return project_of(folder, {image: {"n": (n + 1, 2)} for n, image in enumerate(images)})


class TestCvat:
    def records(self, project, path, **options):
        remarks = write_labels(project, path, "cvat", **options)
        assert list(read_labels(path).instances) == list(project.instances)
        return [each.attrib for each in ElementTree.parse(path).findall("image")], remarks

    def test_names_are_bare_and_ids_match_no_frame(self, tmp_path):
        records, _ = self.records(labelled(tmp_path, "day 1/b.png", "day 2/a.png"), tmp_path / "a.xml")
        assert [each["name"] for each in records] == ["b.png", "a.png"]
        ids = {int(each["id"]) for each in records}
        assert len(ids) == 2 and min(ids) > 10**7

    def test_images_of_one_name_keep_their_folders(self, tmp_path):
        records, remarks = self.records(labelled(tmp_path, "x/l/a.png", "x/r/a.jpg"), tmp_path / "a.xml")
        assert [each["name"] for each in records] == ["l/a.png", "r/a.jpg"] and said(remarks, "zip")
        assert said(self.records(labelled(tmp_path, "a.png", "a.jpg"), tmp_path / "b.xml")[1], "mixes up")

    def test_frames_are_named_as_in_a_task_of_one_video(self, tmp_path):
        size, point = {"image_width": 9, "image_height": 9}, {"n": (1, 2)}
        [record], _ = self.records(project_of(tmp_path, {"v.mp4#12": point}), tmp_path / "a.xml", **size)
        assert record["name"] == "frame_000012"
        two = project_of(tmp_path, {"v.mp4#12": point, "w.mp4#3": point})
        records, remarks = self.records(two, tmp_path / "b.xml", **size)
        assert not any(each["name"].startswith("frame_") for each in records) and said(remarks, "one video")


@pytest.mark.parametrize(
    ("format", "file", "key"),
    [("deeplabcut-project", "config.yaml", "bodyparts"), ("yolo", "data.yaml", "kpt_names")],
)
def test_names_are_text_in_either_version_of_yaml(tmp_path, format, file, key):
    import yaml

    newer = pytest.importorskip("ruamel.yaml").YAML(typ="safe", pure=True)
    names = ["08", "1e3", "0o7", "-.5e1", "+09", "1_0", "no", "null", ".inf", "2026-01-01", "ü"]
    blank_image(tmp_path / "a.png")
    write_labels(project_of(tmp_path, {"a.png": dict.fromkeys(names, (1, 2))}), tmp_path / "out", format)
    for load in (newer.load, yaml.safe_load):
        assert load((tmp_path / "out" / file).read_text())[key] in (names, {0: names})


class TestSleap:
    @pytest.mark.parametrize("ending", ["mts", "m4v", "webm", "mpg", "wmv", "MP4", "avi"])
    def test_a_video_that_it_cannot_open_is_named(self, tmp_path, ending):
        remarks = write_labels(project_of(tmp_path, {f"v.{ending}#1": {"n": (1, 2)}}), tmp_path / "a.slp")
        assert said(remarks, "does not open", f"v.{ending}") == (ending not in ("MP4", "avi"))

    def test_a_turned_photo_is_named_and_the_size_that_sleap_saw_tells_how_to_read_it(self, tmp_path):
        sio = pytest.importorskip("sleap_io")
        exif = Image.Exif()
        exif[0x0112] = 6
        Image.new("RGB", (80, 60)).save(tmp_path / "a.jpg", exif=exif)
        project = project_of(tmp_path, {"a.jpg": {"n": (10, 20)}})
        assert said(write_labels(project, tmp_path / "a.slp"), "a.jpg", "Up to 1.4")
        assert sio.load_slp(str(tmp_path / "a.slp"))[0][0].numpy().tolist() == [[20, 49]]
        assert rows(read_labels(tmp_path / "a.slp"), tmp_path)[0][3:] == (10, 20)
        data = (tmp_path / "a.slp").read_bytes()
        (tmp_path / "b.slp").write_bytes(
            data.replace(b'"width_": 80, "height_": 60', b'"width_": 60, "height_": 80')
        )
        assert rows(read_labels(tmp_path / "b.slp"), tmp_path)[0][3:] == (20, 49)


def test_stereomorphs_curves_have_tags_that_it_reads_and_end_on_landmarks_to_the_digit(tmp_path):
    start, end = (1.23456789, 2.0), (30.0, 20.98765432)
    names = ("upper rim", "upper_rim", "rim (left)")
    curves = dict.fromkeys(names, CurveDefinition(start="a", end="b"))
    project = project_of(tmp_path, {"a.png": {"a": start, "b": end}}, curves=curves)
    [instance] = project.instances.values()
    instance.curves.update(dict.fromkeys(names, Curve((start, (9, 30), end))))
    remarks = write_labels(project, tmp_path / "a.txt", "stereomorph", semilandmarks=5)
    text = (tmp_path / "a.txt").read_text()
    assert re.findall(r"\t\t<([\w.-]+) type=matrix", text) == ["upper_rim_", "upper_rim", "rim__left_"]
    assert text.count("1.23456789\t2\n") == text.count("30\t20.98765432\n") == 4
    assert said(remarks, "“upper rim” is written as") and not said(remarks, "no landmark")


POINTS = {
    "own": Keypoint(1, 2),
    "signed": Keypoint(3, 4, observer="Observer <1>"),
    "moved": Keypoint(5, 6, origin="corrected", observer="A"),
    "taken": Keypoint(7, 8, False, origin="accepted", observer="B"),
}


@pytest.mark.parametrize("format", ["coco", "cvat", "labelme"])
def test_origins_and_observers_come_back(tmp_path, format):
    blank_image(tmp_path / "a.png")
    project = project_of(tmp_path, {"a.png": POINTS}, names=("absent", *POINTS))
    write_labels(project, tmp_path / "out", format)
    [instance] = read_labels(tmp_path / "out").instances.values()
    assert instance.labels == POINTS


def test_napari_gives_them_as_features_and_another_kind_of_origin_is_passed_over(tmp_path):
    blank_image(tmp_path / "a.png")
    text = "index,axis-0,axis-1,origin,observer\n0,6,5,corrected,A\n1,2,1,Peru,\n"
    [instance] = read(write(tmp_path / "a.csv", text)).project.instances.values()
    assert list(instance.labels.values()) == [POINTS["moved"], POINTS["own"]]
