"""What Windows and macOS do differently, acted out here."""

import csv
import os
import subprocess
import sys

import cv2
import pytest

from homolog import atomic
from homolog.batch import workers
from homolog.batch.pieces import Piece, Request
from homolog.cli import main, wildcards
from homolog.images import threads
from homolog.images.video_library import without_duplicate_class_warnings


@pytest.fixture
def tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("w[a]10", "w[a]2"):
        (tmp_path / f"{name}.csv").write_text(f"image,keypoint,x,y\n{name}.png,tip,1,2\n")
    (tmp_path / "~$open.csv").write_bytes(b"\0Excel's lock")
    return tmp_path


def test_a_command_expands_the_wildcards_that_the_shell_left(tables):
    assert wildcards.expanded(["w[a]?*.csv", "-o", "no*.csv"]) == ["w[a]2.csv", "w[a]10.csv", "-o", "no*.csv"]
    assert main(["convert", "*.csv", "all.txt", "--to", "csv"]) == 0
    with open("all.txt", encoding="utf-8") as file:
        assert {row["image"] for row in csv.DictReader(file)} == {"w[a]2.png", "w[a]10.png"}


def test_a_wildcard_never_becomes_the_output(tables, capsys):
    before = {path: path.read_bytes() for path in tables.iterdir()}
    with pytest.raises(SystemExit):
        main(["convert", "*.csv"])
    assert "w[a]10.csv matches a wildcard" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tables.iterdir()} == before


@pytest.mark.parametrize(("platform", "count"), [("win32", 61), ("darwin", 100)])
@pytest.mark.parametrize("jobs", [None, 100])
def test_windows_gets_at_most_61_workers(monkeypatch, platform, count, jobs):
    class Pool:
        def __init__(self, size, *_):
            sizes.append(size)

        def shutdown(self, **_):
            pass

    sizes, pieces = [], [Piece(f"{number}.mp4") for number in range(100)]
    with monkeypatch.context() as patch:
        patch.setattr(workers, "ProcessPoolExecutor", Pool)
        patch.setattr(workers, "_cores", lambda: 128)
        patch.setattr(sys, "platform", platform)
        with workers.local_workers(b"", None, pieces, Request(), jobs):
            pass
    assert sizes == [count]


def locked(monkeypatch, name, times):
    """As on Windows while another program has the file open."""
    replace, refusals = os.replace, iter(range(times))

    def refusing(source, target):
        if os.path.basename(target) == name and next(refusals, None) is not None:
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", refusing)


def test_a_file_that_is_open_in_excel_gets_a_plain_message_and_stays(tables, monkeypatch, capsys):
    (tables / "out.csv").write_text("mine")
    before = {path: path.read_bytes() for path in tables.iterdir()}
    locked(monkeypatch, "out.csv", 100)
    assert main(["convert", "w[a]2.csv", "out.csv"]) == 1
    assert "out.csv: it is open in another program, such as Excel" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tables.iterdir()} == before


def test_on_windows_a_lock_of_a_moment_is_waited_out(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        locked(patch, "a", 2)
        patch.setattr(sys, "platform", "win32")
        with atomic.atomic_write(tmp_path / "a") as file:
            file.write(b"new")
    assert (tmp_path / "a").read_bytes() == b"new"


def test_the_limit_on_threads_holds_where_opencv_ignores_it(monkeypatch):
    asked = [-1]
    monkeypatch.setattr(cv2, "setNumThreads", asked.append)
    monkeypatch.setattr(cv2, "getNumThreads", lambda: 8 if asked[-1] else 1)
    monkeypatch.setattr(threads, "_limit", None)
    monkeypatch.setenv("OPENCV_FOR_THREADS_NUM", "7")
    assert threads.thread_limit() == 7
    threads.limit_threads(2)
    assert (threads.thread_limit(), cv2.getNumThreads()) == (2, 1)


def test_only_the_warning_about_two_ffmpegs_is_dropped(capfd):
    with without_duplicate_class_warnings():
        os.write(2, b"objc[7]: Class AVFFrameReceiver is implemented in both av and cv2.\nAnything else\n")
    assert capfd.readouterr().err == "Anything else\n"


def test_pyav_is_not_loaded_for_still_images(tmp_path):
    code = (
        "import sys, numpy, homolog.batch.workers, homolog.formats.project_file\n"
        "from homolog.images.loading import load_image, write_image\n"
        "from homolog.images.video import is_video\n"
        "write_image(sys.argv[1], numpy.zeros((4, 4, 3), 'u1'))\n"
        "load_image(sys.argv[1])\n"
        "sys.exit(is_video(sys.argv[1]) or 'av' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code, tmp_path / "a.tif"]).returncode == 0
