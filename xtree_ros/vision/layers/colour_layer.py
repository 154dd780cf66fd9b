"""The colour layer: a small image of log-chroma, in front of a second X-tree."""

from __future__ import annotations

import cv2
import numpy as np

from xtree_ros.learners.xtree.tree import XTree
from xtree_ros.vision.layers import patches
from xtree_ros.vision.layers.code_layer import CodeLayer
from xtree_ros.vision.layers.pooling import Labels
from xtree_ros.vision.layers.vocabulary import Vocabulary
from xtree_ros.vision.settings import Settings

ROWS, COLUMNS = 30, 40  # of the image of log-chroma
SHADOW = 0.1  # of a channel's mean, added to it so that the noise of dark pixels is no colour
# From the logarithms of blue, green and red to red against blue, and green against purple.
OPPONENTS = np.array([[-1, 0, 1] / np.sqrt(2), [-1, 2, -1] / np.sqrt(6)], np.float32)
BINS = 8  # along each axis; a code is one pair of bins
GREY = 4  # the bin in the middle of which grey lies
STEP = 0.15  # of log-chroma from one bin to the next
POINTS = np.stack(np.divmod(np.arange(BINS**2), BINS), axis=1) + 0.5  # code -> the learner's row
PER_FRAME = 500  # pixels learned at a time
LIFETIME = 4 * PER_FRAME  # pixels for which a member of the X-tree counts
MAX_MEMBERS = 20  # so that a colour needs about 0.5% of the recent pixels to become a concept
MIN_SIZE = 2  # bins; boxes are cut down to a single one


def reduced(bgr: np.ndarray) -> np.ndarray:
    """Return a copy of a frame with sixteen pixels for each of `log_chroma`'s."""
    return cv2.resize(bgr, (4 * COLUMNS, 4 * ROWS))


def log_chroma(bgr: np.ndarray) -> np.ndarray | None:
    """Return a `reduced` frame's colours, or None if its three channels are the same.

    Exposure and white balance multiply each channel by a number, so dividing each channel by its
    own mean takes them off.
    """
    small = patches.halved(patches.halved(bgr))
    means = cv2.mean(small)[:3]
    if min(means) == max(means) and (small == small[..., :1]).all():
        return None
    balanced = cv2.transform(small.astype(np.float32), np.diag(1 / np.maximum(means, 1)))
    return cv2.transform(np.log(balanced + np.float32(SHADOW)), OPPONENTS)


class ColourLayer(CodeLayer):
    """Learns and labels the colours that `concepts.colour` counts."""

    learner: XTree
    _learn_every = 3  # colours change slowly, and each batch has a cost of its own

    def __init__(self, settings: Settings) -> None:
        tree = XTree(
            low=[0, 0],
            high=[BINS, BINS],
            lifetime=LIFETIME,
            max_members=MAX_MEMBERS,
            split_candidates=1,
            min_size=MIN_SIZE,
            seed=settings.seed,
        )
        super().__init__(settings, settings.max_colours, tree, PER_FRAME)

    def label(self, chroma: np.ndarray | None, learn: bool) -> Labels:
        """Give each pixel its nearest concept, after learning from the pixels if asked to."""
        if chroma is None or not self.size:
            if learn and self.frames_learned:  # a camera that has turned grey must settle too
                self._settling.count_frame()
            return Labels.none(self.size)
        bins = (chroma.reshape(-1, 2) / STEP + (GREY + 0.5)).clip(0, BINS - 1).astype(np.intp)
        return self._label(bins[:, 0] * BINS + bins[:, 1], (chroma.shape[:2],), learn)

    def prototypes(self) -> np.ndarray:
        """Return each concept's log-chroma."""
        return (self.learner.prototypes() - (GREY + 0.5)) * STEP

    def _new_vocabulary(self) -> Vocabulary:
        return ColourVocabulary(self.learner)


class ColourVocabulary(Vocabulary):
    """Gives a colour that lies in no box to the nearest box, as two axes make for many ties."""

    learner: XTree

    def __init__(self, learner: XTree) -> None:
        super().__init__(learner, len(POINTS))
        self._forget()

    def misfit(self, codes: np.ndarray) -> float:
        self._catch_up()
        return float(self._distances.take(codes).sum()) / (BINS * len(codes))

    def _rows(self, codes: np.ndarray) -> np.ndarray:
        return POINTS.take(codes, axis=0)

    def _forget(self) -> None:
        """Fill the whole table afresh, as it is small."""
        rows = POINTS[:, None]
        apart = np.linalg.norm(rows - rows.clip(*self.learner.concept_bounds()), axis=2)
        self._labels[:] = apart.argmin(axis=1) if self.learner.n_concepts else -1
        self._distances = apart.min(axis=1, initial=BINS)
