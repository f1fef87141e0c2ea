"""Short titles that keep what tells images apart."""

import os
import re
from collections.abc import Iterable

from homolog.project import InstanceKey, file_of

_SHORT_ENOUGH = 12  # letters
_WORDS = re.compile(r"([^\W_]+)")


def short_titles(keys: Iterable[InstanceKey]) -> dict[InstanceKey, str]:
    """Long titles lose the words that all of them share: "2024_wing_017_left.tif" becomes "…017_left"."""
    titles = {key: key.title for key in keys}
    if len(set(titles.values())) < len(titles):
        titles = {
            key: f"{os.path.basename(os.path.dirname(key.image))}/{each}" for key, each in titles.items()
        }
    if len(titles) < 2:
        return titles
    suffixes = {os.path.splitext(file_of(key.image))[1] for key in titles}
    if len(suffixes) == 1 and (suffix := suffixes.pop()):
        titles = {key: "".join(title.rsplit(suffix, 1)) for key, title in titles.items()}
    if max(map(len, titles.values())) <= _SHORT_ENOUGH:
        return titles
    shared = set.intersection(*(set(_WORDS.findall(title)) for title in titles.values()))
    shortened = {key: _without(title, shared) for key, title in titles.items()}
    is_distinct = all(shortened.values()) and len(set(shortened.values())) == len(set(titles.values()))
    return shortened if is_distinct else titles


def _without(title: str, words: set[str]) -> str:
    marked = _WORDS.sub(lambda word: "…" if word[0] in words else word[0], title)
    return re.sub(r"[\W_]*…[\W_]*", "…", marked).removesuffix("…")
