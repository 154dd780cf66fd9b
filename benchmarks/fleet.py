"""Many recordings at once: the gain from a second worker, memory, and the time of a search.

Each recording is the same 5,000 frames of the garage at 80x60, under another name. A few of them
are run on one worker and on two, and then all of them on two.
"""

from __future__ import annotations

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import psutil

from benchmarks.common import data_parser, heading, read_frames, row
from benchmarks.recordings import XTREE, timed, write_motion_jpeg


def run(video: Path, recordings: int, jobs: int, out: Path) -> tuple[float, float]:
    """Return the seconds that a run takes, and the most megabytes that its processes hold."""
    sources = out.with_name(f"{out.name}-sources")
    sources.mkdir()
    for number in range(recordings):
        (sources / f"{number}.avi").hardlink_to(video)
    command = [sys.executable, *XTREE, "run", str(sources), "--out", str(out), "--jobs", str(jobs)]
    began, peak = time.perf_counter(), 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.25)
    if process.returncode:
        raise SystemExit("xtree run failed")
    return time.perf_counter() - began, peak / 1e6


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--frames", type=int, default=5000, help="in each recording")
    parser.add_argument("--few", type=int, default=12, help="recordings in the first two runs")
    parser.add_argument("--all", type=int, default=200, help="recordings in the last run")
    args = parser.parse_args()
    garage = read_frames(args.data / "driving" / "garage" / "frames")[: args.frames]
    frames = [cv2.resize(frame, (80, 60)) for frame in garage]
    with TemporaryDirectory() as name:
        folder, alone = Path(name), 0.0
        write_motion_jpeg(video := folder / "garage.avi", frames, fps=20)
        cv2.imwrite(str(picture := folder / "wanted.png"), frames[len(frames) // 2])
        heading("Recordings", "Frames", "Workers", "Time", "Speed", "Memory", "Search")
        for step, (count, jobs) in enumerate([(args.few, 1), (args.few, 2), (args.all, 2)]):
            seconds, megabytes = run(video, count, jobs, out := folder / str(step))
            alone = alone or seconds / count
            search = sorted(timed(*XTREE, "search", out, picture)[0] for _ in range(3))[1]
            figures = f"{seconds:.0f} s", f"{alone * count / seconds:.2f}x", f"{megabytes:.0f} MB"
            row(count, f"{count * len(frames):,}", jobs, *figures, f"{search:.2f} s")


if __name__ == "__main__":
    main()
