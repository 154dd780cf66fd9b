"""Maps of blank keyframes, for the tests of the map and the filter."""

from xtree_ros.vision.places.keyframes import Keyframe
from xtree_ros.vision.places.saving import DESCRIPTOR_BYTES


def add(graph, place=None, name="", pose=None):
    number = graph.next_id
    place = number if place is None else place
    graph.add(Keyframe(number, number, 0, pose, name, b"jpeg", bytes(DESCRIPTOR_BYTES), place))
    return number


def drive(graph, count, name=""):
    """Add a route of new places, and return their ids."""
    ids = []
    for _ in range(count):
        ids.append(add(graph, name=name))
        if len(ids) > 1 and ids[-2] in graph.places:
            graph.link(ids[-2], ids[-1], 1)
        graph.trim()
    return ids
