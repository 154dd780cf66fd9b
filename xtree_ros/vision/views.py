"""Pictures for people, as BGR bytes."""

from __future__ import annotations

import math
from itertools import count

import cv2
import numpy as np

from xtree_ros.vision.drawing import canvas
from xtree_ros.vision.drawing.canvas import blank, fitted, fitted_size, panel, resized, table, write
from xtree_ros.vision.drawing.palette import LUMA, NOVEL, REVISIT, concept_colours
from xtree_ros.vision.encoder import ConceptEncoder
from xtree_ros.vision.layers.concepts import Concepts
from xtree_ros.vision.places.memory import Place

BOX = (480, 360)  # a view of a frame fits in this width and height, whatever the camera's
HALF_BOX = (360, 270)
RECONSTRUCTED = (320, 240)  # a larger frame is shrunk to fit this before it is reconstructed
EDGE = 40  # grey levels between neighbours that earn a tile its full tint
UNLIKE = (0.45, 0.8)  # differences that glow not at all, and fully; a true match has about 0.35
CELL = 36  # the least width of a concept in the gallery that leaves its id readable
FOOT = 14  # the room under it for its id and use


def concept_map(concepts: Concepts, box: tuple[int, int] = BOX) -> np.ndarray:
    """Draw the frame with each tile tinted by its concept's colour.

    An even tint would bury the frame in confetti, so it is strongest on edges, and where
    neighbouring tiles share a concept.
    """
    size, labels = fitted_size(concepts.frame, *box), concepts.labels
    if labels.shape[1] == concepts.image.shape[1] - 2:  # one for each pixel but the outermost
        labels = np.pad(labels, 1, mode="edge")
    labels = labels[:: -(-labels.shape[0] // size[1]), :: -(-labels.shape[1] // size[0])]
    rows, columns = labels.shape
    padded = np.pad(labels, 1, mode="edge")
    around = [padded[y : y + rows, x : x + columns] for y, x in np.ndindex(3, 3)]
    alike = (np.sum(np.equal(around, labels), axis=0, dtype=np.float32) - 1) / 8
    small = cv2.resize(concepts.image, (columns, rows))
    edge = cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((3, 3))).clip(0, EDGE) / EDGE
    weight = (0.1 + 0.4 * alike + edge * np.minimum(0.3 + 2 * alike, 0.7)) * (labels >= 0)

    colours = concept_colours(len(concepts.vector))
    hues = (colours - (colours @ LUMA)[:, None])[:, ::-1]  # the frame keeps its own brightness
    tiles = (hues.take(labels, axis=0) * weight[:, :, None]).astype(np.int16)
    tint = cv2.resize(tiles, size, interpolation=cv2.INTER_NEAREST)
    return cv2.addWeighted(fitted(concepts.frame, box), 0.7, tint, 1, 25, dtype=cv2.CV_8U)


def reconstruction(
    encoder: ConceptEncoder, concepts: Concepts, box: tuple[int, int] = BOX
) -> np.ndarray:
    """Draw the frame again from the concepts, with tiles that are large enough to see."""
    frame = concepts.frame
    width, height = fitted_size(frame, *RECONSTRUCTED)
    if width < frame.shape[1]:
        frame = resized(frame, (max(3, width), max(3, height)))
    return resized(encoder.reconstruct(frame), fitted_size(concepts.frame, *box))


def gallery(encoder: ConceptEncoder) -> np.ndarray:
    """Draw each concept's patch in a frame of its colour, with its id and a bar for its use."""
    cells = _cells(encoder)
    return panel(cells, (cells.shape[1], cells.shape[0]), *_gallery_caption(encoder))


def difference(concepts: Concepts, place: Place) -> np.ndarray:
    """Draw the frame, glowing where it differs from its best match, beside that match."""
    now = fitted(concepts.frame, HALF_BOX)
    cells = place.difference()
    if cells is not None:
        size = now.shape[1], now.shape[0]
        glow = cv2.resize(np.interp(cells, UNLIKE, (0, 0.65)).astype(np.float32), size)
        now = cv2.blendLinear(blank(*size, NOVEL[::-1]), now, glow, 1 - glow)
    novelty = "novelty unknown" if math.isnan(place.novelty) else f"novelty {place.novelty:.2f}"
    left = panel(now, HALF_BOX, f"Frame {place.frame}", novelty, NOVEL[::-1])
    if place.match is None:
        return table([left, panel(blank(1, 1), HALF_BOX, "Nothing to compare it with")], 2)
    earlier = fitted(place.match.image, HALF_BOX)
    kind, colour = ("Revisit", REVISIT[::-1]) if place.revisit else ("Nearest", canvas.FAINT)
    title = f"{kind}: frame {place.match.frame}"
    return table([left, panel(earlier, HALF_BOX, title, f"score {place.score:.2f}", colour)], 2)


def overview(encoder: ConceptEncoder, concepts: Concepts) -> np.ndarray:
    """Draw the frame, its concept map, its reconstruction and the concepts in one picture."""
    cells = _cells(encoder)
    box = (cells.shape[1], cells.shape[0])
    height, width = concepts.frame.shape
    seen = np.count_nonzero(concepts.vector)
    panels = [
        panel(fitted(concepts.frame, box), box, "Frame", f"{width} x {height}"),
        panel(concept_map(concepts, box), box, "Concept map", f"{seen} in view"),
        panel(reconstruction(encoder, concepts, box), box, "Reconstruction"),
        panel(cells, box, *_gallery_caption(encoder)),
    ]
    return table(panels, 2)


def _gallery_caption(encoder: ConceptEncoder) -> tuple[str, str]:
    title = f"{encoder.n_concepts} of {len(encoder.usage)} concepts"
    return title, f"bars: use, up to {encoder.usage.max():.1%}" if encoder.usage.any() else ""


def _cells(encoder: ConceptEncoder) -> np.ndarray:
    """Lay the concepts out by id, in a picture that outgrows the box rather than be unreadable."""
    serials = encoder.learner.serials()
    for columns in count(6):
        width = max(BOX[0], columns * CELL)
        height, pitch = width * BOX[1] // BOX[0], width // columns
        if columns * (height // (pitch + FOOT)) >= len(serials):
            break
    picture = blank(width, height)
    if not serials.any():
        write(picture, "None yet", (width // 2, height // 2), 0.7, canvas.FAINT, align=0.5)
        return picture

    side = pitch - 6
    inside = side - 2 * (side // 20 + 1)
    border = (side - inside) // 2
    third = np.arange(inside) * 3 // inside
    patches = np.rint(255 * encoder.prototypes()).astype(np.uint8)[:, third][:, :, third]
    patches = cv2.cvtColor(patches.reshape(-1, inside), cv2.COLOR_GRAY2BGR)
    colours = concept_colours(len(serials))[:, ::-1].tolist()
    # By the square root, or one common concept would leave all the other bars empty.
    bars = np.sqrt(encoder.usage / max(encoder.usage.max(), 1e-9)) * (side - 1)
    for concept in np.flatnonzero(serials).tolist():
        row, column = divmod(concept, columns)
        left, top = (width - columns * pitch) // 2 + 3 + column * pitch, row * (pitch + FOOT)
        colour, foot = colours[concept], top + side
        cv2.rectangle(picture, (left, top), (left + side - 1, foot - 1), colour, cv2.FILLED)
        patch = patches[concept * inside : (concept + 1) * inside]
        picture[top + border : foot - border, left + border : left + side - border] = patch
        end = left + round(bars[concept])
        cv2.rectangle(picture, (left, foot + 2), (end, foot + 4), canvas.INK, cv2.FILLED)
        write(picture, str(concept), (left, foot + 15), 0.36, colour)
    return picture
