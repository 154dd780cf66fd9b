"""A route along a wall, on which things can be put."""

import cv2
import numpy as np

from xtree_ros.vision.places.poses import Pose

from helpers.robot import Robot
from helpers.scenes import mural

STEP, FRAMES = 8, 150  # pixels from one frame to the next
WALL = (mural(STEP * FRAMES + 160, 120, seed=0)[..., None] * (0.8, 1.0, 0.9)).astype(np.uint8)
POSES = [Pose(0.1 * number, 0, 0) for number in range(FRAMES)]
RED, BLUE = (30, 40, 220), (220, 60, 30)


def route(*things):
    """Each thing is the frame in whose middle it lies, and its colour."""
    wall = WALL.copy()
    for number, colour in things:
        cv2.rectangle(wall, (STEP * number + 65, 50), (STEP * number + 95, 90), colour, -1)
    return [wall[:, STEP * number :][:, :160] for number in range(FRAMES)]


def taught(frames=None, **settings):
    """The first half of the route is the hall, and the second the store."""
    robot, frames, half = Robot(**settings), frames or route(), FRAMES // 2
    for name, part in (("hall", slice(half)), ("store", slice(half, None))):
        robot.places.name = name
        robot.see(frames[part], poses=POSES[part])
    robot.places.name = ""
    return robot


def patrol(robot, frames, **options):
    """Return the events of one pass."""
    places = robot.see(frames, **options)
    return [event for place in places for event in place.events] + robot.places.finish_events()
