"""One pair's links as rows: what the link table, the pictures and the CSV file all show."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import dist
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from homolog.arrays import Floats, Ints
from homolog.formats.spreadsheet import write_csv
from homolog.geometry.positions import as_points
from homolog.project import Instance, Keypoint, Pair
from homolog.project.positions import positions_of

if TYPE_CHECKING:
    from homolog.model import Matches

Verdict = Literal["right", "wrong", "missed", "unmatched", "predicted", "labelled"]
"""A point with no link is "missed" if the labels give it a partner. "predicted" has no labels to judge by."""

COLUMNS = (
    *("image_a", "image_b", "keypoint_a", "keypoint_b", "x_a", "y_a", "x_b", "y_b"),
    *("confidence", "verdict", "error_px", "instance_a", "instance_b"),
)


class Link(NamedTuple):
    name_a: str
    name_b: str | None
    verdict: Verdict
    confidence: float | None
    error: float | None  # in B's pixels: to the labelled partner, or to the other labels' affine map


@dataclass(frozen=True, eq=False)
class PairLinks:
    a: Instance
    b: Instance
    links: tuple[Link, ...]

    def ends(self) -> tuple[Floats, Floats]:
        """The (n, 2) positions in A and in B of the points that have a partner."""
        joined = [(a, b) for a, b, *_ in self.links if b is not None]
        here = positions_of(self.a.labels, [a for a, _ in joined])
        there = positions_of(self.b.labels, [b for _, b in joined])
        return as_points(here), as_points(there)

    def count(self, *verdicts: Verdict) -> int:
        return sum(link.verdict in verdicts for link in self.links)


def predicted_links(a: Instance, b: Instance, matches: "Matches", *, judge: bool = True) -> PairLinks:
    """A row for each point of A, judged against the labels if the two sides share a name.

    On a side without labels, the points that the model found stand in for them.
    """
    shared = a.labels.keys() & b.labels.keys() if judge else set()
    a, b = _with_found_points(a, b, matches)
    names_b = list(b.labels)
    links = []
    for name, index, confidence in zip(a.labels, matches.partner, matches.confidence.tolist(), strict=True):
        if index < 0:
            links.append(Link(name, None, "missed" if name in shared else "unmatched", confidence, None))
            continue
        partner = names_b[index]
        verdict: Verdict = "predicted" if not shared else "right" if partner == name else "wrong"
        error = dist(b.labels[partner][:2], b.labels[name][:2]) if name in shared else None
        links.append(Link(name, partner, verdict, confidence, error))
    return PairLinks(a, b, tuple(links))


def _with_found_points(a: Instance, b: Instance, matches: "Matches") -> tuple[Instance, Instance]:
    """A point that is no landmark takes its partner's name. Each has the confidence of its link."""
    rows = np.flatnonzero(matches.partner >= 0)
    in_b, sure = matches.partner[rows], matches.confidence[rows]
    if not a.labels:
        names = (
            [given[each] for each in in_b] if (given := list(b.labels)) else [f"p{each + 1}" for each in rows]
        )
        a = _holding(a, matches.names_a or names, matches.points_a, rows, sure)
    if not b.labels:
        given = list(a.labels)
        names = [given[each] for each in rows[in_b.argsort()]]
        b = _holding(b, matches.names_b or names, matches.points_b, in_b, sure)
    return a, b


def _holding(side: Instance, names: Sequence[str], points: Floats, linked: Ints, sure: Floats) -> Instance:
    confidence = dict(zip(linked.tolist(), sure.tolist(), strict=True))
    found = (Keypoint(x, y, confidence=confidence.get(row)) for row, (x, y) in enumerate(points.tolist()))
    return replace(side, labels=dict(zip(names, found, strict=True))) if len(points) else side


def labelled_links(a: Instance, b: Instance) -> PairLinks:
    """The user's own links. From the fifth, each has its residual: an affine map uses up three."""
    pair = PairLinks(
        a, b, tuple(Link(name, name, "labelled", None, None) for name in a.labels if name in b.labels)
    )
    if len(pair.links) < 5:
        return pair
    residuals = _affine_residuals(*pair.ends()).tolist()
    return PairLinks(
        a, b, tuple(link._replace(error=r) for link, r in zip(pair.links, residuals, strict=True))
    )


def _affine_residuals(a: Floats, b: Floats) -> Floats:
    """How far each point of `b` is from where the affine map fitted to all the other links puts it."""
    design = np.column_stack([a - a.mean(axis=0), np.ones(len(a))])
    inverse = np.linalg.pinv(design)
    leverage = np.einsum("ij,ji->i", design, inverse)
    return np.linalg.norm(b - design @ (inverse @ b), axis=1) / np.maximum(1 - leverage, 1e-6)


def pair_title(pair: Pair) -> str:
    return f"{pair.a.title} → {pair.b.title}"


def pose_sentence(matches: "Matches") -> str:
    if matches.lost:
        return "This pair looks unlike those that the model learned from. Do not trust its links."
    degrees = round(matches.rotation)
    direction = "" if not degrees else " clockwise" if degrees > 0 else " anticlockwise"
    turn = f"turned {abs(degrees)}°{direction}"
    return f"A is {'mirrored, ' * matches.mirrored}{turn} and scaled by {matches.scale:.2f}."


def write_links(path: str | os.PathLike[str], pairs: Iterable[PairLinks]) -> None:
    write_csv(path, link_rows(pairs, Path(path).absolute().parent))


def link_rows(pairs: Iterable[PairLinks], folder: Path) -> Iterator[tuple[object, ...]]:
    """The header and the rows of the links file. Images in or below `folder` get relative paths."""
    yield COLUMNS
    for pair in pairs:
        paths = (Path(pair.a.image), Path(pair.b.image))
        images = [
            (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix() for path in paths
        ]
        for link in pair.links:
            start = pair.a.labels[link.name_a][:2]
            end = (None, None) if link.name_b is None else pair.b.labels[link.name_b][:2]
            confidence, error = (None if value is None else round(value, 4) for value in link[3:])
            instances = pair.a.key.name, pair.b.key.name
            yield (
                *images,
                link.name_a,
                link.name_b,
                *start,
                *end,
                confidence,
                link.verdict,
                error,
                *instances,
            )
