"""A camera in front of an encoder, for the tests of places."""

import cv2
import numpy as np

from xtree_ros import ConceptEncoder

from helpers.scenes import noisy


class Robot:
    """Shows frames to an encoder at a steady rate, with fresh noise. It learns no concepts."""

    def __init__(self, encoder=None, rate=5, **settings):
        self.encoder = encoder or ConceptEncoder(**{"recent_seconds": 2, **settings})
        self.places = self.encoder.places
        self.rng, self.stamp_ns, self.rate = np.random.default_rng(0), 10**18, rate

    def see(self, frames, gain=1.0, noise=2, remember=True, poses=None):
        places = []
        for i, frame in enumerate(frames):
            self.stamp_ns += round(1e9 / self.rate)
            frame, pose = noisy(gain * frame, noise, self.rng), poses and poses[i]
            places.append(self.encoder.step(frame, self.stamp_ns, pose, False, remember).place)
        return places

    def restarted(self):
        return Robot(ConceptEncoder.from_state(self.encoder.state()), self.rate)


def found(places, positions, within=2):
    """The share of frames that are revisits of the right part of the route."""
    pairs = zip(places, positions, strict=True)
    return np.mean([p.revisit and abs(p.match.frame - at) <= within for p, at in pairs])


def sent(places):
    return sum(place.revisit for place in places)


def novelty(places):
    return np.array([place.novelty for place in places])


def change(places):
    return np.array([place.change for place in places])


def from_aside(frame):
    """The view from a little nearer, higher and to the side, at night."""
    moved = cv2.warpAffine(frame, np.float32([[1.08, 0.05, 4], [0, 1.08, -10]]), (160, 120))
    return 120 * (moved / 255) ** 2.2 + 10
