"""The model file: an uncompressed NPZ of plain arrays, one of which is a JSON header.

Nothing is pickled, so loading runs no code. Nothing is compressed, so loading takes no more memory
than the file's size. Every array has a checksum, which is verified as it is read.
"""

from __future__ import annotations

import json
import math
import os
import zipfile
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, TypeVar

import numpy as np

from xtree_ros.storage.migrations import VERSION, migrate
from xtree_ros.storage.state import Joined, State, require

FORMAT = "xtree_ros"
MAX_BYTES = 4 * 2**30  # of a file that is loaded
PIECES_PER_WRITE = 200  # many, because after each write the saving thread must wait for the GIL

FilePath = str | os.PathLike[str]
Model = TypeVar("Model")


class ModelFileError(ValueError):
    """A file is not a model that this release can open."""


def write(path: FilePath, state: State) -> None:
    """Replace the file at `path` in one step, so that it is always a whole model."""
    target = Path(path).expanduser().resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    header = {"format": FORMAT, "version": VERSION, "kind": state.kind, "values": state.values}
    arrays = {"header": np.frombuffer(json.dumps(header).encode(), np.uint8), **state.arrays}
    with TemporaryDirectory(prefix=f".{target.name}.", suffix=".tmp", dir=target.parent) as folder:
        draft = Path(folder, target.name)
        with draft.open("wb") as file:
            with zipfile.ZipFile(file, "w") as archive:
                for name, array in arrays.items():
                    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                        _write_array(member, array)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)


def read(path: FilePath, build: Callable[[State], Model]) -> Model:
    """Read a model file and return what `build` makes of its state.

    Raises OSError if the file cannot be opened, and ModelFileError for what is in it.
    """
    source = Path(path).expanduser()
    with source.open("rb") as file:
        try:
            return build(_parse(file, source.stat().st_size))
        except ModelFileError as error:
            raise ModelFileError(f"{source} {error}") from None
        except Exception as error:  # zipfile, json and NumPy each have their own kinds
            cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
            raise ModelFileError(
                f"{source} is damaged ({cause or type(error).__name__}). "
                "Restore it from a backup, or move it away to start afresh."
            ) from error


def _write_array(member: IO[bytes], array: np.ndarray | Joined) -> None:
    if not isinstance(array, Joined):
        np.lib.format.write_array(member, array, (1, 0), allow_pickle=False)
        return
    header = {"descr": "|u1", "fortran_order": False, "shape": (sum(map(len, array.pieces)),)}
    np.lib.format.write_array_header_1_0(member, header)
    for start in range(0, len(array.pieces), PIECES_PER_WRITE):
        member.write(b"".join(array.pieces[start : start + PIECES_PER_WRITE]))


def _parse(file: Any, size: int) -> State:
    foreign = ModelFileError("is not an xtree_ros model. Name a model file, or a new path.")
    if size > MAX_BYTES:
        raise ModelFileError(f"is larger than a model can be ({MAX_BYTES >> 30} GiB).")
    require(size, "it is empty")
    if file.read(2) != b"PK":
        raise foreign
    with zipfile.ZipFile(file) as archive:
        if "header.npy" not in archive.namelist():
            raise foreign
        members = archive.infolist()
        require(sum(m.file_size for m in members) <= size, "it claims more than it holds")
        arrays = {m.filename.removesuffix(".npy"): _read_array(archive, m) for m in members}
    header = json.loads(arrays.pop("header").tobytes())
    if header["format"] != FORMAT:
        raise foreign
    if header["version"] > VERSION:
        raise ModelFileError(
            f"is in format {header['version']}, and this release reads up to format {VERSION}. "
            "Upgrade xtree_ros, or name another path."
        )
    return migrate(State(header["kind"], header["values"], arrays), header["version"])


def _read_array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> np.ndarray:
    require(member.compress_type == zipfile.ZIP_STORED, "it was compressed after saving")
    with archive.open(member) as stream:
        require(np.lib.format.read_magic(stream) == (1, 0), "an array has an unknown layout")
        shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
        size = stream.tell() + math.prod(shape) * dtype.itemsize
        require(dtype.kind in "biuf" and size == member.file_size, "an array's header is wrong")
        stream.seek(0)
        return np.lib.format.read_array(stream, allow_pickle=False)
