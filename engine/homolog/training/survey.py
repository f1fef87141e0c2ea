"""What there is to train on."""

from typing import NamedTuple

from homolog.errors import TrainingError
from homolog.project import Project
from homolog.tasks.matching.selection import select
from homolog.tasks.placing import why_not_placeable
from homolog.training.images import Task, split_instances
from homolog.training.runs import labels_digest


class Supply(NamedTuple):
    text: str  # what a task has to learn from, or what it lacks
    is_enough: bool


class Survey(NamedTuple):
    digest: str
    supplies: dict[Task, Supply]


def survey(project: Project) -> Survey:
    return Survey(
        labels_digest(project), {"placing": _for_placing(project), "matching": _for_matching(project)}
    )


def _for_placing(project: Project) -> Supply:
    taught, tested = split_instances(project)
    if (reason := why_not_placeable(taught)) and not any(each.curves for each in taught):
        return Supply(reason, False)
    return _supply(
        len({each.image for each in taught}), "labelled image", len({each.image for each in tested})
    )


def _for_matching(project: Project) -> Supply:
    try:
        selection = select(project, {})
    except TrainingError as error:
        return Supply(str(error), False)
    return _supply(len(selection.train), "pair", len(selection.test))


def _supply(taught: int, noun: str, tested: int) -> Supply:
    return Supply(
        f"{taught:,} {noun}{'s' * (taught != 1)} to learn from{f', {tested:,} to test on' * bool(tested)}.",
        True,
    )
