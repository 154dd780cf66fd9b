"""Camera frames in, concept vectors out: the ROS shell around ConceptEncoder."""

from __future__ import annotations

import sys
import time
from dataclasses import asdict
from functools import partial
from typing import Any

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.node import PublisherEventCallbacks, SubscriptionEventCallbacks
from rclpy.publisher import Publisher
from rclpy.task import Future
from std_msgs.msg import String
from std_srvs.srv import Trigger

from xtree_ros.ros.camera_input import CameraInput
from xtree_ros.ros.diagnostics import Diagnostics
from xtree_ros.ros.displays import Displays
from xtree_ros.ros.executor import executor_of
from xtree_ros.ros.managed import ManagedNode
from xtree_ros.ros.outputs import Outputs
from xtree_ros.ros.parameters import Parameters
from xtree_ros.ros.pose_input import PoseInput
from xtree_ros.ros.runner import release_freed_memory
from xtree_ros.ros.teaching import Teaching
from xtree_ros.sources.poses.messages import to_nanoseconds
from xtree_ros.sources.poses.robot import Robot
from xtree_ros.storage.autosave import Autosave
from xtree_ros.vision.encoder import ConceptEncoder
from xtree_ros.vision.grey import FrameError
from xtree_ros.vision.layers.classes.classes import MAX_NAME
from xtree_ros.vision.resume import resume


class XTreeNode(ManagedNode):
    """Learns a vocabulary from `image`, and publishes each frame in its terms.

    It holds a model from `configure` to `cleanup`, and reads frames from `activate` to
    `deactivate`. With `autostart` it is active as soon as it is made.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__("xtree", automatically_declare_parameters_from_overrides=True, **options)
        self._autosave: Autosave[ConceptEncoder] | None = None
        self._inputs: tuple[CameraInput, PoseInput] | None = None
        self._given = Parameters(self, lambda learn: self._opened().set_learning(learn))
        self._outputs = Outputs(self)
        self._displays = Displays(self)
        self._diagnostics = Diagnostics(self, self._given)
        self._teaching = Teaching(self, self._displays, self._opened, self._outputs.vocabulary)
        self.create_service(
            Trigger, "~/save", self._on_save, callback_group=MutuallyExclusiveCallbackGroup()
        )
        self.create_service(Trigger, "~/reset", self._on_reset)
        self.create_service(Trigger, "~/accept", self._on_accept)
        quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
        self.create_subscription(String, "~/set_name", self._on_name, 10, event_callbacks=quiet)
        self.create_timer(1.0, self._on_second, clock=Clock(clock_type=ClockType.STEADY_TIME))
        self._given.check_names()
        if self._given["autostart"]:
            self.start()
        else:
            self.get_logger().info("waiting to be configured, as autostart is false")

    def create_publisher(self, *args: Any, **options: Any) -> Publisher:
        """Leave out rclpy's default event handlers: the executor pays for each at every frame."""
        options.setdefault("event_callbacks", PublisherEventCallbacks(use_default_callbacks=False))
        return super().create_publisher(*args, **options)

    def configure(self) -> None:
        """Load the model, and claim its file unless the node is frozen."""
        given = self._given
        open_model = partial(resume, given=given.settings, otherwise="name another model_path")
        learning = given["learn"] or given["remember"]
        self._autosave = Autosave(
            given["model_path"] or None, open_model, learning, given["persist"]
        )
        given.set_model(self._autosave.model.settings)
        release_freed_memory()  # the file's arrays, which are as large as the map

    def activate(self) -> None:
        """Subscribe to the camera and the poses."""
        given, autosave = self._given, self._opened()
        camera = CameraInput(self, given["image_transport"], given.overrides, self._on_waiting)
        poses = PoseInput(self, camera.topic)
        self._inputs = camera, poses
        given.check_qos_overrides()
        self._diagnostics.watch(camera, poses)
        self._outputs.vocabulary(autosave.model)
        origin = f"{autosave.model.n_concepts} concepts from {given['model_path']}"
        is_new = not (autosave.resumed or autosave.model.n_concepts)
        self.get_logger().info(
            f"{'learning from' if given['learn'] else 'frozen, reading'} {camera.topic}, "
            f"with {'a new vocabulary' if is_new else origin}"
        )

    def deactivate(self) -> None:
        """Stop reading frames, and save. A save that fails is reported and tried again later."""
        if self._inputs:
            for each in self._inputs:
                each.close()
            self._inputs = None
            self._diagnostics.watch(None, None)
            self._finish_events()
            self._opened().model.forget_odometry()  # a restart would now go unseen
            self._opened().flush()

    def cleanup(self) -> None:
        """Let go of the model and its file, unless that would lose what was learned."""
        if autosave := self._autosave:
            autosave.flush()
            if autosave.unsaved:
                raise OSError(f"{autosave.failure}; keeping the model until it has been saved")
            autosave.close()
            self._autosave = None
            self._given.set_model(None)
            self._displays.reset()

    def finish(self) -> None:
        """Save the model and report a last time. End with status 1 if learning was lost."""
        if autosave := self._autosave:
            self._finish_events()
            autosave.close()
            self._diagnostics.report(autosave)
            if autosave.unsaved:
                sys.exit(f"error: {autosave.failure}")

    def _opened(self) -> Autosave[ConceptEncoder]:
        if self._autosave is None:
            raise ValueError("the node is not configured, so it has no model")
        return self._autosave

    def _finish_events(self) -> None:
        """Report the changes that are still in view, as no frame will follow."""
        places = self._opened().model.places
        revision = places.revision
        self._outputs.events(places.finish_events())
        if places.revision != revision:
            self._opened().changed()

    def _on_waiting(self) -> None:
        """Answer outside the camera's callback, within which no newer frame could be read."""
        executor_of(self).create_task(self._answer_newest)

    def _answer_newest(self) -> None:
        if self._inputs:
            camera, poses = self._inputs
            executor_of(self).catch_up([camera.subscription, *poses.needed_for_frame()])
            for message in camera.take():
                self._answer(message, camera, poses)

    def _answer(self, message: Any, camera: CameraInput, poses: PoseInput) -> None:
        began = time.perf_counter()
        given, autosave = self._given, self._opened()
        encoder, header = autosave.model, message.header
        now_ns = self.get_clock().now().nanoseconds
        sent_ns = to_nanoseconds(header.stamp)
        stamp_ns = sent_ns or now_ns  # some drivers leave the stamp at zero
        revision = encoder.places.revision
        try:
            frame = camera.decode(message, encoder.uses_colour)
            situation = poses.situation(stamp_ns, header.frame_id)
            concepts, place = encoder.step(
                frame,
                stamp_ns,
                situation.apply_to(encoder),
                learn=given["learn"],
                remember=given["remember"],
                on_concepts=partial(self._outputs.concepts, encoder, header=header),
            )
        except FrameError as error:
            self._diagnostics.bad_frame(str(error))
            return
        except Exception:
            autosave.distrust()
            raise
        if concepts.learned or encoder.places.revision != revision:
            autosave.changed()
        self._outputs.place(place, header)
        self._follow_odometry(poses.robot, situation.odometry_restarted)
        self._displays.show(encoder, concepts, place, header, poses.robot.tracker.odometry_origin())
        autosave.save_if_due(given["autosave_period"])
        age_ns = now_ns - sent_ns if sent_ns else None
        self._diagnostics.frame(time.perf_counter() - began, age_ns, situation)

    def _on_second(self) -> None:
        if self._inputs:
            camera, poses = self._inputs
            camera.match_publishers()
            poses.on_second()
        if self._autosave:
            self._autosave.save_if_due(self._given["autosave_period"])
        self._diagnostics.report(self._autosave)

    def _follow_odometry(self, robot: Robot, restarted: bool) -> None:
        if restarted:
            self._displays.reset()
            self.get_logger().info(
                "odometry has restarted, so poses in its old frame are no longer offered",
                throttle_duration_sec=10,
            )
        if odometry := robot.tracker.last_odometry():
            self._displays.on_odometry(odometry, robot.height)

    def _on_name(self, message: String) -> None:
        name = message.data.strip()
        log = self.get_logger()
        if not self._autosave:
            log.warning("ignoring a name, as there is no model yet", throttle_duration_sec=10)
        elif len(name) > MAX_NAME:
            log.warning(
                f"ignoring a name, as it has over {MAX_NAME} letters", throttle_duration_sec=10
            )
        elif name != self._autosave.model.places.name:
            self._autosave.model.places.name = name
            later = "" if self._given["remember"] else ", once remember is true"
            log.info(f"naming places '{name}'{later}" if name else "no longer naming places")

    async def _on_save(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        try:
            saving = self._opened().save()
            saved = Future(executor=self.executor)
            saved.add_done_callback(lambda _: None)  # wakes the executor
            saving.add_done_callback(saved.set_result)
            await saved  # frames go on meanwhile
            response.success, response.message = True, f"saved {saving.result()}"
        except (ValueError, OSError) as error:
            response.message = str(error)
        return response

    def _on_accept(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        try:
            autosave = self._opened()
            if not autosave.learning:
                raise ValueError("learn and remember are false, and a frozen node keeps its map")
        except ValueError as error:
            response.message = f"not accepted: {error}"
            return response
        count = autosave.model.places.accept()
        autosave.changed()
        self._displays.forget_events()
        response.success, response.message = True, f"changes that are now normal: {count}"
        self.get_logger().info(response.message)
        return response

    def _on_reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        try:
            autosave = self._opened()
            if not self._given["learn"]:
                raise ValueError("learn is false, and a frozen node keeps its model")
            kept = autosave.reset(ConceptEncoder(**asdict(autosave.model.settings)))
        except (ValueError, OSError) as error:
            response.message = f"not reset: {error}"
            return response
        self._outputs.vocabulary(autosave.model)
        self._displays.reset()
        response.success = True
        response.message = f"reset; the old model is {kept}" if kept else "reset"
        self.get_logger().info(response.message)
        return response
