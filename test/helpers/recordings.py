"""Writes small recordings of every kind."""

from fractions import Fraction

import cv2
import numpy as np

from xtree_ros.sources import open_recording

from helpers.wire import image

START_NS = 1_700_000_000 * 10**9
PERIOD_NS = 100_000_000
POSE_TYPES = {
    "odom": "nav_msgs/msg/Odometry",
    "pose": "geometry_msgs/msg/PoseWithCovarianceStamped",
}


def levels(n):
    """BGR frames whose brightness tells their number, even after compression."""
    return [np.full((24, 32, 3), 10 + 12 * i, np.uint8) for i in range(n)]


def level(pixels):
    return None if pixels is None else round((pixels.mean() - 10) / 12)


def write_folder(path, frames):
    path.mkdir()
    for i, frame in enumerate(frames):
        cv2.imwrite(str(path / f"{i}.png"), frame)
    return path


def write_video(path, frames):
    path, size = path.with_suffix(".avi"), frames[0].shape[1::-1]
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"MJPG"), 1e9 / PERIOD_NS, size)
    for frame in frames:
        writer.write(frame if frame.ndim == 3 else np.dstack([frame] * 3))
    writer.release()
    return path


def encoded(frames, codec):
    """One packet for each BGR frame, with a key frame every six, as a robot sends them."""
    import av

    encoder = av.CodecContext.create(codec, "w")
    encoder.height, encoder.width = frames[0].shape[:2]
    encoder.pix_fmt, encoder.time_base, encoder.gop_size = "yuv420p", Fraction(1, 10), 6
    quiet = "scenecut=0:log-level=none" if codec == "libx265" else "scenecut=0"
    encoder.options = {"tune": "zerolatency", "qp": "10", f"{codec[3:]}-params": quiet}
    packets = []
    for number, pixels in enumerate(frames):
        frame = av.VideoFrame.from_ndarray(pixels, "bgr24")
        frame.pts = number
        packets += encoder.encode(frame)
    return [bytes(packet) for packet in packets + encoder.encode(None)]


def write_bag(path, topics, storage="mcap", start_ns=START_NS, zstd=None, stamps=None, padding=b""):
    """`topics` maps names to lists of frames, of message fields, or of serialised bytes.

    A topic whose name has "odom" or "pose" takes (x, y) pairs. `stamps` are the headers' own.
    """
    from rosbags import rosbag1, rosbag2
    from rosbags.typesys import Stores, get_typestore

    ros1 = storage == "ros1"
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    if ros1:
        path = path.with_suffix(".bag")
        writer, serialize = rosbag1.Writer(path), store.serialize_ros1
        if zstd:  # which in ROS 1 is BZ2 or LZ4
            writer.set_compression(rosbag1.Writer.CompressionFormat[zstd])
    else:
        plugin = rosbag2.StoragePlugin[storage.upper()]
        writer = rosbag2.Writer(path, version=8, storage_plugin=plugin)
        serialize = store.serialize_cdr
        if zstd:
            writer.set_compression(rosbag2.CompressionMode[zstd], rosbag2.CompressionFormat.ZSTD)
    with writer:
        for topic, frames in topics.items():
            kind = f"sensor_msgs/msg/{'Compressed' * topic.endswith('compressed')}Image"
            kind = next((POSE_TYPES[word] for word in POSE_TYPES if word in topic), kind)
            connection = writer.add_connection(topic, kind, typestore=store)
            for i, frame in enumerate(frames):
                if not isinstance(frame, bytes):
                    stamp_ns = stamps[i] if stamps else start_ns and start_ns + i * PERIOD_NS
                    message = _message(store.types, kind, frame, stamp_ns, ros1)
                    frame = bytes(serialize(message, kind)) + padding
                writer.write(connection, (start_ns or START_NS) + i * PERIOD_NS + 5, frame)
    return path


def _message(types, kind, fields, stamp_ns, ros1):
    if isinstance(fields, np.ndarray):
        fields = image(fields, "bgr8" if fields.ndim == 3 else "mono8")
    stamp = types["builtin_interfaces/msg/Time"](*divmod(stamp_ns, 10**9))
    header = types["std_msgs/msg/Header"](*[0] * ros1, stamp, "camera")
    if kind in POSE_TYPES.values():
        return _pose_message(types, kind, header, *fields)
    return types[kind](header, **{**vars(fields), "data": np.frombuffer(fields.data, np.uint8)})


def _pose_message(types, kind, header, x, y):
    def make(name, *fields):
        return types[f"geometry_msgs/msg/{name}"](*fields)

    pose = make("Pose", make("Point", x, y, 0), make("Quaternion", 0, 0, 0, 1))
    pose, still = make("PoseWithCovariance", pose, np.zeros(36)), make("Vector3", 0, 0, 0)
    header.frame_id = "odom" if "Odometry" in kind else "map"
    if "Odometry" not in kind:
        return types[kind](header, pose)
    twist = make("TwistWithCovariance", make("Twist", still, still), np.zeros(36))
    return types[kind](header, "base_link", pose, twist)


def storage_file(bag):
    return bag if bag.is_file() else next(bag.glob(f"{bag.name}*"))


def shown(path, **options):
    """The numbers of the `levels` that a recording holds."""
    return [level(frame.pixels) for frame in open_recording(path, **options).frames()]


def stamps(path, **options):
    return [frame.stamp_ns for frame in open_recording(path, **options).frames()]
