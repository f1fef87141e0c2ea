"""The last stage of a run: learning to place the named keypoints on bare images."""

from collections.abc import Generator, Sequence
from dataclasses import replace

from homolog.errors import ImageError, TrainingError
from homolog.project import Instance, Project
from homolog.structured.steps import finish
from homolog.tasks.label_check import check_steps
from homolog.tasks.placing import fit_placer, why_not_placeable
from homolog.training.records import Recorder

_MOST_CHECKED = 2_000  # labels; among more, a swap does little harm and takes longer to find


def add_placer(
    instances: Sequence[Instance], names: Sequence[str], recorder: Recorder
) -> Generator[float, None, None]:
    """Publish the latest model again, with a placer or with the reason for having none."""
    model, report = recorder.latest.model, recorder.latest.report
    assert model is not None and report is not None
    settings, placer = model.settings, None
    reason: str | None = "It was trained for matching only. Train it again with placing on."
    if settings.place and (reason := why_not_placeable(instances)) is None:
        instances, notes = _unswapped(instances)
        try:
            placer = yield from fit_placer(
                instances,
                names,
                features=settings.features,
                features_folder=settings.features_folder,
                seed=settings.seed,
            )
            report = replace(report, notes=(*report.notes, *notes))
        except (ImageError, TrainingError) as error:
            reason = str(error)
            report = replace(report, skipped=(*report.skipped, f"Placing was not learned. {reason}"))
    recorder.publish(replace(model, placer=placer, why_no_placer=reason or ""), report)


def _unswapped(instances: Sequence[Instance]) -> tuple[list[Instance], list[str]]:
    """The run's own copy with evident swaps undone: among a few images, one swap bends the whole shape."""
    if sum(len(each.labels) for each in instances) > _MOST_CHECKED:
        return list(instances), []
    mended, notes = {each.key: each for each in instances}, []
    for finding in finish(check_steps(Project(dict(mended)))):
        if finding.kind == "swap" and finding.pair is None:
            instance, (first, second) = mended[finding.key], finding.names
            exchanged = {first: instance.labels[second], second: instance.labels[first]}
            mended[finding.key] = replace(instance, labels={**instance.labels, **exchanged})
            notes.append(
                f"On {finding.key.title}, “{first}” and “{second}” look swapped, so placing learned them "
                "the other way round. Your labels are unchanged; Check my labels can mend them."
            )
    return list(mended.values()), notes
