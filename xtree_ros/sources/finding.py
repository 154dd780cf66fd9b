"""Which recordings a path holds, and which files make up each."""

from __future__ import annotations

import mimetypes
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from xtree_ros.sources.chapters import Chapters, grouped
from xtree_ros.sources.codecs import HEIC_ENDINGS
from xtree_ros.sources.folder import Folder
from xtree_ros.sources.names import NOT_A_PHOTO, natural_key
from xtree_ros.sources.recording import Choices, Recording, SourceError, needing_readers
from xtree_ros.sources.split_bags import BAGS, bag_files, split_bags
from xtree_ros.sources.video import BARE_STREAMS, Video
from xtree_ros.storage.model_file import FilePath

PICTURES = (
    *(".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".bmp"),
    *(".pbm", ".pgm", ".ppm", ".pnm", *HEIC_ENDINGS),
)
VIDEOS = (
    *(".mp4", ".avi", ".mkv", ".mov", ".webm", ".m4v", ".mpg", ".mpeg", ".wmv", ".flv", ".3gp"),
    *(".ts", ".mts", ".m2ts", ".ogv", ".mxf", ".y4m", *BARE_STREAMS),
)
# What holds pictures and cannot be read, besides all that `mimetypes` knows.
UNREADABLE = ".dng", ".cr2", ".cr3", ".nef", ".arw", ".exr", ".jxl", ".svo", ".svo2", ".insv"
OWN_PICTURES = ("report.png", "search.png", "concepts.png")  # what `xtree` itself writes
FEWEST_PICTURES = 20  # that are a recording of their own, beside other recordings
Warn = Callable[[str], object]


class Source(NamedTuple):
    """One recording, not yet opened. `files` is empty for a folder, which is listed on opening."""

    path: Path
    kind: Literal["bag", "video", "pictures"]
    files: tuple[Path, ...] = ()
    notes: tuple[str, ...] = ()  # on what lies beside it and is not read

    def open(self, choices: Choices) -> Recording:
        """Return the recording, or raise SourceError or OSError."""
        recording = self._opened(choices)
        recording.warnings += self.notes
        return recording

    def absolute(self) -> Source:
        """Return the same recording, as a process with another working folder can find it."""
        return self._replace(path=self.path.absolute(), files=tuple(map(Path.absolute, self.files)))

    def all_files(self) -> Sequence[Path]:
        """Return the files that make up the recording."""
        if self.files:
            return self.files
        in_folder = _files(self.path)
        return bag_files(in_folder) if self.kind == "bag" else _pictures(in_folder)

    def _opened(self, choices: Choices) -> Recording:
        if not self.path.exists():
            raise SourceError(
                f"{str(self.path)!r} does not exist; name a bag, a video or an image folder"
            )
        if self.kind == "video":
            return Chapters(self.files, choices) if self.files[1:] else Video(self.path, choices)
        if not (files := self.all_files()):
            found = "; ".join(self.notes) or "name the folder that does, or a video itself"
            raise SourceError(
                f"{self.path} holds no pictures ({' '.join(PICTURES)}) and no bag; {found}"
            )
        if self.kind == "pictures":
            return Folder(self.path, files, choices)
        with needing_readers("a bag"):
            from xtree_ros.sources.bags.bag import Bag
        return Bag(self.path, files, choices)


def one_source(path: FilePath) -> Source:
    """Take a path as one recording: a folder's own bag or pictures, or else the one inside it."""
    named = _as_named(path)
    if not named.path.is_dir():
        return named
    notes: list[str] = []
    inside = _inside(named.path, notes.append, set())
    if len(inside) == 1:
        return inside[0]._replace(notes=tuple(notes))
    own = named.all_files()
    if others := [s.path for s in inside if s.path != named.path and s.path not in own]:
        notes.append(f"passing over {_some(others, 'other recordings')}")
    return named._replace(notes=tuple(notes))


def find_sources(paths: Iterable[FilePath], warn: Warn) -> list[Source]:
    """Return each recording once, looking inside folders to any depth. Warn of what is left."""
    named = list(map(_as_named, paths))
    videos = grouped(dict.fromkeys(source.path for source in named if source.kind == "video"))
    whole = {video: Source(parts[0], "video", tuple(parts)) for parts in videos for video in parts}
    found: dict[Path, Source] = {}
    for each in named:
        inside = _inside(each.path, warn, set()) if each.path.is_dir() else []
        for source in inside or [whole.get(each.path, each)]:
            found.setdefault(source.path.resolve(), source)
    return list(found.values())


def _as_named(path: FilePath) -> Source:
    if not str(path):
        raise SourceError("'' does not exist; name a bag, a video or an image folder")
    source = Path(path).expanduser()
    if source.name == "metadata.yaml" and source.is_file():
        source = source.parent
    if source.is_dir():
        return Source(source, "bag" if bag_files(_files(source)) else "pictures")
    name = source.name.lower()
    if name.endswith(BAGS):
        return Source(source, "bag", (source,))
    return Source(source, "pictures" if name.endswith(PICTURES) else "video", (source,))


def _inside(folder: Path, warn: Warn, seen: set[Path]) -> list[Source]:
    if folder.resolve() in seen:  # links can lead in a circle
        return []
    seen.add(folder.resolve())
    try:
        files = _files(folder)
    except OSError:
        return [Source(folder, "pictures")]  # opening it will name the cause
    found = _bags(folder, bag_files(files))
    videos = (file for file in files if _is_video(file))
    found += [Source(parts[0], "video", tuple(parts)) for parts in grouped(videos)]
    pictures, below = _pictures(files), []
    for entry in folder.iterdir():
        if not entry.name.startswith(".") and entry.is_dir():
            below += _inside(entry, warn, seen)
    # A folder of depths or masks goes with the photographs, if there are any.
    extras = [s for s in below if s.path.parent == folder and _holds_no_photographs(s)]
    if extras and (found or pictures or len(extras) < len(below)):
        passed_over = _some([source.path for source in extras], "folders")
        warn(f"{folder}: passing over {passed_over}, as no photographs")
        below = [source for source in below if source not in extras]
    found += below
    is_bag = any(source.path == folder for source in found)
    if pictures and not is_bag and (len(pictures) >= FEWEST_PICTURES or not found):
        found.append(Source(folder, "pictures"))
    elif pictures:
        warn(f"{folder}: passing over {_some(pictures, 'pictures')} among its recordings")
    if unread := [file for file in files if _is_unreadable(file)]:
        warn(f"{folder}: passing over {_some(unread, 'files')}, whose format is not read")
    return sorted(found, key=lambda source: [natural_key(Path(p)) for p in source.path.parts])


def _bags(folder: Path, files: Sequence[Path]) -> list[Source]:
    if files and (folder / "metadata.yaml").exists():
        return [Source(folder, "bag")]
    bags = [Source(parts[0], "bag", tuple(parts)) for parts in split_bags(files)]
    return [Source(folder, "bag")] if len(bags) == 1 and len(files) > 1 else bags


def _files(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if not path.name.startswith(".") and path.is_file()]


def _pictures(files: Iterable[Path]) -> list[Path]:
    return [f for f in files if f.suffix.lower() in PICTURES and f.name not in OWN_PICTURES]


def _is_video(file: Path) -> bool:
    if file.suffix.lower() != ".ts":
        return file.suffix.lower() in VIDEOS
    with file.open("rb") as stream:
        return stream.read(189)[::188] == b"GG"  # two packets of a transport stream, not TypeScript


def _holds_no_photographs(source: Source) -> bool:
    return source.kind == "pictures" and bool(NOT_A_PHOTO.search(source.path.name.lower()))


def _is_unreadable(file: Path) -> bool:
    ending = file.suffix.lower()
    if ending in (*PICTURES, *VIDEOS, ".svg"):
        return False
    kind = mimetypes.types_map.get(ending, "")
    return ending in UNREADABLE or kind.startswith(("image/", "video/"))


def _some(paths: Sequence[Path], plural: str) -> str:
    first = min(paths).name
    return first if len(paths) == 1 else f"{len(paths)} {plural} such as {first}"
