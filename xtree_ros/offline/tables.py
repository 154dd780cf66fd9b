"""vectors.npz, vectors.csv and vectors.parquet, put together from the recordings' pieces."""

from __future__ import annotations

import shutil
import zipfile
from collections.abc import Sequence
from pathlib import Path

from xtree_ros.offline.piece import CSV
from xtree_ros.offline.rows import SavedRows
from xtree_ros.offline.terminal import warn

NPZ = "vectors.npz"
PARQUET = "vectors.parquet"
FILES = (NPZ, CSV, PARQUET)


def write_tables(pieces: Sequence[Path], recordings: Sequence[str], folder: Path) -> None:
    """Write all three into a folder. `recordings` are the names of all, by their index."""
    rows = SavedRows(pieces)
    _write_npz(rows, folder / NPZ)
    _write_csv(pieces, folder / CSV)
    try:
        from xtree_ros.offline.parquet import write_parquet
    except ImportError as error:  # apt has no pyarrow, and the other tables hold the same
        warn(f"no {PARQUET} is written, as that needs the package pyarrow ({error})")
    else:
        write_parquet(rows, recordings, folder / PARQUET)


def _write_npz(rows: SavedRows, path: Path) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name in rows.columns:
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                rows.write_npy(name, member)


def _write_csv(pieces: Sequence[Path], path: Path) -> None:
    with path.open("wb") as table:
        for number, piece in enumerate(pieces):
            with (piece / CSV).open("rb") as lines:
                if number:
                    lines.readline()  # the heading, which the first piece has given
                shutil.copyfileobj(lines, table)
