"""Metrics of the energy in the pack that an aircraft file describes."""

from __future__ import annotations

import numpy as np

from flightdeck.engine.judge.metric import FLIGHT, STRETCH, Measured, Unmeasurable, View, metric
from flightdeck.engine.judge.metrics.flight import touchdown
from flightdeck.engine.judge.pack import drawn
from flightdeck.engine.messages import msg

LEAST_DISTANCE = 50.0
"""Metres. Over less, the energy for each kilometre says nothing."""


@metric("Wh", [FLIGHT, STRETCH], needs_pack=True)
def energy_used(view: View) -> Measured:
    """The energy that left the battery's cells. It needs an aircraft file with a `battery`."""
    _, _, energy = drawn(view)
    return float(energy.at(view.span.end) - energy.at(view.span.start))


@metric("Wh", [FLIGHT, STRETCH], needs_pack=True, better="higher")
def energy_left(view: View) -> Measured:
    """The energy that the battery still held at the end."""
    pack, _, energy = drawn(view)
    return max(0.0, pack.watt_hours - float(energy.at(view.span.end)))


@metric("Wh/km", [FLIGHT, STRETCH], needs_pack=True)
def energy_per_km(view: View) -> Measured:
    """The energy that was used for each kilometre over the ground."""
    _, _, energy = drawn(view)
    times, places = view.track()
    if (metres := np.hypot(*np.diff(places, axis=0).T).sum()) < LEAST_DISTANCE:
        raise Unmeasurable(msg("the aircraft flew less than {metres:g} m", metres=LEAST_DISTANCE))
    return float((energy.at(times[-1]) - energy.at(times[0])) / metres * 1000)


@metric("%", needs_pack=True, better="higher")
def landing_reserve(view: View) -> Measured:
    """The share of the battery's charge that was left at the last contact with the ground."""
    pack, charge, _ = drawn(view)
    contact, _ = touchdown(view)
    return max(0.0, 100 * (1 - float(charge.at(contact)) / pack.capacity)), contact
