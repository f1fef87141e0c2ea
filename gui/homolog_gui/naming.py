"""How the parts of a project are named and coloured on screen."""

from homolog.project import InstanceKey, Project
from homolog_gui import theme


def instance_title(key: InstanceKey) -> str:
    return key.title


def landmark_colours(project: Project) -> dict[str, str]:
    defaults = theme.KEYPOINT_COLOURS
    return {
        name: project.colours.get(name) or defaults[position % len(defaults)]
        for position, name in enumerate(project.names)
    }
