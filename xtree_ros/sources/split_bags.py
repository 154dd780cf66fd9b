"""Which files are bags, and which of those are the parts of one."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from xtree_ros.sources.names import natural_key
from xtree_ros.sources.recording import needing_readers

BAGS = (
    *(f"{kind}{packed}" for kind in (".mcap", ".db3", ".bag") for packed in ("", ".zstd", ".zst")),
    ".bag.active",
)
PART_NUMBER = re.compile(r"(_?\d{4}(-\d\d){5})?[_-]\d+$")  # ROS 1 puts each part's date before it
SPLIT_GAP_NS = 10 * 10**9  # the parts of a split bag follow each other more closely than this
SPLIT_OVERLAP_NS = 10**9  # and overlap by less than this


def bag_files(files: Collection[Path]) -> list[Path]:
    """Return them in order. Playing a compressed bag leaves an unpacked copy of each beside it."""
    bags = {file for file in files if file.name.lower().endswith(BAGS)}
    single = (file for file in bags if file.with_suffix("") not in bags)
    return sorted(single, key=lambda file: natural_key(Path(f"{_bag_stem(file)}.bag")))


def split_bags(files: Sequence[Path]) -> Iterator[list[Path]]:
    """Group the parts of split bags. Names alone cannot tell those from run_1, run_2 and so on."""
    namesakes: dict[str, list[Path]] = defaultdict(list)
    for file in files:
        namesakes[PART_NUMBER.sub("", _bag_stem(file))].append(file)
    for parts in namesakes.values():
        yield from _chains(parts) if len(parts) > 1 else [parts]


def _chains(parts: list[Path]) -> list[list[Path]]:
    """Join each file to the one before it, if it begins when that one ends."""
    with needing_readers("a bag"):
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
            follows = -SPLIT_OVERLAP_NS < now.start_ns - last.end_ns < SPLIT_GAP_NS + 3 * period_ns
        else:
            follows = False
        if follows:
            chains[-1].append(part)
        else:
            chains.append([part])
        last = now
    return [parts] if len(chains) == 1 else chains + unreadable


def _bag_stem(file: Path) -> str:
    return re.sub(r"\.(mcap|db3|bag)(\.\w+)?$", "", file.name, flags=re.IGNORECASE)
