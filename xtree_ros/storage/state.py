"""A model as plain values and arrays, and the checks on one that was read from a file."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import DTypeLike


class Joined:
    """Pieces that stand for one array of bytes, so that saving a large map copies nothing."""

    def __init__(self, pieces: list[bytes]) -> None:
        self.pieces = pieces

    def __array__(self, dtype: object = None, copy: bool | None = None) -> np.ndarray:
        return np.frombuffer(b"".join(self.pieces), np.uint8)


@dataclass
class State:
    """A snapshot of a model: JSON values and arrays that the model will not change again."""

    kind: str
    values: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, Any] = field(default_factory=dict)

    def add(self, name: str, part: State) -> None:
        """Store another object's state inside this one."""
        self.values[name] = {"kind": part.kind, "values": part.values}
        self.arrays.update({f"{name}.{key}": array for key, array in part.arrays.items()})

    def part(self, name: str) -> State:
        """Return what `add` stored."""
        prefix = f"{name}."
        arrays = {k.removeprefix(prefix): a for k, a in self.arrays.items() if k.startswith(prefix)}
        return State(self.values[name]["kind"], self.values[name]["values"], arrays)

    def array(self, name: str, dtype: DTypeLike, *shape: int | None) -> np.ndarray:
        """Return an array after checking its type, its shape (None is any length) and for NaN."""
        array = np.asarray(self.arrays[name])
        require(
            array.dtype == dtype
            and array.ndim == len(shape)
            and all(want in (None, have) for want, have in zip(shape, array.shape, strict=True)),
            f"'{name}' has the wrong type or shape",
        )
        require(array.dtype.kind != "f" or np.isfinite(array).all(), f"'{name}' is not finite")
        return array

    def count(self, name: str) -> int:
        """Return a value after checking that it is a whole number from 0 up."""
        value = self.values[name]
        require(type(value) is int and 0 <= value < 2**62, f"'{name}' is not a count")
        return value


def require(condition: Any, problem: str) -> None:
    """Refuse a state that breaks one of a model's invariants."""
    if not condition:
        raise ValueError(problem)
