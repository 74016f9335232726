"""Flies the part of a log that was not fitted, with the fitted aircraft and with the generic frame.

Both are told the logged velocity through the air, in still air, which needs no wind of the simulator.
They fly with the firmware's own gains, as the aircraft's were tuned for an inertia that is seldom known.
"""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve

from flightdeck.engine.errors import InputError
from flightdeck.engine.evidence.flight_json import logs_of
from flightdeck.engine.evidence.result import Result
from flightdeck.engine.fitting.fit import Fit, Stretch, aircraft_text
from flightdeck.engine.fitting.samples import RATE, Samples, resampled, samples_of, smoothed
from flightdeck.engine.flight.run_plan import RunPlan, make_plan, varied
from flightdeck.engine.flight.vocabulary import vocabulary
from flightdeck.engine.logs.recording import Series
from flightdeck.engine.messages import msg
from flightdeck.engine.scales import Array
from flightdeck.engine.settings import Settings
from flightdeck.engine.spec.formats.paramfile import params_text
from flightdeck.engine.spec.scenario.reader import read_scenario
from flightdeck.engine.spec.scenario.writer import scenario_text

ROWS_PER_SETPOINT = 2
RUN_UP_SECONDS, SETTLING_SECONDS = 10, 5
"""In which it gathers the first velocity, and holds that or the last."""
LEAST_HEIGHT = 30.0
VELOCITY_AND_ACCELERATION = 0x0C07
LAGS = np.arange(0, 1.01, 0.05)
UNHINDERED = {
    "ardupilot": {
        "WPNAV_SPEED": 4000, "WPNAV_SPEED_UP": 1000, "WPNAV_SPEED_DN": 500, "WPNAV_ACCEL": 800,
        "WPNAV_ACCEL_Z": 500, "PSC_JERK_XY": 40, "PSC_JERK_Z": 40, "ANGLE_MAX": 5000,
    },
    "px4": {"MPC_XY_VEL_MAX": 40, "MPC_Z_VEL_MAX_UP": 10, "MPC_Z_VEL_MAX_DN": 5},
}  # fmt: skip
"""The limits that would keep it from following."""
_MOTORS = ("MOT_THST_EXPO", "MOT_SPIN_MIN", "MOT_SPIN_MAX", "MOT_BAT_VOLT_MIN", "MOT_BAT_VOLT_MAX")


class Curves(NamedTuple):
    """One quantity over the stretch, against the log's own clock."""

    real: Series
    fitted: Series
    generic: Series

    def errors(self) -> tuple[float, float]:
        """The RMS distance from the real one: of the fitted aircraft, and of the generic frame."""
        fitted, generic = (np.sqrt(np.mean((flown.v - self.real.v) ** 2)) for flown in self[1:])
        return float(fitted), float(generic)


class Trial(NamedTuple):
    """Throttle in per cent and lean in degrees, or why they were not flown."""

    throttle: Curves | None = None
    lean: Curves | None = None
    firmware: str = ""
    why_not: str = ""


def fly_unfitted(
    fit: Fit, settings: Settings, fly: Callable[[Sequence[RunPlan]], list[Result]]
) -> Trial:
    if not (stretch := fit.unfitted):
        return Trial(
            why_not=msg("no steady stretch of the flight is long enough to keep out of the fit")
        )
    if stretch.samples.log.identity.kind.winged:
        return Trial(why_not=msg("a VTOL cannot be told to follow a logged hover"))
    with tempfile.TemporaryDirectory() as scratch:
        try:
            plans = _plans(
                fit, stretch, evolve(settings, runs_dir=Path(scratch, "runs")), Path(scratch)
            )
        except InputError as error:
            return Trial(
                why_not=msg("{problem}. {remedy}", problem=error.problem, remedy=error.remedy)
            )
        results = fly(plans)
        flown = [_flown(result, stretch) for result in results]
    for result, curves in zip(results, flown, strict=True):
        if not curves:
            return Trial(
                why_not=msg("the simulated flight ended early: {reason}", reason=result.reason)
            )
    samples, rows = stretch.samples, stretch.rows
    real = (smoothed(samples.throttle * 100)[rows], smoothed(samples.tilt)[rows])
    throttle, lean = (
        Curves(*(Series(samples.t[rows], values) for values in three))
        for three in zip(real, *flown, strict=True)
    )
    return Trial(throttle, lean, results[0].firmware_version)


def _plans(fit: Fit, stretch: Stretch, settings: Settings, folder: Path) -> list[RunPlan]:
    """The fitted aircraft, on the log's own autopilot if that is registered, and then the generic frame on the same."""
    motors = {name: fit.params[name] for name in _MOTORS if name in fit.params}
    (folder / "motors.param").write_text(params_text(motors))
    (folder / "fitted.yaml").write_text(
        aircraft_text(fit.estimates, fit.logs, "motors.param" if motors else ""), "utf-8"
    )

    steps = _steps(stretch)

    def plan(requires: dict[str, str], settings: Settings) -> RunPlan:
        keys = {
            "requires": requires | {"vehicle": "copter"},
            "params": UNHINDERED,
            "steps": steps,
        }
        scenario = read_scenario(
            folder / "unfitted.yaml", vocabulary(), scenario_text(keys).encode()
        )
        return evolve(make_plan(scenario, settings), skip_unknown_params=True)

    own = evolve(settings, model=str(folder / "fitted.yaml"))
    first = plan({"autopilot": fit.autopilot}, own)
    flown_by = {"autopilot": first.firmware.autopilot.name}
    fitted = first if flown_by["autopilot"] == fit.autopilot else plan(flown_by, own)
    samples, row = stretch.samples, stretch.rows.start
    resting = samples.volts[row] + np.nan_to_num(samples.amps[row]) * (
        fit.pack.resistance if fit.pack else 0
    )
    if fit.pack and fit.autopilot == flown_by["autopilot"] == "ardupilot" and resting > 0:
        fitted = varied(
            fitted, 0, params={"SIM_BATT_VOLTAGE": min(float(resting), fit.pack.full_volts)}
        )
    return [fitted, plan(flown_by, evolve(settings, model="", firmware=fitted.firmware.name))]


def _through_the_air(stretch: Stretch) -> Array:
    """Smoothed only a little, as what is flown gets smoothed like the log."""
    from scipy.ndimage import uniform_filter1d

    velocity = stretch.samples.velocity[stretch.rows] - [*stretch.wind, 0]
    return np.asarray(uniform_filter1d(velocity, 2 * ROWS_PER_SETPOINT + 1, axis=0, mode="nearest"))


def _steps(stretch: Stretch) -> list[Any]:
    velocity = _through_the_air(stretch)
    run_up = np.linspace(0, 1, RUN_UP_SECONDS * RATE)[:, None] * velocity[0]
    before, after = (np.tile(row, (SETTLING_SECONDS * RATE, 1)) for row in velocity[[0, -1]])
    velocity = np.concatenate([run_up, before, velocity, after])
    acceleration = np.gradient(velocity, 1 / RATE, axis=0)
    deepest = max(0.0, np.cumsum(velocity[:, 2]).max() / RATE)
    steps: list[Any] = [
        {"takeoff": round(LEAST_HEIGHT + deepest)},
        {"velocity": {"north": 0}, "for": 2},
    ]
    for row in np.round(np.column_stack([velocity, acceleration])[::ROWS_PER_SETPOINT], 3).tolist():
        fields = dict(zip(("vx", "vy", "vz", "afx", "afy", "afz"), row, strict=True))
        fields |= {"coordinate_frame": 1, "type_mask": VELOCITY_AND_ACCELERATION}
        steps.append(
            {
                "send": "SET_POSITION_TARGET_LOCAL_NED",
                "fields": fields,
                "for": ROWS_PER_SETPOINT / RATE,
            }
        )
    return [*steps, {"mode": "hold"}]


def _flown(result: Result, stretch: Stretch) -> tuple[Array, ...]:
    """Its throttle and its lean, at the moments that match the stretch's. Nothing if it did not get through."""
    starts = [step.start for step in result.steps if step.kind == "send"]
    log = logs_of(Path(result.path)).own if starts and None not in starts else None
    if not log:
        return ()
    first = (RUN_UP_SECONDS + SETTLING_SECONDS) * RATE
    rows = first + np.arange(stretch.rows.stop - stretch.rows.start)
    times = np.interp(rows / ROWS_PER_SETPOINT, np.arange(len(starts)), np.array(starts, float))
    samples = samples_of(log, Path(result.path))
    times += _lag(samples, times, _through_the_air(stretch))
    curves = tuple(
        resampled(Series(samples.t, smoothed(values)), times)
        for values in (samples.throttle * 100, samples.tilt)
    )
    return curves if np.isfinite(curves).all() else ()


def _lag(flown: Samples, times: Array, wanted: Array) -> float:
    """The seconds by which the autopilot follows what it is told, which are not the aircraft's doing."""

    def misfit(lag: float) -> float:
        velocity = np.column_stack(
            [np.interp(times + lag, flown.t, axis) for axis in flown.velocity.T]
        )
        return float(np.nanvar(smoothed(np.gradient(velocity - wanted, axis=0)), axis=0).sum())

    return float(min(LAGS, key=misfit))
