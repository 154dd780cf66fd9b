"""Surfaces, classes and the ground on the installed node's topics."""

import numpy as np
from geometry_msgs.msg import Point
from nav_msgs.msg import Odometry
from sensor_msgs.msg import Image
from std_msgs.msg import Int32, String

from xtree_ros.ros.messages import pose_message
from xtree_ros.vision.places.poses import Pose

from helpers.street import BRICK, ROAD, SKY, click_on, in_cells, street

FRAMES, TRUTH = street(30)
NONE = 65535


def pixels(node, topic, dtype=np.uint16):
    image = node.heard[topic][-1]
    assert image.header == node.heard["labels"][-1].header
    return np.frombuffer(image.data, dtype).reshape(image.height, image.width)


def show(node, frame):
    node.answer(node.message(frame, "bgr8"))


def test_the_node_publishes_surfaces_and_learns_the_ground_from_odometry(rig, probe):
    node = rig()
    odometry = probe.publisher(Odometry, f"{node.namespace}/odom")
    show(node, FRAMES[0])
    assert np.isnan(pixels(node, "ground", np.float32)).all()
    node.process.wait_for_log("the ground is not learned, as no frame has had a pose")
    for number, frame in enumerate(FRAMES):
        now = pose_message(Pose(0.2 * number, 0, 0, "odom"), node.next_stamp())
        odometry.publish(Odometry(header=now.header, pose=now.pose))
        show(node, frame)
    is_ground = pixels(node, "ground", np.float32) > 0.5
    assert np.mean(is_ground == (in_cells(TRUTH[-1]) == ROAD)) > 0.95
    assert node.status(lambda status: status["frames"] == "31")["ground_problem"] == ""

    labels, vector = pixels(node, "surface_labels"), node.heard["surfaces"][-1]
    assert np.allclose(vector.data, np.bincount(labels.ravel(), minlength=128) / labels.size)
    edition = int(vector.layout.dim[0].label.removeprefix("surface@"))
    meaning = node.wait(
        lambda: [each for each in node.editions() if each["surface_edition"] == edition], "serials"
    )
    assert np.take(meaning[0]["surface_serials"], labels).all()
    grid = pixels(node, "colour_grid", np.float32)
    assert grid.shape == (48, 32) and np.allclose(grid.mean(0), node.heard["colours"][-1].data)


def test_clicks_and_surface_ids_teach_classes_that_outlast_a_restart(rig, probe, tmp_path):
    node = rig(model_path=tmp_path / "model.npz")
    pictures = probe.subscribe(Image, f"{node.name}/view/surfaces")
    clicks = probe.publisher(Point, f"{node.name}/view/surfaces_mouse_left")
    names = probe.publisher(String, f"{node.name}/set_class")
    ids = probe.publisher(Int32, f"{node.name}/teach_surface")
    for frame in FRAMES:
        show(node, frame)
    seen = len(pictures)
    node.wait(lambda: show(node, FRAMES[0]) or len(pictures) > seen + 1, "the view", 0.05)

    def send(publisher, message, said):
        publisher.publish(message)
        node.process.wait_for_log(said)

    y, x = np.argwhere(click_on(TRUTH[0], BRICK))[0] * pictures[-1].width / 160
    send(clicks, Point(x=x, y=y), "first send its name to ~/set_class")
    send(names, String(data="Ziegel "), "clicks now teach 'Ziegel'")
    send(clicks, Point(x=float("nan"), y=y), "outside the 480x360 view")
    send(clicks, Point(x=x, y=y), "taught 'Ziegel'")
    for name in ("sky", "mistake"):
        send(names, String(data=name), f"clicks now teach '{name}'")
        send(ids, Int32(data=int(pixels(node, "surface_labels")[0, 0])), f"taught '{name}'")
    assert "mistake" in node.call("undo_teaching").message
    node.wait(lambda: node.editions()[-1]["classes"] == ["Ziegel", "sky"], "the names")
    node.stop()

    node = rig(model_path=tmp_path / "model.npz")
    show(node, FRAMES[1])
    expected = np.select([TRUTH[1] == BRICK, TRUTH[1] == SKY], [0, 1], NONE)
    assert np.mean(pixels(node, "classes") == in_cells(expected)) > 0.85
    forget = probe.publisher(String, f"{node.name}/forget_class")
    send(forget, String(data="Ziegel"), "forgot 'Ziegel'")
    node.wait(lambda: node.editions()[-1]["classes"] == ["sky"], "the names")
