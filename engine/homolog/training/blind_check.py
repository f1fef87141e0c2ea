"""What a model finds on the specimens of the blind check, where it has not learned from them."""

from collections.abc import Generator, Iterable

from homolog.errors import ImageError
from homolog.learning.progress import yielding
from homolog.model import Model
from homolog.project import Instance, InstanceKey, Project
from homolog.project.blind_check import check_specimens
from homolog.tasks.suggesting.keypoints import keypoints_of
from homolog.tasks.suggesting.objects import region_around
from homolog.tasks.suggesting.proposer import Points
from homolog.training.unseen import Unseen, fingerprint


def unlearned(model: Model, instances: Iterable[Instance]) -> list[Instance]:
    """Those whose labels never taught it. A model without a record may have seen any that has labels."""
    taught = Unseen.in_model(model).taught
    return [
        each for each in instances if (fingerprint(each.key) not in taught if taught else not each.labels)
    ]


def model_alone_steps(
    model: Model, project: Project, run: str = ""
) -> Generator[None, None, dict[InstanceKey, Points]]:
    """No label guides it. An image that cannot be read is passed over."""
    placer, found = model.required_placer(), {}
    for each in unlearned(model, check_specimens(project)):
        try:
            evidence = yield from yielding(
                None, placer.analyse_steps(each.image, region_around(project, each))
            )
        except ImageError:
            continue
        points = keypoints_of(evidence.solve())
        found[each.key] = {name: points[name]._replace(run=run) for name in project.names if name in points}
    return found
