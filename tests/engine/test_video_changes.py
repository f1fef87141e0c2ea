"""A video is known by its content, and one that changed under its labels teaches nothing."""

import os
import shutil

import numpy as np
import pytest

import homolog
from homolog.cli import main
from homolog.errors import ImageError
from homolog.formats.project_file import load_project, save_project
from homolog.images.video_changes import changed_videos, find_recordings
from homolog.images.video_fingerprint import video_fingerprint
from homolog.project import Project, edits
from homolog.project.relinking import relink
from video_support import ARENA, trim


def test_the_fingerprint_is_of_the_content_alone(tmp_path):
    def of(name, content):
        (tmp_path / name).write_bytes(content)
        return video_fingerprint(str(tmp_path / name))

    content = np.random.default_rng(0).bytes(3_000_000)
    first = of("a.mp4", content)
    os.utime(tmp_path / "a.mp4", (0, 0))
    assert of("b.avi", content) == video_fingerprint(str(tmp_path / "a.mp4")) == first
    for place in (0, len(content) // 2, len(content) - 4):
        assert of(f"{place}.mp4", content[:place] + b"edit" + content[place + 4 :]) != first
    assert video_fingerprint(str(tmp_path / "absent.mp4")) == ""


def test_the_fingerprint_that_projects_store_stays_the_same(tmp_path):
    (tmp_path / "a.mp4").write_bytes(bytes(range(251)) * 4000)
    assert video_fingerprint(str(tmp_path / "a.mp4")) == "1004000:95343a0c452eaf2e3ae6bdaf"


def test_scripts_refuse_the_frames_of_a_trimmed_video(tmp_path, capsys, leaf_model):
    video, path = tmp_path / "film.mp4", tmp_path / "a.homolog"
    ARENA.film(video, 8)
    save_project(ARENA.project(video, (0, 2)), path)
    assert not changed_videos(load_project(path))
    trim(video)
    with pytest.raises(ImageError, match=r"film\.mp4 is not the recording that was labelled"):
        homolog.train(homolog.read_labels(path))
    assert main(["train", str(path), "-o", str(tmp_path / "model.npz")]) != 0
    assert "film.mp4 is not the recording" in capsys.readouterr().err
    assert not (tmp_path / "model.npz").exists()
    leaf_model.save(tmp_path / "model.npz")
    for *command, status in (
        ["evaluate", tmp_path / "model.npz", path, 1],
        ["convert", path, tmp_path / "set", "--to", "yolo", 1],
        ["convert", path, tmp_path / "set", "--to", "deeplabcut-project", 1],
        ["convert", path, tmp_path / "labels.csv", 0],
    ):
        assert main(list(map(str, command))) == status
        assert "film.mp4 is not the recording" in capsys.readouterr().err
    assert not (tmp_path / "set").exists()
    save_project(load_project(path), path)
    assert changed_videos(load_project(path)) == [str(video)]


def test_two_videos_that_changed_names_find_each_other(tmp_path):
    a, b, copy = (str(tmp_path / name) for name in ("a.mp4", "b.mp4", "0.mp4"))
    ARENA.film(a, 2)
    ARENA.film(b, 3)
    shutil.copy(a, copy)
    moves = find_recordings({a: video_fingerprint(b), b: video_fingerprint(a)}, [a, b])
    assert relink(edits.add_images(Project(), [a, b]), moves).files() == [b, a]
    assert find_recordings({"/old/a.mp4": video_fingerprint(a)}, [copy, a, b]) == {"/old/a.mp4": a}
