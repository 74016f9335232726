"""Saves a run's scenario as a file of the user's own."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

from flightdeck.engine.errors import InputError
from flightdeck.engine.evidence.flight_json import telemetry_of
from flightdeck.engine.evidence.result import Result, read_result
from flightdeck.engine.files import read_input, writing
from flightdeck.engine.flight.stored_inputs import read_stored
from flightdeck.engine.folders import expanded
from flightdeck.engine.formatting import command_line
from flightdeck.engine.live.hand_flight import AS_STEPS
from flightdeck.engine.messages import msg
from flightdeck.engine.spec.aircraft import read_aircraft
from flightdeck.engine.spec.scenario.library import is_yaml
from flightdeck.engine.spec.scenario.writer import scenario_text


def save_scenario(folder: Path, wanted: str) -> Path:
    """A scenario without criteria gets some, from what this flight measured. No file is replaced."""
    path = expanded(wanted)
    if not is_yaml(path):
        path = Path(f"{path}.yaml")
    result, (stored, scenario, _) = read_result(folder), read_stored(folder)
    source = read_input(folder / AS_STEPS) if (folder / AS_STEPS).is_file() else scenario.source
    if (
        not (scenario.criteria or scenario.vehicles)
        and source.isascii()
        and (criteria := _criteria(folder, result))
    ):
        note = "# From what the saved flight measured, with room to spare. Make them what you require.\n"
        source += ("\n" + note + scenario_text({"expect": criteria}).partition("\n")[2]).encode()
    beside = dict(scenario.files)
    for name in filter(None, [stored.aircraft, *(vehicle.aircraft for vehicle in stored.vehicles)]):
        aircraft = read_aircraft(folder / "inputs" / Path(name).name)
        beside |= {**aircraft.files, aircraft.path.name: aircraft.source}
    files = {path.with_name(name): data for name, data in beside.items()} | {path: source}
    with writing(path):
        for key, data in files.items():
            if key.exists() and (key == path or key.read_bytes() != data):
                raise InputError(msg("exists already"), msg("Choose another name or folder."), key)

        for key, data in files.items():
            key.write_bytes(data)

    return path


def command_for(folder: Path, saved: Path) -> str:
    """What flies a saved scenario as its run was flown."""
    stored = read_stored(folder)[0]
    return command_line(
        "run",
        str(saved),
        firmware=stored.firmware,
        model=saved.with_name(stored.aircraft) if stored.aircraft and not stored.vehicles else None,
        seed=stored.seed or None,
        set=stored.inputs,
        param={name: f"{value:.10g}" for name, value in stored.params.items()},
        param_file=[folder / file for file in stored.param_files],
    )


def _criteria(folder: Path, result: Result) -> list[dict[str, Any]]:
    telemetry = telemetry_of(folder)
    if not (armed := telemetry.spans_of("armed")):
        return []
    names = dict.fromkeys(
        name
        for at, name in telemetry.modes
        if at > armed[0].start and name in telemetry.mode_table.numbers
    )
    criteria: list[dict[str, Any]] = [
        {"id": f"enters-{name.lower()}", "eventually": f'mode == "{name}"'} for name in names
    ]
    measured = {
        name: measurement.value
        for name, measurement in result.metrics.items()
        if measurement.value is not None
    }
    if (height := measured.get("max_altitude")) is not None:
        near = f"abs(max_altitude - {height:.1f}) < {math.ceil(1 + abs(height) / 10)}"
        criteria.append({"id": "same-height", "metric": near})
    if (tilt := measured.get("max_tilt")) is not None:
        criteria.append({"id": "no-steeper", "never": f"tilt > {math.ceil(tilt + 10)}"})
    if (speed := measured.get("touchdown_speed")) is not None:
        criteria.append({"id": "lands-as-softly", "metric": f"touchdown_speed < {speed + 0.5:.1f}"})
    return criteria
