"""Camera frames in, concept vectors out: the ROS shell around ConceptEncoder."""

from __future__ import annotations

import sys
import time
from dataclasses import asdict
from functools import partial
from typing import Any

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.node import Node, PublisherEventCallbacks
from rclpy.publisher import Publisher
from rclpy.task import Future
from std_srvs.srv import Trigger

from xtree_ros.ros.camera_input import CameraInput
from xtree_ros.ros.diagnostics import Diagnostics
from xtree_ros.ros.displays import Displays
from xtree_ros.ros.messages import to_nanoseconds
from xtree_ros.ros.outputs import Outputs
from xtree_ros.ros.parameters import Parameters
from xtree_ros.storage.autosave import Autosave
from xtree_ros.vision.encoder import ConceptEncoder
from xtree_ros.vision.grey import FrameError
from xtree_ros.vision.resume import resume


class XTreeNode(Node):
    """Learns a vocabulary from `image`, and publishes each frame in its terms."""

    def __init__(self, **options: Any) -> None:
        super().__init__("xtree", **options)
        self._given = given = Parameters(self)
        path = given["model_path"] or None
        open_model = partial(resume, given=given.settings, otherwise="name another model_path")
        self._autosave = autosave = Autosave(path, open_model, given["learn"], given["persist"])
        self._outputs = Outputs(self)
        self._displays = Displays(self)
        self.create_service(
            Trigger, "~/save", self._on_save, callback_group=MutuallyExclusiveCallbackGroup()
        )
        self.create_service(Trigger, "~/reset", self._on_reset)
        self._camera = CameraInput(self, given["image_transport"], given.overrides, self._on_frame)
        self._diagnostics = Diagnostics(self, self._camera, autosave)
        given.declare(autosave.model.settings, autosave.set_learning)
        self.create_timer(1.0, self._on_second, clock=Clock(clock_type=ClockType.STEADY_TIME))
        self._outputs.vocabulary(autosave.model)
        origin = f"{autosave.model.n_concepts} concepts from {path}"
        self.get_logger().info(
            f"{'learning from' if autosave.learning else 'frozen, reading'} {self._camera.topic}, "
            f"with {origin if autosave.resumed else 'a new vocabulary'}"
        )

    def create_publisher(self, *args: Any, **options: Any) -> Publisher:
        """Leave out rclpy's default event handlers: the executor pays for each at every frame."""
        options.setdefault("event_callbacks", PublisherEventCallbacks(use_default_callbacks=False))
        return super().create_publisher(*args, **options)

    def _on_frame(self, message: Any) -> None:
        began = time.perf_counter()
        autosave, encoder, header = self._autosave, self._autosave.model, message.header
        now, stamp = self.get_clock().now().nanoseconds, to_nanoseconds(header.stamp)
        try:
            concepts, place = encoder.step(
                self._camera.decode(message),
                stamp or now,
                learn=autosave.learning,
                remember=autosave.learning,
                on_concepts=partial(self._outputs.concepts, encoder, header=header),
            )
        except FrameError as error:
            self._diagnostics.bad_frame(str(error))
            return
        except Exception:
            autosave.distrust()
            raise
        if concepts.learned or place.remembered:
            autosave.changed()
        self._outputs.place(place, header)
        self._displays.show(encoder, concepts, place, header)
        autosave.save_if_due(self._given["autosave_period"])
        self._diagnostics.frame(time.perf_counter() - began, now - stamp if stamp else None)

    def _on_second(self) -> None:
        self._camera.follow()
        self._autosave.save_if_due(self._given["autosave_period"])
        self._diagnostics.report()

    async def _on_save(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        try:
            saving = self._autosave.save()
            saved = Future(executor=self.executor)
            saved.add_done_callback(lambda _: None)  # wakes the executor
            saving.add_done_callback(saved.set_result)
            await saved  # frames go on meanwhile
            response.success, response.message = True, f"saved {saving.result()}"
        except (ValueError, OSError) as error:
            response.message = str(error)
        return response

    def _on_reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        try:
            kept = self._autosave.reset(ConceptEncoder(**asdict(self._autosave.model.settings)))
        except (ValueError, OSError) as error:
            response.message = f"not reset: {error}"
            return response
        self._outputs.vocabulary(self._autosave.model)
        self._displays.reset()
        response.success = True
        response.message = f"reset; the old model is {kept}" if kept else "reset"
        self.get_logger().info(response.message)
        return response

    def finish(self) -> None:
        """Save the model and report a last time. End with status 1 if learning was lost."""
        self._autosave.close()
        self._diagnostics.report()
        if self._autosave.unsaved:
            sys.exit(f"error: {self._autosave.failure}")
