"""Edits to annotations."""

from dataclasses import replace

from homolog.errors import InputError
from homolog.project import edits
from homolog.project.facts import Annotation
from homolog.project.records import InstanceKey, Project
from homolog.project.rewriting import with_instances, without


def set_annotation(project: Project, key: InstanceKey, name: str, annotation: Annotation) -> Project:
    if not (name and annotation.parts and all(part and all(part) for part in annotation.parts)):
        raise InputError("An annotation needs a name, and at least one point in each of its parts.")
    instance = project.instances[key]
    annotations = {**instance.annotations, name: annotation}
    return with_instances(project, [replace(instance, annotations=annotations)])


def remove_annotation(project: Project, key: InstanceKey, name: str) -> Project:
    instance = project.instances[key]
    return with_instances(project, [replace(instance, annotations=without(instance.annotations, name))])


def make_annotation(project: Project, key: InstanceKey, name: str) -> Project:
    """Turn a label into an annotation of the same name, so that it links nothing."""
    instance = project.instances[key]
    if name in instance.annotations:
        raise InputError(f"{key.title} already has an annotation named “{name}”. Rename one of the two.")
    annotation = Annotation("points", (((instance.labels[name][:2],),),))
    return set_annotation(edits.remove_keypoint(project, key, name), key, name, annotation)
