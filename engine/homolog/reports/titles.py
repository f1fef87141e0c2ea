"""Short titles that keep what tells images apart."""

import os
import re
from collections.abc import Iterable

from homolog.project import InstanceKey, split_frame

_SHORT_ENOUGH = 12  # letters
_WORDS = re.compile(r"([^\W_]+)")


def short_titles(keys: Iterable[InstanceKey]) -> dict[InstanceKey, str]:
    """Long file names lose the words that all share: "2024_wing_017_left.tif" becomes "…017_left"."""
    places = {key: split_frame(key.image) for key in keys}
    names = _short_names({file for file, _ in places.values()})
    titles = {}
    for key, (file, frame) in places.items():
        title = names[file] if frame is None else f"{names[file]}, " * (len(names) > 1) + f"frame {frame}"
        titles[key] = f"{title} · {key.name}" if key.name else title
    return titles


def _short_names(files: set[str]) -> dict[str, str]:
    names = {file: os.path.basename(file) for file in files}
    if len(set(names.values())) < len(names):
        names = {file: f"{os.path.basename(os.path.dirname(file))}/{name}" for file, name in names.items()}
    if len({os.path.splitext(name)[1] for name in names.values()}) == 1:
        names = {file: os.path.splitext(name)[0] for file, name in names.items()}
    if len(names) < 2 or max(map(len, names.values())) <= _SHORT_ENOUGH:
        return names
    # Words and what parts them, in turn. A word is shared if it has the same place from either end in all.
    parts = {file: _WORDS.split(name) for file, name in names.items()}
    fewest = min(map(len, parts.values()))
    shared = [n for n in range(-fewest, fewest) if len({each[n] for each in parts.values()}) == 1]
    shortened = {file: _without(each, {n % len(each) for n in shared}) for file, each in parts.items()}
    is_distinct = all(shortened.values()) and len(set(shortened.values())) == len(set(names.values()))
    return shortened if is_distinct else names


def _without(parts: list[str], places: set[int]) -> str:
    marked = "".join("…" if place in places and place % 2 else part for place, part in enumerate(parts))
    return re.sub(r"[\W_]*…[\W_]*", "…", marked).removesuffix("…")
