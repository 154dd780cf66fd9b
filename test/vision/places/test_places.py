"""Recognising places, on a camera that passes a mural."""

import math

import numpy as np
import pytest

from xtree_ros import ConceptEncoder
from xtree_ros.vision.routes import match_routes

from helpers.robot import Robot, found, from_aside, novelty, sent
from helpers.scenes import walk

ROUTE = walk(60, step=0.06, noise=0)
ELSEWHERE = walk(40, seed=7, step=0.06, noise=0)


@pytest.fixture(scope="module")
def taught():
    robot = Robot()
    robot.see(ROUTE)
    return robot


def test_a_first_pass_is_new_and_too_early_at_first():
    robot = Robot()
    early = robot.see(ROUTE[:10])
    assert all(math.isnan(p.novelty) and p.match is None for p in early)
    assert "recent_seconds (2)" in robot.places.problem
    later = robot.see(ROUTE[10:])
    assert novelty(later[1:]).min() > 0.7
    assert not sent(later)
    assert not robot.places.problem
    ages_ns = [p.stamp_ns - p.match.stamp_ns for p in later if p.match]
    assert ages_ns and min(ages_ns) >= 2e9
    assert [place.frame for place in early + later] == list(range(60))


@pytest.mark.parametrize("speed", [0.5, 1, 3])
def test_a_second_pass_is_recognised_at_another_speed_and_in_other_light(speed):
    robot = Robot()
    robot.see(ROUTE + ELSEWHERE)
    kept, positions = len(robot.places), np.arange(0, 60, speed).astype(int)
    places = robot.see([ROUTE[i] for i in positions], gain=0.6)
    assert found(places, positions) > 0.85
    assert np.median(novelty(places)) < 0.1
    assert len(robot.places) <= kept + 1


@pytest.mark.parametrize("remember", [False, True])
def test_a_route_is_recognised_from_another_viewpoint_at_night(taught, remember):
    places = taught.restarted().see(map(from_aside, ROUTE), remember=remember)
    assert found(places, range(60), within=4) > 0.85


def test_nothing_is_sent_past_the_end_of_the_map():
    robot = Robot()
    robot.see(ROUTE[:30])
    places = robot.restarted().see(ROUTE, remember=False)
    assert sent(places[:30]) == 30
    assert not sent(places[35:])
    assert novelty(places[35:]).min() > 0.5


def test_min_score_takes_weaker_matches(taught):
    state = taught.encoder.state()
    state.values["settings"]["min_score"] = 0.0
    places = Robot(ConceptEncoder.from_state(state)).see(ELSEWHERE[:5], remember=False)
    assert all(place.revisit and place.score < 0.5 for place in places)


@pytest.mark.parametrize("pixels", [-14, 0, 9])
def test_the_offset_is_the_scenes_shift(taught, pixels):
    keyframe = taught.places.keyframes[10]
    view = np.roll(ROUTE[keyframe.frame], pixels, axis=1)
    (place,) = taught.restarted().see([view], remember=False)
    moved = pixels / 160 + (place.match.frame - keyframe.frame) * 0.06
    assert place.offset == pytest.approx(moved, abs=0.01)


def test_one_look_alike_view_closes_no_loop():
    tunnel = [walk(1, seed=11)[0]] * 15
    assert not sent(Robot().see(ROUTE[:20] + tunnel + ROUTE[20:] + tunnel + ELSEWHERE))


def test_a_slow_camera_finds_no_revisit_on_new_ground():
    assert not sent(Robot(rate=1 / 6).see(ROUTE))


def test_stale_stamps_make_no_revisit_and_no_time():
    encoder = ConceptEncoder()
    stamps = [0 if i % 10 == 9 else 10**18 + i * 10**8 for i in range(60)]
    places = [encoder.step(*pair).place for pair in zip(ROUTE, stamps, strict=True)]
    assert not sent(places)
    assert np.isnan(novelty(places[:49])).all()


def test_stamps_that_never_move_are_counted_and_named():
    encoder = ConceptEncoder(recent_seconds=1)
    places = [encoder.step(frame, 5).place for frame in ROUTE + ROUTE]
    assert found(places[66:], range(6, 60), within=3) > 0.9
    assert "stamps do not move" in encoder.places.problem


def test_time_may_jump_back():
    robot = Robot()
    robot.see(ROUTE)
    robot.stamp_ns = 0
    assert found(robot.see(ROUTE)[5:], range(5, 60)) > 0.9


def test_min_change_gates_only_learning():
    robot = Robot(min_change=255)
    assert found(robot.see(ROUTE + ROUTE)[65:], range(5, 60)) > 0.9


def test_standing_still_or_swaying_is_no_revisit():
    sway = [ROUTE[i] for i in (26, 28, 30, 28)] * 10
    assert not sent(Robot().see(ROUTE[:30] + [ROUTE[30]] * 40 + sway + ROUTE[30:]))


def test_standing_still_on_a_known_route(taught):
    positions = [*range(20), *[20] * 40, *range(20, 40)]
    assert found(taught.restarted().see([ROUTE[i] for i in positions]), positions) > 0.95


@pytest.mark.parametrize("scene", [ROUTE[0], np.linspace(110, 150, 160) * np.ones((120, 1))])
def test_parked_nothing_is_new_and_the_memory_does_not_grow(scene):
    robot = Robot()
    assert novelty(robot.see([scene] * 50, noise=4)[11:]).max() < 0.1
    assert len(robot.places) == 1


def test_in_the_dark_there_is_nothing_to_say(taught):
    robot = taught.restarted()
    assert np.isnan(novelty(robot.see([np.full((120, 160), 9)] * 20, noise=6))).all()
    assert "dark" in robot.places.problem
    assert len(robot.places) == len(taught.places)


def test_places_are_found_whatever_the_vocabulary_has_learned_since():
    encoder = ConceptEncoder(recent_seconds=0, learn_patches=30)
    frames = ROUTE[:30] + walk(20, 21, step=0.3) + ROUTE[:30]
    places = [encoder.step(frame, i * 10**9).place for i, frame in enumerate(frames)]
    assert found(places[55:], range(5, 30)) > 0.9


def test_the_memory_can_be_turned_off():
    assert np.isnan(novelty(Robot(max_keyframes=0).see(ROUTE[:20]))).all()


@pytest.mark.parametrize("history", [1, 4])
def test_a_routes_answer_uses_only_its_history(history):
    reference, query = ROUTE[::2], ELSEWHERE[::8] + ROUTE[11:50:2]
    whole = list(match_routes(reference, query, history=history))
    for end in (4, 6, 20):
        *_, alone = match_routes(reference, query[end + 1 - history : end + 1], history=history)
        assert alone.match.frame == whole[end].match.frame
        assert alone.score == pytest.approx(whole[end].score, rel=1e-4)
    assert all(abs(p.match.frame - i) <= 1 for i, p in enumerate(whole[-15:], 10))


def test_a_reference_is_never_cut_short_in_silence():
    with pytest.raises(ValueError, match="more than max_keyframes"):
        list(match_routes(ROUTE[:5], ROUTE[:1], max_keyframes=4))
