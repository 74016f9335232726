"""A log as evenly spaced samples of what an aircraft measures itself. No simulator's truth is read."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from attrs import evolve, frozen
from numpy.typing import NDArray

from flightdeck.engine.errors import InputError
from flightdeck.engine.firmware.aircraft.design import GRAVITY, air_density
from flightdeck.engine.logs.recording import EMPTY, Recording, Series
from flightdeck.engine.messages import msg, own_word
from flightdeck.engine.scales import Array

RATE = 10
"""Samples a second."""
LONGEST_GAP = 1.5
"""Seconds between two records, across which nothing is known."""
LEAST_SECONDS = 10.0
CLEAR_OF_THE_GROUND = 1.0
STEEPEST, LOADS = 60.0, (0.5, 1.8)
"""Degrees of tilt, and thrust over weight, beyond which it is tumbling or falling."""
VTOL_HOVER_SPEED = 3.0
"""m/s beyond which its wing carries."""
_THROTTLES = (
    ("QTUN.ThO", 1.0), ("CTUN.ThO", 1.0), ("CTUN.ThrOut", 0.001),
    ("vehicle_thrust_setpoint.xyz[2]", -1.0), ("actuator_controls_0.control[3]", 1.0),
)  # fmt: skip
_CURRENTS = (("BAT.Curr", 1.0), ("CURR.Curr", 1.0), ("battery_status.current_a", 1.0))

Mask = NDArray[np.bool_]


@frozen(eq=False, kw_only=True)
class Samples:
    """One row for each tenth of a second. What the log does not tell is NaN."""

    path: Path
    log: Recording
    t: Array
    velocity: Array
    """North, east and down."""
    to_body: Array
    """For each row, the matrix that turns those into forward, right and down."""
    force: Array
    """Thrust and drag for each kg, along the body."""
    tilt: Array
    throttle: Array
    volts: Array
    amps: Array
    density: Array
    """Of the air, as a share of that at the sea."""
    is_armed: Mask
    is_flying: Mask
    """Whether it was on its rotors, clear of the ground and under control, for a second either way."""

    def between(self, start: float, end: float) -> Samples:
        """With only that time counted as flight."""
        return evolve(self, is_flying=self.is_flying & (self.t >= start) & (self.t <= end))

    def airspeed(self, wind: Iterable[float]) -> Array:
        """Along the body, in air that moves so fast to the north and the east."""
        return np.asarray(np.einsum("nij,nj->ni", self.to_body, self.velocity - [*wind, 0]))


def smoothed(values: Array) -> Array:
    """Over about a second, which leaves out vibration and the lag of the motors."""
    from scipy.ndimage import convolve1d

    window = np.hanning(2 * RATE + 1)
    return np.asarray(convolve1d(values, window / window.sum(), axis=0, mode="nearest"))


def first_of(log: Recording, fields: Sequence[tuple[str, float]]) -> Series:
    """The first of these fields that the log has, at its scale."""
    for name, scale in fields:
        if len(series := log.series(name).known()):
            return Series(series.t, series.v * scale, name)
    return EMPTY


def resampled(series: Series, times: Array) -> Array:
    known = series.known()
    if len(known) < 2:
        return np.full(len(times), np.nan)
    after = np.clip(np.searchsorted(known.t, times), 1, len(known) - 1)
    is_known = known.t[after] - known.t[after - 1] < LONGEST_GAP
    is_known &= (times >= known.t[0]) & (times <= known.t[-1])
    return np.where(is_known, np.interp(times, known.t, known.v), np.nan)


def samples_of(log: Recording, path: Path) -> Samples:
    _require_a_rotorcraft(log, path)
    throttle = first_of(log, _THROTTLES)
    needed = {
        msg("throttle"): throttle,
        msg("attitude"): log.series("roll"),
        msg("velocity"): log.series("north_speed"),
    }
    for what, series in needed.items():
        if not len(series.known()):
            remedy = msg(
                "Give the autopilot's own log of a flight with GPS, at the default logging."
            )
            raise InputError(msg("holds no {what}", what=what), remedy, path)
    t = np.arange(throttle.t[0], throttle.t[-1] + 2 / RATE, 1 / RATE)

    def column(name: str) -> Array:
        return resampled(log.series(name), t)

    velocity = np.column_stack([column("north_speed"), column("east_speed"), -column("climb")])
    to_body = _to_body(log, t)
    pushed = np.gradient(velocity, 1 / RATE, axis=0) - [0, 0, GRAVITY]
    force = np.einsum("nij,nj->ni", to_body, pushed)
    tilt = np.degrees(np.arccos(np.clip(to_body[:, 2, 2], -1, 1)))
    throttles = resampled(throttle, t)
    is_armed = log.series("armed").known().at(t) != 0
    load = smoothed(-force[:, 2] / GRAVITY)
    is_flying = is_armed & (log.series("airborne").known().at(t) != 0) & (throttles > 0.03)
    is_flying &= (np.abs(column("alt")) > CLEAR_OF_THE_GROUND) & (tilt < STEEPEST)
    is_flying &= (load > LOADS[0]) & (load < LOADS[1])
    if log.identity.kind.winged:
        is_flying &= np.hypot(*velocity.T[:2]) < VTOL_HOVER_SPEED
        is_flying &= log.series("cruising").at(t) != 1
    return Samples(
        path=path,
        log=log,
        t=t,
        velocity=velocity,
        to_body=to_body,
        force=force,
        tilt=tilt,
        throttle=throttles,
        volts=column("battery_voltage"),
        amps=resampled(_current(log), t),
        density=air_density(np.clip(np.nan_to_num(column("amsl")), -500, 8000)),
        is_armed=is_armed,
        is_flying=smoothed(is_flying.astype(float)) > 1 - 1e-9,
    )


def require_a_flight(samples: Samples) -> None:
    if (seconds := samples.is_flying.sum() / RATE) >= LEAST_SECONDS:
        return
    problem = (
        msg("holds only {seconds:.0f} s of steady flight on its rotors", seconds=seconds)
        if seconds
        else msg("holds no flight: the aircraft was never armed and clear of the ground for long")
    )
    remedy = msg("Give a log with a minute of hovering, and of flying to and fro at speed.")
    raise InputError(problem, remedy, samples.path)


def _require_a_rotorcraft(log: Recording, path: Path) -> None:
    kind = log.identity.kind
    if log.format == "tlog":
        problem = msg("is a telemetry log, which is too coarse to fit")
        raise InputError(problem, msg("Give the autopilot's own .bin or .ulg."), path)
    if not kind.can_hover or kind.stands_on_tail or log.is_of_a_helicopter:
        what = own_word("helicopter" if log.is_of_a_helicopter else kind.name)
        problem = msg(
            "is the log of a {what}, and only multicopters and a VTOL's hover can be fitted",
            what=what,
        )
        raise InputError(
            problem, msg("Fly a generic model with `--param-file` and this log."), path
        )


def _to_body(log: Recording, times: Array) -> Array:
    from scipy.spatial.transform import Rotation

    angles = [log.series(name).known() for name in ("yaw", "pitch", "roll")]
    unwrapped = [Series(angle.t, np.unwrap(angle.v, period=360)) for angle in angles]
    euler = np.column_stack([resampled(angle, times) for angle in unwrapped])
    matrices = Rotation.from_euler("ZYX", np.nan_to_num(euler), degrees=True).inv().as_matrix()
    return np.where(np.isnan(euler.sum(axis=1))[:, None, None], np.nan, matrices)


def _current(log: Recording) -> Series:
    """ArduPilot once logged hundredths of amperes, beside hundredths of volts."""
    current = first_of(log, _CURRENTS)
    is_in_hundredths = current.source == "CURR.Curr" and log.series("CURR.Volt").v.max() > 100
    return Series(current.t, current.v / 100) if is_in_hundredths else current
