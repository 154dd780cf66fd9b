"""What the installed node publishes, checked over DDS."""

import json
import math
import signal
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import pytest
from std_msgs.msg import String

from xtree_ros import ConceptEncoder
from xtree_ros.ros.messages import to_stamp
from xtree_ros.sources.poses.messages import to_nanoseconds

from helpers.node_rig import LATCHED, PERIOD_NS
from helpers.scenes import walk


def test_every_output_equals_the_librarys(rig):
    node, encoder = rig(), ConceptEncoder()
    for grey in walk(30):
        frame = cv2.applyColorMap(grey, cv2.COLORMAP_JET)
        vector = node.answer(node.message(frame[..., ::-1], "rgb8"))
        concepts, place = encoder.step(frame, node.stamp_ns)
        similarity, grid, labels, novelty = (
            node.heard[name][-1] for name in ("similarity", "concept_grid", "labels", "novelty")
        )
        np.testing.assert_array_equal(node.heard["colours"][-1].data, concepts.colour)
        assert node.heard["scene"][-1].data == concepts.scene
        np.testing.assert_allclose(node.heard["change"][-1].data, place.change, atol=1e-5)
        np.testing.assert_array_equal(vector, concepts.vector)
        np.testing.assert_allclose(similarity.data, concepts.similarity, atol=1e-6)
        np.testing.assert_allclose(novelty.data, place.novelty, atol=1e-5)
        assert (grid.encoding, grid.width, grid.header) == ("32FC1", len(vector), labels.header)
        np.testing.assert_array_equal(np.frombuffer(grid.data, "<f4"), concepts.grid.ravel())
        assert (labels.encoding, (labels.height, labels.width)) == ("mono16", concepts.labels.shape)
        np.testing.assert_array_equal(np.frombuffer(labels.data, "<i2"), concepts.labels.ravel())
    assert encoder.n_concepts > 10 and concepts.colour.any()
    assert math.isnan(node.heard["novelty"][0].data)
    node.status(lambda status: status["frames"] == "30")
    status = next(status for status in node.statuses() if status["frames"] == "30")
    assert (status["level"], status["skipped_frames"], status["bad_frames"]) == (0, "0", "0")
    assert int(status["concepts"]) == encoder.n_concepts
    assert int(status["max_concepts"]) == len(vector)
    assert int(status["keyframes"]) == len(encoder.places)
    assert all(float(status[key]) > 0 for key in ("frame_rate_hz", "frame_age_ms", "processing_ms"))


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_the_model_and_the_next_start_resumes(rig, ros_home, how):
    frames, encoder = walk(20), ConceptEncoder()
    expected = [encoder.process(frame).vector for frame in frames]
    first = rig()
    first.feed(frames[:10])
    first.stop(how)
    assert (ros_home / f"xtree_ros{first.namespace}/xtree.npz").is_file()
    second = rig(namespace=first.namespace)
    np.testing.assert_array_equal(second.feed(frames[10:]), expected[10:])


def test_a_second_lap_is_joined_to_the_first(rig):
    node, frames = rig(max_surfaces=0), walk(150)
    began = node.stamp_ns + PERIOD_NS
    node.feed(frames + frames[:60])
    places = [p for p in node.heard["place"] if json.loads(p.source)["frame"] >= 150]
    assert len(places) > 20
    for place in places:
        joined = json.loads(place.source)
        assert to_nanoseconds(place.header.stamp) == began + joined["frame"] * PERIOD_NS
        assert to_nanoseconds(place.time_ref) == began + joined["match"] * PERIOD_NS
        assert 0 < joined["score"] <= 1
    errors = [(j := json.loads(p.source))["frame"] - 150 - j["match"] for p in places]
    assert np.median(np.abs(errors)) <= 3
    assert node.heard["novelty"][-1].data < 0.5


def test_frames_with_no_stamp_are_remembered_by_their_arrival(rig, probe, tmp_path):
    node = rig(model_path=tmp_path / "model.npz", recent_seconds=0.05)
    began = probe.node.get_clock().now().nanoseconds
    for frame in walk(60) * 2:
        message = node.message(frame)
        message.header.stamp = to_stamp(0)
        node.answer(message)
    place = node.wait(lambda: node.heard["place"], "a revisit")[-1]
    assert began < to_nanoseconds(place.time_ref) < probe.node.get_clock().now().nanoseconds


@pytest.mark.parametrize("learner", ["xtree", "scent"])
def test_each_vector_names_the_edition_of_its_meaning(rig, probe, learner):
    node, encoder = rig(learner=learner), ConceptEncoder(learner=learner)
    expected = []
    for frame in walk(20):
        np.testing.assert_array_equal(node.answer(frame), encoder.process(frame).vector)
        expected.append(encoder.patches.serials().tolist())
    assert node.call("reset").success
    node.answer(frame)
    numbers = [int(m.layout.dim[0].label.partition("@")[2]) for m in node.heard["concepts"]]
    node.wait(lambda: node.editions()[-1]["edition"] == numbers[-1], "the last edition")
    editions = {edition["edition"]: edition for edition in node.editions()}
    *before, after = (editions[number] for number in numbers)
    assert [edition["serials"] for edition in before] == expected
    assert any(expected[-1])
    assert len({edition["identity"] for edition in before} - {after["identity"]}) == 1
    assert before[0]["identity"] != after["identity"]
    late = probe.subscribe(String, f"{node.name}/vocabulary", LATCHED)
    node.wait(lambda: late and json.loads(late[-1].data) == after, "the latched edition")


def test_the_vocabulary_says_when_it_has_settled_and_what_colours_and_scenes_mean(rig):
    node, encoder = rig(settle_frames=20), ConceptEncoder(settle_frames=20)
    assert node.editions()[0]["settled"] is False
    for grey in walk(200, step=0.1):
        frame = cv2.applyColorMap(grey, cv2.COLORMAP_JET)
        node.answer(node.message(frame, "bgr8"))
        encoder.process(frame)
        if encoder.settled and len(encoder.scenes):
            break
    expected = {
        "settled": True,
        "serials": encoder.patches.serials().tolist(),
        "colour_serials": encoder.colours.serials().tolist(),
        "scene_serials": encoder.scenes.serials().tolist(),
    }
    assert any(expected["colour_serials"]) and any(expected["scene_serials"])
    node.wait(lambda: expected.items() <= node.editions()[-1].items(), "the vocabulary")
    editions = node.editions()
    label = node.heard["colours"][-1].layout.dim[0].label
    assert label == f"colour@{editions[-1]['colour_edition']}"
    for before, after in pairwise(editions):
        assert after["edition"] - before["edition"] == (after["serials"] != before["serials"])
    node.status(
        lambda status: (status["settled"], status["scenes"]) == ("true", str(len(encoder.scenes)))
    )


def test_no_worker_threads_are_started(rig, monkeypatch):
    def threads():
        node = rig(width=0)
        node.feed(walk(2, size=(720, 1280)))
        return len(list(Path(f"/proc/{node.process.pid}/task").iterdir()))

    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        monkeypatch.delenv(name, raising=False)
    by_default = threads()
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        monkeypatch.setenv(name, "1")
    assert by_default == threads()
