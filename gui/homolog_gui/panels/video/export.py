"""Export: a video's tracks as a table, or drawn on the video. Nothing needs to be accepted first."""

from collections.abc import Generator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtWidgets import QGridLayout, QWidget

from homolog.project import Project, frames
from homolog.reports.video import write_drawn_video
from homolog_gui.panels.video.cursor import FrameCursor
from homolog_gui.state.outputs import RESULT, Lacks, save
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts


class _Kind(NamedTuple):
    title: str
    icon: str
    ending: str
    filter: str
    tip: str


KINDS = {
    "csv": _Kind("Table…", "table", "-tracks.csv", "CSV (*.csv)", "A row for each frame, track and keypoint"),
    "deeplabcut-predictions": _Kind(
        "DeepLabCut…", "table-large", "-dlc.csv", "CSV (*.csv)", "A row for each frame, with likelihoods"
    ),
    "sleap": _Kind(
        "SLEAP…", "file-export-outline", ".slp", "SLEAP (*.slp)", "Predicted instances with tracks"
    ),
    "video": _Kind(
        "Video…",
        "movie-open-outline",
        "-tracked.mp4",
        "MP4 (*.mp4)",
        "A copy of the video with the points drawn",
    ),
}


class VideoExports(QWidget):
    def __init__(self, workspace: Workspace, cursor: FrameCursor) -> None:
        super().__init__()
        self._workspace, self._document = workspace, workspace.document
        self._cursor = cursor
        self._summary = parts.label(role="muted")
        self.buttons = {
            key: parts.button(
                kind.title, partial(self._export, key), icon=kind.icon, tip=kind.tip, primary=key == "csv"
            )
            for key, kind in KINDS.items()
        }
        grid = QGridLayout()
        grid.setSpacing(6)
        for place, button in enumerate(self.buttons.values()):
            grid.addWidget(button, *divmod(place, 2))
        self.setLayout(parts.column(parts.label("Tracks", "heading"), self._summary, grid))
        self._cursor.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        tracks, names = self._cursor.tracks, self._cursor.overview.names
        count = sum(stop - start for start, stop in tracks.searched) if tracks else 0
        self._summary.setText(
            f"{parts.count(len(names), 'track')} in {parts.count(count, 'frame')}: every prediction with its "
            "confidence, and your corrections in their place."
            if names
            else "Press Track, under the video, to get every animal's keypoints in every frame."
        )
        for button in self.buttons.values():
            parts.disable_because(button, None if names else "The video has not been tracked yet.")

    def _export(self, key: str) -> None:
        kind, video = KINDS[key], self._cursor.video
        path = self._workspace.ask_save_path("Export the tracks", Path(video).stem + kind.ending, kind.filter)
        self._cursor.leaving.emit()
        project = self._document.project
        if path is None or video not in project.tracks:
            return
        save(self._workspace, path, _write(key, path, project, video), RESULT if key == "video" else "")


def _write(key: str, path: Path, project: Project, video: str) -> Generator[object, None, Lacks]:
    from homolog.formats.common.options import Options
    from homolog.formats.registry import FORMATS
    from homolog.formats.writing import prepare_export

    present = frames.frames_of(project, video)
    labelled = {frame: each for frame, each in present.items() if any(i.labels for i in each)}
    tracks = project.tracks[video]
    names = tuple(dict.fromkeys(tracks.names + project.names))  # a landmark may be newer than the tracks
    tracks = frames.following_instances(tracks.with_names(names), labelled)
    if key == "video":
        yield from write_drawn_video(path, video, tracks, project.skeleton)
        return None
    instances = {each.key: each for own in labelled.values() for each in own if each.labels}
    alone = Project(
        instances, names=tracks.names, skeleton=project.skeleton, sizes=project.sizes, tracks={video: tracks}
    )
    export = yield from prepare_export(alone, path, FORMATS[key], Options(predictions=True))
    yield from export.write_steps()
    return export
