"""Which recordings a path holds, and which files make up each."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

from xtree_ros.sources.folder import Folder
from xtree_ros.sources.names import natural
from xtree_ros.sources.recording import Choices, Recording, SourceError
from xtree_ros.sources.video import Video
from xtree_ros.storage.model_file import FilePath

PICTURES = (
    *(".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".bmp"),
    *(".pbm", ".pgm", ".ppm", ".pnm"),
)
VIDEOS = (".mp4", ".avi", ".mkv", ".mov", ".webm", ".m4v", ".mpg", ".mpeg", ".wmv", ".mts", ".h264")
BAGS = (
    *(f"{kind}{packed}" for kind in (".mcap", ".db3", ".bag") for packed in ("", ".zstd", ".zst")),
    ".bag.active",
)
OWN_PICTURES = ("report.png", "search.png", "concepts.png")  # what `xtree` itself writes
PART_NUMBER = re.compile(r"(_?\d{4}(-\d\d){5})?[_-]\d+$")  # ROS 1 puts each part's date before it
SPLIT_GAP_NS = 10 * 10**9  # the parts of a split bag follow each other more closely than this


class Source(NamedTuple):
    """One recording, not yet opened. `files` is empty for a folder, which is listed on opening."""

    path: Path
    kind: Literal["bag", "video", "pictures"]
    files: tuple[Path, ...] = ()

    def open(self, choices: Choices) -> Recording:
        """Return the recording, or raise SourceError or OSError."""
        if not self.path.exists():
            raise SourceError(
                f"{str(self.path)!r} does not exist; name a bag, a video or an image folder"
            )
        if self.kind == "video":
            return Video(self.path, choices)
        files = self.all_files()
        if not files:
            raise SourceError(
                f"{self.path} holds no pictures ({' '.join(PICTURES)}) and no bag; name the "
                "folder that does, or a video itself"
            )
        if self.kind == "pictures":
            return Folder(self.path, files, choices)
        with _needing_readers():
            from xtree_ros.sources.bags.bag import Bag
        return Bag(self.path, files, choices)

    def absolute(self) -> Source:
        """Return the same recording, as a process with another working folder can find it."""
        return Source(self.path.absolute(), self.kind, tuple(map(Path.absolute, self.files)))

    def all_files(self) -> Sequence[Path]:
        """Return the files that make up the recording."""
        return self.files or (_bag_files if self.kind == "bag" else _pictures)(self.path)


def one_source(path: FilePath) -> Source:
    """Take a path as one recording, whatever else it holds."""
    if not str(path):
        raise SourceError("'' does not exist; name a bag, a video or an image folder")
    source = Path(path).expanduser()
    if source.name == "metadata.yaml" and source.is_file():
        source = source.parent
    if source.is_dir():
        return Source(source, "bag" if _bag_files(source) else "pictures")
    name = source.name.lower()
    if name.endswith(BAGS):
        return Source(source, "bag", (source,))
    return Source(source, "pictures" if name.endswith(PICTURES) else "video", (source,))


def find_sources(paths: Iterable[FilePath], warn: Callable[[str], object]) -> list[Source]:
    """Return each recording once, looking inside folders of recordings to any depth."""
    found: dict[Path, Source] = {}
    for named in map(one_source, paths):
        inside = _inside(named.path, warn, set()) if named.path.is_dir() else []
        for source in inside or [named]:
            found.setdefault(source.path.resolve(), source)
    return list(found.values())


def _inside(folder: Path, warn: Callable[[str], object], seen: set[Path]) -> list[Source]:
    if folder.resolve() in seen:  # links can lead in a circle
        return []
    seen.add(folder.resolve())
    try:
        bags, pictures = _bag_files(folder), _pictures(folder)
    except OSError:
        return [Source(folder, "pictures")]  # opening it will name the cause
    if bags and (folder / "metadata.yaml").exists():
        return [Source(folder, "bag")]
    notes: list[str] = []
    found = [Source(parts[0], "bag", tuple(parts)) for parts in _split_bags(bags)]
    if len(found) == 1 and len(bags) > 1:
        found = [Source(folder, "bag")]
    found += [Source(video, "video", (video,)) for video in _files(folder, VIDEOS)]
    for entry in folder.iterdir():
        if not entry.name.startswith(".") and not entry.name.lower().endswith(PICTURES):
            found += _inside(entry, notes.append, seen) if entry.is_dir() else []
    if not bags and len(pictures) > len(found):  # rather than a preview, or a folder of depths
        return [Source(folder, "pictures")]
    if pictures:
        notes.append(f"{folder}: passing over {len(pictures)} pictures among its recordings")
    for note in notes:
        warn(note)
    return sorted(found, key=lambda source: [natural(Path(p)) for p in source.path.parts])


def _split_bags(files: Sequence[Path]) -> Iterator[list[Path]]:
    """Group the parts of split bags. Names alone cannot tell those from run_1, run_2 and so on."""
    namesakes: dict[str, list[Path]] = defaultdict(list)
    for file in files:
        namesakes[PART_NUMBER.sub("", _bag_stem(file))].append(file)
    for parts in namesakes.values():
        yield from _chains(parts) if len(parts) > 1 else [parts]


def _chains(parts: list[Path]) -> list[list[Path]]:
    """Join each file to the one before it, if it begins when that one ends."""
    with _needing_readers():
        from xtree_ros.sources.bags.files import BagFiles
    chains: list[list[Path]] = []
    unreadable, last = [], None
    for part in parts:
        try:
            now = BagFiles([part]).contents[part]
        except OSError:
            now = None
        if now is None or not now.counts:
            unreadable.append([part])
            continue
        if last and last.start_ns < now.start_ns:
            period_ns = (last.end_ns - last.start_ns) // max(last.counts.total() - 1, 1)
            follows = -(10**9) < now.start_ns - last.end_ns < SPLIT_GAP_NS + 3 * period_ns
        else:
            follows = False
        if follows:
            chains[-1].append(part)
        else:
            chains.append([part])
        last = now
    return [parts] if len(chains) == 1 else chains + unreadable


def _files(folder: Path, endings: Collection[str]) -> list[Path]:
    """Return the visible files whose names end so, in any case."""
    files = (path for path in folder.iterdir() if path.name.lower().endswith(tuple(endings)))
    return [path for path in files if not path.name.startswith(".") and path.is_file()]


def _pictures(folder: Path) -> list[Path]:
    return [path for path in _files(folder, PICTURES) if path.name not in OWN_PICTURES]


def _bag_files(folder: Path) -> list[Path]:
    """Return them in order. Playing a compressed bag leaves an unpacked copy of each beside it."""
    files = set(_files(folder, BAGS))
    single = (file for file in files if file.with_suffix("") not in files)
    return sorted(single, key=lambda file: natural(Path(f"{_bag_stem(file)}.bag")))


def _bag_stem(file: Path) -> str:
    return re.sub(r"\.(mcap|db3|bag)(\.\w+)?$", "", file.name, flags=re.IGNORECASE)


@contextmanager
def _needing_readers() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise SourceError(
            f"reading a bag needs the packages rosbags and mcap ({error}). Ubuntu lets pip install "
            "them only in a virtual environment: run `python3 -m venv --system-site-packages "
            "~/xtree-venv` and `~/xtree-venv/bin/pip install rosbags mcap`, then start this "
            "program with ~/xtree-venv/bin/python. docs/command-line.md has the details."
        ) from None
