"""Measure how many of a stock camera's frames the node answers, and how soon, on busy cores.

The camera sends reliable rgb8 at 30 Hz with Fast DDS's stock settings, and every data topic is
subscribed to. Exits with status 1 if fewer than 99% of the frames are answered.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
from contextlib import ExitStack

from benchmarks.common import heading, row
from benchmarks.node_bench import NODE, Bench, camera_frames, private_ros, scenery

BUSY = "import os\nparent = os.getppid()\nwhile os.getppid() == parent: sum(range(10**6))"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", default="640x480", help="of the frames")
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--busy", type=int, default=2, help="processes that only use CPU time")
    parser.add_argument(
        "--stock-node", action="store_true", help="keep the node from using its own DDS profile"
    )
    args = parser.parse_args()
    width, height = map(int, args.size.split("x"))
    frames = camera_frames(scenery(), width, height)
    with private_ros(), ExitStack() as stack:
        if args.stock_node:
            os.environ["FASTDDS_BUILTIN_TRANSPORTS"] = "DEFAULT"
        bench = stack.enter_context(Bench(NODE))
        bench.connect()
        for _ in range(args.busy):
            busy = stack.enter_context(subprocess.Popen([sys.executable, "-c", BUSY]))
            stack.callback(busy.terminate)
        figures = bench.measure(frames, args.seconds)
    heading("", *figures)
    row(f"{args.size}, {args.busy} busy processes, {args.seconds:g} s", *figures.values())
    sys.exit(figures["answered %"] < 99)


if __name__ == "__main__":
    main()
