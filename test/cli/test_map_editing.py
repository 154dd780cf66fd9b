"""`xtree map`, and the library's methods behind it."""

import pytest

from xtree_ros import ConceptEncoder
from xtree_ros.cli.main import main
from xtree_ros.storage.file_lock import LockedFile

from helpers.patrols import FRAMES, POSES, route, taught
from helpers.robot import Robot, sent


@pytest.fixture(scope="module")
def teacher():
    return taught()


@pytest.fixture
def model(teacher, tmp_path):
    teacher.encoder.save(tmp_path / "model.npz")
    return tmp_path / "model.npz"


def xtree_map(*arguments):
    return main(["map", *map(str, arguments)])


def names(path):
    return list(dict.fromkeys(k.name for k in ConceptEncoder.load(path).places.keyframes))


def test_the_places_are_listed_and_drawn(model, teacher, capsys, tmp_path):
    assert xtree_map(model) == 0
    count, _, hall, store = capsys.readouterr().out.splitlines()
    assert count.startswith(f"{len(teacher.places)} places") and store.endswith("store")
    assert hall.startswith("0-") and "0.0, 0.0" in hall
    assert xtree_map(model, "--out", tmp_path / "map.html") == 0
    assert (tmp_path / "map.html").read_text().count("<img") == len(teacher.places)


def test_renaming_and_unnaming_keep_each_old_file(model):
    original = model.read_bytes()
    assert xtree_map(model, "rename", "hall", "Küche 2") == 0
    assert names(model) == ["Küche 2", "store"]
    assert xtree_map(model, "rename", "0-3,5", "dock") == xtree_map(model, "unname", "store") == 0
    assert names(model) == ["dock", "Küche 2", ""]
    assert model.with_name("model.before-edit-1.npz").read_bytes() == original
    assert names(model.with_name("model.before-edit-3.npz"))[-1] == "store"


def test_a_stretch_that_is_forgotten_is_new_ground_and_the_rest_is_known(model):
    assert xtree_map(model, "forget", "store") == 0
    places = Robot(ConceptEncoder.load(model)).see(route(), remember=False)
    assert sent(places[:70]) > 65 and not sent(places[90:])


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (["rename", "kitchen", "a"], "The names are: hall, store"),
        (["forget", "900-999"], "no place has the id"),
        (["rename", "hall", "x" * 201], "200 letters"),
        (["merge", "nowhere.npz"], "nowhere.npz"),
    ],
)
def test_a_bad_edit_names_its_cause_and_changes_nothing(model, capsys, edit, cause):
    original = model.read_bytes()
    assert xtree_map(model, *edit) == 1 and cause in capsys.readouterr().err
    assert model.read_bytes() == original and not list(model.parent.glob("*before*"))


def test_a_name_that_is_also_an_id_is_not_guessed_at(model, capsys):
    assert xtree_map(model, "rename", "store", "3") == 0
    assert xtree_map(model, "forget", "3") == 1 and "a name and an id" in capsys.readouterr().err


def test_a_running_nodes_lock_is_respected(model, capsys):
    node = LockedFile(model)
    node.claim()
    assert xtree_map(model, "forget", "hall") == 1 and "Stop it first" in capsys.readouterr().err
    assert xtree_map(model) == 0
    node.release()


def part_of_the_route(path, part, name, frame="map", **settings):
    robot = Robot(**settings)
    robot.places.name = name
    robot.see(route()[part], poses=[pose._replace(frame=frame) for pose in POSES[part]])
    robot.encoder.save(path)
    return path


def test_two_maps_become_one_in_which_common_places_are_not_doubled(tmp_path, teacher):
    ours = part_of_the_route(tmp_path / "a.npz", slice(100), "ours")
    assert (
        xtree_map(ours, "merge", part_of_the_route(tmp_path / "b.npz", slice(51, None), "b")) == 0
    )
    robot = Robot(ConceptEncoder.load(ours))
    assert len(robot.places) == pytest.approx(len(teacher.places), abs=2)
    places = robot.see(route(), remember=False)
    assert sent(places) > FRAMES - 3 and [places[n].match.name for n in (75, 125)] == ["ours", "b"]
    errors = [abs(p.pose.x - true.x) for p, true in zip(places, POSES, strict=True) if p.pose]
    assert len(errors) > 0.9 * FRAMES and max(errors) < 0.4


def test_maps_that_share_no_frame_or_do_not_fit_are_not_merged(tmp_path, capsys):
    ours = part_of_the_route(tmp_path / "a.npz", slice(40), "a", max_keyframes=25)
    assert (
        xtree_map(ours, "merge", part_of_the_route(tmp_path / "b.npz", slice(9), "b", "b/map")) == 1
    )
    assert "share no frame" in capsys.readouterr().err
    theirs = part_of_the_route(tmp_path / "c.npz", slice(60, 100), "c")
    assert xtree_map(ours, "merge", theirs) == 1 and "max_keyframes" in capsys.readouterr().err
    assert xtree_map(ours, "merge", theirs, "--max-keyframes", 100) == 0
    assert names(ours) == ["a", "c"]
