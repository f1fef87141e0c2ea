"""Taking in a second labelling of a specimen, where otherwise one side would have to win."""

from dataclasses import replace

from homolog.project.records import Instance, Replicate
from homolog.project.replicates import free_name
from homolog.project.rewriting import without


def set_aside(theirs: Instance, name: str, unchecked: bool) -> Instance:
    """With its labelling as a replicate, whole: a point that filled a gap of ours would agree with itself.

    Predictions stay where they are if they are to remain `unchecked`.
    """
    predicted = {each: p for each, p in theirs.labels.items() if unchecked and p.is_prediction}
    labelling = Replicate(without(theirs.labels, *predicted), theirs.curves, theirs.unlooked)
    return replace(
        theirs,
        labels=predicted,
        curves={},
        unlooked=frozenset(),
        replicates={free_name(theirs, name): labelling, **theirs.replicates},
    )
