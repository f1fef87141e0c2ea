"""Writes the tracks of one recording, or of all. Nothing needs to be accepted first."""

from collections.abc import Generator
from pathlib import Path
from typing import NamedTuple

from homolog.errors import HomologError
from homolog.project import Project
from homolog.project.recordings import MOST_NAMED, listed_titles, titles_of, videos_of
from homolog_gui.panels.video.catalogue import Catalogue
from homolog_gui.panels.video.cursor import FrameCursor
from homolog_gui.panels.video.smoothing import set_smoothing
from homolog_gui.state.outputs import RESULT, Lacks, save
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts

TRAVEL, DRAWN = "distances", "video"


class _Kind(NamedTuple):
    title: str
    icon: str
    ending: str
    tip: str

    @property
    def filter(self) -> str:
        suffix = self.ending.rpartition(".")[2]
        return f"{suffix.upper()} (*.{suffix})"


KINDS = {
    "csv": _Kind("Table…", "table", "-tracks.csv", "A row for each frame, track and keypoint"),
    TRAVEL: _Kind("Distances…", "map-marker-distance", "-distances.csv", "How far and how fast each went"),
    "deeplabcut-predictions": _Kind("DeepLabCut…", "table-large", "-dlc.csv", "CSV, a row for each frame"),
    "deeplabcut-h5": _Kind(
        "DLC H5…", "table-large", "DLC_homolog.h5", "DeepLabCut's H5 file, which pandas reads"
    ),
    "sleap": _Kind("SLEAP…", "file-export-outline", ".slp", "Predicted instances with tracks"),
    DRAWN: _Kind("Video…", "movie-open-outline", "-tracked.mp4", "A copy with the points drawn"),
}


def has_tracks(project: Project, video: str) -> bool:
    return video in project.tracks and bool(project.tracks[video].blocks)


class TrackExporter:
    def __init__(self, workspace: Workspace, cursor: FrameCursor, catalogue: Catalogue) -> None:
        self._workspace, self._document = workspace, workspace.document
        self._cursor, self._catalogue = cursor, catalogue

    def toggle_smoothing(self) -> None:
        set_smoothing(self._document, smooths_exports=not self._document.project.smooths_exports)

    def export_one(self, key: str) -> None:
        kind, video = KINDS[key], self._cursor.video
        path = self._workspace.ask_save_path("Export the tracks", Path(video).stem + kind.ending, kind.filter)
        self._cursor.leaving.emit()
        project = self._document.project
        if path is not None and video in project.tracks:
            save(self._workspace, path, _write_one(path, project, video, key), RESULT * (key == DRAWN))

    def export_all(self, key: str) -> None:
        """The distances make one table, and any other kind a file for each recording."""
        if key == TRAVEL:
            path = self._workspace.ask_save_path("Export the distances", "distances.csv", KINDS[key].filter)
        else:
            path = self._workspace.ask_folder("Choose a folder for the recordings' files")
        self._cursor.leaving.emit()
        project, catalogue = self._document.project, self._catalogue
        unfinished = {*project.due, *(video for video in catalogue.infos if not catalogue.is_done(video))}
        if path is not None:
            save(self._workspace, path, _write_all(path, project, key, unfinished), RESULT * (key == DRAWN))


def _write_one(path: Path, project: Project, video: str, key: str) -> Generator[object, None, Lacks]:
    from homolog.formats.spreadsheet import csv_line, write_steps
    from homolog.reports.tracks import TRAVEL_COLUMNS, travel_lines, write_tracks

    if key != TRAVEL:
        return (yield from write_tracks(path, project, video, key))
    yield from write_steps(path, [csv_line(TRAVEL_COLUMNS), *travel_lines(project, video, Path(video).name)])
    return None


def _write_all(
    path: Path, project: Project, key: str, unfinished: set[str]
) -> Generator[object, None, Lacks]:
    from homolog.formats.spreadsheet import csv_line, write_steps
    from homolog.reports.tracks import TRAVEL_COLUMNS, file_stems, travel_lines, write_tracks

    videos = videos_of(project)
    titles, stems, lines = titles_of(videos), file_stems(videos), [csv_line(TRAVEL_COLUMNS)]
    tracked = [video for video in videos if has_tracks(project, video)]
    written: list[str] = []
    problems, warnings = list[str](), dict[str, None]()
    for video in tracked:
        try:
            if key == TRAVEL:
                lines += list(travel_lines(project, video, titles[video]))
                yield video
            else:
                target = path / (stems[video] + KINDS[key].ending)
                export = yield from write_tracks(target, project, video, key)
                warnings |= dict.fromkeys(export.warnings if export else ())
        except HomologError as error:
            problems.append(f"Not written for {titles[video]}: {error}")
        else:
            written.append(video)
    if not written:
        raise HomologError("\n\n".join(problems[:MOST_NAMED]))
    if key == TRAVEL:
        yield from write_steps(path, lines)
    gaps = {
        "Without tracks": [video for video in videos if video not in tracked],
        "Not yet tracked to the end, or with other animals or another region": [
            v for v in written if v in unfinished
        ],
    }
    lacks = [f"{what}: {listed_titles(some)}." for what, some in gaps.items() if some]
    lacks += [*problems[:MOST_NAMED], *list(warnings)[:MOST_NAMED]]
    count = f"It has {len(written):,} of the {parts.count(len(videos), 'recording')}."
    return "\n\n".join([count, *lacks]) if lacks else None
