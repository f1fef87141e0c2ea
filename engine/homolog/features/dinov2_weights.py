"""Finding DINOv2-small's weights: in a folder, in the Hugging Face cache, or by downloading them."""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any, TypeAlias

from homolog.errors import FeaturesError

REPOSITORY = "facebook/dinov2-small"
FILE_NAME = "model.safetensors"
DOWNLOAD_MEGABYTES = 88
DOWNLOAD_QUESTION = (
    f"DINOv2 features need the model {REPOSITORY} ({DOWNLOAD_MEGABYTES} MB). "
    "Download it from Hugging Face? This happens once, and none of your data is sent."
)

Folder: TypeAlias = str | os.PathLike[str] | None


class _Abandoned(Exception):
    """Ends a download that nobody waits for."""


def find_weights(folder: Folder = None) -> Path | None:
    """The weights file if it is on this computer. Never uses the network."""
    if folder is not None:
        path = Path(folder) / FILE_NAME
        return path if path.is_file() else None
    from huggingface_hub import try_to_load_from_cache

    cached = try_to_load_from_cache(REPOSITORY, FILE_NAME)
    return Path(cached) if isinstance(cached, str) else None


def download_steps() -> Iterator[float]:
    """Fetch the weights into the Hugging Face cache, yielding the fraction done. Closing it cancels."""
    if find_weights() is None:
        download = _Download()
        # The client blocks, so it gets a thread; a daemon, lest a stalled connection keep the program alive.
        threading.Thread(target=download.run, name="dinov2-download", daemon=True).start()
        try:
            while not wait([download.outcome], timeout=0.1).done:
                yield download.fraction
        finally:
            download.abandoned = True
        if error := download.outcome.exception():
            raise FeaturesError(
                f"Could not download {REPOSITORY} from Hugging Face ({type(error).__name__}). Check the "
                "internet connection and the free disk space, then try again. To work offline, copy "
                f"{FILE_NAME} from https://huggingface.co/{REPOSITORY} into a folder and choose that "
                "folder, or use the built-in features."
            ) from error
    yield 1.0


class _Download:
    def __init__(self) -> None:
        self.fraction = 0.0
        self.abandoned = False
        self.outcome: Future[object] = Future()

    def run(self) -> None:
        try:
            from huggingface_hub import hf_hub_download

            self.outcome.set_result(hf_hub_download(REPOSITORY, FILE_NAME, tqdm_class=self._silent_bar()))
        except Exception as error:  # the client's errors share no base class
            self.outcome.set_exception(error)

    def _silent_bar(self) -> Any:
        from tqdm import tqdm

        download = self

        class Bar(tqdm):
            monitor_interval = 0

            def __init__(self, **options: Any) -> None:
                super().__init__(total=options.get("total"), initial=options.get("initial", 0), disable=True)

            def update(self, n: float = 1) -> None:
                if download.abandoned:
                    raise _Abandoned
                self.n += n
                download.fraction = min(self.n / (self.total or DOWNLOAD_MEGABYTES * 1e6), 1.0)

        return Bar
