"""The installed camera_node, over DDS. A pipe that carries raw video stands in for a webcam."""

import os
import signal
import threading
from contextlib import contextmanager, suppress
from itertools import count

import cv2
import pytest
from sensor_msgs.msg import Image

from xtree_ros.sources.decode import decode_image
from xtree_ros.sources.webcam import Webcam

from helpers.harness import wait_for
from helpers.recordings import level, levels, write_folder, write_video


def shown(messages):
    return [level(decode_image(message)) for message in messages]


@pytest.mark.parametrize("write", [write_folder, write_video])
def test_a_recording_is_delivered_whole_and_then_the_node_ends(start, probe, tmp_path, write):
    source = write(tmp_path / "my clip", levels(8))
    camera = start("camera_node", source=source, fps=50, frame_id="eye", wait_for_subscriber=True)
    camera.wait_for_log("publishing")
    messages = probe.subscribe(Image, "image")
    assert camera.wait() == 0
    assert "sent 8 frames" in camera.log
    wait_for(lambda: len(messages) == 8)
    assert shown(messages) == list(range(8))
    assert {(m.encoding, m.header.frame_id) for m in messages} == {("bgr8", "eye")}
    stamps = [(m.header.stamp.sec, m.header.stamp.nanosec) for m in messages]
    assert stamps == sorted(set(stamps))


def test_a_loop_passes_a_bad_frame_and_ends_on_a_signal(start, probe, tmp_path):
    source = write_folder(tmp_path / "clip", levels(3))
    (source / "1.png").write_bytes(b"nonsense")
    camera = start("camera_node", source=source, loop=True, wait_for_subscriber=2)
    probe.subscribe(Image, "image")
    camera.wait_for_log("publishing")
    messages = probe.subscribe(Image, "image")
    wait_for(lambda: len(messages) >= 6)
    assert shown(messages[:6]) == [0, 2] * 3
    assert camera.stop(signal.SIGTERM) == 0
    assert camera.log.count("skipped frame 1: '1.png'") == 1


@pytest.mark.parametrize(
    "parameters, cause",
    [
        ({"source": "no_such_clip.mp4"}, "does not exist"),
        ({"source": 9999}, "cannot open the camera /dev/video9999"),
        ({"source": "clip.mp4", "fps": -1}, "fps must be a number from 0 to 1000"),
        ({"source": "clip.mp4", "loop": 3}, "loop must be true"),
    ],
)
def test_a_bad_parameter_is_named(start, parameters, cause):
    camera = start("camera_node", **parameters)
    assert camera.wait() == 1
    assert cause in camera.log
    assert "Traceback" not in camera.log


@contextmanager
def plugged_in(path, picture):
    """A device at `path` that sends `picture(i)` as frame i, and queues what is not read."""
    os.mkfifo(path)
    pipe, unplug = os.open(path, os.O_RDWR | os.O_NONBLOCK), threading.Event()

    os.write(pipe, b"YUV4MPEG2 W32 H24 F200:1 C420\n")

    def send():
        for i in count():
            if unplug.wait(0.005):
                return
            with suppress(BlockingIOError):
                yuv = cv2.cvtColor(picture(i), cv2.COLOR_BGR2YUV_I420)
                os.write(pipe, b"FRAME\n" + yuv.tobytes())

    thread = threading.Thread(target=send)
    thread.start()
    try:
        yield
    finally:
        unplug.set()
        thread.join()
        path.unlink()
        os.close(pipe)


def test_an_unplugged_webcam_is_opened_again(start, probe, tmp_path):
    device, pictures = tmp_path / "webcam", levels(2)
    with plugged_in(device, lambda _: pictures[0]):
        camera = start("camera_node", source=device)
        messages = probe.subscribe(Image, "image")
        wait_for(lambda: messages)
    camera.wait_for_log("is gone")
    with plugged_in(device, lambda _: pictures[1]):
        camera.wait_for_log("is back")
        wait_for(lambda: shown(messages[-1:]) == [1])
        assert camera.stop() == 0
    assert shown(messages[:1]) == [0]
    assert "Traceback" not in camera.log


def test_a_slow_taker_gets_the_newest_frame_once(tmp_path):
    arrived, pictures = [], levels(2)
    with plugged_in(tmp_path / "webcam", lambda i: pictures[i >= 200]):
        webcam = Webcam(str(tmp_path / "webcam"), lambda: arrived.append(1), lambda _: None)
        wait_for(lambda: len(arrived) > 200, "the driver's queue to be emptied")
        webcam.close()
    assert level(webcam.take()[0]) == 1
    assert webcam.take() is None
