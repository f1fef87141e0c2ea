"""Learning a placer from start to end: the evidence, trials on held-out images, the learner, refinement."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from typing import TypeVar

from homolog.errors import ImageError, TrainingError
from homolog.images.source import image_stamp
from homolog.learning.folds import evenly
from homolog.learning.progress import between, forward, yielding
from homolog.project import Instance
from homolog.settings import Settings
from homolog.tasks.placing import learners, soundness, validation
from homolog.tasks.placing.cleaning import unswapped, without_strays
from homolog.tasks.placing.fitting import fit_evidence
from homolog.tasks.placing.placer import Placer
from homolog.tasks.placing.recipe import RECIPE, PlacingRecipe
from homolog.tasks.placing.records import HeldOut, Placing, PlacingProgress
from homolog.tasks.placing.selection import select, why_not_placeable
from homolog.tasks.placing.training_set import TrainingSet, arrange
from homolog.tasks.placing.tuning import Tuning
from homolog.tasks.placing.validation import Trial

_TITLES = {
    "context": "Surroundings",
    "parts": "Fine detail",
    "tokens": "{}",
}
_ONE_IMAGE = (
    "With one labelled image, this was measured on distorted copies of it. Other images will be placed "
    "less well. Label a second one for a true figure."
)

Result = TypeVar("Result")


def learn_placing(
    instances: Sequence[Instance],
    names: Sequence[str],
    settings: Settings,
    *,
    learning_curve: bool = False,
    recipe: PlacingRecipe = RECIPE,
) -> Generator[PlacingProgress, None, Placing]:
    """Learn the names that recur among `instances`, in the order of `names`, or say why that cannot be."""
    if not settings.place:
        return Placing(reason="It was trained for matching only. Train it again with placing on.")
    if reason := why_not_placeable(instances):
        return Placing(reason=reason)
    try:
        return (yield from _learn(instances, names, settings, recipe, learning_curve))
    except (ImageError, TrainingError) as error:
        return Placing(reason=str(error), skipped=(f"Placing was not learned. {error}",))


def update_placer(placer: Placer, instances: Sequence[Instance]) -> Generator[float, None, Placer]:
    """The placer after some labels have changed, much sooner than by learning it anew.

    The shape, the detectors of the close looks and the refiners are fitted to `instances`, which are all the
    labelled ones. The names, the frame, the search, the weights and the calibration stay, and so
    does the recipe, with the run's seed and λ. An update that fails on its own images is refused.
    """
    old, plan = placer.localiser, placer.recipe.training
    refusal = TrainingError("The model cannot be updated to these labels. Train it again.")
    if plan is None or not placer.can_update:
        raise refusal
    names, chosen = select(instances, placer.names, plan.labels)
    if not set(names) >= set(placer.names):
        raise refusal
    chosen, _ = without_strays(chosen, placer.names, plan.labels)
    training = arrange(chosen, placer.names, instances, placer.recipe, placer)
    labelled, room = {each.image for each in instances}, plan.guessing.room(len(chosen))
    guesses = [
        each for each in placer.guesses if each.key.image not in labelled and image_stamp(each.key.image)
    ]
    training = replace(training, guesses=guesses[:room])
    (new,) = yield from between(0, 0.95, fit_evidence(training, old.features, old.mirror, like=placer))
    localiser = replace(
        old, shape=new.localiser.shape, poses=new.localiser.poses, detectors=new.localiser.detectors
    )
    refiners = (replace(a, filters=b.filters) for a, b in zip(placer.refiners, new.refiners, strict=True))
    updated = replace(placer, localiser=localiser, refiners=tuple(refiners), guesses=new.guesses)
    if not (yield from yielding(0.95, soundness.is_sound_update(updated, placer, training.examples))):
        raise refusal
    return updated


def compare_steps(
    instances: Sequence[Instance], names: Sequence[str], choices: Sequence[Settings]
) -> Generator[float | tuple[Settings, HeldOut], None, None]:
    """The fraction done, and each choice's held-out predictions. Choices share the evidence if they can."""
    arranged, _ = yield from yielding(0.0, _arranged(instances, names, RECIPE))
    shared: dict[object, tuple[TrainingSet, Placer, list[Trial]]] = {}
    for index, settings in enumerate(choices):
        start, end = index / len(choices), (index + 1) / len(choices)
        training = replace(arranged, recipe=_chosen(RECIPE, settings))
        if (key := (settings.chosen_features(), settings.mirror, training.recipe)) not in shared:
            shared[key] = yield from between(start, (start + end) / 2, tried(training, settings))
        tuning = Tuning(*shared[key], settings)
        yield from between((start + end) / 2, end, tuning.run(), 200)
        yield settings, tuning.steps[-1].held_out


def _learn(
    instances: Sequence[Instance],
    names: Sequence[str],
    settings: Settings,
    recipe: PlacingRecipe,
    learning_curve: bool,
) -> Generator[PlacingProgress, None, Placing]:
    training, notes = yield from yielding(
        PlacingProgress("Checking the labels", 0), _arranged(instances, names, _chosen(recipe, settings))
    )
    end = 0.75 if learning_curve else 1.0

    def preparing(share: float) -> PlacingProgress:
        stage = "Learning what the keypoints look like" if share < 0.6 else "Trying held-out images"
        return PlacingProgress(stage, 0.75 * end * share)

    asked = training.recipe
    training, untrained, trials = yield from forward(tried(training, settings), preparing)
    notes += [soundness.STIFFENED] * (training.recipe is not asked)
    tuning = Tuning(training, untrained, trials, settings)

    def tuned(stage: str, steps: Generator[float, None, Result]) -> Generator[PlacingProgress, None, Result]:
        return forward(steps, lambda fraction: PlacingProgress(stage, fraction, tuning.steps, tuning.placer))

    placer = yield from tuned(
        "Learning to place keypoints", between(0.75 * end, end, tuning.run(), 12 * len(trials))
    )
    learning: tuple[tuple[int, HeldOut], ...] = ()
    if learning_curve:
        steps = between(end, 1, _learning_curve(training, placer, settings))
        learning = yield from tuned("Asking whether more labels would help", steps)
    return replace(summary(training, tuning, trials, settings), notes=tuple(notes), learning=learning)


def summary(training: TrainingSet, tuning: Tuning, trials: Sequence[Trial], settings: Settings) -> Placing:
    assert tuning.placer is not None
    localiser, scoring = tuning.placer.localiser, tuning.placer.localiser.scoring
    titles = [_TITLES[name].format(localiser.features.title) for name in scoring.maps] + [
        "Shape",
        "Usual pose",
        "Absence",
    ]
    return Placing(
        tuning.placer,
        steps=tuning.steps,
        held_out=tuning.steps[-1].held_out,
        measured_on="" if training.folds else _ONE_IMAGE,
        weights=tuple(zip(titles, learners.as_vector(scoring).tolist(), strict=True)),
        loss=tuning.loss,
        regularisation=learners.ssvm_regularisation(settings, trials, training.plan.learners)
        if settings.method == "ssvm"
        else localiser.detectors["parts"].ridge.regularisation,
        training=training,
    )


def tried(
    training: TrainingSet, settings: Settings
) -> Generator[float, None, tuple[TrainingSet, Placer, list[Trial]]]:
    """A sound placer with its trials, and the training set with the recipe that gave it."""
    for recipe, start, end in ((training.recipe, 0, 0.95), (soundness.stiffened(training.recipe), 0.95, 1)):
        training, middle = replace(training, recipe=recipe), start + 0.63 * (end - start)
        steps = fit_evidence(training, settings.chosen_features(), settings.mirror, training.folds)
        placers = yield from between(start, middle, steps)
        trials = yield from between(middle, end, validation.run_trials(training, placers))
        if (yield from yielding(end, soundness.is_sound(placers[0], trials))):
            return training, placers[0], trials
    raise TrainingError(soundness.UNSOUND)


def _learning_curve(
    training: TrainingSet, placer: Placer, settings: Settings
) -> Generator[float, None, tuple[tuple[int, HeldOut], ...]]:
    """The same held-out instances, placed after learning from ever more of the other images."""
    tested = [each for each in training.examples if each.fold < max(training.folds * 2 // 5, 1)]
    images = list(dict.fromkeys(each.key.image for each in training.examples if each not in tested))
    counts, curve = sorted({len(images), -(-len(images) // 3), -(-len(images) // 9)}), []
    scoring = replace(placer.localiser.scoring, absence=0.0)  # its thresholds suit all the images
    for index, count in enumerate(counts if len(counts) > 1 else ()):
        kept, start, share = evenly(images, count), index / len(counts), 0.5 / len(counts)
        fewer = training.only([each.key.image in kept for each in training.examples])
        (small,) = yield from between(
            start, start + share, fit_evidence(fewer, settings.chosen_features(), settings.mirror)
        )
        small = replace(small, localiser=replace(small.localiser, scoring=scoring, poses=training.poses))
        steps = validation.searched([Trial(each, small, []) for each in evenly(tested, 8)])
        trials = yield from between(start + share, start + 2 * share, steps)
        solutions = yield from yielding(0.0, validation.solve(trials, scoring))
        small, solutions = yield from yielding(
            0.0, validation.refined(small, trials, solutions, training.plan.filters)
        )
        small = validation.calibrated(small, scoring, trials, solutions, fewer)
        curve.append((count, validation.predictions(small, trials, solutions)))
    return tuple(curve)


def _chosen(recipe: PlacingRecipe, settings: Settings) -> PlacingRecipe:
    """With the user's seed and tolerance, and the λ of kernel ridge, which is that of the detectors."""
    assert recipe.training is not None
    given = None if isinstance(settings.regularisation, str) else settings.regularisation
    ridge = given if settings.method == "krr" else None
    return replace(
        recipe,
        decoding=replace(recipe.decoding, tolerance=settings.tolerance, tolerance_px=settings.tolerance_px),
        training=replace(recipe.training, seed=settings.seed, regularisation=ridge),
    )


def _arranged(
    instances: Sequence[Instance], names: Sequence[str], recipe: PlacingRecipe
) -> Generator[float, None, tuple[TrainingSet, list[str]]]:
    assert recipe.training is not None
    instances, notes = yield from unswapped(instances, recipe.training.labels)
    names, chosen = select(instances, names, recipe.training.labels)
    chosen, more = without_strays(chosen, names, recipe.training.labels)
    return arrange(chosen, names, instances, recipe), notes + more
