"""What a file, or its image, says about its coordinates."""

import pickle
from collections import OrderedDict

import numpy as np
import pytest
import tifffile

from formats_support import blank_image, project_of, read, rows, said, write
from homolog import read_labels, write_labels
from homolog.formats.text.pickles import entry, scan


def tiff(path, resolution=(2, 4), unit=None, **imagej):
    extra = {"imagej": True, "metadata": imagej} if imagej else {"metadata": None, "resolutionunit": unit}
    tifffile.imwrite(path, np.zeros((60, 80), np.uint8), resolution=resolution, **extra)
    return path


def positions(project):
    return [point[:2] for each in project.instances.values() for point in each.labels.values()]


def tracked(project):
    [tracks] = project.tracks.values()
    return {
        n: {name: pose[:, :2].tolist() for name, pose in poses.items()}
        for n, poses in tracks.frames()
        if poses
    }


ORIGIN = {"xorigin": 20, "yorigin": 10}
# What ImageJ 1.53t measures for the points (10, 12) and (30.25, 40.75).
MEASURED = {
    "origin": (ORIGIN, "-5,0.5", "5.125,7.6875"),
    "inverted": ({"inverty": "true"}, "5,11.75", "15.125,4.5625"),
    "both": ({"inverty": "true", **ORIGIN}, "-5,-0.5", "5.125,-7.6875"),
    "inverted, with an x origin": ({"inverty": "true", "xorigin": 20}, "-5,11.75", "5.125,4.5625"),
    "origin in pixels": ({"resolution": (1, 1), **ORIGIN}, "-10,2", "10.25,30.75"),
    "inverted pixels": ({"resolution": (1, 1), "inverty": "true"}, "10,47", "30.25,18.25"),
    "fine centimetres": ({"resolution": (20000, 20000), "unit": 3}, "5,6", "15.125,20.375"),
    "less fine ones": ({"resolution": (5000, 5000), "unit": 3}, "20,24", "60.5,81.5"),
    "coarse ones": ({"resolution": (100, 100), "unit": 3}, "0.1,0.12", "0.3025,0.4075"),
    "no unit": ({"resolution": (2, 2), "unit": 1}, "5,6", "15.125,20.375"),
    "72 dots an inch": ({"resolution": (72, 72), "unit": 2}, "10,12", "30.25,40.75"),
}


class TestImageJ:
    @pytest.mark.parametrize(("image", "first", "second"), MEASURED.values(), ids=MEASURED)
    def test_a_table_is_read_and_written_as_imagej_measures(self, tmp_path, image, first, second):
        tiff(tmp_path / "a.tif", **image)
        text = f" ,X,Y\n1,{first}\n2,{second}\n"
        project = read_labels(write(tmp_path / "a.csv", text))
        assert positions(project) == [(10, 12), (30.25, 40.75)]
        write_labels(project, tmp_path / "out", "imagej")
        assert (tmp_path / "out/a.csv").read_text() == text

    def test_its_own_files_stay_in_centimetres_for_longer(self, tmp_path):
        options = {"imagej": True, "resolution": (5000, 5000), "metadata": {"unit": "cm"}}
        tifffile.imwrite(tmp_path / "a.tif", np.zeros((60, 80), np.uint8), **options)
        assert positions(read_labels(write(tmp_path / "a.csv", " ,X,Y\n1,0.002,0.0024\n"))) == [(10, 12)]

    @pytest.mark.parametrize(("header", "position"), [(" ,x,y", (10, 12)), (",x,y", (5, 3))])
    def test_titles_in_lower_case_are_imagejs_only_after_its_space(self, tmp_path, header, position):
        tiff(tmp_path / "a.tif", unit=1)
        assert positions(read_labels(write(tmp_path / "a.csv", f"{header}\n1,5,3\n"))) == [position]

    def test_y_up_is_the_same_inversion_and_not_a_second(self, tmp_path):
        tiff(tmp_path / "a.tif", (1, 1), inverty="true")
        blank_image(tmp_path / "b.png", 80, 60)
        for name in "ab":
            path = write(tmp_path / f"{name}.csv", " ,X,Y\n1,10,47\n")
            assert positions(read_labels(path, y_up=True)) == [(10, 12)]

    def test_points_on_the_origin_are_real_and_the_note_names_it(self, tmp_path):
        tiff(tmp_path / "a.tif", (1, 1), **ORIGIN)
        reading = read(write(tmp_path / "a.csv", " ,X,Y\n1,0,0\n2,0,0\n3,-1,-1\n"))
        assert positions(reading.project) == [(20, 10), (20, 10), (19, 9)]
        assert said(reading.remarks, "from their origin")


class TestBigWarp:
    def test_each_axis_has_its_own_size_and_the_origin_is_in_the_unit(self, tmp_path):
        images = [tiff(tmp_path / "m.tif", **ORIGIN), tiff(tmp_path / "f.tif", (4, 2), inverty="true")]
        text = '"Pt-0","true","55","13","2.5","6"\n'
        project = read_labels(write(tmp_path / "a.csv", text), images=images)
        assert positions(project) == [(70, 12), (10, 12)]
        fresh = project_of(tmp_path, {"m.tif": {"Pt-0": (70, 12)}, "f.tif": {"Pt-0": (10, 12)}})
        for each in (project, fresh):
            write_labels(each, tmp_path / "b.csv", "bigwarp")
            assert (tmp_path / "b.csv").read_text() == text

    def test_a_file_that_only_fits_without_the_origin_is_read_and_written_so(self, tmp_path):
        images = [tiff(tmp_path / "m.tif", **ORIGIN), blank_image(tmp_path / "f.png")]
        text = '"Pt-0","true","5","3","0","0"\n"Pt-1","true","6","4","0","0"\n'
        reading = read(write(tmp_path / "a.csv", text), images=images)
        assert positions(reading.project) == [(10, 12), (12, 16), (0, 0), (0, 0)]
        assert said(reading.remarks, "without their origin")
        write_labels(reading.project, tmp_path / "b.csv", "bigwarp")
        assert (tmp_path / "b.csv").read_text() == text


def test_hugins_points_in_the_corner_are_real(tmp_path):
    images = "".join(f'i w80 h60 n"{name}.png"\n' for name in "abc")
    project = read_labels(write(tmp_path / "a.pto", images + "c n0 N2 x7 y0 X0 Y0\nc n1 N2 x-1 y-1 X0 Y0\n"))
    assert positions(project) == [(7, 0), (-1, -1), (0, 0), (0, 0)]


@pytest.mark.parametrize("kind", ["csv", "wide"])
def test_our_own_tables_keep_points_that_look_like_placeholders(tmp_path, kind):
    table = "image,keypoint,x,y,origin\n" + "".join(
        f"{image}.png,{name},{x},{x},clicked\n"
        for image in "ab"
        for name, x in zip("pqr", (0, 0, -1), strict=True)
    )
    write_labels(read_labels(write(tmp_path / "in.csv", table)), tmp_path / "out.csv", format=kind)
    assert positions(read_labels(tmp_path / "out.csv")) == [(0, 0), (0, 0), (-1, -1)] * 2


@pytest.mark.parametrize(("folder", "is_predicted"), [(".", True), ("images", False)])
def test_yolo_s_ones_are_confidences_in_predictions_and_flags_in_a_dataset(tmp_path, folder, is_predicted):
    blank_image(tmp_path / folder / "a.png")
    labels = write(tmp_path / "labels" / "a.txt", "0 0.5 0.5 0.4 0.4 0.4 0.4 1 0.6 0.5 1\n")
    [instance] = read_labels(labels).instances.values()
    points = instance.suggestions if is_predicted else instance.labels
    assert [point.visible for point in points.values()] == [is_predicted] * 2


class TestDeepLabCut:
    HEADER = "scorer,net,net,net,net,net,net\nbodyparts,a,a,a,b,b,b\ncoords,x,y,likelihood,x,y,likelihood\n"

    def table(self, folder, name="vDLC_net10.csv", body="0,1,2,0.9,3,4,0.9\n"):
        write(folder / "v.mp4", "")
        return write(folder / name, self.HEADER + body)

    def metadata(self, path, cropping=True, box=(30, 800, 20, 600), protocol=5):
        network = OrderedDict(cropping=not cropping, mean=np.ones(3))
        data = {"config": network, "cropping": cropping, "cropping_parameters": box}
        path.write_bytes(pickle.dumps({"data": data}, protocol))

    @pytest.mark.parametrize("protocol", range(6))
    def test_a_crop_is_added(self, tmp_path, protocol):
        self.metadata(tmp_path / "vDLC_net10_meta.pickle", protocol=protocol)
        reading = read(self.table(tmp_path))
        assert tracked(reading.project) == {0: {"1": [[31, 22], [33, 24]]}} and said(
            reading.remarks, "30, 20"
        )

    @pytest.mark.parametrize(
        ("table", "metadata", "options", "first"),
        [
            ("vDLC_net10_el_filtered.csv", "vDLC_net10_meta", {}, [31, 22]),
            ("vDLC_net10.csv", "vDLC_net10includingmetadata", {}, [31, 22]),
            ("vDLC_net10.csv", "vDLC_net10_meta", {"box": list(np.array([300, 800, 20, 600]))}, [301, 22]),
            ("vDLC_net10.csv", "vDLC_net10_meta", {"cropping": False}, [1, 2]),
            ("vDLC_net100.csv", "vDLC_net10_meta", {}, [1, 2]),
        ],
    )
    def test_which_pickle_counts(self, tmp_path, table, metadata, options, first):
        self.metadata(tmp_path / f"{metadata}.pickle", **options)
        assert tracked(read_labels(self.table(tmp_path, table)))[0]["1"][0] == first

    def test_our_own_table_is_not_moved_again(self, tmp_path):
        self.metadata(tmp_path / "vDLC_net10_meta.pickle")
        copy = tmp_path / "vDLC_net10_checked.csv"
        write_labels(read_labels(self.table(tmp_path)), copy, "deeplabcut-predictions")
        assert tracked(read_labels(copy))[0]["1"][0] == [31, 22]

    def test_the_pickle_is_never_loaded(self, tmp_path):
        class Trap:
            def __reduce__(self):
                return open, (str(tmp_path / "sprung"), "w")

        self.metadata(tmp_path / "vDLC_net10_meta.pickle", box=Trap())
        assert said(read(self.table(tmp_path)).alarms, "vDLC_net10_meta.pickle")
        assert not (tmp_path / "sprung").exists()

    def test_a_pickle_that_is_cut_off_anywhere_is_refused(self):
        whole = pickle.dumps({"a": [1, (2.5, "a")], "b": None})
        assert entry(scan(whole), "a") == [1, [2.5, "a"]]
        for end in range(len(whole)):
            with pytest.raises(ValueError, match=r"\w"):
                scan(whole[:end])

    def test_zeros_with_no_likelihood_are_absent_even_in_a_crop(self, tmp_path):
        self.metadata(tmp_path / "vDLC_net10_meta.pickle")
        reading = read(self.table(tmp_path, body="0,0,0,0,0,0,0\n1,0,0,0.5,0,0,0.5\n2,-1,-1,-1,-1,-1,-1\n"))
        assert tracked(reading.project) == {1: {"1": [[30, 20], [30, 20]]}}
        assert said(reading.remarks, "taken as absent: 2")

    def test_names_in_its_settings_stay_text(self, tmp_path):
        write(tmp_path / "config.yaml", "skeleton: [[no, '01']]\n")
        text = "scorer,s,s,s,s\nbodyparts,no,no,01,01\ncoords,x,x,x,x\n".replace("x,x", "x,y")
        write(tmp_path / "labeled-data/v/CollectedData_s.csv", text + "labeled-data/v/a.png,1,2,3,4\n")
        assert read_labels(tmp_path).skeleton == (("no", "01"),)


class TestSleap:
    @pytest.fixture
    def sio(self):
        return pytest.importorskip("sleap_io")

    def test_crops_of_one_picture_keep_their_own_instances(self, tmp_path, sio):
        whole, skeleton = sio.Video.from_filename(blank_image(tmp_path / "a.png")), sio.Skeleton(["n"])
        frames = [
            sio.LabeledFrame(whole.crop(box), 0, [sio.Instance.from_numpy(np.array([[1.0, 2]]), skeleton)])
            for box in ((10, 5, 30, 25), (40, 20, 60, 40))
        ]
        sio.save_slp(sio.Labels(frames), str(tmp_path / "a.slp"))
        assert rows(read_labels(tmp_path / "a.slp"), tmp_path) == [
            ("a.png", "1", "n", 11, 7),
            ("a.png", "2", "n", 41, 22),
        ]

    @pytest.mark.parametrize("edges", [[], [("a", "c"), ("b", "d")]])
    def test_symmetries_are_no_edges(self, tmp_path, sio, edges):
        skeleton = sio.Skeleton(list("abcd"), edges=list(edges), symmetries=[("a", "b"), ("c", "d")])
        video = sio.Video.from_filename(blank_image(tmp_path / "a.png"))
        frame = sio.LabeledFrame(video, 0, [sio.Instance.from_numpy(np.zeros((4, 2)), skeleton)])
        sio.save_slp(sio.Labels([frame]), str(tmp_path / "a.slp"))
        project = read_labels(tmp_path / "a.slp")
        assert list(project.skeleton) == edges and positions(project) == [(0, 0)] * 4
