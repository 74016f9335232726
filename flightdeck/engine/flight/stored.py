"""A run's `inputs/` folder: the plan, written so that it can be read back and flown again."""

from __future__ import annotations

import shlex
from pathlib import Path

from attrs import asdict, evolve, field, frozen

from flightdeck.engine.errors import InputError
from flightdeck.engine.evidence.result import read_record
from flightdeck.engine.files import bundled, write_json
from flightdeck.engine.firmware import registry
from flightdeck.engine.firmware.airframes import Airframe
from flightdeck.engine.firmware.builds import Firmware
from flightdeck.engine.firmware.models import Model
from flightdeck.engine.flight.plan import Plan
from flightdeck.engine.flight.vocabulary import VOCABULARY
from flightdeck.engine.settings import Settings
from flightdeck.engine.spec.library import Library, read_library
from flightdeck.engine.spec.model import Scenario, Script
from flightdeck.engine.spec.paramfile import params_text, read_params
from flightdeck.engine.spec.scripts import read_scenario, with_inputs

SCHEMA = 1
LAUNCH = "inputs/launch.json"
DEFAULTS = "inputs/model.parm"


@frozen
class Stored:
    schema: int
    scenario: str
    firmware: str
    family: str
    model: str
    vehicle: str
    physics: str
    seed: int
    link: str
    inputs: dict[str, str] = field(factory=dict)
    params: dict[str, float] = field(factory=dict)
    layers: list[list[str]] = field(factory=list)
    """The procedures' ids by rank."""
    heading: float | None = None
    airframe: Airframe | None = None


def store(plan: Plan, folder: Path) -> None:
    scenario, model = plan.scenario, plan.model
    used = {each.id: each for each in plan.library.reachable(scenario, VOCABULARY)}
    _store_script(scenario, folder / "inputs")
    for procedure in used.values():
        _store_script(procedure, folder / "inputs" / "procedures")
    (folder / DEFAULTS).write_text(params_text(model.params))
    stored = Stored(
        SCHEMA, scenario.path.name, plan.firmware.name, plan.firmware.family, model.name, model.vehicle,
        model.physics, plan.seed, plan.settings.link, {name: str(v) for name, v in plan.inputs.items()},
        dict(plan.params), [[each.id for each in layer if used.get(each.id) is each] for layer in plan.library.layers],
        plan.heading, model.airframe,
    )  # fmt: skip
    write_json(folder / LAUNCH, asdict(stored))


def _store_script(script: Script, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in {**script.files, script.path.name: script.source}.items():
        (folder / name).write_bytes(data)


def read_stored(folder: Path) -> tuple[Stored, Scenario, Library]:
    stored = read_record(folder / LAUNCH, Stored, SCHEMA)
    scenario = read_scenario(folder / "inputs" / stored.scenario, VOCABULARY)
    found = read_library([folder / "inputs" / "procedures"], VOCABULARY).procedures
    library = Library(
        tuple(tuple(found[id_] for id_ in layer if id_ in found) for layer in stored.layers)
    )
    if stored.airframe:
        used = {role: id_ for role, id_ in stored.airframe.procedures.items() if id_ in found}
        library = library.preferring(used, stored.model)
    library.reachable(scenario, VOCABULARY)
    return stored, with_inputs(scenario, stored.inputs), library


def stored_plan(folder: Path, settings: Settings, firmware: str | None = None) -> Plan:
    """The plan of a run, on the firmware that it names or on another."""
    stored, scenario, library = read_stored(folder)
    builds = registry.resolve(firmware or stored.firmware)
    if stored.family not in builds:
        problem = f"flew {stored.family} firmware, which '{firmware or stored.firmware}' is not"
        raise InputError(problem, f"Name a {stored.family} build with --firmware.", folder)
    build: Firmware = builds[stored.family]
    model = Model(
        stored.model,
        stored.vehicle,
        stored.physics,
        read_params(folder / DEFAULTS),
        airframe=stored.airframe,
    )
    settings = evolve(settings, link=stored.link, model=stored.model)
    return Plan(
        scenario,
        library,
        build,
        model,
        settings,
        stored.seed,
        stored.inputs,
        stored.params,
        stored.heading,
    )


def reproduce_command(plan: Plan, folder: Path | None = None) -> str:
    """With a run's folder it names the copy of the scenario that is stored there."""
    path = plan.scenario.path
    copy = folder and (plan.kept_in or folder.parent) / folder.name / "inputs" / path.name
    shipped = bundled("scenarios") / path.parent.name / path.name
    is_bundled = shipped.is_file() and shipped.read_bytes() == plan.scenario.source
    scenario = plan.scenario.id if is_bundled else str(copy or path)
    words = [
        "flightdeck",
        "run",
        scenario,
        "--firmware",
        plan.firmware.name,
        "--model",
        plan.model.name,
    ]
    words += ["--seed", str(plan.seed)]
    words += [] if plan.heading is None else ["--heading", f"{plan.heading:.10g}"]
    words += [word for name, value in plan.inputs.items() for word in ("--set", f"{name}={value}")]
    words += [
        word for name, value in plan.params.items() for word in ("--param", f"{name}={value:.10g}")
    ]
    words += ["--connect", plan.settings.connect] if plan.settings.connect else []
    return shlex.join(words + (["--link", "tcp"] if plan.settings.link == "tcp" else []))
