"""What the markers show: the chart of concepts, the trail, the map and the events."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from visualization_msgs.msg import Marker

from xtree_ros import ConceptEncoder
from xtree_ros.learners.base import Hierarchy
from xtree_ros.ros.markers import chart, floor
from xtree_ros.vision.drawing.palette import concept_colours
from xtree_ros.vision.drawing.trail import Trail, TrailStep
from xtree_ros.vision.places.poses import Pose

from helpers.markers import drawn, points_of, rgb, sent
from helpers.scenes import walk

FRAMES = walk(12)


def chart_of(tree, vector, usage):
    return sent(chart.chart_markers(tree, vector, usage, chart.WHOLE_VIEW))


@pytest.mark.parametrize("learn", [True, False], ids=["learned", "no concepts"])
@pytest.mark.parametrize(
    "settings",
    [
        {"max_concepts": 1},
        {"max_concepts": 16},
        {"max_concepts": 512, "max_members": 10},
        {"learner": "scent"},
        {"preset": "paper"},
    ],
    ids=str,
)
def test_the_chart_has_a_leaf_for_each_concept_and_keeps_the_rules(settings, learn):
    encoder = ConceptEncoder(**settings)
    for frame in FRAMES:
        vector = encoder.process(frame, learn).vector
        array = chart_of(encoder.learner.hierarchy(), vector, encoder.usage)
        leaves = drawn(array, "tree", Marker.SPHERE_LIST)
        assert sum(len(marker.points) for marker in leaves) == encoder.n_concepts
    assert bool(encoder.n_concepts) == learn


def test_leaves_and_bars_show_what_is_seen_in_the_concepts_colours():
    tree = Hierarchy(np.array([-1, 0, 0, 0]), np.array([-1, 3, 0, 2]))  # id 1 is vacant
    vector, usage = np.array([[0.2, 0, 0, 0.8], [0.4, 0, 0.3, 0.3]], np.float32)
    array = chart_of(tree, vector, usage)
    colours = concept_colours(4).tolist()
    unseen, rare, common = sorted(drawn(array, "tree", Marker.SPHERE_LIST), key=lambda m: m.scale.x)
    assert not unseen.colors and max(rgb(unseen.color)) < 100
    assert [rgb(colour) for colour in rare.colors + common.colors] == [colours[0], colours[3]]

    (bars,) = (marker for marker in drawn(array, "bars", Marker.LINE_LIST) if marker.colors)
    assert [rgb(colour) for colour in bars.colors[::2]] == [colours[0], colours[3]]
    heights = np.diff([point.z for point in bars.points])[::2]
    assert heights == pytest.approx(
        chart.WHOLE_VIEW.bars_height * chart.AXES[1, 2] * np.sqrt([0.25, 1])
    )


def test_the_map_is_thinned_and_each_name_is_written_once_where_it_applies():
    lap = [(Pose(x / 10, 0, 0), ["hall", "", "lab"][x // 100]) for x in range(300)]
    array = sent(floor.map_markers([*lap, *lap, (Pose(math.nan, 0, 0), "nowhere")]))
    names = drawn(array, "names", Marker.TEXT_VIEW_FACING)
    written = [(name.text, round(name.pose.position.x)) for name in names]
    assert written == [("hall", 5), ("lab", 25)]
    assert len(points_of(array, "keyframes")) == 4 * 30 / floor.MAP_SPACING
    assert len(sent(floor.map_markers([])).markers) == 1


def test_the_trail_has_the_scenes_colours_and_marks_novelty_and_revisits():
    trail = Trail()
    trail.steps = [
        TrailStep((0, 0, 0), 0, 0, scene=3, novelty=1.0),
        TrailStep((1, 0, 0), 1, 1, scene=0, novelty=0.2, revisit=True, earlier=(1, 1, 0)),
        TrailStep((2, 0, 0), 2, 2, scene=3, novelty=0.9, change=0.9),
    ]
    array = sent(floor.trail_markers(trail))
    (ribbon,) = drawn(array, "trail", Marker.LINE_STRIP)
    assert list(map(rgb, ribbon.colors)) == concept_colours(4)[[3, 0, 3]].tolist()
    assert points_of(array, "novelty")[:, 0].tolist() == [0, 0]
    assert points_of(array, "revisits")[:, :2].tolist() == [[1, 0], [1, 1]]


def test_an_event_is_marked_at_the_thing_or_else_by_a_line_towards_it():
    on_the_left = {"pose": Pose(10, 3, 0), "outline": np.array([[0.1, 0.5]]), "kind": "gone"}
    placed, unplaced = (SimpleNamespace(position=at, **on_the_left) for at in ((12, 2), None))
    array = sent(floor.map_markers([], origin=Pose(10, 0, 0), events=[placed, unplaced]))
    (lines,) = drawn(array, "events", Marker.LINE_LIST)
    foot, top, start, end = ((point.x, point.y) for point in lines.points)
    assert foot == top == (2, 2) and start == (0, 3) and end[0] > 1 and end[1] > 3.5
