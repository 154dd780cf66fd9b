"""Lines of CSV in which a user's text stays text, also in a spreadsheet."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from xtree_ros.offline.rows import RECORDINGS, TYPES, VECTORS, Row, flat_names

# What a spreadsheet would convert, although it begins with a letter.
BOOLEAN_OR_DATE = re.compile(
    r"(true|false|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*[\W\d]+)", re.IGNORECASE
)
FORMATS = {  # of the columns of vectors.csv, which leaves out grids and masks
    **dict.fromkeys(("frame", "stamp_ns", "match", "match_stamp_ns", "revisit", "scene"), "%d"),
    **dict.fromkeys(("novelty", "score", "change", "ground", "yaw"), "%.4f"),
    **dict.fromkeys(("x", "y"), "%.3f"),
    **dict.fromkeys(VECTORS, "%.6g"),
    **dict.fromkeys(("pose_frame", "place_name", *RECORDINGS), "%s"),
}


def as_text(name: str) -> str:
    """Put an apostrophe before a name that a spreadsheet would run as a formula, or convert."""
    is_safe = not name or (name[0].isalpha() and not BOOLEAN_OR_DATE.fullmatch(name))
    return name if is_safe else f"'{name}"


def path_as_text(path: Path) -> str:
    """Return a path that starts with a dot or a slash, so that a spreadsheet takes it for text.

    As "=a.bag" it would be run as a formula, and as "001" or "2024-05-06" it would be converted.
    """
    text = str(path).encode(errors="backslashreplace").decode()
    return text if path.is_absolute() or path.parts[:1] in ((), ("..",)) else f"./{text}"


def csv_line(*cells: object) -> str:
    """Return a line of CSV in which all text is quoted."""
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n").writerow(cells)
    return line.getvalue()


def heading_of(row: Row, recording: str | None) -> str:
    """Return the first line of vectors.csv, for the lines that `lines_of` gives."""
    return ",".join(name for name, _ in _flat_columns(row, recording)) + "\n"


def lines_of(rows: Sequence[Row], recording: str | None) -> Iterator[str]:
    """Yield some lines of vectors.csv. They name their `recording`, unless that is None."""
    # One format for the whole line is several times as fast as the csv module.
    template = ",".join(form for _, form in _flat_columns(rows[0], recording)) + "\n"
    quoted = cache(lambda text: csv_line(text).removesuffix("\n"))
    columns = _columns(recording)
    for row in rows:
        cells = []
        for column in columns:
            value = getattr(row, column)
            if column in VECTORS:
                cells += value.tolist()
            elif column in RECORDINGS:
                cells.append(quoted(recording if value >= 0 else ""))
            elif TYPES[column] is str:
                cells.append(quoted(as_text(value)))
            else:
                cells.append(value)
        yield template % tuple(cells)


def _columns(recording: str | None) -> list[str]:
    left_out = () if recording else RECORDINGS
    return [column for column in Row._fields if column in FORMATS and column not in left_out]


def _flat_columns(row: Row, recording: str | None) -> Iterator[tuple[str, str]]:
    """Yield the name and the format of each cell in a line."""
    for column in _columns(recording):
        for name in flat_names(column, np.shape(getattr(row, column))):
            yield name, FORMATS[column]
