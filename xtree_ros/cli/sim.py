"""Watch the real nodes learn on a robot that drives round a house in Gazebo.

Needs no window, GPU or ROS install. Runs on this host, in a ROS domain of its own and with a new
model. Writes overview.png, place.png, route.png, summary.json and the logs. Ctrl-C ends it early,
with those.
"""

from __future__ import annotations

import argparse

from xtree_ros.cli.demo_options import add_demo_options, node_settings
from xtree_ros.simulation import gazebo
from xtree_ros.simulation.ground_truth import GroundTruth
from xtree_ros.simulation.monitor import Monitor
from xtree_ros.simulation.session import private_session
from xtree_ros.sources.codecs import write_png

LAP_SECONDS = 100.0  # a little more than a lap


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_demo_options(
        parser, "out/sim", f"simulated seconds to run (default: {LAP_SECONDS:g}, about a lap)"
    )
    parser.set_defaults(duration=LAP_SECONDS)


def run(args: argparse.Namespace) -> int:
    settings, install, truth = node_settings(args), gazebo.find_gazebo(), GroundTruth()
    gazebo.check_rendering()
    with private_session(args.out / "logs", gazebo.NAMESPACE) as session:
        print("Starting Gazebo.", flush=True)
        monitor = Monitor(session, settings)
        truth.follow(session.listener)
        scenes: list[int] = []  # one for each true pose
        session.listener.subscribe(
            "std_msgs/msg/Int32",
            "xtree/scene",
            lambda scene: scenes.extend([scene.data] * (len(truth.poses) - len(scenes))),
        )
        gazebo.start_world(session, install)
        gazebo.start_driving(session)
        session.wait_for(lambda: truth.poses, "Gazebo to start")
        monitor.show_progress(lambda: True, args.duration, args.duration)
        gazebo.stop_world(session)
        figures = truth.summary()
        write_png(args.out / "route.png", truth.picture(scenes))
        print(
            f"Drove {figures['distance_m']} m with {figures['collisions']} collisions, through: "
            + ", ".join(figures["rooms"])
        )
        monitor.finish(args.out, monitor.frames_heard, figures)
    return 0
