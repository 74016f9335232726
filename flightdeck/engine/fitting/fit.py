"""Fits every value of an aircraft file to some logs, and writes that file."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from attrs import frozen

from flightdeck.engine.errors import InputError
from flightdeck.engine.files import printable
from flightdeck.engine.firmware.aircraft.design import GRAVITY, design_of, typical_diagonal
from flightdeck.engine.firmware.aircraft.layouts import LAYOUTS, frame_described
from flightdeck.engine.fitting.battery import BatteryFit, fit_battery
from flightdeck.engine.fitting.drag import DragFit, Wind, fit_drag, slowing
from flightdeck.engine.fitting.estimate import Basis, Estimate, unknown
from flightdeck.engine.fitting.inertia import fit_inertia
from flightdeck.engine.fitting.samples import (
    LEAST_SECONDS,
    RATE,
    Mask,
    Samples,
    require_a_flight,
    samples_of,
)
from flightdeck.engine.fitting.thrust import fit_hover_throttle
from flightdeck.engine.language import translated
from flightdeck.engine.logs.param_source import aircraft_params_in
from flightdeck.engine.logs.reading import read_log
from flightdeck.engine.logs.recording import Recording, runs_of
from flightdeck.engine.messages import msg
from flightdeck.engine.spec.aircraft import (
    SCHEMA,
    WATTS_PER_KG,
    AircraftFile,
    Pack,
    checked_quantity,
)
from flightdeck.engine.spec.scenario.writer import inline
from flightdeck.engine.spec.yaml_nodes import Node

_BUILT_IN_FRAMES = {"QUAD": 1, "HEXA": 2, "OCTA": 3, "OCTA_QUAD": 4, "Y6": 5, "TRI": 7}
"""Each with today's FRAME_CLASS."""

USUAL_WATTS_PER_KG, USUAL_MASS = 150.0, 2.0
LONGEST_CHECK, SHORTEST_CHECK = 40.0, 6.0
"""Seconds of flight that are kept out of the fit. It is never over a third."""


class Stretch(NamedTuple):
    """A part of one log that was kept out of the fit, with the wind that the rest of that log shows."""

    samples: Samples
    rows: slice
    wind: Wind = (0.0, 0.0)


@frozen(kw_only=True)
class Fit:
    """What some logs tell of their aircraft."""

    logs: Sequence[Path]
    autopilot: str
    estimates: Sequence[Estimate]
    params: Mapping[str, float]
    pack: Pack | None
    seconds: float
    """Of flight that were fitted."""
    winds: Sequence[Wind]
    """One for each log."""
    unfitted: Stretch | None


def fit_logs(paths: Sequence[Path], mass: float | None, diagonal: float | None = None) -> Fit:
    return fit_samples([samples_of(read_log(path), path) for path in paths], mass, diagonal)


def fit_samples(
    all_samples: Sequence[Samples], mass: float | None, diagonal: float | None = None
) -> Fit:
    for name, value in {"mass": mass, "diagonal": diagonal}.items():
        if value is not None:
            checked_quantity(name, Node(str(value), f"--{name}"))
    paths = [samples.path for samples in all_samples]
    for samples in all_samples:
        require_a_flight(samples)
    frame = _frame_of(all_samples)
    layout = LAYOUTS[str(frame.value)]
    unfitted = _kept_out(max(all_samples, key=lambda samples: samples.is_flying.sum()))
    flights = [(samples, _to_fit(samples, unfitted)) for samples in all_samples]
    sketch = AircraftFile(
        path=paths[0], frame="", frame_where="", mass=mass or USUAL_MASS, diagonal=diagonal
    )
    typical = design_of(sketch, layout).drag
    is_copter = layout.vehicle == "copter"
    drag = (
        fit_drag(flights, typical)
        if is_copter
        else DragFit(typical, [(0.0, 0.0)] * len(flights), [])
    )
    loads = [
        (-samples.force - slowing(drag.drag, samples.airspeed(wind), samples.density))[:, 2]
        / GRAVITY
        for samples, wind in zip(all_samples, drag.winds, strict=True)
    ]
    battery = fit_battery(flights, loads)
    throttle = fit_hover_throttle(flights, drag.winds, battery, layout.vehicle)
    weighed = _mass(mass, battery)
    span = diagonal or float(f"{typical_diagonal(weighed.number, layout):.2g}")
    inertia = (
        fit_inertia(flights, layout, weighed.number, span, throttle.number) if is_copter else []
    )
    estimates = [frame, weighed, _diagonal(span, is_given=bool(diagonal)), throttle]
    estimates += [*_plausible(battery, weighed.number), *drag.estimates, *inertia]
    return Fit(
        logs=paths,
        autopilot=all_samples[0].log.identity.autopilot,
        estimates=estimates,
        params=aircraft_params_in(all_samples[0].log),
        pack=battery.pack,
        seconds=sum(used.sum() for _, used in flights) / RATE,
        winds=drag.winds,
        unfitted=unfitted
        and unfitted._replace(wind=drag.winds[all_samples.index(unfitted.samples)]),
    )


def _built_in_frame(log: Recording) -> dict[str, float]:
    """Before 3.5, ArduCopter was built for one class of frame and said which. FRAME held its type."""
    said = {text.text for text in log.said}
    for name, number in _BUILT_IN_FRAMES.items():
        if f"Frame: {name}" in said and "FRAME" in log.params:
            return {"FRAME_CLASS": number, "FRAME_TYPE": log.params["FRAME"]}
    return {}


def _frame_of(all_samples: Sequence[Samples]) -> Estimate:
    def described(samples: Samples) -> tuple[str, str]:
        log = samples.log
        frame = frame_described({**_built_in_frame(log), **log.params})
        return log.identity.autopilot, "quadplane" if log.identity.kind.winged else frame

    volts = [np.median(np.nan_to_num(samples.volts[samples.is_flying])) for samples in all_samples]
    for other, its_volts in zip(all_samples[1:], volts[1:], strict=True):
        has_other_cells = abs(its_volts - volts[0]) > volts[0] / 5
        if described(other) != described(all_samples[0]) or has_other_cells:
            problem = msg(
                "is of another frame, battery or autopilot than {first}",
                first=all_samples[0].path.name,
            )
            raise InputError(problem, msg("Give logs of one aircraft, with one load."), other.path)
    if frame := described(all_samples[0])[1]:
        return Estimate("frame", Basis.PARAMETERS, frame)
    return Estimate(
        "frame",
        Basis.GUESSED,
        "X",
        note=msg("The parameters name no frame that is simulated. Correct it."),
    )


def _kept_out(samples: Samples) -> Stretch | None:
    """The stretch whose speed is most like the whole flight's, so that the fit keeps the extremes."""
    flying = samples.is_flying
    edges = runs_of(flying)
    spare = flying.sum() - (LEAST_SECONDS - 2) * RATE
    length = int(min(LONGEST_CHECK * RATE, flying.sum() / 3, spare, np.diff(edges).max()))
    if length < SHORTEST_CHECK * RATE:
        return None
    speeds = np.hypot(*samples.velocity.T[:2])
    starts = [start for first, end in edges for start in range(first, end - length + 1, RATE)]
    usual = speeds[flying].mean()
    start = min(starts, key=lambda start: abs(speeds[start : start + length].mean() - usual))
    return Stretch(samples, slice(start, start + length))


def _to_fit(samples: Samples, unfitted: Stretch | None) -> Mask:
    used = samples.is_flying.copy()
    if unfitted and unfitted.samples is samples:  # with the second that smoothing would carry over
        used[max(0, unfitted.rows.start - RATE) : unfitted.rows.stop + RATE] = False
    return used


def _mass(given: float | None, battery: BatteryFit) -> Estimate:
    if given:
        return Estimate("mass", Basis.GIVEN, given)
    guess = (
        min(200.0, max(0.05, battery.hover_watts / USUAL_WATTS_PER_KG))
        if battery.hover_watts
        else USUAL_MASS
    )
    note = msg("No log tells it. Weigh the aircraft as it flew, and give --mass.")
    return Estimate("mass", Basis.GUESSED, float(f"{guess:.2g}"), note=note)


def _diagonal(metres: float, *, is_given: bool) -> Estimate:
    if is_given:
        return Estimate("diagonal", Basis.GIVEN, metres)
    note = msg("Typical of this mass. Measure between opposite motors, and give --diagonal.")
    return Estimate("diagonal", Basis.GUESSED, metres, note=note)


def _plausible(battery: BatteryFit, mass: float) -> Iterator[Estimate]:
    per_kg = battery.hover_watts / mass
    for estimate in battery.estimates:
        if (
            estimate.key == "hover.current"
            and per_kg
            and not WATTS_PER_KG[0] < per_kg < WATTS_PER_KG[1]
        ):
            note = msg(
                "The logs give {watts:.0f} W for each kg. Check the mass, and calibrate the current sensor.",
                watts=per_kg,
            )
            yield unknown(estimate.key, note)
        else:
            yield estimate


def aircraft_text(estimates: Sequence[Estimate], logs: Sequence[Path], param_file: str) -> str:
    """The file, with what each value rests on beside it."""
    names = ", ".join(log.name for log in logs)
    lines = [
        _comment(msg("Fitted to {names} by `flightdeck fit`.", names=names)),
        f"schema: {SCHEMA}",
    ]
    known = [estimate for estimate in estimates if estimate.value is not None]
    for group in dict.fromkeys(estimate.key.partition(".")[0] for estimate in known):
        members = [estimate for estimate in known if estimate.key.partition(".")[0] == group]
        lines += [f"{group}:"] if members[0].key != group else []
        for estimate in members:
            name = estimate.key.partition(".")[2]
            start = "  -" if group == "inertia" else f"  {name}:" if name else f"{group}:"
            lines.append(
                f"{start} {_written(estimate.value)}".ljust(24) + " " + _comment(basis_of(estimate))
            )
    lines += [f"param_files: {inline([param_file])}"] if param_file else []
    for estimate in estimates:
        if estimate.value is None:
            lines.append(
                _comment(msg("{key}: {basis}", key=estimate.key, basis=basis_of(estimate)))
            )
    return "\n".join(lines) + "\n"


def _written(value: float | str | None) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def _comment(text: str) -> str:
    return f"# {printable(translated(text))}"


def basis_of(estimate: Estimate) -> str:
    """What a value rests on, in words."""
    words = {
        Basis.MEASURED: msg("Measured."),
        Basis.PARAMETERS: msg("From the parameters."),
        Basis.GIVEN: msg("Given."),
        Basis.GUESSED: msg("A guess."),
        Basis.UNKNOWN: msg("Not identified."),
    }[estimate.basis]
    if estimate.uncertainty is not None:
        words = msg("Measured, ± {uncertainty:g}.", uncertainty=estimate.uncertainty)
    return msg("{words} {note}", words=words, note=estimate.note) if estimate.note else words
