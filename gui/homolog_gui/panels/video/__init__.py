"""Working on videos: their list, the timeline, playing, tracking, corrections, paths and exports."""

from homolog_gui.panels.video.catalogue import Catalogue
from homolog_gui.panels.video.cursor import FrameCursor
from homolog_gui.panels.video.export import VideoExports
from homolog_gui.panels.video.notices import TrackingNotices
from homolog_gui.panels.video.paths import PathsPanel
from homolog_gui.panels.video.picker import Picker
from homolog_gui.panels.video.player import Player
from homolog_gui.panels.video.recordings import RecordingsPanel
from homolog_gui.panels.video.strip import VideoStrip
from homolog_gui.panels.video.tracking import Tracking

__all__ = [
    "Catalogue",
    "FrameCursor",
    "PathsPanel",
    "Picker",
    "Player",
    "RecordingsPanel",
    "Tracking",
    "TrackingNotices",
    "VideoExports",
    "VideoStrip",
]
