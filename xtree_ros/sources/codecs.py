"""Picture files. The size is checked in the header before OpenCV unpacks the pixels."""

from __future__ import annotations

import re
import struct
from pathlib import Path

import cv2
import numpy as np

from xtree_ros.vision.grey import FrameError, check_size

JPEG_MARKER = re.compile(rb"\xff([^\x00\xff\x01\xd0-\xd8])")  # those that start a segment, or end
JPEG_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
JPEG_SCAN, JPEG_END = 0xDA, 0xD9
PNM_HEADER = re.compile(rb"P[1-6](?:\s|#[^\n]*\n)+(\d{1,10})(?:\s|#[^\n]*\n)+(\d{1,10})\s")
MAX_SEGMENTS = 1000


def unpack(data: bytes, colour: bool = False) -> np.ndarray:
    """Return the pixels of a JPEG, PNG, TIFF, WebP, BMP or PNM file, grey or BGR, at any depth.

    A JPEG stores its grey apart, so its colour is unpacked only on request.
    """
    if not data:
        raise FrameError("the picture is empty")
    kind = next((name for name, (magic, _) in KINDS.items() if data.startswith(magic)), None)
    if kind is None:
        raise FrameError(f"unknown kind of picture: not one of {', '.join(KINDS)}")
    try:
        check_size(*KINDS[kind][1](data))
        mode = cv2.IMREAD_ANYCOLOR if colour or kind != "JPEG" else cv2.IMREAD_GRAYSCALE
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), mode | cv2.IMREAD_ANYDEPTH)
    except (struct.error, LookupError, cv2.error):
        pixels = None
    if pixels is None:
        raise FrameError(f"the {kind} data is corrupt or cut short")
    return pixels


def write_png(path: Path, picture: np.ndarray) -> None:
    """Write a PNG file, or raise OSError, where cv2.imwrite would fail in silence."""
    path.write_bytes(cv2.imencode(".png", picture)[1].tobytes())


def _jpeg_size(data: bytes) -> tuple[int, int]:
    """Also insist on the end marker: OpenCV 4 would fill the rest of the picture with grey."""
    position, sizes = 2, []
    for _ in range(MAX_SEGMENTS):
        marker = JPEG_MARKER.search(data, position)
        if marker is None or marker[1][0] == JPEG_END:
            break
        position = marker.end()
        if marker[1][0] in JPEG_FRAMES:
            height, width = struct.unpack_from(">HH", data, position + 3)
            check_size(width, height)
            sizes.append((width, height))
        if marker[1][0] == JPEG_SCAN and data.rfind(b"\xff\xd9", position) > 0:
            return sizes[0]
        position += struct.unpack_from(">H", data, position)[0]
    raise LookupError


def _png_size(data: bytes) -> tuple[int, int]:
    chunk, width, height = struct.unpack_from(">4sII", data, 12)
    if chunk != b"IHDR" or data.rfind(b"IEND") < 0:
        raise LookupError
    return width, height


def _tiff_size(data: bytes) -> tuple[int, int]:
    order = "<" if data.startswith(b"II") else ">"
    (start,) = struct.unpack_from(order + "I", data, 4)
    (count,) = struct.unpack_from(order + "H", data, start)
    tags: dict[int, int] = {}
    for entry in range(start + 2, start + 2 + 12 * count, 12):
        tag, kind = struct.unpack_from(order + "HH", data, entry)
        number = order + ("H" if kind == 3 else "I")
        tags.setdefault(tag, struct.unpack_from(number, data, entry + 8)[0])
    return tags[256], tags[257]


def _webp_size(data: bytes) -> tuple[int, int]:
    start, bits, gap, plus = {
        b"VP8 ": (26, 14, 16, 0),
        b"VP8L": (21, 14, 14, 1),
        b"VP8X": (24, 24, 24, 1),
    }[data[12:16]]
    both = int.from_bytes(data[start : start + 6], "little")
    return both % 2**bits + plus, (both >> gap) % 2**bits + plus


def _bmp_size(data: bytes) -> tuple[int, int]:
    (header,) = struct.unpack_from("<I", data, 14)
    width, height = struct.unpack_from("<HH" if header == 12 else "<ii", data, 18)
    return width, abs(height)


def _pnm_size(data: bytes) -> tuple[int, int]:
    header = PNM_HEADER.match(data, endpos=4096)
    if header is None:
        raise LookupError
    return int(header[1]), int(header[2])


KINDS = {
    "JPEG": ((b"\xff\xd8\xff",), _jpeg_size),
    "PNG": ((b"\x89PNG\r\n\x1a\n",), _png_size),
    "TIFF": ((b"II*\0", b"MM\0*"), _tiff_size),
    "WebP": ((b"RIFF",), _webp_size),
    "BMP": ((b"BM",), _bmp_size),
    "PNM": ((b"P1", b"P2", b"P3", b"P4", b"P5", b"P6"), _pnm_size),
}
