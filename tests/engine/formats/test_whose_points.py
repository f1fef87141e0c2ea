"""Which image, frame and name a file's points belong to."""

import json
from base64 import urlsafe_b64encode

import pytest

from formats_support import blank_image, read, rows, said, write
from homolog import read_labels
from homolog.errors import FormatError
from homolog.project import Keypoint


def places(path, folder, **options):
    return [(row[0], row[2]) for row in rows(read_labels(path, **options), folder)]


class TestCvatProjects:
    TASK = (
        "<task><id>{0}</id><size>{2}</size><subset>{1}</subset><start_frame>{3}</start_frame>"
        "<frame_filter>{4}</frame_filter><source>{0}.mp4</source></task>"
    )
    TASKS = (
        (1, "Test", 10, 5, "step=2"),
        (2, "Test", 8, 0, ""),
        (3, "Test", 9, 0, ""),
        (4, "Train", 9, 0, ""),
    )

    def project(self, folder, body):
        tasks = "".join(self.TASK.format(*task) for task in self.TASKS)
        meta = f"<meta><project><tasks>{tasks}</tasks></project></meta>"
        return write(folder / "a.xml", f"<annotations>{meta}{body}</annotations>")

    @pytest.mark.parametrize(
        "record",
        [
            '<track label="n" task_id="{}"><points frame="{}" points="1,2"/></track>',
            '<image task_id="{}" name="frame_{:06}"><points label="n" points="1,2"/></image>',
        ],
    )
    def test_frames_run_on_within_a_subset(self, tmp_path, record):
        body = "".join(record.format(*each) for each in ((1, 7), (2, 28), (3, 33), (4, 3)))
        images = [image for image, _ in places(self.project(tmp_path, body), tmp_path)]
        assert images == ["1.mp4#7", "2.mp4#3", "3.mp4#0", "4.mp4#3"]

    @pytest.mark.parametrize(("task", "cause"), [(9, "no task has the id 9"), (2, "from 25")])
    def test_a_track_that_fits_no_task_is_refused(self, tmp_path, task, cause):
        body = f'<track label="n" task_id="{task}"><points frame="3" points="1,2"/></track>'
        with pytest.raises(FormatError, match=f"track 1: .*{cause}"):
            read(self.project(tmp_path, body))

    def test_an_image_lies_in_its_subset_or_else_where_its_name_is_found(self, tmp_path):
        blank_image(tmp_path / "images/Train/a.png")
        blank_image(tmp_path / "b.png")
        record = '<image name="{}" subset="{}"><points label="n" points="1,2"/></image>'
        body = "".join(
            record.format(*each) for each in (("a.png", "Train"), ("a.png", "Test"), ("b.png", "Val"))
        )
        images = [image for image, _ in places(self.project(tmp_path, body), tmp_path)]
        assert images == ["images/Train/a.png", "images/Test/a.png", "b.png"]


class TestYolo:
    FOUR = "0 0.5 0.5 0.6 0.6 0.25 0.25 {} 0.75 0.25 {} 0.25 0.75 {} 0.75 0.75 {}"

    def instances(self, path):
        return {key.name: each for key, each in read_labels(path).instances.items()}

    @pytest.mark.parametrize(
        "names",
        [
            "kpt_shape: [2, 3]\nkpt_names: {1: [no], 0: [fin, 08]}",
            "kpt_shape: [2, 3]\nnames: [fish, duck]\nkpt_names: {duck: [no], fish: [fin, 08]}",
            "has_visible: true\nclasses: {fish: [fin, 08], duck: [no]}",
        ],
    )
    def test_names_go_by_class(self, tmp_path, names):
        blank_image(tmp_path / "images/a.png")
        write(tmp_path / "labels/a.txt", "1 .5 .5 1 1 .1 .1 2 0 0 0\n0 .5 .5 1 1 .2 .2 2 .3 .3 2\n")
        project = read_labels(write(tmp_path / "data.yaml", names))
        assert [list(each.labels) for each in project.instances.values()] == [["no"], ["fin", "08"]]
        assert project.names == ("no", "fin", "08")

    @pytest.mark.parametrize(("end", "name"), [("", ""), (" 0.8", ""), (" 7", "7"), (" 0.8 1", "1")])
    def test_predictions_need_no_yaml_and_may_end_in_a_score_and_a_track(self, tmp_path, end, name):
        blank_image(tmp_path / "a.jpg", 400, 200)
        write(tmp_path / "labels/a.txt", self.FOUR.format(1, 0.97, 0.91, 0.2) + end)
        instance = self.instances(tmp_path)[name]
        assert instance.image == str(tmp_path / "a.jpg") and not instance.labels
        assert len(instance.suggestions) == 4 and instance.suggestions["1"] == Keypoint(99.5, 49.5, True, 1)

    def test_a_yaml_that_cannot_be_read_is_named(self, tmp_path):
        blank_image(tmp_path / "images/a.png")
        write(tmp_path / "labels/a.txt", "0 .5 .5 1 1 .2 .2 2\n")
        path = write(tmp_path / "data.yaml", "kpt_shape: [1, 3]\nkpt_names:\n\t0: [fin]\n")
        assert said(read(path).remarks, "data.yaml is not valid YAML")

    def test_confidences_that_are_all_1_are_told_by_the_other_files(self, tmp_path):
        for stem, last in (("a", 1), ("b", 0.9)):
            blank_image(tmp_path / f"{stem}.jpg")
            write(tmp_path / f"labels/{stem}.txt", self.FOUR.format(1, 1, 1, last))
        assert len(self.instances(tmp_path / "labels/a.txt")[""].suggestions) == 4

    def test_twelve_numbers_that_only_fit_their_box_in_twos_are_six_points(self, tmp_path):
        blank_image(tmp_path / "a.jpg")
        path = write(tmp_path / "labels/a.txt", "0 0.8 0.2 0.2 0.2" + " 0.75 0.25 0.85 0.15" * 3)
        assert len(self.instances(path)[""].labels) == 6

    def test_a_videos_predictions_count_frames_from_1(self, tmp_path):
        write(tmp_path / "clip.avi", "")
        write(tmp_path / "labels/clip_12.txt", self.FOUR.format(*[0.9] * 4) + " 3")
        [tracks] = read_labels(tmp_path, image_width=400, image_height=200).tracks.values()
        assert tracks.at(11)["3"][0, :2].tolist() == [99.5, 49.5]


@pytest.mark.parametrize(
    ("images", "is_given"), [("dive_Images", False), ("Images", False), ("far/away", True)]
)
def test_each_camera_finds_its_own_images(tmp_path, images, is_given):
    shapes = "<shapes type=list>\n<landmarks.pixel type=matrix>\nn\t1\t2\n</landmarks.pixel>\n</shapes>\n"
    for camera in ("left", "right"):
        blank_image(tmp_path / images / camera / "1.png")
        write(tmp_path / "dive_Shapes_2D" / camera / "1.txt", shapes)
    found = places(
        tmp_path / "dive_Shapes_2D", tmp_path, images_folder=tmp_path / images if is_given else None
    )
    assert found == [(f"{images}/left/1.png", "n"), (f"{images}/right/1.png", "n")]


class TestLabelStudio:
    def export(self, folder, *links):
        point = {
            "value": {"x": 1, "y": 2},
            "original_width": 9,
            "original_height": 9,
            "origin": "prediction-changed",
        }
        tasks = [
            {"data": {"img": link}, "annotations": [{"result": [point], "completed_by": 4}]} for link in links
        ]
        return write(folder / "a.json", json.dumps(tasks))

    @pytest.mark.parametrize(
        "link",
        [
            "/tasks/1/presign/?fileuri=" + urlsafe_b64encode("s3://bucket/ö???/é a.png".encode()).decode(),
            "/tasks/1/resolve/?fileuri=" + urlsafe_b64encode("gs://b/é a.png".encode()).decode().rstrip("="),
            "/tasks/1/presign/?fileuri=s3%3A%2F%2Fbucket%2F%C3%A9%20a.png",
            "/storage-data/uploaded/?filepath=upload/1/1a2b3c4d-%C3%A9%20a.png",
        ],
    )
    def test_a_stored_image_goes_by_its_name(self, tmp_path, link):
        assert places(self.export(tmp_path, link), tmp_path) == [("é a.png", "1")]

    def test_two_of_one_name_stay_two(self, tmp_path):
        for day in "12":
            blank_image(tmp_path / day / "a.png")
        path = self.export(tmp_path, "s3://bucket/1/a.png", "s3://bucket/2/a.png")
        assert places(path, tmp_path) == [("1/a.png", "1"), ("2/a.png", "1")]

    def test_the_origin_and_the_annotator_are_read(self, tmp_path):
        [instance] = read_labels(self.export(tmp_path, "a.png")).instances.values()
        assert (instance.labels["1"].origin, instance.labels["1"].observer) == ("corrected", "Annotator 4")


class TestSeveralFilesOfOneImage:
    @pytest.mark.parametrize(
        ("files", "names"),
        [
            (["a_edge.txt", "a_ribs.txt", "b_edge.txt"], ["edge 1", "ribs 1", "edge 1"]),
            (["a.txt", "a_ribs.txt", "b_points.txt"], ["1", "ribs 1", "1"]),
            (["edge/a.txt", "ribs/a.txt", "ribs/b.txt"], ["edge 1", "ribs 1", "ribs 1"]),
        ],
    )
    def test_each_is_a_set_of_its_own(self, tmp_path, files, names):
        for name in "ab":
            blank_image(tmp_path / f"images/{name}.png")
        paths = [write(tmp_path / file, f"{n + 3}\t9\n") for n, file in enumerate(files)]
        assert [name for _, name in places(paths, tmp_path)] == names

    def test_a_copy_is_no_second_set(self, tmp_path):
        blank_image(tmp_path / "a.png")
        paths = [write(tmp_path / file, "3\t9\n") for file in ("a.txt", "a_copy.txt")]
        assert places(paths, tmp_path) == [("a.png", "1")]


@pytest.mark.parametrize(("gap", "end"), [("\t", "\n"), (" ", "\r\n"), (";", "\r")])
def test_a_webmorph_template_gives_its_points(tmp_path, gap, end):
    blank_image(tmp_path / "a.png")
    write(tmp_path / "a.tem", end.join(["2", f"1.5{gap}2", f"3{gap}4", "1", "0", "2", "0 1", ""]))
    reading = read(tmp_path)
    assert rows(reading.project, tmp_path) == [("a.png", "", "1", 1.5, 2), ("a.png", "", "2", 3, 4)]
    assert said(reading.remarks, "lines are not read")
