"""The node's health, on /diagnostics and in the log."""

from __future__ import annotations

import re
import time
from statistics import fmean
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from xtree_ros.ros.camera_input import CameraInput
from xtree_ros.ros.outputs import overridable
from xtree_ros.storage.autosave import Autosave

SILENCE = 3.0  # seconds without a frame before that is a problem
LOSING = (
    "frames are lost or late on their way here. With Fast DDS, start the camera's driver with "
    "FASTRTPS_DEFAULT_PROFILES_FILE set to this package's config/fastdds.xml"
)
MAX_CAUSES = 50  # of bad frames; later ones reach the diagnostics but not the log


class Diagnostics:
    """Counts frames, and reports once a second. A problem is logged when it begins."""

    def __init__(self, node: Node, camera: CameraInput, autosave: Autosave) -> None:
        self._node, self._camera, self._autosave = node, camera, autosave
        self._publisher = overridable(node, DiagnosticArray, "/diagnostics")
        self._frames = self._bad_frames = self._skipped = 0
        self._lossy_seconds = 0
        self._reported = self._heard = time.monotonic()
        self._seconds: list[float] = []
        self._ages_ms: list[float] = []
        self._bad_cause = ""
        self._causes: set[str] = set()
        self._problems: list[str] = []

    def frame(self, seconds: float, age_ns: int | None) -> None:
        """Count a frame that took this long, and was this old when its vector went out."""
        self._frames += 1
        self._heard = time.monotonic()
        self._seconds.append(seconds)
        if age_ns is not None:
            self._ages_ms.append(age_ns / 1e6)

    def bad_frame(self, cause: str) -> None:
        """Count a frame that could not be used, and log each kind of cause once."""
        self._bad_frames += 1
        self._heard = time.monotonic()
        self._bad_cause = f"skipping bad frames: {cause}"
        kind = re.sub(r"\d+|'.*'", "", cause)
        if kind not in self._causes and len(self._causes) < MAX_CAUSES:
            self._causes.add(kind)
            self._node.get_logger().warning(self._bad_cause)

    def report(self) -> None:
        """Publish the figures since the last report."""
        now = time.monotonic()
        problems = self._find_problems(now)
        for problem in problems:
            if problem not in self._problems:
                self._node.get_logger().warning(problem)
        self._problems = problems
        message = "; ".join(filter(None, [*problems, self._bad_cause]))
        level = DiagnosticStatus.WARN if message else DiagnosticStatus.OK
        if self._autosave.failure or (self._bad_cause and not self._seconds):
            level = DiagnosticStatus.ERROR
        figures = self._figures(now - self._reported)
        status = DiagnosticStatus(
            level=level,
            name=self._node.get_fully_qualified_name(),
            message=message or ("learning" if self._autosave.learning else "frozen"),
            hardware_id=self._camera.topic,
            values=[KeyValue(key=key, value=str(value)) for key, value in figures.items()],
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(report)
        self._reported, self._seconds, self._ages_ms, self._bad_cause = now, [], [], ""

    def _find_problems(self, now: float) -> list[str]:
        autosave = self._autosave
        problems = [autosave.failure, autosave.conflict]
        if not autosave.learning and not autosave.model.n_concepts:
            problems.append("learn is false and there are no concepts: check model_path")
        if now - self._heard > SILENCE:
            problems.append(self._camera.why_silent())
        if self._losing_frames(now - self._reported):
            problems.append(LOSING)
        return list(filter(None, problems))

    def _losing_frames(self, seconds: float) -> bool:
        """Say whether many frames keep being skipped although the node has time for them."""
        skipped, self._skipped = self._camera.skipped - self._skipped, self._camera.skipped
        needed = (len(self._seconds) + skipped) * fmean(self._seconds or [seconds])
        lossy = skipped > len(self._seconds) / 10 and needed < seconds / 2
        self._lossy_seconds = self._lossy_seconds + 1 if lossy else 0
        return self._lossy_seconds >= SILENCE

    def _figures(self, seconds: float) -> dict[str, Any]:
        encoder = self._autosave.model
        return {
            "frames": self._frames,
            "skipped_frames": self._camera.skipped,
            "bad_frames": self._bad_frames,
            "frame_rate_hz": round(len(self._seconds) / seconds, 1),
            "frame_age_ms": round(fmean(self._ages_ms or [float("nan")]), 2),
            "processing_ms": round(1e3 * fmean(self._seconds or [float("nan")]), 2),
            "reliability": self._camera.reliability,
            "concepts": encoder.n_concepts,
            "max_concepts": encoder.settings.max_concepts,
            "keyframes": len(encoder.places),
            "model_path": self._autosave.path or "",
            "saves": self._autosave.saves,
        }
