"""Watch the real nodes learn from a clip, a recording or a webcam.

Runs camera_node and xtree_node on this host, in a ROS domain of their own and with a new model.
Writes overview.png, place.png, summary.json and the logs. Ctrl-C ends it early, with those.
"""

from __future__ import annotations

import argparse
import re

from xtree_ros.cli.demo_options import add_demo_options, node_settings
from xtree_ros.share import share_folder
from xtree_ros.simulation.monitor import Monitor
from xtree_ros.simulation.session import private_session
from xtree_ros.sources import open_recording
from xtree_ros.sources.webcam import is_live

CAMERA = "camera_node"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--source", metavar="S", help="a webcam's number, a video, an image folder or a bag")
    add("--topic", metavar="T", default="", help="which image topic, if the bag has several")
    add_demo_options(
        parser, "out/demo", "stop after this long; the built-in clip repeats until then"
    )


def run(args: argparse.Namespace) -> int:
    settings, built_in = node_settings(args), args.source is None
    source = str(share_folder() / "sim" / "clip.mp4") if built_in else args.source
    loop, total = built_in and args.duration is not None, args.duration
    if not loop and not (source and is_live(source)):
        recording = open_recording(source, args.topic)
        if recording.length:
            length = max(recording.length - 1, 1) / recording.fps
            total = min(length, total or length)

    with private_session(args.out / "logs", "/xtree_demo") as session:
        monitor = Monitor(session, settings)
        session.may_end.append(CAMERA)
        parameters = {"source": source, "topic": args.topic, "loop": loop}
        subscribers = {"wait_for_subscriber": 2}  # the node and the monitor
        session.start_node(f"ros.{CAMERA}", parameters | subscribers)
        monitor.show_progress(lambda: session.processes.running(CAMERA), total, args.duration)
        session.processes.check(session.may_end)
        session.processes.stop(CAMERA)
        sent = re.findall(rb"sent (\d+) frames", session.processes.log(CAMERA).read_bytes())
        monitor.finish(
            args.out, int(sent[-1]) if sent else monitor.frames_heard, {"source": source}
        )
    return 0
