"""Finds Gazebo, and starts the house, the robot and the relay in it."""

from __future__ import annotations

import json
import os
import shutil
import socket
import subprocess
import sys
from ctypes.util import find_library
from pathlib import Path

from xtree_ros.share import share_folder
from xtree_ros.simulation.session import TIMEOUT, Session

NAMESPACE = "/xtree_sim"
PACKAGES = "gz-sim9 gz-transport14-python gz-msgs11-python"
HARMONIC = 8  # its version of gz-sim
GL_PACKAGES = "libegl1 libegl-mesa0 libgl1-mesa-dri libgl1"
GL_VENDORS = ("EGL_mesa", "EGL_nvidia")


def find_gazebo() -> Path:
    """Return the conda environment that has Gazebo Ionic and its Python bindings."""
    if named := os.environ.get("XTREE_GAZEBO"):
        folders = [Path(named).expanduser()]
    else:
        checkouts = dict.fromkeys([Path(sys.prefix).parent, share_folder()])
        folders = [checkout / ".gazebo" / "ionic" for checkout in checkouts]
        if gz := shutil.which("gz"):
            folders.append(Path(gz).parents[1])
    for folder in folders:
        has_ionic = any(folder.glob("lib/libgz-sim9.*"))
        has_bindings = any(folder.glob("lib/python3*/*/gz/transport14"))
        if has_ionic and has_bindings:
            return folder.resolve()
    raise FileNotFoundError(
        f"Gazebo Ionic with its Python bindings is not in {' or '.join(map(str, folders))}. Run "
        f"`make sim` in a checkout, or `micromamba create -p DIR -c conda-forge {PACKAGES}` and "
        "set XTREE_GAZEBO=DIR. With ros_gz, use `ros2 launch xtree_ros gazebo.launch.py` instead."
    )


def check_rendering() -> None:
    """Raise FileNotFoundError without an EGL driver, for want of which Gazebo would crash."""
    if not any(map(find_library, GL_VENDORS)):
        raise FileNotFoundError(
            "Gazebo needs an EGL driver to draw the camera's frames. "
            f"On Debian and Ubuntu: sudo apt install {GL_PACKAGES}"
        )


def check_can_start() -> None:
    """Raise unless the `gz` on the PATH can run the house, and none is running it already."""

    def gz(*arguments: str) -> list[str]:
        run = subprocess.run(["gz", *arguments], capture_output=True, text=True, timeout=TIMEOUT)
        return run.stdout.split() if run.returncode == 0 else []

    versions = gz("sim", "--versions") if shutil.which("gz") else []
    majors = (version.partition(".")[0] for version in versions)
    if not any(major.isdecimal() and int(major) >= HARMONIC for major in majors):
        raise FileNotFoundError(
            "Gazebo Harmonic or later is not installed. On Jazzy or later, run "
            "`sudo apt install ros-$ROS_DISTRO-ros-gz` and source ROS again"
        )
    if "/world/house/clock" in gz("topic", "--list"):
        raise OSError(
            "a Gazebo is already running this world, and a second would mix its topics with that "
            "one's. End it (`pgrep -af 'gz sim'` shows it), or set another GZ_PARTITION"
        )


def environment(gazebo: Path) -> dict[str, str]:
    """Return this process's variables, with Gazebo's in place of those of ROS and its Python."""
    foreign = ("LD_LIBRARY_PATH", "PYTHON", "GZ_CONFIG", "GZ_SIM", "GZ_RENDERING", "GEM_", "RUBY")
    return {name: value for name, value in os.environ.items() if not name.startswith(foreign)} | {
        "PATH": f"{gazebo / 'bin'}{os.pathsep}{os.defpath}",
        "PYTHONNOUSERSITE": "1",
        "OGRE2_RESOURCE_PATH": str(gazebo / "lib" / "OGRE-Next"),
        "GZ_SIM_RESOURCE_PATH": str(share_folder() / "sim"),
    }


def server_command(gazebo: Path) -> list[str | Path]:
    """Return the command that runs the world with no window."""
    world = share_folder() / "sim" / "world.sdf"
    return [gazebo / "bin" / "gz", "sim", "-s", "-r", "--headless-rendering", "-v", "1", world]


def start_world(session: Session, gazebo: Path) -> None:
    """Start Gazebo and both halves of the relay. The robot stands still."""
    env = environment(gazebo)
    session.processes.start("gazebo", server_command(gazebo), env)
    gazebo_end, ros_end = socket.socketpair()
    with gazebo_end, ros_end:
        link = Path(__file__).with_name("gazebo_link.py")
        command = [f"{gazebo}/bin/python", "-I", str(link), str(gazebo_end.fileno())]
        session.processes.start("gazebo_link", command, env, [gazebo_end.fileno()])
        bridge = str(share_folder() / "config" / "bridge.yaml")
        parameters = {"config_file": bridge, "socket": ros_end.fileno()}
        session.start_node("simulation.relay_node", parameters, [ros_end.fileno()])


def start_driving(session: Session) -> None:
    """Start wander_node, which drives the robot round the house."""
    session.start_node("simulation.wander_node", {"speed": 0.5})


def stop_world(session: Session) -> None:
    """End what `start_world` and `start_driving` started."""
    session.processes.stop("gazebo", "gazebo_link", "relay_node", "wander_node")


def service_command(gazebo: Path, service: str, request_type: str, request: str) -> list[str]:
    """Return the command that calls a service of the running world, with protobuf's text form."""
    command = [f"{gazebo}/bin/gz", "service", "-s", f"/world/house/{service}", "--req", request]
    command += ["--reqtype", f"gz.msgs.{request_type}", "--reptype", "gz.msgs.Boolean"]
    return [*command, "--timeout", str(round(1000 * TIMEOUT))]


def spawn(session: Session, gazebo: Path, model: Path, x: float, y: float) -> None:
    """Add the model of an SDF file to the running world, at a point of the plan."""
    request = f"sdf_filename: {json.dumps(str(model))} pose {{position {{x: {x} y: {y}}}}}"
    command = service_command(gazebo, "create", "EntityFactory", request)
    session.may_end.append("spawn")
    session.processes.start("spawn", command, environment(gazebo))
