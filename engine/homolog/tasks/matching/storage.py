"""A matcher as plain arrays. The names are part of the model file's format."""

from dataclasses import astuple, replace

import numpy as np

from homolog.arrays import State
from homolog.features import BUILT_IN, Features, polar
from homolog.stored import nested, section
from homolog.structured.ridge import RidgeModel
from homolog.tasks.matching.agreement import UsualAgreement
from homolog.tasks.matching.atlas import Atlas
from homolog.tasks.matching.cloud import Cloud, Describer
from homolog.tasks.matching.confidence import Confidence
from homolog.tasks.matching.evidence import Priors, linking_priors, naming_priors
from homolog.tasks.matching.exemplars import Exemplars
from homolog.tasks.matching.matcher import Matcher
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
        **_guide_state(matcher.guide),
    }
    state["agreement"] = np.array(astuple(matcher.usual) if matcher.usual else ())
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
    """Arrays that are missing or do not fit together raise LookupError, TypeError or ValueError."""
    if not all(np.isfinite(array).all() for array in state.values() if array.dtype.kind != "U"):
        raise ValueError("a weight is not a number")
    scorer: Scorer
    if "weights" in state:
        scorer = LinearScorer(state["weights"])
    else:
        scorer = RidgeScorer(RidgeModel.from_state(section("ridge", state)), *map(float, state["losses"]))
    atlas, tokens, named = None, int(state["views"]) > 0, "features" in state
    if arrays := section("atlas", state):
        atlas = Atlas(
            shape=Shape(**section("shape", arrays)),
            frame=Shape(**section("frame", arrays)),
            exemplars=Exemplars.from_state(section("looks", arrays)),
            guide=_guide(arrays, naming_priors(tokens=tokens), named),
            least_merit=float(arrays["least_merit"]) if named else Atlas.least_merit,
            **{name: arrays[name] for name in _ATLAS},
        )
    usual = None
    if named and len(state["agreement"]):
        usual = UsualAgreement(*map(float, state["agreement"]))
    # Whatever the model's features are, a matcher that was never trained has the built-in ones.
    describer = Describer(mirror, int(state["views"]), (features if tokens else BUILT_IN).as_stored(state))
    guide = _guide(state, linking_priors(names=atlas is not None, tokens=tokens), named)
    matcher = Matcher(
        describer, atlas, guide, scorer, Confidence(state["noise"], state["calibration"]), usual
    )
    _try_out(matcher)
    return matcher


def _guide_state(guide: Guide) -> State:
    return {
        "evidence": np.array(guide.names),
        "stages": guide.weights,
        "rotations": guide.rotations,
        "repeats": np.array(guide.repeats),
        "flexible": np.array(guide.flexible),
    }


def _guide(state: State, known: Priors, named: bool) -> Guide:
    """Version 1 named no features. It had the first of those that are known now, in their order."""
    names = state["evidence"].tolist() if named else list(known)[: state["stages"].shape[1]]
    if not set(names) <= set(known):
        raise ValueError("an unknown link feature")
    repeats = min(int(state["repeats"]), 100) if named else 0
    return Guide(
        tuple(names), state["stages"], state["rotations"], repeats, named and bool(state["flexible"])
    )


def _try_out(matcher: Matcher) -> None:
    """Match three blank points, which uses every array, so that a damaged file fails now and not later."""
    views, width = matcher.describer.views, matcher.describer.features.width
    if not 0 <= views <= 64:
        raise ValueError("an impossible number of views")
    if matcher.atlas:  # it would give up on these points before it had used its arrays
        matcher = replace(matcher, atlas=replace(matcher.atlas, least_merit=-np.inf))
    points = np.exp(2j * np.arange(3))
    descriptors = np.zeros((len(polar.GROUPS), 3, polar.CHANNELS, polar.HARMONICS), np.complex64)
    cloud = Cloud(points, points, descriptors, np.zeros((views, 3, width), np.float32) if views else None)
    with np.errstate(over="raise", divide="raise", invalid="raise"):
        candidates = matcher.candidates(cloud, cloud)
        confidence = matcher.confidence(candidates, matcher.scorer, matcher.scorer.decode(candidates)[0])
    if confidence.shape != points.shape or matcher.confidence.calibration.ndim != 1:
        raise ValueError("the calibration has the wrong shape")
