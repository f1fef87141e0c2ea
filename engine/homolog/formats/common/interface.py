"""What every format provides."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Flag, auto

from homolog.formats.common.findings import Findings
from homolog.formats.common.options import PIXELS, Convention
from homolog.formats.common.output import Output
from homolog.formats.text.source import Kind, Source
from homolog.project import Project


class Holds(Flag):
    """The parts of a project that a format has room for, besides positions."""

    NAMES = auto()
    UNUSED_NAMES = auto()
    TIE_POINTS = auto()
    INSTANCE_NAMES = auto()
    EMPTY_INSTANCES = auto()
    OCCLUSION = auto()
    CONFIDENCE = auto()
    SKELETON = auto()
    PAIRS = auto()
    CURVES = auto()
    SCALE = auto()
    FRAMES = auto()  # of a video, by number
    TRACKS = auto()  # a video's predictions, which the writer takes from the project's arrays
    SUGGESTIONS = auto()  # apart from the labels, so that the writer takes them as they are
    SPECIMENS = auto()  # the IDs and columns of the specimen table
    ORIGINS = auto()  # a mark on each point that is predicted

    NAMED_COLUMNS = NAMES | UNUSED_NAMES | INSTANCE_NAMES | EMPTY_INSTANCES
    NAMED_ROWS = NAMES | TIE_POINTS | INSTANCE_NAMES | OCCLUSION | CONFIDENCE


@dataclass(frozen=True)
class Format:
    """Readers and writers are generators that yield after each record, where they can be stopped."""

    key: str
    title: str
    suffix: str
    description: str
    holds: Holds
    recognises: Callable[[Source], object] | None = None
    read: Callable[[Source, Findings], Iterator[None]] | None = None
    write: Callable[[Project, Output], Iterator[None]] | None = None
    convention: Convention = PIXELS
    kinds: tuple[Kind, ...] = ("text",)  # of the files that `recognises` is asked about
    is_dataset: bool = False  # a folder of its own, with copies of the images
    is_for_analysis: bool = False  # a specimen without points would spoil the result
    note_prefix: str | None = None  # it writes back the instance notes whose keys start with this
    file_for_each: str | None = (
        None  # "image", "pair" or "video", where one file does not hold a whole project
    )

    @property
    def tells_predictions(self) -> bool:
        """Whether a prediction that is written in it is read back as one."""
        return bool(self.holds & (Holds.CONFIDENCE | Holds.SUGGESTIONS | Holds.ORIGINS))

    def goes_with(self, other: "Format") -> bool:
        """Whether their files can be read together. Those of one image's numbered points all can."""
        return self is other or all(
            each.file_for_each == "image" and not each.holds for each in (self, other)
        )
