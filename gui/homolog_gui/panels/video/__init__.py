"""Working on a video: the timeline, playing, tracking, corrections, paths and exports."""

from homolog_gui.panels.video.cursor import FrameCursor
from homolog_gui.panels.video.export import VideoExports
from homolog_gui.panels.video.paths import PathsPanel
from homolog_gui.panels.video.player import Player
from homolog_gui.panels.video.strip import VideoStrip

__all__ = ["FrameCursor", "PathsPanel", "Player", "VideoExports", "VideoStrip"]
