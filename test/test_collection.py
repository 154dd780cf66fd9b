"""`colcon test` on a ROS install finds the tests, whatever is missing there."""

import ast
import os
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parent


def test_no_test_file_skips_while_it_is_imported():
    def skips(statement):
        named = (getattr(node, "attr", "") for node in ast.walk(statement))
        is_definition = isinstance(statement, ast.FunctionDef | ast.ClassDef)
        return not is_definition and {"importorskip", "skip"} & set(named)

    files = TESTS.rglob("*.py")
    assert not [path.name for path in files if any(map(skips, ast.parse(path.read_text()).body))]


def test_the_projects_settings_keep_the_plugin_of_ros_from_ending_a_run(tmp_path):
    (tmp_path / "test_a.py").write_text("import pytest\npytest.importorskip('no_such_module')")
    (tmp_path / "test_b.py").write_text("def test_b():\n    pass")
    environment = {
        **os.environ,
        "PYTHONPATH": str(TESTS / "helpers" / "ros_plugin"),
        "PYTEST_ADDOPTS": "",
    }

    def passes():
        command = [sys.executable, "-m", "pytest", tmp_path]
        run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)
        return b"1 passed" in run.stdout

    assert not passes()
    (tmp_path / "pyproject.toml").write_text((TESTS.parent / "pyproject.toml").read_text())
    assert passes()
