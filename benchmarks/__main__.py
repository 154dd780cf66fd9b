"""Runs one of the benchmarks: python -m benchmarks NAME [ARGUMENT...]"""

from __future__ import annotations

import argparse
import runpy
import sys

# A module is imported only when it is run, since several need ROS, Gazebo or a large library.
BENCHMARKS = {
    "speed": "the library's speed, beside other clusterers",
    "views": "the time to draw each view",
    "soak": "a million frames through the library",
    "recordings": "xtree run, against only decoding",
    "fleet": "xtree run on many recordings",
    "search": "xtree search among many frames",
    "node": "the node's CPU, memory and delay",
    "node_camera": "how many frames the node answers on busy cores, and how soon",
    "node_tf": "what TF costs the node",
    "soak_node": "a long run of the node",
    "surfaces": "surfaces, classes and the ground",
    "surfaces.picture": "draws the README's picture",
    "scan": "the scan, against Gazebo's truth",
    "state": "the concepts as state",
    "drive": "the driving example in Gazebo",
    "places": "places on real routes",
    "places.gazebo": "places and poses in Gazebo",
    "places.look_alikes": "places in a drawn warehouse",
    "places.full_map": "the cost of a full map",
    "places.fit": "fits the likelihood of places",
    "patrol": "changes and events",
    "papers": "the two papers' experiments",
    "papers.ablation": "what each of SCENT's rules is worth",
    "scent_stream": "SCENT on a camera's patches",
    "estimators": "the scikit-learn estimators",
    "gazebo_laps": "records laps of the Gazebo house, for the others",
    "gazebo_starts": "records a robot put down all over that house",
}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        epilog="\n".join(f"  {name:20}{text}" for name, text in BENCHMARKS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("name", choices=BENCHMARKS, metavar="NAME", help="one of those below")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="see NAME --help")
    args = parser.parse_args()
    sys.argv[1:] = args.arguments
    runpy.run_module(f"benchmarks.{args.name}", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    main()
