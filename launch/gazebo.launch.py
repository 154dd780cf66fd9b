"""xtree_node on a robot that drives round a house in Gazebo, with RViz."""

import os

from launch.actions import (
    AppendEnvironmentVariable,
    ExecuteProcess,
    GroupAction,
    OpaqueFunction,
    SetEnvironmentVariable,
)
from launch_ros.actions import Node, SetParameter, SetRemap

from launch import Action, LaunchContext, LaunchDescription
from xtree_ros.ros import launch_actions as actions
from xtree_ros.ros import launch_checks as checks
from xtree_ros.ros.launch_scope import scoped_description
from xtree_ros.share import camera_environment, share_folder
from xtree_ros.simulation import gazebo

SHARE = share_folder()
ARGUMENTS = {
    "namespace": ("xtree_sim", "Namespace of the whole simulation; never a real robot's"),
    "headless": ("false", "Whether to run Gazebo without its window"),
    "wander": ("true", "Whether the robot drives itself; if not, it obeys cmd_vel"),
    "use_rviz": ("true", "Whether to open RViz"),
    "rviz_config_file": (str(SHARE / "config" / "gazebo.rviz"), "RViz's configuration"),
    "pose_topic": ("true_pose", "A localiser's pose; Gazebo's true one stands in for it"),
    "source_name": ("gazebo", "A name for the saved model"),
    "shutdown_on_exit": ("true", "Whether the whole launch ends when the node or RViz does"),
}
# Each frame's parent, and where it is from there: the sensors of sim/robot.sdf, and the point of
# the house above which RViz shows the tree.
FRAMES = {
    "lidar": ("base_link", "--z 0.26"),
    "camera_optical": ("base_link", "--x 0.04 --z 0.8 --roll -1.570796 --yaw -1.570796"),
    "house": ("odom", "--x 3 --y 1.8"),
}
MARKERS = {"marker_frame": "house", "fixed_frame": "odom"}  # TF has no map frame here
# Gazebo's window can hang when it is asked to end, and it has nothing to save.
END_AT_ONCE = """trap 'kill -KILL $!; wait; exit 0' INT TERM HUP; "$@" & wait $!"""


def check_simulation(context: LaunchContext) -> None:
    values = context.launch_configurations
    actions.refuse_unknown_arguments(context, __file__, generate_launch_description())
    if not values["namespace"].strip("/"):
        raise ValueError(
            "the simulation needs a namespace, or its cmd_vel could drive a real robot"
        )
    for name in ("headless", "wander"):
        checks.flag(name, values[name])
    actions.require_program("ros_gz_bridge", "parameter_bridge")
    actions.require_program("tf2_ros", "static_transform_publisher")
    gazebo.check_can_start()


def start_simulation(context: LaunchContext) -> list[Action]:
    values = context.launch_configurations
    namespace = values["namespace"]
    # The server is started with no shell between, which would take launch's signals in its place.
    server = ["gz", "sim", "-s", "-r", str(SHARE / "sim" / "world.sdf")]
    if checks.flag("headless", values["headless"]):
        commands = {"gazebo": [*server, "--headless-rendering"]}
    else:
        window = ["gz", "sim", "-g", "--gui-config", str(SHARE / "sim" / "gui.config")]
        commands = {"gazebo": server, "gazebo_window": ["sh", "-c", END_AT_ONCE, "sh", *window]}
    started = [
        ExecuteProcess(cmd=command, name=name, output="screen", on_exit=actions.end_launch)
        for name, command in commands.items()
    ]
    started.append(
        Node(
            package="ros_gz_bridge",
            executable="parameter_bridge",
            namespace=namespace,
            parameters=[{"config_file": str(SHARE / "config" / "bridge.yaml")}],
            additional_env=camera_environment(),
            output="screen",
            on_exit=actions.end_launch,
        )
    )
    started += [
        Node(
            package="tf2_ros",
            executable="static_transform_publisher",
            namespace=namespace,
            arguments=["--frame-id", parent, "--child-frame-id", frame, *pose.split()],
        )
        for frame, (parent, pose) in FRAMES.items()
    ]
    if checks.flag("wander", values["wander"]):
        started.append(
            Node(
                package="xtree_ros", executable="wander_node", namespace=namespace, output="screen"
            )
        )
    return started


def generate_launch_description() -> LaunchDescription:
    simulation = [
        SetEnvironmentVariable("GZ_IP", os.environ.get("GZ_IP", "127.0.0.1")),
        AppendEnvironmentVariable("GZ_SIM_RESOURCE_PATH", str(SHARE / "sim")),
        OpaqueFunction(function=check_simulation),
        SetParameter("use_sim_time", True),
        # A real robot on the same network must not hear this one's clock or transforms.
        *(SetRemap(f"/{topic}", topic) for topic in ("clock", "tf", "tf_static")),
        GroupAction([*(SetParameter(*each) for each in MARKERS.items()), actions.include_xtree()]),
        OpaqueFunction(function=start_simulation),
    ]
    return scoped_description(ARGUMENTS, simulation)
