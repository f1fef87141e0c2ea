"""Finding a network's weights: in a folder, in the Hugging Face cache, or by downloading them."""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import Future, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from homolog.errors import FeaturesError

Folder: TypeAlias = str | os.PathLike[str] | None


class _Abandoned(Exception):
    """Ends a download that nobody waits for."""


@dataclass(frozen=True)
class Weights:
    """One file of a Hugging Face repository."""

    repository: str
    revision: str  # a commit, so that a later upload cannot change what old models see
    megabytes: int
    file_name: str = "model.safetensors"

    @property
    def question(self) -> str:
        return (
            f"These features need the model {self.repository} ({self.megabytes} MB). "
            "Download it from Hugging Face? This happens once, and none of your data is sent."
        )

    def find(self, folder: Folder = None) -> Path | None:
        """The file if it is on this computer. Never uses the network."""
        if folder is not None:
            path = Path(folder) / self.file_name
            return path if path.is_file() else None
        from huggingface_hub import try_to_load_from_cache

        cached = try_to_load_from_cache(self.repository, self.file_name, revision=self.revision)
        return Path(cached) if isinstance(cached, str) else None

    def fetch(self, folder: Folder = None) -> Path:
        """The file in `folder`, or else the published one, which is downloaded the first time."""
        if folder is None and self.find() is None:
            from tqdm import tqdm

            with tqdm(desc=f"Downloading {self.repository}", total=100, unit="%", disable=None) as bar:
                for fraction in self.download_steps():
                    bar.update(round(100 * fraction) - bar.n)
        if path := self.find(folder):
            return path
        raise FeaturesError(
            f"There is no {self.file_name} in {folder or 'the Hugging Face cache'}. Choose a folder that "
            f"holds that file from https://huggingface.co/{self.repository}, or let Homolog download it."
        )

    def download_steps(self) -> Iterator[float]:
        """Fetch the file into the Hugging Face cache, yielding the fraction done. Closing it cancels."""
        if self.find() is None:
            download = _Download(self)
            # The client blocks, so it gets a thread; a daemon, lest a stalled one keep the program alive.
            threading.Thread(target=download.run, name="weights-download", daemon=True).start()
            try:
                while not wait([download.outcome], timeout=0.1).done:
                    yield download.fraction
            finally:
                download.abandoned = True
            if error := download.outcome.exception():
                raise FeaturesError(
                    f"Could not download {self.repository} from Hugging Face ({type(error).__name__}). Check "
                    "the internet connection and the free disk space, then try again. To work offline, copy "
                    f"{self.file_name} from https://huggingface.co/{self.repository} into a folder and "
                    "choose that folder, or use the built-in features."
                ) from error
        yield 1.0


class _Download:
    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        self.fraction = 0.0
        self.abandoned = False
        self.outcome: Future[object] = Future()

    def run(self) -> None:
        try:
            from huggingface_hub import hf_hub_download

            names = self.weights.repository, self.weights.file_name
            path = hf_hub_download(*names, revision=self.weights.revision, tqdm_class=self._silent_bar())
            self.outcome.set_result(path)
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
                # The client may run several bars at once, and starts again after a dropped connection.
                done = self.n / (self.total or download.weights.megabytes * 1e6)
                download.fraction = max(download.fraction, min(done, 1.0))

        return Bar
