"""From a tool's coordinates to Homolog's pixels, and back.

Reading goes through the `FileAxes` of the file on each image, and then turns the point with its image.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from homolog.formats.common.axes import IDENTITY, FileAxes, imagej_properties
from homolog.formats.common.findings import Findings, FoundInstance, header_if_readable
from homolog.formats.common.options import MissingOption
from homolog.formats.common.output import shifted
from homolog.images.calibration import read_calibration, unit_symbol
from homolog.images.decoders import Header
from homolog.project import Curve, Keypoint, Project, Scale, file_of, image_title
from homolog.project.measures import METRES

Move = Callable[[float, float], tuple[float, float]]

HEIGHT_NOTE = "TPS image height"  # what y was counted from, to write it back without the image
_PLACEHOLDERS = {(-1, -1), (-999, -999), (-9999, -9999)}


def to_pixels(found: Findings) -> Iterator[None]:
    """Convert all that was found, in place. Each image's size and scale are noted on the way."""
    on_file: dict[str, list[FoundInstance]] = {}
    for draft in found.drafts.values():
        on_file.setdefault(file_of(draft.key.image), []).append(draft)
    for drafts in on_file.values():
        _drop_placeholders(drafts, found)
        found.header(drafts[0].key.image)
        yield
    y_up = found.options.y_up or found.convention.y == "up"
    heights = _heights(on_file, found) if y_up else {}
    for file, drafts in on_file.items():
        header = found.header(drafts[0].key.image)
        axes = _axes(file, drafts, header, heights.get(file), found)
        turned = header if header and _is_stored(file, header, drafts, found) else None
        if axes != IDENTITY or turned:
            _move(drafts, partial(_converted, axes, turned))
        for draft in drafts if file in heights and header is None else ():
            draft.notes[HEIGHT_NOTE] = str(heights[file])
        if turned and found.sizes.get(file) == (turned.width, turned.height):
            del found.sizes[file]
        if header:
            found.sizes.setdefault(file, header.size)
        yield


def uncropped(points: Mapping[str, Keypoint], crop: FileAxes) -> Mapping[str, Keypoint]:
    """For readers whose crop belongs to a part of a file, or whose points go straight into tracks."""
    return points if crop == IDENTITY else _moved_points(points, crop.to_pixels)


def likeliest(choices: Sequence[FileAxes], drafts: Sequence[FoundInstance], header: Header) -> FileAxes:
    """The first of those that put the most points on the image."""

    def inside(axes: FileAxes) -> int:
        points = (axes.to_pixels(*point[:2]) for draft in drafts for point in draft.labels.values())
        return sum(-1 <= x <= header.width and -1 <= y <= header.height for x, y in points)

    return max(choices, key=inside)


def as_stored(project: Project) -> Project:
    """The project for a tool that ignores orientation tags: positions and sizes in the pixels as stored."""
    headers = {file: header_if_readable(file) for file in project.files()}
    turned = {file: header for file, header in headers.items() if header and header.orientation != 1}
    instances = dict(project.instances)
    for key, each in project.instances.items():
        if header := turned.get(key.image):
            move = partial(_stored, header)
            labels, suggestions = _moved_points(each.labels, move), _moved_points(each.suggestions, move)
            curves, suggested = _moved_curves(each.curves, move), _moved_curves(each.suggested_curves, move)
            instances[key] = replace(
                each, labels=labels, suggestions=suggestions, curves=curves, suggested_curves=suggested
            )
    sizes = {file: (header.width, header.height) for file, header in turned.items()}
    return replace(project, instances=instances, sizes={**project.sizes, **sizes})


def _stored(header: Header, x: float, y: float) -> tuple[float, float]:
    x, y = header.stored(x, y)
    return shifted(x), shifted(y)


def _converted(axes: FileAxes, turned: Header | None, x: float, y: float) -> tuple[float, float]:
    x, y = axes.to_pixels(x, y)
    x, y = turned.upright(x, y) if turned else (x, y)
    return shifted(x), shifted(y)


def _move(drafts: list[FoundInstance], move: Move) -> None:
    for draft in drafts:
        draft.labels = _moved_points(draft.labels, move)
        draft.suggestions = _moved_points(draft.suggestions, move)
        draft.curves = _moved_curves(draft.curves, move)


def _moved_points(points: Mapping[str, Keypoint], move: Move) -> dict[str, Keypoint]:
    return {name: Keypoint._make(move(point.x, point.y) + point[2:]) for name, point in points.items()}


def _moved_curves(curves: Mapping[str, Curve], move: Move) -> dict[str, Curve]:
    return {name: replace(c, points=tuple(move(*xy) for xy in c.points)) for name, c in curves.items()}


def placeholders_among(points: Mapping[str, Keypoint]) -> list[str]:
    """The names of those that stand for absent points, in a format that has placeholders."""
    zeros = [name for name, point in points.items() if point[:2] == (0, 0)]
    return [name for name, point in points.items() if point[:2] in _PLACEHOLDERS] + zeros * (len(zeros) > 1)


def _drop_placeholders(drafts: list[FoundInstance], found: Findings) -> None:
    emptied = []
    for draft in (each for each in drafts if each.convention.placeholders):
        absent = placeholders_among(draft.labels)
        zeros = [name for name, point in draft.labels.items() if point[:2] == (0, 0)]
        if any(name not in zeros for name in absent):
            found.remark("Instances with points at -1 or -999, which are taken as absent", draft.key.title)
        if len(zeros) > 1:
            found.remark("Instances with several points at 0, 0, which are taken as absent", draft.key.title)
        elif zeros:
            found.remark("Points at 0, 0, kept though some tools write that for absent", draft.key.title)
        for name in absent:
            del draft.labels[name]
        if absent and not (draft.labels or draft.curves or found.pairs):
            emptied.append(draft)
    labelled = {draft.key.image for draft in drafts if draft.labels} if emptied else ()
    for draft in emptied:
        if draft.key.image in labelled:  # an animal that was not found is no instance
            del found.drafts[draft.key]


def _ignores_tag(drafts: list[FoundInstance], found: Findings) -> bool:
    return found.options.ignore_orientation or drafts[0].convention.orientation_tag == "ignored"


def _is_stored(file: str, header: Header, drafts: list[FoundInstance], found: Findings) -> bool:
    """Whether the points refer to the pixels as stored, where the image is shown turned."""
    if header.orientation == 1 or not any(d.labels or d.curves or d.suggestions for d in drafts):
        return False
    stored, stated = (header.width, header.height), found.sizes.get(file)
    if stored != header.size and stated in (stored, header.size) and not found.options.ignore_orientation:
        is_stored = stated == stored
    elif (
        not (is_stored := _ignores_tag(drafts, found))
        and drafts[0].convention.orientation_tag == "unsaid"
        and _fit(drafts, stored)
    ):
        text = "Photos with an orientation tag, whose points are out of place if their tool ignored the tag"
        found.alarm(text, "ignore_orientation", image_title(file))
    if is_stored:
        found.remark("Photos with an orientation tag, whose points were turned with them", image_title(file))
    return is_stored


def _fit(drafts: list[FoundInstance], size: tuple[int, int]) -> bool:
    return all(
        point.x <= size[0] and point.y <= size[1] for draft in drafts for point in draft.labels.values()
    )


def _heights(on_file: dict[str, list[FoundInstance]], found: Findings) -> dict[str, int]:
    heights = {file: size[1] for file, size in found.sizes.items()}
    for file, drafts in on_file.items():
        if header := found.header(drafts[0].key.image):
            heights.setdefault(file, header.height if _ignores_tag(drafts, found) else header.size[1])
    unknown = [file for file, drafts in on_file.items() if file not in heights]
    usual = set(heights.values())
    assumed = found.options.image_height or (usual.pop() if len(usual) == 1 else None)
    if unknown and assumed is None:
        text = (
            f"y counts up from the bottom, so each image's height is needed, but {len(unknown):,} of "
            f"{len(on_file):,} images cannot be read, such as {image_title(unknown[0])}. "
            "Which folder holds them, or how many pixels high are they?"
        )
        raise MissingOption(found.source.path, text, "images_folder", "image_height")
    for file in unknown:
        heights[file] = assumed or 0
        if not found.options.image_height:
            found.assumed.add("image_height")
        found.remark(f"Images not at hand, taken to be {assumed} pixels high", image_title(file))
    return heights


def _axes(
    file: str, drafts: list[FoundInstance], header: Header | None, up_from: int | None, found: Findings
) -> FileAxes:
    """`up_from` is the image's height, if y counts up."""
    options, units = found.options, drafts[0].convention.units
    calibration = read_calibration(file) if header else None
    if calibration and calibration.scale:
        found.scales.setdefault(file, calibration.scale)
    if units == "pixels":
        axes = found.axes.get(file, IDENTITY)
    elif options.pixel_size is not None:
        size, unit = options.pixel_sizes[0], unit_symbol(options.unit or found.unit)
        if size != 1 or unit:
            found.scales[file] = Scale(size, unit)
        axes = FileAxes(size, size)
    elif found.unit:
        if not (calibration and calibration.is_measured and calibration.unit in METRES):
            text = f"The coordinates are in {found.unit}, not in pixels. How many {found.unit} is one pixel?"
            raise MissingOption(found.source.path, text, "pixel_size", unit=found.unit)
        factor = METRES[calibration.unit] / METRES[found.unit]
        axes = FileAxes(calibration.width * factor, calibration.height * factor)
    elif units == "calibrated" and header:
        return _as_imagej_measures(file, drafts, header, found)
    else:
        axes = IDENTITY
    if up_from is None:
        return axes
    bottom = up_from - 1 if units == "calibrated" else up_from  # ImageJ counts from the last row
    return axes._replace(height=-axes.height, top=bottom - axes.top)


def _as_imagej_measures(file: str, drafts: list[FoundInstance], header: Header, found: Findings) -> FileAxes:
    stated, y_up = imagej_properties(file), found.options.y_up
    measured = stated._replace(inverts_y=stated.inverts_y or y_up).measuring(header.height)
    plain = FileAxes(1, -1, 0, header.height - 1) if y_up else IDENTITY
    if measured == plain:
        return plain
    if likeliest([measured, plain], drafts, header) == plain:
        text = "Calibrated images whose coordinates only fit them as pixels, and are taken so"
        found.doubt(text, "pixel_size", image_title(file))
        return plain
    ways = [f"in {stated.unit or 'their own unit'}"] if stated[:2] != (1, 1) else []
    ways += ["from their origin"] * any(stated.origin) + ["with y inverted"] * stated.inverts_y
    text = f"Calibrated images, whose coordinates are taken to be {', '.join(ways)} as ImageJ measures"
    found.doubt(text, "pixel_size", image_title(file))
    return measured
