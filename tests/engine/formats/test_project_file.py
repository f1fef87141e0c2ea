import json
import ntpath
import shutil
import zipfile
from dataclasses import asdict, fields, replace
from pathlib import Path
from types import MappingProxyType, SimpleNamespace

import numpy as np
import pytest

from formats_support import blank_image, key, project_of
from homolog import read_labels
from homolog.errors import FormatError, SaveError
from homolog.formats import paths, project_file
from homolog.formats.project_file import ProjectWriter, load_project, save_project
from homolog.project import Instance, Keypoint, Pair, Project, Run, Scale, edits
from project_support import full, plain

VERSION_1 = Path(__file__).with_name("version-1.homolog")


def everything(folder):
    """The content of version-1.homolog, which every release must open."""
    a, b, c = key(folder, "images/é 1.png"), key(folder, "images/b.png", "left"), key(folder.parent, "c.jpg")
    instances = [
        Instance(
            a, {"nose": Keypoint(0.1, 2.0), "左眼": Keypoint(3.5, -4.25, False), "p3": Keypoint(7.0, 8.0)}
        ),
        Instance(
            b,
            labels={"nose": Keypoint(10.0, 20.0, True, 0.75, origin="accepted"), "p3": Keypoint(1 / 3, 9.0)},
            suggestions={"左眼": Keypoint(30.0, 40.0, True, 0.5)},
            notes={"TPS ID": "7"},
        ),
        Instance(c),
    ]
    run = Run(
        id="run-1",
        title="First run",
        created="2026-01-02T03:04:05",
        settings={"method": "ssvm", "seed": 0},
        curves={"objective": [(0.0, 1.5), (1.0, 0.25)]},
        report={"test": None, "notes": ["none"]},
        labels_digest="abc123",
        model=bytes(range(256)),
    )
    return Project(
        instances={instance.key: instance for instance in instances},
        pairs=(Pair(a, b), Pair(b, c, "test", unfinished=True)),
        names=("nose", "左眼", "tail"),
        colours={"nose": "#ff8800"},
        skeleton=(("nose", "左眼"),),
        sizes={b.image: (640, 480)},
        runs=(run,),
        scales={b.image: Scale(0.025)},
    )


def assert_same(project, expected):
    assert replace(project, runs=()) == replace(expected, runs=())
    assert list(project.instances) == list(expected.instances)
    assert [list(i.labels) for i in project.instances.values()] == [
        list(i.labels) for i in expected.instances.values()
    ]
    assert list(map(asdict, project.runs)) == list(map(asdict, expected.runs))


def rewritten(source, target, member, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == member else old.read(name))
    return target


def test_a_version_1_file_opens_whole():
    assert_same(load_project(VERSION_1), everything(VERSION_1.parent))


def test_everything_is_kept(tmp_path):
    save_project(everything(tmp_path), tmp_path / "a.homolog")
    assert_same(read_labels(tmp_path / "a.homolog"), everything(tmp_path))
    save_project(Project(), tmp_path / "backup.bak")
    assert read_labels(tmp_path / "backup.bak") == Project()


def test_the_full_project_leaves_no_field_at_its_default():
    """Or else a new field would pass the tests of saving, merging and relinking without being tried."""
    project = full(Path.home())
    wing, frame = project.instances.values()
    wing = replace(wing, suggestions=frame.suggestions)
    said = [project, wing, wing.specimen, project.series, *project.pairs, *wing.replicates.values()]
    for record in [*said, project.guides["a"], *project.recordings.values(), *wing.annotations.values()]:
        for field in fields(record):
            if field.name not in ("runs", "last_tie"):
                assert getattr(record, field.name) not in (field.default, {}), field.name


def test_every_field_is_stored(tmp_path):
    save_project(full(tmp_path), tmp_path / "a.homolog")
    assert plain(load_project(tmp_path / "a.homolog")) == plain(full(tmp_path))


def test_a_field_of_a_later_release_is_passed_over(tmp_path):
    path = tmp_path / "a.homolog"
    save_project(full(tmp_path), path)
    for number, member in enumerate(("project.json", "instances.jsonl", "pairs.jsonl", "tracks.jsonl")):
        path = rewritten(path, tmp_path / f"{number}.homolog", member, lambda data: b'{"new":[1],' + data[1:])
    assert plain(load_project(path)) == plain(full(tmp_path))


@pytest.mark.parametrize(
    ("member", "old", "new"),
    [
        ("project.json", b'"version":3', b'"version":0'),
        ("project.json", b'"observer":"Ana"', b'"observer":7'),
        ("project.json", b'"animals":2', b'"animals":"two"'),
        ("project.json", b'"animals":2', b'"animals":0'),
        ("project.json", b"[1,2,30,40]", b"[1,2,30]"),
        ("project.json", b'"order":[1,0]', b'"order":[1,-2]'),
        ("project.json", b'"order":[1,0]', b'"order":[1,1]'),
        ("project.json", b'[0.2,"mm"]', b'[NaN,"mm"]'),
        ("project.json", b'"picture":"', b'"picture":"!'),
        ("instances.jsonl", b'"accepted"', b'"predicted"'),
        ("instances.jsonl", b"[1,2,0.9,0.5]", b"[1,Infinity,0.9,0.5]"),
        ("instances.jsonl", b'"unlooked":["c"]', b'"unlooked":"c"'),
        ("instances.jsonl", b'"Ben"', b"null"),
        ("instances.jsonl", b'"blind_check":true', b'"blind_check":"no"'),
        ("instances.jsonl", b'"areas"', b'"blobs"'),
        ("instances.jsonl", b"[9,9]", b"[9,NaN]"),
        ("instances.jsonl", b'"handles":[0,2]', b'"handles":[0,3]'),
        ("pairs.jsonl", b'"moving":"b"', b'"moving":"c"'),
        ("tracks.jsonl", b'"run-2"', b"2"),
    ],
)
def test_a_value_of_the_wrong_kind_is_called_damaged(tmp_path, member, old, new):
    save_project(full(tmp_path), tmp_path / "sound.homolog")
    path = rewritten(
        tmp_path / "sound.homolog", tmp_path / "a.homolog", member, lambda data: data.replace(old, new)
    )
    with pytest.raises(FormatError, match=r"a\.homolog is damaged"):
        load_project(path)


def test_saving_again_encodes_only_what_changed(tmp_path, monkeypatch):
    writer, project, encoded = ProjectWriter(), full(tmp_path), []
    writer.save(project, tmp_path / "a.homolog")
    _, frame = project.instances
    record = project_file.writing._instance_record
    monkeypatch.setattr(
        project_file.writing, "_instance_record", lambda i, folder: encoded.append(i.key) or record(i, folder)
    )
    writer.save(edits.set_label(project, frame, "a", Keypoint(0, 0)), tmp_path / "a.homolog")
    assert encoded == [frame]


def test_numpy_values_and_any_file_name_can_be_saved(tmp_path):
    point = (np.float32(1.5), np.int64(2), np.False_, np.float32(0.5))
    project = project_of(tmp_path, {"a\udce9\n.png": {"n": point}}, colours=MappingProxyType({}))
    save_project(project, tmp_path / "a.homolog")
    assert load_project(tmp_path / "a.homolog") == project


def test_a_project_opens_after_moving_with_or_without_its_images(tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    blank_image(old / "images/a.png")
    save_project(project_of(old, {"images/a.png": {"n": (1, 2)}}), old / "a.homolog")
    shutil.copy(old / "a.homolog", tmp_path / "alone.homolog")
    assert list(load_project(tmp_path / "alone.homolog").instances) == [key(old, "images/a.png")]
    shutil.copytree(old, new)
    assert list(load_project(new / "a.homolog").instances) == [key(new, "images/a.png")]


def test_paths_on_windows_are_absolute_only_across_drives(monkeypatch):
    monkeypatch.setattr(paths, "os", SimpleNamespace(path=ntpath, sep="\\", fspath=str))
    assert paths.portable("D:\\photos\\a.png", "C:\\work") == "D:/photos/a.png"
    assert paths.portable("C:\\work\\photos\\a.png", "C:\\work\\labels") == "../photos/a.png"
    assert paths.portable("\\\\server\\share\\a.png", "C:\\work") == "//server/share/a.png"


def test_saving_again_writes_each_change(tmp_path):
    writer, project = ProjectWriter(), everything(tmp_path)
    writer.save(project, tmp_path / "a.homolog")
    first = next(iter(project.instances))
    edited = replace(project, instances={**project.instances, first: Instance(first, {"n": Keypoint(5, 6)})})
    (tmp_path / "below").mkdir()
    for path in (tmp_path / "a.homolog", tmp_path / "below/a.homolog"):
        writer.save(edited, path)
        assert_same(load_project(path), edited)


def test_a_failed_save_leaves_the_last_file(tmp_path, monkeypatch):
    def disk_full(*_):
        raise OSError(28, "No space left on device")

    save_project(everything(tmp_path), tmp_path / "a.homolog")
    monkeypatch.setattr(project_file.writing, "_pair_lines", disk_full)
    with pytest.raises(SaveError, match="No space left"):
        save_project(Project(), tmp_path / "a.homolog")
    assert_same(load_project(tmp_path / "a.homolog"), everything(tmp_path))
    assert [path.name for path in tmp_path.iterdir()] == ["a.homolog"]


def test_a_newer_version_is_refused_plainly(tmp_path):
    heading = json.dumps({"kind": "homolog project", "version": 4})
    with pytest.raises(FormatError, match=r"newer Homolog.*Update"):
        load_project(rewritten(VERSION_1, tmp_path / "a.homolog", "project.json", lambda _: heading))


@pytest.mark.parametrize(
    ("member", "old", "new"),
    [
        ("project.json", b'["nose",', b"[1,"),
        ("instances.jsonl", b"0.1", b"NaN"),
        ("instances.jsonl", b"0.1", b'"x"'),
        ("pairs.jsonl", b"[0,", b"[9,"),
        ("pairs.jsonl", b"test", b"other"),
        ("runs.jsonl", b'"title"', b'"other"'),
    ],
)
def test_wrong_content_is_called_damaged(tmp_path, member, old, new):
    path = rewritten(VERSION_1, tmp_path / "a.homolog", member, lambda data: data.replace(old, new))
    with pytest.raises(FormatError, match=r"a\.homolog is damaged"):
        load_project(path)


def test_no_cut_or_changed_byte_is_misread(tmp_path):
    data, path = VERSION_1.read_bytes(), tmp_path / "a.homolog"
    for at in range(0, len(data), 3):
        for damaged in (data[:at], data[:at] + bytes([data[at] ^ 0x15]) + data[at + 1 :]):
            path.write_bytes(damaged)
            try:
                project = load_project(path)
            except FormatError:
                continue
            assert_same(project, everything(tmp_path))


def test_limits_hold_for_opening_and_for_saving(tmp_path, monkeypatch):
    packed = rewritten(VERSION_1, tmp_path / "a.homolog", "models/0.npz", lambda _: bytes(2**21))
    monkeypatch.setattr(project_file.archive, "MAX_PROJECT_BYTES", 2**20)
    assert packed.stat().st_size < 2**20
    with pytest.raises(FormatError, match="limit of 1 MB"):
        load_project(packed)
    project = everything(tmp_path)
    with pytest.raises(SaveError, match="Delete old runs"):
        save_project(replace(project, runs=(replace(project.runs[0], model=bytes(2**21)),)), packed)
