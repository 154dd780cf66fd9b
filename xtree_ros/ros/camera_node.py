"""Publishes a webcam, a video, an image folder or a bag on `image`."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Iterator

import cv2
import numpy as np
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos_overriding_options import QoSOverridingOptions
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from xtree_ros.ros.declare import declare
from xtree_ros.ros.messages import image_message, to_stamp
from xtree_ros.ros.runner import run
from xtree_ros.share import camera_environment
from xtree_ros.sources import Recording, SourceError, open_recording
from xtree_ros.sources.warn_once import WarnOnce
from xtree_ros.sources.webcam import Webcam, is_live
from xtree_ros.vision.settings import Spec

MAX_FPS = 1000
DELIVERY_SECONDS = 10  # how long a subscriber may take to confirm the last frame
MAX_SUBSCRIBERS = 1000
SOURCE = Spec(str, "A webcam's number or device, a video, a folder or a bag.")
TOPIC = Spec(str, "Which image topic to play, if the source is a bag with several.")
FPS = Spec(float, "Frames a second; 0 is the source's own rate.", 0, MAX_FPS)
LOOP = Spec(bool, "Play a recording for ever; false exits at its end.")
FRAME_ID = Spec(str, "The TF frame in each header.")
WAIT_FOR_SUBSCRIBER = Spec(int, "True, or how many to wait for.", 0, MAX_SUBSCRIBERS)


class CameraNode(Node):
    """A camera for trying things out. A robot's own driver takes its place."""

    def __init__(self) -> None:
        super().__init__("camera")
        source = declare(self, "source", "0", SOURCE, convert_from=int)
        topic = declare(self, "topic", "", TOPIC)
        fps = declare(self, "fps", 0.0, FPS)
        loop = declare(self, "loop", False, LOOP)
        self._frame_id = declare(self, "frame_id", "camera", FRAME_ID)
        self._awaited = declare(
            self, "wait_for_subscriber", False, WAIT_FOR_SUBSCRIBER, convert_from=bool
        )
        self._publisher = self.create_publisher(
            Image, "image", 10, qos_overriding_options=QoSOverridingOptions.with_default_policies()
        )
        self._webcam: Webcam | None = None
        self._sent = 0
        if is_live(source):
            self._start_webcam(source, fps)
        else:
            recording = open_recording(source, topic, colour=True)
            self._frames = self._play(recording, loop)
            self._next = next(self._frames)
            self.create_timer(1 / (fps or min(recording.fps, MAX_FPS)), self._send_recorded)
        self.get_logger().info(f"publishing {source} on {self._publisher.topic_name}")

    def finish(self) -> None:
        if self._webcam:
            self._webcam.close()
        self.get_logger().info(f"sent {self._sent} frames")

    def _start_webcam(self, source: str, fps: float) -> None:
        period_ns = 1e9 / fps if fps else 0
        due_ns = -math.inf

        def send() -> None:
            nonlocal due_ns
            now_ns = time.monotonic_ns()
            if now_ns >= due_ns and self._webcam and (newest := self._webcam.take()):
                # Keep to the beat, but do not make up for a late frame with a burst.
                due_ns = max(due_ns + period_ns, now_ns + period_ns / 2)
                self._publish(*newest)

        def report(plugged: bool) -> None:
            if plugged:
                self.get_logger().info(f"camera {source} is back")
            else:
                self.get_logger().warning(f"camera {source} is gone; waiting for it to return")

        self._webcam = Webcam(source, self.create_guard_condition(send).trigger, report)

    def _play(self, recording: Recording, loop: bool) -> Iterator[np.ndarray]:
        warn_once = WarnOnce(lambda text: self.get_logger().warning(text))
        while True:
            good, problem = 0, "it is empty"
            for number, frame in enumerate(recording.frames()):
                for warning in recording.warnings:
                    warn_once(warning)
                if frame.pixels is None:
                    problem = f"frame {number}: {frame.problem}"
                    warn_once(f"skipped {problem}")
                else:
                    good += 1
                    yield frame.pixels
            if not good:
                raise SourceError(f"{recording.path} has no usable frame; {problem}")
            if not loop:
                return

    def _send_recorded(self) -> None:
        if not self._publish(self._next):
            return
        try:
            self._next = next(self._frames)  # read ahead, so that frames leave on the beat
        except StopIteration:
            self._publisher.wait_for_all_acked(Duration(seconds=DELIVERY_SECONDS))
            raise SystemExit from None
        except (SourceError, OSError) as error:
            raise SystemExit(f"error: {error}") from None

    def _publish(self, pixels: np.ndarray, age_ns: int = 0) -> bool:
        if not self._sent and self._publisher.get_subscription_count() < self._awaited:
            return False
        stamp = to_stamp(max(self.get_clock().now().nanoseconds - age_ns, 0))
        header = Header(stamp=stamp, frame_id=self._frame_id)
        encoding = "bgr8" if pixels.ndim == 3 else "mono8"
        self._publisher.publish(image_message(pixels, encoding, header))
        self._sent += 1
        return True


def main() -> None:
    cv2.setNumThreads(1)
    os.environ.update(camera_environment())
    run(CameraNode)


if __name__ == "__main__":
    main()
