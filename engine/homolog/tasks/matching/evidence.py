"""The link features by name, with their untrained weights in log odds.

Models store these names, so evidence whose formula changes needs a new one.
"""

from collections.abc import Iterable

from homolog.arrays import Floats
from homolog.features import polar

Evidence = dict[str, Floats]
"""Each value broadcasts to (poses, n, m)."""
Priors = tuple[tuple[str, tuple[float, ...]], ...]
"""Names, each with a weight for each stage of the search. The last one given holds for all later stages."""

LINK = "link"  # always 1, so its weight is what leaving two points unmatched costs
WARPS = ("affine map, sharp", "affine map, broad", "smooth warp, sharp", "smooth warp, broad")
VOTES = ("neighbours' votes", "neighbours' veto", "stiffest edge")
PLACE = ("place, sharp", "place, broad")
REVERSE_WARPS = tuple(f"reverse {name}" for name in WARPS)
IN_FRAME = tuple(f"{name} in the frame" for name in (*VOTES, WARPS[2]))
SAME_VIEW = ("same view, near", "same view, middle")
STILLNESS = ("unmoved, sharp", "unmoved, broad")
TOKENS = "network tokens"
SAME_NAME = ("same name, log", "same name")
PRESENCE = "presence"
PLACE_IN_FRAME = tuple(f"{name} in the frame" for name in PLACE)
ASPECTS = ("edges", "contrast", "colour", "other points")
IMAGE_ASPECTS = (*ASPECTS[:3], TOKENS)
ALL_ASPECTS = "all aspects"

GEOMETRY = (LINK, *PLACE, *WARPS, *VOTES, *REVERSE_WARPS, *IN_FRAME)


def named(names: Iterable[str], values: Iterable[Floats]) -> Evidence:
    return dict(zip(names, values, strict=True))


def _geometry(second_opinion: tuple[str, ...]) -> dict[str, tuple[float, ...]]:
    """Evidence from the other links counts from the fourth stage, when there are links to hear from."""
    context = dict(zip(WARPS + VOTES, (0.2, 0.5, 0.5, 0.7, 1.0, 0.7, 0.1), strict=True))
    context |= dict.fromkeys(second_opinion, 0.1)
    return {
        LINK: (2.0, 2.5, 3.0, 5.0),
        PLACE[0]: (0.2, 0.4, 0.6, 0.1),
        PLACE[1]: (1.5, 2.0, 2.0, 1.0),
        **{name: (0, 0, 0, weight) for name, weight in context.items()},
    }


def _table(geometry: dict[str, tuple[float, ...]], others: dict[str, float]) -> Priors:
    return (*geometry.items(), *((name, (weight,)) for name, weight in others.items()))


def likenesses(*, tokens: bool) -> tuple[str, ...]:
    """What the atlas compares a point with its exemplars by."""
    return (*ASPECTS, *[TOKENS] * tokens, ALL_ASPECTS)


def available(priors: Priors, *, names: bool, tokens: bool) -> Priors:
    """Without the evidence that needs an atlas or a backbone, where there is none."""
    return tuple(
        (name, weights)
        for name, weights in priors
        if (names or name not in SAME_NAME) and (tokens or name != TOKENS)
    )


LINKING_PRIORS = _table(
    _geometry(REVERSE_WARPS),
    dict.fromkeys(SAME_VIEW, 0.0)
    | dict.fromkeys(polar.GROUPS, 0.5)
    | dict.fromkeys(STILLNESS, 0.0)
    | {TOKENS: 2.0, SAME_NAME[0]: 0.5, SAME_NAME[1]: 1.0},
)
NAMING_PRIORS = _table(
    _geometry(IN_FRAME),
    {PRESENCE: 1.0}
    | dict.fromkeys(PLACE_IN_FRAME, 0.5)
    | {name: 0.3 if name in ASPECTS else 0.6 for name in likenesses(tokens=True)},
)
