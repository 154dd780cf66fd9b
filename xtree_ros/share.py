"""Where the package's data files and a node's model are. Launch files import this too."""

import os
from importlib.metadata import version
from pathlib import Path

KILTED = 9  # its major version of rclpy
# Each of these shows that the user has set Fast DDS up, as does a file in the working folder.
DDS_VARIABLES = (
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "FASTDDS_BUILTIN_TRANSPORTS",
)
DDS_FILES = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")


def share_folder() -> Path:
    """Return the folder that holds config/, launch/ and sim/: a checkout, or share/xtree_ros."""
    package = Path(__file__).resolve().parent
    installed = (prefix / "share" / "xtree_ros" for prefix in package.parents)
    for folder in (package.parent, *installed):
        if (folder / "package.xml").is_file():
            return folder
    raise FileNotFoundError(f"share/xtree_ros is not installed beside {package}")


def default_model_path(node_name: str) -> Path:
    """Return the model file of a node with this full name, such as /front/xtree."""
    home = Path(os.environ.get("ROS_HOME") or "~/.ros").expanduser()
    return Path(f"{home}/xtree_ros/{node_name}.npz")


def rclpy_release() -> int:
    """Return rclpy's major version, which tells the ROS 2 distribution even if none is sourced."""
    return int(version("rclpy").partition(".")[0])


def dds_profile_variable() -> str:
    """Return the variable that names a Fast DDS profile, which Kilted renamed."""
    renamed = rclpy_release() >= KILTED
    return "FASTDDS_DEFAULT_PROFILES_FILE" if renamed else "FASTRTPS_DEFAULT_PROFILES_FILE"


def has_own_dds_profile() -> bool:
    """Say whether the user has set Fast DDS up, so that no profile of ours may replace that."""
    return any(map(os.environ.get, DDS_VARIABLES)) or any(map(os.path.isfile, DDS_FILES))


def camera_environment() -> dict[str, str]:
    """Return the variable that gives a sender of frames config/fastdds.xml, unless one is set."""
    if has_own_dds_profile():
        return {}
    return {dds_profile_variable(): str(share_folder() / "config" / "fastdds.xml")}
