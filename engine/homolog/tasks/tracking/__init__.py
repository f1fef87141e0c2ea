"""Finding every object in an image, and following each through a video.

The placer does all the looking. `objects` keeps those of its candidates that are distinct objects. The
`tracker` is `following` each `animal` from its last pose, searches only where `motion` is unexplained, and
gives a found animal the name of the lost one that it is most like. `corrections` spreads a label to nearby
frames.
"""

from homolog.tasks.tracking.objects import place_all, place_all_steps, pose_array
from homolog.tasks.tracking.tracker import track

__all__ = ["place_all", "place_all_steps", "pose_array", "track"]
