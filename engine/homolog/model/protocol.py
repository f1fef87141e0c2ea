"""The landmark protocol in a model's file: its text in the header, and its pictures as arrays of bytes."""

from collections.abc import Mapping

import numpy as np

from homolog.model.archive import Contents
from homolog.project import LandmarkGuide


def protocol_contents(guides: Mapping[str, LandmarkGuide]) -> Contents:
    entries = [{"name": name, "definition": g.definition, "spot": g.spot} for name, g in guides.items()]
    arrays = {f"protocol/{n}": np.frombuffer(g.picture, np.uint8) for n, g in enumerate(guides.values())}
    return Contents({"protocol": entries} if entries else {}, arrays)


def stored_protocol(stored: Contents) -> dict[str, LandmarkGuide]:
    guides = {}
    for number, entry in enumerate(stored.header.get("protocol", ())):
        spot = (float(entry["spot"][0]), float(entry["spot"][1])) if entry["spot"] else None
        picture = stored.arrays[f"protocol/{number}"].tobytes()
        guides[str(entry["name"])] = LandmarkGuide(str(entry["definition"]), picture, spot)
    return guides
