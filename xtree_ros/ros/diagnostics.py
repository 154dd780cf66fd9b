"""The node's health, on /diagnostics and in the log."""

from __future__ import annotations

import math
import time
from statistics import fmean
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from xtree_ros.ros.camera_input import CameraInput
from xtree_ros.ros.outputs import create_data_publisher, scan_problem
from xtree_ros.ros.parameters import Parameters
from xtree_ros.ros.pose_input import PoseInput
from xtree_ros.sources.poses.robot import Situation
from xtree_ros.sources.warn_once import WarnOnce
from xtree_ros.storage.autosave import Autosave
from xtree_ros.vision.encoder import ConceptEncoder

PROBLEM_SECONDS = 3.0  # for which silence or loss must last before it is reported
LOSSY_SHARE = 0.1  # skipped frames for each answered one, above which many are being lost
IDLE_SHARE = 0.5  # of the time: a node that needs less for all the frames is not what loses them
FRAMES_LOST = (
    "frames are lost or late on their way here. Send smaller frames, or see "
    "'Frames are skipped, or arrive late' in docs/troubleshooting.md"
)


class Diagnostics:
    """Counts frames, and reports once a second. A problem is logged when it begins."""

    def __init__(self, node: Node, given: Parameters) -> None:
        self._node, self._given = node, given
        self._publisher = create_data_publisher(node, DiagnosticArray, "/diagnostics")
        self._warn_once = WarnOnce(lambda text: node.get_logger().warning(text))
        self._camera: CameraInput | None = None
        self._frames = self._bad_frames = self._skipped = 0
        self._lossy_seconds = 0
        self._last_report_at = self._last_frame_at = time.monotonic()
        self._durations: list[float] = []  # of each frame since the last report
        self._ages_ms: list[float] = []
        self._poses: PoseInput | None = None
        self._situation = Situation()
        self._bad_cause = ""
        self._problems: list[str] = []

    def watch(self, camera: CameraInput | None, poses: PoseInput | None) -> None:
        """Expect frames from this camera, or none."""
        self._count_skipped()
        self._camera, self._poses, self._last_frame_at = camera, poses, time.monotonic()

    def frame(self, seconds: float, age_ns: int | None, situation: Situation) -> None:
        """Count a frame that took this long, and was this old on arrival."""
        self._frames += 1
        self._last_frame_at, self._situation = time.monotonic(), situation
        self._durations.append(seconds)
        if age_ns is not None:
            self._ages_ms.append(age_ns / 1e6)

    def bad_frame(self, cause: str) -> None:
        """Count a frame that could not be used, and log each kind of cause once."""
        self._bad_frames += 1
        self._last_frame_at = time.monotonic()
        self._bad_cause = f"skipping bad frames: {cause}"
        self._warn_once(self._bad_cause)

    def report(self, autosave: Autosave[ConceptEncoder] | None) -> None:
        """Publish the figures since the last report, and those of the model if one is open."""
        now = time.monotonic()
        problems = self._find_problems(now, autosave)
        for problem in problems:
            if problem not in self._problems:
                self._node.get_logger().warning(problem)
        self._problems = problems
        message = "; ".join(filter(None, [*problems, self._bad_cause]))
        level = DiagnosticStatus.WARN if message else DiagnosticStatus.OK
        if (autosave and autosave.failure) or (self._bad_cause and not self._durations):
            level = DiagnosticStatus.ERROR
        figures = self._frame_figures(now - self._last_report_at)
        if autosave:
            figures |= _model_figures(autosave)
        status = DiagnosticStatus(
            level=level,
            name=self._node.get_fully_qualified_name(),
            message=message or (self._activity() if autosave else "not configured"),
            hardware_id=self._camera.topic if self._camera else "",
            values=[KeyValue(key=key, value=str(value)) for key, value in figures.items()],
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(report)
        self._last_report_at = now
        self._durations.clear()
        self._ages_ms.clear()
        self._bad_cause = ""

    def _activity(self) -> str:
        if not self._camera:
            return "inactive"
        if self._given["learn"]:
            return "learning"
        return "remembering places" if self._given["remember"] else "frozen"

    def _find_problems(self, now: float, autosave: Autosave[ConceptEncoder] | None) -> list[str]:
        if not autosave:
            return []
        problems = [
            autosave.failure,
            autosave.conflict,
            *(self._poses.problems if self._poses else ()),
        ]
        if not self._given["learn"] and not autosave.model.n_concepts:
            problems.append("learn is false and there are no concepts: check model_path")
        if self._camera and now - self._last_frame_at > PROBLEM_SECONDS:
            problems.append(self._camera.why_silent())
        if self._losing_frames(now - self._last_report_at):
            problems.append(FRAMES_LOST)
        return list(filter(None, problems))

    def _count_skipped(self) -> int:
        skipped = self._camera.take_skipped() if self._camera else 0
        self._skipped += skipped
        return skipped

    def _losing_frames(self, seconds: float) -> bool:
        """Say whether many frames keep being skipped although the node has time for them."""
        skipped = self._count_skipped()
        answered = len(self._durations)
        seconds_for_all = (answered + skipped) * fmean(self._durations or [seconds])
        lossy = skipped > LOSSY_SHARE * answered and seconds_for_all < IDLE_SHARE * seconds
        self._lossy_seconds = self._lossy_seconds + 1 if lossy else 0
        return self._lossy_seconds >= PROBLEM_SECONDS

    def _frame_figures(self, seconds: float) -> dict[str, Any]:
        return {
            "frames": self._frames,
            "skipped_frames": self._skipped,
            "bad_frames": self._bad_frames,
            "frame_rate_hz": round(len(self._durations) / seconds, 1),
            "frame_age_ms": round(fmean(self._ages_ms or [math.nan]), 2),
            "processing_ms": round(1e3 * fmean(self._durations or [math.nan]), 2),
            "reliability": self._camera.reliability if self._camera else "",
            "pose_frame": self._situation.pose.frame if self._situation.pose else "",
            "pose_source": self._situation.pose_source,
        }


def _model_figures(autosave: Autosave[ConceptEncoder]) -> dict[str, Any]:
    encoder = autosave.model
    return {
        "concepts": encoder.n_concepts,
        "max_concepts": encoder.settings.max_concepts,
        "colours": len(encoder.colours),
        "surfaces": len(encoder.surfaces),
        "surfaces_settled": str(encoder.surfaces.settled).lower(),
        "classes": len(encoder.classes.names),
        "ground_problem": encoder.ground.problem,
        "scan_problem": scan_problem(encoder),
        "scenes": len(encoder.scenes),
        "settled": str(encoder.settled).lower(),
        "keyframes": len(encoder.places),
        "places": len(encoder.places.map.places),
        "places_with_pose": encoder.places.map.lasting_poses,
        "place_problem": encoder.places.problem,
        "model_path": autosave.path or "",
        "saves": autosave.saves,
    }
