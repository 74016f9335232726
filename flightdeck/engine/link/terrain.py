"""The terrain protocol, by which a ground station serves a map to the autopilot."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from flightdeck.engine.link.commands import set_rates
from flightdeck.engine.link.dialect import mav
from flightdeck.engine.link.link import Link
from flightdeck.engine.terrain import Terrain, grid_metres, grid_place

BLOCK_ROWS, BLOCK_COLUMNS, SIDE = 7, 8, 4
"""The grid that one request is about has so many blocks, each of 4 by 4 heights."""


class TerrainServer:
    """Answers the vehicle's requests, once `serve` has asked it to make them."""

    def __init__(self, link: Link) -> None:
        self.link = link
        self.map: Terrain | None = None
        """Without one, the ground is flat."""
        self.asked_at = -math.inf
        self._home_height: int | None = None

    @property
    def is_served(self) -> bool:
        return self._home_height is not None

    def serve(self, home_amsl: float, rate: float) -> None:
        if self._home_height is None:
            self._home_height = max(-(2**15), min(2**15 - 1, round(home_amsl)))
            set_rates(self.link, {"TERRAIN_REQUEST": rate})

    def answer(self) -> None:
        if self._home_height is None:
            return
        for request in self.link.arrived("TERRAIN_REQUEST"):
            self.asked_at = self.link.now
            grid = (request["lat"], request["lon"], request["grid_spacing"])
            heights = self._heights(grid[0] / 1e7, grid[1] / 1e7, max(1, grid[2]))
            for block in range(BLOCK_ROWS * BLOCK_COLUMNS):
                if request["mask"] >> block & 1:
                    row, column = (SIDE * index for index in divmod(block, BLOCK_COLUMNS))
                    part = heights[row : row + SIDE, column : column + SIDE].ravel().tolist()
                    self.link.send(
                        mav.MAVLink_terrain_data_message(*grid, block, part), harness=True
                    )

    def _heights(self, lat: float, lon: float, spacing: int) -> NDArray[np.int_]:
        """Of the grid with this south-west corner, by rows from the south.

        ArduPilot wants whole grids for kilometres around, and does not arm without them. So a hole
        gets the nearest known height. The judge lets no flight over a hole pass.
        """
        rows, columns = np.indices((BLOCK_ROWS * SIDE, BLOCK_COLUMNS * SIDE))
        flat = np.full(rows.shape, self._home_height)
        if not self.map:
            return flat
        north, east = (round(metres / spacing) for metres in grid_metres(lat, lon))
        places = grid_place(lat, lon, (north + rows) * spacing, (east + columns) * spacing)
        heights = self.map.height(*places)
        holes = np.isnan(heights)
        if holes.all():
            return flat
        cells = rows + 1j * columns
        nearest = np.abs(cells[holes][:, None] - cells[~holes]).argmin(axis=1)
        heights[holes] = heights[~holes][nearest]
        return np.round(heights).astype(int)
