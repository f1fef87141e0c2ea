"""Bringing a model's landmarks up to the labels, much sooner than by a run."""

from collections.abc import Generator, Sequence
from dataclasses import replace

from homolog.errors import TrainingError
from homolog.learning.progress import yielding
from homolog.model import Model
from homolog.project import Instance, Project, Tolerance
from homolog.project.doubt import is_doubtful
from homolog.project.renamings import Renaming, names_after
from homolog.project.rewriting import changed, without
from homolog.project.suggestions import open_suggestions
from homolog.project.teaching import teaching_part, withheld_images
from homolog.structured.losses import TableLoss
from homolog.tasks.placing import update_placer
from homolog.tasks.tracking import taught_by_false_tracks
from homolog.training.images import split_instances
from homolog.training.unseen import Unseen, fingerprint


def update_steps(model: Model, project: Project) -> Generator[float, None, Model]:
    """Refit the placer to the labels. Nothing is measured, so the report says whose its figures are."""
    if has_seen_withheld(model, project):
        raise TrainingError("The model has learned from specimens that are now left out. Train it again.")
    examples = list(map(_completed, split_instances(project)[0]))
    placer = yield from update_placer(model.required_placer(), examples)
    placer = yield from yielding(1.0, taught_by_false_tracks(replace(placer, veto=None), project))
    before = Unseen.in_model(model)
    in_run = model.report.get("updated", {}).get("examples_in_run", len(before.taught))
    report = {
        **model.report,
        "updated": {"examples_in_run": in_run, "examples": len(examples)},
        "unseen": _having_seen(before, examples).to_json(),
    }
    updated = replace(model, placer=placer, report=report)
    if placing := report.get("placing"):
        judged_on = placing["judged_on"].removesuffix(update_note(model)).strip()
        report["placing"] = placing | {"judged_on": f"{judged_on} {update_note(updated)}".strip()}
    return updated


def has_seen_withheld(model: Model, project: Project) -> bool:
    """Whether it learned from what may no longer teach. Only a run forgets that; an update keeps too much."""
    taught, guesses = Unseen.in_model(model).taught, model.placer.guesses if model.placer else ()
    left_out = project.instances.keys() - teaching_part(project).instances.keys()
    if not withheld_images(project).isdisjoint(each.key.image for each in guesses):
        return True
    return any(fingerprint(key) in taught for key in left_out)


def renamed_model(model: Model, renamings: Sequence[Renaming]) -> Model:
    """The same model under other names. A part that has none of the old names stays the same object."""
    placer, tracer, settings = model.placer, model.tracer, model.settings
    if placer and (names := names_after(placer.names, renamings)) != placer.names:
        if isinstance(loss := settings.loss, TableLoss):
            new = dict(zip(placer.names, names, strict=True))
            prices = {
                (new[a], new[b]): price for (a, b), price in loss.prices.items() if {a, b} <= new.keys()
            }
            settings = replace(settings, loss=replace(loss, prices=prices))
        placer = replace(placer, names=names)
    if tracer:
        names, landmarks = (
            names_after(tracer.names, renamings, curves=True),
            names_after(tracer.landmarks, renamings),
        )
        if (names, landmarks) != (tracer.names, tracer.landmarks):
            tracer = replace(tracer, names=names, landmarks=landmarks)
    return changed(model, placer=placer, tracer=tracer, settings=settings)


def with_project_s_tolerance(model: Model, project: Project) -> Model:
    """The same answers, with confidence that is of this tolerance. The report stays its run's."""
    settings, placer, tracer = model.settings.with_tolerance_of(project), model.placer, model.tracer
    if settings == model.settings:
        return model
    share, pixels = settings.tolerance, settings.tolerance_px
    if placer:
        recipe = replace(
            placer.recipe, decoding=replace(placer.recipe.decoding, tolerance=share, tolerance_px=pixels)
        )
        placer = replace(placer, localiser=replace(placer.localiser, recipe=recipe))
    if tracer:
        prior = replace(tracer.prior, recipe=replace(tracer.recipe, tolerance=share, tolerance_px=pixels))
        tracer = replace(tracer, prior=prior)
    return replace(model, settings=settings, placer=placer, tracer=tracer)


def with_model_s_tolerance(project: Project, model: Model) -> Project:
    """The project's own, if the user has set one."""
    share, pixels = model.settings.tolerance, model.settings.tolerance_px
    own = Tolerance(pixels, "px") if pixels else Tolerance(share)
    return replace(project, tolerance=own) if project.tolerance == Tolerance() != own else project


def update_note(model: Model) -> str:
    """What must be said beside the figures of a model's run. Empty unless it has been updated since."""
    if not (counts := model.report.get("updated")):
        return ""
    then, now = counts["examples_in_run"], counts["examples"]
    had = f"{then:,} labelled example{'s' * (then != 1)}" if then else "labelled examples"
    return f"The run's figures are for the {had} that it had. The model has since been updated with {now:,}."


def _completed(instance: Instance) -> Instance:
    """Only whole instances train, so beside a correction, sure suggestions stand in for the rest."""
    waiting = without(open_suggestions(instance), *instance.unlooked)  # which train nothing, and stop nothing
    corrected = waiting and any(point.origin == "corrected" for point in instance.labels.values())
    if not corrected or any(map(is_doubtful, waiting.values())):
        return instance
    return replace(instance, labels={**waiting, **instance.labels}, suggestions={})


def _having_seen(before: Unseen, examples: list[Instance]) -> Unseen:
    """The examples can no longer measure the model, and test images must be placed by it anew."""
    if not before.taught:  # part of a record would pass for the whole
        return before
    taught = before.taught | ({fingerprint(each.key) for each in examples} - {""})
    placements = {mark: tries for mark, tries in before.placements.items() if mark in before.taught}
    return replace(before, taught=taught, placements=placements)
