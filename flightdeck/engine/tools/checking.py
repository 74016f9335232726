"""Validates any file that users write, told by its content, and hashes its meaning."""

from __future__ import annotations

import re
from pathlib import Path

from attrs import evolve, frozen

from flightdeck.engine.errors import InputError
from flightdeck.engine.files import read_input, to_text
from flightdeck.engine.flight.plan import load_library
from flightdeck.engine.flight.vocabulary import VOCABULARY
from flightdeck.engine.settings import Settings
from flightdeck.engine.spec.missionfile import is_mission, parse_mission
from flightdeck.engine.spec.model import Scenario, hash_of
from flightdeck.engine.spec.paramfile import read_params
from flightdeck.engine.spec.scripts import read_procedure, read_scenario
from flightdeck.engine.studies.experiment import read_experiment
from flightdeck.engine.studies.planning import warnings_of

_YAML_KEY = re.compile(r"""^\s*(- |[{]|["']?\w+["']?\s*:)""", re.MULTILINE)


@frozen
class Checked:
    path: str
    kind: str
    id: str
    hash: str
    summary: str
    warnings: tuple[str, ...] = ()


def check_file(path: Path, settings: Settings) -> Checked:
    data = read_input(path)
    text = to_text(data)
    content = re.sub(r"#.*", "", text)
    if not content.strip():
        raise InputError("is empty", "Save it again, with its content.", path)
    if is_mission(data) or (
        path.suffix.lower() in (".plan", ".waypoints") and content.lstrip()[:1] == "{"
    ):
        mission = parse_mission(data, path, set(VOCABULARY.commands.values()))
        return Checked(str(path), "mission", path.stem, hash_of(mission), mission.contents)
    if not _YAML_KEY.search(content) and re.search(r"\w[\s,;=\"]+[-+.\d]", content):
        if not (values := read_params(path)):
            raise InputError("holds no parameter", "Write one name and value on each line.", path)
        return Checked(
            str(path), "parameters", path.stem, hash_of(values), f"{len(values)} parameters"
        )
    if re.search(r"^arms\s*:", content, re.MULTILINE):
        experiment = read_experiment(path)
        return Checked(
            str(path),
            "experiment",
            path.stem,
            hash_of(evolve(experiment, name="")),
            f"{len(experiment.arms)} arms",
        )
    is_procedure = re.search(r"^role\s*:", content, re.MULTILINE)
    script = (read_procedure if is_procedure else read_scenario)(path, VOCABULARY)
    load_library(settings).reachable(script, VOCABULARY)
    warnings = tuple(warnings_of(script)) if isinstance(script, Scenario) else ()
    summary = f"{len(script.steps)} steps, {len(script.criteria)} criteria"
    return Checked(
        str(path),
        "procedure" if is_procedure else "scenario",
        script.id,
        script.hash,
        summary,
        warnings,
    )
