"""A lifecycle node whose steps are plain methods, which fail by raising."""

from __future__ import annotations

import traceback
from collections.abc import Callable
from functools import partial
from typing import Any

from lifecycle_msgs.srv import ChangeState
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn


class ManagedNode(LifecycleNode):
    """Calls `configure`, `activate`, `deactivate` and `cleanup`, and logs why one failed.

    Left to itself, rclpy drops a step's exception without a word, and ends the process when it is
    asked for a transition that the present state does not have. `deactivate` and `cleanup` must
    do no harm when there is nothing to undo.
    """

    configure: Callable[[], None]
    activate: Callable[[], None]
    deactivate: Callable[[], None]
    cleanup: Callable[[], None]

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        self._starting = False
        self._error: Exception | None = None
        for service in self.services:
            if service.srv_type is ChangeState:
                service.callback = partial(self._on_change_state, service.callback)

    def start(self) -> None:
        """Configure and activate, and raise the error of a step that fails."""
        self._starting = True
        for transition in (self.trigger_configure, self.trigger_activate):
            transition()
            if self._error:
                raise self._error
        self._starting = False

    def on_configure(self, _: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt(self.configure)

    def on_activate(self, _: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt(self.activate)

    def on_deactivate(self, _: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt(self.deactivate)

    def on_cleanup(self, _: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt(self.cleanup)

    def on_shutdown(self, _: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt(self.deactivate, self.cleanup)

    def _attempt(self, *steps: Callable[[], None]) -> TransitionCallbackReturn:
        try:
            for step in steps:
                step()
        except Exception as error:
            self._error = error
            if not self._starting:
                expected = isinstance(error, ValueError | OSError)
                self.get_logger().error(str(error) if expected else traceback.format_exc())
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def _on_change_state(
        self, change: Callable[..., Any], request: ChangeState.Request, response: Any
    ) -> ChangeState.Response:
        try:
            return change(request, response)
        except RuntimeError:
            self.get_logger().warning(
                f"transition {request.transition.id} is not possible in the present state. "
                "Under a lifecycle manager, set autostart to false."
            )
            return response
