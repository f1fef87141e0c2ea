"""The paper preset on Buffy Stickmen, beside the default matcher."""

import time
from pathlib import Path

import homolog
from benchmarks.common import Table
from benchmarks.papers.summary import read_split, tested_f1

RUNS = {
    "Paper preset (sampled objective)": {"preset": "paper"},
    "Paper preset, margin objective": {"preset": "paper", "objective": "margin"},
    "Default matcher (margin objective)": {},
    "Default matcher, slack objective": {"objective": "slack"},
    "Default matcher, sampled objective": {"objective": "sampled"},
}


def run(data: Path) -> list[Table]:
    train, test = (read_split(data / "buffy", split) for split in ("train", "test"))
    rows = []
    for name, options in RUNS.items():
        start = time.perf_counter()
        model = homolog.train(train, place=False, **options)
        took = time.perf_counter() - start
        rows.append([name, f"{tested_f1(model, test, len(test.pairs)):.1f}", f"{took:.1f}"])
    method = f"F1 in % on all {len(test.pairs)} test pairs of buffy, which are not the paper's pairs."
    return [Table("The paper preset", method, ["Matcher", "F1", "Training, s"], rows)]
