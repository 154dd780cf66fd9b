"""The map by itself: its places, links, views, fixes and budget."""

import numpy as np
import pytest

from xtree_ros.storage.state import State
from xtree_ros.vision.places.locating import consensus, with_fix
from xtree_ros.vision.places.map import MAX_VIEWS, Map
from xtree_ros.vision.places.poses import Pose
from xtree_ros.vision.places.saving import map_state, restore_map

from helpers.maps import add, drive


def test_the_places_around_one_follow_the_links_both_ways_and_through_forks():
    graph = Map(100)
    drive(graph, 12)
    assert graph.around(6) == {place: place - 6 for place in range(1, 12)}
    branch = drive(graph, 2)
    graph.link(7, branch[0], 1)
    assert [graph.around(6)[place] for place in branch] == [2, 3]
    assert branch[0] not in graph.around(9)
    graph.remove(7)
    assert max(graph.around(6)) == 6


def test_a_place_owns_the_name_and_pose_of_all_its_views_and_keeps_its_first():
    graph = Map(100)
    add(graph, name="dock", pose=Pose(1, 2, 3))
    views = [add(graph, place=0, name="ignored") for _ in range(MAX_VIEWS + 1)]
    assert [keyframe.id for keyframe in graph.keyframes] == [0, *views[1 - MAX_VIEWS :]]
    assert {(k.name, k.pose) for k in graph.keyframes} == {("dock", Pose(1, 2, 3))}
    graph.rename(0, "gate")
    graph.set_fixes(0, (Pose(4, 5, 0),))
    assert {(k.name, k.pose) for k in graph.keyframes} == {("gate", Pose(4, 5, 0))}


def test_a_full_map_gives_up_later_views_and_then_what_was_not_taught():
    graph = Map(50)
    named = drive(graph, 30, "hall")
    for place in named[:10]:
        add(graph, place)
    plain = drive(graph, 30)
    assert [keyframe.id for keyframe in graph.keyframes if keyframe.name] == named
    assert not any(keyframe.later for keyframe in graph.keyframes)
    assert {plain[0], plain[-1]} <= graph.places.keys()
    steps = [graph.steps_ahead(place) for place in plain[:-1] if place in graph.places]
    assert sum(steps) == 29 and max(steps) <= 3


@pytest.mark.parametrize("seed", range(5))
def test_any_changes_leave_a_map_whole_and_as_it_is_saved(seed):
    graph, rng = Map(25), np.random.default_rng(seed)
    drive(graph, 10)
    for _ in range(300):
        one, other = map(int, rng.choice(list(graph.places), 2, replace=False))
        match rng.integers(5):
            case 0:
                graph.link(one, other, int(rng.integers(1, 4)))
            case 1:
                add(graph, one)
            case 2 if len(graph.places) > 5:
                graph.remove(one)
            case 3:
                graph.set_fixes(one, with_fix(graph.places[one].fixes, Pose(*rng.random(3))))
            case _:
                graph.link(one, add(graph, name=str(rng.integers(3))), 1)
        graph.trim()
        graph.around(other)  # which the map then remembers

    saved, again = map_state(graph), Map(25)
    restore_map(State("", saved.values, saved.arrays), again)
    assert len(graph.keyframes) <= 25
    assert list(again.places) == list(graph.places)
    for place_id, place in graph.places.items():
        assert vars(again.places[place_id]) == vars(place)
        assert again.around(place_id) == graph.around(place_id)


def after(*fixes):
    kept = ()
    for fix in fixes:
        kept = with_fix(kept, fix)
    return consensus(kept)


def at(x, variance=0.04, **more):
    return Pose(x, 0, 0, "map", variance, 0.01)._replace(**more)


def test_one_odd_pass_moves_no_pose_and_most_passes_do():
    assert after(at(0), at(9)).x == 0
    assert after(at(0), at(9), at(9.1)).x == pytest.approx(9, abs=0.1)
    assert after(*[at(0)] * 30, at(9), at(9)).x == 0
    assert after(*[at(0)] * 30, at(9), at(9), at(9)).x == 9


def test_a_sure_fix_replaces_a_vague_one_and_vague_ones_do_not_wear_it_away():
    sure = after(at(3, 25), at(0, 0.01))
    assert abs(sure.x) < 0.01 and sure.position_variance == 0.01
    assert after(at(0, 0.01), *[at(0.4, 0.5)] * 50) == at(0, 0.01)


def test_odometry_serves_only_until_there_is_a_pose_on_the_map():
    odometry = at(5, 0, frame="odom", odometry=True)
    assert after(odometry, at(1)) == after(at(1), *[odometry] * 6) == at(1)
