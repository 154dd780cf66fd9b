"""Plain boxes on the floor of the Gazebo house."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NamedTuple

from benchmarks.gazebo_laps import record

VISUAL = """<visual name="{name}"><pose>{x} {y} {z} 0 0 0</pose>
<visibility_flags>2</visibility_flags>
<geometry><box><size>{length} {width} {height}</size></box></geometry>
<material><ambient>{rgb} 1</ambient><diffuse>{rgb} 1</diffuse></material></visual>"""


class Box(NamedTuple):
    """One box beside the robot's way. Its colour is three numbers from 0 to 1."""

    name: str
    x: float
    y: float
    length: float
    width: float
    height: float
    rgb: str

    @property
    def corners(self) -> tuple[float, ...]:
        x, y = self.length / 2, self.width / 2
        return self.x - x, self.y - y, 0, self.x + x, self.y + y, self.height


def record_with(boxes: Iterable[Box], folder: Path) -> None:
    """Record one lap among some boxes, unless the folder has one already.

    The lidar does not see them, so the robot keeps to its way.
    """
    if folder.exists():
        return
    visuals = "".join(VISUAL.format(z=box.height / 2, **box._asdict()) for box in boxes)
    model = f'<model name="boxes"><static>true</static><link name="all">{visuals}</link></model>'
    with NamedTemporaryFile("w", suffix=".sdf") as file:
        file.write(f'<sdf version="1.9">{model}</sdf>')
        file.flush()
        record(folder, 0, Path(file.name), (0, 0))
