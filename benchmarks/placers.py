"""A placer alone, for measuring and testing it."""

from collections.abc import Generator, Sequence
from typing import Any

from homolog.errors import TrainingError
from homolog.features import BUILT_IN, Features
from homolog.learning.progress import forward
from homolog.project import Instance
from homolog.settings import Settings
from homolog.tasks.placing import Placer, learn_placing
from homolog.tasks.placing.recipe import RECIPE, PlacingRecipe


def fit_placer(
    instances: Sequence[Instance],
    names: Sequence[str] = (),
    *,
    features: Features = BUILT_IN,
    recipe: PlacingRecipe = RECIPE,
    **options: Any,
) -> Generator[float, None, Placer]:
    """With the options of `Settings`. Yields the fraction done, and raises if it cannot."""
    settings = Settings(features=features.name, features_folder=features.folder, **options)
    steps = learn_placing(instances, names, settings, recipe=recipe)
    placing = yield from forward(steps, lambda each: each.fraction)
    if placing.placer is None:
        raise TrainingError(placing.reason)
    return placing.placer
