"""Project files as the first release wrote them."""

import json
import zipfile

import av
import numpy as np

from homolog.images.loading import load_image
from homolog.images.video import read_frames
from homolog.project.recordings import videos_of
from numbered_video_support import number_on


def shown_under_old_numbers(video):
    """The release numbered each frame by the rank of its timestamp."""
    with av.open(str(video)) as container:
        stamps = sorted(packet.pts for packet in container.demux(video=0) if packet.size)
    with av.open(str(video)) as container:
        frames = container.decode(video=0)
        return {stamps.index(frame.pts): number_on(frame.to_ndarray(format="rgb24")) for frame in frames}


def write_old_project(path, image, labelled, tracked=None, version=2):
    """`labelled` and `tracked` have each point's x, by frame."""
    heading = {"kind": "homolog project", "version": version, "folder": str(path.parent), "names": ["nose"]}
    instances = (
        {"image": image, "instance": "1", "labels": {"nose": [x, 1]}} | ({} if n is None else {"frame": n})
        for n, x in labelled.items()
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("project.json", json.dumps(heading))
        archive.writestr("instances.jsonl", "\n".join(map(json.dumps, instances)))
        for name in ("pairs.jsonl", "runs.jsonl", "tracks.jsonl")[: 2 if tracked else 3]:
            archive.writestr(name, "")
        if tracked:
            poses = np.full((256, 3), np.nan, "<f4")
            poses[list(tracked)] = [(x, 1, 0.9) for x in tracked.values()]
            searched = [[frame, frame + 1] for frame in tracked]
            record = {"video": image, "names": ["nose"], "searched": searched, "blocks": [["1", 0]]}
            archive.writestr("tracks.jsonl", json.dumps(record))
            archive.writestr("tracks/0.f32", poses.tobytes())
    return path


def assert_on_their_pictures(project, labels, tracked):
    """Each point's x is the number that its picture shows."""
    own = [each for each in project.instances.values() if each.labels]
    assert [number_on(load_image(each.image)) for each in own] == [each.labels["nose"].x for each in own]
    assert len(own) == labels
    [video] = videos_of(project)
    shown = {frame: number_on(pixels) for frame, pixels in read_frames(video)}
    poses = dict(project.tracks[video].frames()) if tracked else {}
    assert [each["1"][0, 0] for each in poses.values()] == [shown[frame] for frame in poses]
    assert len(poses) == tracked
