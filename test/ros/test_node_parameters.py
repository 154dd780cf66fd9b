"""The installed node's parameters."""

from dataclasses import asdict

import pytest

from xtree_ros import ConceptEncoder
from xtree_ros.ros.parameters import ALL
from xtree_ros.share import share_folder
from xtree_ros.vision.settings import SPECS, Settings

from helpers.node_rig import refusal
from helpers.scenes import walk

SHIPPED = ("--params-file", str(share_folder() / "config" / "xtree.yaml"))


def test_parameters_are_described_and_show_the_preset_despite_the_shipped_file(rig):
    node = rig(*SHIPPED, preset="paper", max_concepts=50.0, recent_seconds=2, autosave_period=50)
    expected = asdict(Settings.resolve("paper", max_concepts=50, recent_seconds=2.0))
    assert repr(node.get(*SPECS)) == repr(expected)
    assert len(node.answer(walk(1)[0])) == 50
    descriptors = node.call("describe_parameters", names=list(ALL)).descriptors
    for spec, descriptor in zip(ALL.values(), descriptors, strict=True):
        ranges = [*descriptor.integer_range, *descriptor.floating_point_range]
        assert descriptor.description == spec.help
        limits = [(spec.low, spec.high)] if spec.type in (int, float) else []
        assert [(each.from_value, each.to_value) for each in ranges] == limits
    assert "unknown parameter" not in node.process.log


def test_settings_left_out_come_from_the_saved_model(rig, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    encoder = ConceptEncoder(preset="paper", max_concepts=24, seed=7)
    encoder.save(tmp_path / "my models" / "first floor.npz")
    node = rig(*SHIPPED, model_path="~/my models/first floor.npz", seed=7, history=3)
    assert node.get(*SPECS) == asdict(encoder.settings) | {"history": 3}
    assert node.editions()[0]["identity"] == encoder.identity
    assert node.call("reset").success
    assert len(node.answer(walk(1)[0])) == 24


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"max_concepts": 0}, "max_concepts must be a whole number from 1 to"),
        ({"lifetime": 5}, "more than half of max_members"),
        ({"preset": "robbot"}, "one of robot, paper"),
        ({"learn": "nope"}, "learn must be true or false"),
        ({"lern": False}, "did you mean 'learn'? The valid names are"),
        ({"model_path": "/"}, "is not a file"),
        ({"qos_overrides./image.subscription.reliability": "sure"}, "best_effort"),
    ],
)
def test_a_bad_parameter_stops_the_node_with_the_valid_ones(start, given, said):
    assert said in refusal(start("xtree_node", **given))


def test_a_broken_parameter_file_is_named(start, tmp_path):
    path = tmp_path / "robot.yaml"
    path.write_text("/**:\n  max_concepts: 5\n")
    assert str(path) in refusal(start("xtree_node", "--params-file", str(path)))


def test_another_nodes_parameter_only_gets_a_warning(rig):
    node = rig(wheel_radius=0.1)
    node.process.wait_for_log("ignoring unknown parameter 'wheel_radius'")
    assert "max_concepts" in node.process.log


def test_a_change_that_cannot_take_effect_is_rejected_with_the_reason(rig):
    node = rig()
    before = node.get(*ALL)
    for name, value, said in [
        ("width", 70, "it is part of the model"),
        ("model_path", "/tmp/other.npz", "Restart"),
        ("autosave_period", -1, "from 0.0 to"),
        ("autosave_period", "often", "must be a number"),
        ("autosave_period", None, "must be a number"),
    ]:
        result = node.set(name, value)
        assert not result.successful and said in result.reason
    assert node.get(*ALL) == before
    assert node.set("max_concepts", before["max_concepts"]).successful  # as `ros2 param load` does
    assert node.set("autosave_period", 50).successful
    assert node.get("autosave_period") == {"autosave_period": 50}
