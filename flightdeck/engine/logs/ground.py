"""The ground beneath a flight over terrain: as it really is, and as the simulator had it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from flightdeck.engine.logs.recording import Recording, Series
from flightdeck.engine.terrain import Terrain


class Ground(NamedTuple):
    """Heights above home, at each sample of the truth."""

    real: Series
    """Unknown over a hole in the terrain."""
    simulated: Series
    """What the simulator lets the aircraft stand on, and what the autopilot follows."""

    @property
    def floor(self) -> Series:
        """The higher of the two, which is the one that an aircraft meets."""
        return Series(self.real.t, np.fmax(self.real.v, self.simulated.v))


def ground_beneath(telemetry: Recording, terrain: Terrain | None) -> Ground:
    """Flat without terrain. Of the simulators, only ArduPilot's follows it, on the grid that it is served."""
    alt, home = telemetry.series("true.alt"), telemetry.home
    flat = Series(alt.t, np.zeros(len(alt)), alt.source)
    if not terrain:
        return Ground(flat, flat)
    lat, lon = (telemetry.series(f"true.{name}").at(alt.t) for name in ("lat", "lon"))
    real = Series(alt.t, terrain.height(lat, lon) - home.alt, alt.source)
    spacing = telemetry.series("TERRAIN_REQUEST.grid_spacing")
    if not len(spacing) or telemetry.params.get("SIM_TERRAIN") == 0:
        return Ground(real, flat)
    at_home = np.nan_to_num(terrain.as_served(home.lat, home.lon, spacing.v[0]), nan=home.alt)
    served = terrain.as_served(lat, lon, spacing.v[0]) - at_home
    return Ground(real, Series(alt.t, np.where(np.isnan(served), real.v, served)))
