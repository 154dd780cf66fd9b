"""The map as the arrays of a model file."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from xtree_ros.storage.state import Joined, State, require
from xtree_ros.vision.places import alignment
from xtree_ros.vision.places.keyframes import Keyframe
from xtree_ros.vision.places.locating import PASSES, consensus
from xtree_ros.vision.places.map import MAX_VIEWS, Map
from xtree_ros.vision.places.poses import LARGEST_NUMBER, Pose
from xtree_ros.vision.places.view import cells_of

DESCRIPTOR_BYTES = alignment.BLOCKS * alignment.BLOCK_SIZE


def map_state(graph: Map) -> State:
    """Take a snapshot. Poses in an odometry frame are left out: the next start has another."""
    keyframes: list[Keyframe] = graph.keyframes[:]
    texts = {"": 0}  # the names of places and of TF frames, each with its number

    def number_of(text: str) -> int:
        return texts.setdefault(text, len(texts))

    # Flat lists of numbers become arrays much faster than lists of rows do.
    entries: list[int] = []
    for k in keyframes:
        entries += k.id, k.frame, k.stamp_ns, len(k.picture_file), number_of(k.name), k.place
    links: list[int] = []
    fixes: list[float] = []
    for place_id, place in graph.places.items():
        for target, steps in place.ahead.items():
            links += place_id, target, steps
        for x, y, yaw, frame, position_variance, yaw_variance, odometry in place.fixes:
            if not odometry:
                fixes += place_id, number_of(frame), x, y, yaw, position_variance, yaw_variance
    shifts = np.array([k.shift for k in keyframes], complex)
    arrays = {
        "entries": np.array(entries, np.int64).reshape(-1, 6),
        "views": np.column_stack([shifts.real, shifts.imag, [k.likeness for k in keyframes]]),
        "links": np.array(links, np.int64).reshape(-1, 3),
        "fixes": np.array(fixes, np.float64).reshape(-1, 7),
        "pictures": Joined([k.picture_file for k in keyframes]),
        "descriptors": Joined([k.descriptor for k in keyframes]),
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
    frames_and_variances = table[:, [1, 5, 6]]
    require(
        (frames_and_variances >= 0).all() and (abs(table) < LARGEST_NUMBER).all(), "a pose is wrong"
    )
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
    _, view_counts = np.unique(places, return_counts=True)
    require((view_counts <= MAX_VIEWS).all(), "a place is wrong")
    require((abs(views) < 1e3).all(), "a view is wrong")
    end = 0
    for index, (number, frame, stamp_ns, size, name, place) in enumerate(entries.tolist()):
        picture, end = pictures[end : end + size].tobytes(), end + size
        stored = descriptors[index * DESCRIPTOR_BYTES :][:DESCRIPTOR_BYTES].tobytes()
        own_fixes = fixes.get(place, ())
        right, down, likeness = views[index].tolist()
        keyframe = Keyframe(
            id=number,
            frame=frame,
            stamp_ns=stamp_ns,
            pose=consensus(own_fixes),
            name=texts[name],
            picture_file=picture,
            descriptor=stored,
            place=place,
            shift=complex(right, down),
            likeness=likeness,
        )
        if not stored:
            keyframe = replace(keyframe, descriptor=alignment.to_bytes(cells_of(keyframe.image)))
        graph.add(keyframe)
        graph.places[place].fixes = own_fixes
