"""Picture files. Pillow reads the size from the header before OpenCV unpacks the pixels."""

from __future__ import annotations

from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image
from PIL.BmpImagePlugin import BmpImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.PpmImagePlugin import PpmImageFile
from PIL.TiffImagePlugin import IMAGELENGTH, IMAGEWIDTH
from PIL.WebPImagePlugin import WebPImageFile

from xtree_ros.sources.recording import needing_readers
from xtree_ros.vision.grey import MAX_PIXELS, FrameError, check_size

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
HEIC_ENDINGS = ".heic", ".heif"
HEIC_BRANDS = b"ftypheic", b"ftypheix", b"ftypmif1", b"ftypmsf1", b"ftyphevc"
MAX_PHOTO_PIXELS = 210_000_000  # of a JPEG or HEIC, which is reduced if it is above MAX_PIXELS
REDUCED = {2: cv2.IMREAD_REDUCED_GRAYSCALE_2, 4: cv2.IMREAD_REDUCED_GRAYSCALE_4}


def unpack(data: bytes, colour: bool = False) -> np.ndarray:
    """Return the pixels of a JPEG, PNG, TIFF, WebP, BMP, PNM or HEIC file, grey or BGR.

    They may be of any depth. A JPEG stores its grey apart, so its colour is unpacked only on
    request.
    """
    if not data:
        raise FrameError("the picture is empty")
    if data[4:12] in HEIC_BRANDS:
        return _unpack_heic(data)
    kind = next((name for name, starts in SIGNATURES.items() if data.startswith(starts)), None)
    if kind is None:
        raise FrameError(f"unknown kind of picture: not one of {', '.join(SIGNATURES)} or HEIC")
    corrupt = FrameError(f"the {kind} data is corrupt or cut short")
    header = read_header(data, kind)
    if header is None:
        raise corrupt
    width, height, end = header
    reduction = _reduction(width, height) if kind == "JPEG" else 1
    check_size(width // reduction, height // reduction)
    if kind in END_MARKS and data.rfind(END_MARKS[kind], end) < 0:
        raise corrupt
    mode = cv2.IMREAD_ANYCOLOR if colour or kind != "JPEG" else cv2.IMREAD_GRAYSCALE
    mode |= REDUCED.get(reduction, 0)
    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), mode | cv2.IMREAD_ANYDEPTH)
    except cv2.error:
        raise corrupt from None
    if pixels is None:
        raise corrupt
    return pixels


def open_heic(data: bytes) -> Any:
    """Read the header of a HEIC file. Its pixels are unpacked when it is made an array."""
    with needing_readers("HEIC"):
        import pillow_heif
    try:
        return pillow_heif.open_heif(data, bgr_mode=True)
    except (ValueError, EOFError, SyntaxError, RuntimeError) as error:
        raise FrameError(f"the HEIC data is corrupt or cut short ({error})") from None


def _unpack_heic(data: bytes) -> np.ndarray:
    picture = open_heic(data)
    reduction = _reduction(*picture.size)
    width, height = (side // reduction for side in picture.size)
    check_size(width, height)
    try:
        pixels = np.asarray(picture)
    except (ValueError, EOFError, SyntaxError, RuntimeError) as error:
        raise FrameError(f"the HEIC data is corrupt or cut short ({error})") from None
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)


def _reduction(width: int, height: int) -> int:
    """Return what the sides of a photograph are divided by."""
    if not MAX_PIXELS < width * height <= MAX_PHOTO_PIXELS:
        return 1
    return 2 if width * height <= 4 * MAX_PIXELS else 4


def read_header(data: bytes, kind: str) -> tuple[int, int, int] | None:
    """Return a picture's width, its height and where its header ends; None if that is corrupt."""
    stream = BytesIO(data)
    try:
        if kind == "TIFF":  # only the tags: Pillow opens fewer types of pixel than OpenCV
            tags = Image.Exif()
            tags.load_from_fp(stream)
            return int(tags[IMAGEWIDTH]), int(tags[IMAGELENGTH]), stream.tell()
        return *HEADERS[kind](stream).size, stream.tell()
    except Exception:  # each of Pillow's readers fails in its own ways
        return None


def write_png(path: Path, picture: np.ndarray) -> None:
    """Write a PNG file, or raise OSError, where cv2.imwrite would fail in silence."""
    path.write_bytes(cv2.imencode(".png", picture)[1].tobytes())
