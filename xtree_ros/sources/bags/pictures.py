"""The kinds of message that hold a camera's pictures."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from xtree_ros.sources.bags.part import Message
from xtree_ros.sources.bags.serialised import deserialize
from xtree_ros.sources.decode import decode_compressed, decode_image
from xtree_ros.sources.transports import COMPRESSED_TYPE, FFMPEG, FOXGLOVE_VIDEO, RAW_TYPE
from xtree_ros.vision.exposure import Exposure
from xtree_ros.vision.grey import FrameError

KINDS = RAW_TYPE, COMPRESSED_TYPE, FFMPEG, FOXGLOVE_VIDEO
# The names of other types that probably hold pictures, and cannot be read.
OTHER_KINDS = re.compile(r"(Image|Video(Frame|Data)?)$|theora|[Hh]26[45]")


class Picture(NamedTuple):
    """One message of a camera's topic."""

    recorded_ns: int
    message: Any  # with a `header`; None if it is broken
    decode: Callable[[], np.ndarray]


def unpacked(stored: Message, exposure: Exposure, colour: bool) -> Picture:
    """Return a message of one of KINDS. The packets of a video need `video_stream` after this."""
    kind, message = stored.channel.kind, deserialize(stored)
    if message is None:
        return Picture(stored.recorded_ns, None, partial(_refuse, kind))
    if kind == FOXGLOVE_VIDEO:
        header = SimpleNamespace(stamp=message.timestamp, frame_id=message.frame_id)
        message = SimpleNamespace(header=header, format=message.format, data=message.data)
    elif kind == FFMPEG:
        message = SimpleNamespace(header=message.header, format=message.encoding, data=message.data)
    decode = decode_image if kind == RAW_TYPE else decode_compressed
    return Picture(stored.recorded_ns, message, partial(decode, message, exposure, colour))


def _refuse(kind: str) -> np.ndarray:
    raise FrameError(f"the message is not a whole {kind}")
