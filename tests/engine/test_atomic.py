"""Files are replaced whole, what they held is kept, and nothing is left lying about."""

import os
import subprocess
import sys

import pytest

from homolog.atomic import atomic_write, backing_up, backup_notes, refuse_project
from homolog.errors import SaveError
from homolog.formats.project_file import save_project
from homolog.project import Project


def replace(path, data):
    with backing_up([path]) as backups, atomic_write(path) as file:
        file.write(data)
    return backups


def test_each_replaced_content_is_kept_once(tmp_path):
    path = tmp_path / "a.csv"
    made = [replace(path, data) for data in (b"1", b"1", b"2", b"3", b"1", b"4")]
    assert [[backup.suffix for backup in backups] for backups in made] == [
        [],
        [],
        [".bak"],
        [".bak2"],
        [".bak3"],
        [".bak"],
    ]
    assert [file.read_bytes() for file in sorted(tmp_path.iterdir())] == [b"4", b"1", b"2", b"3"]
    assert backup_notes(made[2]) == [f"The file that was replaced is kept as {path}.bak."]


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
    with monkeypatch.context() as patch, pytest.raises(SaveError, match="denied"):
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
