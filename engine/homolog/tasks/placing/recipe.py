"""Every setting of placing. A model stores its recipe, so a new default never changes an old model.

Lengths are in units of the object's frame, where the object is about one unit long. docs/placing.md says
what each part earns.
"""

import math
from dataclasses import dataclass, field
from typing import Annotated

from msgspec import Meta

from homolog.tasks.placing.training_recipe import Count, Few, Positive, Share, Some, TrainingRecipe, Weight

Side = Annotated[int, Meta(ge=1, le=16)]
Cells = Annotated[float, Meta(ge=1, le=128)]


@dataclass(frozen=True)
class Layer:
    """How one detector sees an image."""

    name: str
    cells: Cells  # to a unit
    bins: tuple[Side, ...] = ()  # of the gradient histograms, in cells; none for a backbone's tokens
    pixels: Side = 4  # along a cell
    most: Count = 1100  # tokens in one pass
    split: Side = 1  # cells along a token; with more than one, its neighbours are described too
    inset: Share = 0.0  # of the frame: tokens are dear, and need less of the surroundings
    located: bool = False  # whether a descriptor ends with the cell's place


@dataclass(frozen=True)
class ViewRecipe:
    layers: tuple[Layer, ...] = (
        Layer("centres", 8, (1, 2, 4)),
        Layer("search", 12, (1, 3)),
        Layer("context", 24, (1, 2, 5), located=True),
        Layer("parts", 48, (1, 2, 5)),
        Layer("overview", 13, most=380),
        Layer("tokens", 24, most=850, split=2, inset=0.125, located=True),
    )
    map_cells: Cells = 48  # to a unit, on the grid where the maps meet
    favoured: Weight = 0.6  # the mean gain from which a cell is worth reading in fine detail
    stretches: bool = True  # the greys to the full range, so that exposure cancels
    clipped: Annotated[float, Meta(ge=0, le=0.4)] = 0.001  # the share of greys cut off at each end
    least_range: Count = 32  # grey levels; stretched further, a faint image's noise would become edges
    small_share: Share = 0.05  # of an image: for a smaller view, shrinking it by half a level does not pay

    def layer(self, name: str) -> Layer:
        return next(each for each in self.layers if each.name == name)


@dataclass(frozen=True)
class SearchRecipe:
    angle_step: Annotated[float, Meta(ge=0.02, le=7)] = math.radians(20)
    size_step: Annotated[float, Meta(ge=0.02, le=7)] = 0.2  # natural logarithm
    slack: Positive = 0.035  # how far the nearest searched pose leaves a keypoint from its place
    quarter_turns: bool = True  # whether a whole circle is searched by describing a quarter of it
    few_cells: Count = 2_000  # at one angle; with more, that quarter is tried in wider steps
    roomy: Positive = 16.0  # square units: in a larger image, angles are tried only near likely centres
    window: Positive = 0.9  # around such a centre
    surprise: Weight = 2.0  # the price of a pose unlike those in training
    lag: Weight = 1.0  # and that of lagging behind in the vote
    apart: Share = 0.25  # between two poses that are not just neighbours
    glances: Some = 5
    rival_share: Share = 0.7  # of the best vote, for a pose to get a glance
    close_looks: Some = 2  # without a backbone, whose tokens are too dear
    close_share: Share = 0.9  # of the best glance's score, for another pose to get a close look
    second_looks: Few = 0  # in the pose that the keypoints imply; they earn nothing after a glance
    implies_by_posteriors: bool = False  # and not by the maps' peaks, which is quicker
    settled: Share = 0.05  # a pose that is off by less is within what training has varied
    astray: Share = 0.4  # and one that is off by more was not found at all
    earlier_share: Share = 0.4  # two looks err differently, so the first is not thrown away
    angle_noise: Share = 0.2  # radians by which keypoints may seem to turn an object that never turns
    widens: bool = True  # to every angle, if no usual pose convinces
    tries_mirror: bool = True  # after that, though none was seen in training
    unusual: Share = 0.12  # of the usual score: the handicap of a pose from a wider search


@dataclass(frozen=True)
class ShapeRecipe:
    prior_shapes: Positive = 8.0  # the assumed deformations weigh as much as this many training shapes
    reach: Positive = 0.3  # keypoints closer than this are assumed to move together
    loose: Annotated[float, Meta(gt=0, le=1)] = 0.25  # the share of a keypoint's variance that is its own
    directed: bool = True  # whether a keypoint is assumed to move mostly along the line that it was seen on
    alike: Share = 0.7  # the share of the assumed deformations in which what moved together goes on doing so
    least_widening: Positive = 1.5  # of the covariance, from many shapes,
    most_widening: Positive = 4.0  # and from few, which never show all that can happen
    least: Positive = 0.008  # no label is surer than this
    pose_slack: Share = 0.06  # how wrong the pose may be, in units and radians
    still_slack: Share = 0.01  # the same before a fixed camera
    passing: Weight = 1.6  # how far off a keypoint may lie that was seen once and is otherwise hidden
    tails: Positive = 3.0  # degrees of freedom of the Student distribution that prices a shape
    beam: Count = 60
    rivalry: Positive = 2.5  # two keypoints exclude each other if so many shapes should have both; none has
    core: Count = 48  # keypoints that are decoded together; any others follow them


@dataclass(frozen=True)
class DecodingRecipe:
    tolerance: Positive = 0.05  # of the object's length: a keypoint nearer than this to its label is right
    tolerance_px: Positive | None = None  # the same, if it was given as a length; confidence then follows it
    floor: Positive = 0.1  # closeness below this is mostly noise
    sharpness: Positive = 8.0  # the maps' weight against the shape's, before any is learned
    candidates: Some = 16  # peaks of each map
    rounds: Some = 2  # in which the posteriors inform each other
    mode_radius: Positive = 0.10625
    noise: Positive = 0.015  # the error of a position that the maps are sure of
    support: Count = 256  # the likeliest cells of a posterior, which are kept one by one
    tail: Count = 64  # further cells that stand for all the others
    shifts: Few = 3  # towards the least expected loss, after each refiner
    hint: Weight = 0.25  # of the maps' weight: what a keypoint gains by lying where it is expected
    taken: Positive = 0.025  # around another object's keypoint, the gains are halved
    least_fit: Share = 0.25  # of the usual score: with less there is no object
    least_confidence: Share = 0.15  # on average over the keypoints: with less the object is lost
    blur: Positive = 0.06  # of a response, against the threshold of absence
    least_error: Share = 0.001  # of the object's length: labels are no more precise
    hides_far_side: bool = True  # in a mirror image that no label showed, a left keypoint is not there


@dataclass(frozen=True)
class ShiftRule:
    """Refining from the position alone, for filters that were validated so."""

    sharpness: Positive  # of the log response
    trust: Positive  # the position's standard deviation, in cells


@dataclass(frozen=True)
class RefiningRecipe:
    cell_pixels: Side = 2
    bins: tuple[Side, ...] = (2, 5)
    reach: Side = 6  # cells that a position may move
    border: Side = 8  # further cells that the descriptors see
    floor: Positive = 0.05  # of a filter's response
    temper: Share = 0.7  # finer evidence is of the same pixels, so what was believed before counts for less
    shift: ShiftRule | None = None  # in place of sharpening the posterior


@dataclass(frozen=True)
class PlacingRecipe:
    views: ViewRecipe = ViewRecipe()
    search: SearchRecipe = SearchRecipe()
    shape: ShapeRecipe = ShapeRecipe()
    decoding: DecodingRecipe = DecodingRecipe()
    refining: RefiningRecipe = RefiningRecipe()
    training: TrainingRecipe | None = field(default_factory=TrainingRecipe)  # None if it cannot be updated


RECIPE = PlacingRecipe()
