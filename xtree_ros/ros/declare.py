"""How every node of this package describes and checks a parameter."""

from __future__ import annotations

from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.node import Node

from xtree_ros.vision.settings import Spec


def declare(
    node: Node, name: str, default: Any, spec: Spec, convert_from: type | None = None
) -> Any:
    """Declare a read-only parameter, and return its value or raise ValueError with the valid ones.

    A value of the type `convert_from` is converted first, as the 0 of `source:=0` is to text.
    """
    about = ParameterDescriptor(description=spec.help, read_only=True, dynamic_typing=True)
    value = node.declare_parameter(name, default, about).value
    return check(name, spec, spec.type(value) if type(value) is convert_from else value)


def check(name: str, spec: Spec, value: Any) -> Any:
    """Return the value as the spec's type. A text spec with no choices takes any text."""
    if spec.type is not str or spec.choices:
        return spec.check(name, value)
    if not isinstance(value, str):
        raise ValueError(f"{name} must be text, not {value!r}")
    return value


def describe(spec: Spec, *notes: str) -> ParameterDescriptor:
    """Describe a parameter and its range, for tools such as rqt_reconfigure."""
    choices = [f"One of {', '.join(spec.choices)}."] if spec.choices else []
    descriptor = ParameterDescriptor(
        description=spec.help,
        additional_constraints=" ".join([*choices, *notes]),
        dynamic_typing=spec.type is float,  # so that an integer is accepted
    )
    if spec.type is int:
        descriptor.integer_range = [IntegerRange(from_value=spec.low, to_value=spec.high)]
    elif spec.type is float:
        limits = FloatingPointRange(from_value=float(spec.low), to_value=float(spec.high))
        descriptor.floating_point_range = [limits]
    return descriptor
