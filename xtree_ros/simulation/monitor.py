"""Runs xtree_node in a session, shows its progress, and reports what it learned."""

from __future__ import annotations

import json
import math
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from tqdm import tqdm

from xtree_ros.simulation.session import Session, seconds
from xtree_ros.sources.codecs import write_png
from xtree_ros.sources.decode import decode_image
from xtree_ros.vision import views
from xtree_ros.vision.encoder import ConceptEncoder
from xtree_ros.vision.grey import FrameError

NODE = "xtree_node"
SAMPLE_EVERY = 15  # one frame in this many is a candidate for overview.png


class Monitor:
    """Starts xtree_node with these parameters, and follows it by its topics and diagnostics.

    Attributes:
        frames_heard: The frames that have come on `image`.
        seconds: The time from the first of them to the last, by the camera's own clock.
    """

    def __init__(self, session: Session, parameters: dict[str, Any]) -> None:
        self._session = session
        self._model = session.processes.scratch / "model.npz"
        self.frames_heard = self._reports = self._revisits = 0
        self.seconds = self._first_stamp = 0.0
        self._diagnostics: dict[str, str] = {}
        self._most_detailed: tuple[float, np.ndarray | None] = (-math.inf, None)
        self._place_view: Any = None
        for kind, topic, callback in (
            ("sensor_msgs/msg/Image", "image", self._on_image),
            ("sensor_msgs/msg/Image", "xtree/view/novelty", self._on_place_view),
            ("sensor_msgs/msg/TimeReference", "xtree/place", self._on_revisit),
            ("diagnostic_msgs/msg/DiagnosticArray", "/diagnostics", self._on_report),
        ):
            session.listener.subscribe(kind, topic, callback)
        session.start_node(f"ros.{NODE}", {**parameters, "model_path": str(self._model)})
        session.wait_for(lambda: self._reports, "xtree_node to start")

    def show_progress(
        self, running: Callable[[], bool], total: float | None, duration: float | None
    ) -> None:
        """Show a bar of `total` seconds, until the source or `duration` ends, or until Ctrl-C."""

        def over() -> bool:
            timed_out = self.seconds >= (duration or math.inf)
            return not running() or timed_out or self._session.interrupted

        self._session.wait_for(lambda: self.frames_heard or not running(), "the first frame")
        shape = "{percentage:3.0f}%|{bar}| {n:.0f}/{total:.0f} s" if total else "{n:.0f} s"
        with tqdm(total=total, bar_format=shape + "{postfix}", mininterval=0.5, miniters=0) as bar:
            while not over():
                self._wait_for_frame(over)
                bar.set_postfix_str(self._status(), refresh=False)
                bar.update(min(self.seconds, total or math.inf) - bar.n)

    def finish(self, out: Path, sent: int, extra: dict[str, Any]) -> None:
        """Stop the node, and write the pictures and summary.json. Stop the source first."""
        final = self._reports + 2  # the next report may be older than the last frame
        self._session.wait_for(lambda: self._reports >= final, "the node's last figures")
        peak = self._session.processes.peak_memory_mb(NODE)
        self._session.processes.stop(NODE)
        frames, frame = int(self._diagnostics["frames"]), self._most_detailed[1]
        if not frames or frame is None:
            raise ValueError(f"the node used no frame; see {self._session.processes.log(NODE)}")
        encoder = ConceptEncoder.load(self._model)
        concepts = encoder.process(frame, learn=False)
        write_png(out / "overview.png", views.overview(encoder, concepts))
        if self._place_view:
            write_png(out / "place.png", decode_image(self._place_view, colour=True))
        summary = {
            "frames": frames,
            "frames_sent": sent,
            "seconds": round(self.seconds, 2),
            "n_concepts": encoder.n_concepts,
            "n_colours": len(encoder.colours),
            "n_surfaces": len(encoder.surfaces),
            "ground_learned": encoder.ground.model is not None,
            "n_scenes": len(encoder.scenes),
            "settled": encoder.settled,
            "keyframes": len(encoder.places),
            "revisits": self._revisits,
            "node_peak_memory_mb": peak,
            **extra,
        }
        (out / "summary.json").write_text(json.dumps(summary, indent=2) + "\n")
        print(
            f"{frames} of {sent} frames processed, {encoder.n_concepts} concepts, "
            f"{len(encoder.colours)} colours, {len(encoder.surfaces)} surfaces "
            f"and {len(encoder.scenes)} scenes learned, "
            f"{self._revisits} frames recognised as revisits."
        )
        print(f"See {out / 'overview.png'} and {out / 'summary.json'}")

    def _wait_for_frame(self, give_up: Callable[[], bool]) -> None:
        before = self.frames_heard
        self._session.wait_for(lambda: self.frames_heard > before or give_up(), "the next frame")

    def _status(self) -> str:
        line = "{frames} frames, {frame_rate_hz} Hz, {surfaces} surfaces, {scenes} scenes"
        return line.format(**self._diagnostics)

    def _on_report(self, report: Any) -> None:
        self._diagnostics = {pair.key: pair.value for pair in report.status[0].values}
        self._reports += 1

    def _on_revisit(self, _: Any) -> None:
        self._revisits += 1

    def _on_place_view(self, image: Any) -> None:
        self._place_view = image

    def _on_image(self, image: Any) -> None:
        if not self.frames_heard:
            self._first_stamp = seconds(image)
        if self.frames_heard % SAMPLE_EVERY == 0:
            self._keep_if_most_detailed(image)
        self.frames_heard += 1
        self.seconds = seconds(image) - self._first_stamp

    def _keep_if_most_detailed(self, image: Any) -> None:
        with suppress(FrameError):  # the node counts and logs it
            frame = decode_image(image, colour=True)
            small = cv2.resize(frame, (80, 60), interpolation=cv2.INTER_AREA)
            detail = float(abs(cv2.Laplacian(small, cv2.CV_32F)).mean())
            if detail > self._most_detailed[0]:
                self._most_detailed = detail, frame.copy()
