"""Changes as events, and how they become normal."""

import cv2
import numpy as np
import pytest

from xtree_ros.vision.geometry import Geometry, Lens, Mount
from xtree_ros.vision.places.poses import Pose

from helpers.patrols import BLUE, POSES, RED, patrol, route, taught
from helpers.robot import Robot, change, novelty, sent
from helpers.scenes import walk

BOX = route((100, RED))


@pytest.fixture(scope="module")
def teacher():
    return taught()


def test_the_frames_that_show_a_change_become_one_event(teacher):
    assert patrol(teacher.restarted(), route()) == []
    first, second = patrol(teacher.restarted(), route((30, BLUE), (100, RED)))
    assert (first.name, second.name, second.kind, second.passes) == ("hall", "store", "appeared", 1)
    assert second.pose.x == pytest.approx(10, abs=1) and second.position is None
    x, y = (second.outline.mean(axis=0) * (160, 120)).astype(int)
    assert second.after[y, x].tolist() == pytest.approx(RED, abs=12)
    assert second.before[y, x, 2] < second.before[y, x, 1] + 12
    assert np.ptp(second.outline, axis=0) == pytest.approx((30 / 160, 40 / 120), abs=0.06)


@pytest.mark.parametrize("restarts", [True, False])
def test_a_change_is_normal_after_the_third_pass_and_its_going_is_an_event(teacher, restarts):
    robot, days = teacher.restarted(), []
    for frames in [BOX] * 5 + [route()] * 4:
        robot = robot.restarted() if restarts else robot
        days.append([(e.kind, e.passes, e.accepted) for e in patrol(robot, frames)])
    came, went = ([[(kind, n, n == 3)] for n in (1, 2, 3)] for kind in ("appeared", "gone"))
    assert days == [*came, [], [], *went, []]
    assert len(robot.places) <= len(teacher.places) + 2


def test_a_frozen_map_reports_a_change_on_every_pass(teacher):
    robot = teacher.restarted()
    assert [len(patrol(robot, BOX, remember=False)) for _ in range(5)] == [1] * 5
    pairs = zip(robot.places.keyframes, teacher.places.keyframes, strict=True)
    assert all(now.picture_file == before.picture_file for now, before in pairs)


def test_things_that_come_and_go_never_add_up_to_a_normal_one(teacher):
    robot = teacher.restarted()
    passes = [event.passes for frames in [BOX, route()] * 3 for event in patrol(robot, frames)]
    assert passes == [1, 1, 1]


@pytest.mark.parametrize("restarts", [True, False])
def test_accepting_makes_a_change_normal_at_once(teacher, restarts):
    robot = teacher.restarted()
    patrol(robot, BOX)
    robot = robot.restarted() if restarts else robot
    assert robot.places.accept() == 1
    places = robot.see(BOX)
    assert change(places).max() < 0.5 and not any(place.events for place in places)
    assert [event.kind for event in patrol(robot, route())] == ["gone"]


def test_light_that_changes_on_part_of_the_route_is_no_event(teacher):
    dimmed = [frame.copy() for frame in route()]
    for number in range(40, 80):
        dimmed[number][:, max(0, 8 * (60 - number)) :] //= 2
    assert patrol(teacher.restarted(), dimmed) == []


def test_a_thing_beside_a_dimmed_part_of_the_view_has_its_own_outline(teacher):
    frames = [frame.copy() for frame in BOX]
    for frame in frames[90:110]:
        frame[:48] //= 2
    (event,) = patrol(teacher.restarted(), frames)
    assert np.ptp(event.outline, axis=0) == pytest.approx((30 / 160, 40 / 120), abs=0.08)


def test_a_mark_on_the_floor_that_is_seen_from_aside_is_no_change():
    def with_tape(aside):
        frames = [frame.copy() for frame in route()[:12]]
        for frame in frames:
            frame[70:] = 110
            corners = np.array([[78, 70], [82, 70], [92 + aside, 119], [68 + aside, 119]])
            cv2.fillConvexPoly(frame, corners, (30, 220, 240))
        return frames

    robot = Robot()
    robot.see(with_tape(0))
    places = robot.restarted().see(with_tape(30))
    assert sent(places) > 6 and np.nanmax(change(places)) < 0.5


@pytest.mark.parametrize("remember", [True, False])
@pytest.mark.parametrize("width", [6, 30, 120])
def test_an_intruder_of_any_size_before_a_standing_camera_is_one_event(teacher, remember, width):
    robot, scene, coat = (
        teacher.restarted(),
        route()[40],
        walk(1, seed=9)[0][..., None] * (0.2, 0.2, 1),
    )
    robot.see([scene] * 15, remember=remember)
    frames = [scene.copy() for _ in range(20)]
    for left, frame in enumerate(frames):
        frame[10:110, 2 * left :][:, :width] = coat[10:110, :width]
    places = robot.see(frames, remember=remember)
    assert change(places).min() >= 0.5 and novelty(places).max() <= 0.8
    assert places[0].change_mask()[10:50, : width // 2].mean() > 0.5
    assert len(patrol(robot, [scene] * 15, remember=remember)) == 1
    assert len(patrol(robot, frames + [scene] * 15, remember=remember)) == 1
    assert len(robot.places) == len(teacher.places)


def test_driving_off_onto_new_ground_is_no_change():
    robot = Robot()
    places = robot.see(route()[:1] * 20 + route()[1:40])
    assert np.nanmax(change(places)) < 0.5 and len(robot.places) > 10


def test_a_thing_on_the_ground_is_placed_by_its_foot():
    robot, scene = Robot(), route()[0]
    robot.encoder.geometry = Geometry(Lens(0.6, 0.8), Mount((0, 0, 0.8)))
    boxed = cv2.rectangle(scene.copy(), (46, 60), (66, 98), RED, -1)  # 2 m ahead and 0.5 m left
    (event,) = patrol(robot, [scene] * 15 + [boxed] * 5, poses=[Pose(10, 5, np.pi / 2)] * 20)
    assert event.position == pytest.approx((9.5, 7), abs=0.2)


def test_a_change_that_stays_in_view_is_reported_without_waiting_for_it_to_leave(teacher):
    robot = teacher.restarted()
    robot.see(BOX[:100], poses=POSES)
    places = robot.see(BOX[100:101] * 100, poses=POSES[100:101] * 100)
    assert sum(len(place.events) for place in places) == 1
    assert patrol(robot, BOX[101:], poses=POSES[101:]) == []
