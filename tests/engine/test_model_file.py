import io
import json
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import homolog
from homolog.errors import ModelError, SaveError
from homolog.model.archive import Contents, pack
from homolog.model.model import contents

FRESH_PROCESS = """
import json, sys
sys.modules["PySide6"] = None
import homolog
model, (a, points_a, b, points_b) = homolog.load_model(sys.argv[1]), json.loads(sys.argv[2])
found, placed = model.match(a, points_a, b, points_b), model.place(b)
print(json.dumps([found.partner.tolist(), found.confidence.tolist(), found.rotation, placed.points.tolist()]))
"""


@pytest.mark.parametrize("method", ["ssvm", "krr"])
def test_a_fresh_process_without_qt_or_training_images_gives_the_same_answers(leaves, tmp_path, method):
    *labelled, a, b = [each for each in leaves.instances.values() if each.labels]
    (tmp_path / "training").mkdir()
    copies = [
        replace(each, key=each.key._replace(image=shutil.copy(each.image, tmp_path / "training")))
        for each in labelled[:4]
    ]
    model = homolog.train(replace(leaves, instances={each.key: each for each in copies}, pairs=()), method)
    model.save(tmp_path / "model.npz")
    shutil.rmtree(tmp_path / "training")

    question = [a.image, a.points().tolist(), b.image, b.points().tolist()]
    command = [sys.executable, "-c", FRESH_PROCESS, tmp_path / "model.npz", json.dumps(question)]
    answer = json.loads(subprocess.run(command, capture_output=True, check=True, text=True).stdout)
    found = model.match(*question)
    assert answer[:3] == [found.partner.tolist(), found.confidence.tolist(), found.rotation]
    assert np.array_equal(answer[3], model.place(b.image).points, equal_nan=True)


def test_the_file_is_plain_arrays_and_json(leaf_model, tmp_path):
    leaf_model.save(tmp_path / "model.npz")
    with np.load(tmp_path / "model.npz", allow_pickle=False) as arrays:
        assert all(arrays[name].dtype != object for name in arrays)
        header = json.loads(arrays["header"].tobytes())
    assert (header["version"], header["settings"]["method"]) == (3, "ssvm")


def written(path, header, arrays):
    with open(path, "wb") as file:
        pack(Contents(header, arrays), file)
    return path


@pytest.mark.parametrize("damage", ["empty", "text", "cut", "flipped", "foreign", "missing", "folder"])
def test_a_damaged_file_is_named_with_what_to_do(leaf_model, tmp_path, damage):
    path = tmp_path / "my model.npz"
    leaf_model.save(path)
    data = path.read_bytes()
    middle = len(data) // 2
    path.unlink()
    match damage:
        case "empty" | "text" | "cut":
            path.write_bytes({"empty": b"", "text": b"image,keypoint,x,y", "cut": data[:middle]}[damage])
        case "flipped":
            path.write_bytes(
                data[:middle]
                + bytes(byte ^ 255 for byte in data[middle : middle + 500])
                + data[middle + 500 :]
            )
        case "foreign":
            np.savez(path, weights=np.ones(3))
        case "folder":
            path.mkdir()
    with pytest.raises(ModelError, match=r"my model\.npz.*(Choose|export|Check)"):
        homolog.load_model(path)


def test_any_missing_or_misshapen_matcher_array_is_found_on_loading(leaf_model, tmp_path):
    header, arrays = contents(replace(leaf_model, placer=None))
    for name, array in arrays.items():
        without = {other: value for other, value in arrays.items() if other != name}
        for broken in (without, without | {name: np.stack([array, array, array], axis=-1)}):
            with pytest.raises(ModelError, match="damaged"):
                homolog.load_model(written(tmp_path / "model.npz", header, broken))


def test_a_newer_file_is_refused_plainly(leaf_model, tmp_path):
    header, arrays = contents(leaf_model)
    with pytest.raises(ModelError, match="newer version of Homolog"):
        homolog.load_model(written(tmp_path / "model.npz", header | {"version": 4}, arrays))


@pytest.mark.parametrize("descr", ["|O", "<f8"])
def test_pickles_and_overstated_arrays_are_refused_unread(leaf_model, tmp_path, descr):
    member = io.BytesIO()
    shape = (1,) if descr == "|O" else (10**13,)
    np.lib.format.write_array_header_1_0(member, {"descr": descr, "fortran_order": False, "shape": shape})
    leaf_model.save(tmp_path / "model.npz")
    with zipfile.ZipFile(tmp_path / "model.npz", "a") as archive:
        archive.writestr("extra.npy", member.getvalue() + b"N.")
    with pytest.raises(ModelError, match="damaged"):
        homolog.load_model(tmp_path / "model.npz")


def test_a_file_past_the_limit_is_refused(leaf_model, tmp_path, monkeypatch):
    leaf_model.save(tmp_path / "model.npz")
    monkeypatch.setattr("homolog.model.archive.MAX_MODEL_BYTES", 1000)
    with pytest.raises(ModelError, match="the limit for a model"):
        homolog.load_model(tmp_path / "model.npz")


def test_a_failed_save_keeps_the_old_file(leaf_model, tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    (tmp_path / "model.npz").write_bytes(b"old")
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(SaveError, match=r"model\.npz: No space left"):
        leaf_model.save(tmp_path / "model.npz")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize("kind", ["ssvm", "krr", "paper"])
def test_models_of_version_1_still_give_their_answers(kind):
    """Trained on synthetic leaves. Never regenerate these files: users have ones like them."""
    folder = Path(__file__).with_name("models-version-1")
    stored = json.loads((folder / "answers.json").read_text())
    model, answers = homolog.load_model(folder / f"{kind}.npz"), stored[kind]
    found = model.match(folder / "a.png", stored["points_a"], folder / "b.png", stored["points_b"])
    assert found.partner.tolist() == answers["partner"]
    assert found.confidence == pytest.approx(answers["confidence"], abs=0.01)
    assert found.rotation == pytest.approx(answers["rotation"], abs=0.1)
    if "placed" in answers:
        placed = model.place(folder / "b.png")
        assert list(placed.names) == answers["names"]
        # The search may improve, so points may move a little, and on the whole not away from the truth.
        then, truth = np.array(answers["placed"]), np.array(stored["points_b"])
        assert placed.points == pytest.approx(then, abs=0.5)
        assert cdist(placed.points, truth).min(axis=1).mean() <= cdist(then, truth).min(axis=1).mean() + 0.1


@pytest.mark.parametrize("arrays", [{"weights": [1.0]}, {"header": [1.0]}, {"header": "text"}])
def test_another_program_s_arrays_are_named_and_not_called_damaged(tmp_path, arrays):
    np.savez(tmp_path / "other.npz", **arrays)
    with pytest.raises(ModelError, match="not a Homolog model, but another program's NumPy arrays"):
        homolog.load_model(tmp_path / "other.npz")
