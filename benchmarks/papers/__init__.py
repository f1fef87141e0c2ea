"""The experiments of the two papers that Homolog's learners come from."""

from pathlib import Path

from benchmarks.common import Table
from benchmarks.papers import buffy, digits, ranking, robust_regression, structures


def run(data: Path) -> list[Table]:
    return [
        table
        for module in (structures, buffy, robust_regression, digits, ranking)
        for table in module.run(data)
    ]
