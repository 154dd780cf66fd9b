"""The driving example's learner. `python -m benchmarks.drive` tries it in Gazebo."""

import runpy
from pathlib import Path

import pytest
from scenes import mural

from xtree_ros import ConceptEncoder

EXAMPLE = Path(__file__).parents[1] / "examples" / "drive_by_camera.py"


def test_the_pilot_repeats_its_lessons_and_turns_back_to_their_views():
    pytest.importorskip("rclpy", reason="needs ROS 2")
    walls, encoder = [mural(240, 120, seed) for seed in range(8)], ConceptEncoder()
    for wall in walls:
        encoder.process(wall[:, 40:200])

    def grid(wall, turned_left=0):
        return encoder.process(wall[:, 40 - turned_left : 200 - turned_left], learn=False).grid

    lessons = [(grid(wall), 0.05 * i, 0.1 * i) for i, wall in enumerate(walls)]
    pilot = runpy.run_path(str(EXAMPLE))["Pilot"](lessons)
    assert pilot.command(grid(walls[3])) == pytest.approx((0.15, 0.3), abs=0.02)
    assert pilot.command(grid(walls[3], 20)) == pytest.approx((0.15, 0.0), abs=0.08)
    assert pilot.command(grid(walls[3], -20)) == pytest.approx((0.15, 0.6), abs=0.08)
