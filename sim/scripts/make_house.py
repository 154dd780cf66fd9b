"""Build sim/house from sim/plan.yaml: one mesh, one texture and the collision boxes.

Light and shadow are painted into the texture, so Gazebo draws the house with no lamp, which a
software renderer can afford.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import yaml
from patterns import PATTERNS, Canvas

SIM = Path(__file__).resolve().parents[1]
WALL = 0.06  # each room's half of a wall
DOOR_HEIGHT = 2.1
ROBOT_HEIGHT = 0.21  # of its body; the mast collides with nothing
ATLAS_WIDTH = 4096
GUTTER = 8  # pixels around each face, so that distant faces do not take their neighbours' colour
UP = np.array([0.0, 0.0, 1.0])
MODEL = """<?xml version="1.0"?>
<!-- Written by scripts/make_house.py. -->
<sdf version="1.9">
  <model name="house">
    <static>true</static>
    <link name="house">
      <visual name="house">
        <cast_shadows>false</cast_shadows>
        <geometry><mesh><uri>house.obj</uri></mesh></geometry>
        <material>
          <emissive>1 1 1 1</emissive>
          <pbr><metal><emissive_map>house.jpg</emissive_map></metal></pbr>
        </material>
      </visual>
{}    </link>
  </model>
</sdf>
"""
COLLISION = """      <collision name="{}">
        <pose>{} 0 0 0</pose><geometry><box><size>{}</size></box></geometry>
      </collision>
"""


@dataclass
class Face:
    """A painted rectangle, seen from the side where `right` points right and `up` points up."""

    corner: np.ndarray
    right: np.ndarray
    up: np.ndarray
    paint: str
    # The rectangles that are drawn, as shares of `right` and `up`: u0, v0, u1, v1.
    pieces: list[tuple[float, float, float, float]] = field(default_factory=lambda: [(0, 0, 1, 1)])

    @property
    def normal(self) -> np.ndarray:
        normal = np.cross(self.right, self.up)
        return normal / np.linalg.norm(normal)

    def at(self, u: Any, v: Any) -> np.ndarray:
        return self.corner + np.multiply.outer(u, self.right) + np.multiply.outer(v, self.up)

    def reversed(self) -> "Face":
        return Face(self.corner + self.right, -self.right, self.up, self.paint)


def box_faces(box: np.ndarray, paint: str) -> list[Face]:
    """Return a box's four sides, its top and its bottom, seen from outside."""
    low, high = box
    x, y, z = np.diag(high - low)
    sides = [(low, x), (low + x, y), (low + x + y, -x), (low + y, -y)]
    return [
        *(Face(corner, right, z, paint) for corner, right in sides),
        Face(low + z, x, y, paint),
        Face(low + x, -x, y, paint),
    ]


def cut_doors(wall: Face, doors: list[list[float]]) -> None:
    """Leave out of a wall the doorways that lie along it."""
    spans = []
    for door in doors:
        ends = np.array([[*door[:2], 0], [*door[2:], 0]]) - wall.corner
        span = sorted(ends @ wall.right / (wall.right @ wall.right))
        if np.abs(ends @ wall.normal).max() < 2 * WALL and 0 < span[0] < span[1] < 1:
            spans.append(span)
    edges = [0, *np.ravel(sorted(spans)), 1]
    bottoms = (0, DOOR_HEIGHT / wall.up[2])
    wall.pieces = [(edges[i], bottoms[i % 2], edges[i + 1], 1) for i in range(len(edges) - 1)]


def door_frame(door: list[float]) -> np.ndarray:
    """Return the boxes of two posts and a lintel."""
    start, end = np.array([[*door[:2], 0], [*door[2:], 0]])
    half = np.array([WALL + 0.02, WALL + 0.02, 0])
    top = UP * (DOOR_HEIGHT - 0.02)
    posts = [(foot - half, foot + half + top) for foot in (start, end)]
    return np.array([*posts, (start - half + top, end + half + top + 0.12 * UP)])


def distance_to_boxes(points: np.ndarray, rays: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Return how far each ray goes before it enters a box, in units of its own length."""
    crossings = (boxes - points[..., None, None, :]) / (rays[..., None, None, :] + 1e-9)
    enter, leave = crossings.min(axis=-2).max(axis=-1), crossings.max(axis=-2).min(axis=-1)
    return np.where((enter < leave) & (enter > 0), enter, np.inf).min(axis=-1)


def lighting(face: Face, room: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Return a coarse map of the light on a face: ceiling lamps, their shadows, dark corners."""
    rng = np.random.default_rng(0)
    u, v = (np.linspace(0.01, 0.99, int(np.linalg.norm(s) * 12) + 2) for s in (face.right, face.up))
    points = face.at(*np.meshgrid(u, v)) + 0.01 * face.normal
    points = points.clip(room[0] + 1e-3, room[1] - 1e-3)

    openness = []
    for ray in rng.normal(size=(48, 3)):
        ray = ray / np.linalg.norm(ray) + face.normal
        ray /= np.linalg.norm(ray)
        to_wall = ((room - points[..., None, :]) / ray).max(axis=-2).min(axis=-1)
        openness.append(np.minimum(to_wall, distance_to_boxes(points, ray, boxes)).clip(0, 0.7))

    size = room[1] - room[0]
    counts = np.maximum(1, (size[:2] / (2.2, 2.4)).round().astype(int))  # as `ceiling` paints them
    direct = np.zeros(points.shape[:2])
    for cell in np.ndindex(*counts):
        lamp = room[0] + size * [*(np.add(cell, 0.5) / counts), 0.92]
        for offset in rng.uniform(-0.25, 0.25, (6, 3)) * (1, 1, 0):
            rays = lamp + offset - points
            length = np.linalg.norm(rays, axis=-1)
            lit = distance_to_boxes(points, rays, boxes) > 1
            direct += lit * (rays @ face.normal).clip(0) / length / (1 + length**2) / 6
    light = 0.3 + 0.5 * np.mean(openness, axis=0) / 0.7 + 0.33 * np.tanh(2.2 * direct)
    return cv2.GaussianBlur(light, (3, 3), 0)


def painted(face: Face, light: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return a face's texture as RGB bytes, bottom row first."""
    name, colour = face.paint.split()
    width, height = float(np.linalg.norm(face.right)), float(np.linalg.norm(face.up))
    canvas = Canvas(width, height, colour, rng)
    if min(width, height) > 0.1:
        PATTERNS[name](canvas)
    pixels = cv2.GaussianBlur(canvas.pixels, (3, 3), 0.5)
    pixels = pixels * cv2.resize(light, pixels.shape[1::-1])[..., None]
    return (255 * pixels).clip(0, 255).astype(np.uint8)


def room_faces(room: dict, plan: dict, solids: list[np.ndarray]) -> Iterator[tuple[Face, Any]]:
    """Yield a room's faces with their lighting, and add what can be hit to `solids`."""
    outer = np.array([[*room["area"][:2], 0], [*room["area"][2:], plan["height"]]])
    inner = outer + np.outer((WALL, -WALL), (1, 1, 0))
    things = [(np.reshape(box, (2, 3)), paints) for box, *paints in plan["things"]]
    things = [thing for thing in things if contains(outer, thing[0].mean(axis=0))]
    boxes = np.array([box for box, _ in things])

    faces = [face.reversed() for face in box_faces(inner, room["walls"])[:4]]
    for wall in faces:
        cut_doors(wall, plan["doors"])
        for u0, v0, u1, v1 in wall.pieces:
            solids.append(np.sort([wall.at(u0, v0), wall.at(u1, v1) - WALL * wall.normal], axis=0))
    faces.append(box_faces(outer, "ceiling f2f0ea")[4].reversed())
    faces.append(box_faces(outer, room["floor"])[5].reversed())
    for box, paints in things:
        sides = box_faces(box, paints[0])
        sides[4].paint = paints[-1]
        faces += [side for side in sides if contains(inner, side.at(0.5, 0.5) + side.normal / 100)]
        solids.append(box)
    for face in faces:
        yield face, lighting(face, inner, boxes)


def contains(box: np.ndarray, point: np.ndarray) -> bool:
    return bool(np.all((box[0] < point) & (point < box[1])))


def pack(textures: list[np.ndarray]) -> tuple[np.ndarray, dict[int, tuple[int, int]]]:
    """Lay the textures out in rows, tallest first. Return the atlas and each one's corner."""
    atlas = np.zeros((2 * ATLAS_WIDTH, ATLAS_WIDTH, 3), np.uint8)
    corners = {}
    x = y = top = 0
    for index in sorted(range(len(textures)), key=lambda index: -len(textures[index])):
        tile = np.pad(textures[index], ((GUTTER, GUTTER), (GUTTER, GUTTER), (0, 0)), mode="edge")
        rows, columns = tile.shape[:2]
        if x + columns > ATLAS_WIDTH:
            x, y = 0, top
        atlas[y : y + rows, x : x + columns] = tile
        corners[index] = (x + GUTTER, y + GUTTER)
        x, top = x + columns, max(top, y + rows)
    return atlas[: math.ceil(top / 256) * 256], corners


def numbers(values: Any) -> str:
    return " ".join(f"{round(value, 5) + 0:g}" for value in values)


def write_mesh(faces: list[Face], textures: list[np.ndarray], folder: Path) -> None:
    atlas, corners = pack(textures)
    cv2.imwrite(str(folder / "house.jpg"), atlas[::-1, :, ::-1], [cv2.IMWRITE_JPEG_QUALITY, 80])
    lines, count = ["o house"], 0
    for index, face in enumerate(faces):
        lines.append(f"vn {numbers(face.normal)}")
        for u0, v0, u1, v1 in face.pieces:
            for u, v in ((u0, v0), (u1, v0), (u1, v1), (u0, v1)):
                pixel = corners[index] + np.multiply((u, v), textures[index].shape[1::-1])
                lines.append(f"v {numbers(face.at(u, v))}")
                lines.append(f"vt {numbers(pixel / atlas.shape[1::-1])}")
            vertices = (f"{count + i}/{count + i}/{index + 1}" for i in (1, 2, 3, 4))
            lines.append(f"f {' '.join(vertices)}")
            count += 4
    (folder / "house.obj").write_text("\n".join(lines) + "\n")


def main() -> None:
    plan = yaml.safe_load((SIM / "plan.yaml").read_text())
    solids: list[np.ndarray] = []
    lit = [pair for room in plan["rooms"].values() for pair in room_faces(room, plan, solids)]
    for box in np.concatenate([door_frame(door) for door in plan["doors"]]):
        faces = box_faces(box, "plaster d9d4c8")
        lit += [(face, np.array([[0.85 + 0.1 * face.normal[1]]])) for face in faces]
        solids.append(box)
    rng = np.random.default_rng(0)
    textures = [painted(face, light, rng) for face, light in lit]
    write_mesh([face for face, _ in lit], textures, SIM / "house")

    front = Face(corner=0 * UP, right=np.array([0.9, 0, 0]), up=1.5 * UP, paint="hazard f0742a")
    barrier = painted(front, light=np.ones((1, 1)), rng=rng)
    cv2.imwrite(str(SIM / "house" / "barrier.jpg"), barrier[::-1, :, ::-1])

    in_reach = [box for box in solids if box[0, 2] < ROBOT_HEIGHT and box[1, 2] > 0.01]
    collisions = (
        COLLISION.format(f"solid_{index}", numbers(box.mean(axis=0)), numbers(box[1] - box[0]))
        for index, box in enumerate(in_reach)
    )
    (SIM / "house" / "model.sdf").write_text(MODEL.format("".join(collisions)))


if __name__ == "__main__":
    main()
