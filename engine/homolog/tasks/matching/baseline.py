"""What a trained matcher has to beat: the better of the untrained search and position alone."""

from collections.abc import Generator, Iterable, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from homolog.arrays import Ints
from homolog.project import Pair, Project
from homolog.tasks.matching.cloud import Cloud, Describer, canonical_order
from homolog.tasks.matching.matcher import Matcher
from homolog.tasks.matching.measures import f1, link_counts, true_partners
from homolog.tasks.matching.scorers import decode

_untrained_answers: WeakKeyDictionary[Cloud, WeakKeyDictionary[Cloud, Ints]] = WeakKeyDictionary()


class Baseline(NamedTuple):
    """Link counts, pair by pair."""

    untrained: Sequence[Ints] = ()
    position: Sequence[Ints] = ()

    @property
    def name(self) -> str:
        return "Position alone" if f1(self.position) > f1(self.untrained) else "Untrained search"

    @property
    def counts(self) -> Sequence[Ints]:
        return max(self.untrained, self.position, key=f1)

    @property
    def accuracy(self) -> float:
        return f1(self.counts)

    def with_pair(self, untrained: Matcher, a: Cloud, b: Cloud, truth: Ints) -> "Baseline":
        # An answer lasts as long as both clouds do, so retraining matches only the pairs that changed.
        answers = _untrained_answers.setdefault(a, WeakKeyDictionary())
        if b not in answers:
            answers[b] = untrained.scorer.decode(untrained.candidates(a, b))[0]
        apart = np.abs(a.points[:, None] - b.points) ** 2
        nearest = decode((apart.max() + 1 - apart)[None])[0]
        return Baseline(
            (*self.untrained, link_counts(answers[b], truth)), (*self.position, link_counts(nearest, truth))
        )


def baseline_steps(
    project: Project, pairs: Iterable[Pair], describer: Describer
) -> Generator[None, None, Baseline]:
    """The baseline on labelled pairs, for a matcher that looks at images as `describer` does."""
    baseline, untrained = Baseline(), Matcher.untrained(describer)
    for pair in pairs:
        yield
        clouds, names = [], []
        for instance in (project.instances[pair.a], project.instances[pair.b]):
            order = canonical_order(instance.points())
            clouds.append((yield from describer.steps(instance.image, instance.points()[order])))
            names.append(np.array(list(instance.labels))[order].tolist())
        baseline = baseline.with_pair(untrained, clouds[0], clouds[1], true_partners(*names))
    return baseline
