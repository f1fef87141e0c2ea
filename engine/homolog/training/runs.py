"""Keeping a run in the project."""

import hashlib
import uuid
from datetime import datetime

from homolog.errors import TrainingError
from homolog.model.file import to_bytes
from homolog.project import InstanceKey, Project, Run
from homolog.settings import Settings
from homolog.training.records import Progress
from homolog.training.stored_guesses import guesses_to_json


def labels_digest(project: Project) -> str:
    """Changes with the labels, curves, pairs and split, but not with suggestions or moved images.

    Stored runs hold theirs, so a further fact may count only where it differs from its default.
    """
    digest = hashlib.sha256()
    numbers: dict[InstanceKey, int] = {}
    learned = set[str]().union(*(each.labels for each in project.instances.values()))
    for key, instance in project.instances.items():
        if instance.labels:
            numbers[key] = len(numbers)
            names = sorted(instance.labels)
            digest.update(repr([(name, *map(float, instance.labels[name][:3])) for name in names]).encode())
        if instance.curves:
            digest.update(
                repr(sorted((name, each.points) for name, each in instance.curves.items())).encode()
            )
        if unlooked := instance.unlooked & learned:
            digest.update(repr(sorted(unlooked)).encode())
        if instance.is_labelled and (instance.specimen.excluded is not None or instance.specimen.blind_check):
            digest.update(b"withheld")
    for pair in project.pairs:
        if project.is_labelled(pair):
            digest.update(f"{numbers[pair.a]},{numbers[pair.b]},{pair.split};".encode())
    return digest.hexdigest()


def run_settings(run: Run) -> Settings:
    return Settings.from_json(run.settings)


def make_run(project: Project, progress: Progress, title: str) -> Run:
    """`project` is the one that was trained on, and `progress` the last record."""
    if progress.model is None:
        raise TrainingError("Training was stopped before it had a model. Train again and let it run longer.")
    settings, guesses = progress.model.settings, guesses_to_json(progress.model)
    return Run(
        id=uuid.uuid4().hex,
        title=title,
        created=datetime.now().astimezone().isoformat(timespec="seconds"),
        settings=settings.to_json(),
        curves=progress.curves,
        report=progress.report.to_json() | ({"guesses": guesses} if guesses else {}),
        labels_digest=labels_digest(project),
        model=to_bytes(progress.model),
        renamings=project.renamings,
    )
