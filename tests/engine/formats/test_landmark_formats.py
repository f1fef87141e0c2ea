"""TPS, ImageJ, BigWarp and Hugin."""

import numpy as np
import pytest
from PIL import Image

from formats_support import blank_image, key, project_of, read, rows, said, write
from homolog import read_labels
from homolog.errors import FormatError, InputError, SaveError
from homolog.formats import write_labels
from homolog.formats.common.options import MissingOption
from homolog.images.loading import load_image
from homolog.project import Keypoint, Pair


class TestTps:
    def test_y_counts_up_from_the_bottom_of_each_image(self, tmp_path):
        blank_image(tmp_path / "a.jpg", 632, 480)
        blank_image(tmp_path / "b b.jpg", 632, 400)
        text = "LM=1\n290. 108.\nIMAGE=a.jpg\nID=0\nlm = 1\r\n1,5\t2,5\nID=0 \nimage=C:\\My wings\\b b.JPG\n"
        project = read_labels(write(tmp_path / "a.TPS", text))
        assert rows(project, tmp_path) == [("a.jpg", "", "1", 290, 372), ("b b.jpg", "", "1", 1.5, 397.5)]

    def test_without_images_the_height_is_asked_for(self, tmp_path):
        path = write(tmp_path / "a.tps", "LM=1\n1 2\nIMAGE=a.jpg\nLM=1\n3 4\nIMAGE=b.jpg\n")
        with pytest.raises(MissingOption, match="--image-height"):
            read_labels(path)
        assert [row[4] for row in rows(read_labels(path, image_height=10), tmp_path)] == [8, 6]
        with pytest.raises(MissingOption, match="How many pixels high"):
            write_labels(project_of(tmp_path, {"a.png": {"n": (1, 2)}}), tmp_path / "b.tps")

    def test_one_unreadable_image_does_not_stop_the_rest(self, tmp_path):
        blank_image(tmp_path / "a.png")
        (tmp_path / "c.png").touch()
        reading = read(write(tmp_path / "a.tps", "LM=1\n1 2\nIMAGE=a.png\nLM=1\n3 4\nIMAGE=c.png\n"))
        assert rows(reading.project, tmp_path)[1] == ("c.png", "", "1", 3, 44)
        assert said(reading.remarks, "48 pixels high", "c.png")

    def test_every_missing_landmark_is_absent_and_the_rest_keep_their_numbers(self, tmp_path):
        text = "LM=5\n-1 -1\n-1.00 -1.00\nNA NA\n-999 -999\n7 8\nIMAGE=a.jpg\nSCALE=0.5\n"
        project = read_labels(write(tmp_path / "a.tps", text), image_height=10)
        assert rows(project, tmp_path) == [("a.jpg", "", "5", 7, 2)]

    def test_negative_coordinates_are_kept_with_a_warning_and_an_empty_scale_is_unknown(self, tmp_path):
        reading = read(write(tmp_path / "a.tps", "LM=1\n3.67 -0.85\nIMAGE=a.jpg\nSCALE=\n"), image_height=10)
        [instance] = reading.project.instances.values()
        assert instance.labels == {"1": Keypoint(3.67, 10.85)} and not reading.project.scales
        assert said(reading.remarks, "not pixels", "line 1")

    def test_a_file_comes_back_letter_for_letter(self, tmp_path):
        text = (
            "LM=2\n1.1 2.3\n-1 -1\nCURVES=1\nPOINTS=2\n5 6\n7 8\n"
            "IMAGE=a.jpg\nID=a, b\nSCALE=0.000372\n"
            "COMMENT=one\nCOMMENT=two\nVARIABLES=Area=25.750\n"
            "LM=2\n3 4\n5 6\nCURVES=1\nPOINTS=2\n-1 -1\n-1 -1\nIMAGE=a.jpg\nID=c\nSCALE=0.5\n"
            "LM=2\n3 4\n5 6\nCURVES=1\nPOINTS=2\n-1 -1\n-1 -1\nID=no image\n"
        )
        project = read_labels(write(tmp_path / "a.tps", text), image_height=480)
        assert [key.name for key in project.instances] == ["1", "2", ""]
        write_labels(project, tmp_path / "b.tps")
        assert (tmp_path / "b.tps").read_text() == text
        assert said(write_labels(project, tmp_path / "b.csv"), "TPS ID", "TPS COMMENT")
        assert project.scale(str(tmp_path / "a.jpg")).per_pixel == 0.000372
        assert project.instances[key(tmp_path, "a.jpg", "1")].curves["curve 1"].points == ((5, 474), (7, 472))

    @pytest.mark.parametrize(
        ("text", "message"),
        [
            ("LM=2\n1 2\nIMAGE=a.jpg\n", "line 1: LM=2, but 1"),
            ("LM=1\n1 2\n3 4\n", "line 1: LM=1, but 2"),
            ("LM3=1\n1 2 3\n", "line 1: .*3D"),
            ("lm=1\tname\n1\t2\t3\n", "line 2: .*three coordinates"),
            ("LM=1\n1 x\n", "line 2: “x” is not a number"),
            ("LM=99999999\n", "line 1: .*limit"),
        ],
    )
    def test_faults_are_named(self, tmp_path, text, message):
        with pytest.raises(FormatError, match=message):
            read_labels(write(tmp_path / "a.tps", text), image_height=10)


class TestImageJ:
    def test_files_find_their_images_by_name_and_rows_match_by_number(self, tmp_path):
        for stem, text in (("he", ",X,Y\n1,1,2\n2,3,4\n3,5,6\n"), ("ihc", " ,X,Y\n1,7,8\n2,9,10\n")):
            blank_image(tmp_path / f"{stem}.jpg")
            write(tmp_path / f"{stem}.csv", text)
        project = read_labels([tmp_path / "he.csv", tmp_path / "ihc.csv"])
        assert project.pairs == (Pair(key(tmp_path, "he.jpg"), key(tmp_path, "ihc.jpg")),)
        assert project.links(project.pairs[0]) == ["1", "2"]

    def test_the_image_is_asked_for(self, tmp_path):
        path = write(tmp_path / "Results.csv", " ,Area,Mean,X,Y,Slice\n1,0,77,1.5,2.5,1\n")
        with pytest.raises(MissingOption, match="Which image"):
            read_labels(path)
        assert rows(read_labels(path, images=tmp_path / "a.tif"), tmp_path) == [("a.tif", "", "1", 1.5, 2.5)]

    def test_the_label_column_names_the_images(self, tmp_path):
        text = " \tLabel\tX\tY\n1\ta.tif\t1\t2\n2\ta.tif:0001-0002\t3\t4\n3\tb.tif\t5\t6\n"
        assert rows(read_labels(write(tmp_path / "Results.txt", text)), tmp_path) == [
            ("a.tif", "", "1", 1, 2),
            ("a.tif", "", "2", 3, 4),
            ("b.tif", "", "1", 5, 6),
        ]

    def test_absent_keypoints_keep_the_others_numbers(self, tmp_path):
        project = project_of(tmp_path, {"a.png": {"tail": (1, 2)}}, names=("nose", "tail"))
        remarks = write_labels(project, tmp_path / "out", "imagej")
        assert (tmp_path / "out/a.csv").read_text() == " ,X,Y\n2,1,2\n"
        assert said(remarks, "gaps") and said(remarks, "keypoint names")


class TestBigWarp:
    TEXT = (
        '"Pt-0","true","50","10","50","10"\n'
        '"apex","false","1","2","3","4"\n'
        '"Pt-2","false","Infinity","Infinity","5","6"\n'
    )

    def test_units_inactive_and_unplaced_points(self, tmp_path):
        images = [tmp_path / "m.png", tmp_path / "f.png"]
        project = read_labels(write(tmp_path / "a.csv", self.TEXT), images=images, pixel_size=(0.5, 2))
        moving, fixed = project.instances.values()
        assert moving.labels == {"Pt-0": Keypoint(100, 20), "apex": Keypoint(2, 4, False)}
        assert fixed.labels == {
            "Pt-0": Keypoint(25, 5),
            "apex": Keypoint(1.5, 2, False),
            "Pt-2": Keypoint(2.5, 3),
        }
        assert (project.names, project.pairs) == (("apex",), (Pair(moving.key, fixed.key),))
        write_labels(project, tmp_path / "b.csv", "bigwarp")
        assert (tmp_path / "b.csv").read_text() == self.TEXT

    def test_an_inactive_tie_point_is_no_link_and_is_written_back(self, tmp_path):
        text = '"Pt-0","false","1","2","3","4"\n"Pt-1","true","5","6","7","8"\n'
        reading = read(write(tmp_path / "a.csv", text), images=[tmp_path / "m.png", tmp_path / "f.png"])
        assert reading.project.links(reading.project.pairs[0]) == ["Pt-1"]
        assert said(reading.remarks, "not linked", "line 1")
        write_labels(reading.project, tmp_path / "b.csv", "bigwarp")
        assert (tmp_path / "b.csv").read_text() == text

    def test_what_the_file_does_not_say_is_asked_or_reported(self, tmp_path):
        path = write(tmp_path / "a.csv", self.TEXT)
        with pytest.raises(MissingOption, match="moving image"):
            read_labels(path)
        assert said(read(path, images=["m.png", "f.png"]).remarks, "taken as pixels")
        with pytest.raises(InputError, match="above zero"):
            read_labels(path, images=["m.png", "f.png"], pixel_size=0)

    def test_three_dimensions_are_refused(self, tmp_path):
        with pytest.raises(FormatError, match="3D"):
            read_labels(write(tmp_path / "a.csv", '"Pt-0","true","1","2","3","4","5","6"\n'))

    def test_writing_needs_a_pair(self, tmp_path):
        with pytest.raises(SaveError, match="Pair images"):
            write_labels(project_of(tmp_path, {"a.png": {"n": (1, 2)}}), tmp_path / "a.csv", "bigwarp")


class TestHugin:
    IMAGES = 'p w9 h9 n"TIFF c:NONE"\ni w40 h20 v50 n"a b.jpg"\ni w40 h20 v=0 Vx=0 n"b.jpg"\n'

    def test_only_correspondences_are_read(self, tmp_path):
        lines = "c n0 N1 x1 y2 X3 Y4 t0\nc n1 N0 x3 y4 X1 Y2\nc n1 N0 x5 y6 X7 Y8\nc n0 N0 x1 y1 X1 Y9 t1\n"
        reading = read(write(tmp_path / "a.pto", self.IMAGES + lines))
        a, b = reading.project.instances.values()
        assert (a.points().tolist(), b.points().tolist()) == ([[1, 2], [7, 8]], [[3, 4], [5, 6]])
        assert (reading.project.names, reading.project.pairs) == ((), (Pair(a.key, b.key),))
        assert said(reading.remarks, "repeats", "line 5") and said(reading.remarks, "constraints", "line 7")

    @pytest.mark.parametrize("orientation", range(1, 9))
    def test_points_turn_with_the_image_and_back(self, tmp_path, orientation):
        stored, exif = np.zeros((20, 40), np.uint8), Image.Exif()
        stored[5, 10], exif[0x0112] = 255, orientation
        Image.fromarray(stored).save(tmp_path / "a b.jpg", exif=exif, quality=100)
        project = read_labels(write(tmp_path / "a.pto", self.IMAGES + "c n0 N1 x10 y5 X3 Y4 t0\n"))
        [(x, y)] = project.instances[key(tmp_path, "a b.jpg")].points().astype(int)
        assert load_image(tmp_path / "a b.jpg")[y, x, 0] > 200
        write_labels(project, tmp_path / "b.pto")
        written = (tmp_path / "b.pto").read_text()
        assert "c n0 N1 x10 y5 X3 Y4 t0\n" in written and written.count("i w40 h20 ") == 2

    def test_faults_and_questions(self, tmp_path):
        with pytest.raises(FormatError, match="line 4: there is no image number 2"):
            read_labels(write(tmp_path / "a.pto", self.IMAGES + "c n0 N2 x1 y2 X3 Y4 t0\n"))
        with pytest.raises(MissingOption, match="--image-width"):
            write_labels(project_of(tmp_path, {"a.png": {}}), tmp_path / "b.pto")
