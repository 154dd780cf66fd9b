"""Save the camera frames that the node finds novel, in full size and colour, with cv_bridge.

python3 examples/save_novel_frames.py --ros-args -r image:=/camera/image_raw -p folder:=novel
"""

from collections import deque
from contextlib import suppress
from pathlib import Path

import cv2
import rclpy
from cv_bridge import CvBridge
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image
from std_msgs.msg import Float32, Header


class NovelFrames(Node):
    """A Float32 has no header, so `labels`, which is sent just before it, names its frame."""

    def __init__(self) -> None:
        super().__init__("novel_frames")
        self.folder = Path(self.declare_parameter("folder", "novel").value).expanduser()
        self.threshold = self.declare_parameter("threshold", 0.8).value
        self.folder.mkdir(parents=True, exist_ok=True)
        self.bridge = CvBridge()
        self.recent: deque[Image] = deque(maxlen=30)
        self.answered = Header()
        self.create_subscription(Image, "image", self.on_image, qos_profile_sensor_data)
        self.create_subscription(Image, "xtree/labels", self.on_labels, 1)
        self.create_subscription(Float32, "xtree/novelty", self.on_novelty, 1)

    def on_image(self, image: Image) -> None:
        self.recent.append(image)

    def on_labels(self, labels: Image) -> None:
        self.answered = labels.header

    def on_novelty(self, novelty: Float32) -> None:
        image = next((image for image in self.recent if image.header == self.answered), None)
        if image is not None and novelty.data > self.threshold:  # NaN, "too early", is not
            path = self.folder / f"{image.header.stamp.sec}.{image.header.stamp.nanosec:09}.png"
            if not cv2.imwrite(str(path), self.bridge.imgmsg_to_cv2(image, "bgr8")):
                raise OSError(f"cannot write {path}")
            self.get_logger().info(f"novelty {novelty.data:.2f}: saved {path}")


if __name__ == "__main__":
    rclpy.init()
    try:
        with suppress(KeyboardInterrupt):
            rclpy.spin(NovelFrames())
    except Exception:
        if rclpy.ok():  # or else Ctrl-C has ended the context under whatever rclpy was doing
            raise
    rclpy.try_shutdown()
