"""Files as studies really have them: other axes, units, placeholders, stray lines and titles of their own."""

import numpy as np
import pytest
import tifffile
from PIL import Image

from formats_support import blank_image, key, project_of, read, rows, said, workbook, write
from homolog import read_labels, write_labels
from homolog.cli import main
from homolog.errors import FormatError, InputError
from homolog.formats.common.options import MissingOption
from homolog.images.loading import load_image
from homolog.project import Scale

UP = [
    ("moth-a.png", "1", 12, 50),
    ("moth-a.png", "2", 64, 42),
    ("moth-b.png", "1", 15, 48),
    ("moth-b.png", "2", 66, 39),
]
MOTH = [("moth-a.png", "1", 12.5, 10), ("moth-a.png", "2", 64, 18.5)]
A, B = "LM=2\n12 10\n64 18\n", "LM=2\n15 12\n66 21\n"


@pytest.fixture
def folder(tmp_path):
    for name in ("moth-a.png", "moth-b.png"):
        blank_image(tmp_path / name, 80, 60)
    return tmp_path


def points(reading, folder):
    return [(image, name, x, y) for image, _, name, x, y in rows(reading.project, folder)]


@pytest.mark.parametrize(
    "text",
    [
        "id,X1,Y1,X2,Y2\nmoth-a.png,12,10,64,18\nmoth-b.png,15,12,66,21\n",
        "specimen,X1,Y1,X2,Y2\nmoth-a,12,10,64,18\nMOTH-B,15,12,66,21\n",
        "Id\tSite\tRawCoord1\tRawCoord2\tRawCoord3\tRawCoord4\nmoth-a.png\tn\t12\t10\t64\t18\nmoth-b\ts\t15\t12\t66\t21\n",
        f"{A}IMAGE=moth-a.png\n4\n{B}IMAGE=moth-b.png\n",
        f"{A}IMAGE=D:\\scans\\moth-a.png\n{B}IMAGE=IMAGE=D:\\scans\\moth-b.png\n",
        f"{A}ID=moth-a.png\n\n{B}ID=moth-b\n",
    ],
    ids=["wide", "names without endings", "morphoj", "stray digit", "doubled key", "ids"],
)
def test_y_counted_up(folder, text):
    assert points(read(write(folder / "a.txt", text), y_up=True), folder) == UP


@pytest.mark.parametrize("is_up", [False, True])
def test_labels_that_fit_better_flipped_are_warned_of(tmp_path, is_up):
    chance, lines = np.random.default_rng(0), ["image,keypoint,x,y"]
    for number in range(4):
        pixels = chance.normal(100, 3, (60, 80))
        for name, (x, y) in enumerate(chance.integers(6, (74, 24), (5, 2))):
            pixels[y - 2 : y + 3, x - 2 : x + 3] = 250
            lines.append(f"{number}.png,{name},{x},{60 - y if is_up else y}")
        Image.fromarray(pixels.astype(np.uint8)).save(tmp_path / f"{number}.png")
    path = write(tmp_path / "a.csv", "\n".join(lines))
    assert said(read(path).notes, "better flipped", "up from the bottom") == is_up
    assert said(read(path, y_up=True).notes, "better flipped", "down from the top") != is_up


def test_y_up_on_the_command_line(folder):
    write(folder / "a.csv", "image,keypoint,x,y\nmoth-a.png,1,12,10\n")
    assert main(["convert", str(folder / "a.csv"), str(folder / "b.csv"), "--y-up"]) == 0
    assert (folder / "b.csv").read_text() == "image,keypoint,x,y\nmoth-a.png,1,12,50\n"


def test_a_stray_line_is_named_even_after_a_curve(folder):
    reading = read(write(folder / "a.tps", f"{A}CURVES=1\nPOINTS=2\n1 2\n3 4\nIMAGE=moth-a.png\n4\n"))
    assert said(reading.remarks, "not being TPS", "line 9: “4”")


def test_an_absent_image_keeps_the_name_that_its_id_gives(folder):
    reading = read(write(folder / "a.tps", f"{A}ID=moth-a.png\n{B}ID=elsewhere.png\n"))
    assert points(reading, folder)[2] == ("elsewhere.png", "1", 15, 48)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("moth-a.png_.csv", " ,Area,Mean,X,Y,Slice\n1,0,200,12.5,10,1\n2,0,200,64,18.5,1\n"),
        ("Results of moth-a.txt", "Area\tX\tY\n0\t12.5\t10\n0\t64\t18.5\n"),
        ("moth-a_landmarks.txt", "12.5000\t10.0000\r\n64.0000\t18.5000\r\n"),
        ("moth-a.txt", "# x y\n12.5 10\n64 18.5\n"),
        ("moth-a.csv", "index,axis-0,axis-1\n0.0,10.0,12.5\n1.0,18.5,64.0\n"),
        ("moth-a.pts", "version: 1\nn_points:  2\n{\n13.5 11\n65 19.5\n}\n"),
        ("a.csv", "image,1x,1y,2x,2y\rmoth-a.png,12.5,10,64,18.5\r"),
        ("moth-a.csv", "index,axis-0,axis-1\n,-,-\n0,10,12.5\n1,18.5,64\n"),
        ("a.csv", "file,x,y\n,px,px\nmoth-a.png,12.5,10\nmoth-a.png,64,18.5\n"),
        ("a.csv", "file,x,y\nmoth-a.png,12.5,10\nmoth-a.png,64,18.5\n"),
    ],
)
def test_numbered_points_find_their_image(folder, name, text):
    assert points(read(write(folder / name, text)), folder) == MOTH


def test_a_folder_of_files_imports_at_once_and_a_number_is_never_left_off(folder):
    for name in ("moth-a", "moth-b"):
        write(folder / f"{name}_landmarks.txt", "12.5 10\n64 18.5\n")
    blank_image(folder / "snail.png")
    for name in ("snail.png_", "lost"):
        write(folder / f"{name}.csv", " ,X,Y\n1,5,6\n")
    reading = read(folder)
    assert len(points(reading, folder)) == 6 and said(reading.remarks, "not found", "lost.csv")
    with pytest.raises(MissingOption, match="Which image"):
        read(write(folder / "moth-a_2.txt", "12.5 10\n"))


def test_a_list_may_start_with_an_absent_point(folder):
    assert points(read(write(folder / "moth-a.txt", "NaN NaN\n64 18.5\n")), folder) == MOTH[1:]


class TestColumns:
    def test_the_names_are_found_under_any_title(self, folder):
        text = "row,which_end,file,x,y,plot\n1,stalk,moth-a.png,12.5,10,p7\n2,apex,moth-a.png,64,18.5,p7\n"
        reading = read(write(folder / "a.csv", text))
        assert reading.project.names == ("stalk", "apex") and "columns" in reading.assumed

    @pytest.mark.parametrize(
        ("header", "columns"),
        [
            ("Foto;Punkt;quer;hoch\n", {"keypoint": "punkt", "x": "quer", "y": "hoch", "image": "Foto"}),
            ("", {"image": 1, "keypoint": 2, "x": 3, "y": "4"}),
        ],
    )
    def test_what_cannot_be_told_is_asked(self, folder, header, columns):
        path = write(folder / "a.csv", header + "moth-a.png;1;12,5;10\nmoth-a.png;2;64;18,5\n")
        with pytest.raises(MissingOption, match="--columns") as asked:
            read(path)
        assert len(asked.value.columns.titles) == 4 and points(read(path, columns=columns), folder) == MOTH

    def test_two_possible_columns_of_names_are_not_guessed_between(self, folder):
        with pytest.raises(MissingOption, match="several could"):
            read(write(folder / "a.csv", "file,end,colour,x,y\na.png,stalk,red,1,2\na.png,apex,blue,3,4\n"))

    def test_a_workbook_gives_its_first_sheet_of_labels(self, folder):
        cells = [["Moths"], [], ["Image", "Landmark", "X", "Y"], *map(list, MOTH)]
        reading = read(workbook(folder / "a.xlsx", Notes=[["weather"], ["wet"]], Points=cells))
        assert points(reading, folder) == MOTH and said(reading.remarks, "“Points” is read", "not Notes")


class TestUnits:
    @pytest.fixture
    def stained(self, tmp_path):
        options = {"imagej": True, "resolution": (2, 4), "metadata": {"unit": "um"}}
        tifffile.imwrite(tmp_path / "a.tif", np.zeros((60, 80), np.uint8), **options)
        return tmp_path

    def test_imagej_measures_in_the_images_unit_both_ways(self, stained):
        text = " ,X,Y\n1,15,5\n2,32,4.5\n"
        reading = read(write(stained / "a.csv", text))
        assert [row[2:] for row in points(reading, stained)] == [(30, 20), (64, 18)]
        assert said(reading.remarks, "in µm")
        write_labels(reading.project, stained / "out", "imagej")
        assert (stained / "out/a.csv").read_text() == text

    def test_coordinates_that_only_fit_as_pixels_stay_so(self, stained):
        reading = read(write(stained / "a.csv", ",X,Y\n1,70,50\n"))
        assert points(reading, stained)[0][2:] == (70, 50) and said(
            reading.remarks, "only fit them as pixels"
        )

    @pytest.mark.parametrize(
        "text",
        [
            "image,keypoint,x (mm),y (mm)\na.tif,n,",
            "image,n_x_mm,n_y_mm\na.tif,",
            "image,keypoint,x,y\n,,mm,mm\na.tif,n,",
        ],
    )
    def test_a_unit_in_the_title_is_converted_by_the_calibration(self, stained, text):
        assert points(read(write(stained / "b.csv", text + "0.015,0.005\n")), stained) == [
            ("a.tif", "n", 30, 20)
        ]

    def test_points_in_a_corner_ask_for_the_scale(self, tmp_path):
        image = blank_image(tmp_path / "a.png", 400, 300)
        path = write(tmp_path / "a.tps", "LM=3\n1.4 6\n14.8 8.2\n7.6 2.1\nID=a.png\n")
        assert said(read(path).notes, "one corner") and said(read(path).notes, "--pixel-size")
        reading = read(path, pixel_size=0.05, unit="mm")
        assert points(reading, tmp_path)[0] == ("a.png", "1", 28, 180) and not reading.remarks
        assert reading.project.scale(image) == Scale(0.05, "mm")

    @pytest.mark.parametrize(
        "text",
        [
            "image,keypoint,x,y,z\nmoth-a.png,n,1,2,3\n",
            "image,x1,y1,z1\nmoth-a.png,1,2,3\n",
            "axis-0,axis-1,axis-2\n3,2,1\n",
        ],
    )
    def test_a_third_axis_is_named(self, folder, text):
        reading = read(write(folder / "moth-a.csv", text))
        assert said(reading.remarks, "in 3D") and points(reading, folder)[0][2:] == (1, 2)


class TestPlaceholders:
    def test_a_specimen_of_zeros_has_no_points(self, folder):
        reading = read(write(folder / "a.tps", f"{A}ID=moth-a.png\nLM=2\n0 0\n0 0\nID=moth-b.png\n"))
        assert points(reading, folder) == UP[:2] and len(reading.project.instances) == 2
        assert said(reading.remarks, "taken as absent", "moth-b.png")

    def test_an_animal_that_was_not_found_is_no_instance(self, folder):
        header = "scorer,n,n,n,n\nindividuals,m1,m1,m2,m2\nbodyparts,nose,nose,nose,nose\ncoords,x,y,x,y\n"
        project = read_labels(write(folder / "a.csv", header + "moth-a.png,30,20,-1.0,-1.0\n"))
        assert list(project.instances) == [key(folder, "moth-a.png", "m1")]


def test_the_slices_of_a_stack_are_told_apart(folder):
    reading = read(write(folder / "moth-a.csv", " ,X,Y,Slice\n1,1,2,1\n2,3,4,1\n3,5,6,2\n"))
    assert [row[1:3] for row in rows(reading.project, folder)] == [
        ("slice 1", "1"),
        ("slice 1", "2"),
        ("slice 2", "1"),
    ]


class TestOrientationTags:
    @pytest.fixture
    def turned(self, tmp_path):
        stored, exif = np.zeros((20, 40), np.uint8), Image.Exif()
        stored[5, 10], exif[0x0112] = 255, 6
        Image.fromarray(stored).save(tmp_path / "a.jpg", exif=exif, quality=100)
        return project_of(tmp_path, {"a.jpg": {"1": (14, 10)}})

    @pytest.mark.parametrize(
        ("format", "text"),
        [("imagej", "1,10,5"), ("dlib", 'x="10" y="5"'), ("hugin", " r90 "), ("sleap", "")],
    )
    def test_tools_that_ignore_the_tag_get_and_give_stored_pixels(self, turned, tmp_path, format, text):
        path = tmp_path / f"a.{'csv' if format == 'imagej' else format}"
        write_labels(turned, path, format)
        assert text.encode() in path.read_bytes()
        assert format == "hugin" or rows(read_labels(path), tmp_path) == rows(turned, tmp_path)

    def test_an_unknown_tool_is_warned_of_and_can_be_named(self, turned, tmp_path):
        assert said(write_labels(turned, tmp_path / "b.tps"), "orientation tag", "a.jpg")
        path = write(tmp_path / "a.tps", "LM=1\n10 15\nIMAGE=a.jpg\n")
        assert said(read(path).notes, "orientation tag") and said(read(path).notes, "--ignore-orientation")
        assert rows(read_labels(path, ignore_orientation=True), tmp_path) == rows(turned, tmp_path)

    def test_a_dataset_gets_an_upright_copy(self, turned, tmp_path):
        write_labels(turned, tmp_path / "out", "yolo")
        assert np.array_equal(
            np.array(Image.open(tmp_path / "out/images/train/a.png")), load_image(tmp_path / "a.jpg")
        )


class TestNothingIsLost:
    def test_a_replaced_project_or_table_is_kept_beside_it(self, folder, capsys):
        many = project_of(folder, {"moth-a.png": {"n": (1, 2)}, "moth-b.png": {"n": (3, 4)}})
        few = write(folder / "few.csv", "image,keypoint,x,y\nmoth-a.png,n,5,6\n")
        for name in ("mine.homolog", "mine.csv"):
            write_labels(many, folder / name)
            assert main(["convert", str(few), str(folder / name)]) == 0
            assert f"kept as {folder / name}.bak" in capsys.readouterr().err
            assert rows(read_labels(folder / f"{name}.bak"), folder) == rows(many, folder)
            assert said(write_labels(many, folder / name), f"{name}.bak2")

    def test_resized_images_are_named_and_tps_keeps_its_y(self, folder, caplog):
        write_labels(project_of(folder, {"moth-a.png": {"n": (10, 20)}}), folder / "a.homolog")
        blank_image(folder / "moth-a.png", 160, 120)
        assert said(
            write_labels(read_labels(folder / "a.homolog"), folder / "a.tps"), "changed size", "moth-a.png"
        )
        assert (
            "moth-a.png (labelled at 80 × 60" in caplog.text and "10 40\n" in (folder / "a.tps").read_text()
        )
        assert main(["convert", str(folder / "a.homolog"), str(folder / "b.csv"), "--rescale"]) == 0
        assert "moth-a.png,n,20.5,40.5" in (folder / "b.csv").read_text()

    @pytest.mark.parametrize("format", ["csv", "wide", "deeplabcut"])
    def test_names_with_line_breaks_and_control_characters_survive(self, folder, format):
        names = ("a\nb", "c\r\nd", "e\rf", "g\th", "i\0j", "k\x1al", "m\x1bn", "o\u2028p")
        project = project_of(folder, {("a\nb.png", "x\ny"): dict.fromkeys(names, (1, 2))})
        write_labels(project, folder / "a.csv", format)
        assert rows(read_labels(folder / "a.csv"), folder) == rows(project, folder)

    @pytest.mark.parametrize(
        "arguments",
        [
            {"path": None},
            {"path": 5},
            {"path": [None]},
            {"curves": 5},
            {"y_up": "no"},
            {"images": 5},
            {"format": 5},
            {"columns": 5},
            {"images_folder": 5},
        ],
    )
    def test_arguments_of_the_wrong_type(self, folder, arguments):
        with pytest.raises(InputError):
            read_labels(**{"path": write(folder / "a.csv", "image,keypoint,x,y\n")} | arguments)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            "# Markups fiducial file version = 4.10\n# columns = id,x,y,z,label\nn0,-12.5,-10,0,upper\n",
            "3D Slicer",
        ),
        ('" two moths\n1 2L 4 0 dim=2\na.png b.png\n12 10 64 18\n15 12 66 21\n', "NTS"),
        ("1 2 4 0 DIM=2\n12 10 64 18\n15 12 66 21\n", "NTS"),
        ('#filename,region_id,region_shape_attributes\na.png,0,"{""cx"":12}"\n', "VIA"),
        ("[individuals]\n2\n[landmarks]\n3\n", "Morphologika"),
        ("<annotation><filename>a.png</filename></annotation>", "Pascal VOC"),
        ("0 0.5 0.5 0.2 0.2\n", "YOLO boxes"),
        ("index,shape-type,vertex-index,axis-0,axis-1\n0,path,0,1,2\n", "shapes layer of napari"),
        ("Id\tProcCoord1\tProcCoord2\na\t0.1\t0.2\n", "Procrustes"),
        (
            "Id\t"
            + "".join(f"RawCoord{n}\t" for n in range(1, 7))
            + "Centroid Size\na\t0\t0\t0\t0\t0\t2\t1.41421\n",
            "3D",
        ),
        ('{"categories": [{"id": 1, "keypoints": []}], "images": [], "annotations": []}', "CVAT for images"),
        ('<!DOCTYPE d [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">]><dataset>&b;</dataset>', "entities"),
    ],
)
def test_what_is_not_read_is_refused_by_its_name(folder, text, words):
    with pytest.raises(FormatError, match=words):
        read_labels(write(folder / "moth-a.txt", text))
