"""What has left the battery that an aircraft file describes."""

from __future__ import annotations

import numpy as np

from flightdeck.engine.judge.metric import Unmeasurable, View
from flightdeck.engine.judge.record import FlightRecord
from flightdeck.engine.logs.recording import Series
from flightdeck.engine.logs.run import Telemetry
from flightdeck.engine.messages import msg
from flightdeck.engine.spec.aircraft import MEAN_CELL, Pack

OF_THE_PACK = (
    "SIM_BATT_VOLTAGE",
    "SIM_BATT_CAP_AH",
    "BATT_AMP_PERVLT",
    "BATT_AMP_OFFSET",
    "BATT_VOLT_MULT",
    "SIM_BAT_DRAIN",
    "SIM_BAT_MIN_PCT",
)
MOST_CENTIAMPS = 2**15 - 1
SPENT = 0.975
"""The share of its charge after which a lithium pack's voltage collapses."""


def emptied_at(telemetry: Telemetry, record: FlightRecord) -> float | None:
    """When the pack was first empty in the air. SIH, and a QuadPlane on its wing, would fly on."""
    if not record.pack:
        return None
    try:
        pack, charge, _ = drawn(View(telemetry, None, record, telemetry.span))
    except Unmeasurable:
        return None
    is_aloft = telemetry.height_over_ground().at(charge.t) > 1
    return next(iter(charge.t[(charge.v > SPENT * pack.capacity) & is_aloft].tolist()), None)


def why_unknown(telemetry: Telemetry, record: FlightRecord) -> str:
    """Why `emptied_at` cannot tell. Empty if it can, or if there is no pack to count."""
    try:
        if record.pack:
            drawn(View(telemetry, None, record, telemetry.span))
    except Unmeasurable as why:
        return str(why)
    return ""


def drawn(view: View) -> tuple[Pack, Series, Series]:
    """The pack, and the mAh and the Wh that had left its cells by each moment since boot."""
    assert view.record and view.record.pack
    pack, everything = view.record.pack, view.telemetry.span
    volts = view.signal("battery_voltage", everything)
    _require_the_pack_as_written(view)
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
    """What is left can be counted only of the file's own pack, read by a monitor that is right."""
    assert view.record
    changed = list(view.record.pack_params)
    if view.record.autopilot != "px4":  # whose voltage shows what a fault takes
        changed += [name for name in OF_THE_PACK if len(set(view.telemetry.param(name).v)) > 1]
    if changed:
        raise Unmeasurable(msg("{name} changed the simulated pack or its monitor", name=changed[0]))
