"""The Bayes filter by itself, on made-up evidence."""

import numpy as np
import pytest

from xtree_ros.vision.places import filter as bayes
from xtree_ros.vision.places.likelihood import CLEAR_LIMIT
from xtree_ros.vision.places.map import Map
from xtree_ros.vision.places.tuning import FITTED

from helpers.maps import drive

PLACES = list(range(40))
CLEAR = np.array([FITTED.faint_limit, CLEAR_LIMIT])  # the log ratios of a view, by condition
FAINT = np.array([2.5, -3.0])
NOTHING = np.array([-2.0, -6.0])


@pytest.fixture
def graph():
    graph = Map(100)
    drive(graph, 40)
    return graph


def follow(graph, *views):
    """Return the belief after each view, which is a dictionary from places to their log ratios."""
    motion = bayes.Motion(bayes.driven(graph, PLACES, PLACES), np.full(40, 1 / 40))
    beliefs = []
    for view in views:
        ratios = np.transpose([view.get(place, NOTHING) for place in PLACES])
        if beliefs:
            prior = bayes.predicted(beliefs[-1], motion, FITTED)
        else:
            prior = bayes.begun(motion.entered, FITTED)
        assert prior.sum() == pytest.approx(1) and prior.min() >= 0
        beliefs.append(bayes.corrected(prior, ratios))
    return beliefs, motion


def answer(graph, belief):
    near, probability = bayes.likeliest(graph, PLACES, belief.sum(axis=0))
    return near[0] if probability >= 0.9 else None


def answers(graph, *views):
    return [answer(graph, belief) for belief in follow(graph, *views)[0]]


def test_one_clear_view_is_enough_at_a_start_but_not_to_come_onto_the_map(graph):
    assert answers(graph, {5: CLEAR}) == [5]
    assert answers(graph, {}, {}, {5: CLEAR}, {6: CLEAR}) == [None, None, None, 6]


def test_faint_views_add_up_in_their_order_and_not_out_of_it(graph):
    assert answers(graph, *({place: FAINT} for place in range(10)))[-3:] == [7, 8, 9]
    assert answers(graph, *({place * 7 % 40: FAINT} for place in range(30))) == [None] * 30


def test_after_clear_views_faint_ones_mean_new_ground(graph):
    views = [{place: CLEAR if place < 10 else FAINT} for place in range(15)]
    assert answers(graph, *views)[-2:] == [None, None]


def test_two_stretches_that_fit_alike_give_no_answer_until_they_differ(graph):
    views = [{place: CLEAR, place + 20: CLEAR} for place in range(6)]
    assert answers(graph, *views, {26: CLEAR}) == [None] * 6 + [26]


def test_a_carried_robot_is_found_again(graph):
    assert answers(graph, *({place: CLEAR} for place in (1, 2, 3, 30, 31)))[-1] == 31


def test_the_robot_drives_off_the_end_and_stays_longer_where_the_map_is_thin(graph):
    graph.link(10, 11, 4)
    table = bayes.driven(graph, PLACES, PLACES)
    assert table[5].sum() == pytest.approx(1) and table[39].sum() < 0.2
    assert table[10, 10] > 0.75 > 0.2 > table[5, 5]


def test_hindsight_places_a_step_that_was_in_doubt(graph):
    (*_, doubted, sure), motion = follow(graph, {}, {}, {5: CLEAR}, {6: CLEAR})
    corrected = bayes.in_hindsight(doubted, motion, sure, FITTED)
    assert corrected.sum() == pytest.approx(1)
    assert (answer(graph, doubted), answer(graph, corrected)) == (None, 5)
