"""Finding every object in an image, and following each through a video.

The placer does all the looking. `objects` keeps those of its candidates that are distinct objects. The
`tracker` is `following` each `animal` from its last pose, searches only where `motion` is unexplained, and
gives a found animal the name of the lost one that it is most like. `corrections` spreads a label to nearby
frames.
"""

from homolog.tasks.tracking.false_tracks import taught_by_false_tracks
from homolog.tasks.tracking.objects import place_all, place_all_steps, pose_array
from homolog.tasks.tracking.roster import LeftOut
from homolog.tasks.tracking.tracker import Tracker, most_animals, track

__all__ = [
    "LeftOut",
    "Tracker",
    "most_animals",
    "place_all",
    "place_all_steps",
    "pose_array",
    "taught_by_false_tracks",
    "track",
]
