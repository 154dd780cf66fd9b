"""Benchmarks. `python -m benchmarks --help`, in the repository's root, lists them.

Every library is held to one thread, before any of them loads.
"""

import os

for _name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
    os.environ[_name] = "1"
