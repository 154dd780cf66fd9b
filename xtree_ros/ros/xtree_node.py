"""The `xtree_node` executable. The node itself is in `node.py`."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rclpy.node import Node

THREAD_VARIABLES = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS")


def main() -> None:
    """Run the node on one core: idle BLAS and OpenCV workers would spin on the others."""
    for name in THREAD_VARIABLES:
        os.environ.setdefault(name, "1")  # read when NumPy loads, hence the late imports
    from xtree_ros.ros.runner import run

    run(_make_node)


def _make_node() -> Node:
    import cv2

    from xtree_ros.ros.fast_dds import receiving_profile
    from xtree_ros.ros.node import XTreeNode

    cv2.setNumThreads(0)
    with receiving_profile():
        return XTreeNode()


if __name__ == "__main__":
    main()
