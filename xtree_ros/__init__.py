"""A visual vocabulary for mobile robots.

The classes are imported on first use, so that an executable can limit threads before NumPy loads.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from xtree_ros.learners.scent.learner import Scent
    from xtree_ros.learners.xtree.tree import XTree
    from xtree_ros.storage.model_file import ModelFileError
    from xtree_ros.vision.encoder import ConceptEncoder
    from xtree_ros.vision.grey import FrameError

__all__ = ["ConceptEncoder", "FrameError", "ModelFileError", "Scent", "XTree"]

_MODULES = {
    "ConceptEncoder": "vision.encoder",
    "FrameError": "vision.grey",
    "ModelFileError": "storage.model_file",
    "Scent": "learners.scent.learner",
    "XTree": "learners.xtree.tree",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
