"""Files are replaced whole, what they held is kept, and nothing is left lying about."""

import os
import subprocess
import sys

import pytest

from homolog.atomic import Guard, atomic_write, refuse_project
from homolog.errors import SaveError
from homolog.formats.project_file import save_project
from homolog.project import Project


def replace(path, data, maker="", inputs=()):
    with Guard(inputs, maker) as guard, atomic_write(path) as file:
        file.write(data)
    return guard.notes


def contents(folder):
    return [file.read_bytes() for file in sorted(folder.iterdir())]


def test_each_replaced_content_is_kept_once(tmp_path):
    path = tmp_path / "a.csv"
    notes = [replace(path, data) for data in (b"1", b"1", b"2", b"3", b"1", b"4")]
    kept = [[f"The file that was replaced is kept as {path}.bak{n}."] for n in ("", 2, 3, "")]
    assert notes == [[], [], *kept] and contents(tmp_path) == [b"4", b"1", b"2", b"3"]


def test_only_a_makers_own_untouched_file_is_not_kept(tmp_path):
    path = tmp_path / "a.csv"
    assert not replace(path, b"1", "one") and not replace(path, b"2", "one")
    status = path.stat()
    path.write_bytes(b"3")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert replace(path, b"4", "one") and replace(path, b"5", "another")
    assert contents(tmp_path) == [b"5", b"3", b"4"]


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_known_through_a_link_and_a_link_is_no_backup(tmp_path, link):
    path = tmp_path / "a"
    replace(path, b"old")
    link(path, tmp_path / "a.bak")
    with pytest.raises(SaveError, match="also an input"):
        replace(tmp_path / "a.bak", b"new", inputs=[path])
    replace(path, b"new")
    assert b"old" in contents(tmp_path)


def test_a_generator_is_guarded_and_its_caller_is_not(tmp_path):
    def write(name):
        yield
        with atomic_write(tmp_path / name) as file:
            file.write(b"new")

    replace(tmp_path / "a", b"old"), replace(tmp_path / "b", b"old")
    steps = Guard().steps(write("a"))
    next(steps), list(write("b")), list(steps)
    assert sorted(os.listdir(tmp_path)) == ["a", "a.bak", "b"]


def test_a_failed_write_leaves_only_the_old_file(tmp_path):
    replace(tmp_path / "a.csv", b"old")
    with pytest.raises(TypeError):
        replace(tmp_path / "a.csv", None)
    assert [(file.name, file.read_bytes()) for file in tmp_path.iterdir()] == [("a.csv", b"old")]


@pytest.mark.skipif(os.name != "posix", reason="elsewhere a draft goes by its age alone")
def test_drafts_of_killed_writes_are_cleared_and_live_ones_are_not(tmp_path):
    code = (
        "import os, sys\nfrom homolog.atomic import atomic_write\nwith atomic_write(sys.argv[1]): os._exit(1)"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path / "a"], check=False)
    assert len(os.listdir(tmp_path)) == 1
    old, recent = (tmp_path / f".homolog-{digit * 12}.tmp" for digit in "01")
    old.touch(), recent.touch(), os.utime(old, (0, 0))
    with atomic_write(tmp_path / "b"):
        subprocess.run(
            [sys.executable, "-c", code.replace("os._exit(1)", "pass"), tmp_path / "c"], check=True
        )
    assert sorted(os.listdir(tmp_path)) == [recent.name, "b", "c"]


def test_a_read_only_target_leaves_no_copy_where_such_files_cannot_be_removed(tmp_path, monkeypatch):
    def as_on_windows(act):
        def refusing(*paths):
            if os.path.exists(paths[-1]) and not os.stat(paths[-1]).st_mode & 0o200:
                raise PermissionError(13, "Access is denied")
            act(*paths)

        return refusing

    replace(tmp_path / "a", b"old")
    (tmp_path / "a").chmod(0o444)
    with monkeypatch.context() as patch, pytest.raises(SaveError, match="is read-only"):
        patch.setattr(os, "unlink", as_on_windows(os.unlink))
        patch.setattr(os, "replace", as_on_windows(os.replace))
        replace(tmp_path / "a", b"new")
    assert os.listdir(tmp_path) == ["a"]


@pytest.mark.parametrize("name", ["mine.homolog", "renamed.npz"])
def test_a_project_is_known_under_any_name(tmp_path, name):
    refuse_project(tmp_path / name)
    save_project(Project(), tmp_path / name)
    with pytest.raises(SaveError, match="is a project, and a model is never"):
        refuse_project(tmp_path / name)
