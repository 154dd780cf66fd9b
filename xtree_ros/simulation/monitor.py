"""Runs xtree_node in a session, shows its progress, and reports what it learned."""

from __future__ import annotations

import json
import math
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import cv2
from tqdm import tqdm

from xtree_ros.simulation.session import Session, seconds
from xtree_ros.sources.codecs import write_png
from xtree_ros.sources.decode import decode_image
from xtree_ros.vision import views
from xtree_ros.vision.encoder import ConceptEncoder
from xtree_ros.vision.grey import FrameError

NODE = "xtree_node"
LOOK_EVERY = 15  # frames, for the one to draw


class Monitor:
    """Counts the frames on `image`, and follows the node by its diagnostics."""

    def __init__(self, session: Session, parameters: dict[str, Any]) -> None:
        self._session = session
        self._model = session.processes.scratch / "model.npz"
        self.heard = self.reports = 0
        self.seconds = self._began = 0.0  # of the camera's own clock, since its first frame
        self._figures: dict[str, str] = {}
        self._best: tuple[float, Any] = (-math.inf, None)
        session.listener.subscribe("sensor_msgs/msg/Image", "image", self._on_image)
        session.listener.subscribe(
            "diagnostic_msgs/msg/DiagnosticArray", "/diagnostics", self._on_report
        )
        session.start_node(f"ros.{NODE}", {**parameters, "model_path": str(self._model)})
        session.wait_for(lambda: self.reports, "xtree_node to start")

    def follow(
        self, going: Callable[[], bool], total: float | None, duration: float | None
    ) -> None:
        """Show progress through `total` seconds, until the source or `duration` ends, or Ctrl-C."""

        def over() -> bool:
            return (
                not going() or self.seconds >= (duration or math.inf) or self._session.interrupted
            )

        self._session.wait_for(lambda: self.heard or not going(), "the first frame")
        shape = "{percentage:3.0f}%|{bar}| {n:.0f}/{total:.0f} s" if total else "{n:.0f} s"
        with tqdm(total=total, bar_format=shape + "{postfix}", mininterval=0.5, miniters=0) as bar:
            while not over():
                shown = self.heard
                self._session.wait_for(lambda: self.heard > shown or over(), "the next frame")  # noqa: B023
                bar.set_postfix_str(self._status(), refresh=False)
                bar.update(min(self.seconds, total or math.inf) - bar.n)

    def finish(self, out: Path, sent: int, extra: dict[str, Any]) -> None:
        """Stop the node, and write overview.png and summary.json. Stop the source first."""
        settled = self.reports + 2  # the next report may be older than the last frame
        self._session.wait_for(lambda: self.reports >= settled, "the node's last figures")
        peak = self._session.processes.peak_memory_mb(NODE)
        self._session.processes.stop(NODE)
        frames, frame = int(self._figures["frames"]), self._best[1]
        if not frames or frame is None:
            raise ValueError(f"the node used no frame; see {self._session.processes.log(NODE)}")
        encoder = ConceptEncoder.load(self._model)
        write_png(
            out / "overview.png", views.overview(encoder, encoder.process(frame, learn=False))
        )
        summary = {
            "frames": frames,
            "frames_sent": sent,
            "seconds": round(self.seconds, 2),
            "n_concepts": encoder.n_concepts,
            "keyframes": len(encoder.places),
            "node_peak_memory_mb": peak,
            **extra,
        }
        (out / "summary.json").write_text(json.dumps(summary, indent=2) + "\n")
        print(f"{frames} of {sent} frames processed, {encoder.n_concepts} concepts learned.")
        print(f"See {out / 'overview.png'} and {out / 'summary.json'}")

    def _status(self) -> str:
        return "{frames} frames, {frame_rate_hz} Hz, {concepts} concepts".format(**self._figures)

    def _on_report(self, report: Any) -> None:
        self._figures = {pair.key: pair.value for pair in report.status[0].values}
        self.reports += 1

    def _on_image(self, image: Any) -> None:
        if not self.heard:
            self._began = seconds(image)
        if self.heard % LOOK_EVERY == 0:
            self._consider(image)
        self.heard += 1
        self.seconds = seconds(image) - self._began

    def _consider(self, image: Any) -> None:
        """Keep the frame with the most detail."""
        with suppress(FrameError):  # the node counts and logs it
            frame = decode_image(image)
            small = cv2.resize(frame, (80, 60), interpolation=cv2.INTER_AREA)
            detail = float(abs(cv2.Laplacian(small, cv2.CV_32F)).mean())
            if detail > self._best[0]:
                self._best = detail, frame.copy()
