"""What the terrain, or the lack of it, keeps a flight from showing."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from flightdeck.engine.judge.record import Line
from flightdeck.engine.logs.run import Telemetry
from flightdeck.engine.messages import msg

MOST_FALSE_GROUND = 10.0
"""Metres above the real ground at which the simulator may stop an aircraft."""
CRASH_SECONDS = 1.5
TOUCHING = 0.3
"""Metres."""


def terrain_doubts(telemetry: Telemetry) -> Iterator[Line]:
    """Each moment from which the flight was not the one that the real ground would have given."""
    if not telemetry.terrain:
        return
    real, simulated = telemetry.ground
    alt, lat, lon = (telemetry.series(f"true.{name}") for name in ("alt", "lat", "lon"))
    for at in real.t[np.isnan(real.v) & np.isfinite(lat.at(real.t))][:1].tolist():
        why = telemetry.terrain.why_unknown(float(lat.at(at)), float(lon.at(at)))
        yield Line(at, msg("{why}, where the aircraft was at {at:.1f} s", why=why, at=at))
    gaps = simulated.v - real.v
    for row in np.flatnonzero((gaps > MOST_FALSE_GROUND) & (alt.v - simulated.v < TOUCHING))[:1]:
        remedy = (
            msg("A smaller TERRAIN_SPACING brings them nearer")
            if simulated.v.any()
            else msg("That ground is flat at the height of home, so start from the lowest place")
        )
        text = msg(
            "at {at:.1f} s the aircraft met the simulator's ground, {gap:.0f} m above the real one. {remedy}",
            at=alt.t[row],
            gap=gaps[row],
            remedy=remedy,
        )
        # ArduPilot's ground is nowhere higher than the real one close by, so a crash on it stands.
        yield Line(float(alt.t[row]) + CRASH_SECONDS * bool(simulated.v.any()), text)
