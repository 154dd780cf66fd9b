"""Where the simulated robot has truly been, and how near it came to hitting something."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import chain, pairwise, repeat
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np
import yaml

from xtree_ros.share import share_folder
from xtree_ros.simulation.session import seconds
from xtree_ros.vision.drawing import canvas
from xtree_ros.vision.drawing.palette import concept_colours

if TYPE_CHECKING:
    from xtree_ros.ros.listener import Listener

ROBOT_RADIUS = 0.2  # metres
TOUCHING = 0.02  # metres of clearance that the lidar's noise cannot tell from none
RUG_HEIGHT = 0.1  # metres, up to which a thing on the floor is not drawn
PIXELS_PER_METRE = 56
LAP_METRES = 20.0  # at least this far, before passing the start counts as a lap


def read_plan() -> dict[str, Any]:
    """Return the rooms, doors and things of the house."""
    return yaml.safe_load((share_folder() / "sim" / "plan.yaml").read_text())


class GroundTruth:
    """Follows `true_pose` and `scan`. Every obstacle in the house crosses the lidar's plane.

    Attributes:
        poses: Each true pose so far, as (seconds, x, y, yaw) in the coordinates of sim/plan.yaml.
        rooms: The names of the rooms that the robot has entered, in order.
        distance: The metres driven.
        laps: The times that the robot has come round to its start.
        collisions: The times that it has touched something.
        clearance: The least gap between its body and an obstacle, in metres.
    """

    def __init__(self) -> None:
        self._plan = read_plan()
        self._areas = {name: room["area"] for name, room in self._plan["rooms"].items()}
        self.poses: list[tuple[float, float, float, float]] = []
        self.rooms: list[str] = []
        self.distance = self._lap_began = 0.0
        self.laps = self.collisions = 0
        self.clearance = math.inf
        self._touching = False

    def follow(self, listener: Listener) -> None:
        """Subscribe to the simulation."""
        listener.subscribe("nav_msgs/msg/Odometry", "true_pose", self._on_pose)
        listener.subscribe(
            "sensor_msgs/msg/LaserScan", "scan", lambda scan: self.sense(scan.ranges)
        )

    def move(self, time: float, x: float, y: float, yaw: float) -> None:
        """Take in a true pose."""
        self.poses.append((time, x, y, yaw))
        if len(self.poses) == 1:
            return
        _, start_x, start_y, _ = self.poses[0]
        _, last_x, last_y, _ = self.poses[-2]
        self.distance += math.hypot(x - last_x, y - last_y)
        passing = last_x < start_x <= x and abs(y - start_y) < 1
        if passing and self.distance - self._lap_began > LAP_METRES:
            self.laps, self._lap_began = self.laps + 1, self.distance
        for name, (x0, y0, x1, y1) in self._areas.items():
            if x0 < x < x1 and y0 < y < y1 and name not in self.rooms:
                self.rooms.append(name)

    def sense(self, ranges: Any) -> None:
        """Take in a scan. A contact that lasts for several scans is one collision."""
        clearance = max(float(np.nanmin(ranges)) - ROBOT_RADIUS, 0.0)
        self.clearance = min(self.clearance, clearance)
        if clearance < TOUCHING and not self._touching:
            self.collisions += 1
        self._touching = clearance < TOUCHING

    def summary(self) -> dict[str, Any]:
        """Return the figures for summary.json."""
        return {
            "distance_m": round(self.distance, 2),
            "laps": self.laps,
            "rooms": self.rooms,
            "collisions": self.collisions,
            "min_clearance_m": round(self.clearance, 2) if self.clearance < math.inf else None,
        }

    def picture(self, scenes: Sequence[int] = ()) -> np.ndarray:
        """Draw the route on the plan of the house. `scenes` gives each pose a scene's colour."""
        corners = np.reshape(list(self._areas.values()), (-1, 2))
        low, high = corners.min(axis=0) - 0.3, corners.max(axis=0) + 0.3

        def pixels(points: Any) -> Any:
            metres = (np.reshape(points, (-1, 2)) - (low[0], high[1])) * (1, -1)
            return (metres * PIXELS_PER_METRE).astype(int).tolist()

        picture = canvas.blank(*pixels([high[0], low[1]])[0])
        for box, *_ in self._plan["things"]:
            x0, y0, bottom, x1, y1, top = box
            if bottom == 0 and top > RUG_HEIGHT:
                start, end = pixels([x0, y0, x1, y1])
                cv2.rectangle(picture, start, end, (80, 72, 68), cv2.FILLED)
        for name, area in self._areas.items():
            start, end = pixels(area)
            cv2.rectangle(picture, start, end, canvas.FAINT, 4)
            centre = pixels(np.add(area[:2], area[2:]) / 2 + (0, 0.3))[0]
            canvas.write(picture, name, centre, 0.6, align=0.5)
        for door in self._plan["doors"]:
            cv2.polylines(picture, [np.array(pixels(door))], False, canvas.BACKGROUND, 6)
        route = pixels([pose[1:3] for pose in self.poses])
        palette = [*concept_colours(max(scenes, default=-1) + 1)[:, ::-1].tolist(), canvas.FAINT]
        for (start, end), scene in zip(pairwise(route), chain(scenes, repeat(-1)), strict=False):
            cv2.line(picture, start, end, palette[scene], 5, cv2.LINE_AA)
        return picture

    def _on_pose(self, odometry: Any) -> None:
        at, turn = odometry.pose.pose.position, odometry.pose.pose.orientation
        self.move(seconds(odometry), at.x, at.y, 2 * math.atan2(turn.z, turn.w))
