"""Every object in one image."""

from collections.abc import Generator, Mapping, Sequence

import numpy as np
from scipy.special import expit

from homolog.arrays import Complex, Floats
from homolog.errors import InputError
from homolog.geometry.positions import as_positions
from homolog.images.loading import ImageLike
from homolog.images.pyramid import Pyramid
from homolog.images.source import open_image
from homolog.learning.progress import finish
from homolog.project.positions import positions_of
from homolog.tasks.placing import Detection, Placement, Placer, Pose
from homolog.tasks.placing.placement import as_box
from homolog.tasks.placing.spotter import is_one_animal
from homolog.tasks.tracking.outlines import shared
from homolog.tasks.tracking.presence import as_spotted, judged, weighed

Points = Mapping[str, Sequence[float]]
Box = tuple[float, float, float, float]

SAME = 0.22  # object lengths: poses closer than this are one object
ON_TOP = 0.3  # between the middles of two poses that are likely to be of one object
AS_WELL = 0.85  # a followed object gives way only if it fits less than this share as well
SECOND_LOOKS = 2
SETTLED = 0.06  # a look that ends further than this from where it began is taken again from there
RESIZED = 1.6  # the most that a look may change an object's size by
SHARED = 0.5  # of an outline: with more in another's, the two are readings of one object
LEAST_ODDS = -0.7  # a chance of a third: an object that is missed costs more clicks than a false one
CLEARLY = 1.0  # log odds that a reading needs to replace a followed one
OF_BEST = 0.5  # the share of the best vote that another object in the image needs
PATIENCE = 4  # candidates in a row that are nothing, before the rest are taken to be nothing too


def place_all(
    placer: Placer, image: ImageLike, *, known: Sequence[Points] = (), region: Box | None = None
) -> list[Placement]:
    """A placement for every object, surest first.

    Parameters
    ----------
    image : path, or RGB array
    known : mappings of names to (x, y) in pixels
        Objects that are labelled already, and so are left out.
    region : (x0, y0, x1, y1)
        The box that an object's middle must be in.
    """
    return finish(place_all_steps(placer, image, known=known, region=region))


def place_all_steps(
    placer: Placer, image: ImageLike, *, known: Sequence[Points] = (), region: Box | None = None
) -> Generator[None, None, list[Placement]]:
    """`place_all`, yielding often."""
    if not isinstance(known, Sequence) or not all(isinstance(each, Mapping) for each in known):
        raise InputError(
            "`known` must be a list of objects, each like {'head': (120, 45.5), 'tail': (60, 50)}."
        )
    pyramid = Pyramid(open_image(image))
    labelled = [given_positions(points, placer.names) for points in known]
    present = [held for points in labelled if (held := from_labels(placer, pyramid, points))]
    box = as_box(region, pyramid.width, pyramid.height)
    found = yield from find_objects(placer, pyramid, present, box)
    found = [each for each in found if region is None or is_inside(placer, each, box)]
    # An object with one label has no pose, but is still the one that has that point.
    for points in labelled:
        if np.isfinite(points).sum() == 1 and found:
            nearest = min(found, key=lambda each: apart(points, each))
            found = [each for each in found if each is not nearest or apart(points, each) > 2 * SAME]
    return sorted(
        (weighed(each.placement, each.odds) for each in found),
        key=lambda placement: -placement.confidence.sum(),
    )


def find_objects(
    placer: Placer,
    image: Pyramid,
    present: Sequence[Detection],
    box: Box | None = None,
    followed: Sequence[Detection] = (),
) -> Generator[None, None, list[Detection]]:
    """The objects with their centre in `box`, or anywhere, other than those known to be `present`.

    The `followed` ones are returned too, unless a better fit turns up in their place.
    """
    found = list(followed)
    second_looks: list[Pose] = []  # at objects that were found, but may lie another way round
    misses: list[Pose] = []  # since the last find
    candidates = yield from placer.candidates(image, box)
    if placer.spotter:
        return found + (yield from _spotted(placer, image, candidates, [*present, *followed]))
    for pose in (pose for vote, pose in candidates if vote >= OF_BEST * candidates[0][0]):
        others = [*present, *found]
        under = [each for each in others if is_on_top(placer, each.pose, pose)]
        tried = sum(is_on_top(placer, each.pose, other) for each in under for other in second_looks)
        if tried >= SECOND_LOOKS or any(
            each in present or distance(each.pose, pose) < SAME for each in under
        ):
            continue
        yield
        second_looks += [pose] if under else []
        new = look(placer, image, pose, others=[each for each in others if each not in under])
        rivals = [each for each in others if overlap(new, each)]
        new = judged(placer, image, new, [each for each in others if each not in rivals])
        is_better = all(
            each in found and (outdoes(new, each) if each in followed else new.fit > each.fit)
            for each in rivals
        )
        if is_there(placer, new, pose) and new.odds >= LEAST_ODDS and len(rivals) < 2 and is_better:
            found, misses = [*(each for each in found if each not in rivals), new], []
        elif not under:
            misses.append(pose)
            if len(misses) >= PATIENCE:
                break
    # An early one was judged before those that fit better were known.
    again = (each if each in followed else judged(placer, image, each, [*present, *found]) for each in found)
    return [each for each in again if each in followed or each.odds >= LEAST_ODDS]


def _spotted(
    placer: Placer, image: Pyramid, candidates: Sequence[tuple[float, Pose]], known: Sequence[Detection]
) -> Generator[None, None, list[Detection]]:
    """A spotter's candidates are distinct already, and their votes are their chances."""
    found = []
    for chance, pose in candidates:
        if chance >= expit(LEAST_ODDS) and not any(is_one_animal(pose, each.pose) for each in known):
            yield
            found.append(as_spotted(placer, image, look(placer, image, pose), chance))
    return [each for each in found if each.odds >= LEAST_ODDS and each.placement.pose]


def outdoes(new: Detection, followed: Detection) -> bool:
    return new.odds >= CLEARLY and followed.fit < AS_WELL * new.fit


def is_inside(placer: Placer, found: Detection, box: Box | None) -> bool:
    middle = placer.body(found.pose).centre
    return box is None or (box[0] <= middle.real <= box[2] and box[1] <= middle.imag <= box[3])


def is_there(placer: Placer, found: Detection, start: Pose) -> bool:
    """Where there is nothing, the keypoints fit badly, and often collapse towards one blob."""
    is_whole = 1 / RESIZED < abs(found.pose.turn / start.turn) < RESIZED
    return is_whole and found.fit >= placer.least_fit and bool(np.isfinite(found.placement.points).any())


def look(
    placer: Placer,
    image: Pyramid,
    pose: Pose,
    *,
    others: Sequence[Detection] = (),
    fixed: Mapping[str, tuple[float, float]] | None = None,
    expected: Complex | None = None,
    spread: float = 0.0,
    settled: float = SETTLED,
) -> Detection:
    """Place one object from about this pose. It leaves the points of the `others` to them."""
    near = [other for other in others if abs(other.pose.centre - pose.centre) < 1.5 * abs(pose.turn)]
    taken = [as_positions(other.placement.points) for other in near]
    for _ in range(1 if placer.spotter else 2):  # a sighting's pose has settled already
        found = placer.place_from(image, pose, fixed=fixed, expected=expected, spread=spread, taken=taken)
        if distance(pose, found.pose) < settled or not is_there(placer, found, pose):
            break
        pose = found.pose
    return found


def from_labels(
    placer: Placer, image: Pyramid, labels: Complex, pose: Pose | None = None
) -> Detection | None:
    """The object that has these labels, NaN where there is none. None if they are too few to give a pose."""
    pose = pose or (placer.pose_of(labels) if np.isfinite(labels).sum() > 1 else None)
    return look(placer, image, pose, fixed=named(labels, placer.names)) if pose else None


def overlap(first: Detection, second: Detection) -> bool:
    """Whether one lies so far on the other that it is more likely a misreading of it."""
    return shared(first, second) > SHARED


def is_on_top(placer: Placer, first: Pose, second: Pose) -> bool:
    apart = abs(placer.body(first).centre - placer.body(second).centre)
    return apart < ON_TOP * max(abs(first.turn), abs(second.turn))


def distance(first: Pose, second: Pose) -> float:
    """In object lengths. A mirrored reading of an object is still that object."""
    return first.distance(second._replace(mirrored=first.mirrored))


def apart(positions: Complex, found: Detection) -> float:
    """The median distance to an object's keypoints, in its lengths. Its centre stands for absent ones."""
    own = as_positions(found.placement.points)
    own = np.where(np.isfinite(own), own, found.pose.centre)
    return float(np.nanmedian(np.abs(positions - own))) / abs(found.pose.turn)


def given_positions(points: Points, names: Sequence[str]) -> Complex:
    """A caller's points, which may be of any kind."""
    try:
        return positions_of(
            {name: (points[name][0], points[name][1]) for name in names if name in points}, names
        )
    except (TypeError, ValueError, LookupError) as error:
        raise InputError("Each point must be (x, y) in pixels.") from error


def named(positions: Complex, names: Sequence[str]) -> dict[str, tuple[float, float]]:
    return {
        name: (z.real, z.imag) for name, z in zip(names, positions.tolist(), strict=True) if np.isfinite(z)
    }


def pose_array(placement: Placement) -> Floats:
    """(keypoints, 3): x, y and confidence, NaN where absent, as `Tracks` holds a pose."""
    pose = np.column_stack([placement.points, placement.confidence]).astype(np.float32)
    pose[np.isnan(pose[:, 0])] = np.nan
    return pose
