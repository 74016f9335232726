"""One flight of a log, as ten rows a second. What the log does not tell is NaN, and compares as false."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from flightdeck.engine.logs.channels import CHANNELS
from flightdeck.engine.logs.inputs import motor_outputs, sticks_of
from flightdeck.engine.logs.recording import Recording, Series, Span, runs_of
from flightdeck.engine.scales import Array

RATE = 10
LONGEST_GAP = 2.5
"""Seconds between two records, across which nothing is known."""
ALOFT = 1.5
"""Metres above where it took off."""
AFTER_DISARMING = 30.0
"""Seconds in which an aircraft that was disarmed in the air may still be falling."""
SUDDEN_DEMAND = 20.0
"""Degrees in 0.4 s."""
LONGEST_FLIGHT = 24 * 3600.0
WING_SPEED = 10.0
"""m/s at which a VTOL is taken to fly on its wing."""
_STATES = (
    "armed", "airborne", "cruising", "mode", "gps_fix", "satellites", "clipping", "killed",
    "radio_lost", "link_lost", "in_failsafe", "battery_warning", "slow_loops",
)  # fmt: skip
"""Those that are held from one record to the next, and not interpolated."""

Mask = NDArray[np.bool_]


class Readings:
    """`readings["roll"]` is a signal or a channel at the times `t`."""

    def __init__(self, log: Recording, armed: Span, end: float) -> None:
        self.log, self.armed, self.kind = log, armed, log.identity.kind
        self.t = np.arange(armed.start, min(end, armed.start + LONGEST_FLIGHT) + 0.05, 1 / RATE)
        self._columns: dict[str, Array] = {}
        self._read: dict[str, Series] = {}

    def logged(self, name: str) -> Series:
        """Its records in this flight, as they were written."""
        return self._whole(name).between(self.t[0], self.t[-1] + 1 / RATE)

    def _whole(self, name: str) -> Series:
        if name.startswith("stick_") and (axis := name.removeprefix("stick_")) in self._sticks:
            return self._sticks[axis]
        name = "throttle_in" if name == "stick_throttle" else name
        if name not in self._read:
            found = self.log.first_of(CHANNELS[name]) if name in CHANNELS else self.log.series(name)
            self._read[name] = found.known()
        return self._read[name]

    @cached_property
    def _sticks(self) -> dict[str, Series]:
        return sticks_of(self.log)

    def __getitem__(self, name: str) -> Array:
        if name not in self._columns:
            whole = self._whole(name)
            is_state = name in _STATES or name.endswith("_healthy")
            self._columns[name] = whole.at(self.t) if is_state else self.resampled(whole)
        return self._columns[name]

    def resampled(self, series: Series) -> Array:
        if not len(series):
            return np.full(len(self.t), np.nan)
        is_known = np.isfinite(series.at(self.t + 0.5, LONGEST_GAP))
        return np.where(is_known, np.interp(self.t, series.t, series.v), np.nan)

    def series(self, values: Array) -> Series:
        return Series(self.t, values).known()

    def rows(self, start: float, end: float) -> Mask:
        return (self.t >= start - 1e-6) & (self.t <= end + 1e-6)

    def at(self, values: Array | Mask, moment: float) -> float:
        return float(values[min(int(np.searchsorted(self.t, moment - 1e-6)), len(self.t) - 1)])

    def stretches(self, mask: Mask, seconds: float = 0.0) -> Iterator[Span]:
        """Each unbroken time for which it is true, if that is at least so long."""
        runs = runs_of(mask)
        for first, end in runs[np.diff(runs)[:, 0] >= seconds * RATE]:
            yield Span(float(self.t[first]), float(self.t[end - 1]))

    def first(self, mask: Mask, seconds: float = 0.0) -> Span | None:
        return next(self.stretches(mask, seconds), None)

    def in_mode(self, names: str) -> Mask:
        """`names` are separated by spaces, and may be portable."""
        modes = self.log.mode_table
        return np.isin(self["mode"], [n for name in names.split() for n in modes.matching(name)])

    def param(self, name: str, default: float) -> float:
        """As it was at the arming, under any name that it has had."""
        series = self.log.param(name)
        return float(series.at(max(self.armed.start, series.t[0]))) if len(series) else default

    @cached_property
    def heights(self) -> dict[str, Array]:
        """Above where it was armed, by each of the estimate, the barometer and the GPS that was logged."""
        has_fix = self["gps_fix"] >= 3
        known = {name: self[name] for name in ("alt", "baro_alt")}
        known["gps_alt"] = np.where(has_fix, self["gps_alt"], np.nan)
        start = usual(known["alt"][:RATE])
        begins_aloft = (
            self.armed.start < self.log.span.start + 1 and start > 3 and self["airborne"][0] != 0
        )
        return {
            name: values
            - usual(values[np.isfinite(values)][:RATE])
            + (start if begins_aloft else 0)
            for name, values in known.items()
            if np.isfinite(values).any()
        }

    @cached_property
    def height(self) -> Array:
        """The middle one of three, or else the estimate, so that one bad sensor does not move it."""
        if not self.heights:
            return self["alt"]
        middle = (
            np.median(list(self.heights.values()), axis=0) if len(self.heights) == 3 else np.nan
        )
        return np.where(np.isnan(middle), next(iter(self.heights.values())), middle)

    @cached_property
    def climb(self) -> Array:
        """The GPS's where it has a fix, as the estimate goes wrong in a crash."""
        choices = (
            np.where(self["gps_fix"] >= 3, self["gps_climb"], np.nan),
            self["climb"],
            change(self.height, 0.4) / 0.4,
        )
        return np.select([np.isfinite(choice) for choice in choices], choices, np.nan)

    @cached_property
    def groundspeed(self) -> Array:
        measured = np.hypot(self["gps_north_speed"], self["gps_east_speed"])
        return np.where((self["gps_fix"] >= 3) & (measured < 300), measured, self["groundspeed"])

    @cached_property
    def is_aloft(self) -> Mask:
        return self.height > ALOFT

    @cached_property
    def is_flying(self) -> Mask:
        """From the takeoff to the touchdown, while it is armed."""
        says_so = (
            (self["airborne"] == 1) & ~(self["rotor_throttle"] < 0.05) & (not self.kind.winged)
        )
        return np.asarray((self.is_aloft | says_so) & (self.t <= self.armed.end))

    @cached_property
    def on_wing(self) -> Mask:
        if not (self.kind.winged and self.kind.can_hover):
            return np.full(len(self.t), self.kind.winged)
        if np.isfinite(self["cruising"]).any():
            return np.asarray(self["cruising"] == 1)
        lifts = [output > 0.05 for output in self.motors.values()]
        is_fast = np.fmax(self["airspeed"], self.groundspeed) > WING_SPEED
        is_assisted = is_fast & ~self.in_mode("QSTABILIZE QHOVER QLOITER QLAND QACRO QAUTOTUNE")
        return np.asarray(~np.any(lifts, axis=0) | is_assisted if lifts else is_assisted)

    @cached_property
    def throttle(self) -> Array:
        """From 0 to 1."""
        return np.where(self.on_wing, self["wing_throttle"], self["rotor_throttle"])

    @cached_property
    def motors(self) -> dict[int, Array]:
        """What each lifting motor is told, from 0 to 1, by its output channel."""
        outputs = motor_outputs(self.log, self.armed.start)
        return {channel: self.resampled(series) for channel, series in outputs.items()}

    @cached_property
    def is_aerobatic(self) -> Mask:
        """Whether the mode follows no attitude, so that the logged demand means nothing."""
        unlevelled = self.in_mode("ACRO QACRO FLIP TURTLE THROW")
        return unlevelled | (self.in_mode("MANUAL TRAINING STABILIZE") & self.on_wing)

    @cached_property
    def is_manoeuvring(self) -> Mask:
        """Whether a sudden demand or aerobatics in the last second explain an error in the attitude."""
        steps = np.hypot(*(change(self[f"{axis}_demand"], 0.4) for axis in ("roll", "pitch")))
        return peak_within(np.where(self.is_aerobatic, np.inf, steps), -1, 0.2) > SUDDEN_DEMAND

    @cached_property
    def lean(self) -> NDArray[np.complex128]:
        """In degrees to the north, and to the east as its imaginary part."""
        yaw = np.radians(self.logged("yaw").at(self.t))
        return np.asarray((-self["pitch"] + 1j * self["roll"]) * np.exp(1j * yaw))

    @cached_property
    def speed_along_lean(self) -> Array:
        velocity = self["gps_north_speed"] + 1j * self["gps_east_speed"]
        return np.asarray((velocity * self.lean.conj()).real / np.maximum(np.abs(self.lean), 1))

    @cached_property
    def is_losing_ground(self) -> Mask:
        """Whether it leans steeply one way on its rotors, and goes steadily the other."""
        along = self.speed_along_lean
        is_losing = (np.abs(self.lean) > 18) & (along < -1) & (np.abs(change(along, 4)) < 3)
        return np.asarray(is_losing & self.is_flying & ~self.on_wing)

    def error(self, axis: str) -> Array:
        """Degrees of roll or pitch beyond the demand."""
        error = (self[axis] - self[f"{axis}_demand"] + 180) % 360 - 180
        return np.where(self.is_aerobatic, np.nan, error)

    @cached_property
    def attitude_error(self) -> Array:
        return np.asarray(np.hypot(self.error("roll"), self.error("pitch")))


def flights_in(log: Recording) -> list[Readings]:
    """One for each arming. A log that begins armed, or never says, counts as armed from its start."""
    armed, states = log.spans_of("armed"), log.series("armed").known()
    if not len(states):
        armed = [log.span]
    elif states.v[0] == 0 and states.source in ("EV", "ARM"):
        armed.insert(0, Span(log.span.start, float(states.t[0])))
    return [
        Readings(log, span, min(span.end + AFTER_DISARMING, following.start))
        for span, following in pairwise([*armed, Span(log.span.end, log.span.end)])
        if min(span.end, following.start) > span.start
    ]


def usual(values: Array) -> float:
    """The median of what is known."""
    known = values[np.isfinite(values)]
    return float(np.median(known)) if len(known) else np.nan


def most(values: Array) -> float:
    return float(np.fmax.reduce(values, initial=np.nan))


def least(values: Array) -> float:
    return float(np.fmin.reduce(values, initial=np.nan))


def shifted(values: Array, seconds: float) -> Array:
    """What it is so much later. At the ends, its first or last value."""
    rows = min(abs(round(seconds * RATE)), len(values))
    if seconds > 0:
        return np.concatenate([values[rows:], np.full(rows, values[-1])])
    return np.concatenate([np.full(rows, values[0]), values[: len(values) - rows]])


def change(values: Array, seconds: float) -> Array:
    """Over that time, centred on each row."""
    return shifted(values, seconds / 2) - shifted(values, -seconds / 2)


def mean_over(values: Array | Mask, seconds: float) -> Array:
    """Of what is known in that time, centred on each row."""
    known, half = np.isfinite(values), round(seconds * RATE / 2)

    def summed(column: Array | Mask) -> Array:
        sums = np.cumsum(np.concatenate([np.zeros(half + 1), column, np.zeros(half)]))
        return sums[2 * half + 1 :] - sums[: len(column)]

    count = summed(known)
    return np.where(count > 0, summed(np.where(known, values, 0)) / np.maximum(count, 1), np.nan)


def peak_within(values: Array, start: float, end: float) -> Array:
    """The greatest value between these times from each row."""
    peak, covered = shifted(values, start), 1
    while (rows := min(covered, round((end - start) * RATE) + 1 - covered)) > 0:
        peak, covered = np.fmax(peak, shifted(peak, rows / RATE)), covered + rows
    return peak
