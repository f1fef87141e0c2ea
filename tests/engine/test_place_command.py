import csv
import errno
import shutil

import numpy as np
import pytest
from filelock import FileLock

import homolog
from homolog.batch import journal, workers
from homolog.cli import main
from homolog.images.loading import write_image
from homolog.model import untrained_model
from homolog.sample import draw_leaf


@pytest.fixture(scope="module")
def material(tmp_path_factory, leaf_model):
    folder = tmp_path_factory.mktemp("material")
    leaf_model.save(folder / "model.npz")
    (folder / "photos").mkdir()
    for number in (1, 2, 10):
        write_image(folder / "photos" / f"葉 {number}.png", draw_leaf(700 + number, 256)[0])
    return folder


@pytest.fixture
def folder(material, tmp_path, monkeypatch):
    shutil.copytree(material, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def place(*options, output="out.csv"):
    return main(["place", "model.npz", "photos", "-o", output, *options])


def rows(path):
    with open(path, encoding="utf-8") as file:
        return list(csv.DictReader(file))


def watch(monkeypatch, interrupt_at=None):
    """The images that are placed from now on."""
    seen, real = [], workers.work_on

    def watched(model, piece, every):
        if len(seen) == interrupt_at:
            seen.append(None)
            raise KeyboardInterrupt
        seen.append(piece.path)
        return real(model, piece, every)

    monkeypatch.setattr(workers, "work_on", watched)
    return seen


def test_the_table_holds_what_the_model_places_and_a_bad_image_stops_nothing(folder, leaf_model, capsys):
    (folder / "photos" / "broken.png").write_bytes(b"not a picture")
    assert place() == 3
    assert "broken.png" in capsys.readouterr().err
    assert list(dict.fromkeys(row["image"] for row in rows("out.csv"))) == [
        f"photos/葉 {n}.png" for n in (1, 2, 10)
    ]
    first = next(iter(homolog.read_labels("out.csv").instances.values()))
    expected = leaf_model.place(first.image)
    assert not first.labels
    found = [point[:2] for point in first.suggestions.values()]
    np.testing.assert_allclose(found, expected.points[expected.confidence > 0], atol=1e-3)
    assert [path.name for path in folder.glob("out*")] == ["out.csv"]


def test_an_interrupted_run_goes_on_where_it_stopped(folder, monkeypatch):
    seen = watch(monkeypatch, interrupt_at=2)
    assert place() == 130 and not (folder / "out.csv").exists()
    with open(folder / "out.csv.unfinished", "ab") as unfinished:
        unfinished.write(b'["a line that was cut o')
    write_image(seen[0], draw_leaf(5, 256)[0])
    assert place() == 0
    assert seen[3:] == [seen[0], str(folder / "photos" / "葉 10.png")]
    resumed = rows("out.csv")
    assert place() == 0 and rows("out.csv") == resumed


def test_the_journal_of_another_model_is_not_used(folder, monkeypatch):
    seen = watch(monkeypatch, interrupt_at=1)
    assert place() == 130
    monkeypatch.setattr(journal, "_digest", lambda model: "another")
    assert place() == 0 and len(seen[2:]) == 3


def test_worker_processes_give_the_same_points(folder, monkeypatch):
    monkeypatch.setattr(workers, "IMAGES_PER_WORKER", 1)
    assert place("--jobs", "2") == 0 and place("--jobs", "1", output="alone.csv") == 0
    assert rows("out.csv") == rows("alone.csv")


def test_the_ending_chooses_the_format(folder):
    assert place(output="out.tps") == 0
    assert (folder / "out.tps").read_text(encoding="utf-8").count("LM=12") == 3


def test_a_persons_labels_are_not_replaced_unasked(folder, capsys):
    mine = "image,keypoint,x,y\nphotos/葉 1.png,tip,3,4\n"
    (folder / "out.csv").write_text(mine, encoding="utf-8")
    assert place() == 1 and "--overwrite" in capsys.readouterr().err
    assert (folder / "out.csv").read_text(encoding="utf-8") == mine
    assert place("--overwrite") == 0 and len(rows("out.csv")) > 20
    assert (folder / "out.csv.bak").read_text(encoding="utf-8") == mine
    assert "out.csv.bak" in capsys.readouterr().err


def test_an_image_without_the_object_is_not_counted_as_placed(folder, capsys):
    write_image("photos/blank.png", np.full((256, 256, 3), 200, np.uint8))
    (folder / "photos" / "raw.cr2").write_bytes(b"from a camera")
    assert place() == 0
    said = capsys.readouterr()
    assert "on 3 of 4 images" in said.out and "blank.png" in said.err and "raw.cr2" in said.err


def test_a_drive_that_cannot_lock_is_no_obstacle(folder, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(FileLock, "acquire", refuse)
    assert place() == 0 and len(rows("out.csv")) > 20


def test_mistakes_are_named_before_any_work(folder, capsys, monkeypatch):
    seen = watch(monkeypatch)
    (folder / "empty").mkdir()
    untrained_model().save("untrained.npz")
    for arguments, message in [
        (["model.npz", "empty", "-o", "out.csv"], "no images"),
        (["model.npz", "photos", "-o", "out.xyz"], "which format"),
        (["model.npz", "photos", "-o", "nowhere/out.csv"], "does not exist"),
        (["model.npz", "photos", "-o", "out.csv", "--jobs", "0"], "at least 1"),
        (["untrained.npz", "photos", "-o", "out.csv"], "cannot place"),
    ]:
        assert main(["place", *arguments]) == 1 and message in capsys.readouterr().err
    with FileLock("out.csv.unfinished.lock"):
        assert place() == 1 and "Another" in capsys.readouterr().err
    assert not seen
