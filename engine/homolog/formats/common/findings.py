"""What readers find, gathered into a project, with a record of all that they passed over."""

import os
import sys
from collections import Counter
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from homolog.errors import ImageError
from homolog.formats.common.naming import merged_order, tie_points
from homolog.formats.common.options import Options, Question
from homolog.formats.paths import Locator, resolved
from homolog.formats.text.source import Source
from homolog.formats.text.table import Table
from homolog.images.loading import image_size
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
    image_key,
)

Size = tuple[int, int]
_PLACES_NAMED = 3


@dataclass
class Draft:
    """An instance while it is being read."""

    key: InstanceKey
    labels: dict[str, Keypoint] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)
    curves: dict[str, Curve] = field(default_factory=dict)


class Findings:
    def __init__(self, options: Options, several_files: bool = False) -> None:
        self.options = options
        self.several_files = several_files
        self.source: Source  # the file being read
        self.drafts: dict[InstanceKey, Draft] = {}
        self.pairs: dict[tuple[InstanceKey, InstanceKey], Pair] = {}
        self.skeleton: dict[tuple[str, str], None] = {}
        self.sizes: dict[str, tuple[int, int]] = {}
        self.scales: dict[str, Scale] = {}
        self.curves: dict[str, CurveDefinition] = {}
        self.assumed: set[str] = set()
        self._landmarks: dict[str, None] | None = None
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

    def remark_on_table(self, table: Table, used_columns: Collection[int]) -> None:
        """After its rows have been read."""
        for line in table.title_lines:
            self.remark("Lines skipped above the header", f"line {line}")
        for line in table.total_lines:
            self.remark("Rows of totals skipped", f"line {line}")
        if others := table.other_titles(set(used_columns)):
            self.remark(f"Columns not read: {', '.join(others[:12])}{', …' if len(others) > 12 else '.'}")

    def declare(self, landmarks: Iterable[str]) -> None:
        """For formats that list their landmarks. Any other name is then a tie point."""
        self._landmarks = self._landmarks or {}
        self._landmarks.update(dict.fromkeys(landmarks))
        if len(self._landmarks) > MAX_KEYPOINTS:
            raise self.source.error(f"names more keypoints than the limit of {MAX_KEYPOINTS:,}. Split it.")

    def instance(self, image: str, name: str = "") -> Draft:
        key = InstanceKey(image, name)
        return self.drafts.get(key) or self.drafts.setdefault(key, Draft(key))

    def add(self, draft: Draft, name: str, point: Keypoint, where: str) -> None:
        known = draft.labels.setdefault(sys.intern(name), point)
        if known is point and len(draft.labels) > MAX_KEYPOINTS:
            cause = f"one instance has more than the limit of {MAX_KEYPOINTS:,} keypoints. Keep fewer."
            raise self.source.error(cause, where)
        if known != point:
            self.remark(
                "Conflicts skipped, where a keypoint is given again in another place (the first is kept)",
                f"{where}: “{name}” in {os.path.basename(draft.key.image)}",
            )
        elif known is not point:
            self.remark("Exact repeats of a keypoint skipped", where)

    def locate(
        self, written: Iterable[str], roots: Sequence[Path] = (), *, loosely: bool = False
    ) -> Generator[None, None, dict[str, str]]:
        """The image for each path as the file spells it. Paths start at its folder, or at `roots`."""
        tidy = {path: path.strip().replace("\\", "/") for path in written}
        images: dict[str, str] = {}
        loosely = loosely or self.options.images_folder is not None
        yield from self._locator(roots).locate(list(dict.fromkeys(tidy.values())), images, loosely)
        for path, image in images.items() if self.options.images_folder is None else ():
            if image.casefold() != resolved(path, (*roots, self.source.folder)[0]).casefold():
                self.remark("Images found in another folder than the file says", image)
            yield
        return {path: images[tidy_path] for path, tidy_path in tidy.items()}

    def image_named(self, stem: str) -> str | None:
        return self._locator(()).by_stem(stem)

    def only_image(self) -> str:
        """For a file of one image's points that does not name it."""
        if self.options.images and not self.several_files:
            return image_key(self.options.images[0])
        if image := self.image_named(self.source.path.stem):
            return image
        cause = f"The file does not name its image, and none called “{self.source.path.stem}” is beside it."
        if self.several_files:
            raise Question(self.source.path, f"{cause} Which folder holds the images?", "images_folder")
        raise Question(self.source.path, f"{cause} Which image is it?", "images", images=["Image"])

    def finish(self) -> Generator[None, None, Project]:
        yield from self._check_against_images()
        names = self._names()
        spellings: dict[str, str] = {}
        for name in names:
            if (first := spellings.setdefault(name.casefold(), name)) != name:
                self.remark("Names that differ only in case, kept apart", f"“{first}” and “{name}”")
        named = {key.image for key in self.drafts if key.name}
        instances = {
            key: Instance(key, draft.labels, notes=draft.notes, curves=draft.curves)
            for key, draft in self.drafts.items()
            # A row that only lists an image adds nothing once that image has instances.
            if key.name or draft.labels or draft.notes or key.image not in named or self.pairs
        }
        return Project(
            instances,
            tuple(self.pairs.values()),
            names,
            skeleton=tuple(self.skeleton),
            sizes=self.sizes,
            scales=self.scales,
            curves=self.curves,
        )

    def remarks(self) -> tuple[str, ...]:
        return tuple(_counted(text, self._counts[text], places) for text, places in self._places.items())

    def _locator(self, roots: Sequence[Path]) -> Locator:
        here = self.source.folder
        places = (*roots, here, here / "images", here.parent / "images")
        if self.options.images_folder is not None:
            places = (Path(os.path.abspath(self.options.images_folder)), *places)
        return self._locators.setdefault(places, Locator(places))

    def _names(self) -> tuple[str, ...]:
        if self._landmarks is not None:
            return tuple(self._landmarks)
        labels = [draft.labels for draft in self.drafts.values()]
        ties = tie_points(labels)
        return tuple(merged_order((name for name in names if name not in ties) for names in labels))

    def _check_against_images(self) -> Iterator[None]:
        on_image: dict[str, list[Keypoint]] = {}
        for key, draft in self.drafts.items():
            on_image.setdefault(key.image, []).extend(draft.labels.values())
        for image, points in on_image.items():
            if (points or image in self.sizes) and (size := size_if_readable(image)):
                self._check_fit(os.path.basename(image), points, size, self.sizes.get(image, size))
            yield

    def _check_fit(self, title: str, points: list[Keypoint], size: Size, stated: Size) -> None:
        width, height = size
        if stated != size:
            text = "Images of another size than the file says, whose points may be out of place"
            self.remark(text, f"{title} is not {stated[0]} × {stated[1]}")
        elif any(not (-1 < point.x <= width and -1 < point.y <= height) for point in points):
            self.remark("Images with keypoints outside them, as after resizing or with -1 for absent", title)
        elif len(points) > 1 and all(max(point[:2]) <= 1 for point in points):
            self.remark("Images whose coordinates are all between 0 and 1, where pixels are needed", title)


def size_if_readable(image: str) -> tuple[int, int] | None:
    try:
        return image_size(image)
    except ImageError:
        return None


def _counted(text: str, count: int, places: list[str]) -> str:
    if not count:
        return text
    return f"{text}: {count:,} ({'; '.join(places)}{'; …' if count > len(places) else ''})."
