"""Slow things that one worker makes, and every worker of the run uses."""

import os
import pickle

from filelock import FileLock


def made_once(base, name, make):
    """What `make(folder)` returns. `base` is pytest's temporary folder, of which each worker has its own."""
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / f"shared-{name}"
    stored = folder.with_suffix(".pickle")
    with FileLock(folder.with_suffix(".lock")):
        if not stored.exists():
            folder.mkdir(exist_ok=True)
            stored.write_bytes(pickle.dumps(make(folder)))
    return pickle.loads(stored.read_bytes())
