"""What readers find, gathered into a project, with a record of all that they passed over."""

import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Collection, Generator, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TypeVar, cast

from homolog.errors import ImageError
from homolog.formats.common.axes import FileAxes
from homolog.formats.common.naming import merged_order, tie_points
from homolog.formats.common.options import PIXELS, Columns, Convention, MissingOption, Options
from homolog.formats.paths import Locator, resolved, stems_within
from homolog.formats.text.source import Source
from homolog.formats.text.table import Table
from homolog.images.decoders import Header
from homolog.images.listing import is_image_name
from homolog.images.loading import read_header
from homolog.limits import MAX_KEYPOINTS
from homolog.project import (
    Curve,
    CurveDefinition,
    Instance,
    InstanceKey,
    Keypoint,
    Pair,
    Project,
    Scale,
    SpecimenFacts,
    Tracks,
    file_of,
    image_key,
    image_title,
    split_frame,
)
from homolog.project.curves import has_length
from homolog.project.frames import with_stills_as_frames
from homolog.project.recordings import videos_of
from homolog.project.references import in_file, respellings

IN_3D = "The points are in 3D. Their z is dropped, and x and y are taken as pixels: check them on the images."
_THIRD_AXIS = re.compile(r"z([\W_0-9].*|coord.*|pos.*)?|.*[\W_0-9]z([\W_].*)?", re.IGNORECASE)
MAX_FRAME = 10**7
_PLACES_NAMED = 3
_T = TypeVar("_T")


@dataclass
class FoundInstance:
    """An instance while it is being read."""

    key: InstanceKey
    convention: Convention  # of the file that it came from
    labels: dict[str, Keypoint] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)
    curves: dict[str, Curve] = field(default_factory=dict)
    suggestions: dict[str, Keypoint] = field(default_factory=dict)
    predicted_curves: set[str] = field(default_factory=set)  # which of `curves` nobody has checked
    specimen: SpecimenFacts = field(default_factory=SpecimenFacts)

    def finished(self) -> Instance:
        drawn = {name: curve for name, curve in self.curves.items() if name not in self.predicted_curves}
        suggested = {name: curve for name, curve in self.curves.items() if name not in drawn}
        return Instance(
            self.key, self.labels, self.suggestions, self.notes, drawn, suggested, specimen=self.specimen
        )


class Findings:
    """Readers give positions as the file has them. `pixels.to_pixels` then converts them by `convention`."""

    def __init__(self, options: Options, several_files: bool = False) -> None:
        self.options = options
        self.several_files = several_files
        self.source: Source  # the file being read
        self.drafts: dict[InstanceKey, FoundInstance] = {}
        self.pairs: dict[tuple[InstanceKey, InstanceKey], Pair] = {}
        self.skeleton: dict[tuple[str, str], None] = {}
        self.sizes: dict[str, tuple[int, int]] = {}
        self.scales: dict[str, Scale] = {}
        self.curves: dict[str, CurveDefinition] = {}
        self.tracks: dict[str, Tracks] = {}
        self.axes: dict[str, FileAxes] = {}  # by image, where its reader knows them
        self.videos: set[str] = set()  # the TIFFs and folders whose rows are frames
        self.convention = PIXELS
        self.unit = ""  # of the coordinates, where the file names one other than pixels
        self.assumed: set[str] = set()  # the options that would replace a guess
        self.columns: Columns | None = None  # which the user may assign otherwise
        self.is_per_image = False  # whether an image was told from the file's name
        self.named_after: dict[str, dict[Path, None]] = {}  # those files, by their image
        self.set_names: dict[Path, str] = {}  # what goes in front of such a file's keypoints
        self.has_conflicts = False
        self.header = cache(header_if_readable)
        self._landmarks: dict[str, None] | None = None
        self._settings: dict[tuple[object, Path], object] = {}
        self._alarms: set[str] = set()
        self._counts: Counter[str] = Counter()
        self._places: dict[str, list[str]] = {}
        self._locators: dict[tuple[Path, ...], Locator] = {}

    def remark(self, text: str, where: str | None = None) -> None:
        """Tell the user once. Remarks with a place are counted, and the first few places are named."""
        places = self._places.setdefault(text, [])
        if where is not None:
            self._counts[text] += 1
            if len(places) < _PLACES_NAMED:
                places.append(f"{self.source.path.name} {where}".strip() if self.several_files else where)

    def doubt(self, text: str, option: str, where: str | None = None) -> None:
        """Remark on a guess that `option` would replace."""
        self.assumed.add(option)
        self.remark(text, where)

    def alarm(self, text: str, option: str | None = None, where: str | None = None) -> None:
        """Remark on a sign that the points are in the wrong places."""
        self._alarms.add(text)
        self.assumed.update([option] if option else [])
        self.remark(text, where)

    def once(self, read: Callable[[Path], _T], path: Path) -> _T:
        """For settings that many label files share."""
        if (read, path) not in self._settings:
            self._settings[read, path] = read(path)
        return cast(_T, self._settings[read, path])

    def remark_on_table(self, table: Table, used_columns: Collection[int]) -> None:
        """After its rows have been read."""
        for line in table.title_lines:
            self.remark("Lines skipped above the header", f"line {line}")
        for line in table.total_lines:
            self.remark("Rows of totals skipped", f"line {line}")
        others = table.other_titles(set(used_columns)) if table.has_titles else []
        if any(map(_THIRD_AXIS.fullmatch, others)):
            self.remark(IN_3D)
        if others:
            self.remark(f"Columns not read: {', '.join(others[:12])}{', …' if len(others) > 12 else '.'}")

    def declare(self, landmarks: Iterable[str]) -> None:
        """For formats that list their landmarks. Any other name is then a tie point."""
        self._landmarks = self._landmarks or {}
        self._landmarks.update(dict.fromkeys(map(self._in_its_set, landmarks)))
        if len(self._landmarks) > MAX_KEYPOINTS:
            raise self.source.error(f"names more keypoints than the limit of {MAX_KEYPOINTS:,}. Split it.")

    def instance(self, image: str, name: str = "") -> FoundInstance:
        key = InstanceKey(image, name)
        if key not in self.drafts:
            file, _, frame = image.rpartition("#")
            if split_frame(f"{file}#0")[1] is not None and frame.isascii() and frame.isdigit():
                self.check_frame(frame)
            self.drafts[key] = FoundInstance(key, self.convention)
        return self.drafts[key]

    def check_frame(self, digits: str) -> None:
        if float(digits) > MAX_FRAME:
            cause = f"has a frame, {digits[:20]}, past the limit of {MAX_FRAME:,}. Correct its number."
            raise self.source.error(cause)

    def add(self, draft: FoundInstance, name: str, point: Keypoint, where: str) -> None:
        name = self._in_its_set(name)
        if name in draft.labels and draft.labels[name].is_prediction != point.is_prediction:
            self.remark("Predictions skipped, where the keypoint has a label too", where)
            draft.labels[name] = draft.labels[name] if point.is_prediction else point
            return
        known = draft.labels.setdefault(sys.intern(name), point)
        if known is point and len(draft.labels) > MAX_KEYPOINTS:
            cause = f"one instance has more than the limit of {MAX_KEYPOINTS:,} keypoints. Keep fewer."
            raise self.source.error(cause, where)
        if known[:4] != point[:4]:
            self.has_conflicts = True
            self.remark(
                "Conflicts skipped, where a keypoint is given again in another place (the first is kept)",
                f"{where}: “{name}” in {os.path.basename(draft.key.image)}",
            )
        elif known is not point:
            self.remark("Exact repeats of a keypoint skipped", where)

    def add_curve(
        self, draft: FoundInstance, name: str, points: Sequence[tuple[float, float]], where: str
    ) -> None:
        """A curve that ends where it starts is a closed one."""
        closed = len(points) > 3 and points[0] == points[-1]
        definition = self.curves.setdefault(name, CurveDefinition(closed))
        curve = Curve(tuple(points[:-1] if closed and definition.closed else points))
        if len(self.curves) > MAX_KEYPOINTS:
            raise self.source.error(f"there are more curves than the limit of {MAX_KEYPOINTS:,}.", where)
        if not has_length(curve):
            self.remark("Curves skipped for having no length", f"{where}: “{name}”")
        elif draft.curves.setdefault(name, curve) != curve:
            self.remark("Curves skipped for being given again (the first is kept)", f"{where}: “{name}”")

    def locate(
        self, written: Iterable[str], roots: Sequence[Path] = (), *, loosely: bool = False
    ) -> Generator[None, None, dict[str, str]]:
        """The image for each path as the file spells it. Paths start at its folder, or at `roots`."""
        given = {path: path.strip().replace("\\", "/") for path in written}
        tidy = {path: file_of(each) for path, each in given.items()}
        images: dict[str, str] = {}
        loosely = loosely or self.options.images_folder is not None
        yield from self._locator(roots).locate(list(dict.fromkeys(tidy.values())), images, loosely)
        for path, image in images.items() if self.options.images_folder is None else ():
            if image.casefold() != resolved(path, (*roots, self.source.folder)[0]).casefold():
                self.remark("Images found in another folder than the file says", image)
            yield
        same = respellings(images.values())
        files = {path: same.get(image, image) for path, image in images.items()}
        return {path: in_file(each, files[tidy[path]]) for path, each in given.items()}

    def image_named(self, stem: str, roots: Sequence[Path] = (), *, video: bool = False) -> str | None:
        """The folder of images may have the same subfolders as the labels, such as one for each camera."""
        folder, parts = self.options.images_folder, self.source.folder.parts[1:]
        mirrors = [Path(os.path.abspath(folder), *parts[-depth:]) for depth in (3, 2, 1)] if folder else []
        return self._locator(roots, mirrors).by_stem(stem, video)

    def only_image(self, roots: Sequence[Path] = (), *, video: bool = False, usual: str = "") -> str:
        """For a file of one image's or one video's points that does not name it.

        A format whose files are always named after their image gives the `usual` ending of an absent one.
        """
        self.is_per_image = True
        if self.options.images and not self.several_files:
            return image_key(self.options.images[0])
        stem, what = self.source.path.stem, "video" if video else "image"
        for name in stems_within(stem):
            if image := self.image_named(name, roots, video=video):
                if stem not in (name, os.path.basename(image)):
                    self.remark(f"Files matched to their {what} by a part of their name", image_title(image))
                self.named_after.setdefault(image, {})[self.source.path] = None
                return image
        if self.several_files and not video:  # one absent image must not hold up the rest
            self.remark("Files whose image was not found by their name", "")
            usual = usual or ".jpg"
        if usual:
            self.assumed.add("images_folder" if self.several_files else "images")
            return resolved(stem if is_image_name(stem) else stem + usual, (*roots, self.source.folder)[0])
        cause = f"The file does not name its {what}, and none called “{stem}” is beside it."
        if self.several_files:
            raise MissingOption(self.source.path, f"{cause} Which folder holds the {what}s?", "images_folder")
        raise MissingOption(self.source.path, f"{cause} Which {what} is it?", "images", images=[what.title()])

    def specimen_images(self, identifiers: Iterable[str]) -> Generator[None, None, dict[str, str]]:
        """For formats that name specimens: the image of that name, with or without its ending.

        One that is absent keeps the name, so that it can be relinked.
        """
        names = dict.fromkeys(identifiers)
        images = yield from self.locate(filter(is_image_name, names))
        for name in names:
            if not os.path.isfile(images.get(name, "")):
                stem = os.path.splitext(name)[0] if name in images else name
                absent = images.get(name) or resolved(name, self.source.folder)
                images[name] = self.image_named(stem) or absent
            yield
        return images

    def finish(self) -> Project:
        names = self._names()
        spellings: dict[str, str] = {}
        for name in (*names, *self.curves):
            if (first := spellings.setdefault(name.casefold(), name)) != name:
                self.remark("Names that differ only in case, kept apart", f"“{first}” and “{name}”")
        named = {key.image for key in self.drafts if key.name}
        instances = {
            key: draft.finished()
            for key, draft in self.drafts.items()
            # A row that only lists an image adds nothing once that image has instances.
            if key.name or draft.labels or draft.notes or draft.curves or key.image not in named or self.pairs
        }
        project = Project(
            instances,
            tuple(self.pairs.values()),
            names,
            skeleton=tuple(self.skeleton),
            sizes=self.sizes,
            scales=self.scales,
            curves=self.curves,
            tracks=self.tracks,
        )
        return with_stills_as_frames(project, set(videos_of(project)))

    def remarks(self, *, only_alarms: bool = False) -> tuple[str, ...]:
        texts = (text for text in self._places if text in self._alarms or not only_alarms)
        return tuple(_counted(text, self._counts[text], self._places[text]) for text in texts)

    def _in_its_set(self, name: str) -> str:
        return f"{self.set_names.get(self.source.path, '')} {name}".lstrip() if self.set_names else name

    def _locator(self, roots: Sequence[Path], mirrors: Sequence[Path] = ()) -> Locator:
        here = self.source.folder
        places = (*roots, here, here / "images", here.parent / "images")
        if self.options.images_folder is not None:
            places = (*mirrors, Path(os.path.abspath(self.options.images_folder)), *places)
        return self._locators.setdefault(places, Locator(places))

    def _names(self) -> tuple[str, ...]:
        if self._landmarks is not None:
            return tuple(self._landmarks)
        labels = [draft.labels for draft in self.drafts.values()]
        ties = tie_points(labels)
        return tuple(merged_order((name for name in names if name not in ties) for names in labels))


def header_if_readable(image: str) -> Header | None:
    try:
        return read_header(image)
    except ImageError:
        return None


def size_if_readable(image: str) -> tuple[int, int] | None:
    header = header_if_readable(image)
    return header.size if header else None


def _counted(text: str, count: int, places: list[str]) -> str:
    if not count:
        return text
    return f"{text}: {count:,} ({'; '.join(places)}{'; …' if count > len(places) else ''})."
