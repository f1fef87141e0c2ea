"""DeepLabCut's predictions as HDF5, in the "table" layout of pandas that DeepLabCut itself writes."""

import io
import pickle
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from homolog.errors import SaveError
from homolog.formats.common.interface import Format, Holds
from homolog.formats.common.output import Output, stem_of
from homolog.formats.pose.deeplabcut_writing import video_table
from homolog.formats.text.hdf5 import LEVELS
from homolog.project import Project
from homolog.project.recordings import videos_of

_KEY, _BLOCK = "df_with_missing", "values_block_0"


def _write(project: Project, out: Output) -> Iterator[None]:
    videos = list(dict.fromkeys([*project.tracks, *videos_of(project)]))
    if not videos:
        raise SaveError(f"{out.path} would hold the frames of a video, and there is none. Write a CSV file.")
    if stills := len({*project.files()} - {*videos}):
        out.omit(f"Still images: {stills:,}")
    for video, path in zip(videos, out.paths_for([f"{stem_of(v)}DLC_homolog" for v in videos]), strict=True):
        out.files[path] = partial(_file, project, video)
        yield


def _file(project: Project, video: str) -> Iterator[bytes]:
    import h5py

    titles, rows = video_table(project, video)
    values = []
    for row in rows:
        values.append(np.array(row, float))
        yield b""  # where the writing can be stopped
    table = np.zeros(len(values), [("index", "<i8"), (_BLOCK, "<f8", (len(titles),))])
    table["index"], table[_BLOCK] = np.arange(len(values)), np.reshape(values, (len(values), len(titles)))
    levels = {"names": list(LEVELS[len(titles[0]) if titles else 3]), "type": "MultiIndex"}
    data = io.BytesIO()
    with h5py.File(data, "w", track_order=True) as file:  # which lifts the limit on an attribute's size
        _describe(file, CLASS="GROUP", VERSION="1.0", PYTABLES_FORMAT_VERSION="2.1")
        group = file.create_group(_KEY, track_order=True)
        _describe(group, CLASS="GROUP", VERSION="1.0", encoding="UTF-8", errors="strict", nan_rep="nan")
        _describe(group, pandas_type="frame_table", pandas_version="0.15.2", table_type="appendable_frame")
        _describe(group, index_cols=[(0, "index")], values_cols=[_BLOCK], data_columns=[], levels=1)
        _describe(group, non_index_axes=[(1, titles)], info={1: levels, "index": {}, _BLOCK: {}})
        stored = group.create_dataset("table", data=table, maxshape=(None,), chunks=True, track_order=True)
        _describe(stored, CLASS="TABLE", VERSION="2.7", NROWS=len(table), index_kind="integer")
        _describe(stored, FIELD_0_NAME="index", FIELD_1_NAME=_BLOCK)
        _describe(stored, **{f"{_BLOCK}_kind": titles, f"{_BLOCK}_dtype": "float64", f"{_BLOCK}_meta": None})
    yield data.getvalue()


def _describe(node: Any, **attributes: object) -> None:
    """The layout keeps lists as pickles. These hold only text and numbers, and Homolog never loads one."""
    import h5py

    for name, value in attributes.items():
        if isinstance(value, str):
            node.attrs.create(name, value.encode(), dtype=h5py.string_dtype("utf-8", len(value)))
        else:
            node.attrs[name] = value if isinstance(value, int) else np.bytes_(pickle.dumps(value, 0))


FORMAT = Format(
    key="deeplabcut-h5",
    title="DeepLabCut predictions, H5",
    suffix=".h5",
    description="A video's predictions, as DeepLabCut stores them. For pandas, keypoint-MoSeq and others.",
    holds=Holds.NAMED_COLUMNS | Holds.CONFIDENCE | Holds.FRAMES | Holds.TRACKS,
    write=_write,
    note_prefix="DeepLabCut",
    file_for_each="video",
)
