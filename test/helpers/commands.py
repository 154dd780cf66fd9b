"""Runs `xtree` in the test's own process, and reads what it wrote."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from types import SimpleNamespace

import numpy as np

from xtree_ros.cli.main import main


def xtree(*words, status=0):
    """Run a command, check its status, and return what it printed."""
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        assert main([str(word) for word in words]) == status, err.getvalue()
    return SimpleNamespace(out=out.getvalue(), err=err.getvalue())


def summary(out):
    return json.loads((out / "summary.json").read_text())


def arrays(out):
    with np.load(out / "vectors.npz") as archive:
        return dict(archive)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
