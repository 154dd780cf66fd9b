"""What can be saved to a model file and loaded from it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import ClassVar, TypeVar

from xtree_ros.storage import model_file
from xtree_ros.storage.model_file import FilePath, ModelFileError
from xtree_ros.storage.state import State

SavedT = TypeVar("SavedT", bound="Saved")


class Saved(ABC):
    """Something that lives in a model file."""

    kind: ClassVar[str]

    @abstractmethod
    def state(self) -> State:
        """Take a snapshot that later learning does not change."""

    @classmethod
    @abstractmethod
    def from_state(cls: type[SavedT], state: State) -> SavedT:
        """Rebuild from a snapshot, and raise ValueError if it is inconsistent."""

    def save(self, path: FilePath) -> None:
        """Write a model file, atomically."""
        model_file.write(path, self.state())

    @classmethod
    def load(cls: type[SavedT], path: FilePath) -> SavedT:
        """Read a model file. Learning goes on exactly as if it had never been saved."""

        def build(state: State) -> SavedT:
            if state.kind != cls.kind:
                raise ModelFileError(
                    f"holds a model of kind '{state.kind}', not '{cls.kind}'. Name another path."
                )
            return cls.from_state(state)

        return model_file.read(path, build)
