"""Metres from home on a flat earth, which is exact enough within a few tens of kilometres."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from attrs import frozen

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

METRES_PER_DEGREE = 111_318.845
CIRCLE_CORNERS = 48
Place = tuple[float, float]
"""Metres north and east of home."""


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

    def bulge(self, way: Sequence[float] | NDArray[np.float64]) -> float:
        """The most by which the shortest route leaves a straight line on this map, going so far north and east."""
        radius = math.degrees(METRES_PER_DEGREE)
        return float(
            abs(way[1] * math.tan(math.radians(self.lat))) * math.hypot(*way) / (4 * radius)
        )

    def offset(self, lat: float, lon: float) -> tuple[float, float]:
        return (lat - self.lat) * METRES_PER_DEGREE, (lon - self.lon) * self.metres_per_degree_east


DEFAULT_HOME = Home(-35.363261, 149.165230, 584.0, 353.0)


def turn(angle: Any) -> Any:
    """An angle in degrees, or an array of them, brought into -180..180."""
    return (angle + 180.0) % 360.0 - 180.0


class Fence(NamedTuple):
    """A polygon, or with a radius a circle around its one place."""

    places: Sequence[Place]
    radius: float = 0.0
    excludes: bool = False

    @property
    def outline(self) -> list[Place]:
        """A closed line."""
        if not self.radius:
            return [*self.places, self.places[0]]
        (north, east), radius = self.places[0], self.radius
        angles = (math.tau * index / CIRCLE_CORNERS for index in range(CIRCLE_CORNERS + 1))
        return [
            (north + radius * math.cos(angle), east + radius * math.sin(angle)) for angle in angles
        ]

    def clearance(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        """Metres from each row of north and east to the nearest edge. Negative on the wrong side."""
        north, east = points.T
        import numpy as np  # which would be half of the trainer's start-up

        nearest, is_inside = np.full(len(points), math.inf), np.zeros(len(points), bool)
        for a, b in zip(self.places, [*self.places[1:], self.places[0]], strict=True):
            edge = np.subtract(b, a)
            along = np.clip((points - a) @ edge / max(edge @ edge, 1e-9), 0, 1)
            nearest = np.minimum(nearest, np.hypot(*(points - a - np.outer(along, edge)).T))
            if edge[1]:
                crossing = a[0] + (east - a[1]) * edge[0] / edge[1]
                is_inside ^= ((a[1] > east) != (b[1] > east)) & (north < crossing)
        depth = self.radius - nearest if self.radius else np.where(is_inside, nearest, -nearest)
        return -depth if self.excludes else depth
