"""Our exports, opened by the tools' own readers.

They need other versions of our own dependencies, so they are not among the test extras.
"""

import pytest

from formats_support import blank_image, project_of
from homolog import write_labels

POINTS = {"08": (10, 20, True, None, None, "corrected", "A"), "tail": (30.5, 12, False)}


@pytest.fixture
def project(tmp_path):
    images = {"images/b.png": POINTS, "images/a.png": {"08": (1, 2), "tail": (3, 4)}}
    for image in images:
        blank_image(tmp_path / image)
    return project_of(tmp_path, images)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("format", "path", "theirs"),
    [("cvat", "a.xml", "cvat"), ("coco", "annotations/person_keypoints_a.json", "coco_person_keypoints")],
)
def test_datumaro_which_cvat_is_built_on(project, tmp_path, format, path, theirs):
    datumaro = pytest.importorskip("datumaro")
    for folder in ("annotations", "images/a"):
        (tmp_path / folder).mkdir()
    write_labels(project, tmp_path / "images/out", format)  # it refuses a path that leads upwards
    (tmp_path / "images/out").rename(tmp_path / path)
    items = {
        item.id.rpartition("/")[2]: item
        for item in datumaro.Dataset.import_from(str(tmp_path / path), theirs)
    }
    points = {
        name: [value for each in item.annotations if each.type.name == "points" for value in each.points]
        for name, item in items.items()
    }
    assert points == {"b": [10, 20, 30.5, 12], "a": [1, 2, 3, 4]}
    if format == "cvat":
        first, second = (each.attributes for each in items["b"].annotations)
        assert (first["origin"], first["observer"], second["occluded"]) == ("corrected", "A", True)


@pytest.mark.filterwarnings("ignore")
def test_labelme(project, tmp_path):
    reader = pytest.importorskip("labelme._label_file")
    write_labels(project, tmp_path / "out", "labelme")
    shape = reader.read_label_file(str(tmp_path / "out/b.json")).shapes[0]
    assert (shape["label"], shape["points"]) == ("08", [[10.5, 20.5]])
    assert shape["other_data"] == {"origin": "corrected", "observer": "A"}
