"""dlib's shape predictor at ml-morph's default settings, given the box around the true points.

A script that needs only dlib, so that it can run in an environment of its own. It reads JSON with
"train" and "test" lists of [image, points], absent points being null, and prints the test predictions.
"""

import json
import sys
import tempfile
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement

import dlib


def _box(points: list[list[float] | None]) -> list[int]:
    xs, ys = zip(*filter(None, points), strict=True)
    return [round(min(xs)), round(min(ys)), round(max(xs)), round(max(ys))]


def main() -> None:
    task, dataset = json.load(sys.stdin), Element("dataset")
    images = SubElement(dataset, "images")
    for image, points in task["train"]:
        left, top, right, bottom = _box(points)
        sides = {"left": left, "top": top, "width": right - left + 1, "height": bottom - top + 1}
        box = SubElement(
            SubElement(images, "image", file=image), "box", {k: str(v) for k, v in sides.items()}
        )
        for index, point in enumerate(points):
            if point:
                SubElement(box, "part", name=f"{index:03}", x=str(round(point[0])), y=str(round(point[1])))
    options = dlib.shape_predictor_training_options()
    options.cascade_depth, options.oversampling_amount, options.feature_pool_size = 15, 10, 500
    with tempfile.TemporaryDirectory() as folder:
        labels, weights = (str(Path(folder) / name) for name in ("train.xml", "predictor.dat"))
        ElementTree(dataset).write(labels)
        dlib.train_shape_predictor(labels, weights, options)
        predictor = dlib.shape_predictor(weights)
    shapes = [
        predictor(dlib.load_grayscale_image(image), dlib.rectangle(*_box(points)))
        for image, points in task["test"]
    ]
    json.dump([[[part.x, part.y] for part in shape.parts()] for shape in shapes], sys.stdout)


if __name__ == "__main__":
    main()
