"""Which of a project's pairs and instances a run can use."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from homolog.errors import ImageError, TrainingError
from homolog.geometry.positions import as_points
from homolog.images.loading import image_size
from homolog.project import Instance, Pair, Project
from homolog.project.pairing import automatic_pairs
from homolog.project.positions import positions_of
from homolog.project.teaching import teaching_part

PAIRED_BY_NAME = "No training pair was labelled, so images that share keypoint names were paired."
_NAMED_AT_MOST = 20


@dataclass(frozen=True)
class Selection:
    train: tuple[Pair, ...]
    test: tuple[Pair, ...]
    instances: tuple[Instance, ...]  # the labelled ones that are not kept back for testing
    skipped: tuple[str, ...]
    notes: tuple[str, ...]
    is_leaky: bool  # whether an image is in both a training and a test pair


def unreadable_images(project: Project) -> Generator[None, None, dict[str, str]]:
    """The labelled images whose header cannot be read, with the reasons."""
    reasons = {}
    instances = teaching_part(project).instances.values()
    for index, image in enumerate(dict.fromkeys(each.image for each in instances if each.labels)):
        if index % 20 == 0:
            yield
        try:
            image_size(image)
        except ImageError as error:
            reasons[image] = str(error)
    return reasons


def select(project: Project, unreadable: Mapping[str, str]) -> Selection:
    """Raises TrainingError, or the first ImageError, if that leaves nothing to train on."""
    project = teaching_part(project)
    labelled = [pair for pair in project.pairs if project.is_labelled(pair)]
    test = [pair for pair in labelled if pair.split == "test"]
    train = [pair for pair in labelled if pair.split == "train"]
    kept_back = {key.image for pair in test for key in (pair.a, pair.b)}
    shared = kept_back & {key.image for pair in train for key in (pair.a, pair.b)}
    instances = [
        each for each in project.instances.values() if each.labels and each.image not in kept_back - shared
    ]
    notes = []
    if not train:
        unfinished = {key for pair in project.pairs if pair.unfinished for key in (pair.a, pair.b)}
        train = list(
            automatic_pairs(Project({each.key: each for each in instances if each.key not in unfinished}))
        )
        notes.append(PAIRED_BY_NAME)
    if not train:
        raise TrainingError(_what_is_missing(project, test))
    if shared:
        notes.append(
            f"Images in both training and test pairs: {len(shared)}. That flatters the test accuracy."
        )

    train, test = (
        [pair for pair in pairs if pair.a.image not in unreadable and pair.b.image not in unreadable]
        for pairs in (train, test)
    )
    if not train:
        raise ImageError(f"No labelled pair has both its images. {next(iter(unreadable.values()))}")
    skipped = list(unreadable.values())
    if any(thin := [_too_thin(project, pair) for pair in train]) and not all(thin):
        skipped += [
            f"{pair.a.title} and {pair.b.title}: {reason}."
            for pair, reason in zip(train, thin, strict=True)
            if reason
        ]
        train = [pair for pair, reason in zip(train, thin, strict=True) if not reason]
    if to_do := len(project.pairs) - len(labelled):
        notes.append(f"Pairs still to do, and so left out: {to_do}.")
    if len(skipped) > _NAMED_AT_MOST:
        skipped[_NAMED_AT_MOST:] = [f"And {len(skipped) - _NAMED_AT_MOST} more."]
    readable = tuple(each for each in instances if each.image not in unreadable)
    return Selection(tuple(train), tuple(test), readable, tuple(skipped), tuple(notes), bool(shared))


def _too_thin(project: Project, pair: Pair) -> str:
    """Why the pair's links fix no rotation, if they don't."""
    links = project.links(pair)
    if len(links) < 2:
        return "it has only one link"
    for key in (pair.a, pair.b):
        if np.ptp(as_points(positions_of(project.instances[key].labels, links)), axis=0).max() < 1:
            return "its linked points are all in one place"
    return ""


def _what_is_missing(project: Project, test: Sequence[Pair]) -> str:
    if test:
        return "Every labelled pair is a test pair. Mark at least one as a training pair, or label one more."
    if any(pair.unfinished for pair in project.pairs):
        return "There is no labelled pair to train on. Finish one and clear its to-do mark, then train again."
    return (
        "There is no labelled pair to train on; one is enough. Link keypoints between two images, "
        "or give two images keypoints with the same names, then train again."
    )
