"""Real processes and real DDS for the tests. Importing this needs no ROS."""

import fcntl
import os
import signal
import subprocess
import sysconfig
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

from xtree_ros.share import dds_profile_variable

DEADLINE = 60.0  # seconds; only a failing test waits this long
PROBE_PROFILE = Path(__file__).with_name("probe_fastdds.xml")
_held = []  # the locks of the domains that this process uses


def private_ros_environment():
    """Return variables for loopback only, and a domain that no other test run is using."""
    for domain in range(40, 100):
        path = Path(tempfile.gettempdir(), f"xtree-ros-test-{os.getuid()}-{domain}.lock")
        lock = path.open("w")
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            lock.close()
            continue
        _held.append(lock)
        return {
            "ROS_DOMAIN_ID": str(domain),
            "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
            "ROS_LOCALHOST_ONLY": "1",
            "ROS_STATIC_PEERS": "",
            "ROS_DISCOVERY_SERVER": "",
            "GZ_IP": "127.0.0.1",
        }
    raise RuntimeError("every test domain is in use")


def executable(name):
    """Find an installed executable: colcon's under `colcon test`, and otherwise pip's first."""
    prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
    colcon = [Path(prefix, "lib", "xtree_ros") for prefix in prefixes]
    pip = [Path(sysconfig.get_path("scripts"))]
    folders = colcon + pip if "COLCON" in os.environ else pip + colcon
    for folder in folders:
        if (folder / name).is_file():
            return str(folder / name)
    raise FileNotFoundError(f"{name} is not installed in any of {folders}")


def wait_for(condition, what="a condition", timeout=DEADLINE, every=0.01):
    """Return the first true result of `condition()`."""
    end = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < end, f"waited {timeout} s for {what}"
        time.sleep(every)
    return result


class Process:
    """A child process. `log` is its stdout and stderr so far, and a failed test prints it."""

    def __init__(self, command, **options):
        self.popen = subprocess.Popen(
            [str(part) for part in command],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            **options,
        )
        self.pid = self.popen.pid
        self.log = ""
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        with self.popen.stdout as lines:
            for line in lines:
                self.log += line

    def wait_for_log(self, text):
        wait_for(lambda: text in self.log or not self._reader.is_alive(), f"{text!r} in the log")
        assert text in self.log

    def wait(self, timeout=DEADLINE):
        """Return the exit status, once the process has ended by itself."""
        status = self.popen.wait(timeout)
        self._reader.join(timeout)
        return status

    def stop(self, how=signal.SIGINT):
        """Send a signal and return the exit status."""
        self.popen.send_signal(how)
        return self.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            self.stop(signal.SIGTERM)  # a killed process leaves DDS's shared memory behind
        finally:
            self.popen.kill()
            print(f"--- {' '.join(self.popen.args)}\n{self.log}")


class Probe:
    """A node that spins on its own thread, in its own context. `node` is the rclpy node."""

    def __init__(self):
        import rclpy
        from rclpy.executors import SingleThreadedExecutor

        self.context = rclpy.Context()
        self.context.init(args=[], initialize_logging=False)
        with patch.dict(os.environ, {dds_profile_variable(): str(PROBE_PROFILE)}):
            self.node = rclpy.create_node(
                "probe", context=self.context, enable_rosout=False, start_parameter_services=False
            )
        self._clients = {}
        self._executor = SingleThreadedExecutor(context=self.context)
        self._executor.add_node(self.node)
        self._spinning = True
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    def _spin(self):
        from rclpy.exceptions import InvalidHandle

        while self._spinning:
            with suppress(InvalidHandle):  # the test's thread has just destroyed a publisher
                self._executor.spin_once(timeout_sec=0.1)

    def subscribe(self, kind, topic, qos=1000, wait=True):
        """Return a list that fills with the topic's messages, once it has a publisher."""
        from rclpy.node import SubscriptionEventCallbacks

        messages = []
        quiet = SubscriptionEventCallbacks(use_default_callbacks=False)  # they slow every spin
        self.node.create_subscription(
            kind, topic, lambda message: messages.append(message), qos, event_callbacks=quiet
        )
        if wait:
            wait_for(lambda: self.node.count_publishers(topic), f"a publisher of {topic}")
        return messages

    def publisher(self, kind, topic, qos=10, wait=True):
        """Return a publisher, once it has a subscriber."""
        publisher = self.node.create_publisher(kind, topic, qos)
        if wait:
            wait_for(publisher.get_subscription_count, f"a subscriber of {topic}")
        return publisher

    def client(self, kind, service):
        """Return the one client of a service."""
        if service not in self._clients:
            self._clients[service] = self.node.create_client(kind, service)
        return self._clients[service]

    def call(self, kind, service, **fields):
        """Call a service and return its response."""
        client = self.client(kind, service)
        wait_for(client.service_is_ready, service)
        future = client.call_async(kind.Request(**fields))
        wait_for(future.done, f"an answer from {service}")
        return future.result()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._spinning = False
        self._executor.create_task(lambda: None)
        self._thread.join()
        self._executor.shutdown()
        self.node.destroy_node()
        self.context.try_shutdown()
