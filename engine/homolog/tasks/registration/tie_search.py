"""Finding tie points for the pairs of a project, guided by the links that each has."""

from collections.abc import Generator, Sequence
from typing import NamedTuple, TypeAlias

from homolog.errors import HomologError
from homolog.geometry.positions import as_points
from homolog.learning.progress import between
from homolog.project import InstanceKey, Keypoint, Project
from homolog.project.positions import positions_of
from homolog.project.ties import suggested_ties
from homolog.tasks.registration.alignment import Links
from homolog.tasks.registration.registration import REPEATING, Scorer, register_steps
from homolog.tasks.registration.series_search import ENOUGH_LINKS
from homolog.tasks.registration.ties import Ties

Sides: TypeAlias = tuple[InstanceKey, ...]
NOT_ALIGNED = (
    "These two images could not be aligned. If they do show the same thing, link three points and try again."
)


class FoundTies(NamedTuple):
    sides: Sides
    ends: Sequence[tuple[Keypoint, Keypoint]]  # as `suggest_ties` takes them
    line: str  # about the search, or why it found nothing
    channel: str | None = None  # that they were found in, if both images call it the same


def pairs_without_ties(project: Project) -> list[Sides]:
    """Those with no suggested tie points, and too few links to be done."""
    pairs = [(pair.a, pair.b) for pair in project.pairs if len(project.links(pair)) < ENOUGH_LINKS]
    return [sides for sides in pairs if not suggested_ties(project, sides)]


def given_links(project: Project, sides: Sides) -> Links:
    a, b = (project.instances[key] for key in sides)
    names = [name for name in a.labels if name in b.labels]
    return Links(as_points(positions_of(a.labels, names)), as_points(positions_of(b.labels, names)))


def suggested_ends(ties: Ties) -> list[tuple[Keypoint, Keypoint]]:
    rows = zip(*(each.round(3).tolist() for each in ties), strict=True)
    return [
        (Keypoint(xa, ya, confidence=sure), Keypoint(xb, yb, confidence=sure))
        for (xa, ya), (xb, yb), sure in rows
    ]


def find_ties_steps(
    project: Project, sides: Sides, model: Scorer | None, channel: str | None = None
) -> Generator[float, None, FoundTies]:
    links = given_links(project, sides)
    steps = register_steps(sides[0].image, sides[1].image, links, model=model, channel=channel)
    try:
        found = yield from between(0.0, 0.9, steps)
        ends = suggested_ends(found.ties)
    except HomologError as error:
        return FoundTies(sides, (), str(error))
    if not found.aligned:
        return FoundTies(
            sides,
            (),
            "No more matches could be trusted. Your own links still align the pair."
            if len(links.a) > 2
            else NOT_ALIGNED
            if found.reason != REPEATING
            else f"{REPEATING} Link two points and try again.",
        )
    if not ends:
        return FoundTies(sides, (), "The images agree, but no further point is sure enough to suggest.")
    remarks = ["One image is a mirror image of the other."] * found.mirrored
    remarks += [f"They were found in {name}." for name in found.channels[:1] if name]
    remarks += ["Your model scored the matches."] * (model is not None)
    here, there = found.channels
    return FoundTies(sides, ends, " ".join(remarks), here if here == there else None)


def find_all_ties_steps(
    project: Project, pairs: Sequence[Sides], model: Scorer | None, channel: str | None = None
) -> Generator[FoundTies | float, None, None]:
    for index, sides in enumerate(pairs):
        yield (
            yield from between(
                index / len(pairs), (index + 1) / len(pairs), find_ties_steps(project, sides, model, channel)
            )
        )
