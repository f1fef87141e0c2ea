"""Works out where an instance's missing keypoints belong."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from homolog.arrays import Floats
from homolog.geometry.positions import as_points
from homolog.images.loading import image_size
from homolog.project import Instance, Keypoint
from homolog.project.positions import positions_of
from homolog.tasks.placing import Evidence, Placer
from homolog.tasks.suggesting.keypoints import keypoints_at, keypoints_of
from homolog.tasks.transfer import Correspondence, Learned, correspondence_steps

Region: TypeAlias = tuple[float, float, float, float]  # x0, y0, x1, y1
Points: TypeAlias = dict[str, Keypoint]
Positions: TypeAlias = Mapping[str, tuple[float, float]]


@dataclass(frozen=True)
class KeypointQuestion:
    """Where are `names` on `target`? The placer answers for those it knows, and `source` for the rest."""

    target: Instance
    names: Sequence[str]
    placer: Placer | None = None
    source: Instance | None = None
    region: Region | None = None
    held: Positions | None = None  # a point that is being dragged
    afresh: bool = False  # the labels have moved so far that the image should be read again
    run: str = ""  # the id of the placer's run, which the points that it places carry
    learned: Learned = field(default_factory=Learned)  # what helps to carry points from `source`
    tolerance_px: float | None = None  # on this image, if the project's tolerance is a length

    @property
    def fixed(self) -> Positions:
        labelled = {name: (point.x, point.y) for name, point in self.target.labels.items()}
        return {**labelled, **(self.held or {})}

    @property
    def to_place(self) -> list[str]:
        known = set(self.placer.names if self.placer else ())
        return [name for name in self.names if name in known]

    @property
    def to_transfer(self) -> list[str]:
        placed, there = set(self.to_place), self.source.labels if self.source else {}
        return [name for name in self.names if name in there and name not in placed]


def _by_shape(placer: Placer, target: Instance, placed: Points) -> Points:
    """Where the mean shape puts the landmarks that were added late, with no confidence.

    A model that has seen one on an image or two often takes it for hidden, and then nobody would ever look.
    """
    late = [
        index for index, name in enumerate(placer.names) if name in target.unlooked and name not in placed
    ]
    if not late or (pose := placer.pose_of(positions_of(placed, placer.names))) is None:
        return {}
    points = as_points(pose.to_image(placer.localiser.shape.mean[late]))
    inside = points.clip(0, np.subtract(image_size(target.image), 1))
    return keypoints_at([placer.names[index] for index in late], inside, np.zeros(len(late)))


class Proposer:
    """Keeps what it read from each image, so that further questions are answered at once."""

    def __init__(self) -> None:
        self._evidence: dict[object, Evidence] = {}
        self._pairs: dict[object, Correspondence] = {}

    def propose(self, question: KeypointQuestion) -> Generator[object, None, Points]:
        found: Points = {}
        if question.to_place:
            evidence = yield from self._read(question)
            placed = keypoints_of(evidence.solve(question.fixed, question.tolerance_px))
            placed = _by_shape(evidence.placer, question.target, placed) | placed
            found |= {name: point._replace(run=question.run) for name, point in placed.items()}
        if (source := question.source) and (names := question.to_transfer):
            pair = yield from self._correspondence(question, source)
            for start in range(0, len(names), 20):
                some = names[start : start + 20]
                points, confidence = yield from pair.transfer_steps(
                    as_points(positions_of(source.labels, some))
                )
                shown = keypoints_at(some, points, confidence).items()
                found |= {name: point for name, point in shown if point.confidence}
                yield None
        return {name: found[name] for name in question.names if name in found}

    def loss_map(self, question: KeypointQuestion) -> Generator[object, None, tuple[Floats, Floats]]:
        return (yield from self._read(question)).loss_map(question.names[0])

    def prepare(self, question: KeypointQuestion, source: Instance) -> Generator[object, None, None]:
        """Look at a pair before the first question about it."""
        yield from (yield from self._correspondence(question, source)).prepare_steps()

    def _correspondence(
        self, question: KeypointQuestion, source: Instance
    ) -> Generator[object, None, Correspondence]:
        fixed, key = question.fixed, (source.image, question.target.image)
        linked = [name for name in source.labels if name in fixed]
        links = as_points(positions_of(source.labels, linked)), as_points(positions_of(fixed, linked))
        if key in self._pairs:
            self._pairs[key] = self._pairs[key].taught(question.learned)
            pair = yield from self._pairs[key].guided_by(links)
        else:
            pair = yield from correspondence_steps(*key, links, question.learned)
        if not question.held:
            self._pairs[key] = pair
        return pair

    def _read(self, question: KeypointQuestion) -> Generator[object, None, Evidence]:
        placer, key = question.placer, (question.target.key, question.region)
        assert placer is not None
        known = self._evidence.get(key)
        if known is None or known.placer is not placer or question.afresh:
            known = yield from placer.analyse_steps(question.target.image, question.region, question.fixed)
            self._evidence[key] = known
        return known
