"""Run the installed node for a long time, on 640x480 scenery that never repeats.

Fails unless memory and CPU time per frame stay flat once the place memory is full.
"""

from __future__ import annotations

import argparse
import sys
from statistics import median

from benchmarks.node_bench import NODE, RATE, Bench, camera_frames, private_ros, scenery
from xtree_ros.vision.settings import Settings

SAMPLES = 40
MEMORY_GROWTH = 1.03  # the most that still counts as flat
TIME_GROWTH = 1.25  # the same for CPU time, which is noisier


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--max-keyframes", type=int, default=Settings().max_keyframes)
    args = parser.parse_args()
    seconds = args.minutes * 60 / SAMPLES
    frames = camera_frames(scenery(step=0.1), 640, 480)
    full: list[tuple[float, float]] = []
    print("minute  answered  concepts  keyframes  saves      MB  CPU ms/frame")
    options = {"max_keyframes": args.max_keyframes, "autosave_period": seconds}
    with private_ros(), Bench(NODE, **options) as bench:
        (camera,) = bench.cameras
        bench.connect()
        bench.play(frames, 2)
        for sample in range(1, SAMPLES + 1):
            camera.clear()
            cpu = bench.cpu_seconds()
            bench.play(frames, max(seconds, 1 / RATE))
            cpu_ms = 1e3 * (bench.cpu_seconds() - cpu) / len(camera.answers)
            megabytes, figures = bench.megabytes("VmRSS"), bench.figures
            print(
                f"{sample * seconds / 60:6.1f}  {len(camera.answers) / len(camera.sent):8.1%}  "
                f"{figures['concepts']:>8}  {figures['keyframes']:>9}  {figures['saves']:>5}  "
                f"{megabytes:6.1f}  {cpu_ms:12.2f}",
                flush=True,
            )
            if full or int(figures["keyframes"]) == args.max_keyframes:
                full.append((megabytes, cpu_ms))
    third = len(full) // 3
    if third < 3:
        sys.exit("The place memory was not full for long enough: run longer, or make it smaller.")
    memory, cpu = (median(v[-third:]) / median(v[:third]) for v in zip(*full, strict=True))
    print(f"Once full, last third over first third: memory {memory:.3f}, CPU per frame {cpu:.3f}")
    if memory > MEMORY_GROWTH or cpu > TIME_GROWTH:
        sys.exit("Not flat.")


if __name__ == "__main__":
    main()
