"""The one rule for which instances may teach a model or measure it in training."""

from homolog.project.records import Instance, Project
from homolog.project.rewriting import with_only


def is_withheld(instance: Instance) -> bool:
    return instance.specimen.blind_check or instance.specimen.excluded is not None


def withheld_images(project: Project) -> set[str]:
    """Those that a model may not guess at and then learn from, as its guess could be the withheld object."""
    return {each.image for each in project.instances.values() if is_withheld(each)}


def teaching_part(project: Project) -> Project:
    """Without the excluded specimens, the images of the blind check, and the pairs of either.

    The check takes its whole image along, since the others in it would show the model its pixels.
    """
    withheld = [each for each in project.instances.values() if is_withheld(each)]
    if not withheld:
        return project
    blind = {each.image for each in withheld if each.specimen.blind_check}
    instances = project.instances.items()
    return with_only(
        project, {key: each for key, each in instances if not (is_withheld(each) or key.image in blind)}
    )
