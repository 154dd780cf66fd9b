"""xtree_node on a robot's camera topic. The other launch files include this one."""

import json
import re

from launch.actions import OpaqueFunction
from launch_ros.actions import Node

from launch import Action, LaunchContext, LaunchDescription
from xtree_ros.ros import launch_actions as actions
from xtree_ros.ros import launch_checks as checks
from xtree_ros.ros.launch_scope import scoped_description
from xtree_ros.ros.parameters import ALL
from xtree_ros.share import default_model_path, share_folder
from xtree_ros.vision.settings import Spec

CONFIG = share_folder() / "config"
TOPICS = ("image", "odom", "pose", "camera_info")
ARGUMENTS = actions.CAMERA_ARGUMENTS | {
    "odom_topic": ("odom", "Odometry, for the map's poses and the trail in RViz"),
    "pose_topic": ("pose", "A localiser's pose, for the map's poses; else amcl_pose or TF"),
    "camera_info_topic": ("camera_info", "The calibration; by default it is beside image_topic"),
    "source_name": ("", "A name for this camera, which then keeps a saved model of its own"),
    "use_rviz": ("false", "Whether to open RViz"),
    "rviz_config_file": (str(CONFIG / "xtree.rviz"), "RViz's configuration"),
    "shutdown_on_exit": ("false", "Whether the whole launch ends when the node or RViz does"),
}
# The node's parameters that are arguments too. One left empty is up to params_file.
EXPOSED = (
    "autostart",
    "image_transport",
    "learn",
    "remember",
    "persist",
    "model_path",
    "min_score",
    "preset",
    "learner",
    "max_concepts",
)
PARAMETERS = {"use_sim_time": Spec(bool, "Follow /clock.")} | {name: ALL[name] for name in EXPOSED}
FIXED_FRAME = "odom"  # of config/xtree.rviz


def own_model(context: LaunchContext) -> list[str]:
    """Return ROS arguments that give a named source its model file, unless params_file has one."""
    if not (source := context.launch_configurations["source_name"]):
        return []
    name = actions.full_name(context, "xtree-" + re.sub(r"[^\w.-]", "_", source))
    return ["-p", f"model_path:={json.dumps(str(default_model_path(name)), ensure_ascii=False)}"]


def check_and_start(context: LaunchContext) -> list[Action]:
    values = context.launch_configurations
    actions.refuse_unknown_arguments(context, __file__, generate_launch_description())
    checks.check_names(values["namespace"], {f"{t}_topic": values[f"{t}_topic"] for t in TOPICS})
    checks.check_log_level(values["log_level"])
    given = actions.given_parameters(context, PARAMETERS)
    params_file = checks.existing_file("params_file", values["params_file"])
    if checks.flag("shutdown_on_exit", values["shutdown_on_exit"]):
        on_node_exit = on_rviz_exit = actions.end_launch
    else:
        # A file that includes this one has other processes, which a fault here must not end.
        on_node_exit = actions.end_launch_on_failure if actions.is_run_directly(__file__) else None
        on_rviz_exit = None
    defaults, viewers = own_model(context), []

    if checks.flag("use_rviz", values["use_rviz"]):
        config = checks.existing_file("rviz_config_file", values["rviz_config_file"])
        actions.require_program("rviz2", "rviz2", ", or add use_rviz:=false")
        actions.require_program("tf2_ros", "static_transform_publisher")
        if config == CONFIG / "xtree.rviz":  # so that it shows odometry of any frame
            defaults += ["-p", f"fixed_frame:={FIXED_FRAME}"]
        clock = {name: value for name, value in given.items() if name == "use_sim_time"}
        viewers = [
            Node(
                package="rviz2",
                executable="rviz2",
                namespace=values["namespace"],
                arguments=["-d", str(config)],
                parameters=[clock],
                on_exit=on_rviz_exit,
            ),
            # RViz wants its fixed frame in TF. A leaf of our own cannot disturb a robot's tree.
            Node(
                package="tf2_ros",
                executable="static_transform_publisher",
                namespace=values["namespace"],
                arguments=["--frame-id", FIXED_FRAME, "--child-frame-id", "xtree_rviz"],
            ),
        ]
    node = Node(
        package="xtree_ros",
        executable="xtree_node",
        name="xtree",
        namespace=values["namespace"],
        parameters=[params_file, actions.typed(given)],
        remappings=[(topic, values[f"{topic}_topic"]) for topic in TOPICS],
        ros_arguments=["--log-level", values["log_level"], *defaults],
        output="screen",
        on_exit=on_node_exit,
    )
    return [node, *viewers]


def generate_launch_description() -> LaunchDescription:
    optional = {
        name: ("", f"{spec.help} (empty: as in params_file)") for name, spec in PARAMETERS.items()
    }
    return scoped_description(ARGUMENTS | optional, [OpaqueFunction(function=check_and_start)])
