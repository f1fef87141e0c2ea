"""Turning the links that a model showed into labels."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from homolog.errors import InputError
from homolog.project import Project, edits, suggestions
from homolog.project.provenance import accepted_point
from homolog.reports.links import Link, PairLinks


class KeptLinks(NamedTuple):
    project: Project
    number: int
    refusal: str  # why some link could not be made


def with_kept_links(
    project: Project, found: PairLinks, links: Iterable[Link], known: Collection[str], run: str
) -> KeptLinks:
    """Make labels of a model's links, and of the ends that it found itself. `known` are its landmarks."""
    bare = [side for side in (found.a, found.b) if not project.instances[side.key].labels]
    landmarks = set(known).intersection(project.names)
    # A landmark whose link is not kept waits as a suggestion, or it would count as absent.
    waiting = {
        side.key: {**project.instances[side.key].suggestions}
        | {name: point._replace(run=run) for name, point in side.labels.items() if name in landmarks}
        for side in bare
    }
    project = suggestions.note_unknown(suggestions.suggest(project, waiting), waiting, known)
    number, refusal = 0, ""
    for link in (each for each in links if each.name_b is not None):
        edited, given, made = project, [], []
        try:
            for side, name in ((found.a, link.name_a), (found.b, link.name_b or "")):
                if side.key in waiting:
                    made.append(name if name in landmarks else edits.new_tie_name(edited, side.key))
                    point = accepted_point(side.labels[name]._replace(run=run), project.observer)
                    edited = edits.set_label(edited, side.key, made[-1], point)
                else:
                    given.append(name)
            first, second = given + made
            project, number = edited if first == second else edits.link(edited, first, second), number + 1
        except InputError as error:
            refusal = str(error)
    return KeptLinks(project, number, refusal)
