"""The settings of matching. A model stores them all, so changing a default changes no stored model.

Lengths are in sizes of the object, the root mean square distance of its points from their middle. Weights
and merits are log odds. What is not here is fixed by a name that the model stores: a descriptor's layout
by the features' id, and the formula of a piece of evidence by its name. docs/matching.md has the equations.
"""

from dataclasses import dataclass, replace
from typing import Annotated, TypeAlias

from msgspec import Meta

from homolog.tasks.matching.evidence import LINKING_PRIORS, NAMING_PRIORS

_Count: TypeAlias = Annotated[int, Meta(ge=1, le=200)]
_CountOrNone: TypeAlias = Annotated[int, Meta(ge=0, le=200)]
_Many: TypeAlias = Annotated[int, Meta(ge=1, le=10**8)]
_Tokens: TypeAlias = Annotated[int, Meta(ge=4, le=4000)]
_Byte: TypeAlias = Annotated[int, Meta(ge=0, le=255)]
_Positive: TypeAlias = Annotated[float, Meta(ge=1e-4, le=1e3)]
_Share: TypeAlias = Annotated[float, Meta(ge=0, le=1)]
_Weight: TypeAlias = Annotated[float, Meta(ge=-1e3, le=1e3)]
_AgreementWeights: TypeAlias = tuple[_Weight, _Weight, _Weight, _Weight, _Weight]
_PriorTable: TypeAlias = tuple[tuple[str, Annotated[tuple[_Weight, ...], Meta(min_length=1)]], ...]


@dataclass(frozen=True)
class CropRecipe:
    """What a backbone is shown."""

    upright_tokens: _Tokens = 360  # in a crop that is the only one
    turned_tokens: _Tokens = 220  # in each of several, which share the time
    margin: _Positive = 0.45  # around the points
    blank: tuple[_Byte, _Byte, _Byte] = (124, 116, 104)  # the colour beyond the image


@dataclass(frozen=True)
class LinkEvidenceRecipe:
    """Which evidence is used, each with its untrained weight by stage, and what centres it."""

    linking: _PriorTable = LINKING_PRIORS  # for a link between two points
    naming: _PriorTable = NAMING_PRIORS  # for a link between a landmark of the atlas and a point
    typical_distance: _Weight = 0.7  # squared, between right partners' descriptors
    typical_cosine: _Weight = 0.6  # between right partners' tokens
    nameless_belief: _Share = 0.3  # that two points without a name have the same one
    frame_size: _Positive = 3.0  # of a usual image
    points_per_name: _Count = 3  # the atlas names at most this many points for each name,
    spare_points: _CountOrNone = 20  # and this many more


@dataclass(frozen=True)
class BendingRecipe:
    """How a shape deforms if nothing else is known of it. Spreads are standard deviations."""

    place_spread: _Positive = 0.15  # of a point about its place
    edge_spread: _Positive = 0.15  # of the offset between two points, against its length
    affine_spread: _Positive = 0.2  # of each entry of the affine map
    affine_noise: _Positive = 0.08  # of a point about that map
    drift_spread: _Positive = 0.1  # of the smooth warp's affine part
    bend_spread: _Positive = 0.12  # of the rest of it
    bend_reach: _Positive = 0.4
    neighbours: _Count = 6  # that vote on a point's links
    voting_partners: _Count = 2  # of each neighbour


@dataclass(frozen=True)
class PoseSearchRecipe:
    rotations: _Count = 16  # to start from
    stages: _Count = 6
    coarse_stages: _Count = 2  # before poses are dropped
    repeats: _CountOrNone = 6  # of the last stage at most,
    settled: _Share = 0.2  # until no belief under the best pose moves by this much
    sweeps: _Count = 25  # of Sinkhorn's iteration
    tilt: bool = True  # whether a pose takes out a change of viewpoint
    odds_per_link: _Share = 0.3  # how much of a rotation's log odds each link adds; they count once at least
    kept_poses: _Count = 3
    twin_angle: _Share = 0.25  # radians; of poses nearer than this, one is kept
    hopeless: _Positive = 25.0  # a pose this far behind the best is dropped
    temperature: _Positive = 2.0  # a pose's links are not independent, so its merit overstates the odds
    coarse_links: _Many = 6_000  # the coarse stages take as many of A's points as make this many links,
    fewest_coarse_points: _Count = 40  # and no fewer than this
    links_for_one_pose: _Many = 100_000  # a larger pair keeps only its best pose
    shortlist: _Count = 5  # of each point's partners, which kernel ridge rates


@dataclass(frozen=True)
class DoubtRecipe:
    """A link's confidence, and when a whole pair is doubted.

    The weights and the chance level were fitted by logistic regression to true, warped, mirrored and
    unrelated pairs of nine sets.
    """

    shake: _Positive = 0.5  # of each weight, against the weights' root mean square
    shaken_links: _Many = 4_000_000  # over all draws, so a very large pair gets fewer
    agreement_weights: _AgreementWeights = (1.1, 1.0, 3.2, 1.0, 1.75)
    looks_weight: _Weight = 2.0
    chance: _Weight = 4.9  # the agreement of unrelated objects
    least_range: _Positive = 3.0  # from that to the usual agreement
    doubtful: _Weight = 0.8  # below this standing, other tries are worth their time
    lost: _Share = 0.5  # below this trust, the pair is called lost
    mirror_gain: _Weight = 0.3  # in standing, at which a flipped B is as likely as not
    mirror_blur: _Positive = 0.07


@dataclass(frozen=True)
class CompletionRecipe:
    """The second look at a doubtful pair, of which one side may be only a part."""

    tries: _CountOrNone = 12
    tries_with_network: _CountOrNone = 3
    largest_part: _Share = 0.8  # of the other side's points
    most_points: _Count = 120
    anchors: _Count = 6  # pairs of the part's points that are laid on the whole
    probes: _Count = 16  # of the part's points, which rate a laying
    sizes: tuple[_Positive, _Positive] = (0.2, 1.4)  # the part's least and greatest, against the whole
    tolerance: _Positive = 0.12  # of the part's size
    turn_weight: _Weight = 0.3  # of a rotation's log odds, against one point that falls on another
    same_try: _Share = 0.6  # layings that share this many partners are one
    # Fitted to halved pairs. Tries are picked for their geometry, so that is hardly evidence for them.
    agreement_weights: _AgreementWeights = (0.45, 0.5, 1.9, 3.0, 2.0)
    head_start: _Weight = 2.2  # of the try without guessed points
    hedge: _Positive = 2.0  # divides the odds for the confidence, since the right try may not be among them


@dataclass(frozen=True)
class MatcherTrainingRecipe:
    """What is learned, and from how much. No answer of a trained model reads these."""

    names: bool = True  # whether recurring names make an atlas
    atlas_bending: bool = True  # whether the atlas learns how its shape deforms
    atlas_weights: bool = True  # and the weights of its search
    usual_rotations: bool = True
    stages: bool = True  # whether the learner fits the search's stages
    final_score: bool = True  # and the final score
    backward_pairs: bool = True  # whether pairs are also shown from B to A, where they are few
    most_pairs: _Count = 60  # the matcher has a few dozen weights, which more pairs do not improve
    most_points: _Count = 120  # of an instance
    most_specimens: _Count = 100  # in the atlas
    turned_views: _Count = 8  # by a backbone, of objects that turn
    backbone_version: _Count = 2  # of the features: the last layer, which says most about what a point is


@dataclass(frozen=True)
class MatchingRecipe:
    crops: CropRecipe = CropRecipe()
    evidence: LinkEvidenceRecipe = LinkEvidenceRecipe()
    bending: BendingRecipe = BendingRecipe()
    search: PoseSearchRecipe = PoseSearchRecipe()
    doubt: DoubtRecipe = DoubtRecipe()
    completion: CompletionRecipe = CompletionRecipe()
    training: MatcherTrainingRecipe = MatcherTrainingRecipe()

    def for_naming(self) -> "MatchingRecipe":
        """Likelihood fits the atlas's weights, so its scores are log odds, and rotations count once."""
        return replace(self, search=replace(self.search, repeats=0, odds_per_link=0.0))

    def untrained(self) -> "MatchingRecipe":
        """The baseline's plain search."""
        return replace(self, search=replace(self.search, repeats=0, odds_per_link=0.0, tilt=False))


@dataclass(frozen=True)
class PaperRecipe:
    """The "paper" preset. The first two are the paper's, and the rest give its answers a confidence."""

    sift_scale: Annotated[float, Meta(ge=0.5, le=100)] = 5.0
    transform_step: _Share = 0.2  # each entry of h is the identity's, or this much more or less
    draws: _Count = 16
    shake: _Positive = 0.5  # of each weight, against its usual size
    shaken_transforms: _Count = 3  # the best ones, which the shaken weights choose among


MATCHING_RECIPE, PAPER_RECIPE = MatchingRecipe(), PaperRecipe()
