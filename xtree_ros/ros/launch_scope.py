"""Keeps a launch file's arguments apart from those of the file that includes it.

launch has one table of arguments for all files. It does not tell an included file which entries
were passed to it and which were left by another, so this module asks the action that includes it.
launch offers no way to reach that action but the call stack. Where the action is not found there,
every argument is inherited, as launch itself would have it.
"""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from typing import TypeVar

from launch.action import Action
from launch.actions import (
    DeclareLaunchArgument,
    GroupAction,
    IncludeLaunchDescription,
    LogInfo,
    OpaqueFunction,
)
from launch.launch_context import LaunchContext
from launch.launch_description import LaunchDescription
from launch.utilities import normalize_to_list_of_substitutions, perform_substitutions

from xtree_ros.ros.launch_checks import BUILT_IN_ARGUMENTS

# Nav2's launch files have arguments of these names too, whose values are not meant for this node.
NOT_INHERITED = "params_file", "autostart", "use_rviz", "rviz_config_file", "headless"
INSIDE = "xtree_ros_scope"  # is set while one of this package's files includes another
Found = TypeVar("Found")


def scoped_description(
    arguments: Mapping[str, tuple[str, str]], actions: Sequence[Action]
) -> LaunchDescription:
    """Declare arguments from their defaults and descriptions, and leave none of them behind."""
    loading = _in_callers(LaunchContext)  # the arguments that are passed have not been set yet
    before = dict(loading.launch_configurations) if loading else {}

    def restore(context: LaunchContext) -> None:
        for name in _passed(context) or ():
            if name in before:
                context.launch_configurations[name] = before[name]
            elif not name.startswith(BUILT_IN_ARGUMENTS):
                context.launch_configurations.pop(name, None)

    declared = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in arguments.items()
    ]
    group = GroupAction([OpaqueFunction(function=_drop_inherited), *declared, *actions])
    return LaunchDescription([group, OpaqueFunction(function=restore)])


def _drop_inherited(context: LaunchContext) -> list[Action]:
    values = context.launch_configurations
    if INSIDE in values:
        return []
    values[INSIDE] = "true"
    if (passed := _passed(context)) is None:
        return []
    left = [name for name in NOT_INHERITED if name in values and name not in passed]
    for name in left:
        del values[name]
    note = f"xtree_ros does not use the including file's {', '.join(left)}, unless it is passed"
    return [LogInfo(msg=note)] if left else []


def _passed(context: LaunchContext) -> set[str] | None:
    """Return the names of the arguments that the including action passes, if there is one."""
    if (include := _in_callers(IncludeLaunchDescription)) is None:
        return None
    names = (name for name, _ in include.launch_arguments)
    return {perform_substitutions(context, normalize_to_list_of_substitutions(n)) for n in names}


def _in_callers(kind: type[Found]) -> Found | None:
    """Return the object of this type that the nearest caller holds."""
    held = (value for caller in inspect.stack(0) for value in caller.frame.f_locals.values())
    return next((value for value in held if isinstance(value, kind)), None)
