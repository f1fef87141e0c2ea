"""The report of an aligned series, as a table and as a page with each image over the reference."""

from collections.abc import Generator
from pathlib import Path

import numpy as np

from homolog.atomic import atomic_write
from homolog.formats.spreadsheet import write_csv
from homolog.geometry.warp import Window
from homolog.images.pyramid import Pyramid
from homolog.images.source import open_image
from homolog.reports.overlay import compose
from homolog.reports.rendering import PAGES, embedded_jpeg
from homolog.reports.series import AlignedSeries
from homolog.version import __version__

_SIDE, _SQUARES, _MOST_PICTURES = 560, 8, 60


def report_steps(folder: Path, series: AlignedSeries) -> Generator[float, None, None]:
    rows: list[list[object]] = [
        [
            "number",
            "image",
            "quality",
            "residual",
            "unit",
            "confidence",
            "tie_points",
            "through",
            "channel",
            "remark",
        ]
    ]
    for place, quality, residual, remark in series.standings:
        route = series.routes.get(place)
        hops, sure = (route.hops, route.confidence) if route else ((), None)
        rows.append(
            [
                *(place + 1, series.images[place], quality, residual and float(f"{residual:.4g}")),
                *(series.scale.unit, sure and round(sure, 2), hops[0].links if hops else None),
                *(
                    " ".join(str(hop.fixed + 1) for hop in hops[:-1]),
                    hops[0].channel if hops else None,
                    remark,
                ),
            ]
        )
    write_csv(folder / "report.csv", rows)
    reference = Pyramid(open_image(series.images[series.reference]))
    window = Window.around(np.zeros(2), reference.extent - 1, max(reference.size / _SIDE, 1))
    fixed = reference.warp(window.matrix, window.shape[::-1], np.floor(np.log2(window.spacing)))
    shown = [each for each in series.standings if each.quality in ("check", "good")][:_MOST_PICTURES]
    pictures = []
    for done, standing in enumerate(shown):
        yield done / len(shown)
        moving, lookup = (
            Pyramid(open_image(series.images[standing.place])),
            series.routes[standing.place].lookup,
        )
        picture = compose(moving, fixed, lookup, window, "checkerboard", 1, reference.size / _SQUARES)
        pictures.append((standing, embedded_jpeg(picture)))
    page = PAGES.get_template("series.html").render(series=series, pictures=pictures, version=__version__)
    with atomic_write(folder / "report.html") as file:
        file.write(page.encode(errors="replace"))
