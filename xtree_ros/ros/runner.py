"""The life of a node's process: start, spin, and a clean end."""

from __future__ import annotations

import ctypes
import gc
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import rclpy
from rclpy.exceptions import ParameterException
from rclpy.executors import Executor, ExternalShutdownException
from rclpy.signals import SignalHandlerOptions

from xtree_ros.ros.executor import CatchUpExecutor

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# The numbers of two of mallopt's options, from glibc's malloc.h.
M_TRIM_THRESHOLD = -1
M_MMAP_THRESHOLD = -3
LARGEST_REUSED_BLOCK = 32 * 2**20  # bytes: the most that glibc allows, which holds a 4K frame
MOST_KEPT_FREE = 128 * 2**20  # bytes: several copies of such a frame


def run(make_node: Callable[[], Any]) -> None:
    """Spin a node until SIGINT, SIGTERM or SIGHUP, or until a callback raises SystemExit.

    A signal never interrupts a callback, so a model is never left half updated. The node's `finish`
    method then runs, and can still publish. (`destroy_node` would not do: Kilted calls it on nodes
    that failed half way through starting.) A node that cannot start ends the process with status 1
    and one line that says why.
    """
    reuse_freed_memory()
    stopped: list[int] = []
    for number in STOP_SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as by nohup
            signal.signal(number, lambda number, _: stopped.append(number))
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        node = make_node()
    except (ValueError, OSError, RuntimeError, ParameterException) as error:
        rclpy.try_shutdown()
        sys.exit(f"error: {error}")
    try:
        executor = CatchUpExecutor()
        executor.add_node(node)
        _wake_on_signal(executor)
        gc.freeze()  # or a full collection walks every imported module, for some 10 ms
        with suppress(ExternalShutdownException):
            while rclpy.ok() and not stopped:
                executor.spin_once()
    finally:
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        try:
            node.finish()
        finally:
            node.destroy_node()
            rclpy.try_shutdown()


def reuse_freed_memory() -> None:
    """Keep freed frame-sized blocks in the process, for the next frame.

    rclpy copies an image three times, and glibc hands each copy back to the kernel. Faulting
    those pages in again is half the cost of receiving 640x480, and three quarters of 1920x1080.
    """
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(M_MMAP_THRESHOLD, LARGEST_REUSED_BLOCK)
        mallopt(M_TRIM_THRESHOLD, MOST_KEPT_FREE)


def release_freed_memory() -> None:
    """Hand back what `reuse_freed_memory` would keep, after a large job that does not recur."""
    if malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        malloc_trim(0)


def _wake_on_signal(executor: Executor) -> None:
    """Python's signal handlers cannot run while the executor waits in C, so end that wait."""
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer)

    def wake() -> None:
        os.read(reader, 1)
        executor.create_task(lambda: None)

    threading.Thread(target=wake, daemon=True).start()
