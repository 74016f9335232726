"""Validates any file that users write, told by its content, and hashes its meaning."""

from __future__ import annotations

import re
from pathlib import Path

from attrs import evolve, frozen

from flightdeck.engine.errors import InputError
from flightdeck.engine.files import read_input, to_text
from flightdeck.engine.firmware.aircraft.model import layout_of
from flightdeck.engine.flight.choosing import find_aircraft
from flightdeck.engine.flight.run_plan import load_library
from flightdeck.engine.flight.vocabulary import vocabulary
from flightdeck.engine.messages import msg
from flightdeck.engine.settings import Settings
from flightdeck.engine.spec.aircraft import (
    AircraftFile,
    is_aircraft_file,
    read_aircraft,
)
from flightdeck.engine.spec.formats.missionfile import is_mission, parse_mission
from flightdeck.engine.spec.formats.paramfile import read_params
from flightdeck.engine.spec.scenario.model import Scenario, hash_of
from flightdeck.engine.spec.scenario.reader import read_procedure, read_scenario
from flightdeck.engine.spec.scenario.values import check_values
from flightdeck.engine.spec.scenario.warnings import mission_warnings, scenario_warnings
from flightdeck.engine.studies.campaigns.campaign import PRESET_KEYS, read_preset
from flightdeck.engine.studies.campaigns.experiment import read_experiment

_YAML_KEY = re.compile(r"""^\s*(- |[{]|["']?\w+["']?\s*:)""", re.MULTILINE)


@frozen
class Checked:
    """What `check` says of a valid file."""

    path: str
    kind: str
    id: str
    hash: str
    summary: str
    warnings: tuple[str, ...] = ()


def yaml_kind(text: str) -> str:
    """`scenario`, `procedure`, `experiment`, `aircraft` or `preset`, by its top-level keys."""
    keys = set(re.findall(r"^(\w+)\s*:", text, re.MULTILINE))
    if "arms" in keys:
        return "experiment"
    if "steps" not in keys and keys & {"mass", "frame"}:
        return "aircraft"
    if "role" in keys:
        return "procedure"
    return "preset" if "steps" not in keys and keys.intersection(PRESET_KEYS) else "scenario"


def _checked_aircraft(path: Path) -> AircraftFile:
    layout_of(aircraft := read_aircraft(path))
    return aircraft


def check_file(path: Path, settings: Settings) -> Checked:
    data = read_input(path)
    content = re.sub(r"#.*", "", to_text(data)).strip()

    def checked(kind: str, meaning: object, summary: str, *warnings: str) -> Checked:
        return Checked(
            str(path), kind, path.stem, hash_of(meaning), summary, tuple(dict.fromkeys(warnings))
        )

    if not content:
        raise InputError(msg("is empty"), msg("Save it again, with its content."), path)
    if is_mission(data) or (
        path.suffix.lower() in (".plan", ".waypoints", ".mission") and content[0] == "{"
    ):
        mission = parse_mission(data, path, set(vocabulary().commands.values()))
        return checked(
            "mission", mission, mission.contents, *mission_warnings(mission, mission.home)
        )
    if not _YAML_KEY.search(content) and re.search(r"\w[\s,;=\"]+[-+.\d]", content):
        if not (values := read_params(path)):
            raise InputError(
                msg("holds no parameter"), msg("Write one name and value on each line."), path
            )
        return checked("parameters", values, msg("{count} parameters", count=len(values)))
    kind = yaml_kind(content)
    if kind == "aircraft" or path.suffix.lower() == ".json":
        aircraft = _checked_aircraft(path)
        summary = msg("{frame}, {mass:g} kg", frame=aircraft.frame, mass=aircraft.mass)
        return checked("aircraft", aircraft, summary)
    if kind == "preset":
        preset = read_preset(path)
        return checked(kind, preset, msg("ranges for {preset}", preset=", ".join(preset)))
    if kind == "experiment":
        experiment = read_experiment(path)
        return checked(
            "experiment",
            evolve(experiment, name=""),
            msg("{count} arms", count=len(experiment.arms)),
        )
    script = (read_procedure if kind == "procedure" else read_scenario)(path, vocabulary())
    load_library(settings).reachable(script, vocabulary())
    check_values(script, vocabulary())
    summary = msg(
        "{count} steps, {count2} criteria", count=len(script.steps), count2=len(script.criteria)
    )
    if isinstance(script, Scenario):
        script.require_usable_files()
        for member in (script, *script.members.values()):
            if is_aircraft_file(member.model):
                _checked_aircraft(find_aircraft(member.model, member))
        return checked("scenario", script, summary, *scenario_warnings(script, vocabulary()))
    return checked("procedure", script, summary)
