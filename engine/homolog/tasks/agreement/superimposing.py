"""Brings all the labellings of some specimens into one frame."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from homolog.arrays import Bools, Complex, Ints
from homolog.errors import InputError
from homolog.geometry.positions import centroid_size
from homolog.tasks.shapes.analysis import flipped, mirror_images, superimposed
from homolog.tasks.shapes.specimens import FEWEST_POINTS, FEWEST_SPECIMENS


class Superimposed(NamedTuple):
    rows: Bools  # the labellings that could be used
    columns: Bools  # and the landmarks
    mirrored: Bools  # of all labellings: whether it was reflected
    mean: Complex
    aligned: Complex  # (rows, columns), at unit centroid size
    notes: list[str]


def listed(titles: Sequence[str], most: int = 3) -> str:
    """Such as "a, b, c and 7 more"."""
    shown = [*titles[:most], f"{len(titles) - most:,} more"] if titles[most:] else list(titles)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def superimpose_labellings(
    shapes: Complex, specimens: Ints, titles: Sequence[str], names: Sequence[str], *, reflect: bool
) -> Superimposed:
    """`shapes` is (labellings, names), and `specimens` gives each one's place in `titles`.

    Nothing is estimated, as a point that was estimated on both sides would agree with itself. So a labelling
    that lacks a point is left out, or else the landmark, where that would cost half of the specimens.
    """
    known, columns = np.isfinite(shapes), np.ones(len(names), bool)
    while True:
        rows = _repeated(np.asarray(known[:, columns].all(axis=1)), specimens)
        if (
            len(set(specimens[rows])) >= max(FEWEST_SPECIMENS, len(titles) / 2)
            or columns.sum() <= FEWEST_POINTS
        ):
            break
        columns[np.where(columns, known.sum(axis=0), np.inf).argmin()] = False
    shapes = shapes[:, columns]
    rows[rows] = centroid_size(shapes[rows]) > 1e-9
    rows = _repeated(rows, specimens)
    kept = set(specimens[rows].tolist())
    if len(kept) < FEWEST_SPECIMENS:
        raise InputError(
            "Shapes need three specimens on which both sides have the same three landmarks or more, "
            f"and there {'is' if len(kept) == 1 else 'are'} {len(kept) or 'none'}."
        )
    notes = []
    if rare := [f"“{name}”" for name, is_in in zip(names, columns, strict=True) if not is_in]:
        notes.append(f"Left out of the shapes, as many specimens lack them: {listed(rare)}.")
    if lacking := [title for number, title in enumerate(titles) if number not in kept]:
        notes.append(f"Left out of the shapes, as points are missing or coincide: {listed(lacking)}.")
    # A specimen is reflected as a whole, so that a side which got it the wrong way round still disagrees.
    numbers, firsts = np.unique(specimens[rows], return_index=True)
    other_hand = numbers[mirror_images(shapes[rows][firsts], clearly=True)]
    if odd := listed([titles[number] for number in other_hand]):
        notes.append(
            f"Mirror images of the others were reflected: {odd}."
            if reflect
            else f"Mirror images of the others, which flatter repeatability unless they are reflected: {odd}."
        )
    mirrored = np.isin(specimens, other_hand) & reflect
    mean, aligned = superimposed(flipped(shapes, mirrored)[rows])
    return Superimposed(rows, columns, mirrored, mean, aligned, notes)


def _repeated(rows: Bools, specimens: Ints) -> Bools:
    """Those of the rows whose specimen has two or more among them."""
    return np.asarray(rows & (np.bincount(specimens, rows)[specimens] >= 2))
