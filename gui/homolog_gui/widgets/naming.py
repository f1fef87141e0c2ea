"""How landmarks are coloured on screen."""

from homolog.project import Project
from homolog_gui.widgets import theme


def landmark_colours(project: Project) -> dict[str, str]:
    defaults = theme.KEYPOINT_COLOURS
    return {
        name: project.colours.get(name) or defaults[position % len(defaults)]
        for position, name in enumerate(project.names)
    }
