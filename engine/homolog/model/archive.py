"""The model file's container: a NumPy archive with one JSON header, and never a pickle."""

import io
import json
import os
import zipfile
import zlib
from typing import IO, Any, NamedTuple

import numpy as np

from homolog.arrays import State
from homolog.errors import ModelError
from homolog.limits import MAX_MODEL_BYTES
from homolog.version import __version__

FORMAT, VERSION = "homolog-model", 3
_HEADER = "header"
_CHOOSE = "Choose a .npz file that Homolog exported."
DAMAGE = (
    ArithmeticError,
    EOFError,
    LookupError,
    RuntimeError,
    TypeError,
    ValueError,
    zipfile.BadZipFile,
    zlib.error,
)


class Contents(NamedTuple):
    header: dict[str, Any]
    arrays: State


def pack(contents: Contents, file: IO[bytes]) -> None:
    header = {"format": FORMAT, "version": VERSION, "written_by": __version__, **contents.header}
    arrays = {_HEADER: np.frombuffer(json.dumps(header).encode(), np.uint8), **contents.arrays}
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            # ZipInfo's fixed date makes the same model the same bytes.
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w") as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


def unpack(file: IO[bytes], name: str) -> Contents:
    """Raises ModelError for a foreign, newer or oversized file, and one of DAMAGE for a damaged one."""
    if file.read(2) != b"PK":
        raise ModelError(f"{name} is not a Homolog model. {_CHOOSE}")
    with zipfile.ZipFile(file) as archive:
        foreign = ModelError(f"{name} is not a Homolog model, but {_kind_of(archive)}. {_CHOOSE}")
        if f"{_HEADER}.npy" not in archive.namelist() or not _is_json_object(archive, f"{_HEADER}.npy"):
            raise foreign
        if sum(member.file_size for member in archive.infolist()) > MAX_MODEL_BYTES:
            raise ModelError(
                f"{name} is larger than {MAX_MODEL_BYTES >> 20:,} MB, the limit for a model. "
                "Check that it is the right file."
            )
        header = json.loads(_read(archive, f"{_HEADER}.npy").tobytes())
        if not isinstance(header, dict) or header.get("format") != FORMAT:
            raise foreign
        if header["version"] > VERSION:
            raise ModelError(f"{name} was made by a newer version of Homolog. Upgrade Homolog to open it.")
        members = [member for member in archive.namelist() if member != f"{_HEADER}.npy"]
        return Contents(header, {member.removesuffix(".npy"): _read(archive, member) for member in members})


def _kind_of(archive: zipfile.ZipFile) -> str:
    names = [os.path.basename(member) for member in archive.namelist()]
    if "data.pkl" in names:
        return "PyTorch's weights"
    if "project.json" in names:
        return "a project"
    if names and all(name.endswith(".npy") for name in names):
        return "another program's NumPy arrays"
    return "a ZIP archive of other files"


def _is_json_object(archive: zipfile.ZipFile, member: str) -> bool:
    """Another program may have an array of this name too."""
    with archive.open(member) as stream:
        is_plain = np.lib.format.read_magic(stream) == (1, 0)
        is_bytes = is_plain and np.lib.format.read_array_header_1_0(stream)[2] == np.uint8
        return is_bytes and stream.read(1) == b"{"


def _read(archive: zipfile.ZipFile, member: str) -> Any:
    with archive.open(member) as stream:
        data = stream.read(archive.getinfo(member).file_size)
    buffer = io.BytesIO(data)
    if np.lib.format.read_magic(buffer) != (1, 0):
        raise ValueError(f"{member} has an unknown layout")
    shape, _, dtype = np.lib.format.read_array_header_1_0(buffer)
    # The array's own header is checked first, because NumPy takes the memory that it asks for.
    if np.prod(shape, dtype=float) * max(dtype.itemsize, 1) > len(data):
        raise ValueError(f"{member} is cut short")
    return np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)
