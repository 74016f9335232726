"""Metrics of the energy in the pack that an aircraft file describes."""

from __future__ import annotations

import numpy as np

from flightdeck.engine.judge.metric import FLIGHT, STRETCH, Measured, Unmeasurable, View, metric
from flightdeck.engine.judge.metrics.flight import touchdown
from flightdeck.engine.logs.recording import Series
from flightdeck.engine.messages import msg
from flightdeck.engine.spec.aircraft import MEAN_CELL, Pack

OF_THE_PACK = (
    "SIM_BATT_VOLTAGE",
    "SIM_BATT_CAP_AH",
    "BATT_AMP_PERVLT",
    "BATT_AMP_OFFSET",
    "BATT_VOLT_MULT",
)
MOST_CENTIAMPS = 2**15 - 1
LEAST_DISTANCE = 50.0
"""Metres. Over less, the energy for each kilometre says nothing."""


def _drawn(view: View) -> tuple[Pack, Series, Series]:
    """The pack, and the mAh and the Wh that had left its cells by each moment since boot."""
    assert view.record and view.record.pack
    pack, everything = view.record.pack, view.telemetry.span
    volts = view.signal("battery_voltage", everything)
    if view.record.autopilot == "px4":
        # SIH has no current, and shows its charge as a voltage. Disarming fills it again.
        full_to_empty = pack.cells * (view.param("BAT1_V_CHARGED") - view.param("BAT1_V_EMPTY"))
        lost = np.maximum(0, -np.diff(volts.v, prepend=volts.v[0])) / full_to_empty
        charge = np.cumsum(lost) * pack.capacity
        return (
            pack,
            Series(volts.t, charge),
            Series(volts.t, charge / 1000 * pack.cells * MEAN_CELL),
        )
    _require_the_pack_as_written(view)
    centiamps = view.signal("SYS_STATUS.current_battery", everything).at(volts.t)
    armed = view.telemetry.series("armed").at(volts.t) == 1
    if ((centiamps[armed] < 0) | (centiamps[armed] >= MOST_CENTIAMPS)).any():
        raise Unmeasurable(msg("the battery monitor gave no current, or over 327 A"))
    amps, hours = np.where(armed, centiamps / 100, 0), np.diff(volts.t, prepend=volts.t[0]) / 3600
    watts = amps * (volts.v + amps * pack.resistance)
    return (
        pack,
        Series(volts.t, np.cumsum(amps * hours) * 1000),
        Series(volts.t, np.cumsum(watts * hours)),
    )


def _require_the_pack_as_written(view: View) -> None:
    """The current tells what is left only of a pack that began full, read by a monitor that is right."""
    assert view.record
    changed = list(view.record.pack_params)
    changed += [name for name in OF_THE_PACK if len(set(view.telemetry.param(name).v)) > 1]
    if changed:
        raise Unmeasurable(msg("{name} changed the simulated pack or its monitor", name=changed[0]))


@metric("Wh", [FLIGHT, STRETCH], needs_pack=True)
def energy_used(view: View) -> Measured:
    """The energy that left the battery's cells. It needs an aircraft file with a `battery`."""
    _, _, energy = _drawn(view)
    return float(energy.at(view.span.end) - energy.at(view.span.start))


@metric("Wh", [FLIGHT, STRETCH], needs_pack=True, better="higher")
def energy_left(view: View) -> Measured:
    """The energy that the battery still held at the end."""
    pack, _, energy = _drawn(view)
    return max(0.0, pack.watt_hours - float(energy.at(view.span.end)))


@metric("Wh/km", [FLIGHT, STRETCH], needs_pack=True)
def energy_per_km(view: View) -> Measured:
    """The energy that was used for each kilometre over the ground."""
    _, _, energy = _drawn(view)
    times, places = view.track()
    if (metres := np.hypot(*np.diff(places, axis=0).T).sum()) < LEAST_DISTANCE:
        raise Unmeasurable(msg("the aircraft flew less than {metres:g} m", metres=LEAST_DISTANCE))
    return float((energy.at(times[-1]) - energy.at(times[0])) / metres * 1000)


@metric("%", needs_pack=True, better="higher")
def landing_reserve(view: View) -> Measured:
    """The share of the battery's charge that was left at the last contact with the ground."""
    pack, charge, _ = _drawn(view)
    contact, _ = touchdown(view)
    return max(0.0, 100 * (1 - float(charge.at(contact)) / pack.capacity)), contact
