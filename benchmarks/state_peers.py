"""Other ways from a BGR frame to a row of numbers. Each function here returns such a way."""

from __future__ import annotations

from collections.abc import Callable

import cv2
import numpy as np
from skimage.feature import hog

Describe = Callable[[np.ndarray], np.ndarray]
IMAGENET_MEAN, IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def _grey(frame: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return cv2.resize(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), size, interpolation=cv2.INTER_AREA)


def thumbnail() -> Describe:
    def describe(frame: np.ndarray) -> np.ndarray:
        pixels = _grey(frame, (32, 24)).ravel().astype(np.float32)
        return (pixels - pixels.mean()) / (pixels.std() + 1e-6)

    return describe


def colour_histogram() -> Describe:
    def describe(frame: np.ndarray) -> np.ndarray:
        counts = cv2.calcHist([frame], [0, 1, 2], None, [8] * 3, [0, 256] * 3).ravel()
        return np.sqrt(counts / counts.sum())

    return describe


def gradients() -> Describe:
    return lambda frame: hog(
        _grey(frame, (80, 60)), pixels_per_cell=(10, 10), cells_per_block=(2, 2)
    )


def resnet() -> Describe:
    """The last feature map of a ResNet-18 trained on ImageNet, 4x5 cells at 160x120."""
    import torch  # the `networks` extra
    from transformers import ResNetModel

    torch.set_num_threads(1)
    network = ResNetModel.from_pretrained("microsoft/resnet-18").eval()

    @torch.inference_mode()
    def describe(frame: np.ndarray) -> np.ndarray:
        rgb = ((frame[..., ::-1] / 255 - IMAGENET_MEAN) / IMAGENET_DEVIATION).astype(np.float32)
        batch = torch.from_numpy(rgb).permute(2, 0, 1)[None]
        return network(batch).last_hidden_state.numpy().ravel()

    return describe


PEERS = {
    "thumbnail": thumbnail,
    "colour-histogram": colour_histogram,
    "hog": gradients,
    "resnet-18": resnet,
}
