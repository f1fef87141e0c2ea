"""The report of a run: one HTML file with its pictures inside, and no script."""

import base64
import io
import os
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from homolog.arrays import Pixels
from homolog.atomic import atomic_write
from homolog.learning.folds import evenly
from homolog.model import Model
from homolog.project import Curves, Project, Run
from homolog.reports.links import pair_title
from homolog.reports.pictures import draw_links
from homolog.reports.runs import (
    CHARTS,
    Chart,
    Series,
    axis_limits,
    created_text,
    describe_settings,
    round_ticks,
    value_ticks,
)
from homolog.reports.scores import Tally, pairs_to_judge, score_steps
from homolog.training import Report, labels_digest
from homolog.version import __version__

MOST_PAIRS, MOST_PICTURES, MOST_ROWS, MOST_MIX_UPS = 500, 4, 40, 12
_PAGES = Environment(
    loader=PackageLoader("homolog.reports"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)


class _Drawing(NamedTuple):
    """A chart in the coordinates of its SVG."""

    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    lines: list[tuple[Series, list[list[float]]]]


def report_steps(path: str | os.PathLike[str], project: Project, run: Run, model: Model) -> Iterator[float]:
    """Match the project's test pairs with the run's model and write the report. Yields the fraction done."""
    pairs, tally, pictures = evenly(pairs_to_judge(project), MOST_PAIRS), Tally(), []
    for done, score in enumerate(score_steps(model, project, pairs), 1):
        tally.add(score)
        yield 0.9 * done / len(pairs)
    for score in tally.worst_first()[:MOST_PICTURES]:
        caption = f"{pair_title(score.pair)}: {score.accuracy:.0f}% right"
        pictures.append((caption, _jpeg(draw_links(score.found, 480))))
        yield 0.95
    attempted = (name for name in tally.names(project.names) if tally.attempts[name])
    mix_ups = Counter({cell: len(pairs) for cell, pairs in tally.cases.items() if cell[0] != cell[1]})
    page = _PAGES.get_template("report.html").render(
        run=run,
        created=created_text(run),
        version=__version__,
        report=Report.from_json(run.report),
        changed=run.labels_digest != labels_digest(project),
        settings=describe_settings(model.settings),
        charts=[(chart, drawing) for chart in CHARTS if (drawing := _drawing(chart, run.curves))],
        tally=tally,
        tested=all(score.pair.split == "test" for score in tally.judged),
        keypoints=sorted(attempted, key=tally.keypoint_accuracy)[:MOST_ROWS],
        mix_ups=mix_ups.most_common(MOST_MIX_UPS),
        pictures=pictures,
    )
    with atomic_write(path) as file:
        file.write(page.encode(errors="replace"))
    yield 1.0


def _jpeg(pixels: Pixels) -> str:
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "JPEG", quality=88, subsampling=0)
    return base64.b64encode(buffer.getvalue()).decode()


def _drawing(chart: Chart, curves: Curves) -> _Drawing | None:
    drawn = [(each, np.array(curves[each.curve], float)) for each in chart.series if curves.get(each.curve)]
    drawn = [(series, points) for series, points in drawn if np.isfinite(points).all()]
    if not drawn:
        return None
    every_point = np.vstack([points for _, points in drawn])
    low, high = axis_limits(every_point)
    scale = np.array([390, -170]) / (high - low)
    origin = (46, 200) - low * scale
    x_ticks, y_ticks = (
        [(round(origin[axis] + value * scale[axis], 1), text) for value, text in ticks]
        for axis, ticks in enumerate((round_ticks(low[0], high[0], least_step=1), value_ticks(every_point)))
    )
    lines = [(series, (origin + points * scale).round(1).tolist()) for series, points in drawn]
    return _Drawing(x_ticks, y_ticks, lines)
