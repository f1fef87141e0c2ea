import numpy as np
import pytest

from homolog.project import Tracks
from homolog.project.video_overview import VideoOverview


@pytest.fixture
def tracks():
    """A walks 5 px a frame, and is unsure at frame 35. B is there from 0 to 9, and from 60 to 69."""

    def poses(frame):
        found = {"A": np.array([[3.0 * frame, 4 * frame, 0.3 if frame == 35 else 0.95]])}
        return found | ({"B": np.array([[frame, 0.0, 0.95]])} if frame % 60 < 10 else {})

    return Tracks(("head",)).with_frames((frame, poses(frame)) for frame in range(100))


def test_doubts_are_where_a_track_is_unsure_lost_or_found_unless_labelled(tracks):
    overview = VideoOverview()
    overview.update(tracks, [], [])
    assert overview.doubts == [(9, "B"), (35, "A"), (60, "B")]
    overview.update(tracks, [35], [])
    assert overview.doubts == [(9, "B"), (60, "B")]
    assert overview.nearest_first(40) == ["A", "B"]
