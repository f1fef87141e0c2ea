"""From a bare video to its exported tracks, by clicks."""

import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QFileDialog

import homolog
from gui_support import click_image, click_step, press, settle
from homolog.formats.project_file import save_project
from homolog.images.video import probe
from homolog.project import edits
from homolog.project.relinking import relink
from video_support import ARENA, beetles

FRAMES = 24


def test_a_bare_video_is_labelled_tracked_and_exported(
    qtbot, window, tmp_path, tmp_path_factory, monkeypatch, trainer
):
    project, model = beetles(tmp_path_factory.getbasetemp())
    ARENA.film(tmp_path / "film.mp4", FRAMES)
    window.session.open_paths([tmp_path / "film.mp4"])
    settle(qtbot, window)
    document, strip = window.workspace.document, window.assembly.video_strip
    assert (document.workflow, strip.status.text()) == ("video", "0 labelled, 10 to label")

    document.apply("Name the landmarks", edits.add_names(document.project, project.names[:3]))
    click_step(window, "Label")
    settle(qtbot, window)
    for track in ("1", "2"):
        press(window, *["I"] * (track == "2"))
        for name in project.names[:3]:
            click_image(window, 0, *ARENA.labels(0)[track][name][:2])
    labelled = document.project
    trainer.set_model(model)
    trainer.current = replace(trainer.current, coming_run="run-1")
    strip.track.click()
    qtbot.waitUntil(lambda: not strip.tracking.is_busy, timeout=120_000)
    settle(qtbot, window)
    [tracks] = document.project.tracks.values()
    assert (tracks.track_names, strip.track.text()) == (("1", "2"), " Track again")
    assert tracks.runs == ((0, FRAMES, "run-1"),)
    for key, instance in document.project.instances.items():
        if instance.labels:
            assert np.allclose(tracks.at(0)[key.name][0, :2], instance.labels["head"][:2], atol=1e-3)

    click_step(window, "Export")
    settle(qtbot, window)
    monkeypatch.setattr(
        QFileDialog, "getSaveFileName", lambda _, __, name, ___: (str(tmp_path / Path(name).name), "")
    )
    for button in window.assembly.video_exports.buttons.values():
        button.click()
        settle(qtbot, window)
    with open(tmp_path / "film-tracks.csv", encoding="utf-8-sig") as file:
        heads = [row for row in csv.DictReader(file) if row["keypoint"] == "head"]
    assert len(heads) == 2 * FRAMES
    nearest = {}
    for row in heads:
        errors = np.abs(ARENA.keypoints(int(row["frame"]))[:, 0] - complex(float(row["x"]), float(row["y"])))
        assert errors.min() < 4
        assert nearest.setdefault(row["instance"], errors.argmin()) == errors.argmin()
    for name in ("film-dlc.csv", "filmDLC_homolog.h5", "film.slp"):
        [again] = homolog.read_labels(tmp_path / name).tracks.values()
        np.testing.assert_allclose(again.poses("2", 0, FRAMES), tracks.poses("2", 0, FRAMES), atol=1e-2)
    assert probe(tmp_path / "film-tracked.mp4").frames == FRAMES

    press(window, "Ctrl+Z")
    assert not document.project.tracks
    assert all(
        document.project.instances[key].labels == each.labels
        for key, each in labelled.instances.items()
        if each.labels
    )


def test_a_cut_off_video_says_so_and_keeps_its_labels(qtbot, window, tmp_path, tmp_path_factory):
    project, _ = beetles(tmp_path_factory.getbasetemp())
    video = tmp_path / "cut.mp4"
    video.write_bytes(Path(project.files()[0]).read_bytes()[:5000])
    cut = relink(project, {project.files()[0]: str(video)})
    save_project(cut, tmp_path / "a.homolog")
    window.session.open_paths([tmp_path / "a.homolog"])
    settle(qtbot, window)
    notice = window.workspace.canvas.panes[0].notice
    assert "cut.mp4 is cut off" in notice
    assert "labels are kept" in notice
    assert window.workspace.document.project.instances == cut.instances
    assert not window.assembly.video_strip.track.isEnabled()
