"""`homolog place` on videos, with several objects, and on a cluster."""

import csv
import os
import socket
import sys

import numpy as np
import pytest
import tifffile

import homolog
from homolog.batch import cluster, journal, pieces
from homolog.cli import main
from homolog.images.loading import write_image
from video_support import ARENA, beetles, who

FRAMES = 12


@pytest.fixture(scope="module")
def material(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clip")
    ARENA.film(folder / "clip.mp4", FRAMES)
    for frame in (5, 15):
        write_image(folder / f"still-{frame}.png", ARENA.picture(frame))
    beetles(tmp_path_factory.getbasetemp())[1].save(folder / "model.npz")
    return folder


def place(material, output, *arguments):
    inputs = [str(material / each) if (material / each).is_file() else each for each in arguments]
    return main(["place", str(material / "model.npz"), *inputs, "-o", str(output)])


def rows(path):
    with open(path, encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_a_video_resumes_after_a_kill_and_holds_what_the_model_tracks(
    material, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(pieces, "PIECE_FRAMES", 4)
    monkeypatch.setattr(pieces, "OVERLAP", 2)
    add = journal.Journal.add

    def add_and_die(self, outcome):
        add(self, outcome)
        raise KeyboardInterrupt

    with monkeypatch.context() as dying:
        dying.setattr(journal.Journal, "add", add_and_die)
        assert place(material, tmp_path / "out.csv", "clip.mp4") == 130
    assert place(material, tmp_path / "out.csv", "clip.mp4") == 0
    said = capsys.readouterr()
    assert f"4 of {FRAMES} frames are already done" in said.err and f"{FRAMES} of {FRAMES} frames" in said.out
    tracked = dict(homolog.load_model(material / "model.npz").track(material / "clip.mp4"))
    table = rows(tmp_path / "out.csv")
    assert len({(row["frame"], row["instance"]) for row in table}) == 2 * FRAMES
    for row in table:
        placed = tracked[int(row["frame"])][row["instance"]]
        point = placed.points[placed.names.index(row["keypoint"])]
        assert point == pytest.approx([float(row["x"]), float(row["y"])], abs=0.05 * ARENA.length)


@pytest.mark.parametrize("kind", ["time series", "z-stack", "folder"])
def test_a_stack_or_a_folder_is_tracked_like_a_video(material, tmp_path, kind):
    frames = np.array([ARENA.picture(frame) for frame in range(5)])
    if kind == "folder":
        (video := tmp_path / "frames").mkdir()
        for number, pixels in enumerate(frames, 8):
            write_image(video / f"f{number}.png", pixels)
    else:
        axes = "TYXS" if kind == "time series" else "ZYXS"
        tifffile.imwrite(video := tmp_path / "a.tif", frames, imagej=True, metadata={"axes": axes})
    flags = ["--as-video"] * (kind != "time series")
    assert place(material, tmp_path / "out.csv", str(video), *flags) == 0
    table = rows(tmp_path / "out.csv")
    expected = {(video.name, str(frame), track) for frame in range(5) for track in "12"}
    assert {(row["image"], row["frame"], row["instance"]) for row in table} == expected
    tracked = dict(homolog.load_model(material / "model.npz").track(video))
    assert {who(placed, ARENA.keypoints(4)) for placed in tracked[4].values()} == {0, 1}


def test_work_on_a_folder_is_kept_while_the_table_in_it_is_open_in_excel(
    material, tmp_path, monkeypatch, capsys
):
    def refuse(*_):
        raise PermissionError(13, "Access is denied")

    for frame in range(3):
        write_image(tmp_path / f"{frame}.png", ARENA.picture(frame))
    (table := tmp_path / "out.csv").touch()
    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", refuse)
        assert place(material, table, str(tmp_path), "--as-video") == 1
    assert place(material, table, str(tmp_path), "--as-video") == 0
    said = capsys.readouterr().err
    assert "such as Excel" in said and "3 of 3 frames are already done" in said
    assert {row["frame"] for row in rows(table)} == {"0", "1", "2"}


def test_all_finds_every_object_and_a_bad_video_stops_nothing(material, tmp_path, capsys):
    (tmp_path / "bad.mp4").write_bytes(b"no video")
    assert place(material, tmp_path / "out.csv", "still-5.png", str(tmp_path / "bad.mp4"), "--all") == 3
    assert "bad.mp4" in capsys.readouterr().err
    assert {row["instance"] for row in rows(tmp_path / "out.csv")} == {"1", "2"}


def test_an_animal_beyond_the_count_is_named_and_a_region_shuts_it_out(
    material, tmp_path, capsys, monkeypatch
):
    monkeypatch.setattr("homolog.tasks.tracking.roster.PERSISTS", 5)
    assert place(material, tmp_path / "one.csv", "clip.mp4", "--animals", "1") == 0
    assert {row["instance"] for row in rows(tmp_path / "one.csv")} == {"1"}
    assert "--animals 2" in capsys.readouterr().err
    centre = ARENA.keypoints(5)[1].mean()
    box = [str(max(each + way * 45, 0)) for way in (-1, 1) for each in (centre.real, centre.imag)]
    assert place(material, tmp_path / "box.csv", "clip.mp4", "--region", *box) == 0
    assert {row["instance"] for row in rows(tmp_path / "box.csv")} == {"1"}
    assert place(material, tmp_path / "none.csv", "still-5.png", "--animals", "2") == 1


def test_a_video_can_be_written_as_a_project(material, tmp_path):
    assert place(material, tmp_path / "out.homolog", "clip.mp4") == 0
    (tracks,) = homolog.read_labels(tmp_path / "out.homolog").tracks.values()
    assert tracks.stop == FRAMES and len(tracks.at(3)) == 2


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_cluster_that_loses_a_worker_gives_the_file_of_a_local_run(material, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed", reason="the extra 'cluster' is not installed")
    inputs = ("clip.mp4", "still-5.png", "still-15.png")
    assert place(material, tmp_path / "local.csv", *inputs, "--jobs", "1") == 0
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options, local_directory=tmp_path, silence_logs=100) as local:
        victims, add = [local.workers[0].pid], journal.Journal.add

        def add_and_kill(self, outcome):
            add(self, outcome)
            if victims:
                os.kill(victims.pop(), 9)

        monkeypatch.setattr(journal.Journal, "add", add_and_kill)
        monkeypatch.setattr(cluster, "_AT_ONCE", 2)  # so that work is left when the worker dies
        assert place(material, tmp_path / "spread.csv", *inputs, "--scheduler", local.scheduler_address) == 0
    assert not victims
    assert (tmp_path / "spread.csv").read_bytes() == (tmp_path / "local.csv").read_bytes()


def test_a_scheduler_that_does_not_answer_or_a_missing_extra_is_named(
    material, tmp_path, monkeypatch, capsys
):
    pytest.importorskip("distributed", reason="the extra 'cluster' is not installed")
    monkeypatch.setattr(cluster, "PATIENCE_SECONDS", 0.3)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{held.getsockname()[1]}"
        assert place(material, tmp_path / "out.csv", "clip.mp4", "--scheduler", address) == 1
        assert f"No Dask scheduler answers at {address}" in capsys.readouterr().err
        monkeypatch.setitem(sys.modules, "distributed", None)
        assert place(material, tmp_path / "out.csv", "clip.mp4", "--scheduler", address) == 1
    assert "[cluster]" in capsys.readouterr().err and not (tmp_path / "out.csv").exists()


def test_smoothing_fills_the_frames_in_which_nothing_was_found(material, tmp_path, monkeypatch, capsys):
    def work(model, piece, request):
        found = [
            pieces.Found(n, "1", [("head", 2.0 * n, 9.0, 0.9)], {}) for n in range(FRAMES) if n not in (4, 5)
        ]
        return pieces.Outcome(piece.path, pieces.stamp(piece.path), found, FRAMES)

    monkeypatch.setattr("homolog.batch.workers.work_on", work)
    assert place(material, tmp_path / "a.csv", "clip.mp4", "--smooth") == 0
    table = rows(tmp_path / "a.csv")
    assert [float(row["x"]) for row in table] == pytest.approx(2 * np.arange(FRAMES), abs=1e-3)
    assert [row["frame"] for row in table if row["filled"] == "1"] == ["4", "5"]
    assert place(material, tmp_path / "a.csv", "clip.mp4", "--smooth", "--longest-gap", "1") == 0
    assert len(rows(tmp_path / "a.csv")) == FRAMES - 2
    assert place(material, tmp_path / "a.homolog", "clip.mp4", "--smooth") == 0
    project = homolog.read_labels(tmp_path / "a.homolog")
    assert project.smooths_exports and not project.tracks[str(material / "clip.mp4")].at(4)
    for wrong in (
        ["clip.mp4", "--window", "5"],
        ["clip.mp4", "--smooth", "--window", "4"],
        ["still-5.png", "--smooth"],
    ):
        assert place(material, tmp_path / "b.csv", *wrong) != 0
    said = capsys.readouterr().err
    assert "Add --smooth" in said and "odd number" in said and "tracks of videos" in said
