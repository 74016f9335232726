"""Inertia, from how fast the aircraft starts to turn when its motors are told to turn it."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from flightdeck.engine.firmware.aircraft.design import GRAVITY
from flightdeck.engine.firmware.aircraft.layouts import Layout
from flightdeck.engine.fitting.estimate import (
    Basis,
    Estimate,
    Regression,
    measured,
    regress,
    unknown,
)
from flightdeck.engine.fitting.samples import Mask, Samples, first_of
from flightdeck.engine.messages import msg

LEAST_RATE, RATE = 40.0, 100
"""In Hz: at which rates and demands must be logged, and at which they are compared."""
BAND = (0.3, 3.0)
"""Hz. Below it are trim and drag, and above it vibration."""
LAGS = np.arange(0, 0.13, 0.01)
"""Seconds by which the motors may follow their demand."""
LEAST_EXPLAINED = 0.8
MODEL_ERROR = 0.12
"""The share by which it may be off because the motors' lag is taken as a plain delay."""
_TO_IDENTIFY = msg(
    "Log rates fast (the fast attitude bit of LOG_BITMASK, or the high rate profile of SDLOG_PROFILE), "
    "and rock it briskly in roll and in pitch."
)


def fit_inertia(
    flights: Sequence[tuple[Samples, Mask]],
    layout: Layout,
    mass: float,
    diagonal: float,
    throttle: float,
) -> list[Estimate]:
    """About the roll and the pitch axis. That about yaw is taken as their sum, as for anything flat."""
    samples, used = max(flights, key=lambda flight: flight[1].sum())
    estimates = []
    for axis, name in enumerate(("roll", "pitch")):
        response = _response(samples, used, axis) if throttle else None
        if not response or response.explained < LEAST_EXPLAINED or response.values[0] <= 0:
            return [unknown("inertia", _TO_IDENTIFY)]
        torque = (
            mass
            * GRAVITY
            / throttle
            * diagonal
            / 2
            * _leverage(layout, samples.log.identity.autopilot, axis)
        )
        moment = torque / response.values[0]
        # What the fit leaves unexplained also biases it, as the controller answers that too.
        share = math.hypot(
            response.uncertainties[0] / response.values[0], 1 - response.explained, MODEL_ERROR
        )
        estimates.append(measured(f"inertia.{name}", moment, moment * share, _TO_IDENTIFY))
    if any(estimate.basis is Basis.UNKNOWN for estimate in estimates):
        return [unknown("inertia", _TO_IDENTIFY)]
    flat = float(f"{sum(estimate.number for estimate in estimates):.4g}")
    return [
        *estimates,
        Estimate("inertia.yaw", Basis.GUESSED, flat, note=msg("The sum of the other two.")),
    ]


def _response(samples: Samples, used: Mask, axis: int) -> Regression | None:
    """Its first coefficient is the angular acceleration for a full demand, in rad/s²."""
    from scipy.signal import butter, sosfiltfilt

    letter = "RP"[axis]
    rate = first_of(
        samples.log,
        [(f"RATE.{letter}", math.pi / 180), (f"vehicle_angular_velocity.xyz[{axis}]", 1)],
    )
    demand = first_of(
        samples.log, [(f"RATE.{letter}Out", 1), (f"vehicle_torque_setpoint.xyz[{axis}]", 1)]
    )
    if any(
        len(series) < RATE or np.median(np.diff(series.t)) > 1 / LEAST_RATE
        for series in (rate, demand)
    ):
        return None
    times = np.arange(samples.t[0], samples.t[-1], 1 / RATE)
    is_used = np.interp(times, samples.t, used) == 1
    band = butter(2, BAND, "bandpass", fs=RATE, output="sos")
    turning, pushing = (
        sosfiltfilt(band, np.interp(times, series.t, series.v)) for series in (rate, demand)
    )
    acceleration = np.gradient(turning, 1 / RATE)[is_used]
    fits = (
        regress(
            np.column_stack([np.interp(times - lag, times, pushing), turning])[is_used],
            acceleration,
        )
        for lag in LAGS
    )
    return max(fits, key=lambda fit: fit.explained)


def _leverage(layout: Layout, autopilot: str, axis: int) -> float:
    """The torque of a full demand, over the arm and the thrust of all motors. It follows from the mixer."""
    if autopilot == "px4":
        return 0.5 if layout.motors != 6 else 0.5 / math.sqrt(1.5)
    arms = (np.arange(layout.arms) + 0.5 * bool(layout.frame_type)) * math.tau / layout.arms
    return 0.25 / float(np.abs(np.cos(arms) if axis else np.sin(arms)).max())
