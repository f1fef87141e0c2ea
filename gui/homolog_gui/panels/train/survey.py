"""What there is to train on."""

from typing import NamedTuple

from homolog.errors import TrainingError
from homolog.project import Project
from homolog.tasks.matching.selection import select
from homolog.tasks.placing import why_not_placeable
from homolog.training import labels_digest
from homolog.training.images import Task, split_instances
from homolog_gui.widgets.parts import count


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
        count(len({each.image for each in taught}), "labelled image"), len({each.image for each in tested})
    )


def _for_matching(project: Project) -> Supply:
    try:
        selection = select(project, {})
    except TrainingError as error:
        return Supply(str(error), False)
    return _supply(count(len(selection.train), "pair"), len(selection.test))


def _supply(taught: str, tested: int) -> Supply:
    return Supply(f"{taught} to learn from{f', {tested:,} to test on' * bool(tested)}.", True)
