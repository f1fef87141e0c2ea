"""Writing for DeepLabCut: a table of labels, a whole project folder, or a video's predictions."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from functools import partial
from itertools import groupby, repeat
from pathlib import Path

import numpy as np

from homolog.formats.common.naming import distinct, merged_order, unused
from homolog.formats.common.output import Output, by_image, column_names, stem_of
from homolog.formats.common.poses import video_poses
from homolog.formats.pose.datasets import copy_images, labelled_images
from homolog.formats.spreadsheet import csv_line
from homolog.formats.text.hdf5 import LEVELS, table_bytes
from homolog.formats.text.markup import yaml_text
from homolog.project import Instance, Keypoint, Project, file_of, is_video_name, split_frame
from homolog.project.recordings import videos_of
from homolog.project.tracks import natural_order

FRAMES_FOLDER = "labeled-data"
SCORER_NOTE = "DeepLabCut scorer"
_SHARED = "single"  # the individual that holds landmarks which belong to no animal
_LABEL, _PREDICTION = ("x", "y"), ("x", "y", "likelihood")
# What a new project of DeepLabCut's own starts with.
_USUAL_SETTINGS = """\
start: 0
stop: 1
numframes2pick: 20
skeleton_color: black
pcutoff: 0.6
dotsize: 12
alphavalue: 0.7
colormap: rainbow
TrainingFraction: [0.95]
iteration: 0
engine: pytorch
snapshotindex: -1
detector_snapshotindex: -1
batch_size: 8
detector_batch_size: 1
cropping: false
x1: 0
x2: 640
y1: 0
y2: 480
corner2move2: [50, 50]
move2corner: true
"""
_Columns = Sequence[tuple[str, str]]  # individual and body part
_Poses = Mapping[str, Mapping[str, Keypoint]]  # by individual


def project_root(folder: Path) -> Path:
    return folder.parent.parent if folder.parent.name == FRAMES_FOLDER else folder


def write_table(project: Project, out: Output) -> Iterator[None]:
    images, root = by_image(project), project_root(out.path.parent)
    paths = {image: out.relative(image, root) for image in images}
    in_three = all(path.startswith(f"{FRAMES_FOLDER}/") and path.count("/") == 2 for path in paths.values())
    columns, lines = _columns(project), out.file()
    lines += _header_lines(_titles(columns, _scorer(project), _LABEL), 3 if in_three else 1)
    for image, instances in images.items():
        index = paths[image].split("/") if in_three else [paths[image]]
        lines.append(csv_line([*index, *_cells(_poses(instances), columns, _LABEL)]))
        yield
    out.advise(
        "DeepLabCut reads this table only in labeled-data/VIDEO/ of a project, after its convertcsv2h5. "
        "To start a new project, export a DeepLabCut project instead."
    )


def write_project(project: Project, out: Output) -> Iterator[None]:
    root, instances, columns = out.as_folder(), by_image(project), _columns(project)
    scorer = re.sub(r"[^\w-]", "", _scorer(project)) or "homolog"
    titles, config = _titles(columns, scorer, _LABEL), out.file(root / "config.yaml")
    sets: dict[str, list[str]] = {}
    for image in labelled_images(project, out):
        sets.setdefault(
            file_of(image) if split_frame(image)[1] is not None else str(Path(image).parent), []
        ).append(image)
    videos = {}
    names = distinct(Path(source).stem.replace(".", "_") or "images" for source in sets)
    for (source, images), name in zip(sets.items(), names, strict=True):
        folder = root / FRAMES_FOLDER / name
        index: list[tuple[str, ...]] = [
            (FRAMES_FOLDER, name, copy.name) for copy in copy_images(images, folder, out).values()
        ]
        rows = [_cells(_poses(instances[image]), columns, _LABEL) for image in images]
        table = folder / f"CollectedData_{scorer}.csv"
        out.file(table).extend(
            _header_lines(titles, 3) + [csv_line([*a, *b]) for a, b in zip(index, rows, strict=True)]
        )
        out.files[table.with_suffix(".h5")] = partial(_h5, index, titles, rows)
        # DeepLabCut finds a folder of labels by its video's name, so still images get a made-up one.
        video = (
            source if is_video_name(source) and Path(source).stem == name else root / "videos" / f"{name}.mp4"
        )
        videos[str(video)] = {
            "crop": "0, {}, 0, {}".format(*out.needed_size(project, images[0], "DeepLabCut"))
        }
        yield
    config.append(yaml_text(_settings(project, root, scorer, titles, videos)) + _USUAL_SETTINGS)
    out.advise(
        "The labelled images are copied into the folder. Open its config.yaml, and create a training set."
    )


def _h5(
    index: list[tuple[str, ...]], titles: list[tuple[str, ...]], rows: list[list[float | None]]
) -> list[bytes]:
    return [table_bytes("df_with_missing", index, titles, np.array(rows, float))]


def _settings(
    project: Project, root: Path, scorer: str, titles: list[tuple[str, ...]], videos: object
) -> dict[str, object]:
    has_animals = len(titles[0]) == 4
    shared = list(dict.fromkeys(title[2] for title in titles if has_animals and title[1] == _SHARED))
    parts = list(dict.fromkeys(title[-2] for title in titles if not (has_animals and title[1] == _SHARED)))
    animals = {
        "identity": False,
        "individuals": list(dict.fromkeys(title[1] for title in titles if title[1] != _SHARED)),
        "uniquebodyparts": shared,
        "multianimalbodyparts": parts,
        "bodyparts": "MULTI!",
        "default_net_type": "dlcrnet_ms5",
        "default_augmenter": "multi-animal-imgaug",
        "default_track_method": "ellipse",
    }
    return {
        "Task": re.sub(r"[^\w-]", "", root.name) or "homolog",
        "scorer": scorer,
        "date": date.today().strftime("%b%d"),
        "multianimalproject": has_animals,
        "project_path": str(root),
        "video_sets": videos,
        "bodyparts": parts,
        "skeleton": [list(edge) for edge in project.skeleton],
        "default_net_type": "resnet_50",
        "default_augmenter": "default",
        **(animals if has_animals else {}),
    }


def write_predictions(project: Project, out: Output) -> Iterator[None]:
    """A table for each video, or one for all still images. A label's likelihood is 1."""
    videos = list(dict.fromkeys([*project.tracks, *videos_of(project)]))
    stills = {image: own for image, own in by_image(project).items() if split_frame(image)[1] is None}
    paths = out.paths_for([f"{stem_of(video)}DLC_homolog" for video in videos] + ["images"] * bool(stills))
    for video, path in zip(videos, paths, strict=False):
        out.files[path] = partial(_video_lines, project, video)
        yield
    if stills:
        columns, lines = _columns(project), out.file(paths[-1])
        lines += _header_lines(_titles(columns, "homolog", _PREDICTION), 1)
        for image, instances in stills.items():
            cells = _cells(_poses(instances), columns, _PREDICTION)
            lines.append(csv_line([out.relative(image, paths[-1].parent), *cells]))
            yield


def _video_lines(project: Project, video: str) -> Iterator[str]:
    titles, rows = video_table(project, video)
    yield from _header_lines(titles, 1)
    yield from (csv_line([frame, *row]) for frame, row in enumerate(rows))


def video_table(project: Project, video: str) -> tuple[list[tuple[str, ...]], Iterator[list[float | None]]]:
    """Each column's titles, and a row for every frame, since other tools go by the row's position."""
    tracks = project.tracks.get(video)
    labelled = {
        key.name or "1"
        for key, each in project.instances.items()
        if each.labels and file_of(key.image) == video
    }
    animals = natural_order({*labelled, *(tracks.track_names if tracks else ())})
    names = column_names(project) or (tracks.names if tracks else ())
    columns = [(animal, name) for animal in animals or ["1"] for name in names]
    titled = columns if len(animals) > 1 else [("", name) for name in names]
    return _titles(titled, "homolog", _PREDICTION), _video_rows(project, video, columns)


def _video_rows(project: Project, video: str, columns: _Columns) -> Iterator[list[float | None]]:
    blank, written, tracks = _cells({}, columns, _PREDICTION), 0, project.tracks.get(video)
    for frame, poses in groupby(
        video_poses(project, video), lambda pose: split_frame(pose.key.image)[1] or 0
    ):
        yield from repeat(blank, frame - written)
        yield _cells({key.name: points for key, points in poses}, columns, _PREDICTION)
        written = frame + 1
    yield from repeat(blank, (tracks.stop if tracks else 0) - written)


def _scorer(project: Project) -> str:
    return next(
        (i.notes[SCORER_NOTE] for i in project.instances.values() if SCORER_NOTE in i.notes), "homolog"
    )


def _poses(instances: Sequence[Instance]) -> _Poses:
    return {each.key.name: each.labels for each in instances}


def _cells(poses: _Poses, columns: _Columns, roles: Sequence[str]) -> list[float | None]:
    cells: list[float | None] = []
    for individual, part in columns:
        point = poses.get(individual, {}).get(part)
        if point and point.visible:
            cells += (point.x, point.y, 1.0 if point.confidence is None else point.confidence)[: len(roles)]
        else:
            cells += [None] * len(roles)
    return cells


def _columns(project: Project) -> _Columns:
    instances, names = project.instances.values(), column_names(project)
    on_image: dict[str, list[str]] = {}
    shared: set[str] = set()
    of_animals: set[str] = set()
    for instance in instances:
        if instance.labels:
            on_image.setdefault(instance.image, []).append(instance.key.name)
            (shared if instance.key.name == _SHARED else of_animals).update(instance.labels)
    animal_parts = [name for name in names if name in of_animals or name not in shared]
    animals = [name for name in merged_order(on_image.values()) if name != _SHARED] or [""]
    columns = [(animal, part) for animal in animals for part in animal_parts]
    return columns + [(_SHARED, name) for name in names if name in shared]


def _titles(columns: _Columns, scorer: str, roles: Sequence[str]) -> list[tuple[str, ...]]:
    """For each column: the scorer, the individual if any has a name, the body part and the role."""
    individuals = [individual for individual, _ in columns]
    unnamed = unused("individual", individuals)
    if not any(individuals):
        return [(scorer, part, role) for _, part in columns for role in roles]
    return [(scorer, individual or unnamed, part, role) for individual, part in columns for role in roles]


def _header_lines(titles: list[tuple[str, ...]], index_columns: int) -> list[str]:
    rows = list(zip(*titles, strict=True)) or [()] * 3
    return [
        csv_line([level, *[""] * (index_columns - 1), *row])
        for level, row in zip(LEVELS[len(rows)], rows, strict=True)
    ]
