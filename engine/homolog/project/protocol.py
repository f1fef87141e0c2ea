"""The landmark protocol: a definition and an example for each landmark and curve."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from homolog.project.facts import LandmarkGuide
from homolog.project.records import Instance, Project
from homolog.project.study import set_guide
from homolog.project.teaching import is_withheld


def protocol_numbers(project: Project) -> dict[str, str]:
    """By name. Landmarks count from 1 in the order of every export, and curves from C1."""
    curves = {name: f"C{number}" for number, name in enumerate(project.curves, 1)}
    return {name: str(number) for number, name in enumerate(project.names, 1)} | curves


def guide_of(project: Project, name: str) -> LandmarkGuide:
    return project.guides.get(name) or LandmarkGuide()


def has_guides(project: Project, names: Iterable[str]) -> bool:
    return bool(project.guides) and any(guide_of(project, name) != LandmarkGuide() for name in names)


def protocol_of(project: Project) -> dict[str, LandmarkGuide]:
    """In order, without the guides that say nothing."""
    guides = {name: guide_of(project, name) for name in protocol_numbers(project)}
    return {name: guide for name, guide in guides.items() if guide != LandmarkGuide()}


def set_definition(project: Project, name: str, definition: str) -> Project:
    return set_guide(project, name, replace(guide_of(project, name), definition=definition.strip()))


def with_examples(project: Project, examples: Mapping[str, LandmarkGuide]) -> Project:
    """Take their pictures, and keep the definitions. A name that has gone meanwhile is passed over."""
    for name in (name for name in protocol_numbers(project) if name in examples):
        definition = guide_of(project, name).definition
        project = set_guide(project, name, replace(examples[name], definition=definition))
    return project


def with_protocol(project: Project, guides: Mapping[str, LandmarkGuide]) -> Project:
    """A model's protocol fills the gaps in the project's, even for landmarks that are yet to be suggested."""
    filled = dict(project.guides)
    for name, theirs in guides.items():
        ours = guide_of(project, name)
        filled[name] = replace(
            ours if ours.picture else theirs, definition=ours.definition or theirs.definition
        )
    return project if filled == project.guides else replace(project, guides=filled)


def is_marked(instance: Instance, name: str) -> bool:
    """Whether a person has put this landmark or curve where it can be seen."""
    return name in instance.curves or (name in instance.labels and instance.labels[name].visible)


def model_specimen(project: Project, name: str | None = None) -> Instance | None:
    """The fullest of those that show `name`, clicked rather than accepted. Never one of the blind check."""

    def merit(each: Instance) -> tuple[int, int]:
        clicked = sum(point.origin != "accepted" for point in each.labels.values())
        return len(each.labels) + len(each.curves), clicked

    usable = (each for each in project.instances.values() if each.is_labelled and not is_withheld(each))
    return max((each for each in usable if name is None or is_marked(each, name)), key=merit, default=None)
