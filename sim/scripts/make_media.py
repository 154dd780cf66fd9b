"""Make the demo's clip and the README's picture from a recording of the Gazebo robot.

python -m benchmarks.gazebo_laps record LAPS
python sim/scripts/make_media.py LAPS [clip] [picture]
"""

import base64
import json
import math
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from xtree_ros import ConceptEncoder
from xtree_ros.simulation import gazebo
from xtree_ros.simulation.session import private_session
from xtree_ros.vision import views
from xtree_ros.vision.drawing import canvas
from xtree_ros.vision.drawing.palette import REVISIT

ROOT = Path(__file__).resolve().parents[2]
CLIP_STEP, CLIP_FRAMES = 3, 450  # a lap at six times its speed
SHOWN = (10.9, 5.6)  # the picture shows the second lap as it passes here
BOX = views.BOX
ABOVE, FIELD, SIZE = (8.0, 3.5, 16.0), 1.16, (1936, 840)
OVERHEAD_CAMERA = f"""<sdf version="1.9"><model name="overhead"><static>true</static>
<link name="link"><pose degrees="true">0 0 {ABOVE[2]} 0 90 90</pose>
<sensor name="camera" type="camera"><topic>/overhead</topic><update_rate>1</update_rate>
<camera><horizontal_fov>{FIELD}</horizontal_fov>
<image><width>{SIZE[0]}</width><height>{SIZE[1]}</height></image></camera>
</sensor></link></model></sdf>"""


def make_clip(laps: Path) -> None:
    """Encode with the ffmpeg that comes with Gazebo: OpenCV's writer has no bit rate to set."""
    command = [str(gazebo.find_gazebo() / "bin" / "ffmpeg"), "-y", "-v", "error"]
    command += ["-framerate", str(30 * CLIP_STEP), "-i", "frames/%05d.jpg"]
    command += ["-vf", f"framestep={CLIP_STEP},scale=480:360", "-frames:v", str(CLIP_FRAMES)]
    command += ["-c:v", "libx264", "-b:v", "800k", "-pix_fmt", "yuv420p"]
    subprocess.run([*command, str(ROOT / "sim" / "clip.mp4")], cwd=laps, check=True)


def house_from_above() -> np.ndarray:
    install = gazebo.find_gazebo()
    with TemporaryDirectory() as name, private_session(Path(name), gazebo.NAMESPACE) as session:
        Path(name, "overhead.sdf").write_text(OVERHEAD_CAMERA)
        frames: list = []
        session.listener.subscribe("sensor_msgs/msg/Image", "image", frames.append)
        gazebo.start_world(session, install)
        session.wait_for(lambda: frames, "Gazebo to start")
        gazebo.spawn(session, install, Path(name, "overhead.sdf"), *ABOVE[:2])
        echo = [f"{install}/bin/gz", "topic", "-e", "-n", "1", "--json-output", "-t", "/overhead"]
        text = subprocess.check_output(echo, env=gazebo.environment(install), timeout=120)
    pixels = np.frombuffer(base64.b64decode(json.loads(text.splitlines()[0])["data"]), np.uint8)
    return cv2.cvtColor(pixels.reshape(*SIZE[::-1], 3), cv2.COLOR_RGB2BGR)


def draw_route(house: np.ndarray, poses: np.ndarray, revisits: list[bool]) -> None:
    """Draw the true path, the frames that were recognised, and the robot."""
    scale = SIZE[0] / 2 / math.tan(FIELD / 2) / ABOVE[2]
    offsets = np.column_stack([poses["x"] - ABOVE[0], ABOVE[1] - poses["y"]])
    points = (offsets * scale + np.divide(SIZE, 2)).astype(np.int32)
    for colour, width in ((canvas.BACKGROUND, 11), (canvas.INK, 5)):
        cv2.polylines(house, [points], False, colour, width, cv2.LINE_AA)
    for colour, radius in ((canvas.BACKGROUND, 12), (REVISIT[::-1], 9)):
        for point in points[::8][revisits[::8]].tolist():
            cv2.circle(house, point, radius, colour, cv2.FILLED, cv2.LINE_AA)
    corners = np.array([36, -22 + 22j, -10, -22 - 22j]) * np.exp(-1j * poses["yaw"][-1])
    arrow = (points[-1] + np.column_stack([corners.real, corners.imag])).astype(np.int32)
    cv2.fillPoly(house, [arrow], (30, 130, 255), cv2.LINE_AA)
    cv2.polylines(house, [arrow], True, canvas.BACKGROUND, 3, cv2.LINE_AA)


def make_picture(laps: Path) -> None:
    poses = np.genfromtxt(laps / "poses.csv", delimiter=",", names=True)
    distance = np.hypot(poses["x"] - SHOWN[0], poses["y"] - SHOWN[1])
    poses = poses[: np.where(poses["lap"] == 1, distance, np.inf).argmin() + 1]
    encoder, revisits = ConceptEncoder(), []
    for pose in poses:
        frame = cv2.imread(str(laps / "frames" / f"{int(pose['frame']):05d}.jpg"))
        concepts = encoder.process(frame)
        revisits.append(encoder.places.observe(concepts, round(pose["seconds"] * 1e9)).revisit)
    house = house_from_above()
    draw_route(house, poses, revisits)

    gallery = views.gallery(encoder)
    size = BOX[0], BOX[1] + canvas.CAPTION_HEIGHT
    top = [
        canvas.panel(canvas.resized(frame, BOX), BOX, "The robot's camera"),
        canvas.panel(views.concept_map(concepts), BOX, "Each tile's concept"),
        canvas.resized(gallery, size),
    ]
    top_row = canvas.table(top, 3)
    wide = canvas.fitted_size(house, top_row.shape[1] - 16, SIZE[1])
    note = 'dots: where it said "I have been here"'
    below = canvas.panel(
        canvas.resized(house, wide), wide, "The house in Gazebo", note, REVISIT[::-1]
    )
    path = ROOT / "docs" / "images" / "gazebo.jpg"
    path.parent.mkdir(exist_ok=True)
    picture = np.vstack([top_row, canvas.table([below], 1)])
    cv2.imwrite(str(path), picture, [cv2.IMWRITE_JPEG_QUALITY, 88])


if __name__ == "__main__":
    makers = {"clip": make_clip, "picture": make_picture}
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(makers):
        sys.exit(__doc__)
    for wanted in sys.argv[2:] or makers:
        makers[wanted](Path(sys.argv[1]).expanduser())
