"""Decodes a topic whose messages are the packets of one video."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import av
import numpy as np

from xtree_ros.sources.bags.pictures import Picture
from xtree_ros.sources.decode import video_codec
from xtree_ros.sources.poses.messages import to_nanoseconds
from xtree_ros.vision.grey import FrameError, check_size, to_grey

MOST_DELAY = 32  # packets, after which one that has given no frame never will
UNDECODED = "the video's packet is damaged, or comes before its first key frame"


def decoded(packets: Iterable[Picture], colour: bool) -> Iterator[Picture]:
    """Return one picture for each packet, in the order in which they are shown."""
    decoder: Any = None
    waiting: list[tuple[int, int, Picture]] = []  # a heap by stamp, and then by number

    def shown(packet: av.Packet | None) -> Iterator[Picture]:
        with suppress(av.FFmpegError):
            for frame in decoder.decode(packet):
                while frame.key_frame and waiting and waiting[0][1] < frame.pts:
                    yield undecoded()
                if waiting:
                    yield heapq.heappop(waiting)[2]._replace(decode=partial(_pixels, frame, colour))

    def undecoded() -> Picture:
        return heapq.heappop(waiting)[2]._replace(decode=_refuse)

    for number, picture in enumerate(packets):
        if picture.message is None or not (codec := video_codec(picture.message)):
            yield picture
            continue
        decoder = decoder or av.CodecContext.create(codec, "r")
        heapq.heappush(waiting, (to_nanoseconds(picture.message.header.stamp), number, picture))
        if data := bytes(picture.message.data):  # an empty packet would end the stream
            packet = av.Packet(data)
            packet.pts = number
            yield from shown(packet)
        if len(waiting) > MOST_DELAY:
            yield undecoded()
    if decoder:
        yield from shown(None)
    while waiting:
        yield undecoded()


def _pixels(frame: av.VideoFrame, colour: bool) -> np.ndarray:
    check_size(frame.width, frame.height)
    pixels = np.ascontiguousarray(frame.to_ndarray(format="bgr24"))
    return pixels if colour else to_grey(pixels)


def _refuse() -> np.ndarray:
    raise FrameError(UNDECODED)
