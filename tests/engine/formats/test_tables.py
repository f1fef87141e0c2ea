"""The plain, wide and pairs tables, as people save them."""

import csv
import itertools
import os
import unicodedata

import pytest

from formats_support import blank_image, key, project_of, read, rows, said, write
from homolog import read_labels
from homolog.errors import FormatError, InputError
from homolog.formats import read_points, write_labels
from homolog.formats.text import source
from homolog.limits import MAX_KEYPOINTS
from homolog.project import Keypoint, Pair

HEADER = "image,keypoint,x,y\n"
PLAIN = HEADER + "é 1.png,nosé,1.5,2.25\né 1.png,tail,1234.5,4\nb.png,nosé,5,6.125\n"
WIDE = "image,nosé_x,nosé_y,tail_x,tail_y\né 1.png,1.5,2.25,1234.5,4\nb.png,5,6.125,,\n"
DEEPLABCUT = (
    "scorer,me,me,me,me\nbodyparts,nosé,nosé,tail,tail\ncoords,x,y,x,y\n"
    "é 1.png,1.5,2.25,1234.5,4\nb.png,5,6.125,,\n"
)
ROWS = [
    ("é 1.png", "", "nosé", 1.5, 2.25),
    ("é 1.png", "", "tail", 1234.5, 4),
    ("b.png", "", "nosé", 5, 6.125),
]


def each_line(text, change):
    return "".join(",".join(change(line.split(","))) + "\n" for line in text.splitlines())


def decimal_commas(text):
    return text.replace(".", ",").replace(",png", ".png")


SAVED = {
    "semicolons and decimal commas": lambda t: decimal_commas(t.replace(",", ";")),
    "quoted decimal commas": lambda t: each_line(t, lambda cells: [f'"{decimal_commas(c)}"' for c in cells]),
    "thousands": lambda t: t.replace("1234.5", '"1,234.5"'),
    "German thousands": lambda t: decimal_commas(t.replace(",", ";")).replace("1234", "1.234"),
    "tabs": lambda t: t.replace(",", "\t"),
    "CRLF": lambda t: t.replace("\n", "\r\n"),
    "CR": lambda t: t.replace("\n", "\r"),
    "spaces": lambda t: each_line(t, lambda cells: [f" {cell}\u00a0" for cell in cells]),
    "blank rows": lambda t: "\n" + t.replace("\n", "\n,,,\n\n"),
    "title": lambda t: 'Wings, x and y "draft\nsep=,\n\n' + t,
    "capitals": lambda t: t.replace("image", "IMAGE").replace("x,", "X,").replace("coords", "Coords"),
    "columns reversed": lambda t: each_line(t, reversed),
    "another column": lambda t: each_line(t, lambda cells: [*cells, f"remark {len(cells[0])}"]),
    "joined files": lambda t: t + "\ufeff" + t[: t.index("é 1.png")],
    "separate accents": lambda t: unicodedata.normalize("NFD", t),
    "totals": lambda t: t + "Total,1,2,3\n",
}


@pytest.mark.parametrize("clean", [PLAIN, WIDE, DEEPLABCUT], ids=["plain", "wide", "deeplabcut"])
class TestAsPeopleSaveThem:
    @pytest.mark.parametrize("way", SAVED)
    def test_layouts(self, tmp_path, clean, way):
        project = read(write(tmp_path / "a.txt", SAVED[way](clean))).project
        assert sorted(rows(project, tmp_path)) == sorted(ROWS)

    @pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
    def test_encodings(self, tmp_path, clean, encoding):
        reading = read(write(tmp_path / "a.csv", clean, encoding))
        assert rows(reading.project, tmp_path) == ROWS
        assert said(reading.remarks, "not UTF-8") == (encoding == "cp1252")


@pytest.mark.parametrize("name", ["♂3", "№1", "αβ", "ÉÈÀÙ", "a–b"])
def test_symbols_in_names_do_not_spoil_utf8(tmp_path, name):
    assert read_labels(write(tmp_path / "a.csv", f"{HEADER}{name}.png,{name},1,2\n")).names == (name,)


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("ÉÈÀÙ", "cp1252"), ("a–b", "cp1252"), ("°C µm", "cp1252"), ("№1", "utf-8"), ("♂3", "utf-8-sig")],
)
def test_a_name_at_the_very_start_does_not_mislead_the_decoding(tmp_path, name, encoding):
    text = f"{name}.png,{name},1,2\r\n"
    assert source.Source(write(tmp_path / "a.csv", text, encoding)).text == text


def test_another_encoding_can_be_named(tmp_path):
    path = write(tmp_path / "a.csv", HEADER + "a.png,нос,1,2\n", "cp1251")
    assert read_labels(path, encoding="cp1251").names == ("нос",)
    with pytest.raises(InputError, match="not a text encoding"):
        read_labels(path, encoding="zip")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "a.png,n,1,2\na.png,m,abc,2\n", "line 3: “abc” is not a number"),
        (HEADER + "a.png,n,inf,2\n", "line 2: “inf” is not a number"),
        (HEADER + "a.png,n,1e300,2\n", "line 2: 1e300 is too large"),
        (HEADER + "a.png,n,1\n", "line 2: a point has no y"),
        (HEADER + "a.png,,1,2\n", "line 2: a point has no keypoint name"),
        (HEADER + ",n,1,2\n", "line 2: a point has no image"),
        (HEADER + "a.png,n,1,5,2,5\n", "line 2: there are 6 values.*decimal commas"),
        (HEADER + 'a.png,n,"1,234",2\n', "line 2: “1,234” could mean 1.234 or 1234"),
        ("image;keypoint;x;y\na.png;n;1,5;2.345\n", "line 2: “2.345” could mean"),
        (HEADER + 'a.png,"n,1,2\nb.png,m,3,4\n', "line 2: a quotation mark is opened"),
        (HEADER + 'a.png,"n,1,2\nb.png,m",3,4\n', "line 2: a name in quotation marks runs on"),
        ("image,keypoint,x,y,visible\na.png,n,1,2,maybe\n", "line 2: “maybe” is neither yes nor no"),
        ("image,keypoint,x,y,x\n", "line 1: two columns are called “x”"),
        ("image,keypoint,x\na.png,n,1\n", "line 1: no column is titled y"),
        ("image,a_x,a_y,b_x\na.png,1,2,3\n", "line 1: “b” needs both an x and a y"),
        (HEADER + "a.png,n,1,2\n\0\0", "line 3: a zero byte"),
        ("a.png,n,1,2\n", "has no header"),
        ("\n", "is empty"),
        ("MATLAB 5.0 MAT-file", "MATLAB file.*as CSV"),
    ],
)
def test_what_is_unclear_is_refused_by_line_and_cause(tmp_path, text, message):
    with pytest.raises(FormatError, match=rf"a\.csv.* {message}|a\.csv is a {message}"):
        read_labels(write(tmp_path / "a.csv", text))


def test_limits(tmp_path, monkeypatch):
    many = "".join(f"a.png,{number},1,2\n" for number in range(MAX_KEYPOINTS + 1))
    path = write(tmp_path / "a.csv", HEADER + many)
    with pytest.raises(FormatError, match=f"line {MAX_KEYPOINTS + 2}: .*limit"):
        read_labels(path)
    monkeypatch.setattr(source, "MAX_LABEL_FILE_BYTES", 1000)
    with pytest.raises(FormatError, match="past the limit"):
        read_labels(path)


def test_what_is_skipped_is_logged(tmp_path, caplog):
    text = "Title\nimage,keypoint,x,y,weather\na.png,n,1,2,wet\na.png,n,1,2\nb.png,n,NA,\n"
    project = read_labels(write(tmp_path / "a.csv", text))
    assert list(project.instances) == [key(tmp_path, "a.png"), key(tmp_path, "b.png")]
    for words in (
        ("above the header", "line 1"),
        ("weather",),
        ("repeats", "line 4"),
        ("no x and y", "line 5"),
    ):
        assert said(caplog.messages, "a.csv", *words)


@pytest.mark.parametrize("format", ["csv", "wide", "deeplabcut"])
def test_awkward_names_are_kept_and_never_become_formulas(tmp_path, format):
    names = ("01", "NA", "=A1", "+1", "-x", "@b", "'=q", "'r", 'a,"b";c', "左眼", "1e3", "true", ";|" * 40)
    project = project_of(tmp_path, {("=a.png", "=i"): dict.fromkeys(names, (-1.5, 2))})
    write_labels(project, tmp_path / "a.csv", format)
    assert rows(read_labels(tmp_path / "a.csv"), tmp_path) == rows(project, tmp_path)
    cells = itertools.chain(*csv.reader((tmp_path / "a.csv").read_text("utf-8").splitlines()))
    assert {cell for cell in cells if cell.startswith(tuple("=+-@"))} == {"-1.5"}


def test_the_plain_table_has_only_the_columns_that_it_needs(tmp_path):
    write_labels(project_of(tmp_path, {"d/a.png": {"n": (1.5, 1e-7)}}), tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_bytes() == b"image,keypoint,x,y\nd/a.png,n,1.5,0.0000001\n"
    write_labels(project_of(tmp_path, {("a.png", "1"): {"n": (1, 2, False, 0.5)}}), tmp_path / "a.csv")
    expected = "image,keypoint,x,y,instance,visible,confidence\na.png,n,1,2,1,0,0.5\n"
    assert (tmp_path / "a.csv").read_text() == expected


@pytest.mark.parametrize("header", ["file,x1,y1,x2,y2", "id,X1,Y1,X2,Y2", "Image,1.x,1.y,x_2,y_2"])
def test_wide_tables_with_numbered_columns(tmp_path, header):
    project = read_labels(write(tmp_path / "a.csv", f"{header}\na.png,1,2,3,4\n"))
    assert rows(project, tmp_path) == [("a.png", "", "1", 1, 2), ("a.png", "", "2", 3, 4)]


class TestNames:
    def names(self, tmp_path, *instances):
        lines = [
            f"{index}.png,{name},1,2\n" for index, names in enumerate(instances) for name in names.split()
        ]
        return read_labels(write(tmp_path / "a.csv", HEADER + "".join(lines))).names

    def test_order_survives_absent_keypoints(self, tmp_path):
        assert self.names(tmp_path, "c a", "b a", "c b") == ("c", "b", "a")
        assert self.names(tmp_path, "c a b", "a c") == ("c", "a", "b")

    def test_numbers_are_in_numerical_order(self, tmp_path):
        assert self.names(tmp_path, "10 2 1") == ("1", "2", "10")

    def test_names_that_hold_within_a_pair_are_tie_points(self, tmp_path):
        assert self.names(tmp_path, "a b c", "a b d", "e f g", "e f") == ()

    def test_a_rarely_seen_landmark_is_still_one(self, tmp_path):
        assert self.names(tmp_path, "a b c", "a b", "a b", "a b d") == ("a", "b", "c", "d")

    def test_the_windows_tie_points_stay_so_among_landmarks(self, tmp_path):
        assert self.names(tmp_path, "a p2", "a p2", "a") == ("a",)
        assert self.names(tmp_path, "p1 p2", "p1 p2", "p1") == ("p1", "p2")


class TestPaths:
    def test_either_slash_is_one_image_and_a_conflict_is_reported(self, tmp_path):
        reading = read(write(tmp_path / "a.csv", HEADER + "d/a.png,n,1,2\nd\\a.png,n,3,4\nd\\a.png,m,5,6\n"))
        assert rows(reading.project, tmp_path) == [("d/a.png", "", "n", 1, 2), ("d/a.png", "", "m", 5, 6)]
        assert said(reading.remarks, "Conflicts", "line 3", "“n”")

    @pytest.mark.parametrize("written", ["C:\\My Data\\wings\\a.png", "/Users/x/wings/a.png", "Wings/A.PNG"])
    def test_another_machines_spelling_is_found(self, tmp_path, written):
        blank_image(tmp_path / "a.png")
        image = blank_image(tmp_path / "wings/a.png")
        [found] = read_labels(write(tmp_path / "a.csv", f"{HEADER}{written},n,1,2\n")).instances
        assert os.path.samefile(found.image, image)

    def test_a_bare_name_does_not_join_two_images(self, tmp_path):
        blank_image(tmp_path / "a.png")
        text = HEADER + "C:\\one\\a.png,n,1,2\nC:\\two\\a.png,n,3,4\nthree/a.png,n,5,6\n"
        reading = read(write(tmp_path / "a.csv", text))
        assert len(reading.missing_images) == 3
        write_labels(reading.project, tmp_path / "b.csv")
        assert (tmp_path / "b.csv").read_text() == text.replace("\\", "/")

    def test_the_images_folder_can_be_named(self, tmp_path):
        image = blank_image(tmp_path / "photos/a.png")
        path = write(tmp_path / "labels/a.csv", HEADER + "old/a.png,n,1,2\n")
        assert [key.image for key in read_labels(path, images_folder=tmp_path / "photos").instances] == [
            image
        ]

    def test_an_unreadable_image_keeps_its_labels(self, tmp_path):
        (tmp_path / "c.png").touch()
        project = read_labels(write(tmp_path / "a.csv", HEADER + "c.png,n,1,2\n"))
        assert project.instances[key(tmp_path, "c.png")].labels == {"n": Keypoint(1, 2)}


class TestPairs:
    @pytest.fixture
    def labels(self, tmp_path):
        return write(tmp_path / "a.csv", HEADER + "a.png,n,1,2\nb.png,n,3,4\nc.png,n,5,6\n")

    def test_without_a_file_instances_that_share_names_are_paired(self, labels):
        assert len(read_labels(labels).pairs) == 3

    def test_a_header_alone_means_no_pairs(self, tmp_path, labels):
        assert read_labels(labels, write(tmp_path / "p.csv", "image_a,image_b\n")).pairs == ()

    def test_paths_are_relative_to_the_pairs_file(self, tmp_path, labels):
        text = "image_a,image_b,split\n../b.png,../a.png\n../a.png,../d.png,Test\n../b.png,../a.png\n"
        reading = read(labels, write(tmp_path / "below/p.csv", text + "../a.png,../a.png\n"))
        a, b, d = (key(tmp_path, f"{name}.png") for name in "abd")
        assert reading.project.pairs == (Pair(b, a), Pair(a, d, "test"))
        assert reading.project.instances[d].labels == {}
        assert all(said(reading.remarks, word) for word in ("do not mention", "Repeated", "itself"))

    def test_instances_pair_by_name_or_as_told(self, tmp_path):
        text = "image,keypoint,x,y,instance\na.png,n,1,2,m\na.png,n,1,2,f\nb.png,n,1,2,f\nc.png,n,1,2,z\n"
        labels = write(tmp_path / "a.csv", text)
        project = read_labels(labels, write(tmp_path / "p.csv", "image_a,image_b\na.png,b.png\n"))
        assert project.pairs == (Pair(key(tmp_path, "a.png", "f"), key(tmp_path, "b.png", "f")),)
        with pytest.raises(FormatError, match=r"line 2.*instance_a"):
            read_labels(labels, write(tmp_path / "p.csv", "image_a,image_b\na.png,c.png\n"))
        automatic = read_labels(labels)
        write_labels(automatic, tmp_path / "p.csv", "pairs")
        assert read_labels(labels, tmp_path / "p.csv") == automatic


class TestPoints:
    @pytest.mark.parametrize(
        ("text", "name"),
        [
            ("\ufeffname;x;y\na;1,5;2,5\n", "a"),
            ("x,y\n1.5,2.5\n", "1"),
            (" ,X,Y\n7,1.5,2.5\n", "7"),
            ("1.5,2.5\n", "1"),
            ("1.5e+00 2.5e+00\n", "1"),
            ("1,5\t2,5\n", "1"),
            (HEADER + "b.png,n,1.5,2.5\n", "n"),
        ],
    )
    def test_any_list_of_points(self, tmp_path, text, name):
        names, points = read_points(write(tmp_path / "a.csv", text))
        assert (names, points.tolist()) == ([name], [[1.5, 2.5]])

    def test_one_image_out_of_a_label_file(self, tmp_path):
        path = write(tmp_path / "a.csv", PLAIN)
        assert read_points(path, tmp_path / "b.png")[1].tolist() == [[5, 6.125]]
        with pytest.raises(FormatError, match="2 instances"):
            read_points(path)
        with pytest.raises(FormatError, match="no points for"):
            read_points(path, tmp_path / "z.png")
