"""Windows' shells leave `*.csv` to the program."""

import glob
import os
from collections.abc import Iterable


def matches(word: str) -> list[str]:
    """The files that a word with * or ? stands for, in natural order. None if it is a file's own name."""
    if word.startswith("-") or not {"*", "?"} & set(word) or os.path.lexists(word):
        return []
    from natsort import natsorted, ns

    found = glob.glob(word.replace("[", "[[]"))  # on Windows, brackets are only a part of a name
    # Excel keeps ~$book.xlsx beside a workbook that is open.
    kept = (path for path in found if not os.path.basename(path).startswith("~$"))
    return natsorted(kept, alg=ns.PATH | ns.IGNORECASE)


def expanded(words: Iterable[str]) -> list[str]:
    return [each for word in words for each in matches(word) or [word]]
