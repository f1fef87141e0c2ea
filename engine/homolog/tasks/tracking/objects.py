"""Every object in one image."""

from collections.abc import Generator, Mapping, Sequence

import numpy as np

from homolog.arrays import Complex, Floats
from homolog.errors import InputError
from homolog.geometry.positions import as_positions
from homolog.images.loading import ImageLike
from homolog.images.pyramid import Pyramid
from homolog.images.source import open_image
from homolog.learning.progress import finish
from homolog.tasks.placing import Detection, Placement, Placer, Pose

Points = Mapping[str, Sequence[float]]
Box = tuple[float, float, float, float]

SAME = 0.22  # object lengths: poses closer than this are one object
ON_TOP = 0.3  # centres closer than this are one object, unless both fit about as well
AS_WELL = 0.85  # of the other's fit
SETTLED = 0.06  # a look that ends further than this from where it began is taken again from there
RESIZED = 1.6  # the most that a look may change an object's size by
SURE_FIT = 0.35  # of the usual score: what a new object needs, and at least...
OF_BEST = 0.45  # ...this share of the best one's beside it
PATIENCE = 3  # candidates in a row that are nothing, before the rest are taken to be nothing too


def place_all(placer: Placer, image: ImageLike, *, known: Sequence[Points] = ()) -> list[Placement]:
    """A placement for every object, surest first.

    Parameters
    ----------
    image : path, or RGB array
    known : mappings of names to (x, y) in pixels
        Objects that are labelled already, and so are left out.
    """
    return finish(place_all_steps(placer, image, known=known))


def place_all_steps(
    placer: Placer, image: ImageLike, *, known: Sequence[Points] = ()
) -> Generator[None, None, list[Placement]]:
    """`place_all`, yielding often."""
    if not isinstance(known, Sequence) or not all(isinstance(each, Mapping) for each in known):
        raise InputError(
            "`known` must be a list of objects, each like {'head': (120, 45.5), 'tail': (60, 50)}."
        )
    pyramid = Pyramid(open_image(image))
    labelled = [positions_of(points, placer.names) for points in known]
    present = [found for points in labelled if (found := from_labels(placer, pyramid, points))]
    found = yield from find_objects(placer, pyramid, present)
    # An object with one label has no pose, but is still the one that has that point.
    for points in labelled:
        if np.isfinite(points).sum() == 1 and found:
            nearest = min(found, key=lambda each: apart(points, each))
            found = [each for each in found if each is not nearest or apart(points, each) > 2 * SAME]
    return sorted((each.placement for each in found), key=lambda placement: -placement.confidence.sum())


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
    taken: list[tuple[float, Pose]] = []  # the candidates that turned out to be objects
    misses = 0
    for vote, pose in (yield from placer.candidates(image, box)):
        if any(distance(other.pose, pose) < SAME for other in (*present, *found)):
            taken.append((vote, pose))
        # Every object also gets votes back to front and askew, and a look at those would be wasted.
        elif not any(is_on_top(other, pose) and vote < AS_WELL * best for best, other in taken):
            yield
            new = look(
                placer,
                image,
                pose,
                others=[*present, *(each for each in followed if not is_on_top(each.pose, pose))],
            )
            beaten = [each for each in found if is_rival(new, each) and each.fit < AS_WELL * new.fit]
            rest = [each for each in found if not any(each is other for other in beaten)]
            least = max(SURE_FIT, OF_BEST * max((each.fit for each in (*present, *found)), default=0))
            if (
                is_there(placer, new, pose)
                and new.fit >= least
                and not any(is_rival(new, each) for each in (*present, *rest))
            ):
                found, misses = [*rest, new], 0
                taken.append((vote, new.pose))
            elif (misses := misses + 1) >= PATIENCE:
                break
    return found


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
    fixed: Points | None = None,
    expected: Complex | None = None,
    spread: float = 0.0,
) -> Detection:
    """Place one object from about this pose. It leaves the points of the `others` to them."""
    near = [other for other in others if abs(other.pose.centre - pose.centre) < 1.5 * abs(pose.turn)]
    taken = [as_positions(other.placement.points) for other in near]
    for _ in range(2):
        found = placer.place_from(image, pose, fixed=fixed, expected=expected, spread=spread, taken=taken)
        if distance(pose, found.pose) < SETTLED or not is_there(placer, found, pose):
            break
        pose = found.pose
    return found


def from_labels(
    placer: Placer, image: Pyramid, labels: Complex, pose: Pose | None = None
) -> Detection | None:
    """The object that has these labels, NaN where there is none. None if they are too few to give a pose."""
    pose = pose or (placer.pose_of(labels) if np.isfinite(labels).sum() > 1 else None)
    return look(placer, image, pose, fixed=named(labels, placer.names)) if pose else None


def is_rival(first: Detection, second: Detection) -> bool:
    """Whether the two are better explained by one object than by two."""
    is_unequal = min(first.fit, second.fit) < AS_WELL * max(first.fit, second.fit)
    return distance(first.pose, second.pose) < SAME or (is_on_top(first.pose, second.pose) and is_unequal)


def is_on_top(first: Pose, second: Pose) -> bool:
    return abs(first.centre - second.centre) < ON_TOP * max(abs(first.turn), abs(second.turn))


def distance(first: Pose, second: Pose) -> float:
    """About how far apart the two put the same keypoint, in object lengths."""
    return (abs(first.centre - second.centre) + 0.4 * abs(first.turn - second.turn)) / abs(first.turn)


def apart(positions: Complex, found: Detection) -> float:
    """The median distance to an object's keypoints, in its lengths. Its centre stands for absent ones."""
    own = as_positions(found.placement.points)
    own = np.where(np.isfinite(own), own, found.pose.centre)
    return float(np.nanmedian(np.abs(positions - own))) / abs(found.pose.turn)


def positions_of(points: Points, names: Sequence[str]) -> Complex:
    try:
        return np.array([complex(*points[name][:2]) if name in points else np.nan for name in names], complex)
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
