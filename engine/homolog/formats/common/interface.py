"""What every format provides."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Flag, auto

from homolog.formats.common.findings import Findings
from homolog.formats.common.output import Output
from homolog.formats.text.source import Source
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
    recognises: Callable[[Source], object]
    read: Callable[[Source, Findings], Iterator[None]]
    write: Callable[[Project, Output], Iterator[None]]
    note_prefix: str | None = None  # it writes back the instance notes whose keys start with this
    file_for_each: str | None = None  # "image" or "pair", where one file does not hold a whole project
