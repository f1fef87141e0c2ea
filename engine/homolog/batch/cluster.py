"""Workers on other machines, through Dask. They must see the same files under the same paths."""

import hashlib
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from homolog.batch.pieces import Outcome, Piece, Request, work_on
from homolog.batch.workers import Workers, load_in_worker
from homolog.errors import HomologError
from homolog.model import Model
from homolog.version import __version__

PATIENCE_SECONDS = 10  # for the scheduler to answer, and then for a first worker
_AT_ONCE = 512  # enough for any cluster to stay busy while the oldest piece is waited for


@contextmanager
def cluster_workers(
    model: bytes, features_folder: str | None, address: str, request: Request
) -> Iterator[Workers]:
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise HomologError(
            '--scheduler needs Dask. In Homolog\'s folder, install it with: pip install ".[cluster]"'
        ) from error
    try:
        client = Client(address, timeout=PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise HomologError(
            f"No Dask scheduler answers at {address}. Start one with 'dask scheduler' and give the address "
            "that it prints, or leave out --scheduler to work on this computer."
        ) from error
    with client:
        _check_workers(client, address)
        # The model travels once, and Dask sends it again to a worker that takes a lost one's place.
        stored, digest = client.submit(bytes, model), hashlib.sha256(model).digest()

        def submit(piece: Piece) -> Any:
            return client.submit(_work, stored, digest, features_folder, piece, request, pure=False).result

        try:
            yield Workers(submit, _AT_ONCE)
        except (KilledWorker, CancelledError) as error:
            raise HomologError(
                f"The cluster at {address} stopped, or its workers keep dying, perhaps for lack of memory. "
                "Start it again, then give the same command to go on."
            ) from error


def _check_workers(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=PATIENCE_SECONDS)
    except TimeoutError as error:
        raise HomologError(
            f"The scheduler at {address} has no workers. Start some with 'dask worker {address}'."
        ) from error
    advice = f"Install Homolog {__version__} on the scheduler and on every worker at {address}."
    try:
        versions = set(client.run(_version).values())
    except ImportError as error:
        raise HomologError(f"A worker lacks Homolog. {advice}") from error
    if versions != {__version__}:
        raise HomologError(f"A worker has another version of Homolog. {advice}")


def _version() -> str:
    return __version__


_loaded: dict[tuple[bytes, str | None], Model] = {}


def _work(
    model: bytes, digest: bytes, features_folder: str | None, piece: Piece, request: Request
) -> Outcome:
    if (loaded := _loaded.get((digest, features_folder))) is None:
        _loaded.clear()
        loaded = _loaded[digest, features_folder] = load_in_worker(model, features_folder)
    return work_on(loaded, piece, request)
