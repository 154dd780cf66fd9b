"""Picture files. Pillow reads the size from the header before OpenCV unpacks the pixels."""

from __future__ import annotations

from collections.abc import Callable
from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from PIL.BmpImagePlugin import BmpImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.PpmImagePlugin import PpmImageFile
from PIL.WebPImagePlugin import WebPImageFile

from xtree_ros.vision.grey import FrameError, check_size

JPEG_START = b"\xff\xd8\xff"
SIGNATURES = {
    "JPEG": (JPEG_START,),
    "PNG": (b"\x89PNG\r\n\x1a\n",),
    "TIFF": (b"II*\0", b"MM\0*"),
    "WebP": (b"RIFF",),
    "BMP": (b"BM",),
    "PNM": (b"P1", b"P2", b"P3", b"P4", b"P5", b"P6"),
}
# Not Image.open, whose own limit on the size would speak before ours.
HEADERS: dict[str, Callable[[BytesIO], Image.Image]] = {
    "JPEG": JpegImageFile,
    "PNG": PngImageFile,
    "WebP": WebPImageFile,
    "BMP": BmpImageFile,
    "PNM": PpmImageFile,
}
END_MARKS = {"JPEG": b"\xff\xd9", "PNG": b"IEND"}  # OpenCV 4 fills a cut-off picture with grey
TIFF_WIDTH, TIFF_HEIGHT = 256, 257


def unpack(data: bytes, colour: bool = False) -> np.ndarray:
    """Return the pixels of a JPEG, PNG, TIFF, WebP, BMP or PNM file, grey or BGR, at any depth.

    A JPEG stores its grey apart, so its colour is unpacked only on request.
    """
    if not data:
        raise FrameError("the picture is empty")
    kind = next((name for name, starts in SIGNATURES.items() if data.startswith(starts)), None)
    if kind is None:
        raise FrameError(f"unknown kind of picture: not one of {', '.join(SIGNATURES)}")
    corrupt = FrameError(f"the {kind} data is corrupt or cut short")
    header = read_header(data, kind)
    if header is None:
        raise corrupt
    width, height, end = header
    check_size(width, height)
    if kind in END_MARKS and data.rfind(END_MARKS[kind], end) < 0:
        raise corrupt
    mode = cv2.IMREAD_ANYCOLOR if colour or kind != "JPEG" else cv2.IMREAD_GRAYSCALE
    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), mode | cv2.IMREAD_ANYDEPTH)
    except cv2.error:
        raise corrupt from None
    if pixels is None:
        raise corrupt
    return pixels


def read_header(data: bytes, kind: str) -> tuple[int, int, int] | None:
    """Return a picture's width, its height and where its header ends; None if that is corrupt."""
    stream = BytesIO(data)
    try:
        if kind == "TIFF":  # only the tags: Pillow opens fewer types of pixel than OpenCV
            tags = Image.Exif()
            tags.load_from_fp(stream)
            return int(tags[TIFF_WIDTH]), int(tags[TIFF_HEIGHT]), stream.tell()
        return *HEADERS[kind](stream).size, stream.tell()
    except Exception:  # each of Pillow's readers fails in its own ways
        return None


def write_png(path: Path, picture: np.ndarray) -> None:
    """Write a PNG file, or raise OSError, where cv2.imwrite would fail in silence."""
    path.write_bytes(cv2.imencode(".png", picture)[1].tobytes())
