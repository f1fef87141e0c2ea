"""Fitting a placer to labelled instances."""

import cmath
from collections import Counter
from collections.abc import Generator, Iterable, Sequence

import numpy as np

from homolog.errors import TrainingError
from homolog.project import Instance
from homolog.tasks.placing import views
from homolog.tasks.placing.detector import Budget, Example, fit_detector
from homolog.tasks.placing.finder import Finder
from homolog.tasks.placing.placer import Placer
from homolog.tasks.placing.poses import Pose, PoseRange, align
from homolog.tasks.placing.shape import ShapePrior
from homolog.vision.dense import Pyramid
from homolog.vision.images import image_size, load_image

BUDGETS = {
    "search": Budget(0.8, 8000, 400),
    "parts": Budget(1.0, 16000, 1000),
    "overview": Budget(0.8, 8000, 600),
    "tokens": Budget(0.7, 12000, 1000),
}
VIEWS = 60
TURN, ZOOM = 0.12, 0.08
MARGIN = 0.15
TOKEN_VIEWS = 2


def why_not_placeable(instances: Iterable[Instance]) -> str | None:
    counts = Counter(
        name for instance in instances for name, point in instance.labels.items() if point.visible
    )
    if not counts or max(counts.values()) < 2:
        return "No keypoint name is labelled on two images. Label the same named keypoints on at least two."
    return None


def fit_placer(
    instances: Sequence[Instance],
    names: Sequence[str],
    *,
    features: str = "sift",
    features_folder: str | None = None,
    seed: int = 0,
) -> Generator[float, None, Placer]:
    if reason := why_not_placeable(instances):
        raise TrainingError(reason)
    counts = Counter(
        name for instance in instances for name, point in instance.labels.items() if point.visible
    )
    names = [name for name in dict.fromkeys([*names, *counts]) if counts[name] >= 2]
    instances = [i for i in instances if not i.labels.keys().isdisjoint(names)][:40]
    shapes = np.array(
        [[complex(*i.labels[n][:2]) if n in i.labels else np.nan for n in names] for i in instances]
    )
    sizes = [image_size(i.image) for i in instances]
    mean, poses = align(shapes, float(np.median(sizes)))
    aligned = np.array([p.to_object(s) for p, s in zip(poses, shapes, strict=True)])
    frame = np.array(
        [
            np.nanmin(aligned.real) - MARGIN,
            np.nanmin(aligned.imag) - MARGIN,
            np.nanmax(aligned.real) + MARGIN,
            np.nanmax(aligned.imag) + MARGIN,
        ]
    )
    frame = np.round(frame * 8) / 8
    network = views.Network(features_folder) if features == "dinov2" else None
    seen = PoseRange.of(poses, sizes)
    rng = np.random.default_rng(seed)
    examples: dict[str, list[Example]] = {}
    for index, (instance, shape, pose) in enumerate(zip(instances, shapes, poses, strict=True)):
        image = Pyramid(load_image(instance.image))
        box = views.image_box(image)
        import zlib

        jitter = np.random.default_rng(zlib.crc32(instance.points().tobytes()))
        for view in range(max(2, min(8, VIEWS // len(instances)))):
            a, b, c, d = jitter.uniform(-1, 1, 4)
            base = pose.rounded()
            moved = (
                Pose(
                    base.centre + base.turn * complex(c, d) / 32,
                    base.turn * cmath.exp(complex(ZOOM * a, TURN * b)),
                )
                if view
                else base
            )
            far = moved._replace(turn=base.turn * (moved.turn / base.turn) ** 1.4)
            fields = {
                "parts": views.part_field(image, moved, frame),
                "search": views.search_field(
                    image, far.grid(frame + np.array([-1, -1, 1, 1]) * 0.4, views.SEARCH_CELLS)
                ),
            }
            if network and view < TOKEN_VIEWS:
                fields["tokens"] = network.parts(image, moved, frame)
                if view == 0 or len(seen.angles()) > 8:
                    fields["overview"] = network.overview(
                        image, box, abs(base.turn), view * np.pi / 2 * (1 + jitter.integers(3))
                    )
            for key, field in fields.items():
                examples.setdefault(key, []).append(
                    Example(field, views.usable_cells(field.grid, box), field.grid.locate(shape), index % 4)
                )
            yield 0.5 * index / len(instances)
    detectors = {}
    for key in examples:
        steps = fit_detector(examples[key], BUDGETS[key], rng)
        while True:
            try:
                next(steps)
            except StopIteration as end:
                detectors[key] = end.value[0]
                break
            yield 0.5 + 0.5 * len(detectors) / len(examples)
    return Placer(tuple(names), Finder(ShapePrior(mean, aligned - mean), seen, frame, detectors, network))
