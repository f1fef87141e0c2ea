"""No flag of any command loses a file. A new argument fails here until it is listed."""

import argparse
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import homolog
from formats_support import blank_image, project_of, write
from homolog.atomic import Guard
from homolog.cli import build_parser, main
from homolog.errors import SaveError
from homolog.formats.registry import WRITTEN
from homolog.images import writing
from homolog.learning.progress import finish
from homolog.project import Curve, CurveDefinition, Measure
from homolog.project.rewriting import with_only
from homolog.settings import Settings
from homolog.tasks import registration
from homolog.training import train_steps

# Each command's line, and a value for each argument that writes. {a} and {b} are images.
OUTPUTS = {
    "demo --folder leaves": {"--output": "o.png"},
    "train p.homolog --no-place": {"--output": "o.npz", "--report": "o.html"},
    "evaluate": {},
    "agreement": {},
    "match m.npz {a} {b} --points-a p.homolog --points-b p.homolog": {"--output": "o.csv", "--plot": "o.png"},
    "place m.npz {a} --jobs 1": {"--output": "o.csv"},
    "register {a} {b}": {
        "--output": "o.csv",
        "--warped": "w.tif",
        "--transform": "t.json",
        "--bigwarp": "b.csv",
        "--channel": "{b} c.png",
        "--mask": "{b} m.png",
        "--carry": "p.homolog there.geojson",
        "--carry-back": "spots.csv back.csv",
    },
    "shapes p.homolog": {"--output": "o.csv", "--aligned": "a.csv", "--measurements": "m.csv"},
    "convert p.homolog --to csv": {"output": "o.csv"},
}
# `demo --folder` only adds the files that are missing.
NO_OUTPUTS = """
    a b model labels images inputs --folder --pairs --curves --points-a --points-b --links --model --to --from
    --features-folder --scheduler --regularisation --columns --images --images-folder --unit --encoding
    --unlabelled --by-channel --reference --drawn-on --specimens --animals
"""


def test_every_argument_that_could_name_a_file_is_listed():
    [commands] = [each for each in build_parser()._actions if isinstance(each, argparse._SubParsersAction)]
    listed = {line.split()[0]: set(outputs) for line, outputs in OUTPUTS.items()}
    listed["series"] = {"--output", "--carry"}  # folders, which test_series_alignment.py checks
    for command, parser in commands.choices.items():
        texts = [a for a in parser._actions if a.nargs != 0 and not a.choices and a.type not in (int, float)]
        names = {(action.option_strings or [action.dest])[-1] for action in texts}
        assert names - set(NO_OUTPUTS.split()) == listed[command], command


def one_pair(leaves):
    pair = next(pair for pair in leaves.pairs if pair.split == "train")
    return with_only(leaves, {key: leaves.instances[key] for key in (pair.a, pair.b)})


@pytest.fixture(scope="module")
def quick_run(leaves):
    return list(train_steps(one_pair(leaves), Settings(method="krr", place=False)))[-1]


@pytest.fixture
def images(tmp_path, monkeypatch, leaves, leaf_model):
    """A folder to work in, with the leaves, a project of three and a model."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(Path(leaves.files()[0]).parent, "leaves")
    chosen = {f"leaves/{Path(each.image).name}": each.labels for each in list(leaves.instances.values())[:3]}
    project = project_of(tmp_path, chosen, measures=(Measure("length", leaves.names[:2]),))
    homolog.write_labels(project, "p.homolog")
    leaf_model.save("m.npz")
    Path("spots.csv").write_text("keypoint,x,y\na,30,40\n")
    return dict(zip("ab", chosen, strict=False))


@pytest.mark.parametrize(
    "line", [line for line in OUTPUTS if OUTPUTS[line]], ids=lambda line: line.split()[0]
)
def test_each_output_keeps_what_it_replaces_and_spares_the_inputs(
    line, images, quick_run, monkeypatch, capsys
):
    def run(outputs):
        words = [f"{flag} {value}" if flag[0] == "-" else value for flag, value in outputs.items()]
        return main(" ".join([line, *words]).format(**images).split())

    def backups():
        return sorted(file.read_text() for file in Path().glob("*.bak*"))

    for module in ("train", "demo"):
        monkeypatch.setattr(f"homolog.cli.{module}.train_aloud", lambda *_, **__: quick_run)
    found, real = [], registration.register_steps

    def register_once(*arguments):
        found[:] = found or [(yield from real(*arguments))]
        return found[0]

    monkeypatch.setattr(registration, "register_steps", register_once)
    images["b"] = shutil.copy(images["a"], "b.jpg") if line.startswith("register") else images["b"]
    files = [Path(value.split()[-1]) for value in OUTPUTS[line].values()]
    for file in files:
        file.write_text(f"notes in {file}")
    notes = sorted(map(Path.read_text, files))
    assert run(OUTPUTS[line]) == 0 and backups() == notes and ".bak" in capsys.readouterr().err
    assert run(OUTPUTS[line]) == 0 and backups() == notes
    for file in files:
        file.write_text(f"edits in {file}")
    assert run(OUTPUTS[line]) == 0 and backups() == sorted([*notes, *(f"edits in {file}" for file in files)])
    for precious in (Path(images["a"]), Path("p.homolog")):
        before = precious.read_bytes()
        for flag, file in zip(OUTPUTS[line], files, strict=True):
            link = file.with_stem(f"to-{precious.stem}{flag}")
            link.symlink_to(precious)
            assert run(OUTPUTS[line] | {flag: OUTPUTS[line][flag].replace(file.name, link.name)}) == 1
            assert precious.read_bytes() == before


@pytest.mark.parametrize(
    "text",
    [
        "specimen,remark\nleaf 1,torn\n",
        "image,keypoint,x,y\na.png,tip,3,4\na.png,base,5,\n",
        "image,keypoint,x,y,frame,instance,confidence\nv.mp4,nose,3,4,0,1,1\n",
    ],
)
def test_placing_keeps_a_table_that_it_cannot_tell_from_labels(images, text):
    for name in ("o.csv", "o.csv.unfinished"):
        Path(name).write_text(text)
    assert main(["place", "m.npz", images["a"], "-o", "o.csv"]) == 0
    assert Path("o.csv.bak").read_text() == Path("o.csv.unfinished.bak").read_text() == text


@pytest.mark.parametrize("name", ["o.csv", "o.tps", "o.homolog"])
def test_placing_again_replaces_its_own_file_without_a_copy(images, name):
    assert [main(["place", "m.npz", image, "-o", name]) for image in images.values()] == [0, 0]
    assert not list(Path().glob("*.bak*"))


@pytest.mark.parametrize("format", [*(key for key in WRITTEN if key != "deeplabcut-h5"), "homolog"])
def test_every_file_of_a_format_is_kept_once(tmp_path, leaves, format):
    def files():
        return sorted(file for file in tmp_path.rglob("*") if file.is_file())

    few, drawn = one_pair(leaves), {"rib": Curve(((1, 2), (30, 40), (50, 70)))}
    instances = {key: replace(each, curves=drawn) for key, each in few.instances.items()}
    few = replace(few, instances=instances, curves={"rib": CurveDefinition()})
    homolog.write_labels(few, tmp_path / "out", format)
    written = files()
    homolog.write_labels(few, tmp_path / "out", format)
    assert files() == written
    for file in written:
        file.write_text("mine")
    homolog.write_labels(few, tmp_path / "out", format)
    assert [Path(f"{file}.bak").read_text() for file in written] == ["mine"] * len(written)


@pytest.mark.parametrize("format", ["csv", "homolog"])
def test_labels_are_never_written_over_their_video(tmp_path, format):
    video = write(tmp_path / "v.mp4", "frames")
    with pytest.raises(SaveError, match="also an input"):
        homolog.write_labels(project_of(tmp_path, {"v.mp4#3": {"n": (1, 2)}}), video, format)
    assert video.read_text() == "frames"


def test_saving_a_model_keeps_any_other_file(tmp_path, leaf_model, quick_run, caplog):
    image = Path(blank_image(tmp_path / "a.png"))
    before = image.read_bytes()
    leaf_model.save(image), quick_run.model.save(image)
    assert [file.read_bytes() for file in tmp_path.glob("*.bak*")] == [before] and "a.png.bak" in caplog.text


def test_a_slide_that_another_thread_writes_is_guarded(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "WHOLE_BYTES", 1)
    image = writing.Rendering(9, 9, lambda window: np.zeros((*window.shape, 1), np.uint8), False)
    finish(Guard().steps(writing.write_steps(write(tmp_path / "a.tif", "mine"), image)))
    assert (tmp_path / "a.tif.bak").read_text() == "mine"
