"""Where a vehicle truly was, as the simulator tells it."""

from __future__ import annotations

import numpy as np

from flightdeck.engine.geo import Place
from flightdeck.engine.logs.recording import Span
from flightdeck.engine.logs.run import Telemetry
from flightdeck.engine.scales import Array
from flightdeck.engine.spec.missions import TERRAIN_FRAMES


class TrueTrack:
    """One row for each sample of the ground truth. Heights are above where the vehicle first stood."""

    def __init__(self, telemetry: Telemetry) -> None:
        self.t: Array = telemetry.series("true.north").known().t

        def column(name: str) -> Array:
            return np.asarray(telemetry.series(f"true.{name}").at(self.t))

        self.places: Array = np.column_stack([column("north"), column("east")])
        self.velocity: Array = np.column_stack([column("north_speed"), column("east_speed")])
        self.speed: Array = column("groundspeed")
        self.climb: Array = column("climb")
        self.height: Array = column("alt") - column("alt")[:1]
        over_ground = telemetry.height_over_ground().at(self.t)
        self.over_ground: Array = over_ground - over_ground[:1]
        """The same as `height` where the ground is flat."""
        self.known_ground: Array = np.nan_to_num(telemetry.ground.simulated.at(self.t))
        """The height of the ground as the autopilot and the simulator have it."""

    def __len__(self) -> int:
        return len(self.t)

    def index(self, at: float) -> int:
        """The row that was the latest at this time, or the first."""
        return max(0, int(np.searchsorted(self.t, at + 1e-6)) - 1)

    def rows(self, span: Span) -> slice:
        return slice(self.index(span.start), self.index(span.end) + 1)

    def place_at(self, at: float) -> Place:
        north, east = self.places[self.index(at)].tolist()
        return north, east

    def height_at(self, at: float) -> float:
        return float(self.height[self.index(at)])

    def over_ground_at(self, at: float) -> float:
        return float(self.over_ground[self.index(at)])

    def heights_in(self, frame: int | None) -> Array:
        """As a mission item in this frame counts them."""
        return self.height - self.known_ground if frame in TERRAIN_FRAMES else self.height
