"""Where frames come from without ROS: bags, videos, image folders and webcams."""

from __future__ import annotations

from pathlib import Path

from xtree_ros.sources.folder import PICTURE_SUFFIXES, Folder, files_in
from xtree_ros.sources.recording import Frame, Recording, SourceError
from xtree_ros.sources.video import Video
from xtree_ros.storage.model_file import FilePath

__all__ = ["Frame", "Recording", "SourceError", "open_recording"]

ROSBAG2_SUFFIXES = (".mcap", ".db3")


def open_recording(
    path: FilePath, topic: str | None = None, fps: float | None = None, colour: bool = False
) -> Recording:
    """Open a bag, a video, a folder of pictures or one picture, or say why not.

    `topic` chooses among a bag's image topics. `fps` times the frames of a video or a folder.
    With `colour`, the frames of a colour camera are BGR instead of grey.
    """
    recording = _open(path, topic, fps)
    recording.colour = colour
    return recording


def _open(path: FilePath, topic: str | None, fps: float | None) -> Recording:
    source = Path(path).expanduser()
    if not source.exists() or not str(path):
        raise SourceError(f"{str(path)!r} does not exist; name a bag, a video or an image folder")
    if parts := _bag_parts(source):
        return _open_bag(source, parts, topic)
    if source.is_dir():
        return Folder(source, files_in(source, PICTURE_SUFFIXES), fps)
    if source.suffix.lower() in PICTURE_SUFFIXES:
        return Folder(source, [source], fps)
    return Video(source, fps)


def _bag_parts(source: Path) -> list[Path]:
    """Return what to give to rosbags, in order; nothing if this is no bag."""
    if not source.is_dir():
        if source.name == "metadata.yaml":
            return [source.parent]
        return [source] if source.suffix.lower() in (".bag", *ROSBAG2_SUFFIXES) else []
    storage = files_in(source, (*ROSBAG2_SUFFIXES, ".zstd"))
    return [source] if storage and (source / "metadata.yaml").exists() else storage


def _open_bag(source: Path, parts: list[Path], topic: str | None) -> Recording:
    try:
        from xtree_ros.sources.bag import Bag
    except ImportError as error:
        raise SourceError(f"reading a bag needs `pip install rosbags` ({error})") from None
    return Bag(source, parts, topic)
