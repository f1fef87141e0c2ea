"""An animal seen from above is a second example in the mirror, with left and right exchanged."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from homolog.arrays import Ints
from homolog.features.dense import Positions
from homolog.geometry.fits import fit_similarity
from homolog.geometry.positions import centroid_size
from homolog.tasks.placing.examples import Example

FEWEST_PAIRS = 2
ASYMMETRY = 0.3  # of the shape's radius: the most by which it may miss its own reflection
_SIDES = {"left": "right", "Left": "Right", "LEFT": "RIGHT", "L": "R", "l": "r"}
_SIDE = re.compile(r"left|Left|LEFT|L|(?<![A-Za-z])l(?![a-z])")
_SIDED = re.compile(
    r"(?<![a-z])(?i:left|right)|Left|Right|(?<![A-Za-z])[lrLR](?![A-Za-z0-9])|(?<=[a-z])[LR]$"
)


def one_sided(names: Sequence[str]) -> Ints:
    """The keypoints named for the left or the right, and have no opposite. One alone may be chance."""
    paired = named_pairs(names)
    rows = [row for row, name in enumerate(names) if _SIDED.search(name) and row not in paired]
    return np.array(rows if len(rows) >= FEWEST_PAIRS else [], int)


def named_pairs(names: Sequence[str]) -> Ints:
    """(pairs, 2) keypoints, left and right, by names such as "left wing", "wingL" and "l_ear"."""
    rows, pairs = {name: row for row, name in enumerate(names)}, list[tuple[int, int]]()
    for row, name in enumerate(names):
        spellings = (name[: m.start()] + _SIDES[m[0]] + name[m.end() :] for m in _SIDE.finditer(name))
        other = next((rows[each] for each in spellings if each in rows), None)
        if other is not None and not any(row in pair or other in pair for pair in pairs):
            pairs.append((row, other))
    return np.array(pairs, int).reshape(-1, 2)


def opposites(names: Sequence[str], mean: Positions) -> Ints | None:
    """For each keypoint, the one on the other side or itself. None unless the shape is symmetric.

    Names propose the pairs, since layout alone cannot tell a face from a car seen from the side. The layout
    must then agree, which that of an animal in profile does not.
    """
    pairs, others = named_pairs(names), np.arange(len(names))
    if len(pairs) < FEWEST_PAIRS:
        return None
    others[pairs] = pairs[:, ::-1]
    reflected, unturned = (
        np.linalg.norm(fit_similarity(source, mean[others], keep_size=True).apply(source) - mean[others])
        for source in (mean.conj(), mean)
    )
    return others if reflected < min(ASYMMETRY * centroid_size(mean), unturned / 2) else None


def mirror_images(
    examples: Sequence[Example], shapes: Positions, names: Sequence[str], mean: Positions, most: int
) -> tuple[list[Example], Positions]:
    """Each example as seen in the mirror, and its (keypoints,) shape in the object's frame. Often none."""
    others = opposites(names, mean) if len(examples) <= most else None
    if others is None:
        return [], shapes[:0]
    # The axis of symmetry is the same in every example, so each pose is reflected about the mean shape's.
    reflection = fit_similarity(-mean.conj(), mean[others], keep_size=True)
    twins = []
    for example in examples:
        centre, ahead = example.pose.to_image(reflection.apply(np.array([0j, 1]))).tolist()
        turn = (centre - ahead) if example.pose.mirrored else (ahead - centre)
        pose = example.pose._replace(centre=centre, turn=turn, mirrored=not example.pose.mirrored)
        undecided = tuple(sorted(others[list(example.undecided)].tolist()))
        twins.append(replace(example, pose=pose, targets=example.targets[others], undecided=undecided))
    return twins, np.array(
        [twin.pose.to_object(shape[others]) for twin, shape in zip(twins, shapes, strict=True)]
    )
