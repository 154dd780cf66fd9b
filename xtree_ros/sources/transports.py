"""The transports of image_transport, each of which adds its name to a camera's topic."""

RAW_TYPE = "sensor_msgs/msg/Image"
COMPRESSED_TYPE = "sensor_msgs/msg/CompressedImage"
FFMPEG = "ffmpeg_image_transport_msgs/msg/FFMPEGPacket"
FOXGLOVE_VIDEO = "foxglove_msgs/msg/CompressedVideo"

COMPRESSED_TRANSPORTS = ("compressed", "compressedDepth", "zstd")  # which send COMPRESSED_TYPE
VIDEO_TRANSPORTS = {FFMPEG: "ffmpeg", FOXGLOVE_VIDEO: "foxglove"}  # by the type that each sends


def base_topic(topic: str) -> str:
    """Return a camera's topic without the name of its transport."""
    base, slash, last = topic.rpartition("/")
    is_transport = last in COMPRESSED_TRANSPORTS or last in VIDEO_TRANSPORTS.values()
    return base if slash and is_transport else topic
