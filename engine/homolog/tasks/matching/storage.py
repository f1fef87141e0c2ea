"""A matcher as plain arrays. The names are part of the model file's format."""

from dataclasses import replace

import numpy as np

from homolog.arrays import State
from homolog.features import BUILT_IN, Features, polar
from homolog.stored import damaged, nested, recipe_state, section, stored_array, stored_recipe
from homolog.structured.ridge import RidgeModel
from homolog.tasks.matching.agreement import UsualAgreement
from homolog.tasks.matching.atlas import Atlas
from homolog.tasks.matching.cloud import Cloud, Describer
from homolog.tasks.matching.confidence import Confidence
from homolog.tasks.matching.evidence import LINKING_PRIORS, NAMING_PRIORS, Priors, available
from homolog.tasks.matching.exemplars import Exemplars
from homolog.tasks.matching.matcher import Matcher
from homolog.tasks.matching.recipe import BendingRecipe, MatchingRecipe
from homolog.tasks.matching.scorers import LinearScorer, RidgeScorer, Scorer
from homolog.tasks.matching.search import Guide
from homolog.tasks.matching.shape import Shape

_SHAPE = ("points", "spread", "covariance", "neighbours", "edge_spread")
_ATLAS = ("presence", "coefficients")


def matcher_state(matcher: Matcher) -> State:
    state = {
        "views": np.array(matcher.describer.views),
        "noise": matcher.confidence.noise,
        "calibration": matcher.confidence.calibration,
        **matcher.describer.features.state(),
        **recipe_state(matcher.recipe),
        **_guide_state(matcher.guide),
    }
    usual = matcher.usual
    state["agreement"] = np.array((usual.median, usual.nameless_median, usual.trusted) if usual else ())
    if isinstance(matcher.scorer, LinearScorer):
        state["weights"] = matcher.scorer.weights
    else:
        state |= nested("ridge", matcher.scorer.ridge.state())
        state["losses"] = np.array([matcher.scorer.usual_loss, matcher.scorer.unmatched_loss])
    if atlas := matcher.atlas:
        arrays = {name: getattr(atlas, name) for name in _ATLAS}
        arrays |= {f"shape.{name}": getattr(atlas.shape, name) for name in _SHAPE}
        arrays |= {f"frame.{name}": getattr(atlas.frame, name) for name in _SHAPE}
        arrays["least_merit"] = np.array(atlas.least_merit)
        arrays |= nested("looks", atlas.exemplars.state())
        state |= nested("atlas", arrays | _guide_state(atlas.guide))
    return state


def matcher_from_state(state: State, *, mirror: bool, features: Features) -> Matcher:
    """Arrays that are missing or do not fit together raise ModelError, or what `_try_out` meets."""
    recipe = stored_recipe(MatchingRecipe, state)
    views = int(stored_array(state, "views", kinds="iu", least=0, largest=64))
    stored_array(state, "features", kinds="U")
    # Whatever the model's features are, a matcher that was never trained has the built-in ones.
    describer = Describer(mirror, views, (features if views else BUILT_IN).as_stored(state), recipe.crops)
    arrays = section("atlas", state)
    atlas = _atlas(arrays, recipe, describer.features.width) if arrays else None
    known = available(LINKING_PRIORS, names=atlas is not None, tokens=views > 0)
    guide = _guide(state, recipe.search.stages, known, recipe.evidence.linking)
    weights = len(guide.names) + 1
    scorer: Scorer
    if "weights" in state:
        scorer = LinearScorer(stored_array(state, "weights", weights))
    else:
        ridge = RidgeModel.from_state(section("ridge", state))
        scorer = RidgeScorer(ridge, *stored_array(state, "losses", 2).tolist())
    confidence = Confidence(
        stored_array(state, "noise", None, weights), stored_array(state, "calibration", 5)
    )
    usual = None
    if stored_array(state, "agreement", None, empty=True).size:
        median, nameless_median, trusted = stored_array(state, "agreement", 3).tolist()
        usual = UsualAgreement(median, nameless_median, trusted, recipe.doubt)
    matcher = Matcher(recipe, describer, atlas, guide, scorer, confidence, usual)
    _try_out(matcher)
    return matcher


def _atlas(state: State, recipe: MatchingRecipe, width: int) -> Atlas:
    presence, exemplars = (
        stored_array(state, "presence", None),
        Exemplars.from_state(section("looks", state), width),
    )
    names, kernels = len(presence), len(exemplars.sharpness) + 1
    known = available(NAMING_PRIORS, names=False, tokens=width > 0)
    return Atlas(
        _shape(section("shape", state), names, recipe.bending),
        presence,
        _shape(section("frame", state), names, recipe.bending),
        exemplars,
        stored_array(state, "coefficients", kernels, len(exemplars.tokens), names),
        _guide(state, recipe.search.stages, known, recipe.evidence.naming),
        recipe,
        float(stored_array(state, "least_merit")),
    )


def _shape(state: State, count: int, recipe: BendingRecipe) -> Shape:
    neighbours = stored_array(state, "neighbours", count, None, kinds="iu", least=0, largest=count - 1)
    return Shape(
        stored_array(state, "points", count, kinds="c"),
        stored_array(state, "spread", count, 2, 2),
        stored_array(state, "covariance", count, count),
        neighbours,
        stored_array(state, "edge_spread", *neighbours.shape, 2, 2),
        recipe,
    )


def _guide_state(guide: Guide) -> State:
    return {"evidence": np.array(guide.names), "stages": guide.weights, "rotations": guide.rotations}


def _guide(state: State, stages: int, *known: Priors) -> Guide:
    """Its evidence must be in each of the `known` tables."""
    names = tuple(stored_array(state, "evidence", None, kinds="U").tolist())
    if not all(set(names) <= dict(table).keys() for table in known):
        raise damaged("evidence")
    return Guide(
        names, stored_array(state, "stages", stages, len(names)), stored_array(state, "rotations", 2, None)
    )


def _try_out(matcher: Matcher) -> None:
    """Match three blank points, which uses every array, so that a damaged file fails now and not later."""
    views, width = matcher.describer.views, matcher.describer.features.width
    if matcher.atlas:  # it would give up on these points before it had used its arrays
        matcher = replace(matcher, atlas=replace(matcher.atlas, least_merit=-np.inf))
    points = np.exp(2j * np.arange(3))
    descriptors = np.zeros((len(polar.GROUPS), 3, polar.CHANNELS, polar.HARMONICS), np.complex64)
    cloud = Cloud(points, points, descriptors, np.zeros((views, 3, width), np.float32) if views else None)
    with np.errstate(over="raise", divide="raise", invalid="raise"):
        candidates = matcher.candidates(cloud, cloud)
        matcher.confidence(candidates, matcher.scorer, matcher.scorer.decode(candidates)[0])
