"""An import in words."""

from homolog.formats.common.poses import tracked_frames
from homolog.formats.import_plan import ImportPlan
from homolog.project import Project
from homolog.project.specimen_table import specimen_id
from homolog.project.splitting import leaked_images
from homolog_gui.widgets.parts import count


def contents(plan: ImportPlan) -> str:
    project, found, images = plan.reading.project, plan.inventory, plan.images
    details = [
        (len(project.instances) if len(project.instances) != images else 0, "instance"),
        (len(project.names), "landmark name"),
        (found.tie_points, "tie point"),
        (found.occluded, "occluded point"),
        (len(project.skeleton), "skeleton edge"),
        (len(project.pairs), "pair"),
        (sum(len(each.curves) for each in project.instances.values()), "curve"),
        (len(project.scales), "scale"),
        (sum(len(each.suggestions) for each in project.instances.values()), "suggestion"),
        (tracked_frames(project), "tracked frame"),
    ]
    headline = f"{count(found.labels, 'keypoint')} on {count(images, 'image')}"
    return f"{headline}\n{', '.join(count(*detail) for detail in details if detail[0])}".strip()


def _id_count(project: Project) -> int:
    return sum(bool(specimen_id(each)) for each in project.instances.values())


def _ends(project: Project) -> set[object]:
    return {(pair.a, pair.b) for pair in project.pairs}


def _split(plan: ImportPlan) -> str:
    after = plan.merge.project
    if not (tests := sum(pair.split == "test" for pair in after.pairs)):
        return "These images have no pair, so none is marked for testing."
    text = f"That makes {count(tests, 'test pair')}."
    if removed := len(_ends(plan.base) - _ends(after)):
        text += f" Removes {count(removed, 'training pair')} with a test image; the labels stay."
    if leaked := leaked_images(after):
        text += f" Train and test share {count(len(leaked), 'image')}, which flatters the test score."
    return text


def additions(plan: ImportPlan) -> list[str]:
    before, after = plan.base, plan.merge.project
    added = [
        (plan.merge.new_labels, "label"),
        (plan.merge.new_suggestions, "suggestion"),
        (plan.merge.new_curves, "curve"),
        (plan.merge.new_replicates, "replicate"),
        (tracked_frames(after) - tracked_frames(before), "tracked frame"),
        (plan.new_images, "image"),
        (len(after.scales) - len(before.scales), "scale"),
        (_id_count(after) - _id_count(before), "ID"),
        (len(after.names) - len(before.names), "name"),
        (len(_ends(after) - _ends(before)), "pair"),
        (len(after.skeleton) - len(before.skeleton), "skeleton edge"),
        (len(after.runs) - len(before.runs), "run"),
    ]
    return [count(*each) for each in added if each[0] > 0]


def effect(plan: ImportPlan) -> str:
    merge, sentences = plan.merge, []
    if added := additions(plan):
        sentences.append(f"Adds {', '.join(added)}.")
    if plan.as_test:
        sentences.append(_split(plan))
    if merge.conflicts and plan.rules.prefer_incoming:
        sentences.append(f"Changes {count(len(merge.conflicts), 'label')}.")
    if merge.curve_conflicts and plan.rules.prefer_incoming:
        sentences.append(f"Changes {count(len(merge.curve_conflicts), 'curve')}.")
    if merge.differences and plan.rules.prefer_incoming_facts:
        sentences.append(f"Changes {count(len(merge.differences), 'other detail')}.")
    if merge.known_labels:
        sentences.append(f"The project already has {count(merge.known_labels, 'label')} from this file.")
    return " ".join(sentences)


def remarks(plan: ImportPlan) -> list[str]:
    lines = [remark for remark in plan.reading.remarks if remark not in plan.reading.alarms]
    if missing := plan.reading.missing_images:
        lines.insert(
            0, f"{count(len(missing), 'image')} not found. Choose their folder, or locate them later."
        )
    return lines


def bulleted(lines: list[str]) -> str:
    return "\n".join(f"•  {line}" for line in lines)
