"""The height of the ground around a flight, and the coarser ground that ArduPilot makes of it."""

from __future__ import annotations

import hashlib
import io
import math
import zipfile
import zlib
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from attrs import field, frozen
from numpy.typing import NDArray

from flightdeck.engine.errors import InputError, unknown_schema
from flightdeck.engine.geo import METRES_PER_DEGREE
from flightdeck.engine.messages import msg

AGL, GROUND = "true.agl", "true.ground"
SCHEMA = 1
STORED_SUFFIX = ".terrain.npz"
"""Ends the name of the part of a scenario's terrain that a run keeps."""

Heights = NDArray[np.float64]


class Area(NamedTuple):
    """A box on the map, in degrees."""

    south: float
    west: float
    north: float
    east: float


class Sheet(NamedTuple):
    """Heights above the sea on a regular grid of degrees. Row 0 is the northernmost, and NaN is a void."""

    north: float
    west: float
    lat_step: float
    lon_step: float
    heights: NDArray[np.float32]

    def _cells(self, lat: Any, lon: Any) -> tuple[Any, Any, Any]:
        """Each place's row and column as fractions, and whether it lies on the sheet."""
        rows, columns = self.heights.shape
        row, column = (self.north - lat) / self.lat_step, (lon - self.west) / self.lon_step
        edge = 1e-6
        is_on = (row > -edge) & (row < rows - 1 + edge)
        is_on &= (column > -edge) & (column < columns - 1 + edge)
        return np.where(is_on, row, 0), np.where(is_on, column, 0), is_on

    def covers(self, lat: float, lon: float) -> bool:
        return bool(self._cells(lat, lon)[2])

    def height(self, lat: Any, lon: Any) -> Heights:
        """Between the four nearest samples. NaN off the sheet, and beside a void."""
        row, column, is_on = self._cells(lat, lon)
        rows, columns = self.heights.shape
        top = np.minimum(row.astype(int), rows - 2)
        left = np.minimum(column.astype(int), columns - 2)
        corners = [self.heights[top + down, left + right] for down in (0, 1) for right in (0, 1)]
        return np.where(is_on, _blend(corners, row - top, column - left), np.nan)

    def cut(self, area: Area) -> Sheet | None:
        """The part that covers an area, if any does."""
        top = max(0, math.floor((self.north - area.north) / self.lat_step))
        bottom = max(0, math.ceil((self.north - area.south) / self.lat_step) + 1)
        left = max(0, math.floor((area.west - self.west) / self.lon_step))
        right = max(0, math.ceil((area.east - self.west) / self.lon_step) + 1)
        heights = self.heights[top:bottom, left:right].copy()
        if min(heights.shape) < 2:
            return None
        north, west = self.north - top * self.lat_step, self.west + left * self.lon_step
        return self._replace(north=north, west=west, heights=heights)


def _blend(corners: list[Any], first: Any, second: Any) -> Any:
    """Bilinear, between the corners 00, 01, 10 and 11 of a cell."""
    near = corners[0] * (1 - second) + corners[1] * second
    far = corners[2] * (1 - second) + corners[3] * second
    return near * (1 - first) + far * first


@frozen
class Terrain:
    """Sheets of heights, of which the finest that knows a place counts."""

    sheets: tuple[Sheet, ...] = field(eq=False, repr=False)
    content_hash: str

    @classmethod
    def of(cls, sheets: Iterable[Sheet]) -> Terrain:
        ordered = tuple(sorted(sheets, key=lambda sheet: (sheet.lat_step, *sheet[:2])))
        digest = hashlib.sha256()
        for sheet in ordered:
            digest.update(repr((*map(float, sheet[:4]), sheet.heights.shape)).encode())
            digest.update(sheet.heights.tobytes())
        return cls(ordered, digest.hexdigest())

    def height(self, lat: Any, lon: Any) -> Heights:
        """Above the sea, at one place or at arrays of them. NaN where it is unknown."""
        known = np.full(np.shape(lat), np.nan)
        for sheet in self.sheets:
            known = np.where(np.isnan(known), sheet.height(lat, lon), known)
            if not np.isnan(known).any():
                break
        return known

    def why_unknown(self, lat: float, lon: float) -> str:
        """What is wrong at a place that has no height."""
        place = f"{lat:.5f}, {lon:.5f}"
        if any(sheet.covers(lat, lon) for sheet in self.sheets):
            return msg("the terrain has a void at {place}", place=place)
        return msg(
            "the terrain does not reach {place}, which is on the tile {tile}",
            place=place,
            tile=tile_name(math.floor(lat), math.floor(lon)),
        )

    def as_served(self, lat: Any, lon: Any, spacing: float) -> Heights:
        """The ground that ArduPilot knows, and on which its simulator stands: whole metres, `spacing` apart."""
        north, east = (metres / spacing for metres in grid_metres(lat, lon))
        row, column = np.floor(north), np.floor(east)
        corners = [
            np.round(self.height(*grid_place(lat, lon, (row + up) * spacing, (column + right) * spacing)))
            for up in (0, 1)
            for right in (0, 1)
        ]  # fmt: skip
        return np.asarray(_blend(corners, north - row, east - column))

    def to_bytes(self) -> bytes:
        arrays: dict[str, Any] = {
            f"heights{n}": sheet.heights for n, sheet in enumerate(self.sheets)
        }
        places = np.array([sheet[:4] for sheet in self.sheets], float)
        np.savez_compressed(data := io.BytesIO(), schema=SCHEMA, places=places, **arrays)
        return data.getvalue()


def grid_metres(lat: Any, lon: Any) -> tuple[Any, Any]:
    """North and east of the whole degrees below a place, from where ArduPilot counts its grid."""
    south, west = np.floor(lat), np.floor(lon)
    shrinking = np.cos(np.radians((lat + south) / 2))
    return (lat - south) * METRES_PER_DEGREE, (lon - west) * METRES_PER_DEGREE * shrinking


def grid_place(lat: Any, lon: Any, north: Any, east: Any) -> tuple[Any, Any]:
    """The reverse of `grid_metres`, in the grid that `lat` and `lon` lie in."""
    south, west = np.floor(lat), np.floor(lon)
    there = south + north / METRES_PER_DEGREE
    return there, west + east / (METRES_PER_DEGREE * np.cos(np.radians((there + south) / 2)))


def tile_name(south: int, west: int) -> str:
    """That of the SRTM tile with this corner, such as N21W157."""
    return f"{'NS'[south < 0]}{abs(south):02d}{'EW'[west < 0]}{abs(west):03d}"


def read_stored_terrain(path: Path) -> Terrain:
    return _from_bytes(path.read_bytes(), path)


@lru_cache(maxsize=4)
def _from_bytes(data: bytes, path: Path) -> Terrain:
    try:
        with np.load(io.BytesIO(data)) as arrays:
            if arrays["schema"] != SCHEMA:
                raise unknown_schema(str(arrays["schema"]), SCHEMA, str(path))
            return Terrain.of(
                Sheet(north, west, lat_step, lon_step, arrays[f"heights{number}"])
                for number, (north, west, lat_step, lon_step) in enumerate(
                    arrays["places"].tolist()
                )
            )
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error):
        raise InputError(msg("is damaged"), msg("Copy the run again."), path) from None
