"""Chooses what a live view is compared with, and adds the changes that it shows to its answer."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from xtree_ros.vision.places.camera import Camera
from xtree_ros.vision.places.changes.detector import Detector, Finding, dirt_after
from xtree_ros.vision.places.changes.differences import Earlier
from xtree_ros.vision.places.changes.events import Events
from xtree_ros.vision.places.changes.glimpse import Glimpse
from xtree_ros.vision.places.changes.regions import CHANGED, Region
from xtree_ros.vision.places.map import Map
from xtree_ros.vision.places.place import Place
from xtree_ros.vision.places.poses import Pose
from xtree_ros.vision.places.standstill import Standstill
from xtree_ros.vision.places.view import View

AT_REST_SECONDS = 0.39  # after which a camera that has stopped notices what moves
ALMOST = 0.49  # the most that `change` can be without a region
NOVELTY = 0.8  # of a sure change, which stays below that of a new place
ROWS, COLUMNS = 12, 16  # of `Place.difference`


class Moment(NamedTuple):
    """When and where a view was taken."""

    seconds: float  # on the route's clock
    step: float  # how far the robot had come
    stepped: bool  # whether the view has moved on from the last step's
    pose: Pose | None
    remember: bool


class Watch:
    """Compares each view with the map, and with the view on which the camera came to rest.

    Attributes:
        events: What becomes of the changes.
    """

    def __init__(self, graph: Map, camera: Camera) -> None:
        self.events = Events(graph)
        self._camera, self._detector = camera, Detector()

    def compare(self, place: Place, view: View, pictures: Sequence[Earlier]) -> Place:
        """Judge a view by itself against the pictures of its match. It causes no event."""
        if not place.revisit:
            return self._unjudged(place, view, pictures)
        finding = self._detector.from_elsewhere(view, pictures, self._camera.dirt)
        return _answered(place, view, [finding], finding.regions)

    def look(
        self,
        place: Place,
        view: View,
        pictures: Sequence[Earlier],
        standstill: Standstill,
        moment: Moment,
    ) -> Place:
        """Judge a live view."""
        findings = self._at_rest(view, standstill)
        if place.revisit and not (findings and standstill.steady):
            findings.insert(0, self._detector.from_elsewhere(view, pictures, self._camera.dirt))
            if moment.stepped and not standstill.parked:
                self._camera.dirt = dirt_after(self._camera.dirt, findings[0])
        if place.revisit:
            standstill.keyframe = place.match
        if standstill.intruded and standstill.keyframe:
            place = replace(place, novelty=0.0)
        regions = []
        for region in (region for finding in findings for region in finding.regions):
            glimpse = Glimpse(
                region=region,
                view=view,
                frame=place.frame,
                stamp_ns=place.stamp_ns,
                keyframe=standstill.keyframe,
                pose=moment.pose,
                geometry=self._camera.turning.geometry,
                step=moment.step,
                seconds=moment.seconds,
                parked=standstill.parked,
            )
            if self.events.add(glimpse):
                regions.append(region)
        here = place.match.place if place.revisit and place.match else None
        due = self.events.after_look(here, moment.step, moment.seconds, moment.remember)
        place = replace(place, events=tuple(due))
        if findings:
            return _answered(place, view, findings, regions)
        return self._unjudged(place, view, pictures)

    def _at_rest(self, view: View, standstill: Standstill) -> list[Finding]:
        """Compare with the view at rest, if what differs from it is not the camera's own motion."""
        standstill.intruded = False
        if standstill.seconds < AT_REST_SECONDS:
            return []
        at_rest, dirt = standstill.steady or standstill.view, self._camera.dirt
        if finding := self._detector.from_here(view, at_rest, dirt):
            standstill.drifted = False
            return [finding]
        if standstill.drifted or not standstill.may_be_hidden:
            return []
        finding = self._detector.behind_intruder(view, at_rest, dirt)
        standstill.intruded = bool(finding.regions)
        standstill.drifted = not finding.regions
        return [finding]

    def _unjudged(self, place: Place, view: View, pictures: Sequence[Earlier]) -> Place:
        """Leave `change` as it is, but let the difference from the best match be asked for."""
        if not (pictures and place.match):
            return place
        dirt = self._camera.dirt
        return replace(
            place,
            _difference=lambda: _cells(
                view, [self._detector.from_elsewhere(view, pictures[:1], dirt)]
            ),
        )


def _answered(place: Place, view: View, findings: list[Finding], regions: list[Region]) -> Place:
    level = max(each.level for each in regions or findings)
    change = min(max(2 * level - CHANGED, 0.0), 1.0 if regions else ALMOST)
    novelty = place.novelty if math.isnan(place.novelty) else max(place.novelty, NOVELTY * change)
    return replace(
        place,
        change=change,
        novelty=novelty,
        _difference=lambda: _cells(view, findings),
        _mask=(lambda: _mask(view, regions)) if regions else None,
    )


def _cells(view: View, findings: Sequence[Finding]) -> np.ndarray:
    levels = view.levelling.as_taken(np.max([finding.levels for finding in findings], axis=0))
    return cv2.resize(levels, (COLUMNS, ROWS), interpolation=cv2.INTER_AREA).clip(0, 1)


def _mask(view: View, regions: Sequence[Region]) -> np.ndarray:
    return (
        view.levelling.as_taken(np.any([each.mask for each in regions], axis=0).astype(np.uint8))
        > 0
    )
