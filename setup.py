"""Package metadata, for colcon and for pip."""

from pathlib import Path

from setuptools import find_packages, setup

PACKAGE = "xtree_ros"
MESSAGES = (
    "sensor-msgs",
    "visualization-msgs",
    "diagnostic-msgs",
    "nav-msgs",
    "geometry-msgs",
    "std-srvs",
)


def ros_wheels(rclpy: str, messages: str) -> list[str]:
    """Pin one distribution's community-built ROS 2 wheels."""
    return [f"ros-rclpy[fastrtps]=={rclpy}", *(f"ros-{name}=={messages}" for name in MESSAGES)]


def shared(*folders: str) -> list[tuple[str, list[str]]]:
    """Install whole folders under share/xtree_ros."""
    files = [path for folder in folders for path in sorted(Path(folder).rglob("*"))]
    return [
        (f"share/{PACKAGE}/{path.parent}", [str(path)])
        for path in files
        if path.is_file() and path.suffix != ".pyc"
    ]


setup(
    name=PACKAGE,
    version="0.3.0",
    description="A visual vocabulary for mobile robots: no labels, no GPU, no training run",
    license="Apache-2.0",
    maintainer="The xtree_ros maintainers",
    maintainer_email="maintainers@xtree-ros.example",
    packages=find_packages(include=[PACKAGE, f"{PACKAGE}.*"]),
    package_data={PACKAGE: ["py.typed"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{PACKAGE}"]),
        (f"share/{PACKAGE}", ["package.xml"]),
        *shared("config", "launch", "sim"),
    ],
    install_requires=[
        "av",
        "lz4",
        "mcap>=1.1",
        "numpy>=1.21",
        "opencv-python-headless>=4.5",
        "pillow>=9",
        "pillow-heif",
        'pyarrow<22; python_version < "3.13"',  # newer ones may need NumPy 2, which Jazzy lacks
        'pyarrow; python_version >= "3.13"',
        "pyyaml",
        "rosbags>=0.11",
        "tqdm",
        "zstandard",
    ],
    extras_require={
        "standalone": ros_wheels("7.1.6", "5.3.6"),
        "kilted": ros_wheels("9.1.2", "5.5.1"),
        "estimators": ["scikit-learn>=1.6", "pandas>=1.5", "scipy"],
        "dask": ["dask[distributed]", "cryptography"],
        "networks": ["torch", "transformers"],
        "test": ["pytest", "pytest-xdist", "hypothesis"],
        "lint": ["import-linter", "ruff", "mypy", "types-PyYAML", "types-tqdm"],
        "benchmarks": [
            "artlib",
            "faiss-cpu",
            "matplotlib",
            "pandas",
            "psutil",
            "river",
            "scikit-image",
            "scikit-learn>=1.10",
        ],
    },
    entry_points={
        "console_scripts": [
            "xtree = xtree_ros.cli.main:main",
            "xtree_node = xtree_ros.ros.xtree_node:main",
            "camera_node = xtree_ros.ros.camera_node:main",
            "wander_node = xtree_ros.simulation.wander_node:main",
        ]
    },
)
