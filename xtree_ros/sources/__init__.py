"""Where frames come from without ROS: bags, videos, image folders and webcams."""

from __future__ import annotations

from xtree_ros.sources.finding import one_source
from xtree_ros.sources.recording import Choices, Frame, Recording, SourceError
from xtree_ros.storage.model_file import FilePath

__all__ = ["Frame", "Recording", "SourceError", "open_recording"]


def open_recording(
    path: FilePath, topic: str | None = None, fps: float | None = None, colour: bool = False
) -> Recording:
    """Open a bag, a video, a folder of pictures or one picture, or say why not.

    `topic` chooses among a bag's image topics, and `fps` times the frames in place of their own
    clock. With `colour`, the frames of a colour camera are BGR instead of grey.
    """
    return one_source(path).open(Choices(topic=topic, fps=fps, colour=colour))
