"""Finding every object in an image, and following each through a video.

The placer does all the looking. `objects` keeps those of its candidates whose `outlines` are distinct and
whose `presence` is likely, which `false_tracks` teach. The `tracker` is `following` each `animal` from its
last pose, `striding` over calm frames, and searches where the `lookout` says. `identifying` knows one that
was lost, the `roster` gives out the tracks, and `hindsight` mends the last few frames. `joining` makes one
video's tracks of its pieces. `corrections` spreads a label to nearby frames.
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
