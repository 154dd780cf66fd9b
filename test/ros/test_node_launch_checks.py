"""The launch files' checks, which need rclpy but not launch."""

import pytest

from xtree_ros.ros import launch_checks as checks
from xtree_ros.ros.parameters import ALL


def parameter(name, text):
    return checks.parameter(name, ALL[name], text)


def test_arguments_get_their_parameters_types():
    texts = {"learn": "False", "max_concepts": "64", "min_score": "1", "model_path": "007"}
    values = [parameter(name, text) for name, text in texts.items()]
    assert values == [False, 64, 1.0, "007"]
    assert list(map(type, values)) == [bool, int, float, str]


@pytest.mark.parametrize(
    ("check", "arguments", "cause"),
    [
        (checks.flag, ("use_rviz", "yes"), "use_rviz must be true or false"),
        (parameter, ("max_concepts", "abc"), "max_concepts must be a whole number"),
        (parameter, ("min_score", "nan"), "min_score must be a number"),
        (checks.existing_file, ("params_file", "nope.yaml"), "nope.yaml is not a file"),
        (checks.check_spelling, (["use_rvis:=true"], ["use_rviz"]), "did you mean 'use_rviz'"),
        (checks.check_spelling, (["max_keyframes:=9"], ["use_rviz"]), "set it in params_file"),
        (checks.check_names, ("my robot", {}), "namespace is not a valid name"),
        (checks.check_names, ("", {"image_topic": "cam-1/image"}), "image_topic is not a valid"),
        (checks.check_log_level, ("loud",), "log_level must be"),
        (checks.check_parameters, ({"lifetime": 5},), "more than half of max_members"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(check, arguments, cause):
    with pytest.raises((ValueError, OSError), match=cause):
        check(*arguments)


def test_a_parameter_file_gives_a_node_only_its_own_sections(tmp_path):
    file = tmp_path / "params.yaml"
    file.write_text(
        "/**: {ros__parameters: {min_change: 1e1}}\n"
        "front: {xtree: {ros__parameters: {learn: false}}}\n"
        "/*/xtree: {ros__parameters: {seed: 3}}\n"
        "/rear/xtree: {ros__parameters: {max_concepts: many}}\n"
    )
    front = checks.file_parameters(file, "/front/xtree")
    assert set(front) == {"min_change", "learn", "seed"}
    checks.check_parameters(front)
    with pytest.raises(ValueError, match="max_concepts"):
        checks.check_parameters(checks.file_parameters(file, "/rear/xtree"))


@pytest.mark.parametrize("text", ["learn: false", "/**:\n\tros__parameters: {a: 1}"])
def test_a_file_that_ros_cannot_read_is_refused(text, tmp_path):
    (tmp_path / "params.yaml").write_text(text)
    with pytest.raises(ValueError, match="is not a ROS parameter file"):
        checks.file_parameters(tmp_path / "params.yaml", "/xtree")
