"""The matcher and the likelihood by themselves."""

import cv2
import numpy as np
import pytest

from xtree_ros.vision.layers.sketch import Sketch
from xtree_ros.vision.places import likelihood
from xtree_ros.vision.places.colour_check import ColourLayout
from xtree_ros.vision.places.evidence import measure_places
from xtree_ros.vision.places.keyframes import Keyframe
from xtree_ros.vision.places.levelling import Levelling, upright_roll
from xtree_ros.vision.places.map import Map
from xtree_ros.vision.places.matcher import Matches, compare
from xtree_ros.vision.places.mean_view import MeanView
from xtree_ros.vision.places.tuning import FITTED
from xtree_ros.vision.places.view import View, jpeg

from helpers.scenes import walk

PICTURES = walk(40, step=1, noise=0)


def view(picture):
    return View(picture, Sketch(picture))


@pytest.fixture(scope="module")
def graph():
    graph = Map(100)
    for number, picture in enumerate(PICTURES[:30]):
        graph.add(Keyframe(number, number, 0, None, "", b"", view(picture).stored, number))
    return graph


def compared(graph, picture, eligible=30, **more):
    return compare(
        view(picture), MeanView.of(graph.keyframes), graph.keyframes, eligible=eligible, **more
    )


def log_ratios(graph, picture, before=()):
    evidence = measure_places(compared(graph, picture), graph)
    cues = likelihood.cues_of(evidence, before, 0.4, np.zeros(len(evidence.places)))
    return evidence, likelihood.log_ratios(cues, FITTED)


@pytest.mark.parametrize("right, down", [(0, 0), (20, 0), (-13, 7)])
def test_a_shifted_and_darkened_view_is_alike_and_its_shift_is_found(right, down):
    moved = view(np.roll(PICTURES[0] // 2, (down, right), (0, 1)))
    matches = Matches(moved.cells, moved.cells, [view(p).stored for p in PICTURES[:2]])
    assert matches.likeness[0] > 0.6 > 0.35 > matches.likeness[1]
    assert matches.alignment.shift(0) == pytest.approx((right / 160, down / 120), abs=0.02)
    assert matches.same_view(0) == (abs(right) < 16)


def test_what_is_just_behind_is_compared_but_is_no_candidate(graph):
    result = compared(graph, PICTURES[28], eligible=25, expected=[3, 26])
    ids = [keyframe.id for keyframe in result.keyframes]
    assert {26, 28} <= set(ids[result.candidates :]) and 3 in ids
    assert max(ids[: result.candidates]) < 25


def test_the_right_place_gains_far_more_than_any_does_on_new_ground(graph):
    evidence, ratios = log_ratios(graph, PICTURES[7])
    assert evidence.places[0] == 7
    assert (ratios[:, 0] > 2).all() and (ratios[1, 1:] < 0).all()
    on_new_ground = [log_ratios(graph, picture)[1][1].max() for picture in PICTURES[30:]]
    assert np.median(on_new_ground) < 0 and max(on_new_ground) < ratios[1, 0] / 2


def test_a_place_that_has_fitted_all_along_counts_for_less(graph):
    faint = cv2.addWeighted(PICTURES[7], 0.35, PICTURES[35], 0.65, 0)
    evidence, fresh = log_ratios(graph, faint)
    _, repeated = log_ratios(graph, faint, [evidence] * 6)
    assert evidence.places[0] == 7
    assert repeated[1, 0] < fresh[1, 0] - 1


def test_cells_that_never_change_count_for_little():
    mean_view = MeanView.of(Map(1).keyframes)
    for picture in PICTURES[:10]:
        mean_view = mean_view.after(view(np.vstack([picture[:80], PICTURES[-1][80:]])).cells)
    assert mean_view.scenery[:10].mean() > 0.95 and mean_view.scenery[14:].mean() < 0.4


def test_a_deck_that_the_map_lacks_soon_counts_for_little(graph):
    mean_view = MeanView.of(graph.keyframes)
    for picture in PICTURES[:20]:
        mean_view = mean_view.after(view(np.vstack([picture[:80], PICTURES[-1][80:]])).cells)
    assert mean_view.scenery[:10].mean() > 0.95 and mean_view.scenery[14:].mean() < 0.4


@pytest.mark.parametrize("degrees", [-24, 0, 15])
def test_the_roll_is_read_from_the_edges(degrees):
    rolls = [upright_roll(Levelling(-degrees).levelled(picture)) for picture in PICTURES[:5]]
    assert np.median(rolls) == degrees


def test_vivid_colours_mismatch_only_if_they_lie_differently():
    def painted(seed):
        rooms = np.random.default_rng(seed).uniform(0.4, 1, (3, 4, 3))
        return PICTURES[0][..., None] * cv2.resize(rooms, (160, 120))

    def mismatch(picture):
        keyframe = Keyframe(0, 0, 0, None, "", jpeg(picture.astype(np.uint8)), b"", 0)
        return ColourLayout(painted(0).astype(np.uint8)).mismatch(keyframe)

    assert mismatch(painted(1)) > 0.05
    under_a_lamp, pale = painted(0) * (0.3, 0.6, 1), painted(1) / 5 + 150
    assert mismatch(under_a_lamp) == mismatch(pale) == mismatch(PICTURES[0]) == 0
