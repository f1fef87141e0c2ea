"""Files written by the tools themselves. They are not ours to include, so these tests may be skipped."""

from collections import Counter
from pathlib import Path

import pytest

from formats_support import read, rows, said
from homolog import read_labels
from homolog.errors import FormatError
from homolog.formats import write_labels

SHARED = Path(__file__).parents[4] / "shared"
FILES = SHARED / "formats"
pytestmark = pytest.mark.skipif(
    not FILES.is_dir(), reason="the public label files are not beside the checkout"
)

WINGS = {"images_folder": SHARED / "data/wings/images"}
ONE, TWO = {"images": [FILES / "a.png"]}, {"images": [FILES / "a.png", FILES / "b.png"]}
# file: options, (images, instances, names, points), and some of (image, keypoint, x, y)
EXPECTED = {
    "coco/test_zebra.json": ({}, (2, 2, 9, 18), [("810.jpg", "neck", 101.74729396479975, 80)]),
    "coco/test_coco.json": ({}, (4, 14, 17, 181), [("000000000785.jpg", "right_ankle", 396, 341)]),
    "labelme/primitives.json": ({}, (1, 1, 1, 1), [("primitives.jpg", "point", 344.5, 173.5)]),
    "labelme/human-pose.json": ({}, (1, 1, 16, 16), [("human-pose.jpeg", "nose", 262.5, 298.5)]),
    "deeplabcut/CollectedData_Mackenzie.csv": (
        {},
        (55, 55, 5, 233),
        [("img005.png", "Hand", 185.25173502386923, 610.3622760638572)],
    ),
    "deeplabcut/dlc_testdata_v2.csv": (
        {},
        (4, 4, 3, 8),
        [("img000.png", "A", 0, 1), ("img001.png", "C", 15, 16)],
    ),
    "tps/tps-example.tps": (
        WINGS,
        (58, 58, 12, 696),
        [("63001.jpg", "1", 290, 372), ("63001.jpg", "2", 100, 301)],
    ),
    "tps/bee_wings2.TPS": (
        {"image_height": 4000},
        (346, 346, 9, 3114),
        [("UCSB-IZC00008208_L.JPG", "1", 5184, 3637)],
    ),
    "tps/sample_curve_data.tps": ({"image_height": 600}, (1, 1, 1, 1), [("sample_image.JPG", "1", 150, 350)]),
    "bigwarp/landmarks2d-blobs.csv": (
        TWO,
        (2, 2, 0, 10),
        [("a.png", "Pt-0", 47.5, 103.99999999999999), ("b.png", "Pt-0", 51.09375, 195.28125)],
    ),
    "hugin_pto/hugin.pto": (
        {},
        (5, 5, 0, 80),
        [("dscn4905.jpg", "p1", 216.194, 91.0594), ("dscn4906.jpg", "p1", 22.4642, 96.7928)],
    ),
    "imagej_anhir/Rat-Kidney_HE.csv": (
        ONE,
        (1, 1, 71, 71),
        [("a.png", "1", 63, 309), ("a.png", "71", 30, 372)],
    ),
    "imagej_anhir/Rat-Kidney_PanCytokeratin.csv": (ONE, (1, 1, 69, 69), [("a.png", "69", 140, 364)]),
}


def reading(name):
    return read(FILES / name, **EXPECTED[name][0])


@pytest.mark.parametrize("name", EXPECTED)
def test_counts_coordinates_and_the_way_back(tmp_path, name):
    options, counts, points = EXPECTED[name]
    first = reading(name)
    project, table = first.project, rows(first.project, FILES)
    images = {key.image for key in project.instances}
    assert (len(images), len(project.instances), len(project.names), len(table)) == counts
    assert set(points) <= {(Path(image).name, *rest) for image, _, *rest in table}
    write_labels(project, tmp_path / f"out{first.format.suffix}", first.format.key)
    again = read(tmp_path / f"out{first.format.suffix}", **options).project
    assert (again.names, again.skeleton, again.pairs) == (project.names, project.skeleton, project.pairs)
    for old, new in zip(project.instances.values(), again.instances.values(), strict=True):
        renamed = {"TPS ID": Path(old.image).stem} if name == "tps/bee_wings2.TPS" else {}  # its IDs repeat
        assert new.key == old.key and new.notes in (old.notes, old.notes | renamed)
        assert new.points() == pytest.approx(old.points())


def test_coco_details():
    zebra, people = reading("coco/test_zebra.json").project, reading("coco/test_coco.json").project
    assert len(zebra.skeleton) == 8 and zebra.skeleton[0] == ("head", "snout")
    assert list(Counter(key.image for key in people.instances).values()) == [1, 3, 5, 5]
    assert sum(not p.visible for i in people.instances.values() for p in i.labels.values()) == 17
    assert sum(not instance.labels for instance in people.instances.values()) == 2


def test_labelme_details():
    assert said(reading("labelme/primitives.json").remarks, "not being points: 7")
    [person] = reading("labelme/human-pose.json").project.instances.values()
    assert person.key.name == "0" and all(point.visible for point in person.labels.values())


def test_tps_details():
    bees = reading("tps/bee_wings2.TPS").project
    assert (len(bees.scales), len({bee.notes["TPS ID"] for bee in bees.instances.values()})) == (278, 96)
    [curved] = reading("tps/sample_curve_data.tps").project.instances.values()
    assert len(curved.curves["curve 1"].points) == 50
    assert curved.notes["TPS VARIABLES"] == "Area=25.750"


@pytest.mark.parametrize(
    ("name", "options", "counts", "point"),
    [
        ("sleap/minimal_instance.slp", {}, (1, 2, 4), ("A", 92.652, 202.726)),
        ("sleap/small_robot_siv.slp", {}, (3, 3, 3), ("1", 0, 0)),
        ("deeplabcut/CollectedData_Mackenzie.h5", {}, (55, 55, 233), ("Hand", 185.252, 610.362)),
        ("yolo_pose/datumaro_two_values", {}, (1, 1, 3), ("1", 1, 1.5)),
        (
            "yolo_pose/xanylabeling",
            {"image_width": 500, "image_height": 750},
            (1, 1, 16),
            ("nose", 262.5, 298.5),
        ),
        ("cvat_xml/airo_annotations.xml", {}, (4, 5, 20), ("tshirt.waist_left", 234.8, 75.5)),
        ("dlib_xml/training_with_face_landmarks.xml", {}, (4, 18, 1224), ("00", 201, 107)),
        ("pts/takeo.pts", {}, (1, 1, 68), ("1", 31.310, 98.612)),
        ("label_studio/data_keypoints.json", {}, (1, 1, 3), ("nose", 138.7, 67.866)),
        ("stereomorph/mug_001.txt", {}, (1, 1, 8), ("Handle_Cup_Out_Top", 1041, 324)),
        ("morphoj/Dworkin_Gibson_2006_PC.first40.txt", {}, (40, 40, 360), ("1", 677, 262)),
        ("imagej_roi/multipoint.roi", ONE, (1, 1, 14), ("1", 149.667, 36)),
        ("imagej_roi/ijzip.zip", ONE, (1, 2, 20), ("1", 633, 200)),
    ],
)
def test_counts_and_the_first_point(name, options, counts, point):
    project = read(FILES / name, **options).project
    table = rows(project, FILES)
    assert (len(project.files()), len(project.instances), len(table)) == counts
    assert table[0][2:] == pytest.approx(point, abs=1e-3)


def test_hugin_details():
    hugin = reading("hugin_pto/hugin.pto")
    assert len(hugin.project.pairs) == 4 and said(hugin.remarks, "repeats of a control point skipped: 1")


def test_bigwarp_in_three_dimensions_is_refused():
    with pytest.raises(FormatError, match="3D"):
        read_labels(FILES / "bigwarp/mr_landmarks_p2p2p4-111.csv", **TWO)


def test_two_stains_share_their_rows():
    project = read_labels(FILES / "imagej_anhir", images_folder=SHARED / "data/histology/images")
    assert [len(project.links(pair)) for pair in project.pairs] == [69]
