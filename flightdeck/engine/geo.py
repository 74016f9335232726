"""Metres from home on a flat earth, which is exact enough within a few tens of kilometres."""

from __future__ import annotations

import math
from typing import Any

from attrs import frozen

METRES_PER_DEGREE = 111_318.845


@frozen
class Home:
    """Where the aircraft stands at boot. `alt` is above mean sea level."""

    lat: float
    lon: float
    alt: float
    heading: float = 0.0

    @property
    def metres_per_degree_east(self) -> float:
        return METRES_PER_DEGREE * math.cos(math.radians(self.lat))

    def coordinates(self, north: float, east: float) -> tuple[float, float]:
        return self.lat + north / METRES_PER_DEGREE, self.lon + east / self.metres_per_degree_east

    def distance_to(self, lat: float, lon: float) -> float:
        """Along a great circle, so that it holds between continents too."""
        a, b, across = map(math.radians, (self.lat, lat, lon - self.lon))
        cosine = math.sin(a) * math.sin(b) + math.cos(a) * math.cos(b) * math.cos(across)
        return math.degrees(math.acos(max(-1.0, min(1.0, cosine)))) * METRES_PER_DEGREE

    def offset(self, lat: float, lon: float) -> tuple[float, float]:
        return (lat - self.lat) * METRES_PER_DEGREE, (lon - self.lon) * self.metres_per_degree_east


DEFAULT_HOME = Home(-35.363261, 149.165230, 584.0, 353.0)


def turn(angle: Any) -> Any:
    """An angle in degrees, or an array of them, brought into -180..180."""
    return (angle + 180.0) % 360.0 - 180.0
