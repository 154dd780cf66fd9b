"""The installed node, against cameras that misbehave."""

from array import array

import cv2
import numpy as np
from rclpy.subscription import Subscription
from rclpy.utilities import get_rmw_implementation_identifier
from sensor_msgs.msg import CompressedImage, Image

from xtree_ros import ConceptEncoder

from helpers.harness import wait_for
from helpers.node_rig import BEST_EFFORT, LATCHED
from helpers.scenes import walk

FRAMES = walk(12)


def compressed(node, data, name="png"):
    return CompressedImage(header=node.header(), format=name, data=array("B", data))


def counted(status):
    return sum(int(status[key]) for key in ("frames", "skipped_frames", "bad_frames"))


def test_bad_frames_are_counted_and_logged_once_and_teach_nothing(rig):
    node, encoder = rig(), ConceptEncoder()
    faults = {
        "is empty": {"width": 0, "height": 0, "data": array("B")},
        "data is short": {"data": array("B", bytes(100))},
        "too small": {"width": 2, "height": 2},
        "unknown encoding": {"encoding": "h264"},
        "step is": {"step": 7},
        "above 40 megapixels": {"width": 10_000, "height": 5_000, "step": 10_000},
    }
    for frame, fault in zip(FRAMES, [*faults.values()] * 2, strict=True):
        message = node.message(frame)
        for field, value in fault.items():
            setattr(message, field, value)
        node.camera.publish(message)
        if len(node.heard["labels"]) < len(faults):
            node.process.wait_for_log(list(faults)[len(node.heard["labels"])])
        np.testing.assert_array_equal(node.answer(frame), encoder.process(frame).vector)
    status = node.status(lambda status: counted(status) == 24)
    assert status["frames"] == "12"
    assert int(status["bad_frames"]) >= len(faults)  # the others may have been passed over
    node.camera.publish(message)
    status = node.status(lambda status: status["level"] == 2 or node.camera.publish(message))
    assert "above 40 megapixels" in status["message"]
    assert [node.process.log.count(cause) for cause in faults] == [1] * len(faults)


def test_the_compressed_topic_follows_the_remapping_and_survives_corrupt_data(rig, probe):
    node = rig(camera=False, image_transport="compressed", remap={"image": "front/rect"})
    node.camera = probe.publisher(CompressedImage, f"{node.namespace}/front/rect/compressed")
    node.camera.publish(compressed(node, b"not a picture", "jpeg"))
    node.process.wait_for_log("skipping bad frames")
    encoder = ConceptEncoder()
    for frame in FRAMES:
        vector = node.answer(compressed(node, cv2.imencode(".png", frame)[1].tobytes()))
        np.testing.assert_array_equal(vector, encoder.process(frame).vector)


def test_size_encoding_and_time_may_change_in_mid_stream(rig):
    node = rig()
    node.feed(FRAMES)
    frame = FRAMES[-1]
    for pixels, encoding, stamp_ns in [
        (cv2.cvtColor(cv2.resize(frame, (641, 359)), cv2.COLOR_GRAY2BGR), "bgr8", 2000 * 10**9),
        (frame.T.astype(np.uint16) * 16, "mono16", 5 * 10**9),
        (frame[:3, :3], "mono8", -7 * 10**9),
        (frame[:3], "8UC1", (2**31 - 2) * 10**9),
        (frame, "mono8", 1000 * 10**9),
    ]:
        node.stamp_ns = stamp_ns
        assert abs(node.answer(node.message(pixels, encoding)).sum() - 1) < 1e-4
    saved = ConceptEncoder.load(node.call("save").message.removeprefix("saved "))
    assert {edition["identity"] for edition in node.editions()} == {saved.identity}


def test_a_late_camera_that_restarts_with_another_qos_is_followed(rig, probe):
    node = rig(camera=False)
    for qos, reliability in [(BEST_EFFORT, "best_effort"), (LATCHED, "reliable")] * 2:
        node.camera = probe.publisher(Image, node.topic, qos)
        node.stream_until_answered(FRAMES[0])
        node.status(lambda status, wanted=reliability: status["reliability"] == wanted)
        probe.node.destroy_publisher(node.camera)
    assert len({edition["identity"] for edition in node.editions()}) == 1


def test_no_large_frame_of_a_reliable_camera_is_lost(rig):
    node = rig()
    frame = cv2.cvtColor(cv2.resize(FRAMES[0], (1920, 1080)), cv2.COLOR_GRAY2RGB)
    node.feed(node.message(frame, "rgb8") for _ in range(30))
    status = node.status(lambda status: status["frames"] == "30")
    assert (status["reliability"], status["skipped_frames"]) == ("reliable", "0")


def test_qos_overrides_apply_to_the_input_and_the_outputs(rig, probe):
    prefix = "qos_overrides./overridden"
    node = rig(
        namespace="/overridden",
        **{
            f"{prefix}/image.subscription.reliability": "best_effort",
            f"{prefix}/xtree/place.publisher.reliability": "best_effort",
        },
    )
    node.stream_until_answered(FRAMES[0])
    assert node.status()["reliability"] == "best_effort"
    (publisher,) = probe.node.get_publishers_info_by_topic(f"{node.name}/place")
    assert publisher.qos_profile.reliability == BEST_EFFORT.reliability


def test_silence_is_explained(rig, probe):
    override = {"qos_overrides./silent/image.subscription.reliability": "reliable"}
    node = rig(namespace="/silent", camera=False, **override)
    probe.publisher(Image, "/silent/left/image_raw", wait=False)
    probe.publisher(CompressedImage, "/silent/right/compressed", wait=False)

    def explained(*texts):
        status = node.status(lambda status: all(text in status["message"] for text in texts))
        assert status["level"] == 1
        node.process.wait_for_log(status["message"])
        return status["message"]

    message = explained(
        "nothing publishes /silent/image",
        "image:=/silent/left/image_raw",
        "image:=/silent/right image_transport:=compressed",
    )
    assert node.name not in message
    camera = probe.publisher(Image, node.topic, BEST_EFFORT, wait=False)
    explained("qos_overrides do not fit", "Best effort publisher")
    probe.node.destroy_publisher(camera)
    node.camera = probe.publisher(Image, node.topic)
    explained("has a publisher, but")
    node.status(lambda status: status["level"] == 0 or node.camera.publish(node.message(FRAMES[0])))


def test_a_node_that_falls_behind_answers_the_newest_frame_and_counts_the_rest(rig, probe):
    node = rig(camera=False)
    node.camera = probe.publisher(Image, node.topic, qos=100)
    node.answer(FRAMES[0])
    node.status(lambda status: status["frames"] == "1")
    burst = [node.message(FRAMES[1][:30, :40]) for _ in range(99)]
    with node.paused():
        for message in burst:
            node.camera.publish(message)
    wait_for(lambda: node.heard["labels"][-1].header == burst[-1].header, "the newest frame")
    status = node.status(lambda status: int(status["frames"]) == len(node.heard["labels"]))
    assert int(status["frames"]) < 50
    assert 1 <= int(status["skipped_frames"]) <= 100 - int(status["frames"])
    if hasattr(Subscription, "CallbackType") and "fastrtps" in get_rmw_implementation_identifier():
        assert counted(status) == 100


def test_a_single_hold_up_costs_no_frame(rig):
    node = rig()
    node.answer(FRAMES[0])
    with node.paused():
        for frame in FRAMES[1:3]:
            node.camera.publish(node.message(frame))
    assert node.status(lambda status: counted(status) == 3)["skipped_frames"] == "0"


def test_frames_that_come_in_clumps_are_blamed_on_the_transport(rig):
    """The frames are few and tiny, so that the node has time for them even on a busy computer."""
    node = rig(max_surfaces=0, max_keyframes=0)

    def blamed():
        answered = len(node.heard["change"])
        with node.paused():
            for _ in range(3):
                node.camera.publish(node.message(FRAMES[0][:8, :8]))
        node.wait(lambda: len(node.heard["change"]) > answered, "an answer")
        return any("lost or late" in status["message"] for status in node.statuses())

    node.wait(blamed, "the warning", every=0.25)
    node.status(lambda status: "lost or late" not in status["message"])


def test_a_camera_that_sends_video_is_told_of_the_republisher(rig, probe):
    node = rig(camera=False, image_transport="compressed")
    camera = probe.publisher(CompressedImage, f"{node.topic}/compressed")
    camera.publish(CompressedImage(format="h264", data=bytes(100)))
    node.process.wait_for_log("is video, which must be republished as raw images")
