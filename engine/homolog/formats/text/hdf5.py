"""HDF5 files, and the tables that pandas stores in them.

pandas keeps a table's column names as pickles, and loading one can run code. Here their text is only scanned.
"""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from homolog.arrays import Floats
from homolog.formats.text.archives import check_unpacked_size, unpacking
from homolog.formats.text.hdf5_process import Contents, read_contents
from homolog.formats.text.pickles import scan
from homolog.formats.text.source import Source
from homolog.limits import MAX_LABEL_FILE_BYTES

LEVELS = {3: ("scorer", "bodyparts", "coords"), 4: ("scorer", "individuals", "bodyparts", "coords")}
Labels = list[tuple[Any, ...]]


@dataclass(frozen=True)
class Node:
    """A group or a dataset of a file that has been read whole."""

    contents: Contents
    path: str = ""

    @property
    def attrs(self) -> dict[str, Any]:
        return self._content[0]

    @property
    def array(self) -> NDArray[Any]:
        if (array := self._content[1]) is None:
            raise ValueError(f"the compression or type of “{self.path}” is not supported")
        return np.asarray(array)

    @property
    def _content(self) -> tuple[dict[str, Any], Any]:
        if self.path not in self.contents:
            raise ValueError(f"it has no “{self.path}”")
        return self.contents[self.path]

    def __contains__(self, name: str) -> bool:
        return self[name].path in self.contents

    def __getitem__(self, name: str) -> "Node":
        return Node(self.contents, f"{self.path}/{name}".lstrip("/"))


_read: WeakKeyDictionary[Source, Contents] = WeakKeyDictionary()


@contextmanager
def open_hdf5(source: Source, what: str) -> Iterator[Node]:
    with unpacking(source, what):
        if source not in _read:
            contents = read_contents(source.data, MAX_LABEL_FILE_BYTES)
            check_unpacked_size(source, contents if isinstance(contents, int) else 0)
            if not isinstance(contents, dict):
                raise source.error("is damaged or incomplete. Save or copy it again.")
            _read[source] = contents
        yield Node(_read[source])


def text_of(value: object) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


def stored_table(source: Source) -> Source | None:
    """A table with DeepLabCut's rows of titles, as if it were the CSV. None if the file has no such table."""
    with open_hdf5(source, "a DeepLabCut table") as file:
        group = next((file[path] for path in file.contents if "pandas_type" in file[path].attrs), None)
        if group is None:
            return None
        index, columns, values = _appendable(group) if "table" in group else _fixed(group, source)
        if len(columns[0]) not in LEVELS:
            return None
        gap = [""] * (len(index[0]) - 1) if index else []
        titles = zip(LEVELS[len(columns[0])], zip(*columns, strict=True), strict=True)
        header = [[level, *gap, *names] for level, names in titles]
        rows = ([*names, *row.tolist()] for names, row in zip(index, values, strict=True))
        return source.as_table(chain(header, rows))


def _appendable(group: Node) -> tuple[Labels, Labels, Floats]:
    table, attributes = group["table"].array, group["table"].attrs
    fields = table.dtype.names or ()
    blocks = [name for name in fields if name.startswith("values_block")]
    columns = [column for name in blocks for column in _tuples(attributes[f"{name}_kind"])]
    # An index of several levels is stored as further fields, last level first.
    levels = [name for name in reversed(fields) if name not in (*blocks, "index")] or ["index"]
    index = [tuple(map(text_of, row)) for row in zip(*(table[name] for name in levels), strict=True)]
    return index, columns, np.hstack([table[name].astype(float) for name in blocks])


def _fixed(group: Node, source: Source) -> tuple[Labels, Labels, Floats]:
    def axis(name: str) -> Labels:
        if name in group:
            return [(text_of(value),) for value in group[name].array]
        levels = (
            group[f"{name}_level{n}"].array[group[f"{name}_label{n}"].array]
            for n in range(group.attrs[f"{name}_nlevels"])
        )
        return [tuple(map(text_of, row)) for row in zip(*levels, strict=True)]

    blocks = [group[f"block{n}_values"].array for n in range(group.attrs["nblocks"])]
    if any(block.dtype.kind not in "fiu" or block.ndim != 2 for block in blocks):
        raise source.error("holds its numbers as a pickle, which could run code. Use the CSV beside it.")
    columns = [column for n in range(len(blocks)) for column in axis(f"block{n}_items")]
    return axis("axis1"), columns, np.hstack(blocks).astype(float)


def _tuples(pickled: bytes) -> Labels:
    """The tuples of names in a pickled list."""
    columns = scan(bytes(pickled))
    if not all(isinstance(names, list) and all(isinstance(n, str | int) for n in names) for names in columns):
        raise ValueError("its columns do not have DeepLabCut's rows of titles")
    return [tuple(map(str, names)) for names in columns]


def table_bytes(key: str, index: Labels, columns: Labels, values: Floats) -> bytes:
    """A file that `pandas.read_hdf` opens, in its "fixed" layout, which needs no pickle."""
    import h5py

    def describe(node: Any, **attributes: object) -> None:
        for name, value in attributes.items():
            kind = h5py.string_dtype("utf-8", len(value.encode())) if isinstance(value, str) else None
            node.attrs.create(name, value.encode() if isinstance(value, str) else value, dtype=kind)

    def add_axis(name: str, labels: Labels, titles: Sequence[str]) -> None:
        describe(group, **{f"{name}_variety": "multi", f"{name}_nlevels": len(labels[0])})
        for n, level in enumerate(zip(*labels, strict=True)):
            names, codes = np.unique([each.encode() for each in level], return_inverse=True)
            titled = {"name": titles[n]} if titles else {}
            describe(group.create_dataset(f"{name}_level{n}", data=names), kind="string", **titled)
            group.create_dataset(f"{name}_label{n}", data=codes)

    data = io.BytesIO()
    with h5py.File(data, "w") as file:
        group = file.create_group(key)
        describe(group, pandas_type="frame", pandas_version="0.15.2", encoding="UTF-8", ndim=2, nblocks=1)
        add_axis("axis1", index, ())
        for name in ("axis0", "block0_items"):
            add_axis(name, columns, LEVELS[len(columns[0])])
        describe(group.create_dataset("block0_values", data=values), transposed=1)
    return data.getvalue()
