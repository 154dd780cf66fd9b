"""The topics and the service by which a user names classes on a running node."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
from geometry_msgs.msg import Point
from rclpy.node import Node, SubscriptionEventCallbacks
from std_msgs.msg import Int32, String
from std_srvs.srv import Trigger

from xtree_ros.ros.displays import Displays
from xtree_ros.storage.autosave import Autosave
from xtree_ros.vision.encoder import ConceptEncoder
from xtree_ros.vision.layers.classes.classes import Classes

CLICKS = "~/view/surfaces_mouse_left"  # where rqt_image_view sends them
FROZEN = "; the node is frozen, so this is not saved unless learn or remember is turned on"


class Teaching:
    """Gives the name from `~/set_class` to each click and each surface id that follows.

    Parameters:
        node: Whose topics they are.
        displays: Knows which frame the user is looking at.
        opened: Returns the model, or raises ValueError if there is none.
        on_change: Gets the model after its classes have changed.
    """

    def __init__(
        self,
        node: Node,
        displays: Displays,
        opened: Callable[[], Autosave[ConceptEncoder]],
        on_change: Callable[[ConceptEncoder], None],
    ) -> None:
        self._log, self._displays = node.get_logger(), displays
        self._opened, self._on_change = opened, on_change
        self._name = ""
        quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
        subscribe = partial(node.create_subscription, qos_profile=100, event_callbacks=quiet)
        subscribe(String, "~/set_class", self._on_name)
        subscribe(Point, CLICKS, self._on_click)
        subscribe(Int32, "~/teach_surface", self._on_surface)
        subscribe(String, "~/forget_class", self._on_forget)
        node.create_service(Trigger, "~/undo_teaching", self._on_undo)

    def _on_name(self, message: String) -> None:
        self._name = message.data.strip()
        self._log.info(f"clicks now teach '{self._name:.200}'" if self._name else "teaching is off")

    def _on_click(self, at: Point) -> None:
        self._change(lambda classes: self._teach_click(classes, at))

    def _on_surface(self, surface: Int32) -> None:
        self._change(lambda classes: self._teach_surface(classes, surface.data))

    def _on_forget(self, name: String) -> None:
        self._change(lambda classes: _forget(classes, name.data))

    def _on_undo(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        response.success, response.message = self._change(
            lambda classes: f"took back the last lesson of '{classes.undo()}'"
        )
        return response

    def _change(self, edit: Callable[[Classes], str]) -> tuple[bool, str]:
        """Edit the model's classes. Log and return whether that worked, and what happened."""
        try:
            autosave = self._opened()
            done = edit(autosave.model.classes)
        except ValueError as error:
            self._log.warning(f"the classes are unchanged: {error}")
            return False, str(error)
        autosave.changed()
        self._on_change(autosave.model)
        if autosave.learning:
            self._log.info(done)
            return True, done
        self._log.warning(done + FROZEN)
        return True, done + FROZEN

    def _teach_click(self, classes: Classes, at: Point) -> str:
        name, clickable = self._chosen_name(), self._displays.clickable
        if clickable is None:
            raise ValueError("~/view/surfaces has shown no frame to click on")
        width, height = clickable.size
        if not (0 <= at.x < width and 0 <= at.y < height):
            raise ValueError(
                f"the click at {at.x:g}, {at.y:g} is outside the {width}x{height} view"
            )
        mask = np.zeros((height, width), bool)
        mask[int(at.y), int(at.x)] = True
        classes.teach_cells(clickable.cells, mask, name)
        return f"taught '{name}' at {int(at.x)}, {int(at.y)}"

    def _teach_surface(self, classes: Classes, surface: int) -> str:
        classes.teach_surface(surface, self._chosen_name())
        return f"taught '{self._name}' by surface {surface}"

    def _chosen_name(self) -> str:
        if not self._name:
            raise ValueError("no class is chosen; first send its name to ~/set_class")
        return self._name


def _forget(classes: Classes, name: str) -> str:
    classes.forget(name)
    return f"forgot '{name.strip()}'"
