"""The aircraft that a log's flight was made with, its parameters, and the wind."""

from __future__ import annotations

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from flightdeck.engine.errors import InputError
from flightdeck.engine.firmware.aircraft.layouts import frame_described
from flightdeck.engine.fitting.drag import Wind
from flightdeck.engine.fitting.estimate import Basis, Estimate
from flightdeck.engine.fitting.fit import USUAL_MASS, aircraft_text, fit_samples
from flightdeck.engine.fitting.samples import samples_of
from flightdeck.engine.judge.diagnosis.power import FULL_CELL
from flightdeck.engine.judge.diagnosis.readings import RATE, Readings, usual
from flightdeck.engine.messages import msg
from flightdeck.engine.spec.aircraft import FRAMES_BY_MOTORS

LEAST_PARAMETERS = 200
"""Fewer are a part of them, or those of the trainer."""


class Airframe(NamedTuple):
    """The text of an aircraft file, which is empty for a generic model, and what could not be recovered."""

    text: str
    wind: Wind
    doubt: str


def airframe_of(flight: Readings, path: Path, sound_until: float, mass: float | None) -> Airframe:
    """Fitted to the flight as it was before anything went wrong."""
    sound = flight.is_flying & (flight.t < sound_until)
    wind = _estimated_wind(flight, sound)
    frame = frame_described(flight.log.params) or FRAMES_BY_MOTORS.get(len(flight.motors), "")
    if (
        flight.kind.name != "copter"
        or flight.log.is_of_a_helicopter
        or len(flight.log.params) < LEAST_PARAMETERS
    ):
        doubt = msg("The airframe: the generic model that is nearest to its parameters flies.")
        return Airframe("", wind, doubt)
    try:
        samples = samples_of(flight.log, path).between(flight.armed.start, sound_until)
        fit = fit_samples([samples], mass)
    except InputError:
        estimates = _from_parameters(flight, frame, usual(flight.throttle[sound]), mass)
        doubt = msg(
            "The airframe's drag and battery: too little steady flight was logged to fit them."
        )
        return Airframe(aircraft_text(estimates, [path], ""), wind, doubt)
    estimates = [
        Estimate("frame", Basis.PARAMETERS, frame)
        if frame and estimate.key == "frame"
        else estimate
        for estimate in fit.estimates
    ]
    doubt = "" if mass else msg("The mass: no log tells it, so it is guessed. Give --mass.")
    return Airframe(aircraft_text(estimates, [path], ""), fit.winds[0], doubt)


def _from_parameters(
    flight: Readings, frame: str, throttle: float, mass: float | None
) -> list[Estimate]:
    hover = (
        throttle
        if throttle > 0
        else flight.param("MOT_THST_HOVER", flight.param("MPC_THR_HOVER", 0.4))
    )
    volts = usual(flight["battery_voltage"][:RATE])
    pack = (
        [Estimate("battery.cells", Basis.GUESSED, math.ceil(volts / FULL_CELL))]
        if 3 < volts < 100
        else []
    )
    return [
        Estimate("frame", Basis.PARAMETERS if frame else Basis.GUESSED, frame or "X"),
        Estimate("mass", Basis.GIVEN if mass else Basis.GUESSED, mass or USUAL_MASS),
        Estimate("hover.throttle", Basis.GUESSED, round(min(max(hover, 0.12), 0.8), 3)),
        *pack,
    ]


def _estimated_wind(flight: Readings, rows: np.typing.NDArray[np.bool_]) -> Wind:
    """What a wing's estimator made of it."""
    north, east = (
        float(
            np.nan_to_num(
                usual(np.fmax(flight[f"XKF2.{field}"], flight[f"NKF2.{field}"])[rows][-100:])
            )
        )
        for field in ("VWN", "VWE")
    )
    return north, east


def wind_params(wind: Wind) -> dict[str, float]:
    """For ArduPilot's simulator. Empty for a calm."""
    if not 0.3 < (speed := math.hypot(*wind)) < 40:
        return {}
    comes_from = math.degrees(math.atan2(-wind[1], -wind[0])) % 360
    return {"SIM_WIND_SPD": round(speed, 1), "SIM_WIND_DIR": round(comes_from)}
