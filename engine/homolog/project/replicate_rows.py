"""Each labelling as an instance of its own, with its factors as columns: the form that statistics wants."""

from collections.abc import Sequence
from dataclasses import replace

from homolog.errors import InputError
from homolog.project.blind_check import BY_MODEL
from homolog.project.facts import SpecimenFacts
from homolog.project.observers import Labelling, finished_labellings
from homolog.project.predictions import with_suggestions
from homolog.project.records import Instance, InstanceKey, Project
from homolog.project.replicates import labellings
from homolog.project.sampling import is_by_hand

FACTORS = ("specimen", "replicate", "observer", "labelling")


def as_replicates(project: Project, ids: Sequence[str]) -> Project:
    """Of the specimens that have two labellings or more. `ids` has one for each of the project's instances.

    A curve stays only if every labelling has it.
    """
    rows = []
    merged = with_suggestions(project).instances.values()
    for instance, whole, name in zip(project.instances.values(), merged, ids, strict=True):
        is_automatic = whole.labels and not is_by_hand(instance)  # then it is the model's side of the check
        own = [each for each in finished_labellings(whole) if not (is_automatic and each.name == BY_MODEL)]
        if len(own) > 1:
            rows += [_row(whole, name, number, each) for number, each in enumerate(own, 1)]
    if not rows:
        raise InputError("No specimen has been placed twice. Place some again, or import a colleague's file.")
    curves = {name: each for name, each in project.curves.items() if all(name in row.curves for row in rows)}
    instances = {row.key: replace(row, curves={name: row.curves[name] for name in curves}) for row in rows}
    return Project(instances, names=project.names, sizes=project.sizes, scales=project.scales, curves=curves)


def _row(instance: Instance, specimen: str, number: int, labelling: Labelling) -> Instance:
    values = specimen, str(number), labelling.observer, "in use" if labelling.in_use else labelling.name
    others = {
        f"{title} (specimen table)" if title in FACTORS else title: cell
        for title, cell in instance.specimen.columns.items()
    }
    return Instance(
        InstanceKey(instance.image, f"{instance.key.name}_{number}".lstrip("_")),
        labelling.points,
        notes=instance.notes,
        curves=labellings(instance)[labelling.name].curves,
        specimen=SpecimenFacts(f"{specimen}_{number}", dict(zip(FACTORS, values, strict=True)) | others),
    )
