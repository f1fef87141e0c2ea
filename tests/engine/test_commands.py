import csv
import io
import json
import subprocess
import sys
from dataclasses import fields, replace

import numpy as np
import pytest

import homolog
from dinov2_support import write_tiny_dinov2
from homolog.cli import build_parser, main
from homolog.features.weights import Weights
from homolog.formats import write_labels
from homolog.images.loading import load_image
from homolog.project import Project
from homolog.settings import Settings


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a command in an empty folder, and gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    return lambda *words: (main([str(word) for word in words]), *capsys.readouterr())


@pytest.fixture(scope="module")
def files(tmp_path_factory, leaves, leaf_model):
    folder = tmp_path_factory.mktemp("commands")
    keys = list(leaves.instances)
    for name, chosen in (("train", keys[:2]), ("test", keys[12:15])):
        write_labels(Project({key: leaves.instances[key] for key in chosen}), folder / f"{name}.csv")
    leaf_model.save(folder / "model.npz")
    return folder


def test_the_demo_draws_a_picture_and_leaves_files_to_try(run, tmp_path):
    (tmp_path / "leaves").mkdir()
    (tmp_path / "leaves" / "train.csv").write_text("mine")
    status, output, errors = run("demo", "--folder", "leaves")
    assert status == 0 and "Training helped" in output
    assert load_image("homolog-demo.png").shape[1] > 1000
    assert len(homolog.read_labels("leaves/test.csv").instances) == 8
    assert (tmp_path / "leaves" / "train.csv").read_text() == "mine" and "left as it is" in errors


def test_every_setting_is_a_flag():
    given = vars(build_parser().parse_args(["train", "labels.csv", "-o", "model.npz"]))
    from_the_project = {"tolerance_px"}  # a length needs its scales
    assert {each.name for each in fields(Settings)} - from_the_project <= given.keys()


def test_flags_reach_the_model_and_the_report(run, files, tmp_path):
    flags = "--method krr --loss huber --loss-parameter 0.2 --kernel laplacian --seed 7 --mirror --no-place"
    assert run("train", files / "train.csv", *flags.split(), "-o", "m.npz", "--report", "run.html")[0] == 0
    loss = homolog.LOSSES["huber"].with_parameter(0.2)
    expected = Settings("krr", loss, seed=7, kernel="laplacian", mirror=True, place=False)
    assert homolog.load_model("m.npz").settings.to_json() == expected.to_json()
    assert "Laplacian" in (tmp_path / "run.html").read_text(encoding="utf-8")


def test_evaluate_counts_the_links_that_match_gives(run, files, leaves, leaf_model):
    a, b, c = list(leaves.instances.values())[12:15]
    right = 0
    for one, other in ((a, b), (a, c), (b, c)):
        partner = leaf_model.match(one.image, one.points(), other.image, other.points()).partner
        right += sum(
            j >= 0 and list(other.labels)[j] == name for name, j in zip(one.labels, partner, strict=True)
        )
    figures = json.loads(run("evaluate", files / "model.npz", files / "test.csv", "--json")[1])
    assert (figures["pairs"], figures["links"]["right"]) == (3, right)
    assert figures["accuracy"] > figures["baseline_accuracy"]
    assert f"{figures['accuracy']:.1f}%" in run("evaluate", files / "model.npz", files / "test.csv")[1]


def test_evaluate_leaves_out_the_pairs_that_taught_the_model(run, leaves, leaf_model):
    replace(leaf_model, placer=None).save("matcher.npz")
    pair = next(each for each in leaves.pairs if each.split == "train")
    old, new = (pair.a, pair.b), list(leaves.instances)[12]
    for name, keys in (("old.csv", old), ("mixed.csv", (*old, new))):
        write_labels(Project({key: leaves.instances[key] for key in keys}), name)
    status, output, _ = run("evaluate", "matcher.npz", "old.csv", "--json")
    figures = json.loads(output)
    assert (status, figures["pairs"], figures["pairs_learned_from"]) == (0, 0, 1)
    assert figures["accuracy"] is figures["baseline_accuracy"] is figures["mean_error_px"] is None
    assert "Matching was not measured" in run("evaluate", "matcher.npz", "old.csv")[1]
    _, output, errors = run("evaluate", "matcher.npz", "mixed.csv", "--json")
    assert [new.image in each.values() for each in json.loads(output)["by_pair"]] == [True, True]
    assert "may flatter" in errors


def test_evaluate_goes_on_past_an_unreadable_image(run, files, tmp_path):
    project = homolog.read_labels(files / "test.csv")
    write_labels(project, tmp_path / "labels.csv")
    with open("labels.csv", "a") as file:
        file.write("gone.png,apex,1,2\n")
    status, output, errors = run("evaluate", files / "model.npz", "labels.csv", "--json")
    assert status == 0 and json.loads(output)["pairs"] == 3 and "gone.png" in errors


def test_match_links_shuffled_nameless_points(run, files, leaves, leaf_model):
    a, b = (leaves.instances[key] for key in (leaves.pairs[0].a, leaves.pairs[0].b))
    points_b = np.random.default_rng(0).permutation(b.points())
    for name, points in (("a.csv", a.points()), ("b.csv", points_b)):
        np.savetxt(name, points, "%.2f", ",", header="x,y", comments="")
    words = ("match", files / "model.npz", a.image, b.image, "--points-a", "a.csv", "--points-b", "b.csv")
    printed = run(*words)[1]
    assert run(*words, "-o", "links.csv", "--plot", "links.png")[0] == 0
    with open("links.csv") as file:
        assert file.read() == printed
    rows = list(csv.DictReader(printed.splitlines()))
    partner = leaf_model.match(a.image, a.points(), b.image, points_b).partner
    assert [row["x_b"] and float(row["x_b"]) for row in rows] == [
        points_b[j, 0] if j >= 0 else "" for j in partner
    ]
    assert {row["verdict"] for row in rows} <= {"predicted", "unmatched"}
    assert load_image("links.png").std() > 10


@pytest.mark.parametrize("given", ["", "a", "b"])
def test_match_finds_the_points_of_a_side_without_a_file(run, files, leaves, given):
    a, b = (leaves.instances[key] for key in (leaves.pairs[0].a, leaves.pairs[0].b))
    np.savetxt("given.csv", (a if given == "a" else b).points(), "%.2f", ",", header="x,y", comments="")
    words = [f"--points-{given}", "given.csv"] * bool(given)
    printed = run("match", files / "model.npz", a.image, b.image, *words, "--plot", "links.png")[1]
    rows = [row for row in csv.DictReader(printed.splitlines()) if row["verdict"] == "predicted"]
    placed = "keypoint_a" if given == "b" else "keypoint_b"
    misses = [
        np.hypot(*np.subtract(side.labels[row[placed]][:2], (float(row[f"x_{end}"]), float(row[f"y_{end}"]))))
        for row in rows
        for end, side in zip("ab", (a, b), strict=True)
        if row[placed] in side.labels
    ]
    assert len(misses) > 10 and np.median(misses) < 5


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("train nowhere.csv -o m.npz", "nowhere.csv"),
        ("train malformed.csv -o m.npz", "malformed.csv"),
        ("train lonely.csv --no-place -o m.npz", "no labelled pair"),
        ("train lonely.csv -o m.npz", "a.png"),
        ("train lonely.csv --regularisation n^-1/2 -o m.npz", "--method krr"),
        ("train lonely.csv --regularisation 0 -o m.npz", "regularisation"),
        ("train unreadable.csv -o m.npz", "a.png"),
        ("train lonely.csv -o lonely.csv", "would destroy"),
        ("train lonely.csv -o no/folder/m.npz", "folder does not exist"),
        ("train lonely.csv -o .", "is a folder"),
        ("train lonely.csv --kernel linear -o m.npz", "--method krr"),
        ("train lonely.csv --loss-parameter 2 -o m.npz", "Hamming"),
        ("train lonely.csv --seed -1 -o m.npz", "seed"),
        ("evaluate damaged.npz lonely.csv", "damaged.npz"),
        ("evaluate MODEL lonely.csv", "no labelled pair"),
        ("evaluate MODEL unreadable.csv", "No pair could be matched"),
        ("match MODEL a.png b.png --points-a unreadable.csv --points-b unreadable.csv", "a.png"),
    ],
)
def test_a_fault_is_one_plain_message_and_status_1(run, files, tmp_path, command, advice):
    header = "image,keypoint,x,y\n"
    (tmp_path / "malformed.csv").write_text("colour,size\nred,big\n")
    (tmp_path / "lonely.csv").write_text(header + "a.png,eye,1,2\n")
    (tmp_path / "unreadable.csv").write_text(header + "a.png,eye,1,2\nb.png,eye,3,4\n")
    (tmp_path / "a.png").write_text("not a picture")
    (tmp_path / "damaged.npz").write_bytes((files / "model.npz").read_bytes()[:2000])
    status, output, errors = run(
        *(files / "model.npz" if word == "MODEL" else word for word in command.split())
    )
    assert (status, output) == (1, "") and errors.startswith("homolog: error: ") and advice in errors
    assert not (tmp_path / "m.npz").exists()


def test_ctrl_c_leaves_the_old_model_alone(run, files, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("homolog.cli.train.advance", interrupt)
    (tmp_path / "m.npz").write_text("old")
    assert run("train", files / "train.csv", "-o", "m.npz") == (130, "", "Interrupted.\n")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


class Keyboard(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("stdin", "flags", "fetches"),
    [
        (io.StringIO("y\n"), [], False),
        (Keyboard("\n"), [], False),
        (Keyboard("y\n"), [], True),
        (None, ["--download"], True),
    ],
)
def test_dinov2_is_fetched_only_after_a_yes(run, files, tmp_path, monkeypatch, stdin, flags, fetches):
    weights = tmp_path / "model.safetensors"

    def download(_):
        write_tiny_dinov2(tmp_path, depth=1)
        yield 1.0

    monkeypatch.setattr(Weights, "download_steps", download)
    monkeypatch.setattr(Weights, "find", lambda _, folder=None: weights if weights.exists() else None)
    monkeypatch.setattr("sys.stdin", stdin)
    status, _, errors = run(
        "train", files / "train.csv", "--features", "dinov2", "--no-place", "-o", "m.npz", *flags
    )
    assert (status == 0) == weights.exists() == fetches
    assert ("--download" in errors) != fetches


def test_help_loads_neither_qt_nor_the_learners():
    code = "import sys, homolog.cli as cli; cli.main([]); "
    code += "print({'PySide6', 'homolog.training'} & set(sys.modules))"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "set()"
    assert all(name in done.stderr for name in ("demo", "train", "evaluate", "match", "place", "convert"))


def test_pairs_that_miss_the_labels_are_not_replaced_by_others(run, files, tmp_path):
    (tmp_path / "pairs.csv").write_text("image_a,image_b\nq.png,r.png\n")
    status, _, errors = run("train", files / "train.csv", "--pairs", "pairs.csv", "-o", "m.npz")
    assert status == 1 and "Check both files" in errors


def test_a_picture_that_cannot_be_written_is_refused_before_the_work(run, tmp_path):
    matching = "match gone.npz a.png b.png --points-a a.csv --points-b b.csv --plot links.pdf"
    for command in (matching, "demo -o demo.pdf"):
        status, output, errors = run(*command.split())
        assert (status, output) == (1, "") and "End its name with" in errors


def test_no_pose_is_claimed_without_links(run, files, leaves, tmp_path):
    (tmp_path / "none.csv").write_text("x,y\n")
    image = next(iter(leaves.instances)).image
    words = "--points-a", "none.csv", "--points-b", "none.csv"
    assert run("match", files / "model.npz", image, image, *words)[2] == "Linked 0 of 0 points.\n"


def test_evaluate_says_that_a_model_was_updated_after_its_run(run, files, leaf_model, tmp_path):
    report = {**leaf_model.report, "updated": {"examples_in_run": 3, "examples": 5}}
    replace(leaf_model, report=report).save(tmp_path / "updated.npz")
    assert (
        "has since been updated with 5." in run("evaluate", tmp_path / "updated.npz", files / "test.csv")[2]
    )
