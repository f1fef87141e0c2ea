"""From a batch's outcomes to a label file."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from homolog.arrays import Floats
from homolog.batch.pieces import Found, Outcome
from homolog.formats.common.poses import InstancePoints
from homolog.formats.tables.plain import write_table
from homolog.formats.writing import PROJECT_FORMAT, format_key, write_labels
from homolog.learning.progress import finish
from homolog.model import Model
from homolog.project import (
    Curve,
    CurveDefinition,
    Instance,
    InstanceKey,
    Keypoint,
    Project,
    Smoothing,
    Tracks,
    frame_key,
)
from homolog.project.positions import pose_rows
from homolog.project.smoothing import with_smoothed_tracks


def write_outcomes(
    outcomes: Iterable[Outcome],
    videos: Container[str],
    model: Model,
    output: str,
    format: str | None,
    extras: Sequence[str],
    smoothing: Smoothing | None = None,
) -> list[str]:
    """Write the predictions, and say what the format left out.

    The plain table is streamed, with the optional columns `extras`. Other formats, and smoothed tracks,
    are assembled in memory.
    """
    if (key := format_key(output, format)) != "csv" or smoothing:
        project = _project(outcomes, videos, model)
        if smoothing:
            # Frames without an animal were searched too, and are the gaps to fill.
            whole = {
                video: replace(t, searched=((0, t.stop),)) for video, t in project.tracks.items() if t.stop
            }
            project = replace(project, tracks=whole, smoothing=smoothing, smooths_exports=True)
            if key != PROJECT_FORMAT:  # which keeps the raw predictions, and smooths them on export
                project = finish(with_smoothed_tracks(project, smoothing))
        return write_labels(project, output, format, predictions=True)
    poses = (
        InstancePoints(_key(each.path, found), _points(found)) for each in outcomes for found in each.objects
    )
    write_table(output, poses, extras)
    return ["Left out: the curves. Write them with --to curves, or as TPS."] if model.tracer else []


def _project(outcomes: Iterable[Outcome], videos: Container[str], model: Model) -> Project:
    names = model.placer.names if model.placer else ()
    instances: dict[InstanceKey, Instance] = {}
    tracks: dict[str, Tracks] = {}
    for path, _, objects, *_ in outcomes:
        if path in videos:
            first = InstanceKey(frame_key(path, 0))
            instances[first] = Instance(first)
            tracks[path] = tracks.get(path, Tracks(names)).with_frames(_frames(objects, names))
            continue
        for found in objects or [Found(None, "", [], {})]:
            curves = {name: Curve(tuple((x, y) for x, y in line)) for name, line in found.curves.items()}
            for name, confidence, errors in found.curve_doubts:
                curves[name] = replace(curves[name], confidence=confidence, errors=tuple(errors))
            key = _key(path, found)
            instances[key] = Instance(key, suggestions=_points(found), suggested_curves=curves)
    project = Project(instances, names=names, tracks=tracks, guides=model.guides)
    if tracer := model.tracer:
        closed = zip(tracer.names, tracer.closed.tolist(), strict=True)
        project = replace(project, curves={name: CurveDefinition(is_closed) for name, is_closed in closed})
    return project


def _frames(objects: Iterable[Found], names: Sequence[str]) -> Iterator[tuple[int, Mapping[str, Floats]]]:
    frames: dict[int, dict[str, Floats]] = {}
    for found in objects:
        frames.setdefault(found.frame or 0, {})[found.instance] = pose_rows(_points(found), names)
    yield from frames.items()


def _key(path: str, found: Found) -> InstanceKey:
    return InstanceKey(path if found.frame is None else frame_key(path, found.frame), found.instance)


def _points(found: Found) -> dict[str, Keypoint]:
    return {name: Keypoint(x, y, True, confidence) for name, x, y, confidence in found.points}
