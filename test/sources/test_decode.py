"""Every encoding gives the same grey, and every bad frame a clear error."""

import struct
from collections import Counter
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from xtree_ros.sources.decode import decode_compressed, decode_image
from xtree_ros.vision.exposure import HOLD_FRAMES, Exposure
from xtree_ros.vision.grey import FrameError, to_grey

from helpers.wire import (
    ENCODINGS,
    FORMATS,
    YUV,
    compressed,
    compressed_depth,
    encode,
    grey,
    image,
    scene,
)

SCENE = scene()
GREY = grey(SCENE)
WIDE = GREY.astype(np.uint16)


def errors(a, b=GREY):
    assert (a.shape, a.dtype) == (b.shape, np.uint8)
    return np.abs(a.astype(int) - b)


def mono16(counts, exposure=None):
    return decode_image(image(counts.astype(np.uint16), "mono16"), exposure)


def changed(message, **fields):
    return SimpleNamespace(**{**vars(message), **fields})


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_encoding_gives_the_scene_at_any_padding_and_byte_order(encoding):
    sent = encode(SCENE, encoding)
    plain = decode_image(image(sent, encoding))
    if encoding.startswith("bayer"):
        assert errors(plain).mean() < 2
    else:
        assert errors(plain).max() <= (encoding in YUV)
    for padding in (0, 1, 7, 64):
        for big_endian in (False, True):
            assert not errors(decode_image(image(sent, encoding, padding, big_endian)), plain).any()


@pytest.mark.parametrize("format", FORMATS)
def test_every_compressed_format_gives_the_scene(format):
    lossy = FORMATS[format][1] == ".jpg" or "bayer" in format
    assert errors(decode_compressed(compressed(SCENE, format))).mean() <= 2 * lossy


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_colour_encoding_gives_the_colours_and_grey_stays_grey(encoding):
    sent = encode(SCENE, encoding)
    plain = decode_image(image(sent, encoding), colour=True)
    if encoding.startswith("mono") or encoding.endswith(("C1", "C2")):
        assert not errors(plain).any()
    else:
        subsampled = encoding.startswith("bayer") or encoding in YUV
        assert errors(plain, SCENE).mean() <= 5 * subsampled
    if encoding != "nv24":  # whose chroma rows `image` would pad in the middle
        padded = image(sent, encoding, padding=7, big_endian=True)
        assert not errors(decode_image(padded, colour=True), plain).any()


@pytest.mark.parametrize("format", FORMATS)
def test_every_compressed_format_gives_the_colours(format):
    encoding, suffix = FORMATS[format]
    expected = GREY if encoding.startswith(("mono", "16UC1")) else SCENE
    lossy = suffix == ".jpg" or "bayer" in format
    result = decode_compressed(compressed(SCENE, format), colour=True)
    assert errors(result, expected).mean() <= 3 * lossy


@pytest.mark.parametrize("encoding", YUV)
def test_yuv_of_full_range_or_of_an_odd_size_keeps_its_colours(encoding):
    sent = encode(SCENE, encoding)
    odd = changed(image(sent, encoding), width=159)
    assert errors(decode_image(odd, colour=True), SCENE[:, :159]).mean() < 5
    is_luma = encode(np.zeros_like(SCENE), encoding) == 16
    full = np.where(is_luma, (sent - 16.0) * 255 / 219, (sent - 128.0) * 255 / 224 + 128)
    message = image(full.round().clip(0, 255).astype(np.uint8), encoding)
    assert errors(decode_image(message, colour=True), SCENE).mean() < 5


@pytest.mark.parametrize("encoding, padding", [("yuv422", 40_000), ("rgb8", 0), ("mjpeg", 0)])
def test_jpeg_bytes_under_the_name_of_a_raw_encoding(encoding, padding):
    jpeg = compressed(SCENE, "jpg").data
    message = changed(image(encode(SCENE, "yuv422"), encoding), data=jpeg + bytes(padding))
    assert errors(decode_image(message)).mean() < 2
    assert errors(decode_image(message, colour=True), SCENE).mean() < 5
    with pytest.raises(FrameError, match="JPEG data is corrupt or cut short"):
        decode_image(changed(message, data=jpeg[:-500] + bytes(padding)))


def test_pixels_that_happen_to_start_like_a_jpeg_stay_pixels():
    bright = GREY.copy()
    bright[0, :3] = 0xFF, 0xD8, 0xFF
    assert not errors(decode_image(image(bright, "mono8")), bright).any()


def test_a_tiff_of_a_type_that_only_opencv_knows():
    data = cv2.imencode(".tiff", GREY / 255)[1].tobytes()
    assert not errors(decode_compressed(SimpleNamespace(format="", data=data))).any()


def test_grey_frames_are_not_copied():
    message = image(GREY, "mono8", padding=3)
    assert np.shares_memory(decode_image(message), np.frombuffer(message.data, np.uint8))
    assert to_grey(GREY) is GREY


def test_steps_that_drivers_get_wrong():
    assert not errors(decode_image(changed(image(SCENE, "bgr8"), step=0))).any()
    for encoding in ("nv21", "nv24"):
        message = image(encode(SCENE, encoding), encoding)
        message.step = len(message.data) // message.height
        assert errors(decode_image(message)).max() <= 1


def test_full_range_luma_is_not_clipped_and_stays_so():
    exposure = Exposure()
    for y in (GREY, GREY // 2 + 60):
        message = image(np.dstack([y, np.full_like(y, 128)]), "yuyv")
        assert not errors(decode_image(message, exposure), y).any()


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
def test_any_bit_depth_with_hot_pixels(bits):
    counts = WIDE << (bits - 8)
    counts[0, 0], counts[50, 71] = 65535, 60000
    assert np.count_nonzero(errors(mono16(counts))) <= 2


@pytest.mark.parametrize("offset, gain", [(29000, 4), (7800, 1), (2900, 1), (50000, 16)])
def test_a_thermal_band_is_spread_and_dead_pixels_do_not_matter(offset, gain):
    counts = offset + gain * WIDE
    counts[:, :10] = 0
    result = mono16(counts)
    assert errors(result)[:, 10:].max() <= 1
    assert not result[:, :10].any()


def test_a_thermal_band_is_followed_as_it_drifts():
    exposure = Exposure()
    for offset in range(20000, 24000, 150):
        assert errors(mono16(offset + 4 * WIDE, exposure)).max() <= 1


def test_the_gain_holds_while_the_scene_dims_and_recovers_from_a_flash():
    exposure = Exposure()
    for dimming in (1, 5, 3, 8, 2):
        dim = GREY // dimming
        assert not errors(mono16(dim.astype(int) * 16, exposure), dim).any()
    mono16(WIDE * 256, exposure)
    results = [mono16(WIDE * 16, exposure) for _ in range(HOLD_FRAMES)]
    assert results[-2].max() < 16
    assert not errors(results[-1]).any()


def test_a_new_encoding_gets_its_own_gain():
    exposure = Exposure()
    mono16(WIDE << 8, exposure)
    assert not errors(decode_image(image(WIDE << 2, "16UC1"), exposure)).any()


@pytest.mark.parametrize("level, deviation", [(0, 3), (60, 10), (240, 16), (1000, 150), (3000, 30)])
def test_noise_alone_is_not_blown_up(level, deviation):
    noise = np.random.default_rng(0).normal(level, deviation, GREY.shape).clip(0)
    assert mono16(noise).std() < 2.5


def test_depth_agrees_in_millimetres_and_metres_raw_and_compressed():
    millimetres = 600 + 13 * WIDE
    millimetres[20:50, 30:90] = 0
    metres = np.where(millimetres, millimetres / 1000, np.nan).astype(np.float32)
    expected = decode_image(image(millimetres, "16UC1"))
    assert not errors(expected, (millimetres // 16).astype(np.uint8)).any()
    assert not errors(decode_compressed(compressed_depth(millimetres)), expected).any()
    assert errors(decode_compressed(compressed_depth(metres)), expected).max() <= 1
    metres[20, 30:33] = np.inf, -np.inf, 0
    assert not errors(decode_image(image(metres, "32FC1")), expected).any()


@pytest.mark.parametrize("value", [0, np.nan, np.inf, 1e300])
def test_a_frame_with_no_reading_is_black(value):
    assert not to_grey(np.full((5, 5), value)).any()


@pytest.mark.parametrize(
    "frame",
    [GREY.tolist(), GREY[..., None], SCENE, SCENE / 255, GREY.astype("f2"), GREY.T.copy().T],
)
def test_arrays_of_any_type(frame):
    assert not errors(to_grey(frame)).any()


@pytest.mark.parametrize(
    "frame, cause",
    [
        (None, "not an array of numbers"),
        ("photo.png", "not an array of numbers"),
        ([], "empty"),
        (np.zeros((0, 9)), "empty"),
        (np.zeros((2, 9)), "too small"),
        (np.zeros(9), "wrong shape"),
        (np.zeros((3, 9, 9)), "wrong shape"),
        (np.broadcast_to(0.0, (6400, 6400)), "40 megapixels"),
    ],
)
def test_unusable_arrays(frame, cause):
    with pytest.raises(FrameError, match=cause):
        to_grey(frame)


@pytest.mark.parametrize(
    "fields, cause",
    [
        ({"width": 0}, "empty"),
        ({"height": 2}, "too small"),
        ({"width": 8000, "height": 5001}, "40 megapixels"),
        ({"encoding": "h264"}, "unknown encoding 'h264'"),
        ({"step": 160}, "step is 160 bytes"),
        ({"data": b""}, "short: 0 bytes"),
        ({"height": 121}, "short"),
    ],
)
def test_unusable_images(fields, cause):
    with pytest.raises(FrameError, match=cause):
        decode_image(changed(image(SCENE, "bgr8"), **fields))


@pytest.mark.parametrize("format", FORMATS)
def test_a_picture_cut_short_is_refused(format):
    message = compressed(SCENE, format)
    with pytest.raises(FrameError, match="cut short"):
        decode_compressed(changed(message, data=message.data[: len(message.data) * 3 // 4]))


def test_a_thumbnail_does_not_hide_that_a_jpeg_is_cut_short():
    whole, thumbnail = (compressed(picture, "jpg").data for picture in (SCENE, SCENE[:8, :8]))
    data = whole[:2] + b"\xff\xe1" + struct.pack(">H", len(thumbnail) + 2) + thumbnail + whole[2:]
    padded = SimpleNamespace(format="jpg", data=data + bytes(100))
    assert errors(decode_compressed(padded)).mean() < 2
    with pytest.raises(FrameError, match="cut short"):
        decode_compressed(changed(padded, data=data[:-500]))


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tiff", ".webp", ".bmp", ".pgm"])
def test_a_large_picture_is_refused_from_its_header(suffix, monkeypatch):
    data = cv2.imencode(suffix, GREY)[1].tobytes()
    monkeypatch.setattr("xtree_ros.vision.grey.MAX_PIXELS", GREY.size - 1)
    monkeypatch.delattr(cv2, "imdecode")
    with pytest.raises(FrameError, match="too large: 160x120"):
        decode_compressed(SimpleNamespace(format="", data=data))


def damage(message, rng):
    data = bytearray(message.data)
    fields = {}
    for how in rng.choice(5, rng.integers(1, 3)):
        if how == 0:
            del data[rng.integers(len(data) + 1) :]
        elif how == 1:
            for place in rng.integers(0, rng.choice([40, 200, 2000]), rng.integers(1, 9)):
                data[place : place + 1] = rng.bytes(1)
        elif how == 2:
            data = bytearray(rng.bytes(len(data)))
        elif how == 3:
            fields["encoding"] = str(rng.choice([*ENCODINGS, "", "8UC0", "RGB8", "é\0"]))
            fields["format"] = str(rng.choice([*FORMATS, "32FC1; compressedDepth", ";", "h264"]))
        else:
            name = rng.choice(["width", "height", "step", "is_bigendian"])
            fields[name] = int(rng.choice([0, 1, 3, 11, 17, 255, 2**16, 2**31, 2**32 - 1]))
    return changed(message, data=bytes(data), **fields)


@pytest.mark.filterwarnings("error")
def test_thousands_of_malformed_frames():
    rng, small, exposure = np.random.default_rng(0), scene(size=(12, 16)), Exposure()
    raw = [image(encode(small, encoding), encoding) for encoding in ENCODINGS]
    packed = [compressed(small, format) for format in FORMATS]
    packed.append(compressed_depth(1 + grey(small).astype(np.float32) / 50))
    causes = ("empty", "too small", "too large", "unknown", "step is", "corrupt", "short", "video")
    outcomes = Counter()
    while outcomes.total() - outcomes["decoded"] < 3000:  # some damage leaves a valid frame
        decode, messages = ((decode_image, raw), (decode_compressed, packed))[rng.integers(2)]
        try:
            colour = bool(rng.integers(2))
            result = decode(damage(messages[rng.integers(len(messages))], rng), exposure, colour)
            assert result.shape[2:] in ((), (3,) * colour) and result.dtype == np.uint8
            outcomes["decoded"] += 1
        except FrameError as error:
            outcomes[next((cause for cause in causes if cause in str(error)), str(error))] += 1
    assert set(outcomes) == {"decoded", *causes}
