"""The HDF5 library can abort or hang on a damaged file, so it reads in a process of its own: this script.

It is no multiprocessing worker, since one of those would run the user's own script again. The pickles between
the two processes are our own, and hold only arrays and text.
"""

import atexit
import faulthandler
import io
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from typing import IO, Any, cast

Contents = dict[str, tuple[dict[str, Any], Any]]
"""By path: the attributes, and a dataset's array. That is None for a group, and for what cannot be read."""

_LONGEST_SECONDS = 120
_lock = threading.Lock()
_running: list[
    "subprocess.Popen[bytes]"
] = []  # kept for the next file, as starting takes longer than reading


def read_contents(data: bytes, limit: int) -> Contents | int | None:
    """None if the file is damaged, and the bytes that it would unpack to if those are more than `limit`."""
    with _lock:
        if _running and _running[0].poll() is not None:
            _stop()
        if not _running:
            pipes: dict[str, Any] = {
                "stdin": subprocess.PIPE,
                "stdout": subprocess.PIPE,
                "stderr": subprocess.DEVNULL,
            }
            windowless = getattr(subprocess, "CREATE_NO_WINDOW", 0)
            _running.append(
                subprocess.Popen([sys.executable, "-P", __file__], creationflags=windowless, **pipes)
            )
        answer = None
        try:
            with suppress(OSError, EOFError, pickle.UnpicklingError):
                _send((data, limit), cast(IO[bytes], _running[0].stdin))
                answer = pickle.load(cast(IO[bytes], _running[0].stdout))
        finally:
            if answer is None:
                _stop()
        return answer


def _stop() -> None:
    while _running:
        with suppress(OSError), _running.pop() as process:
            process.kill()


def _send(message: object, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def _contents(data: bytes, limit: int) -> Contents | int:
    import h5py

    nodes: dict[str, Any] = {}
    contents: Contents = {}
    with h5py.File(io.BytesIO(data)) as file:
        file.visititems(nodes.__setitem__)
        datasets = {path: node for path, node in nodes.items() if isinstance(node, h5py.Dataset)}
        # Not the frames that SLEAP embeds, nor data that lies in other files.
        wanted = {
            p
            for p, node in datasets.items()
            if not (p.endswith("/video") or node.external or node.is_virtual)
        }
        if (size := sum(datasets[path].nbytes for path in wanted)) > limit:
            return int(size)
        for path, node in nodes.items():
            attributes, array = {}, None
            for name in node.attrs:
                with suppress(
                    OSError, TypeError, ValueError
                ):  # PyTables writes some kinds that h5py does not know
                    if not isinstance(value := node.attrs[name], h5py.Empty):
                        attributes[name] = _sendable(value)
            with suppress(OSError, TypeError, ValueError):
                array = _sendable(node[()]) if path in wanted else None
            contents[path] = attributes, array
    return contents


def _sendable(value: Any) -> Any:
    """Raises TypeError for a reference to another part of the file, of which NWB and netCDF have many."""
    if not hasattr(value, "dtype") or value.dtype.hasobject:
        pickle.dumps(value)
    return value


if __name__ == "__main__":
    while True:  # until any fault, or the end of the parent, ends the process
        request = pickle.load(sys.stdin.buffer)
        faulthandler.dump_traceback_later(_LONGEST_SECONDS, exit=True)
        _send(_contents(*request), sys.stdout.buffer)
        faulthandler.cancel_dump_traceback_later()
        del request
else:
    atexit.register(_stop)
