"""Reading a model back, from a file or from a project's run."""

import io
import os
from dataclasses import replace
from typing import IO

from homolog.arrays import State
from homolog.checks import checked_path
from homolog.errors import ModelError
from homolog.features import FEATURES, Features
from homolog.model.archive import DAMAGE, Contents, pack, unpack
from homolog.model.migration import migrated
from homolog.model.model import Model, contents
from homolog.model.protocol import stored_protocol
from homolog.settings import Settings
from homolog.stored import section
from homolog.tasks.curves import Tracer
from homolog.tasks.matching.matcher import Matcher
from homolog.tasks.matching.paper import PaperMatcher
from homolog.tasks.matching.storage import matcher_from_state
from homolog.tasks.placing import Placer

Folder = str | os.PathLike[str] | None


def load_model(path: str | os.PathLike[str], *, features_folder: Folder = None) -> Model:
    """Read a model that `Model.save` wrote. `features_folder` says where DINOv2's weights are now."""
    path = checked_path(path, "The model's file")
    if features_folder is not None:
        features_folder = checked_path(features_folder, "features_folder")
    try:
        with open(path, "rb") as file:
            return _read(file, path, features_folder)
    except OSError as error:
        raise ModelError(
            f"Could not read the model {path}: {error.strerror or error}. Check the path."
        ) from error


def to_bytes(model: Model) -> bytes:
    buffer = io.BytesIO()
    pack(contents(model), buffer)
    return buffer.getvalue()


def from_bytes(data: bytes, features_folder: Folder = None) -> Model:
    return _read(io.BytesIO(data), "This run's model", features_folder)


def _read(file: IO[bytes], name: str, features_folder: Folder) -> Model:
    damaged = f"{name} is damaged or incomplete. Copy it again, or export the model again from its project."
    try:
        stored = unpack(file, name)
    except (*DAMAGE, OSError) as error:
        raise ModelError(damaged) from error
    try:
        return _assemble(migrated(stored), features_folder)
    except (*DAMAGE, AttributeError) as error:
        raise ModelError(damaged) from error


def _assemble(stored: Contents, features_folder: Folder) -> Model:
    settings = Settings.from_json(stored.header["settings"])
    if features_folder is not None:
        settings = replace(settings, features_folder=os.fspath(features_folder))
    elif settings.features_folder and not os.path.isdir(settings.features_folder):
        settings = replace(settings, features_folder=None)  # it was on another machine
    matcher: Matcher | PaperMatcher
    if arrays := section("paper", stored.arrays):
        matcher = PaperMatcher.from_state(arrays)
    else:
        arrays = section("matcher", stored.arrays)
        matcher = matcher_from_state(arrays, mirror=settings.mirror, features=_features(settings, arrays))
    arrays = section("placer", stored.arrays)
    name, folder = _features(settings, arrays).name, settings.features_folder
    placer = Placer.from_state(arrays, features=name, features_folder=folder) if arrays else None
    arrays = section("tracer", stored.arrays)
    tracer = Tracer.from_state(arrays, _features(settings, arrays, "guide/features")) if arrays else None
    why_no_placer, report = str(stored.header["why_no_placer"]), dict(stored.header["report"])
    return Model(settings, matcher, placer, why_no_placer, report, tracer, stored_protocol(stored))


def _features(settings: Settings, arrays: State, key: str = "features") -> Features:
    """Automatic features differ from part to part. Each part refuses a name that is not known."""
    name = str(arrays.get(key, "")).partition("/")[0]
    return (settings.using(name) if name in FEATURES else settings).chosen_features()
