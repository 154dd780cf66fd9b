"""The real cv_bridge as the reference, for the images that come in and those that go out."""

import cv2
import numpy as np
import pytest

from xtree_ros.sources.decode import decode_compressed, decode_image
from xtree_ros.vision.grey import to_grey

from helpers.harness import wait_for
from helpers.recordings import write_folder
from helpers.scenes import walk
from helpers.wire import ENCODINGS, YUV, encode, grey, image, scene, to_ros

pytestmark = pytest.mark.filterwarnings("ignore:tostring")
SCENE = scene()
NAMED = [encoding for encoding in ENCODINGS if "C" not in encoding and encoding not in YUV]


@pytest.fixture
def bridge():
    pytest.importorskip("sensor_msgs.msg", reason="needs ROS 2")
    return pytest.importorskip("cv_bridge", reason="needs cv_bridge (python3-cv-bridge)").CvBridge()


def distance(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(int) - b).max()


@pytest.mark.parametrize("big_endian", [False, True])
@pytest.mark.parametrize("encoding", NAMED)
def test_colour_and_bayer_give_the_grey_of_cv_bridge(bridge, encoding, big_endian):
    message = to_ros(image(encode(SCENE, encoding), encoding, big_endian=big_endian))
    assert distance(decode_image(message), bridge.imgmsg_to_cv2(message, "mono8")) <= 1
    if not encoding.startswith("mono"):
        colour = decode_image(message, colour=True)
        assert distance(colour, bridge.imgmsg_to_cv2(message, "bgr8")) <= 1


@pytest.mark.parametrize("encoding", ["yuv422", "yuv422_yuy2"])
def test_yuv_gives_the_grey_of_the_colours_of_cv_bridge(bridge, encoding):
    from cv_bridge import CvBridgeError

    message = to_ros(image(encode(SCENE // 2 + 60, encoding), encoding))
    try:
        colour = bridge.imgmsg_to_cv2(message, "bgr8")
    except CvBridgeError:
        assert encoding == "yuv422_yuy2"  # which the cv_bridge of ROS 1 does not know
        luma_first = np.frombuffer(message.data, np.uint8).reshape(*SCENE.shape[:2], 2)
        swapped = to_ros(image(luma_first[..., ::-1], "yuv422"))
        colour = bridge.imgmsg_to_cv2(swapped, "bgr8")
    assert distance(decode_image(message), grey(colour)) <= 1
    assert distance(decode_image(message, colour=True), colour) <= 1


@pytest.mark.parametrize("encoding", [encoding for encoding in ENCODINGS if "C" in encoding])
def test_plain_types_as_cv_bridge_writes_and_reads_them(bridge, encoding):
    written = bridge.cv2_to_imgmsg(encode(SCENE, encoding))
    assert written.encoding == encoding
    assert distance(decode_image(written), grey(SCENE)) <= 1
    swapped = to_ros(image(encode(SCENE, encoding), encoding, big_endian=True))
    read = bridge.imgmsg_to_cv2(swapped)
    assert distance(decode_image(swapped), to_grey(read[..., 0] if "C2" in encoding else read)) == 0


@pytest.mark.parametrize("kind", ["jpg", "png", "tif", "bmp", "ppm"])
def test_pictures_that_cv_bridge_compresses(bridge, kind):
    message = bridge.cv2_to_compressed_imgmsg(SCENE // 2 + 60, kind)
    expected = bridge.compressed_imgmsg_to_cv2(message, "mono8")
    assert distance(decode_compressed(message), expected) <= 1


def test_cv_bridge_opens_every_image_that_the_node_publishes(bridge, rig, probe):
    from sensor_msgs.msg import Image

    node = rig()
    wait_for(lambda: ("xtree", node.namespace) in probe.node.get_node_names_and_namespaces())

    def image_topics():
        topics = probe.node.get_publisher_names_and_types_by_node("xtree", node.namespace)
        names = [name for name, kinds in topics if kinds == ["sensor_msgs/msg/Image"]]
        return names if len(names) >= 14 else None

    heard = {name: probe.subscribe(Image, name) for name in wait_for(image_topics)}
    node.feed(frames := walk(10, size=(97, 131)))
    wait_for(lambda: node.answer(frames[-1]).any() and all(heard.values()), "every image")
    for name, messages in heard.items():
        message = messages[-1]
        pixels = bridge.imgmsg_to_cv2(message)
        assert pixels.shape[:2] == (message.height, message.width), name
        assert pixels.tobytes() == message.data.tobytes(), name
        # Nothing is taught, nothing changes, and the frames are grey.
        is_even = name.endswith(("/classes", "/ground", "/change_mask", "/colour_grid"))
        assert is_even or pixels.std() > 0, name
    grid = bridge.imgmsg_to_cv2(heard[f"{node.name}/concept_grid"][-1], "32FC1")
    assert np.allclose(grid.sum(axis=1), 1)


def test_cv_bridge_opens_what_camera_node_publishes(bridge, start, probe, tmp_path):
    from sensor_msgs.msg import Image

    start("camera_node", source=write_folder(tmp_path / "clip", [SCENE]), loop=True)
    messages = probe.subscribe(Image, "image")
    rgb = bridge.imgmsg_to_cv2(wait_for(lambda: messages)[0], "rgb8")
    assert distance(rgb, cv2.cvtColor(SCENE, cv2.COLOR_BGR2RGB)) == 0
