"""The throttle of a hover, from that of the whole flight with climbs, turns and speed taken out."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from flightdeck.engine.firmware.aircraft.design import GRAVITY
from flightdeck.engine.firmware.aircraft.sitl import (
    MotorCurve,
    believed_volts,
    motors_prefix,
    voltage_range,
)
from flightdeck.engine.fitting.battery import BatteryFit
from flightdeck.engine.fitting.drag import Wind
from flightdeck.engine.fitting.estimate import Estimate, measured, regress
from flightdeck.engine.fitting.samples import RATE, Mask, Samples, resampled, smoothed
from flightdeck.engine.messages import msg
from flightdeck.engine.scales import Array
from flightdeck.engine.spec.aircraft import QUANTITIES

BRISK_CLIMB, BRISK_SPEED = 5.0, 15.0
"""m/s, by which the effects of climbing and of speed are brought to one scale."""


def fit_hover_throttle(
    flights: Sequence[tuple[Samples, Mask]],
    winds: Sequence[Wind],
    battery: BatteryFit,
    vehicle: str,
) -> Estimate:
    """On ArduPilot that of a full pack, from which its simulator gets the logged one at the logged voltage."""
    from scipy.optimize import brentq

    log, pack = flights[0][0].log, battery.pack
    curve = None
    if pack and log.identity.autopilot == "ardupilot":
        curve = MotorCurve.of(voltage_range(pack, vehicle) | log.params, motors_prefix(vehicle))
    rows = []
    for (samples, used), wind in zip(flights, winds, strict=True):
        effort = samples.throttle
        if curve and pack:
            logged = resampled(samples.log.series("BAT.VoltR"), samples.t)
            usual = believed_volts(samples.volts, np.nan_to_num(samples.amps), pack)
            believed = np.where(logged > 0, logged, usual)
            thinner = samples.throttle / samples.density
            effort = samples.density * curve.simulated_share(thinner, samples.volts, believed, pack)
        rows.append(smoothed(np.column_stack([effort, *_demands(samples, wind)]))[used])
    table = np.concatenate(rows)
    table = table[np.isfinite(table).all(axis=1)]
    fit = regress(table[:, 1:], table[:, 0], restraint=np.array([0, *[RATE / 10] * 4]))
    throttle = hover = float(fit.values[0])
    if curve and pack:
        amps, wanted = (
            pack.current_for(battery.hover_watts, pack.full_volts),
            np.clip(hover, 0, 0.9),
        )
        throttle = brentq(
            lambda tried: curve.share_on_a_full_pack(tried, amps, pack) - wanted, 0, 10
        )
    _, least, most, _ = QUANTITIES["throttle"]
    uncertainty = throttle * fit.uncertainties[0] / hover if least <= throttle <= most else np.inf
    return measured("hover.throttle", throttle, uncertainty, msg("Hover for half a minute."))


def _demands(samples: Samples, wind: Wind) -> list[Array]:
    """The load, and then what else changes the throttle. All of that is zero in a hover."""
    airspeed = samples.airspeed(wind)
    rising, across = -airspeed[:, 2] / BRISK_CLIMB, np.hypot(*airspeed.T[:2]) / BRISK_SPEED
    return [
        -samples.force[:, 2] / GRAVITY,
        rising,
        rising * np.abs(rising),
        np.maximum(rising, 0) ** 2,
        across**2,
    ]
