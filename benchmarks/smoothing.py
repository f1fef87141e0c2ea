"""What smoothing does to real tracks, measured against labelled ones."""

import csv
from pathlib import Path

import numpy as np

import homolog
from benchmarks.common import Table
from homolog.arrays import Floats
from homolog.project import Project, Smoothing, Tracks, edits
from homolog.project.smoothing import TrackSeries, series_of, smoothed_path
from homolog.project.tracks import sizes_of
from homolog.tasks.tracking import pose_array

SPANS = {"treadmill": (0, 46), "fly-pair": (1000, 1200)}  # frames that the models have not seen
SETTINGS = {
    "raw": Smoothing(0, 0, 1),
    "default": Smoothing(),
    "over 7 frames": Smoothing(window=7),
    "over 11 frames": Smoothing(window=11),
}
LABELLED_IMAGES = 20


def _truth(folder: Path, names: tuple[str, ...], start: int, stop: int) -> list[Floats]:
    poses: dict[str, Floats] = {}
    with open(folder / "tracks.csv", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if start <= (frame := int(row["frame"])) < stop and row["keypoint"] in names:
                track = poses.setdefault(row["instance"], np.full((stop, len(names), 2), np.nan))
                track[frame, names.index(row["keypoint"])] = float(row["x"]), float(row["y"])
    return list(poses.values())


def _pairs(folder: Path, start: int, stop: int) -> list[tuple[TrackSeries, Floats]]:
    """Each labelled animal, with the track that is most often on it."""
    labels, video = homolog.read_labels(folder / "train.csv"), str(folder / "video.mp4")
    later = set(labels.files()[LABELLED_IMAGES:])
    model = homolog.train(edits.remove_instances(labels, [k for k in labels.instances if k.image in later]))
    names, found = model.required_placer().names, model.track(video, start, stop)
    poses = ((n, {name: pose_array(each) for name, each in animals.items()}) for n, animals in found)
    project = Project(tracks={video: Tracks(names).with_frames(poses)})
    series = [series_of(project, video, track) for track in project.tracks[video].track_names]
    return [
        (max(series, key=lambda each: (_gaps(each.poses, truth) < each.size / 10).sum()), truth)
        for truth in _truth(folder, names, start, stop)
    ]


def _gaps(poses: Floats, truth: Floats) -> Floats:
    return np.asarray(np.linalg.norm(poses[..., :2] - truth, axis=-1))


def _row(pairs: list[tuple[TrackSeries, Floats]], smoothing: Smoothing) -> list[str]:
    errors, limits = [], []
    for series, truth in pairs:
        paths = [smoothed_path(series, k, smoothing) for k in range(truth.shape[1])]
        is_labelled = np.isfinite(truth[..., 0])
        errors.append(_gaps(np.stack(paths, axis=1), truth)[is_labelled])
        limits.append(np.full(is_labelled.sum(), np.nanmedian(sizes_of(truth)) / 20))
    error, limit = np.concatenate(errors), np.concatenate(limits)
    shares = np.isfinite(error).mean(), (error <= limit).mean(), (error > limit).mean()
    return [
        *(f"{100 * share:.1f}" for share in shares),
        f"{np.nanmedian(error):.2f}",
        f"{np.nanmean(error):.2f}",
    ]


def run(data: Path) -> list[Table]:
    rows = []
    for name, span in SPANS.items():
        pairs = _pairs(data / name, *span)
        rows += [[name, title, *_row(pairs, smoothing)] for title, smoothing in SETTINGS.items()]
    method = (
        f"Models from {LABELLED_IMAGES} labelled frames, on 46 and 200 other frames. Shares are of the "
        "labelled points; a right one is within 5% of the animal's usual diagonal."
    )
    return [
        Table("Smoothing", method, ["Set", "Tracks", "Given", "Right", "Wrong", "Median px", "Mean px"], rows)
    ]
