"""Headings and the scan, with the camera any way up. The scene is cast from a true model."""

import math

import cv2
import numpy as np
import pytest

from xtree_ros import ConceptEncoder
from xtree_ros.vision.geometry import Geometry, Lens, Mount, floor_points, frame_positions
from xtree_ros.vision.places.poses import Pose

from helpers.robot import Robot
from helpers.scenes import mural

LENS = Lens(0.6, 0.8)
WALLS = mural(900, 300, seed=3)
FORWARDS, LEFT, UP = np.eye(3)
DOWNWARDS = math.cos(0.5) * FORWARDS - math.sin(0.5) * UP


def mounted(facing, right):
    axes = right, np.cross(facing, right), facing
    return Mount((0.1, 0.0, 0.5), tuple(tuple(axis.tolist()) for axis in axes))


MOUNTS = {
    "upright": mounted(FORWARDS, -LEFT),
    "upside down": mounted(FORWARDS, LEFT),
    "on its side": mounted(FORWARDS, UP),
    "on its other side": mounted(FORWARDS, -UP),
    "rear": mounted(-FORWARDS, LEFT),
}


def directions(mount, yaw=0.0):
    """Each pixel's ray over the floor, as a complex number, and upwards."""
    down, right = np.indices((120, 160)) + 0.5
    rays = np.dstack([(right - 80) / 96, (down - 60) / 96, np.ones_like(down)]) @ mount.axes
    return (rays[..., 0] + 1j * rays[..., 1]) * np.exp(1j * yaw), rays[..., 2]


def panorama(mount, yaw):
    flat, up = directions(mount, yaw)
    x, y = 450 - np.angle(flat) * 900 / math.tau, 150 - 143 * up / abs(flat)
    return cv2.remap(WALLS, x.astype("f"), y.astype("f"), cv2.INTER_LINEAR, None, cv2.BORDER_WRAP)


def room(mount, number, box=None):
    """A grey floor up to a brick-red wall 5 m away, and on it perhaps a green patch."""
    flat, up = directions(mount)
    on_floor = 0.1 + flat * 0.5 / np.maximum(-up, 1e-9)
    wall = panorama(mount, 0.3 * number)[..., None] * np.array([0.2, 0.3, 1])
    frame = np.where((abs(on_floor) < 5)[..., None], 120, wall)
    if box is not None:
        frame[abs(on_floor - box) < 0.3] = 40, 200, 40
    return frame.astype(np.uint8)


def heading_errors(mount, geometry, edit=lambda frame: frame, jump=0.0):
    """Teach a turn on the spot, and look again in between its frames."""
    robot, taught = Robot(), np.arange(0, 5, 0.06)
    robot.encoder.geometry = geometry
    poses = [Pose(0, 0, yaw + jump * (yaw < 0.5)) for yaw in taught]
    robot.see([edit(panorama(mount, yaw)) for yaw in taught], poses=poses)
    robot, yaws = robot.restarted(), np.arange(1.03, 4.5, 0.06)
    robot.encoder.geometry = geometry
    places = robot.see([edit(panorama(mount, yaw)) for yaw in yaws], remember=False)
    errors = [p.pose.yaw - yaw for p, yaw in zip(places, yaws, strict=True) if p.pose]
    assert len(errors) > 0.8 * len(yaws)
    return np.degrees([abs(math.remainder(error, math.tau)) for error in errors])


@pytest.mark.parametrize("known", [False, True], ids=["without TF", "with TF"])
@pytest.mark.parametrize("name", [*MOUNTS, "mirrored"])
def test_the_heading_is_right_any_way_up(name, known):
    mount = MOUNTS.get(name, MOUNTS["upright"])
    edit = np.fliplr if name == "mirrored" else np.asarray
    assert heading_errors(mount, Geometry(LENS, mount) if known else Geometry(), edit).max() < 1.5


def test_a_localisers_correction_does_not_spoil_the_field_of_view():
    assert heading_errors(MOUNTS["upright"], Geometry(), jump=2.5).max() < 1.5


@pytest.mark.parametrize("name", MOUNTS)
def test_with_tf_the_heading_is_right_before_the_robot_has_ever_turned(name):
    robot = Robot()
    robot.encoder.geometry = Geometry(LENS, MOUNTS[name])
    robot.see([panorama(MOUNTS[name], 0)], poses=[Pose(0, 0, 0)])
    robot.places.begin_route()
    (place,) = robot.see([panorama(MOUNTS[name], 0.1)], remember=False)
    assert place.pose.yaw == pytest.approx(0.1, abs=0.02)


@pytest.mark.parametrize(
    "lens",
    [LENS, Lens(0.6, 0.8, 0.45, 0.55, (-0.2, 0.05, 0, 0)), Lens(0.4, 0.53, fisheye=True)],
    ids=["pinhole", "barrel", "fisheye"],
)
def test_the_floor_and_the_frame_map_onto_each_other(lens):
    mount = mounted(DOWNWARDS, -LEFT)
    points = floor_points(Geometry(lens, mount), 30, 40)[15:]
    down, right = np.mgrid[15:30, :40] + 0.5
    found = frame_positions(lens, mount, points)
    assert abs(found - (right / 40 + 1j * down / 30)).max() < 0.005
    assert np.isnan(frame_positions(lens, mount, np.array([-2 + 0j, 1 + 30j]))).all()


def driven(mount, geometry):
    encoder = ConceptEncoder(max_keyframes=0, max_surfaces=32)
    encoder.geometry = geometry
    for number in range(40):
        encoder.step(room(mount, number), number * 10**8, Pose(0.2 * number, 0, 0))
    return encoder


@pytest.mark.parametrize("name", [*MOUNTS, "looking down"])
def test_the_scan_ends_at_a_thing_on_the_floor_and_nowhere_else(name):
    mount = MOUNTS.get(name, mounted(DOWNWARDS, -LEFT))
    encoder = driven(mount, Geometry(LENS, mount))
    box = (1.6 + 0.3j) * (-1 if name == "rear" else 1)
    scan = encoder.process(room(mount, 50, box), learn=False).scan
    (beams,) = np.isfinite(scan.ranges).nonzero()
    marks = scan.ranges[beams] * np.exp(1j * (scan.angle_min + np.radians(beams)))
    assert len(marks) > 10 and abs(marks - box).max() < 0.5
    assert abs(marks).min() == pytest.approx(abs(box) - 0.3, rel=0.1)
    assert np.isinf(scan.ranges).sum() > 10 and scan.range_min < abs(marks).min() < scan.range_max


def test_the_scan_has_no_range_where_the_camera_cannot_tell():
    mount = MOUNTS["upright"]
    assert driven(mount, Geometry(LENS)).process(room(mount, 0)).scan is None
    encoder = ConceptEncoder()
    encoder.geometry = Geometry(LENS, mount)
    assert np.isnan(encoder.process(room(mount, 0)).scan.ranges).all()
    covered = np.full((120, 160, 3), (40, 200, 40), np.uint8)
    assert np.isnan(driven(mount, encoder.geometry).process(covered, False).scan.ranges).all()


@pytest.mark.parametrize("known", [False, True], ids=["upside down", "mirrored"])
def test_no_ground_is_learned_through_a_mount_that_the_turns_contradict(known):
    encoder, mount = ConceptEncoder(max_surfaces=32), MOUNTS["upright"]
    encoder.geometry = Geometry(LENS, mount) if known else Geometry()
    for number in range(60):
        frame, yaw = np.flip(panorama(mount, 0.06 * number), 1 if known else None), 0.06 * number
        encoder.step(frame, number * 2 * 10**8, Pose(3 * math.sin(yaw), -3 * math.cos(yaw), yaw))
    assert encoder.ground.model is None and "mirrored" in encoder.ground.problem
