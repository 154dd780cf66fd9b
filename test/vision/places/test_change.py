"""Noticing that something differs in a known place."""

import cv2
import numpy as np
import pytest

from helpers.robot import Robot, change, novelty, sent
from helpers.scenes import walk

GREY = walk(40, step=0.06, noise=0)
TINT = np.array([0.8, 1.0, 0.9])
ROUTE = [(frame[..., None] * TINT).astype(np.uint8) for frame in GREY]
IN_VIEW = slice(14)  # what stays in the picture for longer than this is taken for dirt
THING = walk(1, seed=7)[0]


@pytest.fixture(scope="module")
def taught():
    robot = Robot()
    robot.see(ROUTE)
    return robot


def shaken(frame, rng):
    turned = cv2.getRotationMatrix2D((80, 60), rng.uniform(-3, 3), rng.uniform(1, 1.08))
    turned[:, 2] += rng.uniform(-8, 8, 2)
    return cv2.warpAffine(frame, turned, (160, 120), borderMode=cv2.BORDER_REFLECT)


@pytest.mark.parametrize("gain", [1.2, 0.5, np.array([1.2, 1.0, 0.8])])
def test_exposure_white_balance_and_viewpoint_are_no_change(taught, gain):
    rng = np.random.default_rng(0)
    places = taught.restarted().see([shaken(frame, rng) for frame in ROUTE], gain=gain)
    assert sent(places) > 35
    assert change(places).max() < 0.5
    assert np.mean(novelty(places) < 0.5) > 0.9


def test_a_deck_that_always_fits_does_not_make_uneven_light_a_change():
    def with_deck(frame):
        return np.vstack([frame[:75], THING[75:, :, None] * TINT])

    uneven = 15 * np.sin(np.arange(160)[:, None] / 8) * [1, 0, -1]
    robot = Robot()
    robot.see(map(with_deck, ROUTE))
    places = robot.restarted().see(with_deck(frame + uneven) for frame in ROUTE)
    assert sent(places) > 35
    assert np.mean(change(places) >= 0.5) < 0.2


def test_an_object_of_three_percent_is_a_change_in_a_known_place(taught):
    frames = [cv2.rectangle(f.copy(), (70, 60), (93, 83), (40, 60, 200), -1) for f in ROUTE]
    places = taught.restarted().see(frames[IN_VIEW])
    assert sent(places) > 12
    assert np.mean(change(places) >= 0.5) > 0.9
    assert np.median(novelty(places)) >= 0.5
    assert places[10].difference()[:4].max() < 0.2
    assert places[10].difference()[6:8, 7:9].mean() > 0.5


def test_a_wall_that_changes_only_its_colour_is_a_change(taught):
    def repainted(frame):
        yuv = cv2.cvtColor(frame, cv2.COLOR_BGR2YCrCb)
        yuv[:70, 40:100, 1] += 25
        return cv2.cvtColor(yuv, cv2.COLOR_YCrCb2BGR)

    assert np.mean(change(taught.restarted().see(map(repainted, ROUTE[IN_VIEW]))) >= 0.5) > 0.9


def test_a_new_place_is_no_change(taught):
    places = taught.restarted().see(walk(20, seed=7, step=0.06))
    assert not change(places).any()
    assert np.mean(novelty(places) > 0.5) > 0.8


def test_a_parked_robot_notices_an_object_and_gets_used_to_it():
    robot = Robot()
    before = robot.see([GREY[0]] * 15)[-1]
    changed = GREY[0].copy()
    changed[60:, 100:] = THING[60:, 100:]
    after = robot.see([changed] * 3)[-1]
    assert before.novelty < 0.1 < 0.5 < min(after.novelty, after.change)
    cells = after.difference()
    assert cells[7:, 11:].mean() > cells[:5, :9].mean() + 0.3
    assert robot.see([changed] * 15)[-1].novelty < 0.1
