"""The real xtree_node as a process, with a camera and a listener around it."""

import json
import os
import signal
import subprocess
from contextlib import contextmanager

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.srv import DescribeParameters, GetParameters, SetParameters
from rclpy.parameter import Parameter, parameter_value_to_python
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Image
from std_msgs.msg import Header, String
from std_srvs.srv import Trigger

from xtree_ros.ros.messages import image_message, to_stamp
from xtree_ros.ros.outputs import TOPICS

from helpers.harness import wait_for

BEST_EFFORT = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=1000, durability=DurabilityPolicy.TRANSIENT_LOCAL)
PERIOD_NS = 100_000_000
NOT_ON_EVERY_FRAME = ("place", "pose", "place_name", "scan", "events")
SERVICES = {
    "change_state": ChangeState,
    "get_state": GetState,
    "describe_parameters": DescribeParameters,
    "get_parameters": GetParameters,
    "set_parameters": SetParameters,
    **dict.fromkeys(("save", "reset", "accept", "undo_teaching"), Trigger),
}


class Rig:
    """Each rig has its own namespace. `heard[name]` lists the messages of `~/name`."""

    def __init__(self, start, probe, *ros_args, namespace=None, camera=True, **options):
        self.probe = probe
        self.namespace = namespace or f"/n{os.urandom(4).hex()}"
        self.name = f"{self.namespace}/xtree"
        self.topic = f"{self.namespace}/image"
        self.stamp_ns = 1000 * 10**9
        # A server drops its response if it has not yet discovered the client. Readers are found
        # in order, so once the last subscription below has a message, the node knows them all.
        for service, kind in SERVICES.items():
            probe.client(kind, f"{self.name}/{service}")
        self.heard = {
            name: probe.subscribe(kind, f"{self.name}/{name}", wait=False)
            for name, kind in TOPICS.items()
        }
        self._reports = probe.subscribe(DiagnosticArray, "/diagnostics", wait=False)
        self._editions = probe.subscribe(String, f"{self.name}/vocabulary", LATCHED, wait=False)
        self.process = start("xtree_node", *ros_args, namespace=self.namespace, **options)
        if options.get("autostart", True):
            self.wait(lambda: self._editions, "the vocabulary")
        else:
            self.status()
        if camera:
            self.camera = probe.publisher(Image, self.topic)

    def wait(self, condition, what, every=0.001):
        def met():
            assert self.process.popen.poll() is None, "the node has ended"
            return condition()

        return wait_for(met, what, every=every)

    def next_stamp(self):
        return to_stamp(self.stamp_ns + PERIOD_NS)

    def header(self):
        self.stamp_ns += PERIOD_NS
        return Header(stamp=to_stamp(self.stamp_ns), frame_id="camera")

    def message(self, frame, encoding="mono8"):
        return image_message(frame, encoding, self.header())

    def answer(self, frame):
        """Send a grey frame or a message, and return its vector."""
        message = self.message(frame) if isinstance(frame, np.ndarray) else frame
        lists = [self.heard[name] for name in TOPICS if name not in NOT_ON_EVERY_FRAME]
        before = [len(heard) for heard in lists]
        self.camera.publish(message)
        self.wait(lambda: all(map(lambda h, n: len(h) > n, lists, before)), "an answer")
        assert self.heard["labels"][-1].header == message.header
        return np.array(self.heard["concepts"][-1].data)

    def feed(self, frames):
        return [self.answer(frame) for frame in frames]

    def stream_until_answered(self, frame):
        """Send a frame again and again, as a camera does while the node connects."""
        since = self.stamp_ns

        def answered():
            self.camera.publish(self.message(frame))
            labels = self.heard["labels"]
            return labels and labels[-1].header.stamp.sec * 10**9 > since

        wait_for(answered, "an answer", every=0.02)

    def editions(self):
        return [json.loads(message.data) for message in self._editions]

    def statuses(self):
        """Return the node's diagnostics so far, as dicts."""
        ours = [s for report in self._reports for s in report.status if s.name == self.name]
        return [
            {**{v.key: v.value for v in s.values}, "level": ord(s.level), "message": s.message}
            for s in ours
        ]

    def status(self, condition=lambda status: True):
        """Return the latest diagnostics, once they meet a condition."""
        return self.wait(lambda: [*filter(condition, self.statuses()[-1:])], "diagnostics", 0.02)[0]

    def call(self, service, **fields):
        """Call one of the node's services, and return its response."""
        return self.probe.call(SERVICES[service], f"{self.name}/{service}", **fields)

    def get(self, *names):
        found = self.call("get_parameters", names=names)
        return dict(zip(names, map(parameter_value_to_python, found.values), strict=True))

    def set(self, name, value):
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        return self.call("set_parameters", parameters=parameters).results[0]

    @contextmanager
    def paused(self):
        """Keep the node's process from running, as a busy computer may."""
        self.process.popen.send_signal(signal.SIGSTOP)
        try:
            os.waitpid(self.process.pid, os.WUNTRACED)
            yield
        finally:
            self.process.popen.send_signal(signal.SIGCONT)

    def limit_files(self, size="unlimited"):
        """Make a write fail once its file has this many bytes, as on a full disk."""
        subprocess.check_call(["prlimit", f"--pid={self.process.pid}", f"--fsize={size}:"])

    def stop(self, *how):
        assert self.process.stop(*how) == 0
        assert "Traceback" not in self.process.log


def refusal(process):
    """Return the one line with which a node refused to start."""
    assert process.wait() == 1
    assert "Traceback" not in process.log
    return process.log.partition("error: ")[2]
