"""Save the views of a drive in Gazebo, and the markers as gazebo.rviz's camera would see them."""

from __future__ import annotations

import argparse
import math
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import matplotlib.pyplot as plt
import numpy as np
import yaml
from matplotlib.collections import LineCollection
from matplotlib.transforms import Bbox
from visualization_msgs.msg import Marker, MarkerArray

from xtree_ros.share import share_folder
from xtree_ros.simulation import gazebo
from xtree_ros.simulation.ground_truth import GroundTruth
from xtree_ros.simulation.session import private_session

KINDS = {
    "rviz_default_plugins/Image": "sensor_msgs/msg/Image",
    "rviz_default_plugins/MarkerArray": "visualization_msgs/msg/MarkerArray",
}
BARRIER = (0.12, 5.7)  # in the library
FIELD_OF_VIEW = np.radians(45)  # RViz's, from top to bottom
PANE = (7.68, 8.12)  # inches at 100 dpi: the 3D pane of the shipped window layout


def plot_markers(array: MarkerArray, manager: dict[str, Any], path: Path) -> None:
    """Project markers through the orbit camera of an RViz file. All must be in its fixed frame."""
    view = manager["Views"]["Current"]
    yaw, pitch = view["Yaw"], view["Pitch"]
    back = np.array([np.cos(yaw) * np.cos(pitch), np.sin(yaw) * np.cos(pitch), np.sin(pitch)])
    right = np.array([-np.sin(yaw), np.cos(yaw), 0])
    eye = [view["Focal Point"][axis] for axis in "XYZ"] + view["Distance"] * back
    width, height = 72 * np.array(PANE)  # in matplotlib's points
    background = np.array(manager["Global Options"]["Background Color"].split(";"), float) / 255
    figure = plt.figure(figsize=PANE, facecolor=tuple(background))
    axes = figure.add_axes(
        (0, 0, 1, 1), xlim=(-width / 2, width / 2), ylim=(-height / 2, height / 2)
    )
    axes.set_axis_off()

    heights: list[float] = []
    for marker in array.markers[1:]:
        points = np.array([(p.x, p.y, p.z) for p in marker.points or [marker.pose.position]]) - eye
        zoom = height / 2 / np.tan(FIELD_OF_VIEW / 2) / (points @ -back)
        flat = np.column_stack([points @ right, points @ np.cross(back, right)]) * zoom[:, None]
        heights.extend(flat[:, 1])
        colours = [(c.r, c.g, c.b) for c in marker.colors or [marker.color]]
        if marker.type == Marker.LINE_LIST:
            lines = LineCollection(
                list(flat.reshape(-1, 2, 2)),
                linewidths=marker.scale.x * zoom[::2],
                colors=colours[::2],
                capstyle="butt",
            )
            axes.add_collection(lines, autolim=False)
        elif marker.type == Marker.SPHERE_LIST:
            axes.scatter(
                flat[:, 0], flat[:, 1], s=(marker.scale.x * zoom) ** 2, c=colours, lw=0, zorder=3
            )
        else:
            (x, y), size = flat[0], marker.scale.z * zoom[0]
            axes.text(x, y, marker.text, size=size, color=colours[0], ha="center", va="center")
    bottom, top = (np.array([min(heights) - 24, max(heights) + 24]) + height / 2) / 72
    figure.savefig(path, dpi=140, bbox_inches=Bbox([[0, bottom], [PANE[0], top]]))
    plt.close(figure)


def record(manager: dict[str, Any]) -> dict[str, Any]:
    """Drive a lap, add a barrier and drive up to it. Return each xtree topic's last message."""
    home, truth = gazebo.find_gazebo(), GroundTruth()
    last: dict[str, Any] = {}
    with TemporaryDirectory() as logs, private_session(Path(logs), gazebo.NAMESPACE) as session:
        truth.follow(session.listener)
        for display in manager["Displays"]:
            if kind := KINDS.get(display["Class"]):
                topic = display["Topic"]["Value"]
                session.listener.subscribe(kind, topic, partial(last.__setitem__, topic))
        gazebo.start_world(session, home)
        session.start_node("ros.xtree_node", {"persist": False})
        session.wait_for(lambda: last, "the first view")
        gazebo.start_driving(session)
        while not (session.interrupted or truth.laps):
            session.turn()
        gazebo.spawn(session, home, share_folder() / "sim" / "barrier.sdf", *BARRIER)
        while not session.interrupted and math.dist(truth.poses[-1][1:3], BARRIER) > 2.6:
            session.turn()
    return last


def main() -> None:
    """Write rviz-NAME.png for each topic."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the folder for the pictures")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    config = yaml.safe_load((share_folder() / "config" / "gazebo.rviz").read_text())
    manager = config["Visualization Manager"]
    for topic, message in record(manager).items():
        path = args.out / f"rviz-{Path(topic).name}.png"
        if isinstance(message, MarkerArray):
            plot_markers(message, manager, path)
        else:
            pixels = np.frombuffer(message.data, np.uint8)
            cv2.imwrite(str(path), pixels.reshape(message.height, message.width, 3))


if __name__ == "__main__":
    main()
