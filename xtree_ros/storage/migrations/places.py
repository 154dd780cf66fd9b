"""Migrations of an encoder's map."""

from __future__ import annotations

import numpy as np

from xtree_ros.storage.state import State, require

STEP_GAP = 0.45  # format 2 kept how much the view changed between keyframes; this is one step
LARGEST_SIDE = 160 * 160  # pixels, of a format 1 picture; it keeps the product of two in range
LEAST_TURNING = 0.05  # of the turns, in square radians, from which they show a field of view
NARROWEST = 0.2  # radians: a field of view outside these two was spoilt by a localiser's jump
WIDEST = 3.0
TURNS = 5  # for which such a field of view counts


def keyframes_gain_ids_poses_and_names(state: State) -> None:
    """Format 1 to 2. Each picture is kept exactly, as a PGM file, and is described on loading."""
    if state.kind != "encoder":
        return
    old = state.part("places")
    entries, pixels = old.array("entries", np.int64, None, 4), old.array("pixels", np.uint8, None)
    count, shapes = len(entries), entries[:, 2:]
    require(((shapes >= 3) & (shapes <= LARGEST_SIDE)).all(), "a keyframe has a wrong size")
    sizes = shapes.prod(axis=1)
    require(sizes.sum() == len(pixels), "keyframes are cut off")
    files = [
        b"P5 %d %d 255\n" % (columns, rows) + image.tobytes()
        for (rows, columns), image in zip(shapes, np.split(pixels, sizes.cumsum()), strict=False)
    ]
    table = np.zeros((count, 6), np.int64)
    table[:, 0] = np.arange(count)  # the id
    table[:, 1:3] = entries[:, :2]  # the frame's number and its stamp
    table[:, 3] = [len(file) for file in files]
    table[:, 5] = -1  # the pose's TF frame, of which there is none
    arrays = {
        "entries": table,
        "poses": np.zeros((count, 5)),
        "gaps": np.full(count, 0.5, np.float32),
        "pictures": np.frombuffer(b"".join(files), np.uint8),
        "descriptors": np.empty(0, np.uint8),
    }
    values = {"frames": old.values["frames"], "next_id": count, "texts": [""], "turns": [0.0, 0.0]}
    for name in old.arrays:
        del state.arrays[f"places.{name}"]
    state.add("places", State("keyframes", values, arrays))


def keyframes_become_linked_places(state: State) -> None:
    """Format 2 to 3. Each keyframe is a place, linked to the next, and its pose is its one fix."""
    if state.kind != "encoder":
        return
    old = state.part("places")
    entries = old.array("entries", np.int64, None, 6).copy()
    count, ids, frames = len(entries), entries[:, 0], entries[:, 5]
    poses, gaps = old.array("poses", np.float64, count, 5), old.array("gaps", np.float32, count)
    require((frames >= -1).all(), "a keyframe's name is wrong")
    fixes = np.column_stack([ids, frames, poses])[frames >= 0]
    steps = (gaps[1:] / STEP_GAP).clip(1, count).astype(np.int64)
    entries[:, 5] = ids
    del state.arrays["places.poses"], state.arrays["places.gaps"]
    state.arrays |= {
        "places.entries": entries,
        "places.views": np.tile([0.0, 0.0, 1.0], (count, 1)),
        "places.links": np.column_stack([ids[:-1], ids[1:], steps]),
        "places.fixes": fixes,
        "places.dirt": np.zeros((60, 80), np.float32),
        "places.changes": np.zeros((0, 4), np.int64),
        "places.change_places": np.zeros((0, 4)),
        "places.turn_rates": _turn_rates(*map(float, old.values.pop("turns"))),
    }
    old.values.update(levelling=[0.0, 0.0], pose_source="", next_change=1)


def _turn_rates(squares: float, products: float) -> np.ndarray:
    """Format 2 summed the robot's turns squared, and times their offsets, with no check of them."""
    sound = squares > LEAST_TURNING and 1 / WIDEST < abs(products) / squares < 1 / NARROWEST
    return np.tile([products / squares, 0.0], (TURNS, 1)) if sound else np.zeros((0, 2))
