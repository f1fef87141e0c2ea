"""Labels against the points of a model that has not seen them.

A label lies a distance d from the model's point. Were both right, d would follow a Rayleigh distribution
with some median s, and q = 2 ln 2 · (d / s)² would be χ² with two degrees of freedom, as a shape's surprise
is. But a model is now and then far out, so the surprise is that of a Student t: (ν + 2) ln(1 + q / ν).
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import dist, hypot, log
from statistics import median

from homolog.project import InstanceKey, Keypoint, Project
from homolog.project.measures import length_text
from homolog.tasks.label_check.findings import LEAST_PIXELS, Finding
from homolog.tasks.label_check.shapes import STRAY_SURPRISE

Opinions = Mapping[InstanceKey, Mapping[str, Keypoint]]
"""A held-out model's points, each with its expected error. A keypoint that it did not find is left out."""

_PRIOR_LABELS = 4  # the median of all landmarks counts as this many labels in each one's own
_MEDIAN_SHARE = 0.94  # of a Rayleigh distribution's mean
_TAILS = 10  # ν
_CONFIRMED = 3.0  # a surprise below which the image bears a label out


def with_opinions(project: Project, findings: Sequence[Finding], opinions: Opinions) -> list[Finding]:
    """The findings from geometry joined with those from the images, worst first."""
    seen = {(each.key, each.names): each for each in _disagreements(project, opinions)}
    joined = []
    for finding in findings:
        if finding.kind != "stray":
            for name in finding.names or project.instances[finding.key].labels:
                seen.pop((finding.key, (name,)), None)
        if finding.kind != "stray" or (other := seen.pop((finding.key, finding.names), None)) is None:
            joined.append(finding)
        elif other.score > _CONFIRMED:
            joined.append(replace(other, score=other.score + finding.score))
    joined += [each for each in seen.values() if each.score > _tempered(STRAY_SURPRISE)]
    return sorted(joined, key=lambda finding: -finding.score)


def _tempered(q: float) -> float:
    return (_TAILS + 2) * log(1 + q / _TAILS)


def _disagreements(project: Project, opinions: Opinions) -> Iterator[Finding]:
    """One for every visible label that the model has an opinion on, however slight."""
    by_name: dict[str, list[tuple[InstanceKey, Keypoint, Keypoint, float]]] = defaultdict(list)
    for key, points in opinions.items():
        for name, label in project.instances[key].labels.items():
            if label.visible and name in points:
                by_name[name].append((key, label, points[name], dist(label[:2], points[name][:2])))
    overall = median([row[3] for rows in by_name.values() for row in rows] or [0.0])
    for name, rows in by_name.items():
        usual_doubt = median(row[2].error or 1.0 for row in rows)
        usual = median([row[3] for row in rows] + [overall] * _PRIOR_LABELS)
        for key, label, point, distance in rows:
            if label.origin == "accepted":  # two models agree more closely than either does with the truth
                spread = max(usual, _MEDIAN_SHARE * usual_doubt)
            else:  # where the model is unsure, a person's click is probably right
                spread = usual * max(1.0, (point.error or 1.0) / usual_doubt)
            # A model may repeat the mistake that was accepted, but it often knows that it is unsure.
            doubt = (point.error or 0.0) if label.origin == "accepted" else 0.0
            surprise = _tempered(2 * log(2) * (hypot(distance, doubt) / max(spread, LEAST_PIXELS / 3)) ** 2)
            off, typical = (length_text(each, project.scale(key.image)) for each in (distance, usual))
            reason = f"“{name}” is {off} from where a model that has not seen it puts it. {typical} is usual."
            if doubt > distance:
                expected = length_text(doubt, project.scale(key.image))
                reason = f"“{name}” was accepted, but the image is unclear there: it may be {expected} off."
            yield Finding(key, "stray", (name,), surprise, reason, (point.x, point.y))
