"""The stage of a run that learns to place the named keypoints on bare images."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace

from homolog.errors import ImageError, TrainingError
from homolog.learning.progress import yielding
from homolog.project import Instance, Project
from homolog.settings import Settings
from homolog.tasks.label_check import check_steps
from homolog.tasks.placing.fitting import fit_placer
from homolog.tasks.placing.placer import Placer
from homolog.tasks.placing.selection import why_not_placeable

_MOST_CHECKED = 2_000  # labels; among more, a swap does little harm and takes longer to find


@dataclass(frozen=True, eq=False)
class Placing:
    """A placer, or the reason for having none."""

    placer: Placer | None = None
    reason: str = ""
    notes: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()


def learn_placing(
    instances: Sequence[Instance], names: Sequence[str], settings: Settings
) -> Generator[float, None, Placing]:
    if not settings.place:
        return Placing(reason="It was trained for matching only. Train it again with placing on.")
    if reason := why_not_placeable(instances):
        return Placing(reason=reason)
    instances, notes = yield from _unswapped(instances)
    try:
        placer = yield from fit_placer(
            instances,
            names,
            features=settings.chosen_features(),
            seed=settings.seed,
        )
    except (ImageError, TrainingError) as error:
        return Placing(reason=str(error), skipped=(f"Placing was not learned. {error}",))
    return Placing(placer, notes=tuple(notes))


def _unswapped(instances: Sequence[Instance]) -> Generator[float, None, tuple[list[Instance], list[str]]]:
    """The run's own copy with evident swaps undone: among a few images, one swap bends the whole shape."""
    if sum(len(each.labels) for each in instances) > _MOST_CHECKED:
        return list(instances), []
    mended, notes = {each.key: each for each in instances}, []
    for finding in (yield from yielding(0.0, check_steps(Project(dict(mended))))):
        if finding.kind == "swap" and finding.pair is None:
            instance, (first, second) = mended[finding.key], finding.names
            exchanged = {first: instance.labels[second], second: instance.labels[first]}
            mended[finding.key] = replace(instance, labels={**instance.labels, **exchanged})
            notes.append(
                f"On {finding.key.title}, “{first}” and “{second}” look swapped, so placing learned them "
                "the other way round. Your labels are unchanged; Check my labels can mend them."
            )
    return list(mended.values()), notes
