"""The places that lie within a few links of one place, and how the robot moves among them."""

from __future__ import annotations

from functools import cached_property

RADIUS = 5  # links: the furthest that a neighbourhood reaches
NEAR = 2  # links: places this close to each other count as the same place
# The probability of passing so many links in a step.
MOVES = {-2: 0.005, -1: 0.02, 0: 0.13, 1: 0.69, 2: 0.115, 3: 0.03, 4: 0.01}


class Neighbourhood(dict[int, int]):
    """For each place around one, how many links ahead it is; negative if it is behind.

    Parameters:
        steps_ahead: How many steps lie between the place in the middle and the next.
    """

    def __init__(self, links: dict[int, int], steps_ahead: int = 1) -> None:
        super().__init__(links)
        self._steps_ahead = steps_ahead

    @cached_property
    def near(self) -> tuple[int, ...]:
        """The place in the middle, and those that count as the same place."""
        return tuple(place for place, links in self.items() if abs(links) <= NEAR)

    @cached_property
    def surroundings(self) -> tuple[int, ...]:
        """The places some way before and after those."""
        return tuple(place for place, links in self.items() if abs(links) > NEAR)

    @cached_property
    def moves(self) -> dict[int, float]:
        """The probability that the robot is at each place, a step after it was in the middle."""
        # Where the map has been thinned, the robot stays at a place for more than a step.
        moving_on = 1 / self._steps_ahead
        distances = list(self.values())
        moves = {}
        for place, links in self.items():
            if links in MOVES:
                branches = distances.count(links)
                staying = 1 - moving_on if links == 0 else 0.0
                moves[place] = moving_on * MOVES[links] / branches + staying
        return moves
