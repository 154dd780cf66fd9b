"""What the names of a folder's pictures say: their order, their times and their streams."""

from __future__ import annotations

import calendar
import math
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from decimal import Decimal
from itertools import pairwise
from pathlib import Path

DECIMAL = re.compile(r"(?<!\d)(?<!\d\.)(\d+)\.(\d+)(?!\.?\d)")  # but not within 12.30.05
UNIX_TIME = re.compile(
    r"(?<!\d)(?<!\d\.)([1-8]\d{9})"  # the seconds, from the year 2001 on
    r"(?:((?:\d{3}){1,3})|\.(\d+)|[_-](\d{4,9}))?(?!\d)"  # then more digits, decimals or a count
)
DATE = re.compile(  # with its time of day, and with or without signs between the numbers
    r"(?<!\d)((?:19|20)\d\d)[-_:.]?(0[1-9]|1[0-2])[-_:.]?(0[1-9]|[12]\d|3[01])(?:[-_ T]| at )?"
    r"([01]\d|2[0-3])[-_:.h]?([0-5]\d)[-_:.m]?([0-5]\d)(?:[.,](\d{1,9})|([-_]?)(\d{3}|\d{6}))?(?!\d)"
)
NUMBERED_CAMERA = re.compile(r"(?<![a-z])cam(?:era)?[_-]?(\d)(?!\d)")
CAMERA = re.compile(
    r"(?<![a-z])(?:cam(?:era)?[_-]?\d(?!\d)|(?:left|right|front|back|rear|colou?r|rgb|depth|mask"
    r"|ir|infra|thermal|seg|label|disp|disparity)(?![a-z]))"
)
NOT_A_PHOTO = re.compile(r"(?<![a-z])(depth|mask|ir|infra|thermal|seg|label|disp)")
MAX_STREAMS = 32  # with more, the names differ for another reason
MOST_CAMERAS = 4  # a number in the names with more values than this counts frames
MOST_NAMED_CAMERAS = 12  # the same for a number that follows a word, as in cam11
MOST_SHARING = 8  # pictures that have one time, on average; with more it names a session
MOSTLY_NUMBERED = 0.8  # of the names; if so many have a number, the others are strays
LEAST_SWITCHES = 1.8  # between two streams for each picture of one; strict turns give 2
ABOUT_AS_MANY = 0.75  # of the longest stream's pictures, which another camera would have too
MOST_A_SECOND = 120  # pictures


def natural_key(path: Path) -> tuple[list[int | str], str]:
    """Return a key that sorts names in any case, with 2 before 10."""
    pieces = re.split(r"([0-9]+)", path.stem.lower())
    return [int(piece) if i % 2 else piece for i, piece in enumerate(pieces)], path.name


def in_order(files: Sequence[Path]) -> tuple[list[Path], dict[Path, int]]:
    """Sort pictures. If most names hold a time, also return those times in nanoseconds."""
    ordered = sorted(files, key=natural_key)
    times = _date_times(ordered) or _unix_times(ordered) or _decimal_times(ordered)
    if times:
        return sorted(times, key=times.__getitem__), times
    if sum(bool(DECIMAL.search(file.stem)) for file in files) > len(files) / 2:
        fractions = [match[2] for file in files for match in DECIMAL.finditer(file.stem)]
        if not _are_counts(fractions):  # such as the seconds in 12-30-05.25
            ordered.sort(key=_decimal_key)
    numbered = [file for file in ordered if re.search(r"\d", file.stem)]
    return (numbered if len(numbered) >= MOSTLY_NUMBERED * len(files) else ordered), {}


def main_stream(ordered: Sequence[Path], timed: bool) -> list[Path]:
    """Keep one of any streams that run side by side, such as colour and depth, or left and right.

    Names that only differ, as those of separate laps or of labelled frames do, are all kept.
    """
    streams, counters = _streams(ordered)
    streams = [stream for stream in streams if len(stream) > 1]
    if not 1 < len(streams) <= MAX_STREAMS:
        return list(ordered)
    position = {file: index for index, file in enumerate(ordered)}
    most = max(map(len, streams))

    def side_by_side(a: list[Path], b: list[Path]) -> bool:
        fewer = min(len(a), len(b))
        in_a = set(a)
        turns = [file in in_a for file in sorted(a + b, key=position.__getitem__)]
        switches = sum(before != after for before, after in pairwise(turns))
        alternate = switches >= LEAST_SWITCHES * fewer - 1
        cameras_differ = CAMERA.findall(a[0].stem.lower()) != CAMERA.findall(b[0].stem.lower())
        if timed:
            # A rare name, even "left", is a label, unless it names another kind of camera.
            as_many = fewer >= ABOUT_AS_MANY * most
            return alternate and (as_many or _camera_kind(a[0]) != _camera_kind(b[0]))
        shared = len({counters[f] for f in a} & {counters[f] for f in b})
        return 2 * shared > fewer and (alternate or cameras_differ)

    def rank(stream: list[Path]) -> tuple[bool, bool, str]:
        """Photographs first, then whole streams, then left before right and cam0 before cam1."""
        text = re.sub(r"\d{2,}", "", stream[0].name.lower())
        return bool(NOT_A_PHOTO.search(text)), 2 * len(stream) <= most, text

    streams.sort(key=rank)
    kept: list[list[Path]] = []
    dropped: set[Path] = set()
    for stream in streams:
        if any(side_by_side(stream, other) for other in kept):
            dropped.update(stream)
        else:
            kept.append(stream)
    return [file for file in ordered if file not in dropped]


def date_ns(date: re.Match[str], fraction: str = "") -> int:
    """Return the time that DATE has matched. It has no time zone, so it is taken as UTC."""
    seconds = calendar.timegm(tuple(map(int, date.groups()[:6])))
    return seconds * 10**9 + int((date[7] or fraction).ljust(9, "0"))


def spread_over_seconds(times: dict[Path, int]) -> dict[Path, int]:
    """Spread pictures that share a whole second over it, unless all have much the same time."""
    seconds = Counter(times.values())
    if len(seconds) < 2 or len(times) > MOST_A_SECOND * len(seconds):
        return {}
    if any(time % 10**9 for time in seconds):
        return times
    seen: Counter[int] = Counter()
    spread_out = {}
    for file, time in times.items():
        spread_out[file] = time + 10**9 * seen[time] // seconds[time]
        seen[time] += 1
    return spread_out


def _date_times(files: Sequence[Path]) -> dict[Path, int]:
    """Read names such as IMG_20250612_100246.jpg. A date that names a session is no time."""
    found = {file: date for file in files if (date := DATE.search(file.stem))}
    if 2 * len(found) <= len(files):
        return {}
    # Three or six more digits are a fraction of a second, unless they only count up.
    more = [int(date[9]) for date in found.values() if date[9]]
    counts = len(more) > 1 and all(b - a == 1 or b < 2 for a, b in pairwise(more))
    times = {file: date_ns(date, "" if counts else date[9] or "") for file, date in found.items()}
    seconds = sorted(set(times.values()))
    if len(times) > 2 * len(seconds) and any(b - a > 10**9 for a, b in pairwise(seconds[:2])):
        return {}
    return spread_over_seconds(times)


def _camera_kind(file: Path) -> tuple[list[str], list[str]]:
    return NOT_A_PHOTO.findall(file.stem.lower()), NUMBERED_CAMERA.findall(file.stem.lower())


def _streams(files: Sequence[Path]) -> tuple[list[list[Path]], dict[Path, Hashable]]:
    """Group names by their text and by any number that takes few values, as the 0 of cam0 does.

    Also return the other numbers of each name, which count its frames.
    """
    shapes: dict[tuple[str, ...], dict[Path, list[str]]] = defaultdict(dict)
    for file in files:
        name = UNIX_TIME.sub(_digits, DATE.sub(_digits, file.name)).lower()
        pieces = re.split(r"((?<![a-z\d])\d+\.\d+|\d+)", name)
        shapes[tuple(pieces[::2])][file] = pieces[1::2]
    streams: dict[Hashable, list[Path]] = defaultdict(list)
    counters: dict[Path, Hashable] = {}
    for texts, numbers in shapes.items():
        variety = [len(set(column)) for column in zip(*numbers.values(), strict=True)]
        labels = {
            i
            for i, values in enumerate(variety)
            if values <= (MOST_NAMED_CAMERAS if texts[i][-1:].isalpha() else MOST_CAMERAS)
            and values < max(variety)
        }
        for file, own in numbers.items():
            streams[texts, tuple(own[i] for i in labels)].append(file)
            counters[file] = tuple(Decimal(n) for i, n in enumerate(own) if i not in labels)
    return list(streams.values()), counters


def _digits(time: re.Match[str]) -> str:
    return re.sub(r"\D", "", time[0])


def _unix_times(files: Sequence[Path]) -> dict[Path, int]:
    """Read seconds, milliseconds, microseconds or nanoseconds since 1970, amid any other text."""
    found = {file: matches[-1] for file in files if (matches := UNIX_TIME.findall(file.stem))}
    if 2 * len(found) < len(files) or not found:
        return {}
    decimals, counts = ([match[i] for match in found.values() if match[i]] for i in (2, 3))
    if counts and len({match[0] for match in found.values()}) == 1:
        return {}  # the time at which a session began, and then a frame's number
    if _are_counts(decimals):
        counts = decimals
    digits = 3 * math.ceil(max(map(len, counts), default=0) / 3)  # milli-, micro- or nanoseconds
    times = {
        file: int(seconds + (more or (decimal or count).zfill(digits)).ljust(9, "0")[:9])
        for file, (seconds, more, decimal, count) in found.items()
    }
    return times if _mostly_distinct(times) else {}


def _decimal_times(files: Sequence[Path]) -> dict[Path, int]:
    """Read seconds such as those of t_12.25.png, if they are the only number that changes."""
    found = {file: match for file in files if (match := DECIMAL.search(file.stem))}
    if 2 * len(found) <= len(files) or _are_counts([match[2] for match in found.values()]):
        return {}
    others = {tuple(re.findall(r"\d+", DECIMAL.sub("", file.stem, count=1))) for file in found}
    times = {file: int(Decimal(match[0]) * 10**9) for file, match in found.items()}
    name_cameras = all(CAMERA.search(file.stem.lower()) for file in found)
    cameras = name_cameras and len(others) <= MOST_CAMERAS
    sound = (len(others) == 1 or cameras) and max(times.values()) < 2**63
    return times if sound and _mostly_distinct(times) else {}


def _mostly_distinct(times: dict[Path, int]) -> bool:
    """Tell frames' own times, which a few cameras may share, from a time that names a session."""
    distinct = len(set(times.values()))
    return distinct >= min(2, len(times)) and MOST_SHARING * distinct >= len(times)


def _are_counts(fractions: Sequence[str]) -> bool:
    """Tell whole numbers after a dot, as in cam0.10 or f"{sec}.{nanosec}", from decimals."""
    lengths = set(map(len, fractions))
    longer = [digits for digits in fractions if len(digits) > 1]
    if len(lengths) < 2 or any(digits[0] == "0" for digits in longer):
        return False
    return any(digits[-1] == "0" for digits in longer) or (max(lengths) == 9 and len(longer) > 10)


def _decimal_key(path: Path) -> list[Decimal | str]:
    pieces = re.split(r"([0-9]+(?:\.[0-9]+(?!\.?[0-9]))?)", path.stem.lower())
    return [Decimal(piece) if i % 2 else piece for i, piece in enumerate(pieces)]
