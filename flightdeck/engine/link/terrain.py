"""The terrain protocol. A ground station serves a map; flightdeck's world is flat."""

from __future__ import annotations

import math

from flightdeck.engine.link.commands import set_rates
from flightdeck.engine.link.dialect import mav
from flightdeck.engine.link.link import Link

BLOCKS = 56
"""In the grid that one request is about. Each has 4 by 4 heights."""


class FlatTerrain:
    """Answers the vehicle's requests with one height, once `serve` has asked it to make them."""

    def __init__(self, link: Link) -> None:
        self.link = link
        self.asked_at = -math.inf
        self._height: int | None = None

    @property
    def is_served(self) -> bool:
        return self._height is not None

    def serve(self, amsl: float, rate: float) -> None:
        if self._height is None:
            self._height = max(-(2**15), min(2**15 - 1, round(amsl)))
            set_rates(self.link, {"TERRAIN_REQUEST": rate})

    def answer(self) -> None:
        if self._height is None:
            return
        for request in self.link.arrived("TERRAIN_REQUEST"):
            self.asked_at = self.link.now
            grid = (request["lat"], request["lon"], request["grid_spacing"])
            for block in range(BLOCKS):
                if request["mask"] >> block & 1:
                    data = mav.MAVLink_terrain_data_message(*grid, block, [self._height] * 16)
                    self.link.send(data, harness=True)
