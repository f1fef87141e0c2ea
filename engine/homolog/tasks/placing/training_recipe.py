"""The part of placing's recipe that says how a placer is fitted. An update follows it too."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

# The bounds keep a damaged model from asking for endless time or memory.
Share = Annotated[float, Meta(ge=0, le=1)]
Fitted = tuple[float, ...]
Weight = Annotated[float, Meta(ge=0, le=1e6)]
Positive = Annotated[float, Meta(gt=0, le=1e6)]
Few = Annotated[int, Meta(ge=0, le=64)]
Some = Annotated[int, Meta(ge=1, le=64)]
Count = Annotated[int, Meta(ge=1, le=10_000)]


@dataclass(frozen=True)
class LabelRecipe:
    """Which labels are learned from, and in what frame."""

    most_instances: Count = 10_000
    most_accepted: Count = 30  # instances that were all accepted from a model only fill up to this many
    at_rest: Share = 0.02  # of an instance's size: most labels of a resting animal differ by less,
    moved: Share = 0.05  # and a limb that has moved by more
    unswaps: bool = True  # two landmarks that are plainly exchanged
    stray_distance: Weight = 0.15  # of the object's length: a stray is further than this from its place,
    stray_factor: Weight = 6.0  # and than this many times its keypoint's median distance
    littered: Share = 0.05  # of all labels; fewer strays may be rare postures, and are kept
    smallest_unit: Positive = 64.0  # pixels; a smaller object is seen together with its surroundings
    smallest_share: Share = 0.125  # of the image's side, for the same reason
    still: Weight = 0.6  # if aligning leaves this share of the variation, the camera's frame serves better
    most_twinned: Few = 12  # symmetric animals learned in the mirror too; more show both sides by themselves
    learns_sides: bool = True  # of an animal in profile, whose far side has no labels
    margin: Share = 0.25  # around the keypoints, that a close look takes in
    widest: Positive = 1.5  # from the centre; a stray label must not make every look enormous


@dataclass(frozen=True)
class SamplingRecipe:
    """The views of each image, and the cells taken from them."""

    views: Count = 60  # in all; the fewer the images, the more views of each
    most_views: Count = 20  # of one image
    token_views: Count = 12
    most_token_views: Count = 8
    turn: Share = 0.3  # the most by which a further view is turned, in radians,
    zoom: Share = 0.15  # and resized, sheared and exposed, in logarithms
    shear: Share = 0.03
    gamma: Share = 0.3
    surroundings: Share = 0.4  # beyond the frame, that the search learns to reject
    cells: Count = 200  # from a view
    most_cells: Annotated[int, Meta(ge=1, le=10**6)] = 100_000  # from all views, which bounds the memory
    most_projected: Count = 160  # views whose places the projection learns from
    at: Share = 0.35  # the shares of them at keypoints,
    around: Share = 0.3  # and around them; the rest lie anywhere
    most_places: Count = 20  # keypoints whose surroundings the projection learns to tell apart


@dataclass(frozen=True)
class DetectorRecipe:
    layer: str
    width: Positive  # σ of the closeness, in cells
    centres: Count
    ridge: Positive  # nλ
    directions: Count  # that the projection keeps
    shrinkage: Positive = 0.3  # of the covariance within a place, as a share of the mean variance
    centres_at: Share = 0.6  # the share of centres at keypoints, where a uniform choice would put hardly any
    jitter: Weight = 1e-3  # flat backgrounds give equal centres


@dataclass(frozen=True)
class FilterRecipe:
    """The refiners. Resolutions are in pixels to a unit."""

    resolutions: tuple[Positive, ...] = (256.0, 640.0)
    finer: tuple[Positive, ...] = (1600.0, 4000.0)  # for objects over half as many pixels long
    small_unit: Weight = 200.0  # pixels
    small_resolutions: tuple[Positive, ...] = (160.0, 256.0)
    width: Positive = 1.0  # of the closeness that is regressed, in cells
    ridge: Positive = 0.002
    most_turned: Few = 10  # examples, whose patches are each seen at three turns and sizes
    turn: Share = 0.15
    zoom: Share = 0.06
    weights: tuple[Weight, ...] = (0.0, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0)  # that held-out images choose among
    copy_weight: Weight = 3.0  # copies of one image are too much alike to choose it


@dataclass(frozen=True)
class LearnerRecipe:
    """The held-out trials, and what the two learners make of them."""

    folds: Annotated[int, Meta(ge=2, le=64)] = 4
    most_trials: Count = 20
    most_tried_keypoints: Count = 2_000  # in all trials together, but there are at least three
    copies: Some = 3  # distorted ones, of the only labelled image
    copy_score: Share = 0.5  # a new image's usual score, as a share of such a copy's
    # The untrained weights of the maps, about what is learned on most sets.
    usual_shares: tuple[tuple[str, Positive], ...] = (("context", 3.0), ("parts", 4.0), ("tokens", 12.0))
    twin_shape: Positive = 0.5  # the shape's weight with one symmetric animal, whose limbs will move
    steps: Few = 7  # of the SSVM
    stiffness: Positive = 5.0  # its λ, times the number of trials
    # Of its weights, where a wrong keypoint's margin is 1. Easy images are asked for a wider margin.
    scales: tuple[Positive, ...] = (0.3, 0.1, 0.05)
    least_slack: Share = 0.02
    worst_miss: Share = 0.25  # object lengths at which the distortion of a keypoint reaches 1
    least_weight: Share = 0.02  # of the untrained one: evidence never counts against itself
    # If no loss is chosen. For kernel ridge another loss is only another decoding, so each run tries several.
    losses: tuple[str, ...] = ("gaussian", "geman-mcclure", "cauchy", "absolute", "hamming")
    temperatures: tuple[Positive, ...] = (1.4, 2.0)  # a loss may do better if it hedges between more cells


@dataclass(frozen=True)
class ConfidenceRecipe:
    """The weights of the cues, and the two shifts, are what `python -m benchmarks DATA confidence` fits."""

    weights: Fitted = (1.09, 1.24, 0.04, 0.38, 0.07, 0.5, 0.22, -0.66, -0.25, -0.22, -0.86, -1.1)
    last_weights: Fitted = (-0.5, 1.6)  # of a keypoint's offset, and of the log tolerance
    error_weights: Fitted = (-0.66, -0.36, 0.0, -0.4, -0.02, -0.1, -0.17, 0.24, -0.21, 0.7, 0.86, 1.08)
    # Of the first nine cues. From one image, the others say nothing more about being right.
    one_image_weights: Fitted = (-0.93, 1.02, 0.23, 0.78, -0.86, 0.3, 0.19, -1.59, 0.0)
    guessed_weights: Fitted = (-1.0, 1.45, 0.34, 0.14, -0.33, 0.23, 0.5, -1.46, 0.0)
    one_image_errors: Fitted = (0.01, -0.71, -0.05, -0.24, 1.08, -0.12, -0.99, 0.96, 0.0, 1.02, 0.47, 0.47)
    guessed_error: float = 0.26  # added to that log error, once guesses were learned from
    accepted_error: float = 0.26  # of the log error, if every label were a model's
    # By how much held-out log errors fall short, if every lesson were a guess, or every label a model's.
    guess_flattery: Weight = 0.5
    accepted_flattery: Weight = 1.3
    error_width: Positive = 0.6  # of the Cauchy distribution of a log error
    firmness: Positive = 40.0  # of the starting weights,
    intercept_firmness: Positive = 6.0  # and of the first
    lapse: Share = 0.2  # of the held-out misses: the share that no cue is trusted to foresee
    likeness: Share = 0.3  # the correlation between the errors on one image
    pooling: Positive = 8.0  # images' worth of belief that a keypoint's offset is zero
    judges_absence: bool = True
    lost_point_cost: Positive = 3.0  # of calling a shown point absent, against 1 for showing a hidden one
    safety: Weight = 0.4  # how far under its weakest responses a keypoint that was never hidden is absent
    steady: Weight = 0.42  # a closeness: where shown keypoints respond less, such a one is never absent


@dataclass(frozen=True)
class GuessingRecipe:
    """Learning from unlabelled images, the easiest first."""

    most_images: Annotated[int, Meta(ge=0, le=10_000)] = 48  # that are placed, beside one labelled image
    enough_labels: Annotated[int, Meta(ge=2, le=10_000)] = 20  # instances, from which on none is
    good_enough: Share = 0.97  # of the held-out labels: with as many right, none is either
    shares: tuple[Share, ...] = (0.15, 0.4, 0.7)  # of them, whose guesses are learned from in each round
    later_rounds: Some = 2  # that are enough with several labelled images
    last_images: Count = 16  # that the last round's placer is tried on
    least_fit: Share = 0.1  # of the usual score: with less, a guess is of nothing
    parts: Some = 2  # a cell counts only as far as the detectors without each part of the guesses agree

    def room(self, labelled: int) -> int:
        """How many unlabelled images are worth looking at: fewer as the labels grow, and at last none."""
        return max(round(self.most_images * (self.enough_labels - labelled) / (self.enough_labels - 1)), 0)


@dataclass(frozen=True)
class TrainingRecipe:
    seed: Annotated[int, Meta(ge=0)] = 0  # the run's
    regularisation: Annotated[float, Meta(gt=0)] | None = None  # the user's λ for the detectors
    labels: LabelRecipe = LabelRecipe()
    sampling: SamplingRecipe = SamplingRecipe()
    detectors: tuple[DetectorRecipe, ...] = (
        DetectorRecipe("centres", 1.0, 250, 0.05, 32),
        DetectorRecipe("search", 0.7, 320, 0.05, 48),
        DetectorRecipe("context", 0.75, 550, 0.05, 80, 0.2),
        DetectorRecipe("parts", 1.0, 650, 0.03, 96, 1.0),
        DetectorRecipe("overview", 0.8, 500, 0.15, 128, 1.0),
        DetectorRecipe("tokens", 1.6, 900, 0.1, 112, 2.0),
    )
    place_reach: Positive = 4.0  # of a detector's kernel over places, in the loosest keypoints' spreads
    least_place_reach: Positive = 0.35
    growth: Share = 2 / 3  # with more instances than views, the centres grow by this power of the ratio,
    most_growth: Annotated[float, Meta(ge=1, le=10)] = 3.0  # and by this factor at most
    filters: FilterRecipe = FilterRecipe()
    learners: LearnerRecipe = LearnerRecipe()
    confidence: ConfidenceRecipe = ConfidenceRecipe()
    guessing: GuessingRecipe = GuessingRecipe()

    def detector(self, layer: str) -> DetectorRecipe:
        return next(each for each in self.detectors if each.layer == layer)
