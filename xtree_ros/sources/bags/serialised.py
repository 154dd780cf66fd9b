"""Unpacks a bag's messages."""

from __future__ import annotations

from functools import cache
from typing import Any

import zstandard
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from xtree_ros.sources.bags.part import Message
from xtree_ros.sources.poses.messages import TF
from xtree_ros.sources.transports import FFMPEG, FOXGLOVE_VIDEO

# The types that are read have one layout in all of ROS 1 and one in all of ROS 2, so the bag's own
# type definitions, which Humble does not write, are not needed.
STORES = {"cdr": Stores.ROS2_HUMBLE, "ros1": Stores.ROS1_NOETIC}
OTHER_TYPES = {  # which one of those stores lacks
    TF: "geometry_msgs/TransformStamped[] transforms",
    FFMPEG: "std_msgs/Header header, int32 width, int32 height, string encoding, uint64 pts, "
    "uint8 flags, bool is_bigendian, uint8[] data",
    FOXGLOVE_VIDEO: "builtin_interfaces/Time timestamp, string frame_id, uint8[] data, "
    "string format",
}


def deserialize(stored: Message) -> Any:
    """Return a message, or None if it is broken. The store's own methods refuse any padding."""
    try:
        data, (_, kind, encoding) = stored.data, stored.channel
        if data[:4] == zstandard.FRAME_HEADER:
            data = zstandard.ZstdDecompressor().decompressobj().decompress(data)
        store = type_store(encoding)
        layout, view = store.get_msgdef(kind), memoryview(data)
        if encoding == "ros1":
            return layout.deserialize_ros1(view, 0, layout.cls, store)[0]
        read = layout.deserialize_cdr_le if view[1] & 1 else layout.deserialize_cdr_be
        return read(view[4:], 0, layout.cls, store)[0]
    except Exception:  # the generated code fails in many ways
        return None


@cache
def type_store(encoding: str) -> Any:
    store = get_typestore(STORES[encoding])
    for kind, fields in OTHER_TYPES.items():
        store.register(get_types_from_msg(fields.replace(", ", "\n"), kind))
    return store
