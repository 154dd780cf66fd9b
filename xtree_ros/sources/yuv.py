"""The colour of YUV images, by BT.601."""

from __future__ import annotations

import cv2
import numpy as np

from xtree_ros.vision.exposure import Exposure

# OpenCV's one-step conversions take only even sizes, and luma from 16 to 235.
PACKED = {
    "yuv422": cv2.COLOR_YUV2BGR_UYVY,
    "uyvy": cv2.COLOR_YUV2BGR_UYVY,
    "yuv422_yuy2": cv2.COLOR_YUV2BGR_YUY2,
    "yuyv": cv2.COLOR_YUV2BGR_YUY2,
}
PLANAR = {"nv12": cv2.COLOR_YUV2BGR_NV12, "nv21": cv2.COLOR_YUV2BGR_NV21}


def find_chroma(pixels: np.ndarray, data: np.ndarray, encoding: str) -> np.ndarray | None:
    """View an image's pairs of chroma values, as rows by columns by 2; None if `data` lacks them.

    `pixels` is the view of the image's first rows in `data`.
    """
    height, width, step = *pixels.shape[:2], pixels.strides[0]
    if encoding in PACKED:
        first = int(PACKED[encoding] == cv2.COLOR_YUV2BGR_YUY2)
        return np.ndarray((height, width // 2, 2), np.uint8, data, first, (step, 4, 2))
    if encoding == "nv24":
        rows, columns, pitch = height, width, 2 * step
    else:
        rows, columns, pitch = height // 2, width // 2, step
    if len(data) < step * height + pitch * (rows - 1) + 2 * columns:
        return None
    return np.ndarray((rows, columns, 2), np.uint8, data, step * height, (pitch, 2, 1))


def yuv_to_bgr(
    pixels: np.ndarray, luma: np.ndarray, chroma: np.ndarray, encoding: str, exposure: Exposure
) -> np.ndarray:
    """Return BGR, given the `luma` in `pixels` and the result of `find_chroma`."""
    height, width = luma.shape
    limited = not exposure.is_full_range(luma)
    if limited and not height % 2 and not width % 2:
        if encoding in PACKED:
            return cv2.cvtColor(pixels, PACKED[encoding])
        if encoding in PLANAR:
            planes = np.vstack([luma, chroma.reshape(-1, width)])
            return cv2.cvtColor(planes, PLANAR[encoding])
    if encoding in PACKED:  # OpenCV picks interleaved bytes out much faster than NumPy does
        first = int(PACKED[encoding] == cv2.COLOR_YUV2BGR_YUY2)
        luma = cv2.extractChannel(pixels, 1 - first)
        chroma = cv2.extractChannel(pixels[:, : width // 2 * 2], first).reshape(height, -1, 2)
    if limited:
        chroma = cv2.addWeighted(chroma, 255 / 224, chroma, 0, 128 - 128 * 255 / 224)
    u, v = (cv2.resize(plane, (width, height)) for plane in cv2.split(chroma))
    red, blue = (u, v) if encoding == "nv21" else (v, u)
    return cv2.cvtColor(cv2.merge([exposure.luma(luma), red, blue]), cv2.COLOR_YCrCb2BGR)
