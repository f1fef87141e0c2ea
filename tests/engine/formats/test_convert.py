import json
import os
import subprocess
import sys

import pytest

from formats_support import read, rows, write
from homolog import read_labels
from homolog.cli import main
from homolog.training.images import leading_task

TABLE = "image,keypoint,x,y\na.png,nose,1.5,2\na.png,tail,3,4\nb.png,nose,5,6\nb.png,tail,7,8\n"


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write(tmp_path / "in.csv", TABLE)


@pytest.mark.parametrize(
    "arguments", ["x.json", "x.homolog", "x.csv --to wide", "x.csv --to deeplabcut", "x --to labelme"]
)
def test_there_and_back_without_images(table, capsys, arguments):
    assert main(["convert", "in.csv", *arguments.split()]) == 0
    assert main(["convert", arguments.split()[0], "out.csv"]) == 0
    assert table.with_name("out.csv").read_text() == TABLE
    assert "Read 4 keypoints on 2 images (Plain CSV)" in capsys.readouterr().out


def test_a_project_is_for_pairs_only_if_some_were_given(table):
    write(table.with_name("pairs.csv"), "image_a,image_b\na.png,b.png\n")
    assert main(["convert", "in.csv", "plain.homolog"]) == 0
    assert main(["convert", "in.csv", "paired.homolog", "--pairs", "pairs.csv"]) == 0
    plain, paired = read_labels("plain.homolog"), read_labels("paired.homolog")
    assert (plain.workflow, leading_task(plain), leading_task(paired)) == ("specimens", "placing", "matching")


def test_text_is_utf8_in_any_locale(table, tmp_path):
    write(table, TABLE.replace("nose", "左眼"))
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    commands = "convert in.csv j --to labelme", "convert j out.csv"
    script = f"from homolog.cli import main\nfor command in {commands}: main(command.split())"
    subprocess.run([sys.executable, "-c", script], env=ascii_only, check=True, capture_output=True)
    assert (tmp_path / "out.csv").read_bytes() == table.read_bytes()


def test_paths_stay_right_in_another_folder(table, tmp_path):
    (tmp_path / "below").mkdir()
    main(["convert", "in.csv", "below/out.json"])
    assert json.loads((tmp_path / "below/out.json").read_text())["images"][0]["file_name"] == "../a.png"


def test_a_question_names_its_flag_and_what_is_left_out_is_said(table, tmp_path, capsys):
    assert main(["convert", "in.csv", "out.tps"]) == 1
    assert "--image-height" in capsys.readouterr().err and not (tmp_path / "out.tps").exists()
    assert main(["convert", "in.csv", "out.tps", "--image-height", "10"]) == 0
    assert "Left out: keypoint names" in capsys.readouterr().err
    assert (tmp_path / "out.tps").read_text().startswith("LM=2\n1.5 8\n3 6\nIMAGE=a.png\nID=a\n")


def test_bigwarp_with_its_images_and_pixel_size(table, tmp_path):
    write(tmp_path / "warp.csv", '"Pt-0","true","50","10","50","10"\n')
    main(["convert", "warp.csv", "out.csv", "--images", "m.png", "f.png", "--pixel-size", "0.5", "1"])
    expected = [("m.png", "", "Pt-0", 100, 20), ("f.png", "", "Pt-0", 50, 10)]
    assert rows(read(tmp_path / "out.csv").project, tmp_path) == expected


def test_nothing_is_replaced_by_surprise(table, tmp_path, capsys):
    precious = write(tmp_path / "out/a.json", "polygons")
    assert main(["convert", "in.csv", "in.csv", "--to", "wide"]) == 1
    assert main(["convert", "in.csv", "out", "--to", "labelme"]) == 1
    assert "--overwrite" in capsys.readouterr().err
    assert (table.read_text(), precious.read_text()) == (TABLE, "polygons")
    assert main(["convert", "in.csv", "out", "--to", "labelme", "--overwrite"]) == 0
    assert "shapes" in precious.read_text()


@pytest.mark.parametrize("inputs", ["in.csv more.csv", "."])
def test_a_forgotten_output_does_not_cost_the_last_file(table, tmp_path, capsys, inputs):
    write(tmp_path / "more.csv", TABLE.replace("a.png", "c.png"))
    last = write(tmp_path / "last.csv", TABLE.replace("a.png", "d.png"))
    before = last.read_text()
    assert main(["convert", *inputs.split(), "last.csv"]) == 1
    assert "--overwrite" in capsys.readouterr().err and last.read_text() == before
    assert main(["convert", *inputs.split(), "last.csv", "--overwrite"]) == 0
    assert "c.png" in last.read_text()


def test_missing_images_are_mentioned(table, capsys):
    assert main(["convert", "in.csv", "out.csv"]) == 0
    assert "Images not found, whose paths are kept: 2" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("gone.csv out.csv", "gone.csv was not found"),
        ("in.csv out.xlsx", "does not say which format"),
        ("in.csv out.csv --to excel", "Choose from csv"),
        ("in.csv out.csv --from tps", "no “LM=” line"),
        ("in.csv out.csv --from coco", "not a COCO keypoints file"),
        ("in.csv nowhere/out.csv", "folder does not exist"),
        ("in.csv new/ --to coco", "is a folder"),
        ("in.csv a.png --to csv", "also an input"),
        ("in.csv out.csv --images-folder nowhere", "nowhere is not a folder"),
        ("in.csv mine.homolog out.csv", "mine.homolog is a project"),
    ],
)
def test_mistakes_get_a_message(table, capsys, arguments, message):
    assert main(["convert", *arguments.split()]) == 1
    assert message in capsys.readouterr().err


def test_tracks_are_counted_as_what_was_read(table, capsys):
    write(
        table,
        "image,keypoint,x,y,frame,instance,confidence\n"
        + "".join(f"a.mp4,nose,1,2,{n},1,0.9\n" for n in range(3)),
    )
    assert main(["convert", "in.csv", "clip.slp"]) == main(["convert", "clip.slp", "out.csv"]) == 0
    assert "Read tracks through 3 frames (SLEAP)" in capsys.readouterr().out
