"""What every benchmark shares. A benchmark is a module with `run(data: Path) -> list[Table]`.

One that can compare with another version takes its commit too: `run(data, release=None)`.
"""

import io
import json
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any


@dataclass(frozen=True)
class Table:
    title: str
    method: str  # how the figures were measured, in a sentence or two
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]

    def markdown(self) -> str:
        lines = [self.columns, ["---"] * len(self.columns), *self.rows]
        body = "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
        return f"### {self.title}\n\n{self.method}\n\n{body}\n"


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The median wall time."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return median(times)


def peak_megabytes() -> float:
    """The most memory that this process has held. Needs Linux."""
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def is_commit(name: str) -> bool:
    command = ["git", "cat-file", "-e", f"{name}^{{commit}}"]
    return subprocess.run(command, cwd=Path(__file__).parent, capture_output=True).returncode == 0


def in_fresh_process(code: str, *arguments: object, commit: str | None = None) -> Any:
    """Run Python `code` in a fresh process with cold caches, and return the JSON on its last line.

    It imports the package as it was at `commit`, or as it is in this checkout if that is None.
    """
    root = Path(__file__).parents[1]
    with tempfile.TemporaryDirectory() as scratch:
        if commit:
            archive = subprocess.check_output(["git", "archive", "--format=zip", commit, "engine"], cwd=root)
            zipfile.ZipFile(io.BytesIO(archive)).extractall(scratch)
        environment = {
            "HF_HOME": str(Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "huggingface")),
            **os.environ,
            "XDG_CACHE_HOME": scratch,
            "PYTHONPATH": str(Path(scratch if commit else root, "engine")),
        }
        command = [sys.executable, "-c", code, *map(str, arguments)]
        return json.loads(subprocess.check_output(command, env=environment).splitlines()[-1])
