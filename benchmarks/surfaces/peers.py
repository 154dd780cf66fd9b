"""Other descriptions of a frame's cells. Each function here returns a way from a frame to rows."""

from __future__ import annotations

import cv2
import numpy as np

from benchmarks.state_peers import IMAGENET_DEVIATION, IMAGENET_MEAN, Describe
from benchmarks.surfaces.scores import COLUMNS, ROWS

HEIGHTS = np.repeat(np.linspace(0, 1, ROWS, dtype=np.float32), COLUMNS)[:, None]
DINO_SIZE, DINO_PATCH = (280, 210), 14


def row_alone() -> Describe:
    return lambda frame: HEIGHTS


def colour_and_row() -> Describe:
    """The logarithms of brightness and chroma against the frame's mean, and the row."""

    def describe(frame: np.ndarray) -> np.ndarray:
        bgr = cv2.resize(frame, (COLUMNS, ROWS), interpolation=cv2.INTER_AREA).reshape(-1, 3)
        logs = np.log(bgr / bgr.mean(axis=0) + 0.1)
        brightness = logs.mean(axis=1, keepdims=True)
        return np.hstack([brightness, 8 * (logs - brightness), 4 * HEIGHTS]).astype(np.float32)

    return describe


def dino() -> Describe:
    """DINOv2-small's 20x15 patch tokens, interpolated to the cells."""
    import torch  # the `networks` extra
    from transformers import AutoModel

    torch.set_num_threads(1)
    network = AutoModel.from_pretrained("facebook/dinov2-small").eval()
    columns, rows = (side // DINO_PATCH for side in DINO_SIZE)

    @torch.inference_mode()
    def describe(frame: np.ndarray) -> np.ndarray:
        rgb = cv2.resize(frame, DINO_SIZE, interpolation=cv2.INTER_AREA)[..., ::-1] / 255
        batch = torch.from_numpy((rgb - IMAGENET_MEAN) / IMAGENET_DEVIATION).float()
        tokens = network(batch.permute(2, 0, 1)[None]).last_hidden_state[0, 1:]
        image = tokens.T.reshape(1, -1, rows, columns)
        cells = torch.nn.functional.interpolate(image, (ROWS, COLUMNS), mode="bilinear")
        return cells.flatten(2)[0].T.numpy()

    return describe


PEERS = {"The row alone": row_alone, "Colour and row": colour_and_row, "DINOv2-small": dino}
