"""Keeping a model, with no ROS. test_node_model.py has the rest, on the real node."""

import fcntl
import os
from pathlib import Path

import numpy as np
import pytest

from xtree_ros import ConceptEncoder
from xtree_ros.storage.autosave import Autosave
from xtree_ros.vision.resume import resume

from helpers.scenes import walk

FRAMES = walk(60)
ADJUSTABLE = ["learn_patches", "min_change", "history", "recent_seconds", "grid_rows", "stride"]


def keep(path, given):
    return Autosave(path, lambda saved: resume(saved, given, "name another path"))


def teach(autosave, frames):
    for number, frame in enumerate(frames):
        autosave.model.step(frame, number * 10**9)
        autosave.changed()


@pytest.mark.parametrize("name", ADJUSTABLE)
def test_an_adjusted_setting_keeps_what_was_learned(tmp_path, name):
    first = keep(tmp_path / "model.npz", {})
    teach(first, FRAMES[:40])
    first.close()
    second = keep(first.path, {name: 3})
    assert len(second.model.places) == len(first.model.places) > 0
    np.testing.assert_array_equal(second.model.prototypes(), first.model.prototypes())
    teach(second, FRAMES[40:])
    second.close()
    assert getattr(ConceptEncoder.load(first.path).settings, name) == 3


def test_a_save_holds_the_moment_at_which_it_was_asked_for(tmp_path):
    autosave = keep(tmp_path / "model.npz", {})
    teach(autosave, FRAMES[:10])
    learned, saving = autosave.model.frames_learned, autosave.save()
    teach(autosave, FRAMES[10:])
    assert ConceptEncoder.load(saving.result()).frames_learned == learned
    assert autosave.unsaved
    autosave.close()
    assert ConceptEncoder.load(autosave.path).frames_learned > learned


def test_an_encoder_that_is_distrusted_never_replaces_the_good_model(tmp_path):
    autosave = keep(tmp_path / "model.npz", {})
    teach(autosave, FRAMES[:10])
    path = autosave.save().result()
    good = path.read_bytes()
    teach(autosave, FRAMES[10:])
    autosave.distrust()
    autosave.save_if_due(1e-9)
    autosave.close()
    assert path.read_bytes() == good


def test_a_model_is_saved_where_only_a_writable_file_can_be_locked(tmp_path, monkeypatch):
    monkeypatch.setattr(fcntl, "flock", fcntl.lockf)  # which is what an NFS client does
    autosave = keep(tmp_path / "model.npz", {})
    teach(autosave, FRAMES[:3])
    autosave.close()
    assert ConceptEncoder.load(autosave.path).frames_learned == 3


@pytest.mark.parametrize("disturb", [Path.touch, lambda path: path.write_bytes(path.read_bytes())])
def test_a_file_that_is_touched_or_copied_back_is_still_the_one_that_is_saved(tmp_path, disturb):
    autosave = keep(tmp_path / "model.npz", {})
    for frames in (FRAMES[:10], FRAMES[10:20]):
        teach(autosave, frames)
        autosave.flush()
        disturb(tmp_path / "model.npz")
        os.utime(tmp_path / "model.npz", (1, 1))
    autosave.close()
    assert not autosave.conflict
    assert ConceptEncoder.load(tmp_path / "model.npz").frames_learned == 20


def test_the_next_start_names_what_was_saved_elsewhere(tmp_path):
    first = keep(tmp_path / "model[1].npz", {})
    teach(first, FRAMES[:10])
    ConceptEncoder().save(first.path)
    first.close()
    assert first.path.name == "model[1].conflict-1.npz"
    second = keep(tmp_path / "model[1].npz", {})
    assert str(first.path) in second.conflict and "not been loaded" in second.conflict
