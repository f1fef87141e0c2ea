"""The report of a run: one HTML file with its pictures inside, and no script."""

import os
from collections import Counter
from collections.abc import Generator
from typing import Any, NamedTuple

import numpy as np

from homolog.atomic import atomic_write
from homolog.learning.folds import evenly
from homolog.learning.progress import between, yielding
from homolog.model import Model
from homolog.project import Curves, Project, Run
from homolog.reports.agreement import anova_cells, landmark_cells, main_figures
from homolog.reports.axes import Axes, round_ticks
from homolog.reports.charts import STEP, Chart, Phase, Series, charts, phases_of, titled_weights
from homolog.reports.links import pair_title
from homolog.reports.methods import methods_steps
from homolog.reports.pictures import draw_links, draw_misses
from homolog.reports.rendering import PAGES, embedded_jpeg
from homolog.reports.runs import created_text, describe_settings
from homolog.reports.scatter import ErrorScatter
from homolog.reports.scores import Tally, learned_pairs, pairs_to_judge, score_steps
from homolog.training import Report, labels_digest
from homolog.training.images import tasks_in_order
from homolog.training.placing_report import length_text
from homolog.training.runs import run_settings
from homolog.training.unseen import Unseen, errors_of, instances_to_judge, unseen_steps
from homolog.version import __version__

MOST_CASES, MOST_PICTURES, MOST_ROWS, MOST_MIX_UPS = 500, 4, 40, 12
PAGES.filters["length_in"] = length_text
PAGES.filters["titled"] = titled_weights
PAGES.filters |= {each.__name__: each for each in (anova_cells, landmark_cells, main_figures)}


class _Drawing(NamedTuple):
    """A chart in the coordinates of its SVG."""

    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    lines: list[tuple[Series, list[list[float]]]]
    phases: list[tuple[str, float, float]]  # each one's name, left and right


def report_steps(
    path: str | os.PathLike[str], project: Project, run: Run, model: Model
) -> Generator[float, None, None]:
    """Measure the run's model on the project and write the report. Yields the fraction done."""
    report = Report.from_json(run.report)
    # A video's predictions are not among its instances, so its counts would be wrong.
    methods = None if project.tracks else (yield from yielding(0.0, methods_steps(project)))
    placing = yield from between(0, 0.4, _placing_details(project, model))
    matching = (yield from between(0.4, 1, _matching_details(project, model))) if report.matching else None
    drawn = {
        task: [
            (chart, drawing)
            for chart in charts(task, report)
            if (drawing := _drawing(chart, run.curves, phases_of(report.phases.get(task, ()))))
        ]
        for task in tasks_in_order(project)
    }
    page = PAGES.get_template("report.html").render(
        run=run,
        created=created_text(run),
        version=__version__,
        report=report,
        changed=run.labels_digest != labels_digest(project),
        settings=describe_settings(run_settings(run) if run.settings else model.settings),
        charts=drawn,
        methods=methods,
        details={"placing": placing, "matching": matching},
    )
    with atomic_write(path) as file:
        file.write(page.encode(errors="replace"))
    yield 1.0


def _placing_details(project: Project, model: Model) -> Generator[None, None, dict[str, Any] | None]:
    if model.placer is None:
        return None
    names, placed = model.placer.names, []
    instances = evenly(instances_to_judge(project, names), MOST_CASES)
    for each in unseen_steps(model.placer, Unseen.in_model(model), project, instances):
        placed += [each] if each else []
        yield
    errors, pictures = errors_of(project, names, placed), []
    if not (errors.keys and errors.is_settled):
        return None
    for key, figures in list(errors.by_image().items())[: MOST_PICTURES - 1]:
        row = errors.keys.index(key)
        picture = draw_misses(key.image, errors.truth[row], errors.found[row])
        pictures.append(
            (f"{key.title}: {length_text(figures.mean, errors.unit)} on average", embedded_jpeg(picture))
        )
        yield
    scatter = ErrorScatter.of(errors)
    return {
        "errors": errors,
        "landmarks": list(errors.by_landmark().items())[:MOST_ROWS],
        "images": [(key.title, each) for key, each in errors.by_image().items()][:MOST_MIX_UPS],
        "scatter": scatter and (scatter.key, *scatter.laid_out(448, 320, 40)),
        "skeleton": project.skeleton,
        "pictures": pictures,
        "problems": [each.problem for each in placed if each.problem],
    }


def _matching_details(project: Project, model: Model) -> Generator[float, None, dict[str, Any]]:
    learned = learned_pairs(model, listed := pairs_to_judge(project))
    pairs, tally, pictures = evenly([each for each in listed if each not in learned], MOST_CASES), Tally(), []
    for done, score in enumerate(score_steps(model, project, pairs), 1):
        tally.add(score)
        yield 0.9 * done / len(pairs)
    for score in tally.worst_first()[:MOST_PICTURES]:
        caption = f"{pair_title(score.pair)}: {score.accuracy:.0f}% right"
        pictures.append((caption, embedded_jpeg(draw_links(score.found, 480))))
        yield 0.95
    attempted = (name for name in tally.names(project.names) if tally.attempts[name])
    mix_ups = Counter({cell: len(pairs) for cell, pairs in tally.cases.items() if cell[0] != cell[1]})
    return {
        "tally": tally,
        "learned": len(learned),
        "tested": all(score.pair.split == "test" for score in tally.judged),
        "keypoints": sorted(attempted, key=tally.keypoint_accuracy)[:MOST_ROWS],
        "mix_ups": mix_ups.most_common(MOST_MIX_UPS),
        "pictures": pictures,
        "problems": list(tally.problems),
    }


def _drawing(chart: Chart, curves: Curves, phases: list[Phase]) -> _Drawing | None:
    drawn = [(each, np.array(curves[each.curve], float)) for each in chart.series if curves.get(each.curve)]
    drawn = [(series, points) for series, points in drawn if np.isfinite(points).all()]
    if not drawn:
        return None
    axes = Axes.around(
        np.vstack([points for _, points in drawn]), may_be_log=chart.is_length, from_zero=chart.from_zero
    )
    phases = phases if chart.x_label == STEP else []
    if phases:  # the task's charts then share their steps
        last = max(axes.high[0], phases[-1].last)
        axes = axes._replace(
            low=np.array([-0.5, axes.low[1]]),
            high=np.array([last + 0.5, axes.high[1]]),
            x_ticks=round_ticks(0, last, 1),
        )
    scale = np.array([390, -170]) / (axes.high - axes.low)
    origin = (46, 200) - axes.low * scale
    x_ticks, y_ticks = (
        [(round(origin[axis] + value * scale[axis], 1), text) for value, text in ticks]
        for axis, ticks in enumerate((axes.x_ticks, axes.y_ticks))
    )
    lines = [(series, (origin + axes.scaled(points) * scale).round(1).tolist()) for series, points in drawn]
    bands = []
    for name, first, last in phases:
        left, right = np.clip(origin[0] + scale[0] * np.array([first - 0.5, last + 0.5]), 46, 436).round(1)
        bands.append((name, left, right))
    return _Drawing(x_ticks, y_ticks, lines, [band for band in bands if band[1] < band[2]])
