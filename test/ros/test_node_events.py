"""The installed node on patrol."""

import json

import numpy as np
from visualization_msgs.msg import MarkerArray

from helpers.harness import wait_for
from helpers.patrols import RED, route, taught

BOX = route((30, RED))[:70]


def drive(node, frames):
    for frame in frames:
        node.stamp_ns += 100_000_000  # five frames a second
        node.answer(node.message(frame, "bgr8"))


def test_a_change_gives_an_event_a_mask_and_a_marker_until_it_is_accepted(rig, probe, tmp_path):
    taught().encoder.save(tmp_path / "model.npz")
    node = rig(model_path=tmp_path / "model.npz")
    markers = probe.subscribe(MarkerArray, f"{node.name}/map")
    drive(node, BOX)
    (event,) = (json.loads(each.data) for each in node.wait(lambda: node.heard["events"], "one"))
    assert (event["kind"], event["place_name"], event["pose_frame"]) == ("appeared", "hall", "map")
    mask = node.heard["change_mask"][30]
    assert mask.header == node.heard["labels"][30].header and mask.encoding == "mono8"
    pixels = np.reshape(mask.data, (mask.height, mask.width))
    assert pixels[30:40, 36:44].min() == 255 and not pixels[:20].any()

    def marked():
        drive(node, BOX[-1:])
        return markers and any(marker.ns == "events" for marker in markers[-1].markers)

    node.wait(marked, "the event's marker")
    assert node.call("accept").message.endswith(": 1")
    node.wait(lambda: not marked(), "the marker to go")
    node.stop()

    node = rig(model_path=tmp_path / "model.npz", learn=False)
    drive(node, BOX)
    assert not node.heard["events"] and "frozen" in node.call("accept").message
    drive(node, route()[:34])
    node.stop()  # with the change still in view
    last = wait_for(lambda: node.heard["events"], "the last event")[0]
    assert json.loads(last.data)["kind"] == "gone"
