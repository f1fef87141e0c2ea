"""The series that a project's images form."""

from dataclasses import replace

from homolog.project.records import ImageSeries, Project


def series_of_images(project: Project) -> ImageSeries | None:
    """The user's order and reference, with the images that were added since at its end."""
    if len(project.instances) < 2:
        return None
    chosen = project.series or ImageSeries((), next(iter(project.instances)))
    order = tuple(dict.fromkeys((*chosen.order, *project.instances)))
    return chosen if order == chosen.order else replace(chosen, order=order)
