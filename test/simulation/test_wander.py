"""The wall follower, in a flat copy of the house and as a node."""

import math
import os
import signal
from xml.etree import ElementTree

import numpy as np
import pytest

from xtree_ros.share import share_folder
from xtree_ros.simulation.ground_truth import GroundTruth
from xtree_ros.simulation.wall_following import scan_points, steer

from helpers.harness import wait_for

BEAMS = np.radians(np.arange(-180, 180, 2))
ROOMS = ["corridor", "workshop", "kitchen", "gallery", "library"]


def obstacles():
    """Return the corners of the house's collision boxes, each of which the lidar must see."""
    house = ElementTree.parse(share_folder() / "sim" / "house" / "model.sdf")
    centres, sizes = (
        np.array([element.text.split()[:3] for element in house.findall(path)], float)
        for path in (".//collision/pose", ".//collision//size")
    )
    boxes = np.stack([centres - sizes / 2, centres + sizes / 2], axis=1)
    assert np.all((boxes[:, 0, 2] < 0.26) & (boxes[:, 1, 2] > 0.26))
    return boxes[..., :2]


def drive(control, seconds, delay=0):
    """Drive from the robot's start, obeying each command `delay` scans late."""
    boxes, truth, rng = obstacles(), GroundTruth(), np.random.default_rng(0)
    x, y, yaw, step = 5.0, 0.9, 0.0, 0.2
    commands = [(0.0, 0.0)] * delay
    for time in np.arange(0, seconds, step):
        rays = np.column_stack([np.cos(BEAMS + yaw), np.sin(BEAMS + yaw)]) + 1e-9
        crossings = (boxes - (x, y)) / rays[:, None, None]
        enter, leave = crossings.min(axis=2).max(axis=2), crossings.max(axis=2).min(axis=2)
        ranges = np.where((enter < leave) & (leave > 0), enter, np.inf).min(axis=1)
        ranges += rng.normal(0, 0.01, len(ranges))
        truth.move(time, x, y, yaw)
        truth.sense(ranges)
        commands.append(control(scan_points(ranges, BEAMS[0], BEAMS[1] - BEAMS[0], 0.1)))
        forward, turn = commands.pop(0)
        yaw += turn * step
        x, y = x + forward * step * math.cos(yaw), y + forward * step * math.sin(yaw)
    return truth


@pytest.mark.parametrize(("wall_distance", "speed", "delay"), [(0.52, 0.6, 0), (0.64, 0.5, 2)])
def test_it_goes_through_every_room_and_back(wall_distance, speed, delay):
    truth = drive(lambda points: steer(points, wall_distance, speed), 105, delay)
    assert (truth.rooms, truth.laps, truth.collisions) == (ROOMS, 1, 0)
    assert truth.clearance > 0.1


def test_the_truth_counts_a_crash():
    truth = drive(lambda points: (0.5, 0.0), 21.3)
    assert (truth.rooms, truth.laps, truth.collisions) == (ROOMS[:2], 0, 1)
    assert truth.distance == pytest.approx(10.6, abs=0.1)


def test_it_does_not_push_into_what_is_too_near_to_measure():
    ranges = np.where(np.abs(BEAMS) < 0.1, -np.inf, np.inf)
    forward, turn = steer(scan_points(ranges, BEAMS[0], BEAMS[1] - BEAMS[0], 0.1), 0.7, 0.5)
    assert forward == 0 and turn != 0


def test_it_goes_straight_in_the_open():
    assert steer(np.array([], complex), 0.7, 0.5) == (0.5, 0)


@pytest.fixture
def wander(start, probe):
    """A running wander_node, its commands, and a function that sends scans until they take hold."""
    from geometry_msgs.msg import Twist
    from sensor_msgs.msg import LaserScan

    namespace = f"/wander_{os.urandom(4).hex()}"
    node = start("wander_node", namespace=namespace)
    commands = probe.subscribe(Twist, f"{namespace}/cmd_vel")
    publisher = probe.publisher(LaserScan, f"{namespace}/scan")

    def send(distance, until):
        scan = LaserScan(angle_min=-3.0, angle_increment=0.1, ranges=[distance] * 61)
        wait_for(lambda: publisher.publish(scan) or until(), "an answer", every=0.05)

    send(math.inf, lambda: commands and commands[-1].linear.x == 0.5)
    return node, commands, send


def still(commands):
    return commands[-1].linear.x == commands[-1].angular.z == 0


def test_it_stops_when_scans_stop_or_go_blind_and_when_it_ends(wander):
    node, commands, send = wander
    wait_for(lambda: still(commands), "a stop")
    send(math.inf, lambda: not still(commands))
    send(math.nan, lambda: still(commands))
    send(math.inf, lambda: not still(commands))
    assert node.stop(signal.SIGINT) == 0
    wait_for(lambda: still(commands), "a last stop")


def test_left_alone_it_stays_in_the_simulation_namespace(start, probe):
    start("wander_node")
    wait_for(lambda: probe.node.count_publishers("/xtree_sim/cmd_vel"), "its publisher")
    assert not probe.node.count_publishers("/cmd_vel")


def test_a_reckless_speed_is_refused(start):
    node = start("wander_node", speed=5)
    assert node.wait() == 1
    assert "speed must be" in node.log and "Traceback" not in node.log
