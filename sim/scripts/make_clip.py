"""Make the demo's clip from a recording of the Gazebo robot.

python -m benchmarks gazebo_laps LAPS
python sim/scripts/make_clip.py LAPS
"""

import subprocess
import sys
from pathlib import Path

from xtree_ros.simulation import gazebo

ROOT = Path(__file__).resolve().parents[2]
CLIP_STEP = 3  # every third frame of 15 a second, played at 30, is six times the robot's speed
CLIP_FRAMES = 450  # one lap


def make_clip(laps: Path) -> None:
    """Encode with the ffmpeg that comes with Gazebo: OpenCV's writer has no bit rate to set."""
    command = [str(gazebo.find_gazebo() / "bin" / "ffmpeg"), "-y", "-v", "error"]
    command += ["-framerate", str(30 * CLIP_STEP), "-i", "frames/%05d.jpg"]
    command += ["-vf", f"framestep={CLIP_STEP},scale=480:360", "-frames:v", str(CLIP_FRAMES)]
    command += ["-c:v", "libx264", "-b:v", "800k", "-pix_fmt", "yuv420p"]
    subprocess.run([*command, str(ROOT / "sim" / "clip.mp4")], cwd=laps, check=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    make_clip(Path(sys.argv[1]).expanduser())
