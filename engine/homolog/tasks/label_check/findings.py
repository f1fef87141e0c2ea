"""Check landmarks against the other instances, and tie points against the rest of their pair."""

from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from homolog.arrays import Complex, Floats, Ints
from homolog.geometry.fits import Similarity
from homolog.geometry.positions import normalised
from homolog.learning.folds import make_folds
from homolog.project import Instance, InstanceKey, Pair, Project
from homolog.project.measures import length_text
from homolog.project.pairing import automatic_pairs
from homolog.project.positions import shapes_of
from homolog.project.study import without_excluded
from homolog.tasks.label_check.shapes import (
    FEWEST_POINTS,
    Fault,
    assumed_covariance,
    find_faults,
    find_poses,
    learn_covariance,
    mean_shape,
)

FEWEST_INSTANCES = 5  # with fewer, a name is checked pair by pair
FEWEST_LINKS = 6
_MOST_POINTS = 64  # modelled together; more are split into neighbourhoods
_MOST_EXAMPLES = 300
_FOLDS = 20
_BATCH = 20
LEAST_PIXELS = 3.0
_SWAP_PRIORITY = 3  # unusual specimens give false strays far more often than false swaps
_MIRROR_SCORE = 100.0
_GROSS_SURPRISE = 100.0  # a point this far off teaches nothing about how shapes vary


@dataclass(frozen=True, slots=True)
class Finding:
    """A probable mistake. A swap is mended by exchanging its two names in the instance."""

    key: InstanceKey
    kind: Literal["swap", "stray", "mirror"]
    names: tuple[str, ...]
    score: float  # higher is worse
    reason: str
    expected: tuple[float, float] | None = None  # where the other labels would put a stray
    pair: Pair | None = None  # set when the evidence is one pair, so either side may be at fault


def check_steps(project: Project) -> Generator[float, None, list[Finding]]:
    """Probable swaps, strays and mirrored instances, worst first. Yields the fraction done."""
    project = without_excluded(project)
    instances = [each for each in project.instances.values() if len(each.labels) >= FEWEST_POINTS]
    uses: Counter[str] = Counter()
    for instance in instances:
        uses.update(instance.labels.keys())
    landmarks = {name for name, count in uses.items() if count >= FEWEST_INSTANCES}
    yield 0.0
    findings: list[Finding] = []
    families = _families(instances, landmarks)
    for index, (members, names) in enumerate(families):
        for fraction, found in _check_family(project, members, names):
            findings += found
            yield 0.9 * (index + fraction) / len(families)
    pairs = (project.pairs or automatic_pairs(project)) if len(landmarks) < len(uses) else ()
    seen: set[tuple[InstanceKey, frozenset[str]]] = set()
    for index, pair in enumerate(pairs):
        for found in _check_pair(project, pair, landmarks):
            findings += [each for each in found if (pair.b, frozenset(each.names)) not in seen]
            seen.update((pair.b, frozenset(each.names)) for each in found)
            yield 0.9 + 0.1 * index / len(pairs)
    return sorted(findings, key=lambda finding: -finding.score)


def _families(instances: Sequence[Instance], landmarks: set[str]) -> list[tuple[list[Instance], list[str]]]:
    """Instances that are joined by shared names, with those names: each kind of object has its own shape."""
    families: list[tuple[list[Instance], set[str]]] = []
    for instance in instances:
        names = landmarks.intersection(instance.labels)
        if len(names) < FEWEST_POINTS:
            continue
        related = [family for family in families if not names.isdisjoint(family[1])] or [([], set())]
        families = [family for family in families if names.isdisjoint(family[1])] + related[:1]
        for members, known in [*related[1:], ([instance], names)]:
            related[0][0].extend(members)
            related[0][1].update(known)
    return [(members, sorted(names)) for members, names in families if len(members) >= FEWEST_INSTANCES]


def _neighbourhoods(mean: Complex, points: Ints) -> list[Ints]:
    if len(points) <= _MOST_POINTS:
        return [points]
    along = max(mean[points].real, mean[points].imag, key=np.ptp)
    halves = np.array_split(points[np.argsort(along)], 2)
    return [part for half in halves for part in _neighbourhoods(mean, half)]


def _check_family(
    project: Project, instances: list[Instance], names: list[str]
) -> Iterator[tuple[float, list[Finding]]]:
    stride = -(-len(instances) // _MOST_EXAMPLES)
    examples = shapes_of(instances[::stride], names)
    mean = mean_shape(examples)
    yield 0.0, []
    flipped = find_poses(examples, mean).mirrored.mean()
    mean, one_handed = mean.conj() if flipped > 0.5 else mean, not 0.2 < flipped < 0.8
    parts = _neighbourhoods(mean, np.flatnonzero(~np.isnan(mean)))
    folds = make_folds([each.image for each in instances], most=min(_FOLDS, len(examples)))
    caution = 1.2 + 12 / len(examples)  # few examples show only part of the true variation
    for index, part in enumerate(parts):
        part_mean, part_names = normalised(mean[part]), [names[column] for column in part]
        covariances = []
        for covariance in _held_out_covariances(
            np.ascontiguousarray(examples[:, part]), part_mean, folds[::stride], folds.max() + 1
        ):
            covariances.append(covariance)
            yield index / len(parts), []
        for start in range(0, len(instances), _BATCH):
            batch, found = instances[start : start + _BATCH], []
            shapes = shapes_of(batch, part_names)
            poses = find_poses(shapes, part_mean)
            for row, (instance, aligned) in enumerate(zip(batch, poses.undo(shapes), strict=True)):
                if poses.mirrored[row] and one_handed and index == 0:
                    found.append(_mirror(instance))
                covariance = covariances[folds[start + row]]
                faults = find_faults(aligned, part_mean, covariance, caution=caution)
                found += _described(project, faults, instance, part_names, poses, row)
            yield (index + (start + len(batch)) / len(instances)) / len(parts), found


def _held_out_covariances(examples: Complex, mean: Complex, fold_of: Ints, folds: int) -> Iterator[Floats]:
    """For each fold, the covariance of the other folds, so that no instance vouches for itself."""
    aligned = find_poses(examples, mean).undo(examples)
    residuals = aligned - mean
    for half in (0, 1):
        rows = np.flatnonzero(np.arange(len(examples)) % 2 == half)
        rough = learn_covariance(np.delete(aligned - mean, rows, axis=0), mean)
        for row in rows:
            for fault in find_faults(aligned[row], mean, rough):
                if fault.kind == "swap" or fault.surprise > _GROSS_SURPRISE:
                    residuals[row, list(fault.points)] = np.nan
    for fold in range(folds):
        yield learn_covariance(residuals[fold_of != fold], mean)


def _check_pair(project: Project, pair: Pair, landmarks: set[str]) -> Iterator[list[Finding]]:
    names = project.links(pair)
    if len(names) < FEWEST_LINKS or landmarks.issuperset(names):
        return
    a, b = shapes_of([project.instances[pair.a], project.instances[pair.b]], names)
    for part in _neighbourhoods(a, np.arange(len(names))):
        mean, shape = normalised(a[part]), b[None, part]
        poses = find_poses(shape, mean)
        (aligned,) = poses.undo(shape)
        spread = float(np.median(abs(aligned - mean))) + 0.002
        faults = find_faults(aligned, mean, assumed_covariance(mean, 0.1, spread), tails=1.0, caution=1.5)
        found = _described(
            project, faults, project.instances[pair.b], [names[i] for i in part], poses, 0, pair
        )
        yield [finding for finding in found if not landmarks.issuperset(finding.names)]


def _described(
    project: Project,
    faults: list[Fault],
    instance: Instance,
    names: list[str],
    poses: Similarity,
    row: int,
    pair: Pair | None = None,
) -> Iterator[Finding]:
    others = "the other links of this pair" if pair else "the other images"
    for fault in faults:
        involved = tuple(names[point] for point in fault.points)
        expected = complex(poses.apply(np.array([fault.expected]))[row, 0])
        distance = abs(expected - complex(*instance.labels[involved[0]][:2]))
        if distance < LEAST_PIXELS:
            continue
        if fault.kind == "swap":
            reason = f"“{involved[0]}” and “{involved[1]}” look swapped: exchanged, they fit {others}."
            yield Finding(instance.key, "swap", involved, _SWAP_PRIORITY * fault.surprise, reason, pair=pair)
        else:
            off = length_text(distance, project.scale(instance.image))
            reason = f"“{involved[0]}” is {off} from where {others} would put it."
            position = (expected.real, expected.imag)
            yield Finding(instance.key, "stray", involved, fault.surprise, reason, position, pair)


def _mirror(instance: Instance) -> Finding:
    reason = "These labels are a mirror image of most others. Left and right may be exchanged."
    return Finding(instance.key, "mirror", (), _MIRROR_SCORE, reason)
