"""The map over many passes, among look-alikes, and through cameras as robots have them."""

import math

import cv2
import numpy as np
import pytest

from xtree_ros.vision.places.levelling import Levelling
from xtree_ros.vision.places.poses import Pose

from helpers.robot import Robot, change, found, from_aside, sent
from helpers.scenes import walk

ROUTE = walk(40, step=0.12, noise=0)  # each frame is a step
AISLE, LOBBY, YARD = (walk(12, seed=seed, step=0.12, noise=0) for seed in (3, 4, 5))
STRIDE = 0.3  # metres


def along(count, y=0.0, first=0, variance=0.0025):
    return [Pose(STRIDE * (first + i), y, 0, "map", variance, 0.0004) for i in range(count)]


def odometry(count):
    """A frame of its own, in which the same drive goes north and is 2% too long."""
    return [Pose(7, 1.02 * STRIDE * i, math.pi / 2, "odom", odometry=True) for i in range(count)]


def taught(frames=ROUTE, poses=None, name="hall", **settings):
    robot = Robot(**settings)
    robot.places.name = name
    robot.see(frames, poses=poses or along(len(frames)))
    return robot.restarted()


def at_night(frame):
    """So changed that a place needs another view."""
    return 0.5 * from_aside(frame) + 0.3 * cv2.flip(frame, -1)


def test_daily_passes_in_other_light_keep_the_poses_and_names_and_add_hardly_a_place():
    robot, counts = taught(), []
    for _ in range(6):
        places = robot.see(map(at_night, ROUTE))
        posed = [(i, p.pose) for i, p in enumerate(places) if p.pose and p.match.name == "hall"]
        assert all(abs(pose.x - STRIDE * i) < 2 * pose.position_variance**0.5 for i, pose in posed)
        counts.append(len(posed))
        robot = robot.restarted()
    assert min(counts) == counts[0] > 30
    assert len(robot.places.map.places) <= 42 < len(robot.places) <= 2.2 * 40


def test_a_stretch_that_proves_to_be_known_is_merged():
    robot = Robot()
    robot.see(ROUTE + YARD)
    places = robot.see(map(at_night, ROUTE))
    assert places[0].remembered and not places[0].revisit
    assert found(places[20:], range(20, 40)) > 0.9
    assert len(robot.places.map.places) <= 40 + 12 + 2


@pytest.fixture(scope="module")
def warehouse():
    """Two aisles that are the same to the pixel, taught with a sure localiser."""
    robot, answers = Robot(), []
    for number, (frames, name) in enumerate([(LOBBY, ""), (AISLE, "a"), (YARD, ""), (AISLE, "b")]):
        robot.places.name = name
        poses = along(12, first=12 * number)
        poses[0] = poses[0]._replace(yaw=1)  # each begins after a corner
        answers += robot.see(frames, poses=poses)
    assert not sent(answers)
    return robot


def test_a_sure_localiser_outweighs_a_look_alike(warehouse):
    names = [keyframe.name for keyframe in warehouse.places.keyframes]
    assert names == [""] * 12 + ["a"] * 12 + [""] * 12 + ["b"] * 12


def test_when_two_places_fit_nothing_is_said_and_the_map_stays(warehouse):
    robot = warehouse.restarted()
    robot.places.name, revision = "c", robot.places.revision
    assert not sent(robot.see(AISLE[1:-1]))
    assert robot.places.revision == revision


@pytest.mark.parametrize("before, name", [(LOBBY, "a"), (YARD, "b")])
def test_the_way_in_tells_look_alikes_apart(warehouse, before, name):
    places = warehouse.restarted().see(before + AISLE)[13:]
    assert [place.match.name for place in places if place.revisit] == [name] * 11


BLANK = [np.repeat([170.0, 90.0], 60)[:, None] * np.ones(160)] * 30  # a wall, and a floor


def test_a_blank_wall_gets_no_other_walls_pose_and_odometry_carries_the_robot_along_it():
    frames = LOBBY + BLANK + YARD + BLANK
    robot = taught(frames)
    assert not any(place.pose for place in robot.restarted().see(BLANK, remember=False))
    places = robot.see(frames, noise=1, remember=False, poses=odometry(len(frames)))
    errors = [abs(p.pose.x - STRIDE * i) for i, p in enumerate(places) if p.pose]
    assert len(errors) > 0.7 * len(frames) and max(errors) < 1


@pytest.mark.parametrize("poses", [along(30), odometry(30)])
def test_a_carried_robot_is_found_whatever_its_pose_says_and_spoils_no_place(poses):
    robot = taught()
    places = robot.see(ROUTE[:10] + ROUTE[25:], poses=poses)
    assert found(places[13:], range(28, 40)) == 1
    assert places[-1].pose.x == pytest.approx(STRIDE * 39, abs=0.2)
    kept = [k.pose.x - STRIDE * k.frame for k in robot.places.keyframes if k.frame < 40]
    assert len(kept) == 40 and np.abs(kept).max() < 0.1


@pytest.mark.parametrize(
    "wrong",
    [along(40, y=3), along(15) + along(10, 3, 15) + along(15, first=25), along(40, 4, variance=25)],
    ids=["all", "a stretch", "vague"],
)
def test_right_passes_mend_wrong_poses(wrong):
    robot = taught(poses=wrong)
    for _ in range(4):
        robot.see(ROUTE, poses=along(40))
        robot = robot.restarted()
    poses = [place.pose for place in robot.see(ROUTE, remember=False) if place.pose]
    assert len(poses) > 36 and len(robot.places) <= 42
    assert max(abs(pose.y) for pose in poses) < 0.1
    assert max(pose.position_variance for pose in poses) < 0.25


@pytest.mark.parametrize("with_odometry", [False, True])
def test_looking_round_keeps_what_was_seen(with_odometry):
    wall = np.hstack(walk(4, step=1, noise=0))
    turn = [np.roll(wall, -i * 32, axis=1)[:, :160] for i in range(20)]
    frames = [turn[0]] * 15 + turn + [turn[0]] * 15
    yaws = [0] * 15 + [-i * math.tau / 20 for i in range(20)] + [0] * 15
    robot = Robot()
    poses = [Pose(0, 0, yaw, "odom", odometry=True) for yaw in yaws]
    robot.see(frames, poses=poses if with_odometry else None)
    assert len(robot.places) >= 19


def with_deck(frame):
    return np.vstack([frame[:80], YARD[0][80:]])


def with_dots(frame):
    dots = np.random.default_rng(0).random(frame.shape) < 0.03
    return (frame + 300 * cv2.GaussianBlur(dots.astype(float), (0, 0), 0.7)).clip(0, 255)


@pytest.mark.parametrize("spoil", [with_deck, with_dots])
def test_what_is_fixed_in_the_view_is_not_scenery(spoil):
    robot = taught([spoil(frame) for frame in ROUTE])
    assert len(robot.places) > 35
    assert not sent(robot.restarted().see(map(spoil, AISLE + LOBBY)))
    assert found(robot.see(spoil(from_aside(frame)) for frame in ROUTE), range(40)) > 0.85


def test_dirt_on_the_lens_soon_stops_being_a_change_and_stays_so():
    dirty = [cv2.circle(frame.copy(), (90, 50), 17, 10, -1) for frame in ROUTE]
    robot = taught()
    changes = change(robot.see(dirty))
    assert changes[:5].max() > 0.5 > changes[20:].max()
    assert change(robot.restarted().see(dirty)).max() < 0.5


@pytest.mark.parametrize("mount", [Levelling(roll=25), Levelling(tilt=-0.3)])
def test_a_camera_that_was_knocked_finds_its_map(mount):
    knocked, robot = [mount.levelled(frame, cv2.BORDER_CONSTANT) for frame in ROUTE], taught()
    assert found(robot.see(knocked), range(40)) > 0.8
    assert len(robot.places.map.places) <= 42
    assert found(robot.restarted().see(knocked[20:23]), range(20, 23)) > 0.6
    assert found(robot.restarted().see(ROUTE), range(40)) > 0.7


def test_a_levelling_that_only_fits_better_by_chance_is_not_taken(monkeypatch):
    monkeypatch.setattr("xtree_ros.vision.places.levelling.CLEAR_LEAD", -1.0)
    robot = Robot()
    robot.see(ROUTE)
    assert len(robot.places) == 40
    assert found(robot.restarted().see(ROUTE[:3]), range(3)) > 0.6


def test_a_map_of_five_places_answers():
    five = walk(5, seed=8, step=1, noise=0)
    robot = Robot(rate=1)
    robot.see(five)
    assert found(robot.restarted().see(map(from_aside, five * 4)), [*range(5)] * 4, 0) > 0.8


def test_a_map_over_its_budget_keeps_a_named_route():
    robot = taught(max_keyframes=66)
    robot.see(walk(40, seed=6, step=0.12))
    assert len(robot.places) == 66
    assert sum(keyframe.name == "hall" for keyframe in robot.places.keyframes) == 40
    assert found(robot.restarted().see(map(from_aside, ROUTE)), range(40)) > 0.9
