"""Reads markers as RViz would. Its rules are written out in `check_markers`."""

import numpy as np
from rclpy.serialization import deserialize_message, serialize_message
from visualization_msgs.msg import Marker, MarkerArray

from xtree_ros.ros.markers.shapes import marker_array
from xtree_ros.ros.messages import to_stamp


def check_markers(array, frames=("odom",)):
    """Fail on anything that RViz flags, or would silently leave out or miscolour."""
    names = [(marker.ns, marker.id) for marker in array.markers]
    assert len(set(names)) == len(names)
    clear, *added = array.markers
    assert (clear.action, clear.ns) == (Marker.DELETEALL, "")
    for marker in added:
        assert marker.action == Marker.ADD
        assert marker.header.frame_id in frames
        assert marker.header.stamp == to_stamp(0)
        turn = marker.pose.orientation
        assert (turn.x, turn.y, turn.z, turn.w) == (0, 0, 0, 1)
        for point in (marker.pose.position, marker.scale, *marker.points):
            assert all(abs(value) < 3e38 for value in (point.x, point.y, point.z))
        for colour in (marker.color, *marker.colors):
            assert all(0 <= value <= 1 for value in (colour.r, colour.g, colour.b))
            assert colour.a == 1
        assert len(marker.colors) in (0, len(marker.points))
        assert marker.scale.z > 0
        if marker.type == Marker.TEXT_VIEW_FACING:
            assert marker.text.isascii() and marker.text.strip()
            assert 0 < marker.scale.x < marker.scale.z  # or RViz draws a space a metre wide
        else:
            assert marker.type in (Marker.LINE_LIST, Marker.LINE_STRIP, Marker.SPHERE_LIST)
            assert marker.points and marker.scale.x > 0 and marker.scale.y > 0
        if marker.type == Marker.LINE_LIST:
            assert len(marker.points) % 2 == 0
        if marker.type == Marker.LINE_STRIP:
            assert len(marker.points) > 1


def drawn(array, name, kind):
    return [marker for marker in array.markers if (marker.ns, marker.type) == (name, kind)]


def points_of(array, name, kind=Marker.LINE_LIST):
    return np.array([(p.x, p.y, p.z) for marker in drawn(array, name, kind) for p in marker.points])


def trail_xs(array):
    return [x for x, _, _ in points_of(array, "trail", Marker.LINE_STRIP)]


def rgb(colour):
    return [round(255 * value) for value in (colour.r, colour.g, colour.b)]


def sent(markers):
    array = deserialize_message(serialize_message(marker_array(("odom", markers))), MarkerArray)
    check_markers(array)
    return array
