"""Curves and scale on their way to geomorph and back, and a video's labels and predictions."""

import csv
from dataclasses import replace

import numpy as np
import pytest

from formats_support import blank_image, key, project_of, read, rows, said, write
from homolog import read_labels, write_labels
from homolog.errors import SaveError
from homolog.formats.registry import WRITTEN
from homolog.project import Curve, CurveDefinition, Keypoint, Project, Scale, Tracks

VEIN, RIM = ((10, 10), (10, 30), (30, 30)), ((40, 10), (50, 10), (50, 20), (40, 20))


@pytest.fixture
def leaves(tmp_path):
    images = [blank_image(tmp_path / f"{name}.png") for name in "ab"]
    labels = {"base": VEIN[0], "tip": VEIN[-1]}
    project = project_of(tmp_path, {"a.png": labels, "b.png": labels})
    curves = {"vein": Curve(VEIN), "rim": Curve(RIM)}
    return replace(
        project,
        instances={own: replace(each, curves=curves) for own, each in project.instances.items()},
        curves={
            "vein": CurveDefinition(False, "base", "tip", 3),
            "rim": CurveDefinition(True, semilandmarks=4),
        },
        scales=dict(zip(images, (Scale(0.5, "mm"), Scale(250, "µm")), strict=True)),
    )


def outline(project):
    return [(each.closed, each.start, each.end) for each in project.curves.values()]


class TestCurves:
    def test_the_table_goes_with_the_labels(self, leaves, tmp_path):
        assert said(write_labels(leaves, tmp_path / "a.csv"), "curves (a curves CSV holds them): 4")
        write_labels(leaves, tmp_path / "curves.csv", "curves")
        back = read_labels(tmp_path / "a.csv", curves=tmp_path / "curves.csv")
        assert back.instances == leaves.instances and outline(back) == outline(leaves)
        alone = read_labels(tmp_path / "curves.csv")
        assert not alone.names and alone.instances[key(tmp_path, "b.png")].curves["rim"].points == RIM

    def test_y_up_applies_to_both_and_a_curve_of_no_length_is_named(self, leaves, tmp_path):
        labels = write(tmp_path / "a.csv", "image,keypoint,x,y,instance\na.png,n,1,2,left\n")
        curves = write(tmp_path / "c.csv", "image,curve,x,y\na.png,v,1,2\na.png,v,3,4\na.png,dot,5,5\n")
        [instance] = read_labels(labels, curves=curves, y_up=True).instances.values()
        assert instance.curves == {"v": Curve(((1, 46), (3, 44)))}
        assert said(read(curves).remarks, "no length", "“dot”")

    def test_stereomorph_keeps_names_curves_and_units(self, leaves, tmp_path):
        [remark] = write_labels(leaves, tmp_path / "Shapes", "stereomorph")
        assert "“rim” has an end that is no landmark" in remark
        back = read_labels(tmp_path / "Shapes", images_folder=tmp_path)
        assert (back.instances, back.scales) == (leaves.instances, leaves.scales)
        assert "\t\ttip\t15\t-15\n" in (tmp_path / "Shapes/a.txt").read_text()

    def test_tps_has_semilandmarks_one_unit_and_sliders(self, leaves, tmp_path):
        remarks = write_labels(leaves, tmp_path / "a.tps")
        first, second = (tmp_path / "a.tps").read_text().split("LM=2\n")[1:]
        assert first == (
            "10 38\n30 18\nCURVES=2\nPOINTS=3\n10 28\n10 18\n20 18\nPOINTS=4\n40 38\n50 38\n50 28\n40 28\n"
            "IMAGE=a.png\nID=a\nSCALE=0.5\n"
        )
        assert float(second.rpartition("=")[2]) == pytest.approx(0.25) and said(remarks, "in mm", "converted")
        sliders = "before,slide,after 1,3,4 3,4,5 4,5,2 6,7,8 7,8,9 8,9,6"
        assert (tmp_path / "a-sliders.csv").read_text().split() == sliders.split()
        back = read_labels(tmp_path / "a.tps")
        assert outline(back) == [(False, "1", "2"), (True, None, None)]
        assert back.instances[key(tmp_path, "a.png")].curves["curve 1"].points[::2] == VEIN
        write_labels(back, tmp_path / "b.tps")
        assert (tmp_path / "b.tps").read_text() == (tmp_path / "a.tps").read_text()

    def test_the_number_of_semilandmarks_can_be_chosen(self, leaves, tmp_path):
        write_labels(leaves, tmp_path / "a.tps", semilandmarks=7)
        assert (tmp_path / "a.tps").read_text().count("POINTS=7") == 4

    def test_a_tps_of_only_a_curve(self, leaves, tmp_path):
        project = read_labels(
            write(tmp_path / "a.tps", "LM=0\nCURVES=1\nPOINTS=2\n12 10\n64 18\nIMAGE=a.png\n")
        )
        assert project.instances[key(tmp_path, "a.png")].curves == {"curve 1": Curve(((12, 38), (64, 30)))}


class TestTpsIsSafeToAnalyse:
    def test_gaps_and_a_partial_scale_are_warned_of(self, tmp_path):
        labels = {"x/a.png": {"m": (1, 2), "n": (3, 4)}, "y/a.png": {"m": (1, 2)}, "c.png": {}}
        project = project_of(tmp_path, labels, scales={str(tmp_path / "x/a.png"): Scale(2, "mm")})
        remarks = write_labels(project, tmp_path / "a.tps", image_height=9, labelled_only=False)
        assert said(remarks, "1 of 3 specimens are not labelled")
        assert said(write_labels(project, tmp_path / "b.txt", "morphoj"), "with no labels: 1")
        assert "c.png" not in (tmp_path / "b.txt").read_text()
        remarks = write_labels(project, tmp_path / "b.tps", image_height=9)
        assert said(remarks, "1 of 2 specimens have no scale") and said(remarks, "negNA=TRUE")
        assert [line for line in (tmp_path / "b.tps").read_text().split() if "ID" in line] == [
            "ID=x_a",
            "ID=y_a",
        ]

    def test_repeated_ids_give_way_to_names(self, tmp_path):
        text = "".join(
            f"LM=1\n1 2\nIMAGE={name}.png\nID={own}\n" for name, own in zip("abc", "007", strict=True)
        )
        project = read_labels(write(tmp_path / "a.tps", text), image_height=9)
        assert said(write_labels(project, tmp_path / "b.tps"), "2 specimens shared an ID")
        assert (tmp_path / "b.tps").read_text() == text.replace("=0", "=a", 1).replace("=0", "=b")


class TestVideo:
    @pytest.fixture
    def tracked(self, tmp_path):
        (tmp_path / "v.mp4").touch()
        poses = {"1": np.array([[1, 2, 0.5], [np.nan] * 3]), "2": np.array([[3, 4, 0.25], [5, 6, 0.75]])}
        tracks = Tracks(("nose", "tail")).with_frames([(1, poses), (2, poses)])
        labels = {("v.mp4#2", "1"): {"nose": (7, 8), "tail": (9, 9)}}
        return project_of(tmp_path, labels, tracks={str(tmp_path / "v.mp4"): tracks})

    @pytest.mark.parametrize("format", ["csv", "wide", "sleap"])
    def test_labels_keep_their_frame_and_track(self, tracked, tmp_path, format):
        assert said(write_labels(tracked, tmp_path / "out", format), "frames with predictions: 2")
        assert rows(read_labels(tmp_path / "out"), tmp_path) == rows(tracked, tmp_path)

    def test_the_plain_table_lays_labels_over_predictions(self, tracked, tmp_path):
        write_labels(tracked, tmp_path / "a.csv", predictions=True)
        assert (tmp_path / "a.csv").read_text().replace("v.mp4,", "").split() == [
            "image,keypoint,x,y,frame,instance,confidence,origin",
            *("nose,1,2,1,1,0.5,predicted", "nose,3,4,1,2,0.25,predicted", "tail,5,6,1,2,0.75,predicted"),
            *("nose,7,8,2,1,,clicked", "tail,9,9,2,1,,clicked"),
            *("nose,3,4,2,2,0.25,predicted", "tail,5,6,2,2,0.75,predicted"),
        ]

    def test_nothing_is_called_lost_when_only_tracks_are_written(self, tracked, tmp_path):
        project = project_of(tmp_path, {"v.mp4#0": {}}, names=tracked.names, tracks=tracked.tracks)
        assert write_labels(project, tmp_path / "a.csv") == []

    def test_deeplabcuts_table_has_every_frame_and_likelihoods(self, tracked, tmp_path):
        write_labels(tracked, tmp_path / "vDLC_net.csv", "deeplabcut", predictions=True)
        table = list(csv.reader((tmp_path / "vDLC_net.csv").read_text().splitlines()))
        assert [row[0] for row in table] == ["scorer", "individuals", "bodyparts", "coords", "0", "1", "2"]
        assert table[3][1:4] == ["x", "y", "likelihood"] and table[6][1:4] == ["7", "8", "1"]
        [tracks] = read_labels(tmp_path / "vDLC_net.csv").tracks.values()
        assert tracks.at(0) == {} and tracks.at(1)["2"].tolist() == [[3, 4, 0.25], [5, 6, 0.75]]

    def test_sleap_keeps_predictions_apart(self, tracked, tmp_path):
        write_labels(tracked, tmp_path / "a.slp", predictions=True)
        back = read_labels(tmp_path / "a.slp")
        assert rows(back, tmp_path) == rows(tracked, tmp_path)
        [theirs], [ours] = back.tracks.values(), tracked.tracks.values()
        assert all(np.array_equal(theirs.poses(t, 0, 3), ours.poses(t, 0, 3), equal_nan=True) for t in "12")

    def test_sleaps_own_reader_agrees(self, tracked, tmp_path):
        sleap_io = pytest.importorskip("sleap_io")
        write_labels(replace(tracked, skeleton=(("nose", "tail"),)), tmp_path / "a.slp", predictions=True)
        labels = sleap_io.load_slp(str(tmp_path / "a.slp"), open_videos=False)
        assert labels.skeleton.edge_names == [("nose", "tail")] and [f.frame_idx for f in labels] == [1, 2]
        [user], [_, second] = labels[1].user_instances, labels[1].predicted_instances
        assert (user.track.name, user.numpy().tolist()) == ("1", [[7, 8], [9, 9]])
        assert (second.track.name, second.score, second.numpy().tolist()) == ("2", 0.5, [[3, 4], [5, 6]])

    @pytest.mark.parametrize("format", ["csv", "deeplabcut", "sleap"])
    def test_suggestions_on_images_export_without_being_accepted(self, tmp_path, format):
        project, point = project_of(tmp_path, {"a.png": {}}, names=("n",)), Keypoint(1, 2, True, 0.5)
        [(own, empty)] = project.instances.items()
        write_labels(
            replace(project, instances={own: replace(empty, suggestions={"n": point})}),
            tmp_path / "a.csv",
            format,
        )
        back = read_labels(tmp_path / "a.csv").instances[own]
        assert {**back.labels, **back.suggestions} == {"n": point}


@pytest.mark.parametrize("format", WRITTEN)
def test_a_project_with_little_in_it_is_written_or_explained(leaves, tmp_path, format):
    only_curves = {own: replace(each, labels={}) for own, each in leaves.instances.items()}
    tracks = Tracks(("n",)).with_frames([(0, {"1": np.ones((1, 3))})])
    projects = [
        Project(),
        project_of(tmp_path, {"a.png": {}}),
        replace(leaves, instances=only_curves, names=()),
        project_of(tmp_path, {"v.mp4#0": {}}, tracks={str(tmp_path / "v.mp4"): tracks}),
        project_of(tmp_path, {"v.mp4#3": {"n": (1, 2)}, "a.png": {"n": (1, 2)}}),
    ]
    for number, project in enumerate(projects):
        try:
            write_labels(project, tmp_path / str(number), format, image_width=9, image_height=9)
        except SaveError as error:
            assert str(tmp_path / str(number)) in str(error) and not (tmp_path / str(number)).exists()
        else:
            assert (tmp_path / str(number)).exists()
