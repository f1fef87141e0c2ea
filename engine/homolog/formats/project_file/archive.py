"""What reading and writing a project file agree on."""

import os
import zipfile

from homolog.limits import MAX_LABEL_FILE_BYTES, MAX_MODEL_BYTES, MAX_PROJECT_BYTES

SUFFIX = ".homolog"
VERSION = 3
KIND = "homolog project"
POSE_TYPE = "<f4"

# The heading holds each field of the project under its own name, but for these.
BY_INSTANCE = (
    "sizes",
    "scales",
    "recordings",
    "due",
)  # as [an instance on the file, value]
NOT_IN_HEADING = ("instances", "pairs", "runs", "tracks", "false_tracks", "last_tie")


def is_project_file(path: str | os.PathLike[str]) -> bool:
    if os.fspath(path).lower().endswith(SUFFIX):
        return True
    if not os.path.isfile(path):  # peeking at a pipe would use up its start
        return False
    try:
        with open(path, "rb") as file:
            start = file.read(64)
    except OSError:
        return False
    return start.startswith(b"PK") and b"project.json" in start


def excess(archive: zipfile.ZipFile) -> str | None:
    """Judged by the unpacked sizes that the archive declares; reading never yields more than those."""
    members = archive.infolist()
    if sum(member.file_size for member in members) > MAX_PROJECT_BYTES:
        return f"it holds more than the limit of {MAX_PROJECT_BYTES >> 20} MB"
    for member in members:
        limit = (
            MAX_MODEL_BYTES if member.filename.startswith(("models/", "tracks/")) else MAX_LABEL_FILE_BYTES
        )
        if member.file_size > limit:
            return f"its {member.filename} is past the limit of {limit >> 20} MB"
    return None
