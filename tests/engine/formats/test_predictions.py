"""A prediction stays one through every format and command, until it is accepted."""

from dataclasses import replace
from pathlib import Path

import pytest

from formats_support import blank_image, said, write
from homolog import HomologError, analyse_shapes, read_labels, train, write_labels
from homolog.cli import main
from homolog.errors import InputError
from homolog.formats import read_points
from homolog.formats.registry import WRITTEN

CORNERS = [(2, 1), (20, 1), (20, 30), (1, 30)]
TELLING = {"csv", "wide", "labelme", "cvat", "sleap", "deeplabcut-predictions"}
OF_POINTS = [key for key in WRITTEN if key not in ("pairs", "curves", "deeplabcut-h5")]


@pytest.fixture(autouse=True)
def tables(tmp_path, monkeypatch):
    """Four images of four points, and a video of four frames. Each one's first point is doubtful."""
    monkeypatch.chdir(tmp_path)
    points = [
        (n, f"k{k},{x + n * k},{y},{0.9 if k else 0.3}") for n in range(4) for k, (x, y) in enumerate(CORNERS)
    ]
    heading = "image,keypoint,x,y,confidence"
    write(tmp_path / "placed.csv", "\n".join([heading, *(f"{n}.png,{row}" for n, row in points)]))
    write(
        tmp_path / "tracks.csv", "\n".join([f"{heading},frame", *(f"v.mp4,{row},{n}" for n, row in points)])
    )
    rows = [f"{n}.png,rib,{x + n},{y},predicted" for n in range(4) for x, y in CORNERS[:3]]
    write(tmp_path / "ribs.csv", "\n".join(["image,curve,x,y,origin", *rows, ""]))
    for number in range(4):
        blank_image(tmp_path / f"{number}.png")


def counts(project, *parts):
    parts = parts or ("labels", "suggestions")
    return tuple(sum(len(getattr(each, part)) for each in project.instances.values()) for part in parts)


def origins(project):
    return {point.origin for each in project.instances.values() for point in each.labels.values()}


@pytest.mark.parametrize("format", OF_POINTS)
@pytest.mark.parametrize("route", ["convert", "python"])
def test_they_are_read_back_as_predictions_or_the_writer_warns(route, format, capsys):
    if route == "convert":
        assert main(["convert", "placed.csv", "out", "--to", format]) == 0
        remarks = [capsys.readouterr().err]
    else:
        remarks = write_labels(read_labels("placed.csv"), "out", format)
    is_told = format in TELLING or format == "deeplabcut"  # which then is the table of predictions
    assert said(remarks, "cannot tell them from labels: 16") != is_told
    if is_told or format in ("tps", "coco", "yolo"):
        assert counts(read_labels("out")) == ((0, 16) if is_told or format != "yolo" else (16, 0))


@pytest.mark.parametrize("format", ["csv", "wide", "labelme", "cvat", "sleap"])
def test_a_mixed_table_keeps_both_kinds_whatever_their_confidence(format):
    rows = "0.png,a,1,2,0.9,accepted\n0.png,b,3,4,,predicted\n0.png,c,5,6,,\n0.png,d,7,8,0.5,\n"
    Path("mixed.csv").write_text("image,keypoint,x,y,confidence,origin\n" + rows)
    assert main(["convert", "mixed.csv", "out", "--to", format]) == 0
    [back] = read_labels("out").instances.values()
    assert (sorted(back.labels), sorted(back.suggestions)) == (["a", "c"], ["b", "d"])


def test_other_tools_scores_mark_predictions(tmp_path):
    write(tmp_path / "0.txt", "0 0.5 0.5 0.2 0.2 0.4 0.4 1.0 0.6 0.6 0.7 0.93\n")
    write(tmp_path / "data.yaml", "kpt_shape: [2, 3]\n")
    assert counts(read_labels("0.txt")) == (0, 2)
    write_labels(read_labels("placed.csv"), "a.json")
    write(tmp_path / "b.json", Path("a.json").read_text().replace('"iscrowd"', '"score": 0.8, "iscrowd"'))
    assert counts(read_labels("b.json")) == (0, 16)


def test_curves_stay_predictions_too(capsys):
    assert main(["convert", "placed.csv", "out.homolog", "--curves", "ribs.csv"]) == 0
    assert counts(read_labels("out.homolog"), "curves", "suggested_curves") == (0, 4)
    assert main(["convert", "out.homolog", "out.csv", "--to", "curves"]) == 0
    assert Path("out.csv").read_text() == Path("ribs.csv").read_text()
    assert main(["convert", "placed.csv", "out.tps", "--curves", "ribs.csv"]) == 0
    assert "from labels: 20" in capsys.readouterr().err and "CURVES=1" in Path("out.tps").read_text()
    assert main(["convert", "out.homolog", "out.csv", "--to", "curves", "--accept"]) == 0
    assert Path("out.csv").read_text() == Path("ribs.csv").read_text().replace("predicted", "accepted")


@pytest.mark.parametrize("table", ["placed.csv", "tracks.csv"])
@pytest.mark.parametrize(("accept", "count"), [(True, 16), (0, 16), (0.9, 12), (False, 0)])
def test_a_script_can_accept(table, accept, count):
    flags = ["--accept"] * (accept is not False) + [str(accept)] * (not isinstance(accept, bool))
    projects = [read_labels(table, accept=accept)]
    for name in ("out.csv", "out.homolog"):
        assert main(["convert", *flags, table, name]) == 0
        projects.append(read_labels(name))
    for project in projects:
        assert counts(project, "labels") == (count,) and origins(project) <= {"accepted"}
    assert len(Path("out.csv").read_text().splitlines()) == 17


def test_what_is_too_unsure_to_accept_does_not_pass_for_a_label():
    assert main(["convert", "placed.csv", "out.json", "--accept", "0.5"]) == 0
    assert counts(read_labels("out.json")) == (12, 0)
    for wrong in (80, "all", float("nan")):
        with pytest.raises(InputError, match="from 0 to 1"):
            read_labels("placed.csv", accept=wrong)


@pytest.mark.parametrize("table", ["placed.csv", "tracks.csv"])
def test_training_and_measuring_say_how_to_accept(table, leaf_model, capsys):
    leaf_model.save("m.npz")
    for command in (["train", table, "-o", "new.npz"], ["evaluate", "m.npz", table]):
        assert main(command) == 1
        assert said(capsys.readouterr().err.splitlines()[-1:], "only predictions", "--accept")
    with pytest.raises(HomologError, match=r"only predictions.*accept=True"):
        train(read_labels(table))


@pytest.mark.parametrize("table", ["placed.csv", "tracks.csv"])
def test_predictions_alone_are_still_written_and_analysed(table):
    project = read_labels(table)
    write_labels(project, "out.tps", image_height=48)
    assert Path("out.tps").read_text().count("LM=4") == 4
    analysis = analyse_shapes(project)
    assert len(analysis.specimens) == 4 and said(analysis.notes, "nobody has checked", "16")


def test_beside_labels_they_are_analysed_only_if_asked_for():
    labelled, predicted = read_labels("placed.csv", accept=True), read_labels("placed.csv")
    project = replace(labelled, instances=labelled.instances | dict(list(predicted.instances.items())[:1]))
    without, both = analyse_shapes(project), analyse_shapes(project, predictions=True)
    assert len(without.specimens) == 3 and said(without.notes, "left out")
    assert len(both.specimens) == 4 and said(both.notes, "analysed too: 4")


def test_a_projects_suggestions_can_be_matched():
    write_labels(read_labels("placed.csv"), "out.homolog")
    assert read_points("out.homolog", "0.png")[1].tolist() == list(map(list, CORNERS))
