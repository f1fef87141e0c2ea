"""The report of a run: one HTML file with its pictures inside, and no script."""

import base64
import io
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from html import escape

import numpy as np
from PIL import Image

from homolog.atomic import atomic_write
from homolog.model import Model
from homolog.project import Curves, Project, Run
from homolog.reports.links import pair_title
from homolog.reports.pictures import draw_links
from homolog.reports.runs import (
    CHARTS,
    Chart,
    axis_limits,
    created_text,
    describe_settings,
    round_ticks,
    value_ticks,
)
from homolog.reports.scores import PairScore, Tally, pairs_to_judge, score_steps
from homolog.tasks.matching.folds import evenly
from homolog.training import Report, labels_digest
from homolog.version import __version__

MOST_PAIRS, MOST_PICTURES, MOST_ROWS = 500, 4, 40
_STYLE = """
:root { color-scheme: light dark; --line: #8884; --muted: #7b8492; }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem; }
h1 { margin-bottom: 0; } h2 { margin-top: 2.2rem; } small, figcaption, th { color: var(--muted); }
.row { display: flex; flex-wrap: wrap; gap: 1rem 2.5rem; align-items: start; }
.figure b { display: block; font-size: 2rem; line-height: 1.2; }
.warning { border-left: 4px solid #e69f00; padding-left: .7rem; }
figure { margin: 0 0 1rem; } .row figure { width: 28rem; max-width: 100%; } img, svg { max-width: 100%; }
svg text { font-size: 12px; fill: var(--muted); } svg line { stroke: var(--line); }
table { border-collapse: collapse; } meter { width: 8rem; }
td, th { padding: .2rem 1rem .2rem 0; text-align: left; font-weight: normal; }
tr { border-bottom: 1px solid var(--line); }
"""


def report_steps(path: str | os.PathLike[str], project: Project, run: Run, model: Model) -> Iterator[float]:
    """Match the project's test pairs with the run's model and write the report. Yields the fraction done."""
    pairs, tally = evenly(pairs_to_judge(project), MOST_PAIRS), Tally()
    for done, score in enumerate(score_steps(model, project, pairs), 1):
        tally.add(score)
        yield 0.9 * done / len(pairs)
    parts = [_summary(run, changed=run.labels_digest != labels_digest(project))]
    parts += ["<h2>Settings</h2>", _table(("Setting", "Value"), describe_settings(model.settings))]
    parts += ["<h2>Curves</h2><div class=row>", *(_chart(chart, run.curves) for chart in CHARTS), "</div>"]
    if tally.judged:
        parts += [_keypoints(tally, project.names), "<h2>The hardest pairs</h2>"]
    for score in tally.worst_first()[:MOST_PICTURES]:
        parts.append(_picture(score))
        yield 0.95
    parts += [_paragraph(f"Left out: {problem}", "warning") for problem in tally.problems]
    head = f"<meta charset=utf-8><meta name=viewport content='width=device-width'><style>{_STYLE}</style>"
    page = f"<!doctype html><html lang=en><head>{head}<title>{escape(run.title)}</title></head><body>\n"
    with atomic_write(path) as file:
        file.write((page + "\n".join(parts) + "\n</body></html>\n").encode(errors="replace"))
    yield 1.0


def _summary(run: Run, changed: bool) -> str:
    report = Report.from_json(run.report)
    figures = (("Test", report.test), ("Train", report.train), ("Untrained", report.baseline))
    warnings = ["The labels have changed since this run."] * changed + [
        f"Skipped: {s}" for s in report.skipped
    ]
    return "\n".join(
        [
            f"<h1>{escape(run.title)}</h1><small>{escape(created_text(run))} · Homolog {__version__}</small>",
            _paragraph(report.verdict),
            "<div class=row>",
            *(
                f"<div class=figure><b>{value:.1f}%</b>{name}</div>"
                for name, value in figures
                if value is not None
            ),
            "</div>",
            *(_paragraph(text) for text in (report.judged_on, *report.notes, report.bound) if text),
            *(_paragraph(text, "warning") for text in warnings),
        ]
    )


def _keypoints(tally: Tally, landmarks: Sequence[str]) -> str:
    names = sorted(
        (name for name in tally.names(landmarks) if tally.attempts[name]), key=tally.keypoint_accuracy
    )
    accuracies = [
        (name, tally.keypoint_accuracy(name), str(tally.attempts[name])) for name in names[:MOST_ROWS]
    ]
    mix_ups = Counter({cell: len(pairs) for cell, pairs in tally.cases.items() if cell[0] != cell[1]})
    mistakes = [
        (name, "(nothing)" if to is None else to, str(n)) for (name, to), n in mix_ups.most_common(12)
    ]
    tested = all(score.pair.split == "test" for score in tally.judged)
    source = "marked for testing" if tested else "that may have been trained on, which flatters the model"
    return "\n".join(
        [
            "<h2>Keypoints, worst first</h2>",
            _paragraph(f"{tally.accuracy:.1f}% of links are right on {len(tally.judged)} pairs {source}."),
            "<div class=row>",
            _table(("Keypoint", "Right", "Cases"), accuracies),
            _table(("Keypoint", "Wrongly linked to", "Cases"), mistakes) if mistakes else "",
            "</div>",
        ]
    )


def _picture(score: PairScore) -> str:
    buffer = io.BytesIO()
    Image.fromarray(draw_links(score.found, 480)).save(buffer, "JPEG", quality=88, subsampling=0)
    caption = escape(f"{pair_title(score.pair)}: {score.accuracy:.0f}% right")
    source = "data:image/jpeg;base64," + base64.b64encode(buffer.getvalue()).decode()
    return f'<figure><img alt="{caption}" src="{source}"><figcaption>{caption}</figcaption></figure>'


def _chart(chart: Chart, curves: Curves) -> str:
    drawn = [
        (series, np.array(curves[series.curve], float)) for series in chart.series if curves.get(series.curve)
    ]
    drawn = [(series, points) for series, points in drawn if np.isfinite(points).all()]
    if not drawn:
        return ""
    every_point = np.vstack([points for _, points in drawn])
    low, high = axis_limits(every_point)
    scale = np.array([390, -170]) / (high - low)
    origin = (46, 200) - low * scale
    shapes = [f"<text x=240 y=236 text-anchor=middle>{chart.x_label}</text>"]
    for value, text in round_ticks(low[0], high[0], least_step=1):
        shapes.append(f"<text x={origin[0] + value * scale[0]:.1f} y=217 text-anchor=middle>{text}</text>")
    for value, text in value_ticks(every_point):
        y = origin[1] + value * scale[1]
        shapes.append(
            f"<line x1=46 x2=436 y1={y:.1f} y2={y:.1f} />"
            f"<text x=40 y={y + 4:.1f} text-anchor=end>{text}</text>"
        )
    for index, ((series, points), dashes) in enumerate(zip(drawn, ("none", "8 3", "2 3"), strict=False)):
        pen = f"fill=none stroke={series.colour} stroke-width=2 stroke-dasharray='{dashes}'"
        route = origin + points * scale
        shapes.append(f"<polyline {pen} points='{' '.join(f'{x:.1f},{y:.1f}' for x, y in route)}' />")
        shapes.append(f"<circle cx={route[-1, 0]:.1f} cy={route[-1, 1]:.1f} r=3 fill={series.colour} />")
        left = 46 + 90 * index
        shapes.append(f"<path {pen} d='M{left} 12h20' /><text x={left + 25} y=16>{series.name}</text>")
    drawing = f"<svg viewBox='0 0 448 240' role=img aria-label='{chart.title}'>{''.join(shapes)}</svg>"
    return f"<figure><b>{chart.title}</b>{drawing}<figcaption>{chart.explanation}</figcaption></figure>"


def _table(header: Sequence[str], rows: Iterable[Sequence[str | float]]) -> str:
    lines = ["".join(f"<th>{name}</th>" for name in header)]
    lines += ["".join(f"<td>{_cell(value)}</td>" for value in row) for row in rows]
    return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"


def _cell(value: str | float) -> str:
    """Text as it is; a number as a percentage with its bar."""
    return (
        escape(value) if isinstance(value, str) else f"<meter max=100 value={value:.1f}></meter> {value:.0f}%"
    )


def _paragraph(text: str, kind: str = "plain") -> str:
    return f"<p class={kind}>{escape(text)}</p>"
