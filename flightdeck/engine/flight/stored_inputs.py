"""A run's `inputs/` folder: a flight's inputs, written so that they can be read back and flown again.

A run may come from anyone. Flying it again starts no program, and no firmware that only the run names.
"""

from __future__ import annotations

import glob
import re
from pathlib import Path

from attrs import evolve, field, frozen

from flightdeck.engine.debug_log import passing_over
from flightdeck.engine.errors import InputError
from flightdeck.engine.evidence.fingerprint import read_fingerprint
from flightdeck.engine.evidence.result import FILE_NAME as RESULT
from flightdeck.engine.evidence.result import read_result
from flightdeck.engine.firmware import registry
from flightdeck.engine.firmware.aircraft.model import model_of
from flightdeck.engine.firmware.discovery import TRAINER, Firmware
from flightdeck.engine.firmware.gazebo_airframes import Airframe
from flightdeck.engine.firmware.models import Model
from flightdeck.engine.flight.choosing import Berth
from flightdeck.engine.flight.inputs import FlightInputs
from flightdeck.engine.flight.peers.tape import FILE_NAME as TAPE
from flightdeck.engine.flight.peers.tape import Tape, read_tape
from flightdeck.engine.flight.piloting import FIRST_PILOTING, recorded_stops
from flightdeck.engine.flight.run_plan import RunPlan, check_params
from flightdeck.engine.flight.vocabulary import vocabulary
from flightdeck.engine.folders import bundled
from flightdeck.engine.formatting import command_line
from flightdeck.engine.logs.run import vehicle_folder
from flightdeck.engine.messages import msg
from flightdeck.engine.params.report import ParamEntry, read_account
from flightdeck.engine.plugin_loader import load_plugins
from flightdeck.engine.serialization import read_record, write_record
from flightdeck.engine.settings import Settings, builds_dir
from flightdeck.engine.settings_files import project_dir
from flightdeck.engine.simulators.transport import GATE
from flightdeck.engine.spec.aircraft import read_aircraft
from flightdeck.engine.spec.formats.paramfile import params_text, read_param_file, read_params
from flightdeck.engine.spec.scenario.library import Library, read_library
from flightdeck.engine.spec.scenario.matrix import MODEL, cell_id
from flightdeck.engine.spec.scenario.model import Scenario, StepSequence
from flightdeck.engine.spec.scenario.reader import read_scenario, with_inputs
from flightdeck.engine.vehicles.families import Runtime

SCHEMA = 1
LAUNCH = "inputs/launch.json"
DEFAULTS = "inputs/model.parm"
_PLAIN_PHYSICS = re.compile(r"[\w+.@/:-]*", re.ASCII)
_STARTS_A_PROGRAM = re.compile(r"(?i)jsbsim|last_letter|crrcsim|scrimmage")


@frozen
class StoredVehicle:
    """What one of a scenario's `vehicles` flew on. Without `firmware`, on the run's own."""

    name: str
    model: str
    vehicle: str
    physics: str
    firmware: str = ""
    family: str = ""
    frame: str = ""
    aircraft: str = ""

    @property
    def defaults(self) -> str:
        return f"inputs/vehicles/{self.name}.parm"


@frozen(kw_only=True)
class StoredInputs:
    """The part of a plan that is in no file of its own."""

    schema: int = SCHEMA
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
    param_files: list[str] = field(factory=list)
    """The paths of their copies in the run's folder."""
    skip_unknown_params: bool = False
    cell: dict[str, str] = field(factory=dict)
    vehicles: list[StoredVehicle] = field(factory=list)
    piloting: int
    frame: str = ""
    aircraft: str = ""
    """The name of its file beside the scenario's, if the model was made from one."""
    environment_params: dict[str, float] = field(factory=dict)
    connect: str = ""


def store(plan: FlightInputs, folder: Path) -> None:
    scenario, model = plan.scenario, plan.model
    used = {procedure.id: procedure for procedure in plan.procedures}
    _store_script(scenario, folder / "inputs")
    for flown in (model, *(berth.model for berth in plan.fleet)):
        for name, data in flown.own_files.items():
            (folder / "inputs" / name).write_bytes(data)
    for procedure in used.values():
        _store_script(procedure, folder / "inputs" / "procedures")
    (folder / DEFAULTS).write_text(params_text(model.params))
    for file, copy in zip(plan.param_files, _copies(plan), strict=True):
        (folder / copy).parent.mkdir(parents=True, exist_ok=True)
        (folder / copy).write_text(file.text, "utf-8")
    layers = plan.library.layers
    stored = StoredInputs(
        scenario=scenario.path.name,
        firmware=plan.firmware.name,
        family=plan.firmware.family_name,
        model=model.name,
        vehicle=model.vehicle,
        physics=model.physics,
        seed=plan.seed,
        link=plan.link,
        inputs={name: str(value) for name, value in plan.inputs.items()},
        params=dict(plan.params),
        layers=[
            [procedure.id for procedure in layer if used.get(procedure.id) is procedure]
            for layer in layers
        ],
        heading=plan.heading,
        airframe=model.airframe,
        param_files=_copies(plan),
        skip_unknown_params=plan.skip_unknown_params,
        cell=dict(plan.cell),
        piloting=plan.piloting,
        frame=model.frame,
        aircraft=model.kept_as,
        environment_params=dict(plan.environment_params),
        connect=plan.connect,
        vehicles=[_store_vehicle(berth, folder) for berth in plan.fleet],
    )
    write_record(folder / LAUNCH, stored)


def _store_vehicle(berth: Berth, folder: Path) -> StoredVehicle:
    name, model, firmware = berth
    own = (firmware.name, firmware.family_name) if firmware else ("", "")
    stored = StoredVehicle(
        name,
        model.name,
        model.vehicle,
        model.physics,
        *own,
        frame=model.frame,
        aircraft=model.kept_as,
    )
    (folder / stored.defaults).parent.mkdir(exist_ok=True)
    (folder / stored.defaults).write_text(params_text(model.params))
    return stored


def _berth(stored: StoredVehicle, folder: Path, settings: Settings, usual: Firmware) -> Berth:
    own = None
    if stored.firmware:
        name = _trusted_name(stored.firmware, vehicle_folder(folder, stored.name), settings)
        own = _firmware(name, stored.family, folder)
    model = _model(stored, read_params(folder / stored.defaults), folder, own or usual)
    return Berth(stored.name, model, own)


def _model(
    stored: StoredInputs | StoredVehicle,
    defaults: dict[str, float],
    folder: Path,
    firmware: Firmware,
) -> Model:
    """With the physics that it had then, whatever its aircraft file would give today."""
    if not _PLAIN_PHYSICS.fullmatch(stored.physics) or _STARTS_A_PROGRAM.match(stored.physics):
        problem = msg(
            "names the physics '{physics}', which is not the simulator's own",
            physics=stored.physics,
        )
        raise InputError(problem, msg("Fly its scenario with `flightdeck run`."), folder)
    flown = Model(stored.model, stored.vehicle, stored.physics, defaults, frame=stored.frame)
    kept_as = Path(stored.aircraft).name
    if not (kept_as and (own := model_of(read_aircraft(folder / "inputs" / kept_as), firmware))):
        return flown
    return evolve(own, physics=flown.physics, params=defaults, frame=flown.frame, kept_as=kept_as)


def _trusted_name(name: str, folder: Path, settings: Settings) -> str:
    """A name for the firmware that a run flew, which this user has registered, named or built."""
    if name in (TRAINER.name, *registry.registered()):
        return name
    place = Path(name).resolve()
    if place in registry.named_paths() or place.is_relative_to(
        builds_dir(settings).resolve() / "builds"
    ):
        return name
    flown = read_fingerprint(folder).get("binary_sha256", {}).get("value")
    for other in filter(None, [settings.firmware, *registry.registered()]):
        with passing_over(InputError):
            if flown and flown in (build.hash for build in registry.resolve(other).values()):
                return other
    problem = msg("flew the firmware '{name}', which is not registered here", name=name)
    raise InputError(problem, msg("Name the firmware to fly it on with --firmware."), folder)


def _firmware(name: str, family: str, folder: Path) -> Firmware:
    if family not in (builds := registry.resolve(name)):
        problem = msg("flew {family} firmware, which '{name}' is not", family=family, name=name)
        raise InputError(
            problem, msg("Name a {family} build with --firmware.", family=family), folder
        )
    return builds[family]


def _copies(plan: FlightInputs) -> list[str]:
    """Each has a folder, as two files may have one name."""
    return [
        f"inputs/param-file-{index}/{file.name}" for index, file in enumerate(plan.param_files, 1)
    ]


def _store_script(script: StepSequence, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in {**script.files, script.path.name: script.source}.items():
        (folder / name).write_bytes(data)


def read_stored(folder: Path) -> tuple[StoredInputs, Scenario, Library]:
    stored = read_record(folder / LAUNCH, StoredInputs, SCHEMA)
    scenario = read_scenario(folder / "inputs" / stored.scenario, vocabulary())
    scenario = evolve(
        scenario, id=cell_id(scenario.id, stored.cell), model=stored.cell.get(MODEL, scenario.model)
    )
    found = read_library([folder / "inputs" / "procedures"], vocabulary()).procedures
    library = Library(
        tuple(tuple(found[id_] for id_ in layer if id_ in found) for layer in stored.layers)
    )
    if stored.airframe:
        used = {role: id_ for role, id_ in stored.airframe.procedures.items() if id_ in found}
        library = library.preferring(used, stored.model)
    library.reachable(scenario, vocabulary())
    return stored, with_inputs(scenario, stored.inputs, vocabulary()), library


def stored_plan(folder: Path, settings: Settings, firmware: str | None = None) -> RunPlan:
    """The plan of a run, on the firmware that it names or on another."""
    load_plugins(settings.plugins)
    stored, scenario, library = read_stored(folder)
    fliers = (each.name for each in stored.vehicles if each.firmware in ("", stored.firmware))
    flier = vehicle_folder(folder, next(fliers, ""))
    name = firmware or _trusted_name(stored.firmware, flier, settings)
    own = _firmware(name, stored.family, folder)
    model = _model(stored, read_params(folder / DEFAULTS), folder, own)
    is_old = stored.piloting == FIRST_PILOTING
    plan = RunPlan(
        scenario=scenario,
        library=library,
        firmware=own,
        model=evolve(model, airframe=stored.airframe),
        seed=stored.seed,
        inputs=stored.inputs,
        params=stored.params,
        heading=stored.heading,
        param_files=tuple(read_param_file(folder / file) for file in stored.param_files),
        environment_params=stored.environment_params,
        skip_unknown_params=stored.skip_unknown_params,
        link=_link_flown(folder, own) or stored.link,
        connect=settings.connect,
        profile=settings.profile,
        cell=stored.cell,
        tape=_tape(folder),
        fleet=tuple(_berth(vehicle, folder, settings, own) for vehicle in stored.vehicles),
        piloting=stored.piloting,
        stops=recorded_stops(folder) if is_old else {},
        settings=evolve(settings, model=stored.model),
    )
    if is_old:
        recorded = {own.name: _of_its_files(own, folder) for own in plan.of_each_vehicle()}
        plan = evolve(plan, recorded_params={name: rows for name, rows in recorded.items() if rows})
    check_params(plan)
    return plan


def _of_its_files(plan: RunPlan, folder: Path) -> list[ParamEntry]:
    names = {file.name for file in plan.all_param_files}
    account = read_account(vehicle_folder(folder, plan.name)) or ()
    return [entry for entry in account if entry.source in names]


def _tape(folder: Path) -> Tape:
    """Never None, with which its programs would be started."""
    if (tape := read_tape(folder)) is not None:
        return tape
    if (folder / RESULT).is_file() and read_result(folder).external:
        problem = msg("lacks the recording of its programs, and a replay never starts them")
        raise InputError(problem, msg("Copy the run again, or fly its scenario."), folder / TAPE)
    return {}


def _link_flown(folder: Path, firmware: Firmware) -> str:
    """`gate` for a run that flew on it, whatever the setting would choose today."""
    with passing_over(InputError):
        if firmware.family.runtime is Runtime.ARDUPILOT_SITL and read_result(folder).link == GATE:
            return "gate"
    return ""


def replay_command(plan: RunPlan, folder: Path) -> str:
    """For a run whose programs would not do the same again."""
    return command_line("replay", str((plan.kept_in or folder.parent) / folder.name))


def reproduce_command(plan: RunPlan, folder: Path | None = None) -> str:
    """With a run's folder it names the copy of the scenario that is stored there."""
    path = plan.scenario.path
    kept = folder and (plan.kept_in or folder.parent) / folder.name
    copy = kept and kept / "inputs" / path.name
    files = (
        [kept / stored for stored in _copies(plan)]
        if kept
        else [file.path for file in plan.param_files]
    )
    shipped = bundled("scenarios") / path.parent.name / path.name
    is_bundled = shipped.is_file() and shipped.read_bytes() == plan.scenario.source
    is_outranked = is_bundled and any(
        (project_dir() / "scenarios").rglob(f"{glob.escape(path.stem)}.y*ml")
    )
    scenario = path.stem if is_bundled and not is_outranked else str(copy or path)
    model = plan.model.name
    if plan.model.aircraft:
        model = str(kept / "inputs" / plan.model.kept_as if kept else plan.model.aircraft.path)
    overridden = {name for override in plan.overrides for name in plan.renames.names(override)}
    params = {
        name: param for name, param in plan.environment_params.items() if name not in overridden
    }
    return command_line(
        "run",
        scenario,
        firmware=plan.firmware.name,
        model=(plan.settings.model or None) if plan.fleet else model,
        seed=plan.seed,
        heading=None if plan.heading is None else f"{plan.heading:.10g}",
        set=plan.inputs,
        param={name: f"{value:.10g}" for name, value in (params | dict(plan.params)).items()},
        param_file=files,
        skip_unknown_params=plan.skip_unknown_params,
        connect=plan.connect or None,
        link=None if plan.link == "auto" else plan.link,
    )
