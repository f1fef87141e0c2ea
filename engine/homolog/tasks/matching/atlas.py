"""What recurring keypoint names teach: where each lies on the object, and what it looks like.

Two nameless points that both look like "left eye" are probably a link, however unlike their images are.
"""

from collections import Counter
from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from homolog.arrays import Bools, Complex, Floats, Ints
from homolog.geometry.fits import Mirror, Similarity, fit_similarity
from homolog.geometry.positions import mean_of_known
from homolog.geometry.procrustes import superimpose
from homolog.learning.folds import evenly
from homolog.structured.ridge import solve_ridge
from homolog.tasks.matching.cloud import Cloud
from homolog.tasks.matching.evidence import (
    IMAGE_ASPECTS,
    IN_FRAME,
    PLACE_IN_FRAME,
    PRESENCE,
    Evidence,
    available,
    likenesses,
    named,
)
from homolog.tasks.matching.examples import StageExample, Truth
from homolog.tasks.matching.exemplars import Exemplars
from homolog.tasks.matching.links import Names
from homolog.tasks.matching.recipe import MatchingRecipe
from homolog.tasks.matching.search import Guide, Search, turn_on_side
from homolog.tasks.matching.shape import Shape
from homolog.tasks.matching.soft import fit_weights
from homolog.tasks.matching.stages import LabelledSearch, fit_stages, usual_rotations

_MOST_NAMES = 200
_MOST_SUPPORT = 900
_MOST_SEARCHES = 40
_RIDGE = 0.1
_STIFFNESS = 1.0


@dataclass(frozen=True, eq=False)
class Specimen:
    cloud: Cloud
    names: tuple[str, ...]
    fold: int


@dataclass(frozen=True, eq=False)
class Atlas:
    shape: Shape
    presence: Floats  # (K,) log of the share of instances that have each name
    frame: Shape  # the same points as they lie in the image, which tells more when the camera is fixed
    exemplars: Exemplars
    coefficients: Floats  # (aspects + 1, N, K): kernel ridge to the names, by each aspect and by all
    guide: Guide
    recipe: MatchingRecipe
    least_merit: float = -np.inf  # points whose first fit is poorer are not these landmarks

    def name_steps(self, cloud: Cloud) -> Generator[None, None, Names]:
        if cloud not in self._named:
            names = Names.unknown(len(cloud), len(self.presence))
            limits = self.recipe.evidence
            if len(cloud) <= limits.points_per_name * len(self.presence) + limits.spare_points:
                search = Search(_Naming(self, cloud), self.guide.names)
                search.advance(self.guide)
                if search.first_merit >= self.least_merit:
                    names = _names((yield from search.steps(self.guide)))
            self._named[cloud] = names
        return self._named[cloud]

    @cached_property
    def _named(self) -> WeakKeyDictionary[Cloud, Names]:
        """An image is often in many pairs."""
        return WeakKeyDictionary()

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_named"}


@dataclass(frozen=True, eq=False)
class _Naming:
    atlas: Atlas
    cloud: Cloud

    @property
    def recipe(self) -> MatchingRecipe:
        return self.atlas.recipe.for_naming()

    @property
    def shape(self) -> Shape:
        return self.atlas.shape

    def second_opinion(self, sides: Ints, sources: Complex, belief: Floats) -> Evidence:
        """The neighbours' votes and the smooth warp again, in the image's frame."""
        frame, size = self.atlas.frame, self.atlas.recipe.evidence.frame_size
        targets = size * np.stack([side.frame for side in self.cloud.sides()])[sides]
        return named(IN_FRAME, [*frame.votes(targets, belief), frame.warps(targets, belief, affine=False)[0]])

    def appearance(self, side: int, angles: Floats, rows: Ints) -> Evidence:
        atlas, cloud = self.atlas, self.cloud.sides()[side]
        kernels = atlas.exemplars.kernels(cloud, angles)
        likeness = (kernels @ atlas.coefficients[:, :, rows]).reshape(
            len(kernels), len(angles), len(cloud), -1
        )
        in_frame = np.exp(atlas.frame.placement(atlas.recipe.evidence.frame_size * cloud.frame[None], rows))
        found = named(likenesses(tokens=cloud.tokens is not None), 4 * likeness.swapaxes(2, 3))
        return found | named(PLACE_IN_FRAME, in_frame) | {PRESENCE: atlas.presence[rows, None]}


def _names(search: Search) -> Names:
    looks = search.features[search.merit.argmax(), [name in IMAGE_ASPECTS for name in search.names]]
    return Names(search.beliefs().sum(axis=0).T.astype(np.float32), looks.sum(axis=0).T)


def recurring_names(name_lists: Sequence[Sequence[str]]) -> list[str]:
    """Names on three instances or more: with fewer, what is learned about one could not be checked."""
    counts = Counter(sorted(name for names in name_lists for name in names))
    return sorted(name for name, count in counts.most_common(_MOST_NAMES) if count >= 3)


@dataclass(frozen=True, eq=False)
class _Posed:
    specimen: Specimen
    partner: Ints  # each name's point, or -1
    side: int
    turn: complex
    aligned: Complex  # (K,) the named points in the mean shape's frame, NaN where absent

    @property
    def cloud(self) -> Cloud:
        return self.specimen.cloud.sides()[self.side]


def _usual_mean(aligned: Complex, poses: Similarity) -> Complex:
    """The mean shape, centred and sized as a cloud is, and standing as the specimens usually do."""
    counts = np.isfinite(aligned).sum(axis=0)
    mean = mean_of_known(aligned) - np.nanmean(aligned)
    mean /= np.sqrt(np.nansum(counts * np.abs(mean) ** 2) / counts.sum()) + 1e-9
    return np.asarray(mean * np.exp(1j * np.angle(np.sum(turn_on_side(poses) / abs(poses.turn)))))


def _align(specimens: Sequence[Specimen], names: Sequence[str]) -> tuple[list[_Posed], Complex]:
    """The specimens that share enough names with the mean shape, each in its frame, and that mean."""
    indices = [{name: place for place, name in enumerate(each.names)} for each in specimens]
    partners = np.array([[index.get(name, -1) for name in names] for index in indices])
    points = [each.cloud.points[partner] for each, partner in zip(specimens, partners, strict=True)]
    shapes, fewest = np.where(partners >= 0, points, np.nan), min(2, (partners >= 0).sum(axis=1).max())
    mirror: Mirror = "never" if specimens[0].cloud.mirrored is None else "if better"
    mean, poses, aligned, _ = superimpose(
        shapes,
        fit=lambda mean, shapes, _: fit_similarity(mean, shapes, mirror=mirror, keep_size=True),
        average=_usual_mean,
        start=lambda fullest: fullest,
        fewest_shared=fewest,
        rounds=3,
    )
    turns = turn_on_side(poses)
    posed = [
        _Posed(specimens[row], partners[row], int(poses.mirrored[row]), complex(turns[row]), aligned[row])
        for row in np.flatnonzero(np.isfinite(shapes + mean).sum(axis=1) >= fewest).tolist()
    ]
    return posed, np.nan_to_num(mean)


def _layout(posed: Sequence[_Posed], mean: Complex, recipe: MatchingRecipe) -> tuple[Shape, Floats, Shape]:
    """The shape, the presence, and the shape in the image's frame."""
    seen = np.array([each.partner >= 0 for each in posed])
    frames = np.array([each.cloud.frame[each.partner] for each in posed])
    shape, frame = (
        Shape.learned(examples, mean, recipe.bending)
        for examples in (
            np.array([each.aligned for each in posed]),
            np.where(seen, recipe.evidence.frame_size * frames, np.nan),
        )
    )
    if not recipe.training.atlas_bending:
        shape, frame = (Shape.generic(each.points, recipe.bending) for each in (shape, frame))
    return shape, np.log((seen.sum(axis=0) + 0.5) / (len(posed) + 0.5)), frame


def _atlases(
    posed: Sequence[_Posed], mean: Complex, folds: int, recipe: MatchingRecipe
) -> Generator[None, None, list[Atlas]]:
    """The atlas of all specimens, then one without each fold."""
    points = sum(int((each.partner >= 0).sum()) for each in posed)
    count = max(len(posed) * _MOST_SUPPORT // points, 2)
    studied = evenly(posed, count)
    exemplars = Exemplars.of(
        [(each.cloud, each.partner[each.partner >= 0], float(np.angle(each.turn))) for each in studied]
    )
    kernels = exemplars.gram()
    targets = np.concatenate([np.eye(len(mean))[each.partner >= 0] for each in studied]) - 1 / len(mean)
    owner = np.concatenate([np.full((each.partner >= 0).sum(), each.specimen.fold) for each in studied])
    coefficients = np.zeros((folds + 1, len(kernels), *targets.shape), np.float32)
    for fold, own in enumerate(coefficients):
        kept = np.flatnonzero(owner != fold)
        for index, kernel in enumerate(kernels):
            yield
            own[index, kept] = solve_ridge(kernel[np.ix_(kept, kept)], targets[kept], _RIDGE)
    priors = available(recipe.evidence.naming, names=False, tokens=exemplars.tokens.size > 0)
    guide = Guide.untrained(priors, recipe.search.stages)
    return [
        Atlas(
            *_layout([each for each in posed if each.specimen.fold != fold] or posed, mean, recipe),
            exemplars,
            own,
            guide,
            recipe,
        )
        for fold, own in enumerate(coefficients)
    ]


def _likeliest(
    examples: Sequence[StageExample], prior: Floats, subsets: Bools
) -> Generator[None, None, Sequence[Floats]]:
    """Names are evidence for either learner, and should be probabilities, so likelihood fits them."""
    yield
    features, partners = [each.features for each in examples], [each.truth.partner for each in examples]
    return list(fit_weights(features, partners, prior, _STIFFNESS, subsets))


def fit_atlas(
    specimens: Sequence[Specimen], wanted: Sequence[Specimen], recipe: MatchingRecipe
) -> Generator[None, None, tuple[Atlas, list[Names]] | None]:
    """The atlas, and beliefs about the `wanted` specimens' names from atlases that did not see their fold.

    None where too few names recur.
    """
    names = recurring_names([specimen.names for specimen in specimens])
    if len(names) < 2 or not recipe.training.names:
        return None
    posed, mean = _align(specimens, names)
    folds = max(specimen.fold for specimen in specimens)
    atlases = yield from _atlases(posed, mean, folds, recipe)
    labelled = []
    for each in evenly(posed, _MOST_SEARCHES):
        yield
        search = Search(_Naming(atlases[each.specimen.fold], each.specimen.cloud), atlases[0].guide.names)
        truth = Truth.priced(each.partner, 1 - np.eye(len(each.cloud)))
        labelled.append(LabelledSearch(search, truth, each.turn, each.side, each.specimen.fold))
    subsets = np.array([[example.subset != fold for example in labelled] for fold in range(folds + 1)])
    guides = usual_rotations(labelled, atlases[0].guide, subsets)
    guides = yield from fit_stages(
        labelled, guides, subsets, _likeliest if recipe.training.atlas_weights else None
    )
    # Clearly below the worst held-out specimen and far below the usual one; more so if they are few.
    merits, caution = [each.search.first_merit for each in labelled], 1 + 3 / len(labelled)
    least = min(min(merits) - caution, float(np.median(merits)) - 4 * caution)
    atlases = [
        replace(atlas, guide=guide, least_merit=least) for atlas, guide in zip(atlases, guides, strict=True)
    ]
    known = {example.search.problem.cloud: _names(example.search) for example in labelled}
    for specimen in wanted:
        if specimen.cloud not in known:
            known[specimen.cloud] = yield from atlases[specimen.fold].name_steps(specimen.cloud)
    return atlases[0], [known[specimen.cloud] for specimen in wanted]
