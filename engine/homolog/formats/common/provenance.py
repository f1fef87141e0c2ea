"""A point's origin and observer, for formats that let a point have further fields."""

from typing import get_args

from homolog.project import Keypoint
from homolog.project.records import Origin


def provenance(point: Keypoint) -> dict[str, str]:
    """Only what a reader would not assume."""
    origin = "predicted" if point.is_prediction else point.origin
    fields = {"origin": "" if origin == "clicked" else origin, "observer": point.observer}
    return {key: text for key, text in fields.items() if text}


def with_provenance(point: Keypoint, origin: object, observer: object) -> Keypoint:
    """An origin that is none of ours is passed over, since the field may be the file's own."""
    word = origin.strip().lower() if isinstance(origin, str) else ""
    if word == "predicted":
        point = point._replace(unchecked=True)
    elif known := next((each for each in get_args(Origin) if each == word), None):
        point = point._replace(origin=known, confidence=None, unchecked=False)
    return point._replace(observer=observer.strip()) if isinstance(observer, str) else point
