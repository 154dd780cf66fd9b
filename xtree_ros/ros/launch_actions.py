"""What the three launch files share."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ament_index_python.packages import PackageNotFoundError, get_package_prefix
from launch.action import Action
from launch.actions import IncludeLaunchDescription, Shutdown
from launch.events.process import ProcessExited
from launch.launch_context import LaunchContext
from launch.launch_description import LaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.parameter_descriptions import ParameterValue

from xtree_ros.ros.launch_checks import check_spelling, parameter
from xtree_ros.share import share_folder
from xtree_ros.vision.settings import Spec

# The arguments that the node shares with whatever publishes its camera.
CAMERA_ARGUMENTS = {
    "namespace": ("", "Namespace of the nodes and of their topics"),
    "params_file": (
        str(share_folder() / "config" / "xtree.yaml"),
        "Parameter file, keyed /** or by full node name",
    ),
    "image_topic": ("image", "The camera's topic, without /compressed"),
    "log_level": ("info", "debug, info, warn, error or fatal"),
}


def include_xtree() -> Action:
    """Include xtree.launch.py, which checks its arguments and then starts the node and RViz."""
    path = share_folder() / "launch" / "xtree.launch.py"
    return IncludeLaunchDescription(PythonLaunchDescriptionSource(str(path)))


def is_run_directly(file: str) -> bool:
    """Say whether the command line names this launch file, and not one that includes it."""
    return Path(file).name in (Path(word).name for word in sys.argv)


def refuse_unknown_arguments(context: LaunchContext, file: str, own: LaunchDescription) -> None:
    """Check the command line if it names this file. A file that includes it has its own names."""
    if is_run_directly(file):
        check_spelling(context.argv, [argument.name for argument in own.get_launch_arguments()])


def given_parameters(context: LaunchContext, specs: Mapping[str, Spec]) -> dict[str, Any]:
    """Return the checked values of the arguments that set a parameter and are not empty."""
    values = context.launch_configurations
    return {name: parameter(name, specs[name], values[name]) for name in specs if values[name]}


def typed(values: Mapping[str, Any]) -> dict[str, ParameterValue]:
    """Keep launch from reading text such as "0" or "a: b" as YAML."""
    return {name: ParameterValue(value, value_type=type(value)) for name, value in values.items()}


def full_name(context: LaunchContext, node: str) -> str:
    """Return a node's name within `namespace`, and within any that an including file has pushed."""
    values = context.launch_configurations
    namespace = values.get("namespace", "")
    pushed = "" if namespace.startswith("/") else values.get("ros_namespace", "")
    return "/" + "/".join(filter(None, [pushed.strip("/"), namespace.strip("/"), node]))


def require_program(package: str, program: str, otherwise: str = "") -> None:
    """Raise FileNotFoundError unless a package's program is installed."""
    try:
        if Path(get_package_prefix(package), "lib", package, program).exists():
            return
    except PackageNotFoundError:
        pass
    apt = f"ros-$ROS_DISTRO-{package.replace('_', '-')}"
    raise FileNotFoundError(f"{program} is not installed. Run `sudo apt install {apt}`{otherwise}")


def end_launch_on_failure(exited: ProcessExited, context: LaunchContext) -> None:
    """As a process's `on_exit`, end the whole launch with status 1 if that process failed."""
    if exited.returncode and not context.is_shutdown:
        raise ChildProcessError(f"{exited.process_name} has failed; its own message is above")


def end_launch(exited: ProcessExited, context: LaunchContext) -> list[Action]:
    """As a process's `on_exit`, end the whole launch with it, and with status 1 if it failed."""
    end_launch_on_failure(exited, context)
    return [] if context.is_shutdown else [Shutdown(reason=f"{exited.process_name} has ended")]
