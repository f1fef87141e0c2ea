"""The table of a study's recordings."""

from homolog.project import Tracks, split_frame
from homolog.project.doubt import SURE
from homolog.project.recordings import doubtful_share, first_untracked, titles_of
from homolog_gui.panels.video.catalogue import Catalogue
from homolog_gui.panels.video.rig import region_text, scale_text
from homolog_gui.panels.video.tracking import Tracking
from homolog_gui.state.document import Document
from homolog_gui.widgets.table import Column, SortableTable, TableRow

DOUBTFUL = f"Of the tracked frames: an animal is missing, or its mean confidence is below {SURE}"
COLUMNS = (
    Column("Recording"),
    Column("State", 150),
    Column("Frames", 72, "{:,}"),
    Column("Labelled", 76, "{:,}", tip="Frames with labels"),
    Column("Tracks", 62, "{:,}"),
    Column("Doubtful", 78, "{:.0f}%", bar=True, tip=DOUBTFUL),
    Column("Animals", 72, "{:s}"),
    Column("Region", 114, "{:s}"),
    Column("Scale", 120, "{:s}"),
)


class RecordingList(SortableTable):
    def __init__(self, document: Document, catalogue: Catalogue, tracking: Tracking) -> None:
        super().__init__("Recordings", COLUMNS)
        self._document, self._catalogue, self._tracking = document, catalogue, tracking
        self._doubts: dict[tuple[Tracks, int], float] = {}  # an hour of frames is gone through only once

    def refresh(self) -> None:
        project, catalogue, usual = self._document.project, self._catalogue, self._tracking.usual_animals()
        labelled: dict[str, set[int | None]] = {}
        for video, frame in (split_frame(i.image) for i in project.instances.values() if i.is_labelled):
            labelled.setdefault(video, set()).add(frame)
        rows, known, self._doubts = [], self._doubts, {}
        for video, title in titles_of(catalogue.videos).items():
            info, tracks, scale = catalogue.infos.get(video), project.tracks.get(video), project.scale(video)
            recording, doubt = project.recording(video), None
            animals = recording.animals or usual
            if tracks is not None:
                key = tracks, animals if isinstance(animals, int) else 0
                doubt = self._doubts[key] = known[key] if key in known else 100 * doubtful_share(*key)
            state, warns = self._state(video)
            values = (
                *(title, state, info and info.frames, len(labelled.get(video, ())) or None),
                *(tracks and len(tracks.track_names), doubt, animals and str(animals).capitalize()),
                region_text(recording.region),
                scale and scale_text(scale),
            )
            rows.append(TableRow(video, values, warns, self.problem(video) or video))
        if rows != self._given:
            self.set_rows(rows, "No videos yet. Drop some here, or a folder of them.")

    def problem(self, video: str) -> str:
        info = self._catalogue.infos.get(video)
        return self._catalogue.problems.get(video) or (info.problem if info else "")

    def _state(self, video: str) -> tuple[str, bool]:
        """With whether it needs a look."""
        project, info = self._document.project, self._catalogue.infos.get(video)
        if video in self._catalogue.problems:
            return "Failed" if info else "Cannot be read", True
        if info is None:
            return "Reading…", False
        tracks, done = project.tracks.get(video), first_untracked(project, video)
        share, is_cut = f"{100 * done // max(info.frames, 1)}%", bool(info.problem)
        if video == self._tracking.video:
            return f"Tracking, {share}", False
        if video in self._tracking.waiting:
            return "Waiting", False
        if tracks is None:
            state = "Not tracked"
        elif done < info.frames:
            state = (
                f"Stopped at {share}" if done else "To track again" if tracks.is_searched(0) else "In part"
            )
        elif not tracks.blocks:
            return "No animal found", True
        elif project.recording(video).further is not None:
            return "One more animal?", True
        else:
            state = "Tracked"
        return state + ", cut off" * is_cut, is_cut
