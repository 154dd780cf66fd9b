"""Behaves as the pytest plugin `launch_testing` does, which every ROS install has.

It imports each test file before pytest does, so a skip at the top of one ends the whole run.
"""

import runpy


def pytest_pycollect_makemodule(parent):
    for path in parent.config.rootpath.rglob("test_*.py"):
        runpy.run_path(str(path))
