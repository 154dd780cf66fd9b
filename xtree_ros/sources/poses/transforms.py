"""The tree of TF frames, as it is now. It needs no tf2 library."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from xtree_ros.sources.poses.messages import frame_name, matrix, to_nanoseconds

MOST_FRAMES = 10_000  # further ones are ignored


class Edge(NamedTuple):
    """The last that was heard of one frame."""

    parent: str
    static: bool
    message: Any  # a geometry_msgs/TransformStamped


class Transforms:
    """Keeps the newest transform from each frame to its parent.

    Attributes:
        edges: By the name of the child frame.
        version: A number that grows with every change, but for a moving frame's movement.
    """

    def __init__(self) -> None:
        self.edges: dict[str, Edge] = {}
        self.version = 0

    def add(self, message: Any, static: bool) -> None:
        """Take in a geometry_msgs/TransformStamped."""
        parent, child = frame_name(message.header.frame_id), frame_name(message.child_frame_id)
        old = self.edges.get(child)
        if parent and child and (old or len(self.edges) < MOST_FRAMES):
            only_moves = old and old.parent == parent and not (static or old.static)
            if not only_moves:
                self.version += 1
            self.edges[child] = Edge(parent, static, message)

    def names(self) -> set[str]:
        return {*self.edges, *(edge.parent for edge in self.edges.values())}

    def chain(self, frame: str) -> list[str]:
        """Return a frame, and those above it up to its tree's root."""
        frames = {frame: None}
        while frame in self.edges and (frame := self.edges[frame].parent) not in frames:
            frames[frame] = None
        return list(frames)

    def stamp(self, frame: str, reference: str) -> int | None:
        """Return when a frame last moved in another; None if it is fixed there, or is not there."""
        ours, theirs = self._path(frame, reference) or ([], [])
        moving = (
            to_nanoseconds(edge.message.header.stamp) for edge in ours + theirs if not edge.static
        )
        return max(moving, default=None)

    def lookup(self, frame: str, reference: str) -> np.ndarray | None:
        """Return a frame's pose in another as 4x4, if they are joined by sound transforms."""
        if (path := self._path(frame, reference)) is None:
            return None
        ours, theirs = map(_product, path)
        if ours is None or theirs is None:
            return None
        return np.linalg.solve(theirs, ours) if path[1] else ours

    def _path(self, frame: str, reference: str) -> tuple[list[Edge], list[Edge]] | None:
        """Return the edges from each of two frames up to where they meet, if they do."""
        ours, theirs = self.chain(frame), self.chain(reference)
        shared = set(ours).intersection(theirs)
        if not shared:
            return None
        our_edges = [self.edges[name] for name in ours if name not in shared]
        their_edges = [self.edges[name] for name in theirs if name not in shared]
        return our_edges, their_edges


def _product(edges: list[Edge]) -> np.ndarray | None:
    product = np.eye(4)
    for edge in edges:
        transform = edge.message.transform
        if (step := matrix(transform.translation, transform.rotation)) is None:
            return None
        product = step @ product
    return product
