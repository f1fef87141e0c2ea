"""The pairs that a run learns from and is judged on, with their images described."""

from collections import Counter
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from homolog.arrays import Ints
from homolog.errors import ImageError
from homolog.geometry.fits import fit_similarity
from homolog.learning.folds import evenly
from homolog.project import Instance, InstanceKey, Pair, Project
from homolog.project.positions import positions_of
from homolog.settings import Settings
from homolog.tasks.matching.atlas import Specimen, recurring_names
from homolog.tasks.matching.cloud import Describer, canonical_order
from homolog.tasks.matching.measures import true_partners
from homolog.tasks.matching.recipe import MatchingRecipe
from homolog.tasks.matching.selection import Selection, select, unreadable_images
from homolog.tasks.matching.splits import Splits, choose_pairs, image_folds

# Many pairs of the same few images add less than some of them backwards do.
_PAIRS_PER_IMAGE, _ENOUGH_PAIRS, _MOST_WITH_COPIES = 1.5, 30, 44
_MOST_LINKS = 100_000
_MOST_TEST_PAIRS, _MOST_TEST_LINKS = 500, 300_000  # the evidence for every possible link is kept


@dataclass(frozen=True, eq=False)
class Dataset:
    recipe: MatchingRecipe
    selection: Selection
    describer: Describer
    splits: Splits
    test: tuple[Pair, ...]
    specimens: Mapping[InstanceKey, Specimen]  # for training
    test_specimens: Mapping[InstanceKey, Specimen]
    room: int  # for how many training pairs there is time to learn backwards too

    def specimen(self, key: InstanceKey) -> Specimen:
        return self.specimens.get(key) or self.test_specimens[key]

    def ends(self, pair: Pair) -> tuple[Specimen, Specimen]:
        return self.specimen(pair.a), self.specimen(pair.b)

    def truth(self, pair: Pair) -> Ints:
        a, b = self.ends(pair)
        return true_partners(a.names, b.names)


def gather(
    project: Project, settings: Settings, recipe: MatchingRecipe
) -> Generator[float | None, None, Dataset]:
    """Select and describe. An image that turns out to be unreadable is set aside, and the rest go on."""
    unreadable = yield from unreadable_images(project)
    while True:
        selection = select(project, unreadable)
        dataset = yield from describe_selection(project, selection, settings, recipe, unreadable)
        if dataset is not None:
            return dataset


def describe_selection(
    project: Project,
    selection: Selection,
    settings: Settings,
    recipe: MatchingRecipe,
    unreadable: dict[str, str],
) -> Generator[float | None, None, Dataset | None]:
    """None if an image could not be read; it is added to `unreadable`."""
    rng, limits = np.random.default_rng(settings.seed), recipe.training
    widest = max(len(project.instances[key].labels) for pair in selection.train for key in (pair.a, pair.b))
    most = int(np.clip(_MOST_LINKS // min(widest, limits.most_points) ** 2, 6, limits.most_pairs))
    named = evenly(_well_named(selection.instances), limits.most_specimens)
    image_fold = image_folds(selection.train, [each.image for each in named])
    useful = most if settings.preset else max(int(_PAIRS_PER_IMAGE * len(image_fold)), _ENOUGH_PAIRS)
    folds = choose_pairs(selection.train, image_fold, min(most, useful), rng)
    if settings.preset:
        folds = replace(folds, held_out=(0,) * len(folds.pairs))
    sizes = (len(project.instances[key].labels) for pair in selection.test for key in (pair.a, pair.b))
    room_to_test = _MOST_TEST_LINKS // min(max(sizes, default=1), limits.most_points) ** 2
    test = tuple(evenly(selection.test, min(room_to_test, _MOST_TEST_PAIRS)))

    training = dict.fromkeys(key for pair in folds.pairs for key in (pair.a, pair.b))
    spare = [each.key for each in named if each.key not in training]
    training |= dict.fromkeys(evenly(spare, max(limits.most_specimens - len(training), 0)))
    keys = list(training | dict.fromkeys(key for pair in test for key in (pair.a, pair.b)))
    instances = _thinned([project.instances[key] for key in keys], limits.most_points, rng)
    features, views = settings.chosen_features(), 0
    if features.backbone:
        features = replace(features, version=limits.backbone_version)
        views = limits.turned_views if _objects_turn(project, folds.pairs, named, settings.mirror) else 1
    describer = Describer(settings.mirror, views, features, recipe.crops)
    specimens, known = {}, len(unreadable)
    for index, instance in enumerate(instances):
        yield index / len(instances)
        points, names = instance.points(), list(instance.labels)
        order = canonical_order(points)
        try:
            cloud = yield from describer.steps(instance.image, points[order])
        except ImageError as error:
            unreadable[instance.image] = str(error)
        else:
            specimens[instance.key] = Specimen(
                cloud, tuple(names[i] for i in order), image_fold.get(instance.image, 0)
            )
    if len(unreadable) > known:
        return None
    trained = {key: specimens.pop(key) for key in training}
    room = max(min(most, _MOST_WITH_COPIES) - len(folds.pairs), 0) if limits.backward_pairs else 0
    return Dataset(recipe, selection, describer, folds, test, trained, specimens, room)


def _well_named(instances: Sequence[Instance]) -> list[Instance]:
    """Those that have a fair share of the recurring names, and so are not just begun."""
    names = set(recurring_names([list(each.labels) for each in instances]))
    counts = [len(names.intersection(each.labels)) for each in instances]
    fewest = max(np.median(counts) / 2, 2)
    return [each for each, count in zip(instances, counts, strict=True) if count >= fewest]


def _thinned(instances: Sequence[Instance], most: int, rng: np.random.Generator) -> list[Instance]:
    """At most `most` points each: the same ones on every instance, linked ones first."""
    if all(len(each.labels) <= most for each in instances):
        return list(instances)
    holders = Counter(name for each in instances for name in each.labels)
    rank = {
        name: draw + (holders[name] < 2) / 2
        for name, draw in zip(sorted(holders), rng.random(len(holders)), strict=True)
    }
    return [
        replace(
            each,
            labels={name: each.labels[name] for name in sorted(each.labels, key=rank.__getitem__)[:most]},
        )
        for each in instances
    ]


def _objects_turn(project: Project, pairs: Sequence[Pair], named: Sequence[Instance], mirror: bool) -> bool:
    """The network looks at turned crops only if the labels show objects that turn, as each costs a pass."""
    angles = []
    for pair in [*pairs, *(Pair(named[0].key, other.key) for other in named[1:])]:
        if len(links := project.links(pair)) >= 2:
            a, b = (positions_of(project.instances[key].labels, links) for key in (pair.a, pair.b))
            fit = fit_similarity(a, b, mirror="if better" if mirror else "never")
            angles.append(abs(np.angle(fit.turn, deg=True)))
    return bool(angles and np.quantile(angles, 0.85) > 45)
