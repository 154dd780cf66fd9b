"""One scene as every kind of camera would send it. Messages are plain objects, so no ROS."""

import struct
from types import SimpleNamespace

import cv2
import numpy as np

TYPES = {"8U": "u1", "8S": "i1", "16U": "u2", "16S": "i2", "32S": "i4", "32F": "f4", "64F": "f8"}
MOSAICS = ("rggb", "bggr", "gbrg", "grbg")
YUV = ("yuv422", "uyvy", "yuv422_yuy2", "yuyv", "nv12", "nv21", "nv24")
ENCODINGS = (
    *(f"{name}{bits}" for name in ("mono", "rgb", "bgr", "rgba", "bgra") for bits in (8, 16)),
    *(f"{name}C{channels}" for name in TYPES for channels in (1, 2, 3, 4)),
    *(f"bayer_{mosaic}{bits}" for mosaic in MOSAICS for bits in (8, 16)),
    *YUV,
)
FORMATS = {  # CompressedImage.format, and the encoding and file type behind it
    "rgb8; jpeg compressed bgr8": ("bgr8", ".jpg"),
    "mono8; jpeg compressed ": ("mono8", ".jpg"),
    "jpg": ("bgr8", ".jpg"),
    "": ("bgr8", ".jpg"),
    "png": ("bgra8", ".png"),
    "rgb8; png compressed bgr8": ("bgr8", ".png"),
    "rgb8; png compressed rgb8": ("rgb8", ".png"),
    "rgb16; png compressed bgr16": ("bgr16", ".png"),
    "16UC1; png compressed ": ("16UC1", ".png"),
    "bayer_grbg8; png compressed ": ("bayer_grbg8", ".png"),
    "mono16; tiff compressed ": ("mono16", ".tiff"),
    "webp": ("bgr8", ".webp"),
    "bmp": ("bgr8", ".bmp"),
    "ppm": ("bgr8", ".ppm"),
}


def scene(seed=0, size=(120, 160)):
    """A BGR picture of overlapping boxes and discs that reaches from black to white."""
    rng = np.random.default_rng(seed)
    rows, columns = size
    picture = cv2.resize(rng.integers(0, 256, (4, 5, 3), np.uint8), (columns, rows))
    colours = [*rng.integers(0, 256, (30, 3)).tolist(), (0, 0, 0), (255, 255, 255)]
    for i, colour in enumerate(colours):
        x, y, r = rng.integers((0, 0, rows // 12), (columns, rows, rows // 5)).tolist()
        if i % 2:
            cv2.circle(picture, (x, y), r, colour, -1)
        else:
            cv2.rectangle(picture, (x - r, y - r), (x + r, y + r), colour, -1)
    return cv2.GaussianBlur(picture, (0, 0), 1)


def grey(bgr):
    return cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)


def encode(bgr, encoding):
    """Return the array that a camera would send for this picture."""
    if encoding in YUV:
        return _yuv(bgr, encoding)
    name, _, channels = encoding.partition("C")
    if channels:
        alpha = cv2.cvtColor(bgr, cv2.COLOR_BGR2BGRA)
        planes = (grey(bgr), np.dstack([grey(bgr), alpha[..., 3]]), bgr, alpha)[int(channels) - 1]
        values = {"8S": planes - 128.0, "16U": planes * 257.0, "32F": planes / 255}
        return values.get(name, planes).astype(TYPES[name])
    name = encoding.rstrip("168")
    if name.startswith("bayer"):
        planes = np.empty(bgr.shape[:2], np.uint8)
        for i, colour in enumerate(name[-4:]):
            planes[i // 2 :: 2, i % 2 :: 2] = bgr[i // 2 :: 2, i % 2 :: 2, "bgr".index(colour)]
    elif name == "mono":
        planes = grey(bgr)
    else:
        planes = cv2.cvtColor(bgr, cv2.COLOR_BGR2BGRA)[..., ["bgra".index(c) for c in name]]
    return planes.astype(np.uint16) * 257 if encoding.endswith("16") else planes


def _yuv(bgr, encoding):
    """BT.601, with luma from 16 to 235."""
    rows, columns = bgr.shape[:2]
    y = np.rint(16 + grey(bgr) * (219 / 255)).astype(np.uint8)
    full = cv2.cvtColor(bgr, cv2.COLOR_BGR2YCrCb)[..., [2, 1]]
    uv = np.rint(128 + (full - 128.0) * (224 / 255)).astype(np.uint8)
    if encoding == "nv24":
        return np.vstack([y, uv.reshape(2 * rows, columns)])
    if encoding in ("nv12", "nv21"):
        return np.vstack([y, uv[::2, ::2, :: 1 if encoding == "nv12" else -1].reshape(-1, columns)])
    chroma = uv[:, ::2].reshape(rows, columns)
    return np.dstack([chroma, y] if encoding in ("yuv422", "uyvy") else [y, chroma])


def image(array, encoding, padding=0, big_endian=False):
    """Return the fields of a sensor_msgs/Image."""
    ordered = np.ascontiguousarray(array, array.dtype.newbyteorder(">" if big_endian else "<"))
    rows = ordered.view(np.uint8).reshape(len(array), -1)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=0xAB)
    height = len(array) * 2 // {"nv12": 3, "nv21": 3, "nv24": 6}.get(encoding, 2)
    return SimpleNamespace(
        height=height,
        width=array.shape[1],
        encoding=encoding,
        is_bigendian=int(big_endian),
        step=rows.shape[1],
        data=rows.tobytes(),
    )


def compressed(bgr, format):
    """Return the fields of a sensor_msgs/CompressedImage."""
    encoding, suffix = FORMATS[format]
    data = cv2.imencode(suffix, np.ascontiguousarray(encode(bgr, encoding)))[1].tobytes()
    return SimpleNamespace(format=format, data=data)


def compressed_depth(depth):
    """As compressed_depth_image_transport sends millimetres, or metres up to 10."""
    encoding, a, b = "16UC1", 0, 0
    if depth.dtype == np.float32:
        encoding, a, b = "32FC1", 100 * 101, 1 - 100 * 101 / 10
        depth = np.nan_to_num(a / depth + b).astype(np.uint16)
    data = struct.pack("<iff", 0, a, b) + cv2.imencode(".png", depth)[1].tobytes()
    return SimpleNamespace(format=f"{encoding}; compressedDepth png", data=data)


def to_ros(fields):
    """Return the real message."""
    from sensor_msgs.msg import CompressedImage, Image

    kind = Image if hasattr(fields, "step") else CompressedImage
    message = kind(**{name: value for name, value in vars(fields).items() if name != "data"})
    message.data.frombytes(fields.data)
    return message
