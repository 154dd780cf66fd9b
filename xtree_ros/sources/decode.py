"""Image and CompressedImage messages, from rclpy or from rosbags, to 8-bit grey or BGR."""

from __future__ import annotations

import re
import struct
import zlib
from types import SimpleNamespace
from typing import Any, NamedTuple

import cv2
import numpy as np

from xtree_ros.sources.codecs import JPEG_START, read_header, unpack
from xtree_ros.sources.yuv import find_chroma, yuv_to_bgr
from xtree_ros.vision.exposure import Exposure
from xtree_ros.vision.grey import FrameError, check_size, to_grey

DEPTH_HEADER_BYTES = 12
ZSTD_HEADER = struct.Struct("<IIBII")  # height, width, byte order, step, and the encoding's length
MOST_PIXEL_BYTES = 32  # four channels of 64 bits
VIDEO_CODECS = {
    "h264": "h\\.?264|x264|avc",
    "hevc": "h\\.?265|x265|hevc",
    "av1": "av1",
    "vp9": "vp9",
}


class PixelLayout(NamedTuple):
    """How the first `height` rows of an encoding are stored."""

    number: str  # a NumPy type code
    channels: int
    luma: int | None = None  # the channel that holds YUV's Y


NUMBERS = {"8U": "u1", "8S": "i1", "16U": "u2", "16S": "i2", "32S": "i4", "32F": "f4", "64F": "f8"}
COLOURS = {"mono": 1, "rgb": 3, "bgr": 3, "rgba": 4, "bgra": 4}
BAYER = {
    "bayer_rggb": (cv2.COLOR_BayerBG2GRAY, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr": (cv2.COLOR_BayerRG2GRAY, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg": (cv2.COLOR_BayerGR2GRAY, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg": (cv2.COLOR_BayerGB2GRAY, cv2.COLOR_BayerGB2BGR),
}
TO_BGR = {  # by whether red comes first, and the number of channels
    (False, 3): None,
    (False, 4): cv2.COLOR_BGRA2BGR,
    (True, 3): cv2.COLOR_RGB2BGR,
    (True, 4): cv2.COLOR_RGBA2BGR,
}
LAYOUTS = {
    **{f"{name}C{n}": PixelLayout(code, n) for name, code in NUMBERS.items() for n in (1, 2, 3, 4)},
    **{
        f"{name}{8 * size}": PixelLayout(f"u{size}", COLOURS.get(name, 1))
        for name in (*COLOURS, *BAYER)
        for size in (1, 2)
    },
    **dict.fromkeys(("yuv422", "uyvy"), PixelLayout("u1", 2, luma=1)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), PixelLayout("u1", 2, luma=0)),
    **dict.fromkeys(("nv12", "nv21", "nv24"), PixelLayout("u1", 1, luma=0)),
}


def decode_image(
    message: Any, exposure: Exposure | None = None, colour: bool = False
) -> np.ndarray:
    """Decode a sensor_msgs/Image, or raise FrameError. The result may share the message's memory.

    Pass the same `exposure` with every frame of a stream. The result is 8-bit grey; with `colour`
    it is 8-bit BGR, unless the camera is grey.
    """
    check_size(message.width, message.height)
    encoding, data = message.encoding, np.frombuffer(message.data, np.uint8)
    if data[:3].tobytes() == JPEG_START and read_header(data.tobytes(), "JPEG"):
        # Some drivers pass a webcam's Motion JPEG on under the name of a raw encoding.
        return decode_picture(data.tobytes(), _following(exposure, "jpeg"), colour)
    if encoding not in LAYOUTS:
        raise FrameError(
            f"unknown encoding {encoding[:40]!r}; send mono, rgb, bgr, Bayer, YUV or a type "
            "such as 16UC1"
        )
    exposure, layout = _following(exposure, encoding), LAYOUTS[encoding]
    pixels = _pixels(message, data, layout)
    if layout.luma is None:
        return _picture(pixels, encoding, exposure, colour)
    luma = pixels[..., layout.luma]
    if colour and (chroma := find_chroma(pixels, data, encoding)) is not None:
        return yuv_to_bgr(pixels, luma, chroma, encoding, exposure)
    return exposure.luma(np.ascontiguousarray(luma))


def decode_compressed(
    message: Any, exposure: Exposure | None = None, colour: bool = False
) -> np.ndarray:
    """Decode a sensor_msgs/CompressedImage as `decode_image` does an Image."""
    data = bytes(message.data)
    if message.format == "zstd":
        return decode_image(_inflated(data), exposure, colour)
    if video_codec(message):
        raise FrameError(
            f"{message.format[:60]!r} is video, which must be republished as raw images, for "
            "instance by isaac_ros_h264_decoder"
        )
    encoding, _, codec = message.format.partition(";")
    depth, rgb = "compressedDepth" in codec, "compressed rgb" in codec
    try:
        pixels = _unpack_depth(data, encoding) if depth else unpack(data, colour or rgb)
    except FrameError as error:
        raise FrameError(f"{error} (format {message.format[:60]!r})") from None
    mosaic = encoding.startswith("bayer") and encoding in LAYOUTS and pixels.ndim == 2
    channel_order = "rgb" if rgb else "bgr"
    stored = encoding if mosaic else channel_order
    return _picture(pixels, stored, _following(exposure, message.format), colour)


def video_codec(message: Any) -> str | None:
    """Return FFmpeg's name for the codec of a compressed message that is a packet of a video."""
    named = getattr(message, "format", "").lower()
    return next((codec for codec, names in VIDEO_CODECS.items() if re.search(names, named)), None)


def decode_picture(
    data: bytes, exposure: Exposure | None = None, colour: bool = False
) -> np.ndarray:
    """Decode the bytes of a picture file as `decode_image` does an Image."""
    return _picture(unpack(data, colour), "bgr", exposure or Exposure(), colour)


def _following(exposure: Exposure | None, encoding: str) -> Exposure:
    exposure = exposure or Exposure()
    exposure.follow(encoding)
    return exposure


def _pixels(message: Any, data: np.ndarray, layout: PixelLayout) -> np.ndarray:
    """View a message's bytes as rows by columns by channels, whatever pads the rows."""
    number = np.dtype((">" if message.is_bigendian else "<") + layout.number)
    width, height, step = message.width, message.height, message.step
    pixel = number.itemsize * layout.channels
    if message.encoding.startswith("nv") and step > width and step * height == len(data):
        # Some drivers give step as size / height, which counts the chroma rows in.
        step = step // 3 if message.encoding == "nv24" else step * 2 // 3
    row = width * pixel
    step = step or row  # left unset by many hand-written publishers
    frame = f"{width}x{height} {message.encoding}"
    if step < row:
        raise FrameError(f"step is {step} bytes, but a row of {frame} takes {row}")
    needed = step * (height - 1) + row
    if len(data) < needed:
        raise FrameError(f"the data is short: {len(data)} bytes, but {frame} takes {needed}")
    shape = (height, width, layout.channels)
    pixels = np.ndarray(shape, number, data, strides=(step, pixel, number.itemsize))
    return pixels if pixels.flags.aligned else pixels.copy()


def _picture(pixels: np.ndarray, encoding: str, exposure: Exposure, colour: bool) -> np.ndarray:
    """Return 8-bit grey, or with `colour` 8-bit BGR if the pixels have colour."""
    rgb, channels = encoding.startswith("rgb"), np.atleast_3d(pixels).shape[2]
    if colour and channels > 2:
        pixels = pixels if pixels.dtype == np.uint8 else exposure.narrow(pixels)
        conversion = TO_BGR[rgb, channels]
        return pixels if conversion is None else cv2.cvtColor(pixels, conversion)
    grey = to_grey(pixels[..., 0] if channels == 2 else pixels, exposure, rgb)
    if encoding.startswith("bayer"):
        as_grey, as_bgr = BAYER[encoding.removesuffix("8").removesuffix("16")]
        return cv2.cvtColor(grey, as_bgr if colour else as_grey)
    return grey


def _inflated(data: bytes) -> SimpleNamespace:
    """Undo zstd_image_transport, which despite its name packs an Image with gzip."""
    try:
        height, width, is_bigendian, step, length = ZSTD_HEADER.unpack_from(data)
        check_size(width, height)
        end = ZSTD_HEADER.size + length
        most = MOST_PIXEL_BYTES * width * height
        pixels = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(data[end:], most)
    except (struct.error, zlib.error) as error:
        raise FrameError(f"the zstd transport's data is corrupt ({error})") from None
    encoding = data[ZSTD_HEADER.size : end].decode(errors="replace")
    fields = {"height": height, "width": width, "is_bigendian": is_bigendian, "step": step}
    return SimpleNamespace(encoding=encoding, data=pixels, **fields)


def _unpack_depth(data: bytes, encoding: str) -> np.ndarray:
    """Undo compressed_depth_image_transport, which stores metres as inverse depth."""
    stored = unpack(data[DEPTH_HEADER_BYTES:])
    if encoding != "32FC1":
        return stored
    a, b = np.frombuffer(data, "<f4", count=2, offset=4)
    if not (np.isfinite(a) and np.isfinite(b) and a > 0):
        raise FrameError(f"the depth header is corrupt: its coefficients are {a} and {b}")
    with np.errstate(all="ignore"):
        return np.where(stored == 0, np.float32(0), a / (stored.astype(np.float32) - b))
