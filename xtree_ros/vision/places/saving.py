"""The map as the arrays of a model file."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from xtree_ros.storage.state import Joined, State, require
from xtree_ros.vision.places import alignment
from xtree_ros.vision.places.keyframes import Keyframe, Keyframes
from xtree_ros.vision.places.poses import Pose
from xtree_ros.vision.places.view import cells_of

DESCRIPTOR_BYTES = alignment.BLOCKS * alignment.BLOCK_SIZE


def map_state(keyframes: Keyframes) -> State:
    """Take a snapshot. Poses in an odometry frame are left out: the next start has another."""
    frames: list[Keyframe] = keyframes[:]
    texts = {"": 0}  # the names of places and of TF frames, each with its number
    entries: list[int] = []
    poses: list[float] = []
    for k in frames:
        pose = k.pose if k.pose and not k.pose.odometry else None
        frame = texts.setdefault(pose.frame, len(texts)) if pose else -1
        name = texts.setdefault(k.name, len(texts))
        entries += k.id, k.frame, k.stamp_ns, len(k.picture_file), name, frame
        poses += pose[:3] + pose[4:6] if pose else (0.0,) * 5
    arrays = {
        "entries": np.array(entries, np.int64).reshape(-1, 6),
        "poses": np.array(poses, np.float64).reshape(-1, 5),
        "gaps": keyframes.gaps.copy(),
        "pictures": Joined([k.picture_file for k in frames]),
        "descriptors": Joined([k.descriptor for k in frames]),
    }
    return State("keyframes", {"texts": list(texts), "next_id": keyframes.next_id}, arrays)


def restore_map(state: State, keyframes: Keyframes) -> None:
    """Fill an empty map. If the state has no descriptors, they are made from the pictures."""
    entries, texts = state.array("entries", np.int64, None, 6), state.values["texts"]
    count = len(entries)
    poses = state.array("poses", np.float64, count, 5)
    gaps = state.array("gaps", np.float32, count)
    pictures, descriptors = (state.array(n, np.uint8, None) for n in ("pictures", "descriptors"))
    ids, _, _, sizes, names, frames = entries.T
    require(
        count <= keyframes.capacity,
        f"the model holds {count} keyframes, so max_keyframes cannot be {keyframes.capacity}",
    )
    require((ids >= 0).all() and (np.diff(ids) > 0).all(), "the keyframes' ids are wrong")
    require((sizes > 0).all() and sum(sizes.tolist()) == len(pictures), "keyframes are cut off")
    require(len(descriptors) in (0, count * DESCRIPTOR_BYTES), "descriptors are cut off")
    require(type(texts) is list and all(type(t) is str for t in texts), "a name is not text")
    require((names >= 0).all() and (frames >= -1).all(), "a keyframe's name is wrong")
    require((poses[:, 3:] >= 0).all() and (abs(poses) < 1e18).all(), "a pose is wrong")
    end = 0
    for index, (number, frame, stamp_ns, size, name, tf_frame) in enumerate(entries.tolist()):
        x, y, yaw, *variances = poses[index].tolist()
        pose = Pose(x, y, yaw, texts[tf_frame], *variances) if tf_frame >= 0 else None
        picture, end = pictures[end : end + size].tobytes(), end + size
        stored = descriptors[index * DESCRIPTOR_BYTES :][:DESCRIPTOR_BYTES].tobytes()
        keyframe = Keyframe(number, frame, stamp_ns, pose, texts[name], picture, stored)
        if not stored:
            keyframe = replace(keyframe, descriptor=alignment.to_bytes(cells_of(keyframe.image)))
        keyframes.add(keyframe, gaps[index])
    require(state.count("next_id") >= keyframes.next_id, "the keyframes' ids are wrong")
    keyframes.next_id = state.count("next_id")
