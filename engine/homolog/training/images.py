"""Which task a project is for, and which of its labelled instances teach or test placing."""

from collections.abc import Callable
from typing import Literal

from homolog.project import Instance, Project
from homolog.project.teaching import teaching_part

Task = Literal["placing", "matching"]


def leading_task(project: Project) -> Task:
    """Placing for specimens and video, which need no pairs; matching where the job is pairs."""
    is_pairs = project.workflow == "pairs" if project.workflow else bool(project.pairs)
    return "matching" if is_pairs else "placing"


def tasks_in_order(project: Project) -> tuple[Task, Task]:
    return ("placing", "matching") if leading_task(project) == "placing" else ("matching", "placing")


def split_instances(project: Project) -> tuple[list[Instance], list[Instance]]:
    """The labelled instances to learn from, and those whose images are only in test pairs."""
    project = teaching_part(project)
    images: dict[str, set[str]] = {"train": set(), "test": set()}
    for pair in filter(project.is_labelled, project.pairs):
        images[pair.split].update((pair.a.image, pair.b.image))
    kept_back = images["test"] - images["train"]
    labelled = [each for each in project.instances.values() if each.is_labelled]
    return (
        [each for each in labelled if each.image not in kept_back],
        [each for each in labelled if each.image in kept_back],
    )


def judged_instances(project: Project, can_judge: Callable[[Instance], bool]) -> list[Instance]:
    """Those kept back for testing; failing those, the others."""
    taught, tested = (list(filter(can_judge, part)) for part in split_instances(project))
    return tested or taught
