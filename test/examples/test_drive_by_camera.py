"""The driving example. `python -m benchmarks drive` tries it in Gazebo."""

import json
import runpy
import sys

import numpy as np
import pytest

from xtree_ros import ConceptEncoder

from helpers.harness import Process, wait_for
from helpers.paths import EXAMPLES
from helpers.scenes import mural

EXAMPLE = EXAMPLES / "drive_by_camera.py"
WALLS = [mural(240, 120, seed) for seed in range(9)]  # the last is off the route


@pytest.fixture(scope="module")
def grid():
    encoder = ConceptEncoder()
    for wall in WALLS:
        encoder.process(wall[:, 40:200])

    def grid(wall, turned_left=0):
        return encoder.process(WALLS[wall][:, 40 - turned_left : 200 - turned_left], False).grid

    return grid


def test_the_pilot_repeats_what_it_was_shown_and_turns_back_to_their_views(rclpy, grid):
    example = runpy.run_path(str(EXAMPLE))
    pilot = example["Pilot"](
        [example["Demonstration"](grid(i), 0.05 * i, 0.1 * i) for i in range(8)]
    )
    assert pilot.command(grid(3)) == pytest.approx((0.15, 0.3, ""), abs=0.02)
    assert pilot.command(grid(3, 20)) == pytest.approx((0.15, 0.0, ""), abs=0.08)
    assert pilot.command(grid(3, -20)) == pytest.approx((0.15, 0.6, ""), abs=0.08)


def test_it_stops_when_lost_when_the_ground_ends_and_when_it_hands_over(probe, grid):
    from geometry_msgs.msg import Twist, Vector3
    from sensor_msgs.msg import Image
    from std_msgs.msg import Header, String

    from xtree_ros.ros.messages import image_message

    from helpers.node_rig import LATCHED

    def show(wall, ground=1.0):
        header = Header(stamp=probe.node.get_clock().now().to_msg())
        grounds.publish(image_message(np.full((30, 40), ground, np.float32), "32FC1", header))
        grids.publish(image_message(grid(wall).reshape(48, -1), "32FC1", header))

    def until_speed(speed, wall, ground=1.0):
        def reached():
            show(wall, ground)
            return commands and commands[-1].linear.x == pytest.approx(speed, abs=0.01)

        commands.clear()
        wait_for(reached, f"a speed of {speed}", every=0.05)

    with Process([sys.executable, EXAMPLE, "--ros-args", "-r", "__ns:=/pilot"]) as example:
        grids, grounds = (
            probe.publisher(Image, f"/pilot/xtree/{n}") for n in ("concept_grid", "ground")
        )
        probe.publisher(String, "/pilot/xtree/vocabulary", LATCHED).publish(
            String(data=json.dumps({"settled": True}))
        )
        teacher, walls = probe.publisher(Twist, "/pilot/cmd_vel"), list(range(8)) * 5

        def taught():
            show(walls.pop())
            teacher.publish(Twist(linear=Vector3(x=0.4)))
            return not walls

        wait_for(taught, "the demonstrations", every=0.05)
        probe.node.destroy_publisher(teacher)
        commands = probe.subscribe(Twist, "/pilot/cmd_vel")
        until_speed(0.4, 3)
        until_speed(0, 8)
        example.wait_for_log("stopping: lost")
        until_speed(0.4, 3)
        until_speed(0, 3, ground=0.1)
        example.wait_for_log("stopping: the ground ahead ends")
        until_speed(0.4, 3)
        probe.publisher(Twist, "/pilot/cmd_vel")
        until_speed(0, 3)
