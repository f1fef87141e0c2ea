"""Label Studio's JSON and JSON-MIN exports: points as percentages of the image's size, from its corner."""

import os
import re
from base64 import urlsafe_b64decode
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from homolog.formats.common.findings import Findings
from homolog.formats.common.interface import Format, Holds
from homolog.formats.common.naming import unused
from homolog.formats.common.options import Convention
from homolog.formats.common.output import numbered
from homolog.formats.common.provenance import with_provenance
from homolog.formats.pose.datasets import CORNER
from homolog.formats.text import json_values as values
from homolog.formats.text.source import Source
from homolog.images.listing import is_image_name
from homolog.project import Keypoint

_UPLOAD_HASH = re.compile(r"^[0-9a-f]{8}-")
_ORIGINS = {"prediction": "accepted", "prediction-changed": "corrected"}
_IN_QUERY = re.compile(r"[?&](d|filepath|fileuri)=([^&]*)")
_Record = dict[str, Any]


def _tasks(source: Source) -> list[Any]:
    return source.document if isinstance(source.document, list) else [source.document]


def _recognises(source: Source) -> bool:
    first = next(iter(_tasks(source)), None)
    return isinstance(first, dict) and ({"data", "annotations"} <= first.keys() or "annotation_id" in first)


def _read(source: Source, found: Findings) -> Iterator[None]:
    tasks, written = _tasks(source), []
    for number, task in enumerate(tasks, 1):
        with values.reading(source, f"task {number}"):
            written.append(_image_path(task))
    written = _without_hosts(written)
    images = yield from found.locate(written, loosely=True)
    # An upload's name gains a hash in front, which the user's own copy does not have.
    bare = {path: _UPLOAD_HASH.sub("", path) for path in written if not os.path.isfile(images[path])}
    originals = yield from found.locate(bare.values(), loosely=True)
    if len(set(bare.values())) == len(bare):
        images |= {path: originals[name] for path, name in bare.items()}
    for number, (task, path) in enumerate(zip(tasks, written, strict=True), 1):
        with values.reading(source, f"task {number}"):
            _read_task(task, images[path], found, f"task {number}")
        yield


def _image_path(task: object) -> str:
    """The image's key is whatever the project's template calls it."""
    data = task.get("data", task) if isinstance(task, dict) else None
    for value in data.values() if isinstance(data, dict) else ():
        if isinstance(value, str) and is_image_name(path := _address(value)):
            return path.rpartition("/")[2] if "/upload/" in f"/{path}" and "://" not in path else path
    raise ValueError("no image is named in its data. Export a project of images.")


def _address(value: str) -> str:
    """Label Studio serves a stored file under a link of its own, with the true address in the query."""
    query = _IN_QUERY.search(value)
    address = unquote(query[2] if query else value.partition("?")[0])
    if query and query[1] == "fileuri":
        with suppress(ValueError):  # older versions leave it plain
            return address if "://" in address else urlsafe_b64decode(address + "==").decode()
    return address


def _without_hosts(addresses: list[str]) -> list[str]:
    """Nothing is fetched. A remote image goes by its name, with its folders only if another has that name."""
    names = Counter(address.rpartition("/")[2] for address in set(addresses))

    def local(address: str) -> str:
        name = address.rpartition("/")[2]
        return name if names[name] == 1 else address.partition("://")[2]

    return [local(address) if "://" in address else address for address in addresses]


def _results(task: _Record, found: Findings, where: str) -> tuple[list[Any], object]:
    """With the number of the annotator."""
    if "data" not in task:  # JSON-MIN has each tool's values under the tool's name
        lists = (value for value in task.values() if isinstance(value, list))
        results = [each | {"value": each} for own in lists for each in own if isinstance(each, dict)]
        return results, task.get("annotator")
    annotations = values.items(task, "annotations", optional=True)
    done = [each for each in annotations if not (isinstance(each, dict) and each.get("was_cancelled"))]
    if done[1:]:
        found.remark("Tasks with several annotations, of which the first is read", where)
    if not done:
        return [], None
    results, annotator = values.items(done[0], "result"), done[0].get("completed_by")
    return results, annotator.get("id") if isinstance(annotator, dict) else annotator


def _read_task(task: _Record, image: str, found: Findings, where: str) -> None:
    found.instance(image)
    by_parent: dict[str, list[_Record]] = {}
    everything, annotator = _results(task, found, where)
    observer = f"Annotator {annotator}" if isinstance(annotator, int) else ""
    for result in everything:
        value = result.get("value") if isinstance(result, dict) else None
        if isinstance(value, dict) and "height" not in value and {"x", "y"} <= value.keys():
            by_parent.setdefault(str(result.get("parentid")), []).append(result)
        elif value:
            found.remark("Shapes skipped for not being points", where)
    for results, instance in zip(by_parent.values(), numbered([image] * len(by_parent)), strict=True):
        draft = found.instance(image, instance)
        # With separate tools for points and labels, one point is two results with one id.
        for result in {str(each.get("id", id(each))): each for each in results}.values():
            size = values.size(result, "original_width", "original_height")
            if size is None:
                raise ValueError("“original_width” and “original_height” are missing. Export the file again.")
            found.sizes[image], value = size, result["value"]
            x, y = values.position(value["x"], value["y"])
            labels = values.items(
                value, "keypointlabels" if "keypointlabels" in value else "labels", optional=True
            )
            name = values.text(labels[0]) if labels else str(len(draft.labels) + 1)
            if name in draft.labels:
                found.remark("Points renamed, as another in their group has the same label", where)
            point = Keypoint(round(x * size[0] / 100 - CORNER, 6), round(y * size[1] / 100 - CORNER, 6))
            point = with_provenance(point, _ORIGINS.get(str(result.get("origin"))), observer)
            found.add(draft, unused(name, draft.labels), point, where)


FORMAT = Format(
    key="label-studio",
    title="Label Studio",
    suffix=".json",
    description="The JSON or JSON-MIN export of a keypoint project.",
    holds=Holds.NAMES,
    recognises=_recognises,
    read=_read,
    convention=Convention(orientation_tag="obeyed"),
    kinds=("json",),
)
