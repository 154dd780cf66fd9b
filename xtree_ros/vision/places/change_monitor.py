"""Chooses what a live view is compared with, and adds the changes that it shows to its answer."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from xtree_ros.vision.places.camera import Camera
from xtree_ros.vision.places.changes.detection import Detection
from xtree_ros.vision.places.changes.detector import Detector, Finding, dirt_after
from xtree_ros.vision.places.changes.differences import Reference
from xtree_ros.vision.places.changes.events import Events
from xtree_ros.vision.places.changes.regions import CHANGED, ChangedRegion
from xtree_ros.vision.places.map import Map
from xtree_ros.vision.places.place import Place
from xtree_ros.vision.places.poses import Pose
from xtree_ros.vision.places.standstill import Standstill
from xtree_ros.vision.places.view import View

AT_REST_SECONDS = 0.39  # after which a camera that has stopped notices what moves
MOST_WITHOUT_REGION = 0.49  # the most that `change` can be without a region
CHANGE_NOVELTY = 0.8  # of a sure change, which stays below that of a new place
DIFFERENCE_ROWS, DIFFERENCE_COLUMNS = 12, 16  # of `Place.difference`


class ViewContext(NamedTuple):
    """When and where a view was taken."""

    seconds: float  # on the route's clock
    step: float  # how far the robot had come
    stepped: bool  # whether the view has moved on from the last step's
    pose: Pose | None
    remember: bool


class ChangeMonitor:
    """Compares each view with the map, and with the view on which the camera came to rest.

    Attributes:
        events: What becomes of the changes.
    """

    def __init__(self, graph: Map, camera: Camera) -> None:
        self.events = Events(graph)
        self._camera, self._detector = camera, Detector()

    def compare(self, place: Place, view: View, references: Sequence[Reference]) -> Place:
        """Judge a view by itself against the pictures of its match. It causes no event."""
        if not place.revisit:
            return self._unjudged(place, view, references)
        finding = self._detector.from_elsewhere(view, references, self._camera.dirt)
        return _answered(place, view, [finding], finding.regions)

    def look(
        self,
        place: Place,
        view: View,
        references: Sequence[Reference],
        standstill: Standstill,
        context: ViewContext,
    ) -> Place:
        """Judge a live view."""
        findings = self._at_rest(view, standstill)
        if place.revisit and not (findings and standstill.steady):
            findings.insert(0, self._detector.from_elsewhere(view, references, self._camera.dirt))
            if context.stepped and not standstill.parked:
                self._camera.dirt = dirt_after(self._camera.dirt, findings[0])
        if place.revisit:
            standstill.keyframe = place.match
        if standstill.intruded and standstill.keyframe:
            place = replace(place, novelty=0.0)
        regions = []
        for region in (region for finding in findings for region in finding.regions):
            detection = Detection(
                region=region,
                view=view,
                frame=place.frame,
                stamp_ns=place.stamp_ns,
                keyframe=standstill.keyframe,
                pose=context.pose,
                geometry=self._camera.turning.geometry,
                step=context.step,
                seconds=context.seconds,
                parked=standstill.parked,
            )
            if self.events.add(detection):
                regions.append(region)
        here = place.match.place if place.revisit and place.match else None
        due = self.events.after_look(here, context.step, context.seconds, context.remember)
        place = replace(place, events=tuple(due))
        if findings:
            return _answered(place, view, findings, regions)
        return self._unjudged(place, view, references)

    def _at_rest(self, view: View, standstill: Standstill) -> list[Finding]:
        """Compare with the view at rest, if what differs from it is not the camera's own motion."""
        if standstill.seconds < AT_REST_SECONDS:
            return []
        at_rest, dirt = standstill.steady or standstill.view, self._camera.dirt
        if finding := self._detector.from_here(view, at_rest, dirt):
            standstill.note_cause()
            return [finding]
        if standstill.drifted or not standstill.may_be_hidden:
            return []
        finding = self._detector.behind_intruder(view, at_rest, dirt)
        standstill.note_cause(intruder=bool(finding.regions), drift=not finding.regions)
        return [finding]

    def _unjudged(self, place: Place, view: View, references: Sequence[Reference]) -> Place:
        """Leave `change` as it is, but let the difference from the best match be asked for."""
        if not (references and place.match):
            return place
        dirt = self._camera.dirt

        def difference() -> np.ndarray:
            return _cells(view, [self._detector.from_elsewhere(view, references[:1], dirt)])

        return replace(place, _difference=difference)


def _answered(
    place: Place, view: View, findings: list[Finding], regions: list[ChangedRegion]
) -> Place:
    level = max(each.level for each in regions or findings)
    stretched = CHANGED + 2 * (level - CHANGED)  # so that half of the threshold gives 0
    change = min(max(stretched, 0.0), 1.0 if regions else MOST_WITHOUT_REGION)
    novelty = (
        place.novelty if math.isnan(place.novelty) else max(place.novelty, CHANGE_NOVELTY * change)
    )
    return replace(
        place,
        change=change,
        novelty=novelty,
        _difference=lambda: _cells(view, findings),
        _mask=(lambda: _mask(view, regions)) if regions else None,
    )


def _cells(view: View, findings: Sequence[Finding]) -> np.ndarray:
    levels = view.levelling.as_taken(np.max([finding.levels for finding in findings], axis=0))
    size = DIFFERENCE_COLUMNS, DIFFERENCE_ROWS
    return cv2.resize(levels, size, interpolation=cv2.INTER_AREA).clip(0, 1)


def _mask(view: View, regions: Sequence[ChangedRegion]) -> np.ndarray:
    changed = np.any([region.mask for region in regions], axis=0)
    return view.levelling.as_taken(changed.astype(np.uint8)) > 0
