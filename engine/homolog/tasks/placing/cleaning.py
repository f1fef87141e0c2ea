"""The run's own copy of the labels, without plain mistakes: among a few images, one bends the whole shape."""

from collections.abc import Generator, Sequence
from dataclasses import replace

import numpy as np

from homolog.geometry.fits import fit_robust_similarity
from homolog.geometry.positions import median_of_known
from homolog.learning.progress import yielding
from homolog.project import Instance, Project
from homolog.project.positions import shapes_of
from homolog.tasks.label_check import check_steps
from homolog.tasks.placing.alignment import extent
from homolog.tasks.placing.training_recipe import LabelRecipe

_MOST_CHECKED = 2_000  # labels; among more, a swap does little harm and takes longer to find
FEWEST = 6  # images, and keypoints on each, among which a stray can be told


def without_strays(
    instances: Sequence[Instance], names: Sequence[str], recipe: LabelRecipe
) -> tuple[list[Instance], list[str]]:
    """The instances without labels that lie nowhere near their place, if there are many; and a note."""
    shapes = shapes_of(instances, names)
    known = np.isfinite(shapes)
    if len(shapes) < FEWEST or known.sum(axis=1).min() < FEWEST:
        return list(instances), []
    usual = shapes[known.sum(axis=1).argmax()]
    for _ in range(4):
        hands = [fit_robust_similarity(usual, each, rounds=10).undo(each) for each in (shapes, shapes.conj())]
        plain, flipped = (median_of_known(np.abs(each - usual)) for each in hands)
        aligned = np.where((flipped < plain / 2)[:, None], hands[1], hands[0])
        usual = median_of_known(aligned.real.T) + 1j * median_of_known(aligned.imag.T)
    off = np.abs(aligned - usual)
    strays = off > np.maximum(
        recipe.stray_distance * extent(usual), recipe.stray_factor * median_of_known(off.T)
    )
    if strays.sum() < recipe.littered * known.sum():
        return list(instances), []
    kept = []
    for instance, row in zip(instances, strays, strict=True):
        dropped = {name for name, stray in zip(names, row, strict=True) if stray}
        kept.append(
            replace(instance, labels={n: at for n, at in instance.labels.items() if n not in dropped})
        )
    return kept, [
        f"{strays.sum()} labels lie far from where the other images have them, so placing left them out. "
        "Your labels are unchanged; Check my labels can find them."
    ]


def unswapped(
    instances: Sequence[Instance], recipe: LabelRecipe
) -> Generator[float, None, tuple[list[Instance], list[str]]]:
    """The instances with evident swaps undone, and a note for each."""
    if not recipe.unswaps or sum(len(each.labels) for each in instances) > _MOST_CHECKED:
        return list(instances), []
    mended, notes = {each.key: each for each in instances}, []
    for finding in (yield from yielding(0.0, check_steps(Project(dict(mended))))):
        if finding.kind == "swap" and finding.pair is None:
            instance, (first, second) = mended[finding.key], finding.names
            exchanged = {first: instance.labels[second], second: instance.labels[first]}
            mended[finding.key] = replace(instance, labels={**instance.labels, **exchanged})
            notes.append(
                f"On {finding.key.title}, “{first}” and “{second}” look swapped, so placing learned them "
                "the other way round. Your labels are unchanged; Check my labels can mend them."
            )
    return list(mended.values()), notes
