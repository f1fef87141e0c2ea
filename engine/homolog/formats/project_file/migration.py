"""Version 1 had no scales or curves, and kept those of a TPS file as text in each instance's notes."""

from collections.abc import Mapping
from dataclasses import replace

from homolog.formats.common.findings import size_if_readable
from homolog.formats.morphometrics.tps_lines import read_curves, read_scale
from homolog.project import Curve, CurveDefinition, Project, Scale

_SCALE, _CURVES, _HEIGHT = "TPS SCALE", "TPS curves", "TPS image height"


def from_version_1(project: Project) -> Project:
    """Move what can be understood out of the notes. The rest stays there, to be written back as it was."""
    instances = dict(project.instances)
    scales: dict[str, Scale] = {}
    definitions: dict[str, CurveDefinition] = {}
    for key, instance in project.instances.items():
        moved = set()
        if (scale := read_scale(instance.notes.get(_SCALE, ""))) and scales.setdefault(
            key.image, scale
        ) == scale:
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
    return replace(project, instances=instances, scales=scales, curves=definitions, sizes=_sizes(project))


def _sizes(project: Project) -> dict[str, tuple[int, int]]:
    """The height that a TPS file was read with shows whether its image has been resized since."""
    sizes = {}
    for key, instance in project.instances.items():
        height = instance.notes.get(_HEIGHT, "")
        if height.isdecimal() and (now := size_if_readable(key.image)):
            sizes[key.image] = round(now[0] * int(height) / now[1]), int(height)
    return sizes | dict(project.sizes)


def _curves(notes: Mapping[str, str]) -> dict[str, Curve]:
    try:
        lines, height = read_curves(notes.get(_CURVES, "").splitlines()), int(notes[_HEIGHT])
    except (ValueError, KeyError):
        return {}
    if any(None in line for line in lines.values()):  # a curve cannot hold a missing point
        return {}
    return {
        name: Curve(tuple((x, height - y) for x, y in filter(None, line)))
        for name, line in lines.items()
        if line
    }
