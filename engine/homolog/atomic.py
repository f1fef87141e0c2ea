"""Replace a file whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from homolog.errors import SaveError


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a file beside `path` that takes its place only if the block ends well."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".homolog-{uuid.uuid4().hex[:12]}.tmp")
    try:
        with open(draft, "xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        with suppress(OSError):
            shutil.copymode(target, draft)
        os.replace(draft, target)
    except OSError as error:
        raise SaveError(
            f"Could not write {path}: {error.strerror or error}. "
            "Check that the folder exists, can be written to and has room, or choose another."
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()
