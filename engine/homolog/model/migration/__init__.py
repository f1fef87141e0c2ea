"""Turning a model file of an earlier version into today's. Nothing outside this package asks for a version.

What differed becomes data that the model carries, mostly in each task's recipe.
"""

from homolog.model.archive import VERSION, Contents
from homolog.model.migration.curves import migrated_curves
from homolog.model.migration.matching import migrated_matching
from homolog.model.migration.placing import migrated_placing


def migrated(stored: Contents) -> Contents:
    version, features = stored.header["version"], stored.header["settings"]["features"]
    if version == VERSION:
        return stored
    arrays = migrated_placing(migrated_matching(stored.arrays, version, features), version, features)
    return Contents(stored.header | {"version": VERSION}, migrated_curves(arrays))
