"""When a folder's pictures were taken, by a list beside them or by what their camera wrote."""

from __future__ import annotations

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise
from json import detect_encoding
from pathlib import Path

from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from xtree_ros.sources.codecs import HEIC_ENDINGS, open_heic
from xtree_ros.sources.names import DATE, date_ns, spread_over_seconds

LISTS = "times.txt", "timestamps.txt"  # as KITTI has them, in the folder or in the one above
NUMBER = re.compile(r"\d{1,19}([.,]\d+)?([eE][-+]?\d\d?)?")
LATEST_SECONDS = 2**33  # a larger time is in milliseconds, or in a finer unit still
EXIF = 0x8769  # the tag under which the next two lie
TAKEN = 0x9003  # DateTimeOriginal
FRACTION = 0x9291  # SubSecTimeOriginal


def list_beside(folder: Path) -> Path | None:
    """Return the file that lists the times of a folder's pictures, if there is one."""
    lists = (place / name for place in (folder, folder.resolve().parent) for name in LISTS)
    return next(filter(Path.is_file, lists), None)


def listed_times(path: Path, count: int) -> list[int]:
    """Read one time from each line below any heading, in nanoseconds, or raise ValueError."""
    times: list[int] = []
    data = path.read_bytes()
    lines = data.decode(detect_encoding(data), errors="replace").splitlines()
    for number, line in enumerate(lines, 1):
        text = line.partition("#")[0].strip(' \t",;')
        if date := DATE.fullmatch(text):
            times.append(date_ns(date))
        elif NUMBER.fullmatch(text):
            times.append(int(Decimal(text.replace(",", ".")) * 10**9))
        elif text and (times or text[0].isdigit()):
            raise ValueError(f"line {number}, {text[:40]!r}, is not one time")
    if len(times) != count:
        raise ValueError(f"it has {len(times)} times for {count} pictures")
    if any(later < earlier for earlier, later in pairwise(times)) or times[0] == times[-1]:
        raise ValueError("its times do not rise")
    while times[-1] > LATEST_SECONDS * 10**9:
        times = [time // 1000 for time in times]
    return times


def exif_times(files: Sequence[Path]) -> dict[Path, int]:
    """Return each picture's time if all have one, and if those are not all much the same."""
    times = {}
    for file in files:
        if (time := _exif_time(file)) is None:
            return {}
        times[file] = time
    return spread_over_seconds(times)


def _exif_time(file: Path) -> int | None:
    tags = Image.Exif()
    try:
        if file.suffix.lower() in HEIC_ENDINGS:
            tags.load(open_heic(file.read_bytes()).info.get("exif") or b"")
        elif file.suffix.lower() in (".jpg", ".jpeg"):
            with file.open("rb") as stream:
                tags = JpegImageFile(stream).getexif()
        taken = tags.get_ifd(EXIF)
    except (OSError, SyntaxError, ValueError):  # reported when it is decoded
        return None
    date = DATE.match(f"{taken.get(TAKEN)}.{taken.get(FRACTION) or 0}")
    return date_ns(date) if date else None
