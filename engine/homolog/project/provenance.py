"""Where a label came from. Every edit that makes or moves one goes through here."""

from dataclasses import replace

from homolog.project.records import Curve, Instance, Keypoint, Proposal


def accepted_point(suggestion: Keypoint, observer: str) -> Keypoint:
    x, y, visible, confidence, error = suggestion[:5]
    proposed = Proposal(x, y, confidence, error)
    return Keypoint(x, y, visible, None, error, "accepted", observer, suggestion.run, proposed)


def accepted_curve(suggestion: Curve, observer: str) -> Curve:
    if suggestion.is_bent:
        return replace(suggestion, is_bent=False, observer=observer)
    return replace(
        suggestion, confidence=None, origin="accepted", observer=observer, proposed=suggestion.points
    )


def placed_point(point: Keypoint, instance: Instance, name: str, observer: str) -> Keypoint:
    """`point` as the label that takes the place of what the instance has under this name."""
    before = _point_before(instance, name, observer)
    if before and point[:2] == before[:2]:
        return before._replace(visible=point.visible)
    if before is None or before.origin == "clicked":
        return point._replace(observer=observer)
    return Keypoint(*point[:3], None, None, "corrected", observer, before.run, before.proposed)


def renamed_point(point: Keypoint, instance: Instance, name: str, observer: str) -> Keypoint:
    """A label that is really the landmark `name`. It then corrects what a model said of that landmark."""
    before = _point_before(instance, name, observer)
    if before and before.origin != "clicked":
        return Keypoint(*point[:3], None, None, "corrected", observer, before.run, before.proposed)
    if point.origin == "accepted":  # still a model's position, though it was suggested for another landmark
        return point._replace(proposed=None)
    return Keypoint(*point[:3], observer=point.observer)


def _point_before(instance: Instance, name: str, observer: str) -> Keypoint | None:
    suggestion = instance.suggestions.get(name)
    return instance.labels.get(name) or (accepted_point(suggestion, observer) if suggestion else None)


def drawn_curve(curve: Curve, instance: Instance, name: str, observer: str) -> Curve:
    """As `placed_point`."""
    before, suggestion = instance.curves.get(name), instance.suggested_curves.get(name)
    before = before or (accepted_curve(suggestion, observer) if suggestion else None)
    curve = replace(curve, confidence=None, observer=observer, is_bent=False, errors=())
    if before is None or before.origin == "clicked":
        return curve
    return replace(curve, origin="corrected", run=before.run, proposed=before.proposed)
