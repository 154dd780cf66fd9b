"""The launch files, under the real `ros2 launch`, from a colcon install."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path

import cv2
import pytest
import yaml

from xtree_ros import ConceptEncoder

from helpers.harness import Process, wait_for
from helpers.paths import ROOT
from helpers.scenes import walk

pytestmark = pytest.mark.skipif(
    not (find_spec("launch_ros") and shutil.which("ros2") and find_spec("colcon")),
    reason="needs launch_ros, ros2 and colcon, which come with a ROS 2 install",
)

# Programs that need a screen, a GPU or a compiler give way to one that notes how it was started.
STAND_INS = ("rviz2/rviz2", "tf2_ros/static_transform_publisher", "ros_gz_bridge/parameter_bridge")
NOTE_TAKER = f"""#!{sys.executable} -S
import json, os, signal, sys
if sys.argv[-1] in ("--versions", "--list"):  # what gazebo.launch.py asks of gz
    sys.exit(print("8.10.0", os.environ.get("RUNNING_TOPICS")))
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
note = [os.path.basename(sys.argv[0]), *sys.argv[1:], os.environ.get("GZ_SIM_RESOURCE_PATH", "")]
sys.stderr.write("STARTED " + json.dumps(note) + "\\n")
signal.sigwait([signal.SIGINT])
"""
# It declares what nav2_bringup does, and says which values it got.
NAV2 = """
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, LogInfo
from launch.substitutions import LaunchConfiguration as Value

def generate_launch_description():
    defaults = {"params_file": "nav2.yaml", "autostart": "false", "use_rviz": "True"}
    declared = [DeclareLaunchArgument(n, default_value=v) for n, v in defaults.items()]
    return LaunchDescription([*declared, LogInfo(msg=["Nav2 got ", *map(Value, defaults)])])
"""
ROBOT = """
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription

def generate_launch_description():
    return LaunchDescription(
        [IncludeLaunchDescription(file, launch_arguments=given.items()) for file, given in {}]
    )
"""


@pytest.fixture(scope="module")
def install(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workspace")
    build = [sys.executable, "-m", "colcon", "build", "--merge-install", "--paths"]
    subprocess.run([*build, ROOT], cwd=folder, check=True)
    prefix = folder / "install"
    for name in (*(f"lib/{name}" for name in STAND_INS), "bin/gz"):
        (prefix / name).parent.mkdir(parents=True, exist_ok=True)
        (prefix / name).write_text(NOTE_TAKER)
        (prefix / name).chmod(0o755)
    for name in STAND_INS:
        (prefix / "share/ament_index/resource_index/packages" / name.split("/")[0]).touch()
    return prefix


@pytest.fixture
def launch(install, tmp_path):
    """launch("xtree", namespace="a") starts `ros2 launch` in a process group of its own."""
    with ExitStack() as running:

        def launch(name, *flags, **arguments):
            setup = install / "local_setup.bash"
            command = ["bash", "-c", '. "$0" && exec ros2 launch "$@"', setup]
            command += [name] if isinstance(name, Path) else ["xtree_ros", f"{name}.launch.py"]
            command += flags
            command += [f"{key}:={value}" for key, value in arguments.items()]
            path = f"{install / 'bin'}{os.pathsep}{os.environ['PATH']}"
            env = {**os.environ, "PYTHONUNBUFFERED": "1", "PATH": path}
            process = Process(command, cwd=tmp_path, env=env, start_new_session=True)
            running.enter_context(process)
            running.callback(lambda: process.popen.poll() is None and ctrl_c(process))
            return process

        yield launch


def ctrl_c(process):
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait() == 0
    assert "Traceback" not in process.log and "process has died" not in process.log


def parameters(probe, node, *names):
    from rcl_interfaces.srv import GetParameters
    from rclpy.parameter import parameter_value_to_python

    response = probe.call(GetParameters, f"{node}/get_parameters", names=names)
    return [parameter_value_to_python(value) for value in response.values]


def params_file(path, key="/**", **values):
    path.write_text(yaml.safe_dump({key: {"ros__parameters": values}}))
    return path


def frames_in(folder, seed):
    folder.mkdir()
    for number, frame in enumerate(walk(20, seed=seed)):
        cv2.imwrite(str(folder / f"{number}.png"), frame)
    return folder


def started(process, count):
    """Return the stand-ins' commands, once there are this many."""
    wait_for(lambda: process.log.count("STARTED") >= count, "the stand-ins")
    lines = (line.partition("STARTED ")[2] for line in process.log.splitlines())
    return [json.loads(line) for line in lines if line]


@pytest.mark.parametrize("key", ["/**", "/robot/xtree"])
def test_a_robot_camera_with_a_namespace_and_a_params_file(key, launch, probe, tmp_path):
    from sensor_msgs.msg import Image
    from std_msgs.msg import Float32MultiArray, Header

    from xtree_ros.ros.messages import image_message

    model = tmp_path / "my model.npz"
    mine = {"learner": "scent", "use_sim_time": True, "model_path": str(model)}
    file = params_file(tmp_path / "my params.yaml", key, max_concepts=50, **mine)
    given = {"image_topic": "/front/image_raw", "max_concepts": 20, "source_name": "front"}
    given |= {"pose_topic": "amcl_pose", "remember": "false", "min_score": 1}
    robot = launch("xtree", namespace="robot", params_file=file, **given)
    vectors = probe.subscribe(Float32MultiArray, "/robot/xtree/concepts")
    camera = probe.publisher(Image, "/front/image_raw")
    frame = image_message(walk(1)[0], "mono8", Header())
    wait_for(lambda: camera.publish(frame) or vectors, "a vector", every=0.1)
    assert len(vectors[0].data) == 20
    assert parameters(probe, "/robot/xtree", *mine) == list(mine.values())
    assert parameters(probe, "/robot/xtree", "remember", "min_score") == [False, 1.0]
    assert probe.node.count_subscribers("/robot/amcl_pose") == 1
    ctrl_c(robot)
    assert ConceptEncoder.load(model).settings.max_concepts == 20


def robot_file(tmp_path, install, *includes):
    """Write a launch file that includes Nav2's for each None, and the node's for each dict."""
    (tmp_path / "nav2.launch.py").write_text(NAV2)
    ours, nav2 = install / "share/xtree_ros/launch/xtree.launch.py", tmp_path / "nav2.launch.py"
    files = [(str(nav2 if given is None else ours), given or {}) for given in includes]
    (tmp_path / "robot.launch.py").write_text(ROBOT.format(files))
    return tmp_path / "robot.launch.py"


@pytest.mark.parametrize("order", [1, -1], ids=["before", "after"])
@pytest.mark.parametrize("own_file", [False, True])
def test_it_can_be_included_beside_nav2(order, own_file, launch, install, probe, tmp_path):
    given = {"params_file": str(params_file(tmp_path / "own.yaml", max_concepts=50))}
    robot = launch(robot_file(tmp_path, install, *[given if own_file else {}, None][::order]))
    robot.wait_for_log("Nav2 got nav2.yamlfalseTrue")
    autostart, max_concepts = parameters(probe, "/xtree", "autostart", "max_concepts")
    assert autostart and max_concepts == (50 if own_file else 128)
    assert "rviz2" not in robot.log


def test_it_can_be_included_twice(launch, install, probe, tmp_path):
    front = {"namespace": "front", "model_path": str(tmp_path / "front.npz"), "learn": "false"}
    launch(robot_file(tmp_path, install, front, {"namespace": "rear"}), max_concepts=40)
    names = "model_path", "learn", "max_concepts"
    assert parameters(probe, "/front/xtree", *names) == [front["model_path"], False, 40]
    model, *rest = parameters(probe, "/rear/xtree", *names)
    assert model.endswith("rear/xtree.npz") and rest == [True, 40]


def test_two_cameras_side_by_side(launch, probe, tmp_path, ros_home):
    from std_msgs.msg import Float32MultiArray

    source = frames_in(tmp_path / "my frames", seed=0)
    file = params_file(tmp_path / "params.yaml", max_concepts=20, fps=10)
    left = launch("webcam", source=source, namespace="left", params_file=file, use_rviz="False")
    right = launch("webcam", source=source, namespace="right", max_concepts=30)
    heard = [probe.subscribe(Float32MultiArray, f"/{n}/xtree/concepts") for n in ("left", "right")]
    wait_for(lambda: min(map(len, heard)) > 20, "both recordings to repeat")
    assert [len(vectors[0].data) for vectors in heard] == [20, 30]
    assert parameters(probe, "/left/camera", "fps") == [10]
    rviz, transform = sorted(started(right, 2))
    assert Path(rviz[2]).name == "xtree.rviz" and Path(rviz[2]).is_file()
    assert "__ns:=/right" in rviz and "odom" in transform and "STARTED" not in left.log
    assert parameters(probe, "/right/xtree", "fixed_frame") == ["odom"]
    ctrl_c(left)
    os.kill(int(re.search(r"rviz2-\d+\]: process started with pid \[(\d+)", right.log)[1]), 2)
    assert right.wait() == 0  # closing RViz has turned the camera off
    assert sorted(model.parent.name for model in ros_home.rglob("*.npz")) == ["left", "right"]


def test_each_source_keeps_its_own_model(launch, tmp_path, ros_home):
    for name, models in (("a", 1), ("b", 2), ("a", 2)):
        source = tmp_path / name
        if not source.exists():
            frames_in(source, seed=models)
        run = launch("webcam", source=name, loop="false", use_rviz="false")
        assert run.wait() == 0
        assert len(list(ros_home.rglob("*.npz"))) == models
    assert "concepts from" in run.log
    assert not (ros_home / "xtree_ros" / "xtree.npz").exists()


def test_the_simulation_is_wired_inside_its_namespace(launch, install, probe):
    sim = launch("gazebo", headless="true")
    server, *commands = sorted(started(sim, 7))
    remappings = {"__ns:=/xtree_sim", "/tf:=tf", "/tf_static:=tf_static", "/clock:=clock"}
    for command in commands:
        assert remappings <= set(command)
    bridge, rviz, *transforms = commands
    bridged = Path(bridge[bridge.index("--params-file") + 1]).read_text()
    assert str(install / "share/xtree_ros/config/bridge.yaml") in "".join(bridged.split("\n  "))
    assert Path(rviz[2]).name == "gazebo.rviz" and "use_sim_time:=True" in rviz
    frames = {command[4] for command in transforms}
    assert frames == {"lidar", "camera_optical", "house", "xtree_rviz"}

    *_, world, headless, resources = server
    assert Path(world).is_file() and headless == "--headless-rendering"
    assert str(Path(world).parent) in resources.split(os.pathsep)

    sim_time, model = parameters(probe, "/xtree_sim/xtree", "use_sim_time", "model_path")
    assert sim_time and model.endswith("xtree_sim/xtree-gazebo.npz")
    wait_for(lambda: probe.node.count_publishers("/xtree_sim/cmd_vel"), "wander_node")
    wait_for(lambda: probe.node.count_subscribers("/xtree_sim/clock") == 2, "both nodes' clocks")


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("xtree", {"params_file": "nowhere.yaml"}, "nowhere.yaml is not a file"),
        ("xtree", {"use_rvis": "true"}, "did you mean 'use_rviz'"),
        ("webcam", {"source": "nowhere.mp4"}, "nowhere.mp4 does not exist"),
        ("webcam", {"source": ".", "fps": "fast"}, "fps must be a number"),
        ("webcam", {"source": ".", "learner": "kmeans"}, "learner must be one of"),
        ("gazebo", {"namespace": "/"}, "needs a namespace"),
        ("gazebo", {"params_file": "nope.yaml"}, "nope.yaml is not a file"),
        ("gazebo", {"max_concepts": "abc"}, "max_concepts must be a whole number"),
        ("gazebo", {"use_rviz": "yes"}, "use_rviz must be true or false"),
        ("gazebo", {"wander": "no"}, "wander must be true or false"),
    ],
)
def test_a_bad_argument_starts_nothing(name, arguments, cause, launch):
    run = launch(name, **arguments)
    assert run.wait() != 0
    assert cause in run.log and "process started" not in run.log


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("xtree", "learn: false", "Couldn't parse params file"),
        ("xtree", "/**: {ros__parameters: {max_concepts: many}}", "max_concepts must be a whole"),
        ("webcam", "/**: {ros__parameters: {source: nowhere.mp4}}", "nowhere.mp4' does not exist"),
    ],
)
def test_a_bad_parameter_file_ends_the_launch_with_the_cause(name, text, cause, launch, tmp_path):
    (tmp_path / "params.yaml").write_text(text)
    run = launch(name, params_file="params.yaml", use_rviz="true")
    assert run.wait() == 1
    assert cause in run.log


def test_a_missing_rviz_starts_nothing(launch, install):
    program = install / "lib/rviz2/rviz2"
    hidden = program.rename(program.with_name("hidden"))
    try:
        run = launch("gazebo")
        assert run.wait() != 0
    finally:
        hidden.rename(program)
    assert "use_rviz:=false" in run.log and "process started" not in run.log


def test_a_second_simulator_is_refused(launch, monkeypatch):
    monkeypatch.setenv("RUNNING_TOPICS", "/world/house/clock")
    run = launch("gazebo")
    assert run.wait() != 0
    assert "already running" in run.log and "process started" not in run.log


def test_a_node_that_fails_takes_the_simulation_with_it(launch, tmp_path):
    (tmp_path / "model.npz").write_text("not a model")
    run = launch("gazebo", model_path=tmp_path / "model.npz")
    assert run.wait() == 1
    with pytest.raises(ProcessLookupError):
        os.killpg(run.pid, 0)


@pytest.mark.parametrize("name", ["xtree", "webcam", "gazebo"])
def test_every_argument_is_described_and_in_the_manual(name, launch):
    run = launch(name, "--show-args")
    assert run.wait() == 0
    manual = "".join(page.read_text() for page in (ROOT / "docs").rglob("*.md"))
    shown = [line.strip(" ':") for line in run.log.splitlines() if line.endswith("':")]
    assert {"namespace", "params_file", "use_sim_time", "log_level", "use_rviz"} <= set(shown)
    assert "no description given" not in run.log
    assert [argument for argument in shown if f"`{argument}`" not in manual] == []
