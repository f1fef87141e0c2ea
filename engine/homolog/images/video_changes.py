"""Notice a project's videos that were trimmed or replaced, and find the labelled recordings elsewhere."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from homolog.errors import ImageError
from homolog.images.video_fingerprint import has_fingerprint, video_fingerprint
from homolog.project import Project, is_video_name
from homolog.project.recordings import videos_of
from homolog.project.references import is_stack_name
from homolog.project.resizing import marked_images

_NAMED = 3


def differing_fingerprints(project: Project) -> dict[str, str]:
    """The present fingerprint of each readable video for which the project has another, or none."""
    return {
        video: now
        for video in videos_of(project)
        if (now := video_fingerprint(video)) not in ("", project.recording(video).fingerprint)
    }


def bound_videos(project: Project) -> dict[str, str]:
    """The fingerprints of the videos on which something is marked. Any other video is free to change."""
    marked = marked_images(project) if project.recordings else {}
    recordings = project.recordings.items()
    return {video: each.fingerprint for video, each in recordings if each.fingerprint and video in marked}


def changed_videos(project: Project) -> list[str]:
    """Those that can be read, and are not the recording that was labelled."""
    bound = bound_videos(project).items()
    return [video for video, then in bound if video_fingerprint(video) not in (then, "")]


def with_fingerprints(project: Project, by_video: Mapping[str, str]) -> Project:
    noted = {video: replace(project.recording(video), fingerprint=now) for video, now in by_video.items()}
    return replace(project, recordings={**project.recordings, **noted}) if noted else project


def fingerprinted(project: Project) -> Project:
    """With a fingerprint for each readable video that lacks one."""
    found = differing_fingerprints(project).items()
    return with_fingerprints(project, {v: now for v, now in found if not project.recording(v).fingerprint})


def describe_changed(videos: Sequence[str]) -> str:
    more = f" and {len(videos) - _NAMED:,} more" if videos[_NAMED:] else ""
    verdict = (
        "are not the recordings that were labelled: they were"
        if videos[1:]
        else "is not the recording that was labelled: it was"
    )
    return f"{', '.join(videos[:_NAMED])}{more} {verdict} trimmed, converted or replaced."


def refuse_changed_videos(project: Project) -> None:
    """For work that would put labels together with the wrong frames."""
    if changed := changed_videos(project):
        raise ImageError(
            f"{describe_changed(changed)} The labels may not fit the frames. Put the original back, or "
            "choose “Locate…” or “Use this file anyway” with the project open in the window."
        )


def find_recordings(wanted: Mapping[str, str], candidates: Iterable[str]) -> dict[str, str]:
    """For each video, a candidate of its own that has its fingerprint: of several, one of the same name."""
    left, found = (
        [each for each in candidates if is_video_name(each) or is_stack_name(each) or os.path.isdir(each)],
        {},
    )
    for video, fingerprint in wanted.items():
        if copies := [each for each in left if has_fingerprint(each, fingerprint)]:
            found[video] = min(copies, key=lambda each: os.path.basename(each) != os.path.basename(video))
            left.remove(found[video])
    return found
