"""The pictures, the tree's layout and the trail, none of which needs ROS."""

import math
from dataclasses import replace
from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest

from xtree_ros import ConceptEncoder
from xtree_ros.learners.base import Hierarchy
from xtree_ros.vision import views
from xtree_ros.vision.drawing import galleries
from xtree_ros.vision.drawing.canvas import printable
from xtree_ros.vision.drawing.palette import CHANGE, concept_colours
from xtree_ros.vision.drawing.trail import MAX_STEPS, SPACING, Trail
from xtree_ros.vision.drawing.tree_layout import lay_out

from helpers.scenes import walk


def watch(frames, learn=True, **settings):
    encoder = ConceptEncoder(**settings)
    for i, frame in enumerate(frames):
        concepts, place = encoder.step(frame, i * 10**9, learn=learn)
    return encoder, concepts, place


def every_view(encoder, concepts, place):
    return [
        views.concept_map(concepts),
        views.reconstruction(encoder, concepts),
        views.surfaces(concepts),
        views.gallery(encoder),
        views.patches(encoder),
        views.difference(concepts, place),
        views.colours(encoder, concepts),
        views.scenes(encoder, concepts.scene),
        views.overview(encoder, concepts),
    ]


def painted(frames):
    """Make grey frames red on the left and blue on the right."""
    gains = np.repeat([[0.4, 0.6, 1.0], [1.0, 0.6, 0.4]], frames[0].shape[1] // 2, axis=0)
    return [(frame[..., None] * gains).astype(np.uint8) for frame in frames]


def area(picture, rgb):
    return (picture == np.asarray(rgb)[::-1]).all(axis=2).sum()


def test_a_concept_keeps_a_colour_that_no_other_has():
    colours = concept_colours(512)
    assert len(np.unique(colours, axis=0)) == 512
    assert (concept_colours(16) == colours[:16]).all()
    assert np.abs(np.diff(colours.astype(int), axis=0)).sum(axis=1).min() > 60


@pytest.mark.parametrize("learn", [True, False], ids=["learned", "no concepts"])
@pytest.mark.parametrize("shape", [(3, 3), (3, 900, 3), (900, 4, 3), (32, 64), (640, 360, 3)])
@pytest.mark.parametrize("settings", [{}, {"preset": "paper"}, {"learner": "scent"}], ids=str)
def test_any_frame_gives_pictures_of_a_viewable_size(settings, shape, learn):
    frames = np.random.default_rng(0).integers(0, 256, (2, *shape), np.uint8)
    for picture in every_view(*watch(frames, learn, **settings)):
        assert picture.dtype == np.uint8 and picture.shape[2] == 3
        assert min(picture.shape[:2]) >= 1 and 360 <= max(picture.shape[:2]) <= 3000


def test_drawing_changes_nothing():
    frames = painted(walk(20))
    drawn, concepts, place = watch(frames)
    every_view(drawn, concepts, place)
    plain = watch(frames)[0]
    assert (drawn.usage == plain.usage).all()
    after, without = drawn.process(frames[0]), plain.process(frames[0])
    assert (after.vector == without.vector).all() and (after.colour == without.colour).all()


def test_the_views_show_the_cameras_colours():
    encoder, concepts, place = watch(painted(walk(20)))
    pictures = [
        views.concept_map(concepts),
        views.reconstruction(encoder, concepts),
        views.colours(encoder, concepts)[30:-70, 90:-90],
        views.difference(concepts, place)[30:-30, :360],
        views.colours(encoder, concepts, (360, 91))[:, :120],
        views.scenes(encoder)[30:, :],
    ]
    for picture in pictures[:-1]:
        left, right = (half.mean(axis=(0, 1)) for half in np.array_split(picture, 2, axis=1))
        assert left[2] > left[0] + 25 and right[0] > right[2] + 25
    assert np.ptp(pictures[-1].astype(int), axis=2).max() > 50


def test_the_map_tints_each_tile_with_its_concepts_colour():
    labels = np.array([[0, 5], [9, -1]], np.int16)
    grey = np.full((6, 6), 128, np.uint8)
    frame = SimpleNamespace(frame=grey, bgr=None, image=grey, labels=labels, vector=np.zeros(16))
    corners = views.concept_map(frame)[[0, 0, -1, -1], [0, -1, 0, -1], ::-1]
    for drawn, colour in zip(corners, concept_colours(16)[[0, 5, 9]], strict=False):
        assert np.corrcoef(drawn, colour)[0, 1] > 0.999
    assert np.ptp(corners[3]) == 0


@pytest.mark.parametrize("count", [1, 16, 17, 128, 512])
def test_the_gallery_frames_every_concept_and_skips_vacant_ids(count):
    serials = np.arange(count) % 5 != 3
    encoder = SimpleNamespace(
        n_concepts=count,
        settled=True,
        usage=np.full(512, 1 / count),
        prototypes=lambda: np.tile(np.eye(3), (count, 1, 1)),
        learner=SimpleNamespace(serials=lambda: serials),
    )
    picture = views.patches(encoder)
    codes, areas = np.unique(picture.astype(int) @ [1, 256, 65536], return_counts=True)
    framed = np.isin(concept_colours(count).astype(int) @ [65536, 256, 1], codes[areas > 100])
    assert (framed == serials).all()
    assert area(picture, (255, 255, 255)) > 150 * serials.sum()


@pytest.mark.parametrize("count", [1, 128, 512, 4096])
def test_a_gallery_keeps_to_the_box_that_it_is_given(count):
    patches, exists = np.tile(np.eye(3), (count, 1, 1)), np.ones(count, bool)
    picture = galleries.patch_gallery(patches, exists, np.ones(count), (360, 334))
    assert picture.shape == (334, 360, 3)
    assert area(picture, concept_colours(count)[min(count, 512) - 1]) > 10


@pytest.mark.parametrize("count", [1, 5, 32, 256])
def test_each_scene_has_its_picture_and_colour_and_the_current_one_a_frame(count):
    pictures = [np.full((48, 64), 100 + scene % 100, np.uint8) for scene in range(count)]
    pictures[1:2] = [None] * (count > 1)
    plain, marked = (galleries.scene_gallery(pictures, now, (360, 164)) for now in (-1, count - 1))
    for scene, colour in enumerate(concept_colours(min(count, 32))):
        assert bool(area(plain, colour)) == (scene != 1)
        assert scene == 1 or area(plain, [100 + scene] * 3) > 30
    assert area(marked, [255] * 3) > 30 + area(plain, [255] * 3)


def test_the_novelty_view_has_a_meter_for_change():
    _, concepts, place = watch(walk(3))
    bars = [
        area(views.difference(concepts, replace(place, change=change)), CHANGE)
        for change in (math.nan, 0.0, 0.4, 0.8)
    ]
    assert bars[:2] == [0, 0] and bars[3] == pytest.approx(2 * bars[2], rel=0.05) and bars[2]


def test_any_name_becomes_a_short_line_of_ascii():
    names = ["K\u00fcche", "hall\n2", "\u53f0\u6240", "x" * 10**6]
    assert list(map(printable, names)) == ["Kuche", "hall 2", "??", "x" * 21 + "..."]


def test_the_novelty_view_glows_where_something_was_added():
    frames = walk(40)
    changed = np.array(frames[10:14])
    changed[:, 10:55, 105:150] = (
        np.random.default_rng(0).integers(0, 2, (15, 15)).repeat(3, 0).repeat(3, 1) * 255
    )
    _, concepts, place = watch([*frames, *frames[:10], *changed])
    now = views.difference(concepts, place)[30:300, :360].astype(int)
    warmth = now[..., 2] - now[..., 0]
    assert warmth[30:115, 245:330].mean() > 30 + 3 * warmth[:, :180].mean()


def random_tree(nodes, concepts, most_children, seed):
    rng = np.random.default_rng(seed)
    parent, leaves = [-1], [0]
    while len(parent) < nodes:
        split = leaves.pop(rng.integers(len(leaves)))
        children = rng.integers(2, most_children + 1)
        leaves += range(len(parent), len(parent) + children)
        parent += [split] * children
    concept = np.full(len(parent), -1)
    concept[rng.choice(leaves, concepts, replace=False)] = rng.permutation(2 * concepts)[:concepts]
    return Hierarchy(np.array(parent), concept)


@pytest.mark.parametrize(
    "shape", [(1, 0, 2), (1, 1, 2), (9, 0, 2), (9, 1, 2), (60, 25, 6), (4000, 512, 2)]
)
def test_the_fan_joins_evenly_spaced_leaves_to_the_root(shape):
    tree = random_tree(*shape, seed=0)
    fan = lay_out(tree)
    assert sorted(fan.concepts) == sorted(tree.concept[tree.concept >= 0])
    angles = np.arctan2(fan.leaves[:, 1], fan.leaves[:, 0])
    assert np.allclose(np.diff(angles), -np.pi / max(shape[1], 1))
    assert np.allclose(np.hypot(*fan.leaves.T), 1)
    assert len(fan.branches) <= shape[1]
    towards_root = {tuple(end): tuple(start) for start, end in fan.branches}
    for point in map(tuple, fan.twigs):
        while point != (0, 0):
            assert math.hypot(*towards_root[point]) < math.hypot(*point)
            point = towards_root[point]


def test_leaves_that_are_siblings_hang_from_one_fork():
    tree = random_tree(60, 44, 6, seed=1)
    fan = lay_out(tree)
    parents = [tree.parent[tree.concept == concept][0] for concept in fan.concepts]
    siblings = [(a, b) for a, b in combinations(range(44), 2) if parents[a] == parents[b]]
    assert siblings and all((fan.twigs[a] == fan.twigs[b]).all() for a, b in siblings)


def place_at(frame, novelty=math.nan, match=None, change=math.nan):
    keyframe = None if match is None else SimpleNamespace(frame=match)
    return SimpleNamespace(
        frame=frame, novelty=novelty, change=change, match=keyframe, revisit=match is not None
    )


def test_the_trail_is_bounded_and_does_not_grow_while_parked():
    trail = Trail()
    for frame in range(50):
        trail.record((frame % 2 * 0.01, 0, 0), 0, place_at(frame))
    assert len(trail.steps) == 1
    for frame in range(50, 50 + 2 * MAX_STEPS):
        trail.record((frame, 0, 0), 0, place_at(frame))
    assert len(trail.steps) == MAX_STEPS and trail.steps[-1].position == (frame, 0, 0)


@pytest.mark.parametrize("bad", [math.nan, math.inf, -1e300])
def test_the_trail_ignores_impossible_positions(bad):
    trail = Trail()
    for frame, position in enumerate([(bad, 0, 0), (1, 0, 0), (2, 0, bad), (3, 0, 0)]):
        trail.record(position, 0, place_at(frame))
    assert [step.position[0] for step in trail.steps] == [1, 3]


def test_a_step_takes_the_last_scene_and_the_highest_novelty_and_change():
    trail = Trail()
    for frame, value in enumerate([math.nan, 0.7, 0.2, math.nan]):
        trail.record((0, 0, 0), frame, place_at(frame, value, change=value / 2))
    (step,) = trail.steps
    assert (step.scene, step.novelty, step.change) == (3, 0.7, 0.35)


def test_a_revisit_points_to_where_its_match_was_taken_if_that_is_known():
    trail = Trail()
    for frame in [10, 11, 12, 20]:
        trail.record((frame // 2 * 2 * SPACING, 0, 0), 0, place_at(frame))
    for frame, match in enumerate([11, 12, 5, 15], start=30):
        trail.record((0, frame, 0), 0, place_at(frame, match=match))
    assert [step.revisit for step in trail.steps] == [False] * 3 + [True] * 4
    first, second = (step.position for step in trail.steps[:2])
    assert [step.earlier for step in trail.steps[3:]] == [first, second, None, None]
