"""Writes the tracks of one recording, or of all. Nothing needs to be accepted first."""

from collections.abc import Generator, Sequence
from pathlib import Path
from typing import NamedTuple

from homolog.errors import HomologError
from homolog.project import Project
from homolog.project.recordings import first_untracked, titles_of, videos_of
from homolog_gui.panels.video.cursor import FrameCursor
from homolog_gui.state.outputs import RESULT, Lacks, save
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts

TRAVEL, DRAWN = "distances", "video"
MOST_NAMED = 5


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
    "deeplabcut-h5": _Kind("DeepLabCut H5…", "table-large", "DLC_homolog.h5", "For pandas and other tools"),
    "sleap": _Kind("SLEAP…", "file-export-outline", ".slp", "Predicted instances with tracks"),
    DRAWN: _Kind("Video…", "movie-open-outline", "-tracked.mp4", "A copy with the points drawn"),
}


def has_tracks(project: Project, video: str) -> bool:
    return video in project.tracks and bool(project.tracks[video].blocks)


def export_one(workspace: Workspace, cursor: FrameCursor, key: str) -> None:
    kind, video = KINDS[key], cursor.video
    path = workspace.ask_save_path("Export the tracks", Path(video).stem + kind.ending, kind.filter)
    cursor.leaving.emit()
    project = workspace.document.project
    if path is not None and video in project.tracks:
        save(workspace, path, _write_one(path, project, video, key), RESULT if key == DRAWN else "")


def export_all(workspace: Workspace, cursor: FrameCursor, key: str) -> None:
    """The distances make one table, and any other kind a file for each recording."""
    if key == TRAVEL:
        path = workspace.ask_save_path("Export the distances", "distances.csv", KINDS[key].filter)
    else:
        path = workspace.ask_folder("Choose a folder for the recordings' files")
    cursor.leaving.emit()
    if path is not None:
        save(workspace, path, _write_all(path, workspace.document.project, key), RESULT * (key == DRAWN))


def _write_one(path: Path, project: Project, video: str, key: str) -> Generator[object, None, Lacks]:
    from homolog.formats.spreadsheet import csv_line, write_steps
    from homolog.reports.tracks import TRAVEL_COLUMNS, travel_lines, write_tracks

    if key != TRAVEL:
        return (yield from write_tracks(path, project, video, key))
    yield from write_steps(path, [csv_line(TRAVEL_COLUMNS), *travel_lines(project, video, Path(video).name)])
    return None


def _write_all(path: Path, project: Project, key: str) -> Generator[object, None, Lacks]:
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
                yield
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
    lacks = [
        *_listed("Without tracks", [titles[video] for video in videos if video not in tracked]),
        *_listed("Still to be tracked in part or whole", [titles[v] for v in written if _is_due(project, v)]),
        *problems[:MOST_NAMED],
        *list(warnings)[:MOST_NAMED],
    ]
    count = f"It has {len(written):,} of the {parts.count(len(videos), 'recording')}."
    return "\n\n".join([count, *lacks]) if lacks else None


def _is_due(project: Project, video: str) -> bool:
    from homolog.images.video import probe

    try:
        return first_untracked(project, video) < probe(video).frames
    except HomologError:  # tracks outlive their video
        return video in project.due


def _listed(what: str, titles: Sequence[str]) -> list[str]:
    more = f" and {len(titles) - MOST_NAMED:,} more" if titles[MOST_NAMED:] else ""
    return [f"{what}: {', '.join(titles[:MOST_NAMED])}{more}."] if titles else []
