"""Turning a model file of an earlier version into today's. Nothing outside this package asks for a version.

What differed becomes data that the model carries, mostly in each task's recipe.
"""

from homolog.model.archive import VERSION, Contents
from homolog.model.migration.curves import migrated_curves
from homolog.model.migration.matching import migrated_matching
from homolog.model.migration.placing import migrated_placing


def migrated(stored: Contents) -> Contents:
    version, settings = stored.header["version"], stored.header["settings"]
    if version == VERSION:
        return stored
    arrays = migrated_matching(stored.arrays, version, settings["features"])
    arrays = migrated_curves(migrated_placing(arrays, version, settings))
    placing = stored.header["report"].get("placing") or {}
    if settings["method"] == "ssvm" and placing.get("loss") == "Hamming":  # its own choice was the Gaussian
        settings = settings | {"automatic_loss": False}
    return Contents(stored.header | {"version": VERSION, "settings": settings}, arrays)
