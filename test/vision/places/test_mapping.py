"""What a drive leaves on the map: keyframes, their poses and their names."""

import math

import numpy as np
import pytest

from xtree_ros import ConceptEncoder
from xtree_ros.vision.places.poses import Pose
from xtree_ros.vision.resume import resume

from helpers.robot import Robot, found, sent
from helpers.scenes import walk

ROUTE = walk(60, step=0.12, noise=0)  # each frame is a step
POSES = [Pose(0.3 * i, 2.0, 0.5, "map", 0.01, 0.001) for i in range(60)]


def passers_by(scene, count):
    rng, people = np.random.default_rng(1), walk(20, seed=9, step=1)
    for _ in range(count):
        frame = scene.copy()
        for _ in range(rng.integers(3)):
            left, width = rng.integers(-20, 140), rng.choice([30, 50, 80, 200])
            columns = slice(max(0, left), left + width)
            frame[:, columns] = people[rng.integers(20)][:, columns]
        yield frame


@pytest.mark.parametrize("share", [0.95, 0.8])
def test_a_loop_that_is_longer_than_the_memory_is_still_recognised(share):
    robot = Robot(max_keyframes=round(share * 60))
    *_, fourth = (robot.see(ROUTE) for _ in range(4))
    assert (
        np.mean([p.revisit and abs(p.match.frame % 60 - i) < 2 for i, p in enumerate(fourth)]) > 0.9
    )
    assert len(robot.places) <= round(share * 60)


def test_a_full_map_is_thinned_evenly_and_keeps_its_ids_and_names():
    robot = Robot(max_keyframes=25)
    robot.see(ROUTE[:10])
    robot.places.name = "dock"
    robot.see(ROUTE[10:11])
    robot.places.name = ""
    robot.see(ROUTE[11:])
    keyframes = robot.places.keyframes
    assert np.diff([k.frame for k in keyframes]).max() <= 4
    assert [k.id for k in keyframes] == [k.frame for k in keyframes]
    assert [k.frame for k in keyframes if k.name] == [10]


@pytest.mark.parametrize("budget", [30, 100])
def test_parking_among_passers_by_loses_nothing_and_adds_nothing(budget):
    robot = Robot(max_keyframes=budget, rate=2)
    robot.see(ROUTE[:30] + [ROUTE[29]] * 5)
    before = [keyframe.id for keyframe in robot.places.keyframes]
    assert not sent(robot.see([*passers_by(ROUTE[29], 300), ROUTE[29]]))
    assert [keyframe.id for keyframe in robot.places.keyframes] == before


def test_driving_off_after_a_stop_is_remembered():
    robot = Robot()
    robot.see([ROUTE[0]] * 15 + ROUTE[1:20])
    assert len(robot.places) == 20


def test_remembering_is_apart_from_learning():
    encoder = ConceptEncoder()
    assert encoder.step(ROUTE[0], 0, learn=False).place.remembered
    assert not encoder.frames_learned
    assert not encoder.step(ROUTE[9], 10**9, remember=False).place.remembered
    assert (encoder.frames_learned, len(encoder.places)) == (1, 1)


@pytest.mark.parametrize("settings", [{}, {"width": 240, "stride": 2}])
def test_the_map_is_saved_with_its_poses_and_names(tmp_path, settings):
    robot = Robot(**settings)
    robot.see(ROUTE[:10], poses=POSES)
    robot.places.name = 'Küche, "links"'
    first = robot.see(ROUTE[10:20], poses=POSES[10:])
    robot.encoder.save(tmp_path / "model.npz")
    frozen = Robot(ConceptEncoder.load(tmp_path / "model.npz"))
    places = frozen.see(ROUTE[5:20], remember=False)
    assert found(places, range(5, 20), within=0) == 1
    assert places[0].frame == 20
    assert [p.match.name for p in places] == [""] * 5 + [robot.places.name] * 10
    assert places[-1].match.stamp_ns == first[-1].stamp_ns
    assert places[-1].match.pose == POSES[19]
    assert places[-1].pose[:3] == pytest.approx(POSES[19][:3], abs=0.02)
    assert POSES[19].position_variance < places[-1].pose.position_variance < 0.25


def test_the_budget_of_a_saved_map_can_be_raised_but_never_cuts_it(tmp_path):
    robot = Robot(max_keyframes=10)
    robot.see(ROUTE[:10])
    robot.encoder.save(tmp_path / "model.npz")
    assert len(resume(tmp_path / "model.npz", {"max_keyframes": 50}, "").places) == 10
    with pytest.raises(ValueError, match="holds 10 keyframes, so max_keyframes cannot be 9"):
        resume(tmp_path / "model.npz", {"max_keyframes": 9}, "")


def test_the_heading_follows_the_offset_by_the_field_of_view_that_turning_has_shown():
    field = 2.0  # radians across a frame
    robot = Robot()
    robot.see(ROUTE[:20], poses=[Pose(0, 0, -0.12 * field * i) for i in range(20)])
    (place,) = robot.restarted().see([np.roll(ROUTE[10], 8, axis=1)], remember=False)
    error = math.remainder(place.pose.yaw - (0.05 - 1.2) * field, math.tau)
    assert abs(error) < min(0.02, place.pose.yaw_variance**0.5)


@pytest.mark.parametrize("restart", ["forget_odometry", "begin_route", "load"])
def test_a_pose_in_an_odometry_frame_ends_with_that_frame(restart):
    robot = Robot()
    robot.see(ROUTE[:20], poses=[p._replace(frame="odom", odometry=True) for p in POSES])
    assert robot.see(ROUTE[:6])[-1].pose.frame == "odom"
    if restart == "load":
        robot = robot.restarted()
    else:
        getattr(robot.places, restart)()
    places = robot.see(ROUTE[5:9])
    assert sent(places) == 4
    assert not any(place.pose or place.match.pose for place in places)


@pytest.mark.parametrize("at_first", [None, Pose(0, 0, 0, "odom", odometry=True)])
def test_the_place_where_the_robot_waits_gets_a_pose_that_comes_late(at_first):
    robot = Robot()
    robot.see(ROUTE[:1] * 25, poses=[at_first] * 5 + [Pose(3, 4, 1)] * 20)
    (dock,) = robot.places.keyframes
    assert dock.pose[:4] == (3, 4, 1, "map")


def test_a_later_lap_can_add_poses_and_names():
    robot = Robot()
    robot.see(ROUTE[:20])
    robot = robot.restarted()
    revision = robot.places.revision
    robot.places.name = "hall"
    robot.see(ROUTE[:5], poses=POSES, remember=False)
    assert robot.places.revision == revision
    robot.see(ROUTE[5:10], poses=POSES[5:])
    assert [k.frame for k in robot.places.keyframes if k.name and k.pose] == [5, 6, 7, 8, 9]


def test_a_pose_may_be_three_numbers_but_must_be_finite():
    encoder = ConceptEncoder()
    with pytest.raises(ValueError, match="finite"):
        encoder.step(ROUTE[0], 0, (0, math.nan, 0))
    encoder.step(ROUTE[0], 0, np.array([1, 2, 3]))
    assert encoder.places.keyframes[0].pose == Pose(1, 2, 3)


def test_a_name_or_a_stamp_that_would_spoil_the_model_is_refused():
    encoder = ConceptEncoder()
    with pytest.raises(TypeError, match="must be text"):
        encoder.places.name = 7
    with pytest.raises(ValueError, match="64 bits"):
        encoder.places.remember(encoder.process(ROUTE[0]), 2**63)
    assert encoder.places.name == "" and len(encoder.places) == 0
