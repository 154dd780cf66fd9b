"""The map as the arrays of a model file."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from xtree_ros.storage.state import Joined, State, require
from xtree_ros.vision.places import alignment
from xtree_ros.vision.places.keyframes import Keyframe
from xtree_ros.vision.places.locating import PASSES, consensus
from xtree_ros.vision.places.map import MAX_VIEWS, Map
from xtree_ros.vision.places.poses import Pose
from xtree_ros.vision.places.view import cells_of

DESCRIPTOR_BYTES = alignment.BLOCKS * alignment.BLOCK_SIZE


def map_state(graph: Map) -> State:
    """Take a snapshot. Poses in an odometry frame are left out: the next start has another."""
    frames: list[Keyframe] = graph.keyframes[:]
    texts = {"": 0}  # the names of places and of TF frames, each with its number
    entries: list[int] = []
    for k in frames:
        name = texts.setdefault(k.name, len(texts))
        entries += k.id, k.frame, k.stamp_ns, len(k.picture_file), name, k.place
    links: list[int] = []
    fixes: list[float] = []
    for place_id, place in graph.places.items():
        for target, steps in place.ahead.items():
            links += place_id, target, steps
        for fix in place.fixes:
            if not fix.odometry:
                fixes += place_id, texts.setdefault(fix.frame, len(texts)), *fix[:3], *fix[4:6]
    offsets = np.array([k.offset for k in frames], complex)
    arrays = {
        "entries": np.array(entries, np.int64).reshape(-1, 6),
        "views": np.column_stack([offsets.real, offsets.imag, [k.likeness for k in frames]]),
        "links": np.array(links, np.int64).reshape(-1, 3),
        "fixes": np.array(fixes, np.float64).reshape(-1, 7),
        "pictures": Joined([k.picture_file for k in frames]),
        "descriptors": Joined([k.descriptor for k in frames]),
    }
    return State("keyframes", {"texts": list(texts), "next_id": graph.next_id}, arrays)


def restore_map(state: State, graph: Map) -> None:
    """Fill an empty map."""
    texts = state.values["texts"]
    require(type(texts) is list and all(type(t) is str for t in texts), "a name is not text")
    _restore_keyframes(state, graph, texts, _fixes(state, texts))
    for source, target, steps in state.array("links", np.int64, None, 3).tolist():
        known = source in graph.places and target in graph.places
        require(known and source != target and steps > 0, "a link is wrong")
        graph.link(source, target, steps)
    require(state.count("next_id") >= graph.next_id, "the keyframes' ids are wrong")
    graph.next_id = state.count("next_id")
    graph.trim()


def _fixes(state: State, texts: list[str]) -> dict[int, tuple[Pose, ...]]:
    table = state.array("fixes", np.float64, None, 7)
    require((table[:, [1, 5, 6]] >= 0).all() and (abs(table) < 1e18).all(), "a pose is wrong")
    fixes: dict[int, tuple[Pose, ...]] = {}
    for place, frame, x, y, yaw, *variances in table.tolist():
        fix = Pose(x, y, yaw, texts[int(frame)], *variances)
        fixes[int(place)] = (*fixes.get(int(place), ()), fix)[-PASSES:]
    return fixes


def _restore_keyframes(
    state: State, graph: Map, texts: list[str], fixes: dict[int, tuple[Pose, ...]]
) -> None:
    """If the state has no descriptors, they are made from the pictures."""
    entries = state.array("entries", np.int64, None, 6)
    count = len(entries)
    views = state.array("views", np.float64, count, 3)
    pictures, descriptors = (state.array(n, np.uint8, None) for n in ("pictures", "descriptors"))
    ids, _, _, sizes, names, places = entries.T
    require(
        count <= graph.capacity,
        f"the model holds {count} keyframes, so max_keyframes cannot be {graph.capacity}",
    )
    require((ids >= 0).all() and (np.diff(ids) > 0).all(), "the keyframes' ids are wrong")
    require((sizes > 0).all() and sum(sizes.tolist()) == len(pictures), "keyframes are cut off")
    require(len(descriptors) in (0, count * DESCRIPTOR_BYTES), "descriptors are cut off")
    require((names >= 0).all(), "a keyframe's name is wrong")
    require(np.isin(places, ids[ids == places]).all() and (places <= ids).all(), "a place is wrong")
    require(
        np.unique(places, return_counts=True)[1].max(initial=0) <= MAX_VIEWS, "a place is wrong"
    )
    require((abs(views) < 1e3).all(), "a view is wrong")
    end = 0
    for index, (number, frame, stamp_ns, size, name, place) in enumerate(entries.tolist()):
        picture, end = pictures[end : end + size].tobytes(), end + size
        stored = descriptors[index * DESCRIPTOR_BYTES :][:DESCRIPTOR_BYTES].tobytes()
        own_fixes = fixes.get(place, ())
        pose, (right, down, likeness) = consensus(own_fixes), views[index].tolist()
        fit = complex(right, down), likeness
        keyframe = Keyframe(
            number, frame, stamp_ns, pose, texts[name], picture, stored, place, *fit
        )
        if not stored:
            keyframe = replace(keyframe, descriptor=alignment.to_bytes(cells_of(keyframe.image)))
        graph.add(keyframe)
        graph.places[place].fixes = own_fixes
