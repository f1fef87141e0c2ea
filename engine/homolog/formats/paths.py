"""Image paths as files spell them, and where those images are on this machine."""

import os
import re
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from functools import cache
from pathlib import Path

from homolog.images.listing import is_image_name
from homolog.images.video_folder import has_frames
from homolog.images.video_pictures import stack_frames
from homolog.project import image_key, is_video_name
from homolog.project.references import folded

_LONGEST_RESPELLED = 500  # characters, which also bounds the recursion
_BETWEEN_WORDS = re.compile(r"[\W_]+")
_MOST_WORDS = 20
_DRIVE = re.compile(r"[A-Za-z]:/")


def is_absolute(written: str) -> bool:
    """Whether the path is absolute on any system."""
    return written.startswith("/") or _DRIVE.match(written) is not None


def resolved(written: str, folder: str | Path) -> str:
    """The image that a path with forward slashes means in a file kept in `folder`."""
    if os.sep == "/" and _DRIVE.match(written):
        written = "/" + written  # stays recognisable, so that `portable` gives it back
    return image_key(os.path.join(folder, written))


def portable(image: str, folder: str | Path) -> str:
    """The path to write in a file kept in `folder`: relative, unless the two share no folder or drive."""
    parent, name = os.path.split(image)
    try:
        shared = os.path.commonpath([parent, folder])
    except ValueError:
        shared = ""
    if os.path.dirname(shared) == shared and shared != os.fspath(folder):
        whole = image.replace(os.sep, "/")
        return whole[1:] if _DRIVE.match(whole, 1) else whole
    return os.path.normpath(os.path.join(os.path.relpath(parent, folder), name)).replace(os.sep, "/")


def stems_within(stem: str) -> list[str]:
    """What a label file's image may be called, the likeliest first: "fern_landmarks" may be for "fern".

    No part with a digit is left off, since that would make "wing_2" the labels of "wing".
    """
    edges = [mark.span() for mark in _BETWEEN_WORDS.finditer(stem)][:_MOST_WORDS]
    starts = [0, *(end for _, end in edges if not re.search("[0-9]", stem[:end]))]
    ends = [len(stem), *(start for start, _ in edges if not re.search("[0-9]", stem[start:]))]
    return sorted({stem[a:b] for a in starts for b in ends if a < b}, key=lambda part: (-len(part), part))


class Locator:
    """Finds the images that one label file names."""

    def __init__(self, roots: Sequence[Path]) -> None:
        self._roots = list(dict.fromkeys(roots))
        self._listing = cache(_listing)
        self._folders: dict[str, str | None] = {}
        self._stems = cache(_images_by_stem)

    def locate(self, paths: Sequence[str], images: dict[str, str], loosely: bool) -> Iterator[None]:
        """Fill `images` with the image for each written path, whether or not it exists.

        Relative paths start at the first root that has any of them. An absolute path that is not on this
        machine is looked for under the roots by its last parts; with `loosely`, so is a relative one.
        """
        root = yield from self._best_root([path for path in paths if not is_absolute(path)])
        moved: dict[str, str] = {}
        for path in paths:
            image = resolved(path, root)
            found = self._existing(image)
            images[path] = found or image
            if found is None and (loosely or is_absolute(path)) and (found := self._by_tail(path)):
                moved[path] = found
            yield
        # Paths that would all lead to one file share only a name, so none of them is given it.
        claims = Counter(image for image, _ in {(moved.get(p, images[p]), images[p].lower()) for p in paths})
        # Nor does a relative path move into a folder that the file knows under another name.
        known = {os.path.dirname(images[path]) for path in paths if path not in moved}
        for path, image in moved.items():
            if claims[image] == 1 and (is_absolute(path) or os.path.dirname(image) not in known):
                images[path] = image

    def by_stem(self, stem: str, video: bool = False) -> str | None:
        """The only image of this name, with or without its ending, in the first root that has any."""
        for root in self._roots:
            if names := self._stems(str(root), video).get(folded(stem)) or self._sequences(root, stem, video):
                return image_key(root / names[0]) if len(names) == 1 else None
        return None

    def _sequences(self, root: Path, stem: str, video: bool) -> list[str]:
        """The stacks and the folder of frames of this name. They count only where no video file has it."""
        if not video:
            return []
        names = [
            *self._stems(str(root), False).get(folded(stem), ()),
            self._listing(str(root)).get(folded(stem)),
        ]
        paths = {name: str(root / name) for name in names if name}
        return [name for name, path in paths.items() if stack_frames(path)[0] > 1 or has_frames(path)]

    def _best_root(self, relative: Sequence[str]) -> Generator[None, None, Path]:
        for root in self._roots:
            if not (os.path.isdir(root) or self._respelled(str(root))):
                continue
            for path in relative:
                if self._existing(resolved(path, root)):
                    return root
                yield
        return self._roots[0]

    def _by_tail(self, path: str) -> str | None:
        parts = [part for part in path.split("/") if part not in ("", "..") and not part.endswith(":")]
        for start in range(len(parts)):
            for root in self._roots:
                if found := self._existing(os.path.join(root, *parts[start:])):
                    return found
        return None

    def _existing(self, image: str) -> str | None:
        actual = image if os.path.isfile(image) else self._respelled(image)
        return actual if actual and (os.path.isfile(actual) or has_frames(actual)) else None

    def _respelled(self, path: str) -> str | None:
        """Files made on Windows or macOS may spell a name in another case or with other accents."""
        parent, name = os.path.split(path)
        if parent not in self._folders:
            is_settled = parent == path or len(parent) > _LONGEST_RESPELLED or os.path.isdir(parent)
            self._folders[parent] = parent if is_settled else self._respelled(parent)
        folder = self._folders[parent]
        actual = folder and self._listing(folder).get(folded(name))
        return os.path.join(folder, actual) if folder and actual else None


def _listing(folder: str) -> dict[str, str]:
    try:
        return {folded(name): name for name in os.listdir(folder)}
    except (OSError, ValueError):
        return {}


def _images_by_stem(folder: str, video: bool) -> dict[str, list[str]]:
    """By their names with and without the ending."""
    images: dict[str, list[str]] = {}
    for spelling, name in _listing(folder).items():
        if is_video_name(name) if video else is_image_name(name):
            for stem in (spelling, spelling.rpartition(".")[0]):
                images.setdefault(stem, []).append(name)
    return images
