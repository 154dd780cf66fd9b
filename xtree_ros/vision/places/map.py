"""The map: places that are linked as they were driven, and what goes when it is full."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np

from xtree_ros.vision.places.alignment import to_bytes
from xtree_ros.vision.places.keyframes import Keyframe, Keyframes
from xtree_ros.vision.places.locating import USUAL_SPACING, consensus
from xtree_ros.vision.places.neighbourhood import RADIUS, Neighbourhood
from xtree_ros.vision.places.poses import Pose
from xtree_ros.vision.places.view import cells_of, jpeg

MAX_VIEWS = 4  # of one place
KEPT_NEIGHBOURHOODS = 1000  # once worked out, so that memory does not creep up in a large map
# A full map loses the place that leaves the smallest gap. These factors enlarge the gap of a place:
POSED_WORTH = 2.0  # that has a pose
NAMED_WORTH = 3.0  # that has a name
END_WORTH = 10.0  # that is an end or a fork
NAMES_LAST_WORTH = 1e9  # the last place of a named stretch goes last of all
GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly between whole numbers


@dataclass(eq=False)
class Location:
    """One place on the map.

    Attributes:
        views: The ids of its keyframes, oldest first.
        fixes: Where each of the last passes put it.
        pose: What most of those agree on.
        ahead: The ids of the places that the robot drove on to, each with its distance in steps.
        behind: The same for those that it came from.
    """

    views: list[int]
    name: str = ""
    fixes: Sequence[Pose] = ()
    pose: Pose | None = None
    ahead: dict[int, int] = field(default_factory=dict)
    behind: dict[int, int] = field(default_factory=dict)

    @property
    def has_lasting_pose(self) -> bool:
        """Whether its pose is a localiser's, which unlike one from odometry is saved."""
        return bool(self.pose and not self.pose.odometry)


class Map:
    """Places, with at most `capacity` keyframes among them.

    Attributes:
        places: Each place by its id, oldest first.
        keyframes: Their views, each with a copy of its place's name and pose.
        revision: Grows with every change.
        next_id: The id for the next keyframe.
    """

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.places: dict[int, Location] = {}
        self.keyframes = Keyframes(capacity + 1)
        self.revision = self.next_id = 0
        self._around: dict[int, Neighbourhood] = {}
        self._revalue: set[int] = set()

    @property
    def lasting_poses(self) -> int:
        """The number of places that have a localiser's pose."""
        return sum(place.has_lasting_pose for place in self.places.values())

    def add(self, keyframe: Keyframe) -> None:
        """Add a new place's first view, or a later view of a known one. Call `trim` after it."""
        if not keyframe.later:
            fixes = (keyframe.pose,) if keyframe.pose else ()
            self.places[keyframe.id] = Location([], keyframe.name, fixes, keyframe.pose)
        place = self.places[keyframe.place]
        if len(place.views) == MAX_VIEWS:
            self.keyframes.remove(place.views.pop(1))
        place.views.append(keyframe.id)
        if (keyframe.name, keyframe.pose) != (place.name, place.pose):
            keyframe = replace(keyframe, name=place.name, pose=place.pose)
        self.keyframes.append(keyframe)
        self.next_id = keyframe.id + 1
        self._changed(keyframe.place)

    def link(self, source: int, target: int, steps: int) -> None:
        """Note that the robot drove from one place to another."""
        self.places[source].ahead[target] = self.places[target].behind[source] = steps
        self._relinked(source, target)

    def rename(self, place_id: int, name: str) -> None:
        place = self.places[place_id]
        if name != place.name:
            place.name = name
            self._relabelled(place_id)

    def set_fixes(self, place_id: int, fixes: Sequence[Pose]) -> None:
        place = self.places[place_id]
        if fixes != place.fixes:
            place.fixes, place.pose = fixes, consensus(fixes)
            self._relabelled(place_id)

    def repaint(self, keyframe_id: int, picture: np.ndarray) -> None:
        """Give a keyframe another picture, taken from the same viewpoint."""
        old, descriptor = self.keyframes.with_id(keyframe_id), to_bytes(cells_of(picture))
        self.keyframes.replace(replace(old, picture_file=jpeg(picture), descriptor=descriptor))
        self.revision += 1

    def remove(self, keyframe_id: int) -> None:
        """Remove a keyframe. A place's first view takes the place and its links with it."""
        place_id = self.keyframes.with_id(keyframe_id).place
        place = self.places[place_id]
        for view in place.views[:] if keyframe_id == place_id else [keyframe_id]:
            place.views.remove(view)
            self.keyframes.remove(view)
        if not place.views:
            self._relinked(place_id, *place.ahead, *place.behind)
            for other in place.ahead:
                del self.places[other].behind[place_id]
            for other in place.behind:
                del self.places[other].ahead[place_id]
            del self.places[place_id]
        self.revision += 1

    def trim(self) -> None:
        """If the map is over its budget, remove what is worth least, and link across the gap."""
        worth = self.keyframes.worth
        for place_id in filter(self.places.__contains__, self._revalue):
            worth[self.keyframes.index_of(place_id)] = self._worth(place_id)
        self._revalue.clear()
        if len(self.keyframes) <= self.capacity:
            return
        least = self.keyframes[int(worth.argmin())].id  # later views are worth 0
        place = self.places.get(least)
        self.remove(least)
        if place:
            for source, target in product(place.behind, place.ahead):
                if target not in self.around(source):
                    self.link(source, target, place.behind[source] + place.ahead[target])

    def around(self, place_id: int) -> Neighbourhood:
        """Return the places near one. There are none around a place that has gone."""
        if place_id not in self._around:
            if place_id not in self.places:
                return Neighbourhood({})
            if len(self._around) >= KEPT_NEIGHBOURHOODS:
                self._around.clear()
            found = {place_id: 0}
            ahead, behind = {place_id}, {place_id}
            for links in range(1, RADIUS + 1):
                ahead = {p for at in ahead for p in self.places[at].ahead if p not in found}
                found |= dict.fromkeys(ahead, links)
                behind = {p for at in behind for p in self.places[at].behind if p not in found}
                found |= dict.fromkeys(behind, -links)
            self._around[place_id] = Neighbourhood(found, self.steps_ahead(place_id))
        return self._around[place_id]

    def steps_ahead(self, place_id: int) -> int:
        """Return how many steps lie between a place and the next."""
        return min(self.places[place_id].ahead.values(), default=1)

    def spacing(self, place_id: int) -> float:
        """Return how many metres lie between a place that has a pose and its further neighbour."""
        place, sides = self.places[place_id], []
        assert place.pose
        for side in (place.ahead, place.behind):
            poses = (self.places[other].pose for other in side)
            near = [pose for pose in poses if pose and pose.frame == place.pose.frame]
            sides += sorted(math.dist(place.pose[:2], pose[:2]) for pose in near)[:1]
        if not sides:
            return USUAL_SPACING
        longest_driven = 2 * min(sides) + 1  # along a far longer link, the robot was carried
        return min(max(sides), longest_driven)

    def _worth(self, place_id: int) -> float:
        """Return the gap that a place would leave, in steps, and more if it was taught."""
        place = self.places[place_id]
        names_beside = {self.places[other].name for other in place.ahead | place.behind}
        if place.name and place.name not in names_beside:
            return NAMES_LAST_WORTH
        gap: float = max(place.ahead.values(), default=1) + max(place.behind.values(), default=1)
        gap *= NAMED_WORTH if place.name else POSED_WORTH if place.pose else 1.0
        if not len(place.ahead) == len(place.behind) == 1:
            gap *= END_WORTH
        tie_break = (place_id * GOLDEN % 1) / 2  # equal gaps go evenly, and not from one end
        return gap + tie_break

    def _relabelled(self, place_id: int) -> None:
        place = self.places[place_id]
        for view in map(self.keyframes.with_id, place.views):
            self.keyframes.replace(replace(view, name=place.name, pose=place.pose))
        self._changed(place_id, *place.ahead, *place.behind)

    def _relinked(self, *place_ids: int) -> None:
        if self._around:  # it is empty while a map is being loaded
            stale = [other for place_id in place_ids for other in self.around(place_id)]
            for other in stale:
                self._around.pop(other, None)
        self._changed(*place_ids)

    def _changed(self, *place_ids: int) -> None:
        self._revalue.update(place_ids)
        self.revision += 1
