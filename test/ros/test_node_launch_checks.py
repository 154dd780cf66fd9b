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
    ],
)
def test_a_mistake_is_refused_with_its_cause(check, arguments, cause):
    with pytest.raises((ValueError, OSError), match=cause):
        check(*arguments)
