"""Placements on images that the model had not seen, which are the only fair measure of it.

A run keeps its held-out placements in the model. So the window, the report and `evaluate` can measure a
model on the very images that it learned from, and agree with the figures that training gave.
"""

import hashlib
import os
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from homolog.arrays import Floats
from homolog.errors import ImageError
from homolog.images.video_folder import stored_in
from homolog.learning.progress import yielding
from homolog.model import Model
from homolog.project import Instance, InstanceKey, Project
from homolog.tasks.curves.doubt import TracedCurve
from homolog.tasks.placing import Evidence, Placer
from homolog.training.images import judged_instances
from homolog.training.placing_errors import PlacingErrors

UNKNOWN = "This model does not record what it learned from. Any such image flatters it."
_MARGIN = 0.25  # of an object's length, around it where its image holds others
_SAMPLED_BYTES = 2**14


def fingerprint(key: InstanceKey) -> str:
    """Knows an instance again after its folder has moved, and tells nothing of its name or place."""
    digest = hashlib.blake2b(key.title.encode(errors="replace"), digest_size=6)
    try:
        with open(stored_in(key.image), "rb") as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(size // 2)
            digest.update(b"%d:%b" % (size, file.read(_SAMPLED_BYTES)))
    except (OSError, ImageError, IndexError):
        return ""
    return digest.hexdigest()


@dataclass(frozen=True, eq=False)
class Unseen:
    """By fingerprint: the instances that taught the model, and their held-out (k, 2) points and curves."""

    taught: frozenset[str] = frozenset()
    placements: Mapping[str, list[Floats]] = field(default_factory=dict)
    curves: Mapping[str, list[TracedCurve]] = field(
        default_factory=dict
    )  # in the order of the tracer's names

    @classmethod
    def of(cls, taught: Iterable[Instance], placed: Iterable["Placed"]) -> "Unseen":
        placements: dict[str, list[Floats]] = {}
        for key, points, _ in placed:
            if points is not None:
                placements.setdefault(fingerprint(key), []).append(points)
        return cls(frozenset(fingerprint(each.key) for each in taught) - {""}, placements)

    def to_json(self) -> dict[str, Any]:
        placements = {
            mark: [[None if np.isnan(xy).any() else xy.tolist() for xy in points] for points in tries]
            for mark, tries in self.placements.items()
        }
        curves = {
            mark: [[each.points.tolist(), each.errors.tolist(), each.confidence] for each in traced]
            for mark, traced in self.curves.items()
        }
        return {"taught": sorted(self.taught), "placements": placements, "curves": curves}

    @classmethod
    def in_model(cls, model: Model) -> "Unseen":
        """Empty for a model that keeps none."""
        stored = model.report.get("unseen", {})
        placements = {
            mark: [np.array([xy or (np.nan, np.nan) for xy in points], float) for points in tries]
            for mark, tries in stored.get("placements", {}).items()
        }
        curves = {
            mark: [TracedCurve(np.array(points), np.array(errors), sure) for points, errors, sure in traced]
            for mark, traced in stored.get("curves", {}).items()
        }
        return cls(frozenset(stored.get("taught", ())), placements, curves)


class Placed(NamedTuple):
    key: InstanceKey
    points: Floats | None  # (k, 2); None if the image could not be read
    problem: str = ""


def instances_to_judge(project: Project, names: Sequence[str]) -> list[Instance]:
    """Those kept back for testing; failing those, all that have one of the names."""
    return judged_instances(project, lambda each: not each.labels.keys().isdisjoint(names))


def unseen_steps(
    placer: Placer, unseen: Unseen, project: Project, instances: Iterable[Instance]
) -> Iterator[Placed | None]:
    """Each instance's held-out placement, or else a new one. One that only taught is passed over."""
    for instance in instances:
        yield None
        mark = fingerprint(instance.key)
        if mark in unseen.placements:
            yield from (Placed(instance.key, points) for points in unseen.placements[mark])
        elif mark not in unseen.taught:
            try:
                evidence = yield from yielding(None, read_instance(placer, project, instance))
            except ImageError as error:
                yield Placed(instance.key, None, str(error))
            else:
                yield Placed(instance.key, evidence.solve().points.round(3))


def read_instance(placer: Placer, project: Project, instance: Instance) -> Generator[Any, None, Evidence]:
    """Look at the whole image or, where it holds several objects, around this one."""
    region = None
    if instance.labels and sum(key.image == instance.image for key in project.instances) > 1:
        low, high = instance.points().min(axis=0), instance.points().max(axis=0)
        room = max(_MARGIN * (high - low).max(), 8)
        region = (low[0] - room, low[1] - room, high[0] + room, high[1] + room)
    return (yield from placer.analyse_steps(instance.image, region))


def errors_of(project: Project, names: Sequence[str], placed: Iterable[Placed]) -> PlacingErrors:
    found = [each for each in placed if each.points is not None and each.key in project.instances]
    return PlacingErrors.of(
        project, [each.key for each in found], names, np.array([each.points for each in found])
    )
