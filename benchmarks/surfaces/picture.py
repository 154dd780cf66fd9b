"""Draw the README's picture: frames, the surfaces that the defaults find, and crops of some.

It uses only pictures that may be passed on: the Gazebo clip, and scikit-learn's photograph of a
temple by danielbuechele (flickr.com/photos/danielbuechele, CC BY 2.0). With --data it uses CamVid
and the kitchen video instead, whose licences are narrower.
"""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image
from sklearn.datasets import load_sample_image

from benchmarks.common import read_frames, read_video
from benchmarks.surfaces.scores import encoded
from xtree_ros import ConceptEncoder
from xtree_ros.share import share_folder
from xtree_ros.vision import views
from xtree_ros.vision.drawing import canvas
from xtree_ros.vision.drawing.regions import find_regions
from xtree_ros.vision.layers.concepts import Concepts
from xtree_ros.vision.layers.surfaces.crops import Crops

PANEL = (392, 294)  # pixels
SURFACES = 5  # of which crops are shown
CROPS = 6  # of each
WELL_SHOWN = 0.4  # of a surface's greatest share of a frame, from which a frame gives a crop
PITCH = 58  # pixels from one crop to the next
GAP = 4  # pixels between two crops
PAN_FRAMES = 200
PAN_SIZES = (0.7, 1.0)  # the least and the most of the photograph's height that a frame shows


class Video(NamedTuple):
    """Frames to learn from, and the one to show."""

    title: str
    credit: str
    frames: list[np.ndarray]
    shown: np.ndarray


def panned(photograph: np.ndarray) -> Iterator[np.ndarray]:
    """Yield what a camera would see as it pans and zooms over a photograph."""
    rng = np.random.default_rng(0)
    for size in rng.uniform(*PAN_SIZES, PAN_FRAMES):
        height = int(size * len(photograph))
        width = height * 4 // 3
        top, left = rng.integers(np.subtract(photograph.shape[:2], (height, width)) + 1)
        yield cv2.resize(photograph[top : top + height, left : left + width], (640, 480))


def free_videos() -> list[Video]:
    temple = cv2.cvtColor(load_sample_image("china.jpg"), cv2.COLOR_RGB2BGR)
    clip = cv2.VideoCapture(str(share_folder() / "sim" / "clip.mp4"))
    house = [clip.read()[1] for _ in range(int(clip.get(cv2.CAP_PROP_FRAME_COUNT)))]
    return [
        Video("A photograph", "danielbuechele, CC BY 2.0", [*panned(temple)], temple[:, 40:609]),
        Video("A robot in Gazebo", "", house, house[60]),
    ]


def research_videos(data: Path) -> list[Video]:
    street, kitchen = read_frames(data / "surfaces/camvid/learn/frames"), read_video(data)
    return [
        Video("A car's camera", "CamVid, Brostow et al. 2009", street, street[150]),
        Video("A handheld camera", "7-Scenes, Microsoft Research", kitchen, kitchen[150]),
    ]


def crops_of(surface: int, seen: list[Concepts]) -> Iterator[np.ndarray]:
    """Yield crops of a surface, from frames that show much of it and are spread over the video."""
    shares = np.array([concepts.surface_vector[surface] for concepts in seen])
    showing = np.flatnonzero(shares >= WELL_SHOWN * shares.max())
    for number in showing[np.linspace(0, len(showing) - 1, CROPS).astype(int)]:
        concepts = seen[number]
        crops = Crops(len(concepts.surface_vector))
        crops.offer(np.asarray(concepts.bgr), concepts.cells, concepts.labeller)
        yield crops.picture(surface, concepts.labeller)


def crop_table(shown: Concepts, seen: list[Concepts]) -> np.ndarray:
    """Draw a row of crops for each of a frame's largest regions, behind its colour and its id."""
    colours: dict[str, list[int]] = {}
    for region in find_regions(shown):
        colours.setdefault(region.name, region.colour[::-1].tolist())
    picture, side = canvas.blank(*PANEL), PITCH - GAP
    for line, name in enumerate(list(colours)[:SURFACES]):
        tag = canvas.blank(PANEL[0] - CROPS * PITCH, side, colours[name])
        middle = tag.shape[1] // 2, side // 2 + 6
        canvas.write(tag, name, middle, scale=0.55, colour=canvas.BACKGROUND, align=0.5)
        parts = [tag]
        for crop in crops_of(int(name), seen):
            parts += [canvas.blank(GAP, side), canvas.fitted(crop, (side, side))]
        picture[line * PITCH : line * PITCH + side] = np.hstack(parts)
    return picture


def panels(video: Video) -> list[np.ndarray]:
    """Show a video once to an encoder with the defaults, and draw what it makes of one frame."""
    encoder = ConceptEncoder()
    for frame in video.frames:
        encoder.process(frame)
    concepts = encoder.process(video.shown, learn=False)
    crops = crop_table(concepts, encoded(encoder, video.frames))
    return [
        canvas.panel(views.camera_frame(concepts, PANEL), PANEL, video.title, video.credit),
        canvas.panel(
            views.surfaces(concepts, PANEL), PANEL, "Its surfaces", "learned with no labels"
        ),
        canvas.panel(crops, PANEL, "Five of them", "crops from other views"),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the PNG file to write")
    parser.add_argument("--data", type=Path, help="the benchmarks' data folder")
    args = parser.parse_args()
    videos = research_videos(args.data) if args.data else free_videos()
    picture = canvas.table([panel for video in videos for panel in panels(video)], columns=3)
    # Dithered to 256 colours, the file is less than half the size.
    rgb = Image.fromarray(picture[..., ::-1])
    palette = rgb.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=8)
    rgb.quantize(palette=palette).save(args.out, optimize=True)


if __name__ == "__main__":
    main()
