"""Version 1 had no scales or curves, and kept those of a TPS file as text in each instance's notes."""

from collections.abc import Mapping
from dataclasses import replace

from homolog.formats.text.numbers import NumberReader
from homolog.project import Curve, CurveDefinition, Project, Scale

_SCALE, _CURVES, _HEIGHT = "TPS SCALE", "TPS curves", "TPS image height"
_NUMBERS = NumberReader(usual_mark=",")


def from_version_1(project: Project) -> Project:
    """Move what can be understood out of the notes. The rest stays there, to be written back as it was."""
    instances = dict(project.instances)
    scales: dict[str, Scale] = {}
    definitions: dict[str, CurveDefinition] = {}
    for key, instance in project.instances.items():
        moved = set()
        if (scale := _scale(instance.notes)) and scales.setdefault(key.image, scale) == scale:
            moved.add(_SCALE)
        if curves := _curves(instance.notes):
            moved.add(_CURVES)
        for name, curve in curves.items():
            definitions.setdefault(
                name, CurveDefinition(name.startswith("outline"), None, None, len(curve.points))
            )
        if moved:
            notes = {name: text for name, text in instance.notes.items() if name not in moved}
            instances[key] = replace(instance, notes=notes, curves=curves)
    return replace(project, instances=instances, scales=scales, curves=definitions)


def _scale(notes: Mapping[str, str]) -> Scale | None:
    try:
        value = _NUMBERS.read(notes.get(_SCALE, ""))
    except ValueError:
        return None
    return Scale(value) if value and value > 0 else None


def _curves(notes: Mapping[str, str]) -> dict[str, Curve]:
    lines: dict[str, list[tuple[float, float]]] = {}
    kind, points = "curve", None
    try:
        for line in notes.get(_CURVES, "").splitlines():
            keyword = line.partition("=")[0].strip().upper()
            if keyword in ("CURVES", "OUTLINES"):
                kind = keyword.lower().removesuffix("s")
            elif keyword == "POINTS":
                points = lines[f"{kind} {1 + sum(name.startswith(kind) for name in lines)}"] = []
            else:
                x, y = map(_NUMBERS.read, line.split())
                if points is None or x is None or y is None or (x, y) == (-1, -1):
                    return {}
                points.append((x, int(notes[_HEIGHT]) - y))
    except (ValueError, KeyError):
        return {}
    return {name: Curve(tuple(points)) for name, points in lines.items() if points}
