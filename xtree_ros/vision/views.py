"""Pictures for people, as BGR bytes. A `box` is the (width, height) that a picture must fit in."""

from __future__ import annotations

import math

import cv2
import numpy as np

from xtree_ros.vision.drawing import canvas, galleries
from xtree_ros.vision.drawing.canvas import blank, fitted, fitted_size, notice, panel, resized
from xtree_ros.vision.drawing.palette import (
    CHANGE,
    LUMA,
    NOVEL,
    REVISIT,
    concept_colours,
    surface_colours,
)
from xtree_ros.vision.drawing.regions import draw_regions, find_regions
from xtree_ros.vision.drawing.tree_layout import lay_out
from xtree_ros.vision.encoder import ConceptEncoder
from xtree_ros.vision.layers.colour_layer import OPPONENTS
from xtree_ros.vision.layers.concepts import Concepts
from xtree_ros.vision.places.place import Place

Box = tuple[int, int]

BOX = (480, 360)
WIDE_BOX = (724, 330)  # for two frames side by side
RECONSTRUCTED = (320, 240)  # a larger frame is shrunk to fit this before it is reconstructed
STRONG_EDGE = 40  # the difference in grey value between neighbours that gives a patch its full tint
UNLIKE = (0.15, 0.5)  # the shares of changed pixels at which a cell glows not at all, and fully
GLOW = 0.55  # the opacity of a full glow
SWATCH_GREY = 170  # the brightness at which colour concepts are shown


def camera_frame(concepts: Concepts, box: Box = BOX) -> np.ndarray:
    """Return the frame as the camera saw it."""
    return fitted(concepts.frame if concepts.bgr is None else concepts.bgr, box)


def surfaces(concepts: Concepts, box: Box = BOX) -> np.ndarray:
    """Draw the frame as regions, each with its class, "ground" or its commonest surface's id."""
    return draw_regions(camera_frame(concepts, box), find_regions(concepts))


def concept_map(concepts: Concepts, box: Box = BOX) -> np.ndarray:
    """Draw the frame with each patch tinted by its concept's colour.

    An even tint would bury the frame in confetti, so it is strongest on edges, and where
    neighbouring patches share a concept. A colour camera's plain surfaces keep their own colours.
    """
    size, labels = fitted_size(concepts.frame, *box), concepts.labels
    if labels.shape[1] == concepts.image.shape[1] - 2:  # one for each pixel but the outermost
        labels = np.pad(labels, 1, mode="edge")
    down, across = math.ceil(labels.shape[0] / size[1]), math.ceil(labels.shape[1] / size[0])
    labels = labels[::down, ::across]  # no more than the picture has pixels
    weight = _tint_weights(concepts, labels)
    colours = concept_colours(len(concepts.vector))
    hues = (colours - (colours @ LUMA)[:, None])[:, ::-1]  # the frame keeps its own brightness
    tiles = (hues.take(labels, axis=0) * weight[:, :, None]).astype(np.int16)
    tint = cv2.resize(tiles, size, interpolation=cv2.INTER_NEAREST)
    frame = camera_frame(concepts, box)  # its contrast is lowered, to leave room for the tint
    return cv2.addWeighted(frame, alpha=0.8, src2=tint, beta=1, gamma=18, dtype=cv2.CV_8U)


def reconstruction(encoder: ConceptEncoder, concepts: Concepts, box: Box = BOX) -> np.ndarray:
    """Draw the frame again from the patch concepts, and colour it from the colour concepts."""
    frame, size = concepts.frame, fitted_size(concepts.frame, *box)
    width, height = fitted_size(frame, *RECONSTRUCTED)
    if width < frame.shape[1]:
        frame = resized(frame, (max(3, width), max(3, height)))
    picture = resized(encoder.reconstruct(frame), size)
    if not concepts.colour.any():
        return picture
    gains = _colour_gains(encoder, concepts)[_colour_labels(encoder, concepts)]
    return cv2.multiply(picture, cv2.resize(gains, size), dtype=cv2.CV_8U)


def gallery(encoder: ConceptEncoder, box: Box | None = None) -> np.ndarray:
    """Draw a real crop of each surface, with those that are alike together.

    A model without surfaces shows its patches.
    """
    layer, size = encoder.surfaces, _under_caption(box) if box else BOX
    if not layer.size:
        return patches(encoder, box)
    cells = notice("None yet", size)
    if ids := lay_out(layer.hierarchy()).concepts.tolist():
        crops = [crop for surface in ids if (crop := layer.picture(surface)) is not None]
        colours = surface_colours(np.array([layer.labeller.centre(surface) for surface in ids]))
        cells = galleries.crop_gallery(ids, crops, colours, size)
    title = f"{len(layer)} of {layer.size} surfaces"
    return panel(cells, size, title, "settled" if layer.settled else "learning")


def patches(encoder: ConceptEncoder, box: Box | None = None) -> np.ndarray:
    """Draw each concept's patch. With no box, the picture grows until every id can be read."""
    exists = encoder.learner.serials() > 0
    size = _under_caption(box) if box else galleries.roomy_size(len(exists), BOX)
    cells = galleries.patch_gallery(encoder.prototypes(), exists, encoder.usage, size)
    title = f"{encoder.n_concepts} of {len(encoder.usage)} concepts"
    return panel(cells, size, title, "settled" if encoder.settled else "not settled")


def vocabulary(encoder: ConceptEncoder) -> np.ndarray:
    """Draw the surfaces, if the model has them, beside the patches."""
    right = patches(encoder)
    if not encoder.surfaces.size:
        return right
    return canvas.table([gallery(encoder, (right.shape[1], len(right))), right], columns=2)


def colours(encoder: ConceptEncoder, concepts: Concepts, box: Box = BOX) -> np.ndarray:
    """Draw the frame in its colour concepts alone, with a bar for the share of each."""
    size, count = _under_caption(box), len(encoder.colours)
    title = f"{count} of {encoder.settings.max_colours} colours"
    if not concepts.colour.any():
        why = "The frames are grey" if encoder.uses_colour else "This model does not use colour"
        return panel(notice(why if concepts.bgr is None else "None yet", size), size, title)
    swatches = (SWATCH_GREY * _colour_gains(encoder, concepts)).clip(0, 255).astype(np.uint8)
    seen = f"{np.count_nonzero(concepts.colour)} in view"

    def flat(room: Box) -> np.ndarray:
        pixels = swatches[_colour_labels(encoder, concepts)]
        fit = fitted_size(concepts.frame, *room)
        return cv2.resize(pixels, fit, interpolation=cv2.INTER_NEAREST)

    if box[0] > 3 * box[1]:  # a strip has the bars beside the frame, and not under it
        left, right = (box[0] // 3, box[1]), (box[0] - box[0] // 3, size[1])
        bars = galleries.colour_gallery(swatches, concepts.colour, (right[0] - 12, right[1]))
        return np.hstack([canvas.centred(flat(left), left), panel(bars, right, title, seen)])
    bars = galleries.colour_gallery(swatches, concepts.colour, (size[0], size[1] // 5))
    rest = size[0], size[1] - len(bars)
    return np.vstack([panel(flat(rest), rest, title, seen), bars])


def scenes(encoder: ConceptEncoder, current: int = -1, box: Box = BOX) -> np.ndarray:
    """Draw a typical picture of each scene, and mark the current one."""
    size, ids = _under_caption(box), np.flatnonzero(encoder.scenes.serials())
    pictures = [encoder.scenes.picture(scene) for scene in range(ids.max(initial=-1) + 1)]
    cells = (
        galleries.scene_gallery(pictures, current, size) if pictures else notice("None yet", size)
    )
    title = f"{len(ids)} of {encoder.settings.max_scenes} scenes"
    return panel(cells, size, title, f"now in scene {current}" if current >= 0 else "", canvas.INK)


def difference(concepts: Concepts, place: Place, box: Box = WIDE_BOX) -> np.ndarray:
    """Draw the frame beside its best match, above meters for novelty, change and the score.

    On a revisit, the frame glows where it differs from the match.
    """
    half = (box[0] - 4) // 2, box[1] - 2 * canvas.CAPTION_HEIGHT
    now = camera_frame(concepts, half)
    if place.revisit and (cells := place.difference()) is not None:
        now = _glowing(now, cells)
    left = panel(now, half, "Now", f"frame {place.frame}")
    if place.match is None:
        right = panel(notice("No match", half), half, "")
    else:
        kind, colour = ("Revisit", REVISIT[::-1]) if place.revisit else ("Nearest", canvas.FAINT)
        which = canvas.printable(place.match.name) or f"frame {place.match.frame}"
        right = panel(fitted(place.match.picture, half), half, kind, which, colour)

    picture, third = blank(*box), box[0] // 3
    picture[: len(left), : half[0]], picture[: len(right), -half[0] :] = left, right
    meters = [
        canvas.meter("novelty", place.novelty, third, NOVEL[::-1]),
        canvas.meter("change", place.change, third, CHANGE[::-1]),
        canvas.meter("score", place.score, third, REVISIT[::-1]),
    ]
    picture[len(left) :, : 3 * third] = np.hstack(meters)
    return picture


def overview(encoder: ConceptEncoder, concepts: Concepts) -> np.ndarray:
    """Draw a frame, its surfaces and their crops, above the patches, colours and scenes."""
    patch_gallery = patches(encoder)
    whole = patch_gallery.shape[1], patch_gallery.shape[0]
    box, (height, width) = _under_caption(whole), concepts.frame.shape
    if encoder.surfaces.size:
        third = gallery(encoder, whole)
    else:
        third = panel(reconstruction(encoder, concepts, box), box, "Reconstruction")
    panels = [
        panel(camera_frame(concepts, box), box, "Frame", f"{width} x {height}"),
        main_picture(encoder, concepts, box),
        third,
        patch_gallery,
        colours(encoder, concepts, whole),
        scenes(encoder, concepts.scene, whole),
    ]
    return canvas.table(panels, columns=3)


def main_picture(encoder: ConceptEncoder, concepts: Concepts, box: Box = BOX) -> np.ndarray:
    """Draw a frame's surfaces under a caption, or its patch concepts if the model has none."""
    if encoder.surfaces.size:
        seen = np.count_nonzero(concepts.surface_vector)
        return panel(surfaces(concepts, box), box, "Surfaces", f"{seen} in view")
    seen = np.count_nonzero(concepts.vector)
    return panel(concept_map(concepts, box), box, "Concept map", f"{seen} in view")


def _under_caption(box: Box) -> Box:
    return box[0], box[1] - canvas.CAPTION_HEIGHT


def _tint_weights(concepts: Concepts, labels: np.ndarray) -> np.ndarray:
    """Return how strongly each patch is tinted, which is not at all if it has no concept."""
    rows, columns = labels.shape
    padded = np.pad(labels, 1, mode="edge")
    around = [padded[y : y + rows, x : x + columns] for y, x in np.ndindex(3, 3)]
    like_neighbours = (np.sum(np.equal(around, labels), axis=0, dtype=np.float32) - 1) / 8
    small = cv2.resize(concepts.image, (columns, rows))
    gradient = cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((3, 3)))
    weight = np.minimum(gradient / STRONG_EDGE, 1) * np.minimum(0.45 + 2 * like_neighbours, 0.8)
    if concepts.bgr is None:  # a grey frame has no colours of its own to hide
        weight += 0.1 + 0.4 * like_neighbours
    return weight * (labels >= 0)


def _glowing(picture: np.ndarray, changed: np.ndarray) -> np.ndarray:
    """Tint and outline a picture where its cells have a large share of changed pixels."""
    size = picture.shape[1], picture.shape[0]
    glow = cv2.resize(np.interp(changed, UNLIKE, (0, GLOW)).astype(np.float32), size)
    picture = cv2.blendLinear(blank(*size, CHANGE[::-1]), picture, glow, 1 - glow)
    inside = (glow > GLOW / 2).astype(np.uint8)
    outlines, _ = cv2.findContours(inside, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.drawContours(picture, outlines, -1, canvas.INK, thickness=1, lineType=cv2.LINE_AA)


def _colour_labels(encoder: ConceptEncoder, concepts: Concepts) -> np.ndarray:
    return encoder.colours.label(concepts.chroma, learn=False).finest


def _colour_gains(encoder: ConceptEncoder, concepts: Concepts) -> np.ndarray:
    """Return the factors for blue, green and red that turn a grey into each colour concept.

    The concepts have the white balance taken off, so that of this frame is put back.
    """
    balance = np.maximum(cv2.mean(camera_frame(concepts, (40, 40)))[:3], 1)
    gains = np.exp(encoder.colours.prototypes() @ OPPONENTS) * balance
    return (gains / (gains @ LUMA[::-1])[:, None]).astype(np.float32)
