"""Two label files side by side: which of their images, instances and names belong together."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from homolog.errors import InputError
from homolog.geometry.positions import median_of_known
from homolog.project import Instance, Project, file_of, image_title, split_frame
from homolog.project.positions import shapes_of
from homolog.project.predictions import with_suggestions, with_tracks_as_suggestions
from homolog.tasks.agreement.figures import LabelAgreement, Twice, agreement_of
from homolog.tasks.agreement.superimposing import listed
from homolog.tasks.shapes.specimens import FEWEST_POINTS, FEWEST_SPECIMENS

_Images = Mapping[str, Sequence[Instance]]


class Unshared(NamedTuple):
    """What only one side has."""

    images: list[str]
    instances: list[str]  # on images that both have
    names: list[str]


class FileAgreement(NamedTuple):
    agreement: LabelAgreement
    only: tuple[Unshared, ...]  # of A and of B
    excluded: list[str]  # in either side's specimen table


def compare_projects(
    a: Project, b: Project, titles: tuple[str, str] = ("A", "B"), *, reflect: bool = False
) -> FileAgreement:
    """Their labels, and their predictions wherever they have no label."""
    ours, theirs = _labelled_images(a), _labelled_images(b)
    partners, used = _same_images(ours, theirs), (_used_names(a, ours), _used_names(b, theirs))
    names = [name for name in used[0] if name in used[1]]
    count = sum(min(len(ours[mine]), len(theirs[other])) for mine, other in partners.items())
    _require(
        count, FEWEST_SPECIMENS, "specimens", titles, [list(map(image_title, e)) for e in (ours, theirs)]
    )
    _require(len(names), FEWEST_POINTS, "landmark names", titles, [[f"“{n}”" for n in each] for each in used])
    pairs, cases, excluded, scales = [], [], [], {}
    for mine, other in partners.items():
        if scale := a.scale(mine) or b.scale(other):
            scales[file_of(mine)] = scale
        for first, second in _same_objects(ours[mine], theirs[other], names):
            pairs.append((first, second))
            if first.specimen.excluded is None and second.specimen.excluded is None:
                cases.append(Twice(first.key, first.labels, second.labels))
            else:
                excluded.append(first.key.title)
    only = tuple(
        _unshared(images, [pair[side] for pair in pairs], [n for n in used[side] if n not in names])
        for side, images in enumerate((ours, theirs))
    )
    agreement = agreement_of(replace(a, names=tuple(names), scales=scales), cases, reflect=reflect)
    return FileAgreement(agreement, only, excluded)


def _labelled_images(project: Project) -> _Images:
    images = defaultdict(list)
    for each in with_suggestions(with_tracks_as_suggestions(project)).instances.values():
        if each.labels:
            images[each.image].append(each)
    return images


def _used_names(project: Project, images: _Images) -> list[str]:
    used = {name for instances in images.values() for each in instances for name in each.labels}
    return [name for name in project.names if name in used]


def _require(count: int, fewest: int, what: str, titles: Sequence[str], has: Sequence[list[str]]) -> None:
    if count < fewest:
        each = (f"{title} has {listed(own) or 'none'}" for title, own in zip(titles, has, strict=True))
        raise InputError(
            f"{' and '.join(titles)} have too few {what} in common: {count or 'none'}, where {fewest} are "
            f"needed. {'; '.join(each)}."
        )


def _same_images(ours: Collection[str], theirs: Collection[str]) -> dict[str, str]:
    """A colleague keeps the images elsewhere, so the longest ending of a path that is unique decides.

    An ending that two images of one side share decides nothing, even once one of them has its partner.
    """
    a, b = _by_ending(ours), _by_ending(theirs)
    partners: dict[str, str] = {}
    taken = set()
    for ending in sorted(a.keys() & b.keys(), key=lambda each: (-len(each), each)):
        (mine, *more), (other, *others) = a[ending], b[ending]
        if not (more or others or mine in partners or other in taken):
            partners[mine] = other
            taken.add(other)
    return {image: partners[image] for image in ours if image in partners}


def _by_ending(images: Collection[str]) -> dict[tuple[str, ...], list[str]]:
    found = defaultdict(list)
    for image in images:
        file, frame = split_frame(image)
        path = PurePosixPath(unicodedata.normalize("NFC", file.replace("\\", "/")).casefold())
        endings = [path.parts[start:] for start in range(len(path.parts))]
        for ending in ((image, *path.parts, ""), *endings):
            found[(*ending, str(frame))].append(image)
    return found


def _same_objects(
    ours: Sequence[Instance], theirs: Sequence[Instance], names: Sequence[str]
) -> Iterator[tuple[Instance, Instance]]:
    """By position, since two people number the objects of an image differently."""
    if len(ours) == len(theirs) == 1:
        yield ours[0], theirs[0]
        return
    a, b = shapes_of(ours, names), shapes_of(theirs, names)
    gaps = median_of_known(abs(a[:, None] - b))
    sizes = np.array([np.ptp(each.points(), axis=0).max() for each in ours])
    # Farther apart than its own length, it is another object, which must not pull the others out of place.
    costs = np.fmin(gaps / np.maximum(sizes, 1)[:, None], 1)
    for row, column in zip(*linear_sum_assignment(costs), strict=True):
        if costs[row, column] < 1:
            yield ours[row], theirs[column]


def _unshared(images: _Images, paired: Sequence[Instance], names: list[str]) -> Unshared:
    keys, shared = {each.key for each in paired}, {each.image for each in paired}
    alone = (each for image in images if image in shared for each in images[image] if each.key not in keys)
    return Unshared(
        [image_title(image) for image in images if image not in shared],
        [each.key.title for each in alone],
        names,
    )
