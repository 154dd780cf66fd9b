"""The ground, learned by driving."""

import math

import numpy as np
import pytest

from xtree_ros import ConceptEncoder
from xtree_ros.vision.places.poses import Pose

from helpers.street import HEIGHT, ROAD, in_cells, street, with_box

FRAMES, _ = street(40)
NEW_FRAMES, NEW_TRUTH = street(6, seed=1)


def driven(pose_at, frames=FRAMES, learn=True, encoder=None):
    encoder = encoder or ConceptEncoder(max_keyframes=0, max_surfaces=32)
    for number, frame in enumerate(frames):
        encoder.step(frame, number * 10**8, pose_at(number), learn)
    return encoder


def ground(encoder, frames=NEW_FRAMES):
    return np.array([encoder.process(frame, learn=False).ground for frame in frames])


def forwards(number):
    return Pose(0.2 * number, 0, 0)


@pytest.mark.parametrize(
    "pose_at",
    [
        forwards,
        lambda n: (3, -8 * n, -math.pi / 2),
        lambda n: Pose(5 * math.sin(n / 30), -5 * math.cos(n / 30), n / 30, "odom", odometry=True),
    ],
    ids=["slowly", "in long steps", "in a curve"],
)
def test_what_is_driven_onto_is_ground_and_what_is_unfamiliar_is_not(pose_at):
    encoder = driven(pose_at)
    assert not encoder.ground.problem
    assert np.mean((ground(encoder) > 0.5) == (in_cells(NEW_TRUTH) == ROAD)) > 0.97
    found = ground(encoder, [with_box(NEW_FRAMES[0], range(22, 27), range(17, 23))])[0]
    assert found[23:26, 18:22].max() < 0.2 and found[23:26, :10].min() > 0.5
    assert found.min() >= 0 and found.max() <= 1


def test_a_camera_that_looks_down_finds_the_ground_above_the_middle():
    frames, truth = street(46, horizon=36)
    found = ground(driven(forwards, frames[:40]), frames[40:]) > 0.5
    assert np.mean(found == (in_cells(truth[40:]) == ROAD)) > 0.95


@pytest.mark.parametrize(
    ("pose_at", "cause"),
    [
        (lambda n: None, "no frame has had a pose"),
        (lambda n: Pose(0.08 * (n % 2), 0, 0), "not driven forwards"),
        (lambda n: Pose(0, 0, n / 5), "not driven forwards"),
        (lambda n: Pose(-0.2 * n, 0, 0), "not driven forwards"),
        (lambda n: Pose(0, 0.2 * n, 0), "not driven forwards"),
        (lambda n: Pose(5 * (n % 2), 0, 0, f"frame {n % 2}"), "not driven forwards"),
    ],
    ids=["handheld", "parked", "turning", "backwards", "sideways", "two frames"],
)
def test_a_camera_that_is_not_driven_forwards_learns_nothing_and_says_so(pose_at, cause):
    encoder = driven(pose_at)
    assert np.isnan(ground(encoder)).all() and cause in encoder.ground.problem


def test_nothing_is_learned_while_frozen_or_in_the_dark():
    assert np.isnan(ground(driven(forwards, learn=False))).all()
    assert np.isnan(ground(driven(forwards, [0 * frame for frame in FRAMES]))).all()


@pytest.mark.parametrize("changes", [0, 3], ids=["frozen", "stuck, with passers-by"])
def test_a_view_that_stands_still_while_the_poses_go_on_teaches_no_ground(changes):
    wall = street(1, horizon=HEIGHT)[0][0]
    views = [with_box(wall, range(8), range(10 * n, 10 * n + 10)) for n in range(changes + 1)]
    frames = [view for view in views for _ in range(30)]
    encoder = driven(forwards, frames + FRAMES[:1])
    assert np.isnan(ground(encoder, [wall])).all()
    driven(lambda number: forwards(len(frames) + number), encoder=encoder)
    assert ground(encoder)[:, 20:].min() > 0.5 > ground(encoder, [wall])[:, 24:].max()


def test_a_bad_pose_is_refused_before_anything_is_learned():
    encoder = ConceptEncoder()
    with pytest.raises(ValueError, match="finite"):
        encoder.step(FRAMES[0], 0, Pose(math.nan, 0, 0))
    assert encoder.frames_learned == 0


def test_the_ground_is_saved_and_a_new_floor_adds_to_it(tmp_path):
    encoder = driven(forwards)
    encoder.save(tmp_path / "model.npz")
    loaded = ConceptEncoder.load(tmp_path / "model.npz")
    assert (ground(loaded) == ground(encoder)).all()
    carpeted = [with_box(frame, range(17, 30), range(40)) for frame in street(120, seed=2)[0]]
    assert ground(loaded, carpeted[:3])[:, 20:].max() < 0.5
    driven(forwards, carpeted, encoder=loaded)
    assert ground(loaded, carpeted[:3])[:, 20:].min() > 0.5 and ground(loaded)[:, 20:].min() > 0.5
