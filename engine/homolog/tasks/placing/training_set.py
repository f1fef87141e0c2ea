"""What a placer learns from: the labelled instances in one frame, and guesses."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from homolog.arrays import Floats
from homolog.features.dense import Positions
from homolog.geometry.positions import as_points, as_positions, mean_of_known
from homolog.images.loading import image_size
from homolog.learning.folds import make_folds
from homolog.project import Instance, split_frame
from homolog.project.positions import shapes_of
from homolog.tasks.placing.alignment import (
    align,
    align_upright,
    are_formless,
    are_small,
    find_mirrored,
    mirrored_positions,
)
from homolog.tasks.placing.evidence import is_own
from homolog.tasks.placing.examples import Example
from homolog.tasks.placing.placer import Placer
from homolog.tasks.placing.poses import PoseRange
from homolog.tasks.placing.recipe import PlacingRecipe
from homolog.tasks.placing.selection import scenes
from homolog.tasks.placing.shape import ShapePrior
from homolog.tasks.placing.symmetry import mirror_images
from homolog.tasks.placing.training_recipe import LabelRecipe, TrainingRecipe
from homolog.tasks.placing.visibility import Sides


@dataclass(frozen=True, eq=False)
class TrainingSet:
    names: tuple[str, ...]
    examples: list[Example]
    shape: ShapePrior
    frame: Floats
    recipe: PlacingRecipe
    sides: Sides
    twins: Sequence[Example] = ()  # mirror images of the examples, to learn from but not to test on
    guesses: Sequence[Example] = ()  # on unlabelled images; likewise
    fullest: int = 0  # the most labelled objects in one image
    is_upright: bool = False  # whether the objects have no one form, and so need a spotter

    @property
    def plan(self) -> TrainingRecipe:
        assert self.recipe.training is not None
        return self.recipe.training

    @property
    def folds(self) -> int:
        """How many can be held out: none, if there is one image."""
        last = max(each.fold for each in self.examples)
        return last + 1 if last else 0

    @property
    def poses(self) -> PoseRange:
        """Guesses do not make mirror images usual, or a symmetric object would be flipped at will."""
        seen, poses = (*self.examples, *self.guesses), [each.pose for each in self.examples]
        poses += [
            each.pose.flipped(each.size[0]) if each.pose.mirrored else each.pose for each in self.guesses
        ]
        ranges = PoseRange.of(poses, [each.size for each in seen], self.recipe.search)
        return replace(ranges, guessed=len(self.guesses), fullest=self.fullest)

    @property
    def guessed_share(self) -> float:
        return len(self.guesses) / (len(self.guesses) + len(self.examples))

    @property
    def accepted_share(self) -> float:
        """Of the visible labels."""
        visible = [np.isfinite(each.targets) for each in self.examples]
        accepted = sum(
            own[list(each.accepted)].sum() for each, own in zip(self.examples, visible, strict=True)
        )
        return float(accepted / np.sum(visible))

    @property
    def is_still(self) -> bool:
        return replace(self, guesses=()).poses.is_still

    @property
    def lessons(self) -> list[Example]:
        """All that the detectors learn from."""
        return [self.sides.lesson(each) for each in (*self.examples, *self.twins, *self.guesses)]

    def without_fold(self, fold: int) -> "TrainingSet":
        rest = self.only([each.fold != fold for each in self.examples])
        return replace(rest, guesses=[each for each in self.guesses if each.fold != fold])

    def only(self, kept: Sequence[bool]) -> "TrainingSet":
        examples = [each for each, keep in zip(self.examples, kept, strict=True) if keep]
        twins = [each for each, keep in zip(self.twins, kept, strict=False) if keep]
        dropped = np.flatnonzero(np.logical_not(np.resize(kept, len(self.shape.residuals))))
        return replace(self, examples=examples, twins=twins, shape=self.shape.without(dropped))


def arrange(
    chosen: Sequence[Instance],
    names: Sequence[str],
    everything: Sequence[Instance],
    recipe: PlacingRecipe,
    like: Placer | None = None,
) -> TrainingSet:
    """The chosen instances in one frame: their own, or that of a placer."""
    plan = recipe.training
    assert plan is not None
    sizes = [image_size(instance.image) for instance in chosen]
    shapes = shapes_of(chosen, names)
    fullest = max(Counter(each.image for each in everything if each.labels).values())
    # A few close landmarks on one large specimen are no small animal: what lies around them tells.
    are_tiny = (fullest > 1 or split_frame(chosen[0].image)[1] is not None) and are_small(shapes, sizes)
    is_upright = like.localiser.spotter is not None if like else are_tiny and are_formless(shapes)
    if is_upright:
        (mean, poses, _), sides = align_upright(shapes), Sides.none()
        # Few points are right to within the tolerance, and the spotter says whether there is an animal.
        recipe = replace(recipe, decoding=replace(recipe.decoding, least_fit=0.0, least_confidence=0.0))
    elif like is None:
        sides = Sides.of(names, shapes) if plan.labels.learns_sides else Sides.none()
        mirrored = sides.mirrored(shapes) if sides else find_mirrored(shapes)
        shapes = sides.filled(shapes, mirrored)
        mean, poses, _ = align(
            np.where(mirrored[:, None], mirrored_positions(shapes, np.array(sizes)[:, :1]), shapes),
            sizes,
            plan.labels,
            recipe.shape.least,
        )
        poses = [
            pose.flipped(size[0]) if flag else pose
            for pose, size, flag in zip(poses, sizes, mirrored, strict=True)
        ]
    else:
        mean, seen, sides = like.localiser.shape.mean, like.localiser.poses, like.localiser.sides
        fitted = [None if seen.is_still else like.pose_of(shape) for shape in shapes]
        poses = [pose or seen.usual(*size) for pose, size in zip(fitted, sizes, strict=True)]
        shapes = sides.filled(shapes, np.array([pose.mirrored for pose in poses]))
    examples, folds = [], make_folds(scenes(chosen, plan.labels), most=plan.learners.folds).tolist()
    for instance, size, pose, fold in zip(chosen, sizes, poses, folds, strict=True):
        targets = shapes_of([instance], names, occluded=False)[0]
        far = sides.far(pose.mirrored).tolist()  # which is no sign of how a hidden keypoint looks
        undecided = tuple(i for i, name in enumerate(names) if instance.is_undecided(name) or i in far)
        others = _others(instance, everything)
        example = Example(instance.key, size, pose, targets, others, fold, undecided)
        labels = (instance.labels.get(name) for name in names)
        accepted = tuple(i for i, point in enumerate(labels) if point and point.origin == "accepted")
        examples.append(replace(example, accepted=accepted, is_own=is_own(instance)))
    aligned = np.array([pose.to_object(shape) for pose, shape in zip(poses, shapes, strict=True)])
    most_twinned = 0 if sides or is_upright else plan.labels.most_twinned
    twins, reflected = mirror_images(examples, shapes, names, mean, most_twinned)
    aligned = np.concatenate([aligned, reflected])
    if twins and like is None:
        mean = np.nan_to_num(mean_of_known(aligned))
    unlooked = np.mean([~sides.lesson(each).is_decided for each in (*examples, *twins)], axis=0)
    prior = ShapePrior(mean, aligned - mean, recipe.shape, unlooked)
    frame = like.localiser.frame if like else _frame(prior, plan.labels)
    return TrainingSet(
        tuple(names), examples, prior, frame, recipe, sides, twins, fullest=fullest, is_upright=is_upright
    )


def _others(instance: Instance, everything: Sequence[Instance]) -> Positions:
    others = [
        each.points() for each in everything if each.image == instance.image and each.key != instance.key
    ]
    return as_positions(np.concatenate([np.zeros((0, 2)), *others]))


def _frame(shape: ShapePrior, recipe: LabelRecipe) -> Floats:
    """The box that holds every training shape, in eighths so that cached views outlast small changes."""
    points = as_points((shape.mean + np.nan_to_num(shape.residuals)).ravel()).clip(
        -recipe.widest, recipe.widest
    )
    return (
        np.round(8 * np.concatenate([points.min(axis=0) - recipe.margin, points.max(axis=0) + recipe.margin]))
        / 8
    )
