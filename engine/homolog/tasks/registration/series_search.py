"""Which pairs of a series to align, until every image reaches the reference or has no partner left."""

from collections import defaultdict
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias

import numpy as np

from homolog.errors import HomologError
from homolog.geometry.warp import fit_warp
from homolog.geometry.warp_matrix import Kind
from homolog.images.channels import ChannelChoice
from homolog.images.loading import ImageLike
from homolog.learning.parallel import side_by_side
from homolog.tasks.registration.alignment import Links
from homolog.tasks.registration.channel_choice import Layers
from homolog.tasks.registration.registration import NO_LINKS, UNLIKE, Shelved, layers_steps
from homolog.tasks.registration.routes import Hop
from homolog.tasks.registration.ties import Ties

Ends: TypeAlias = tuple[int, int]
"""The places in the series of a moving and a fixed image."""

ENOUGH_LINKS = 10
FEWEST_LINKS = 3  # with which a pair counts as aligned
_FARTHEST = 5  # places, for a partner other than the reference


class PairFound(NamedTuple):
    hop: Hop
    ties: Ties
    shelved: Shelved


class PairTried(NamedTuple):
    ends: Ends
    found: PairFound | None
    reason: str = ""  # why nothing was found
    is_hopeless: bool = False  # the moving image cannot be read, or lacks the channel


@dataclass
class SeriesSearch:
    """`linked` are the links that a person has given to some pairs."""

    images: Sequence[ImageLike]
    reference: int
    channel: ChannelChoice | None = None
    kind: Kind = "smooth"
    linked: Mapping[Ends, Links] = field(default_factory=dict)
    jobs: int | None = None
    reasons: dict[int, str] = field(default_factory=dict, init=False)  # by image: why it was not aligned

    def steps(self) -> Iterator[PairTried | float]:
        """Each pair as it is done, and between them the fraction done."""
        self._shared = Layers(self.images[self.reference])
        self._shared.scene(None if self.channel is None else self._shared.index(self.channel))
        self._joined: dict[int, set[int]] = defaultdict(set)
        self._tried: set[frozenset[int]] = set()
        self._hopeless: set[int] = set()
        for ends, links in self.linked.items():
            if len(links.a) >= FEWEST_LINKS:
                self._join(*ends)
        done = 0.0
        for pairs in self._rounds():
            self._tried.update(map(frozenset, pairs))
            for outcome in side_by_side(map(self._align, pairs), self.jobs):
                if outcome is not None:
                    self._note(outcome)
                    # An image that failed once is about half done.
                    settled = len(self._reached()) + len(self._tried_for_nothing()) / 2 - 1
                    done = max(done, settled / (len(self.images) - 1))
                    yield outcome
                yield done

    def _rounds(self) -> Iterator[list[Ends]]:
        yield [ends for ends, links in self.linked.items() if len(links.a) < ENOUGH_LINKS]
        yield self._untried([(image, self.reference) for image in self._left()])
        # A neighbour need not have reached the reference yet, so that a long chain runs on all cores.
        yield self._untried(
            [(image, image + (1 if image < self.reference else -1)) for image in self._left()]
        )
        while True:
            reached, left = self._reached(), self._left()
            for gap in range(1, _FARTHEST + 1):
                near = [(image, image + step) for image in left for step in (gap, -gap)]
                if pairs := self._untried([ends for ends in near if ends[1] in reached]):
                    yield list(dict(pairs).items())  # one partner at a time for each image
                    break
            else:
                return

    def _untried(self, pairs: list[Ends]) -> list[Ends]:
        return [
            ends for ends in pairs if frozenset(ends) not in self._tried and ends[1] not in self._hopeless
        ]

    def _left(self) -> list[int]:
        return sorted(set(range(len(self.images))) - self._reached() - self._hopeless)

    def _tried_for_nothing(self) -> set[int]:
        return self.reasons.keys() - self._reached()

    def _reached(self) -> set[int]:
        reached, fresh = set[int](), {self.reference}
        while fresh:
            reached |= fresh
            fresh = set[int]().union(*(self._joined[image] for image in fresh)) - reached
        return reached

    def _join(self, one: int, other: int) -> None:
        self._joined[one].add(other)
        self._joined[other].add(one)

    def _note(self, outcome: PairTried) -> None:
        image = outcome.ends[0]
        if outcome.found:
            self._join(*outcome.ends)
        elif outcome.is_hopeless:
            self._hopeless.add(image)
        if not outcome.found and (outcome.reason != UNLIKE or image not in self.reasons):
            self.reasons[image] = outcome.reason

    def _align(self, ends: Ends) -> Generator[float, None, PairTried]:
        a, b = (self._shared if at == self.reference else Layers(self.images[at]) for at in ends)
        links, is_next = self.linked.get(ends, NO_LINKS), abs(ends[0] - ends[1]) == 1
        try:
            found = replace((yield from layers_steps(a, b, links, self.channel, is_next)), kind=self.kind)
            ties = found.ties
        except HomologError as error:
            return PairTried(ends, None, str(error), is_hopeless=True)
        yield 1.0
        here, there = np.r_[links.a, ties.points_a], np.r_[links.b, ties.points_b]
        if not found.aligned or len(here) < FEWEST_LINKS:
            return PairTried(ends, None, found.reason or UNLIKE)
        lookup = found.warp.inverse()
        steps = fit_warp(there, here).left_out(here) if self.kind == "smooth" else found.warp(here) - there
        residual = float(np.median(np.hypot(*steps.T)))
        sure = float(ties.confidence.mean()) if len(ties.confidence) else None
        hop = Hop(*ends, found.warp, lookup, len(here), residual, sure, found.channels[0])
        return PairTried(ends, PairFound(hop, ties, found.shelved()))
