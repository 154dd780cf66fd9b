"""One scene, sent to the real node in every way, gives the same concepts."""

import numpy as np
import pytest
from sensor_msgs.msg import CompressedImage

from xtree_ros import ConceptEncoder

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
    to_ros,
)

SCENE = scene(size=(480, 640))
WIDE = grey(SCENE).astype(np.uint16)
MILLIMETRES = np.where(WIDE > 40, 600 + 13 * WIDE, 0).astype(np.uint16)
METRES = np.where(MILLIMETRES, MILLIMETRES / 1000, np.nan).astype(np.float32)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    encoder, path = ConceptEncoder(), tmp_path_factory.mktemp("model") / "model.npz"
    for seed in range(1, 30):
        encoder.process(scene(seed))
    encoder.save(path)
    return path


def check(node, model, cases):
    """Lossy ways may move a quarter as many patches to other concepts as another scene does."""
    encoder = ConceptEncoder.load(model)

    def vector(frame):
        return encoder.process(frame, learn=False).vector

    limit = np.abs(vector(SCENE) - vector(scene(99))).sum() / 4
    for name, fields, shown, lossy in cases:
        message = to_ros(fields)
        message.header = node.header()
        moved = np.abs(node.answer(message) - vector(shown)).sum()
        assert moved <= limit * lossy, name


def raw_cases():
    for i, encoding in enumerate(ENCODINGS):
        fields = image(encode(SCENE, encoding), encoding, padding=i % 5, big_endian=i % 3 == 0)
        yield encoding, fields, SCENE, encoding in YUV or encoding.startswith("bayer")
    yield "10 bits", image(WIDE << 2, "mono16"), SCENE, False
    yield "12 bits", image(WIDE << 4, "16UC1", big_endian=True), SCENE, False
    yield "metres", image(METRES, "32FC1"), MILLIMETRES, False
    yield "thermal", image(29000 + 4 * WIDE, "mono16"), SCENE, False
    yield "millimetres", image(MILLIMETRES, "16UC1"), METRES, False


def compressed_cases():
    for format, (encoding, suffix) in FORMATS.items():
        yield format, compressed(SCENE, format), SCENE, suffix == ".jpg" or "bayer" in encoding
    yield "millimetres", compressed_depth(MILLIMETRES), MILLIMETRES, False
    yield "metres", compressed_depth(METRES), MILLIMETRES, True


def test_every_raw_encoding(rig, model):
    check(rig(model_path=model, learn=False), model, raw_cases())


def test_every_compressed_format(rig, probe, model):
    node = rig(model_path=model, learn=False, image_transport="compressed", camera=False)
    node.camera = probe.publisher(CompressedImage, f"{node.topic}/compressed")
    check(node, model, compressed_cases())
