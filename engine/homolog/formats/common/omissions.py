"""What a format has no room for in a given project."""

from collections import Counter
from collections.abc import Generator
from dataclasses import dataclass, field

from homolog.formats.common.interface import Format, Holds
from homolog.formats.common.output import numbered, pairs_to_write
from homolog.formats.common.pixels import HEIGHT_NOTE
from homolog.formats.common.poses import tracked_frames
from homolog.project import InstanceKey, Project, file_of

# Kept only so that a format can be written back as it came: not worth a mention.
_BOOKKEEPING = (
    HEIGHT_NOTE,
    "TPS record without an image",
    "COCO keypoint list",
    "COCO category id",
    "COCO extent of the points",
)


@dataclass
class Inventory:
    """Counts over a project's instances, taken once for all formats."""

    project: Project
    labels: int = 0
    occluded: int = 0
    with_confidence: int = 0
    tie_points: int = 0
    empty: int = 0
    unpaired: int = 0  # labels on instances that are in no pair
    unlinked: int = 0  # labels that are in no link
    used_names: set[str] = field(default_factory=set)
    notes: Counter[str] = field(default_factory=Counter)


def take_inventory(project: Project) -> Generator[None, None, Inventory]:
    found, landmarks = Inventory(project), set(project.names)
    found.used_names.update(name for tracks in project.tracks.values() for name in tracks.names)
    linked: dict[InstanceKey, set[str]] = {}
    for pair in pairs_to_write(project):
        links = project.links(pair)
        for key in (pair.a, pair.b):
            linked.setdefault(key, set()).update(links)
        yield
    for key, instance in project.instances.items():
        labels = instance.labels
        found.labels += len(labels)
        found.occluded += sum(not point.visible for point in labels.values())
        found.with_confidence += sum(
            point.confidence is not None or point.is_prediction for point in labels.values()
        )
        found.tie_points += len(labels.keys() - landmarks)
        found.empty += not instance.is_labelled and file_of(key.image) not in project.tracks
        found.unpaired += 0 if key in linked else len(labels)
        found.unlinked += len(labels) - len(linked.get(key, ()))
        found.used_names.update(labels)
        found.notes.update(instance.notes.keys())
        yield
    return found


def left_out(found: Inventory, format: Format) -> list[str]:
    """A line for each kind of thing that writing in this format would lose."""
    project = found.project
    if format.key in ("pairs", "curves"):
        return [f"Keypoints (a label file holds them): {found.labels:,}"] if found.labels else []
    counts = _without_room(found, format) | {
        "Keypoint colours": len(project.colours),
        "Training runs": len(project.runs),
        "Replicates that are not in use": sum(len(each.replicates) for each in project.instances.values()),
        "Annotations": sum(len(each.annotations) for each in project.instances.values()),
    }
    lines = [f"{what}: {count:,}" for what, count in counts.items() if count]
    prefix = format.note_prefix or "\0"
    if notes := [note for note in found.notes if not note.startswith(prefix) and note not in _BOOKKEEPING]:
        lines.append(f"Details from the imported files: {', '.join(notes)}")
    return lines


def _without_room(found: Inventory, format: Format) -> dict[str, int]:
    project = found.project
    keys = list(project.instances)
    renamed = sum(key.name != name for key, name in zip(keys, numbered([k.image for k in keys]), strict=True))
    is_hugin = format.key == "hugin"
    kept_by_number = not is_hugin and all(name == str(n) for n, name in enumerate(project.names, 1))
    occlusion = (
        "Occluded keypoints"
        if format.key.startswith(("deeplabcut", "sleap"))
        else "Marks of occlusion (positions stay)"
    )
    at_risk = {
        Holds.NAMES: (
            "Keypoint names" if is_hugin else "Keypoint names (their order stays)",
            0 if kept_by_number else len(project.names),
        ),
        Holds.UNUSED_NAMES: ("Names not yet placed anywhere", len(set(project.names) - found.used_names)),
        Holds.TIE_POINTS: ("Tie points", found.tie_points if project.names else 0),
        Holds.INSTANCE_NAMES: ("Names of instances", renamed),
        Holds.EMPTY_INSTANCES: ("Images or instances with no labels", found.empty),
        Holds.OCCLUSION: (occlusion, found.occluded),
        Holds.CONFIDENCE: ("Confidence values", found.with_confidence),
        Holds.SKELETON: ("Skeleton edges", len(project.skeleton)),
        Holds.TRACKS: ("Frames with predictions", tracked_frames(project)),
        Holds.CURVES: (
            "Curves (a curves CSV holds them)",
            sum(len(instance.curves) for instance in project.instances.values()),
        ),
        Holds.SPECIMENS: (
            "Specimens' IDs and columns (CSV, TPS and MorphoJ hold them)",
            sum(bool(each.specimen.id or each.specimen.columns) for each in project.instances.values()),
        ),
        Holds.SCALE: ("Scales of images", len(project.scales)),
        Holds.PAIRS: ("Pairs (a pairs CSV holds them)", len(project.pairs)),
    }
    counts = dict(loss for part, loss in at_risk.items() if part not in format.holds)
    if Holds.PAIRS in format.holds:
        counts["Marks of test or unfinished pairs"] = sum(
            p.split == "test" or p.unfinished for p in project.pairs
        )
        counts["Keypoints in no link" if is_hugin else "Keypoints of unpaired images"] = (
            found.unlinked if is_hugin else found.unpaired
        )
    return counts
