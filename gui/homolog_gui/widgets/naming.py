"""How landmarks are coloured and marked on screen."""

import colorsys
from collections.abc import Mapping
from functools import cache

from homolog.project import Instance, Keypoint, Project
from homolog.project.doubt import is_doubtful
from homolog.project.palette import palette_places
from homolog_gui.widgets import theme
from homolog_gui.widgets.canvas.scene import Mark, MarkKind

# Steps of the R3 sequence, which leaves each new point of a cube far from all before it.
STEPS = (0.8191725, 0.6710436, 0.5497005)


@cache
def default_colour(position: int) -> str:
    """The first twelve are chosen for colour blindness. All are light enough to show on a dark outline."""
    if position < len(theme.KEYPOINT_COLOURS):
        return theme.KEYPOINT_COLOURS[position]
    hue, lightness, saturation = (position * step % 1 for step in STEPS)
    levels = colorsys.hls_to_rgb(hue, 0.45 + 0.35 * lightness, 0.55 + 0.45 * saturation)
    return "#" + bytes(round(255 * level) for level in levels).hex()


def landmark_colours(project: Project) -> dict[str, str]:
    places = palette_places(project)
    return {name: project.colours.get(name) or default_colour(at) for name, at in places.items()}


def marks_of(
    instance: Instance, colours: Mapping[str, str], *, suggestions: bool = True, only: str | None = None
) -> list[Mark]:
    """Its labels and open suggestions, or just the one named `only`. A doubtful one shows its confidence."""
    marks = []
    names = {**instance.labels, **instance.suggestions} if suggestions and only is None else instance.labels
    for name in names if only is None else (only,):
        if (
            point := instance.labels.get(name) or (instance.suggestions.get(name) if suggestions else None)
        ) is None:
            continue
        kind = (
            _label_kind(point)
            if name in instance.labels
            else "doubtful"
            if is_doubtful(point)
            else "suggestion"
        )
        caption = f"{name} · {point.confidence:.0%}" if kind == "doubtful" else name
        marks.append(Mark(name, point.x, point.y, colours.get(name, theme.TIE_POINT_COLOUR), kind, caption))
    return marks


def _label_kind(label: Keypoint) -> MarkKind:
    return "occluded" if not label.visible else "accepted" if label.origin == "accepted" else "label"
