"""Which of the default colours each landmark and curve has, so that it keeps it while others come and go."""

from dataclasses import replace
from itertools import count

from homolog.project.records import Project


def palette_places(project: Project) -> dict[str, int]:
    """Those without a stored place take the first free ones, in order."""
    names = dict.fromkeys([*project.names, *project.curves])
    taken = {project.palette[name] for name in names if name in project.palette}
    free = (place for place in count() if place not in taken)
    return {name: project.palette[name] if name in project.palette else next(free) for name in names}


def with_palette_of(before: Project, after: Project) -> Project:
    """`after`, with the colours that its names had. They are stored only if order would not give them."""
    now = palette_places(after)
    kept = {name: place for name, place in palette_places(before).items() if name in now}
    return after if kept.items() <= now.items() else replace(after, palette=kept)
