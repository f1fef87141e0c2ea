"""Edits to annotations."""

from collections.abc import Mapping
from dataclasses import replace

from homolog.errors import InputError
from homolog.project import edits
from homolog.project.facts import Annotation
from homolog.project.records import InstanceKey, Project
from homolog.project.rewriting import with_instances


def add_annotations(project: Project, key: InstanceKey, added: Mapping[str, Annotation]) -> Project:
    if not all(
        name and each.parts and all(part and all(part) for part in each.parts) for name, each in added.items()
    ):
        raise InputError("An annotation needs a name, and at least one point in each of its parts.")
    instance = project.instances[key]
    return with_instances(project, [replace(instance, annotations={**instance.annotations, **added})])


def remove_annotations(project: Project, key: InstanceKey) -> Project:
    return with_instances(project, [replace(project.instances[key], annotations={})])


def make_annotation(project: Project, key: InstanceKey, name: str) -> Project:
    """Turn a label into an annotation of the same name, so that it links nothing."""
    instance = project.instances[key]
    if name in instance.annotations:
        raise InputError(f"{key.title} already has an annotation named “{name}”. Rename one of the two.")
    annotation = Annotation("points", (((instance.labels[name][:2],),),))
    return add_annotations(edits.remove_keypoint(project, key, name), key, {name: annotation})
