"""The plain table's column `origin`."""

import pytest

from formats_support import write
from homolog import read_labels, write_labels
from homolog.cli import main
from homolog.errors import FormatError
from homolog.formats import read_points
from homolog.project import Keypoint

MIXED = """image,keypoint,x,y,confidence,origin
a.png,own,1,2,,clicked
a.png,moved,3,4,,corrected
a.png,taken,5,6,0.9,accepted
a.png,guess,7,8,0.5,predicted
a.png,unscored,9,9,,predicted
"""


def only(project):
    [instance] = project.instances.values()
    return instance


def test_only_the_first_three_origins_are_labels(tmp_path, caplog):
    loose = MIXED.replace(",corrected", ", Corrected ").replace(",predicted", ",PREDICTED")
    instance = only(read_labels(write(tmp_path / "a.csv", loose)))
    assert instance.labels == {
        "own": Keypoint(1, 2),
        "moved": Keypoint(3, 4, origin="corrected"),
        "taken": Keypoint(5, 6, confidence=0.9, origin="accepted"),
    }
    assert instance.suggestions == {"guess": Keypoint(7, 8, confidence=0.5), "unscored": Keypoint(9, 9)}
    assert "not as labels: 2." in caplog.text


@pytest.mark.parametrize("column", ["", ",origin"])
def test_where_no_origin_is_given_the_confidence_tells(tmp_path, column):
    text = f"image,keypoint,x,y,confidence{column}\na.png,own,1,2,\na.png,guess,3,4,0\n"
    instance = only(read_labels(write(tmp_path / "a.csv", text)))
    assert (instance.labels, instance.suggestions) == (
        {"own": Keypoint(1, 2)},
        {"guess": Keypoint(3, 4, True, 0)},
    )


def test_a_clicked_row_is_a_label_whatever_its_confidence_or_its_place(tmp_path):
    text = "image,keypoint,x,y,confidence,origin\na.png,n,3,4,0.5,predicted\na.png,n,1,2,1,clicked\n"
    instance = only(read_labels(write(tmp_path / "a.csv", text)))
    assert (instance.labels, instance.suggestions) == ({"n": Keypoint(1, 2)}, {})


def test_an_unknown_origin_is_refused(tmp_path):
    with pytest.raises(
        FormatError, match=r"a\.csv.*line 3.*guessed.*clicked, corrected, accepted or predicted"
    ):
        read_labels(write(tmp_path / "a.csv", MIXED.replace("corrected", "guessed")))


def test_converting_writes_labels_and_predictions_as_what_they_are(tmp_path):
    table, copy, project = write(tmp_path / "a.csv", MIXED), tmp_path / "b.csv", tmp_path / "b.homolog"
    assert main(["convert", str(table), str(copy)]) == main(["convert", str(table), str(project)]) == 0
    assert copy.read_text() == MIXED
    assert only(read_labels(project)) == only(read_labels(table))
    write_labels(read_labels(project), copy, predictions=True)
    assert copy.read_text() == MIXED


@pytest.mark.parametrize(
    "text", ["image,keypoint,x,y\na.png,n,1,2\n", "image,keypoint,x,y,confidence\na.png,n,1,2,0.5\n"]
)
def test_a_table_that_needs_no_origin_gets_none(tmp_path, text):
    write_labels(read_labels(write(tmp_path / "a.csv", text)), tmp_path / "b.csv")
    assert (tmp_path / "b.csv").read_text() == text


def test_a_video_s_predictions_become_its_tracks(tmp_path):
    text = "image,keypoint,x,y,frame,instance,confidence\nv.mp4,n,1,2,0,1,\nv.mp4,n,3,4,1,1,0.5\n"
    project = read_labels(write(tmp_path / "a.csv", text))
    [tracks] = project.tracks.values()
    assert (only(project).labels, tracks.at(1)["1"].tolist()) == ({"n": Keypoint(1, 2)}, [[3, 4, 0.5]])


def test_predictions_can_be_matched_and_analysed(tmp_path, capsys):
    corners = [(0, 1), (20, 1), (20, 30), (1, 30)]
    rows = [f"{n}.png,{k},{x + n * k},{y},0.9\n" for n in range(4) for k, (x, y) in enumerate(corners)]
    table = write(tmp_path / "placed.csv", "image,keypoint,x,y,confidence\n" + "".join(rows))
    assert read_points(table, tmp_path / "0.png")[1].tolist() == list(map(list, corners))
    assert main(["convert", str(table), str(tmp_path / "placed.homolog")]) == 0
    for labels in (table, tmp_path / "placed.homolog"):
        assert main(["shapes", str(labels)]) == 0
        assert "nobody has checked are analysed too: 16." in capsys.readouterr().err
