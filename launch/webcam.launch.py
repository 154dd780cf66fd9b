"""xtree_node on a webcam, a video, an image folder or a bag, with RViz."""

import hashlib
from pathlib import Path

from launch.actions import OpaqueFunction, SetLaunchConfiguration
from launch_ros.actions import Node

from launch import Action, LaunchContext, LaunchDescription
from xtree_ros.ros import launch_actions as actions
from xtree_ros.ros.camera_node import MAX_FPS
from xtree_ros.ros.launch_scope import scoped_description
from xtree_ros.sources.webcam import is_live
from xtree_ros.vision.settings import Spec

# camera_node's parameters. One left empty is up to params_file, and then to the default named.
PARAMETERS = {
    "source": Spec(
        str, "A webcam's number or device, a video, an image folder or a bag (empty: 0)"
    ),
    "fps": Spec(float, "Frames a second (empty: the source's own rate)", 0, MAX_FPS),
    "loop": Spec(
        bool, "Whether a recording repeats; if not, its end ends the launch (empty: true)"
    ),
}
ARGUMENTS = {name: ("", spec.help) for name, spec in PARAMETERS.items()} | {
    "use_rviz": ("true", "Whether to open RViz"),
    "shutdown_on_exit": ("true", "Whether the whole launch ends when the node or RViz does"),
}
DEFAULTS = ["-p", "loop:=true", "-p", "wait_for_subscriber:=true"]


def check_source(context: LaunchContext) -> list[Action]:
    """Check the camera's arguments, and name the saved model after the source.

    With a model for each source, a video never teaches the webcam's model.
    """
    values = context.launch_configurations
    actions.refuse_unknown_arguments(context, __file__, generate_launch_description())
    source = actions.given_parameters(context, PARAMETERS).get("source", "0")
    numbered = source.isdecimal() and is_live(source)
    path = Path(f"/dev/video{source}" if numbered else source).expanduser().absolute()
    if values["source"] and not path.exists():
        raise FileNotFoundError(f"source {path} does not exist. {PARAMETERS['source'].help}")
    if path.parent == Path("/dev"):
        name = path.name
    else:
        name = f"{path.stem[:40]}-{hashlib.sha256(bytes(path.resolve())).hexdigest()[:8]}"
    return [SetLaunchConfiguration("source_name", values.get("source_name") or name)]


def start_camera(context: LaunchContext) -> list[Action]:
    values = context.launch_configurations
    given = actions.typed(actions.given_parameters(context, PARAMETERS))
    return [
        Node(
            package="xtree_ros",
            executable="camera_node",
            name="camera",
            namespace=values["namespace"],
            parameters=[Path(values["params_file"]).expanduser(), given],
            remappings=[("image", values["image_topic"])],
            ros_arguments=["--log-level", values["log_level"], *DEFAULTS],
            output="screen",
            on_exit=actions.end_launch,
        )
    ]


def generate_launch_description() -> LaunchDescription:
    started = [
        OpaqueFunction(function=check_source),
        actions.include_xtree(),
        OpaqueFunction(function=start_camera),
    ]
    return scoped_description(actions.CAMERA_ARGUMENTS | ARGUMENTS, started)
