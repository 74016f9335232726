"""A plan: everything that decides a flight. Making one checks all that can be checked unflown."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attrs import evolve, frozen

from flightdeck.engine.catalogue import Catalogue
from flightdeck.engine.errors import InputError
from flightdeck.engine.firmware.aircraft.sitl import ANALOG_MONITOR
from flightdeck.engine.firmware.discovery import TRAINER, Firmware
from flightdeck.engine.firmware.gazebo_airframes import installations
from flightdeck.engine.firmware.models import battery_of_frame
from flightdeck.engine.firmware.pins import read_profile
from flightdeck.engine.firmware.registry import GET_FIRMWARE
from flightdeck.engine.flight.choosing import (
    choose,
    choose_fleet,
    mismatch,
    values_of,
    with_defaults,
)
from flightdeck.engine.flight.inputs import FlightInputs
from flightdeck.engine.flight.startup import SEED_TICKS
from flightdeck.engine.flight.vocabulary import vocabulary
from flightdeck.engine.folders import bundled
from flightdeck.engine.geo import Home
from flightdeck.engine.link.dialect import COMMANDS
from flightdeck.engine.messages import join, msg
from flightdeck.engine.outcomes import Tier
from flightdeck.engine.params.boot import FileFilter, as_at_boot, defaults_of, layer, stacked
from flightdeck.engine.params.renames import Renames
from flightdeck.engine.params.report import Origin, ParamEntry
from flightdeck.engine.settings import Settings
from flightdeck.engine.simulators.attached import parse_address
from flightdeck.engine.spec.aircraft import model_name
from flightdeck.engine.spec.attachments import RESERVED
from flightdeck.engine.spec.expressions.evaluate import Scope, number
from flightdeck.engine.spec.expressions.names import Input
from flightdeck.engine.spec.formats.paramfile import PARAMETER_NAME, ParamFile
from flightdeck.engine.spec.missions import Item
from flightdeck.engine.spec.scenario.library import Library, read_library
from flightdeck.engine.spec.scenario.model import Override, Scenario, Step
from flightdeck.engine.spec.scenario.reader import with_inputs
from flightdeck.engine.spec.scenario.values import check_values
from flightdeck.engine.spec.yaml_nodes import parse_number
from flightdeck.engine.vehicles.families import Runtime
from flightdeck.engine.vehicles.kinds import VehicleKind
from flightdeck.engine.vehicles.recognition import kind_named

if TYPE_CHECKING:
    from flightdeck.engine.simulators.gazebo.world import World

MAX_SEED = 2**31
PX4_PARAM = "PX4_PARAM_"


@frozen(kw_only=True)
class RunPlan(FlightInputs):
    """A flight's inputs, ready to fly, with what concerns only the machine that flies them."""

    settings: Settings
    identity: Mapping[str, Any] | None = None
    """Of the firmware, if it was identified before being sent to another machine."""
    kept_in: Path | None = None
    """The folder that its run will be brought back to from there."""
    name: str = ""
    """In the plan of one of a scenario's `vehicles`: its name."""
    system_id: int = 0
    shared_steps: tuple[int, ...] = ()
    """After so many steps, other flights may take over from this one, or this from another."""
    keeps_evidence: bool = True
    """False for a trial, which leaves only its logs and its record. Without criteria it is judged by its telemetry."""
    keeps_logs: bool = True
    """If not, a run that passes and repeats is thin: it gets its logs back when they are asked for."""

    @property
    def may_have_peers(self) -> bool:
        """Whether a program, a recording of one or another vehicle may speak between two rounds."""
        return bool(self.starts_programs or self.uses_ros2 or self.tape or self.fleet)

    def of_each_vehicle(self) -> list[RunPlan]:
        """What is given for the whole flight goes to those that fly the plan's own firmware."""
        members, plans = self.scenario.members, []
        for place, (name, model, firmware) in enumerate(self.fleet, 1):
            own = evolve(self, scenario=members[name], model=model, name=name, system_id=place)
            if firmware:
                own = evolve(own, firmware=firmware, params={}, param_files=(), identity=None)
            plans.append(evolve(own, fleet=(), settings=evolve(self.settings, model="")))
        return plans or [self]

    @property
    def all_firmware(self) -> list[Firmware]:
        return list(
            dict.fromkeys(
                [self.firmware, *(berth.firmware for berth in self.fleet if berth.firmware)]
            )
        )

    def with_firmware(self, changed: Callable[[Firmware], Firmware]) -> RunPlan:
        new = {firmware: changed(firmware) for firmware in self.all_firmware}
        fleet = (
            berth._replace(firmware=berth.firmware and new[berth.firmware]) for berth in self.fleet
        )
        return evolve(self, firmware=new[self.firmware], fleet=tuple(fleet))

    def pinned(self) -> RunPlan:
        return self.with_firmware(Firmware.pinned)

    def _all_steps(self) -> Iterator[Step]:
        for script in (self.scenario, *self.library.reachable(self.scenario, vocabulary())):
            yield from script.steps

    @property
    def starts_programs(self) -> bool:
        """What those will do is in no file of the plan."""
        return any(step.kind in ("program", "listen") for step in self._all_steps())

    @property
    def uses_ros2(self) -> bool:
        programs = (step for step in self._all_steps() if step.kind == "program")
        return self.scenario.ros2 or any(step.arguments.get("ros2") for step in programs)

    @property
    def tier(self) -> Tier:
        tiers = (firmware.tier for firmware in self.all_firmware)
        return Tier.GAZEBO if self.model.airframe else min(tiers, key=list(Tier).index)

    @property
    def kind(self) -> VehicleKind:
        """What the model is expected to be. The vehicle is probed once it has booted."""
        return kind_named(self.firmware.autopilot.name, self.model.vehicle)

    @property
    def home(self) -> Home:
        home = self.scenario.launch_point
        if self.kind.start_altitude is not None:
            home = evolve(home, alt=self.kind.start_altitude)
        heading = home.heading if self.heading is None else self.heading
        # Past the seeds that delay the start, each further round turns the aircraft a little.
        return evolve(home, heading=(heading + self.seed // SEED_TICKS * 0.01) % 360)

    @property
    def overrides(self) -> dict[str, float]:
        """The parameters that are set by name, which must take."""
        return self._declared_values() | dict(self.params)

    def _declared(self) -> list[Override]:
        declared = self.scenario.params_for(self.firmware.autopilot.name)
        return [override for override in declared if not override.from_file]

    def _declared_values(self) -> dict[str, float]:
        scope = Scope(self.scenario.inputs)
        return {override.name: number(override.value, scope) for override in self._declared()}

    @property
    def renames(self) -> Renames:
        return self.firmware.family.renames

    @property
    def all_param_files(self) -> tuple[ParamFile, ...]:
        return *self.model.param_files, *self.scenario.param_files, *self.param_files

    def boot_params(self) -> list[ParamEntry]:
        """A whole dump is the aircraft, which a scenario may change. A short file changes both."""
        model, scenario = self.model, self.scenario
        switches = (step.arguments["channel"] for step in scenario.steps if step.kind == "switch")
        fitting = FileFilter(
            rules=self.firmware.autopilot.dump_rules,
            renames=self.renames,
            model_name=model.name,
            model=battery_of_frame(model.frame) | dict(model.params),
            home=scenario.launch_point,
            switched={f"{number(channel, Scope(scenario.inputs)):.0f}" for channel in switches},
            own_airframe=bool(model.airframe),
        )
        dumps = (file for file in self.param_files if file.whole)
        weaker = [*model.param_files, *scenario.param_files, *dumps]
        stronger = [file for file in self.param_files if not file.whole]
        of_files = fitting.layers([*weaker, *stronger])
        below, above = of_files[: len(weaker)], of_files[len(weaker) :]
        if recorded := self.recorded_params.get(self.name):
            below, above = [], [as_at_boot(recorded, self.renames)]
        places = {override.name: override.where for override in self._declared()}
        numbered = {self.firmware.autopilot.system_id_param: self.system_id}
        layers = [
            layer(model.params, Origin.MODEL, msg("the model {name}", name=model.name)),
            layer(self._from_the_environment(), Origin.NAMED, msg("a PX4_PARAM_ variable")),
            layer(self._for_missions(), Origin.MODEL, msg("the mission's landing sequence")),
            *below,
            layer(
                model.physical_params, Origin.HARNESS, msg("the aircraft {name}", name=model.name)
            ),
            layer(
                {"SCR_ENABLE": 1} if scenario.lua else {},
                Origin.HARNESS,
                msg("the scenario's `lua`"),
            ),
            layer(self._declared_values(), Origin.NAMED, msg("the scenario"), places),
            *above,
            layer(self.params, Origin.NAMED, "--param"),
            layer(
                numbered if self.system_id else {}, Origin.HARNESS, msg("its place in `vehicles`")
            ),
        ]
        return stacked(layers, self.renames)

    def overridden_physics(self, entries: Sequence[ParamEntry]) -> Iterator[str]:
        """A note, if the user's own parameters among these change the aircraft's."""
        own = self.model.physical_params
        names = [
            entry.name
            for entry in entries
            if entry.is_users
            and entry.name in own
            and entry.flown_value not in (None, own[entry.name])
        ]
        if names:
            yield msg(
                "{names} changed the physics of {aircraft}",
                names=", ".join(names),
                aircraft=self.model.name,
            )

    def _from_the_environment(self) -> Mapping[str, float]:
        return self.environment_params if self.firmware.family.runtime is Runtime.PX4_SITL else {}

    def _for_missions(self) -> dict[str, float]:
        items = (leg for mission in self.scenario.missions for leg in mission.items)
        lands = any(
            isinstance(item, Item) and item.command == COMMANDS["DO_LAND_START"] for item in items
        )
        needed = self.firmware.family.landing_sequence_params if lands else {}
        return {name: value for name, value in needed.items() if not self.model.params.get(name)}

    @property
    def address(self) -> str:
        """Of the autopilot, if flightdeck does not start it."""
        return self.model.airframe.connect if self.model.airframe else self.connect


def load_library(settings: Settings) -> Library:
    own = settings.procedures_dir
    if own and not own.is_dir():
        raise InputError(
            msg("procedures_dir {own} is not a folder", own=own),
            msg("Create it, or correct the setting."),
            settings.sources.get("procedures_dir", ""),
        )
    own_layers = read_library([own] if own else [], vocabulary()).layers
    return Library((*own_layers, *_bundled_library(Catalogue.version).layers))


@lru_cache(maxsize=1)
def _bundled_library(_catalogues: int) -> Library:
    """It is read again only after a plug-in has changed what steps and signals there are."""
    return read_library([bundled("procedures")], vocabulary())


def make_plan(
    scenario: Scenario,
    settings: Settings,
    library: Library | None = None,
    seed: int = 0,
    inputs: Mapping[str, Input] | None = None,
    params: Mapping[str, float] | None = None,
    param_files: Sequence[ParamFile] = (),
) -> RunPlan:
    library = library or load_library(settings)
    if scenario.path.name in RESERVED:
        raise InputError(
            msg("has a name that a run needs for itself"), msg("Rename it."), scenario.path
        )
    if scenario.vehicles:
        firmware, model, fleet = choose_fleet(scenario, settings, param_files)
    else:
        aircraft = values_of((*scenario.param_files, *param_files))
        (firmware, model), fleet = choose(scenario, settings, aircraft), ()
    if model.airframe:
        library = library.preferring(
            model.airframe.procedures, msg("the model {name}", name=model.name)
        )
    library.reachable(scenario, vocabulary())
    if settings.profile:
        read_profile(settings.profile)
    if settings.connect and scenario.lua:
        raise InputError(
            msg("--connect cannot load `lua` scripts"),
            msg("Put them in that simulator's scripts folder."),
            scenario.path,
        )
    if settings.connect and scenario.simulator:
        remedy = msg("Remove it, and start that simulator with those options.")
        raise InputError(msg("--connect cannot apply `simulator`"), remedy, scenario.path)
    if scenario.terrain and (settings.connect or model.airframe):
        problem = msg("`terrain` cannot be laid under a Gazebo world or a running simulator")
        raise InputError(problem, msg("Remove it, or fly another model."), scenario.path)
    if settings.connect and (model.airframe or model.aircraft):
        raise InputError(
            msg("--connect cannot prove that it flies {name}", name=model.name),
            msg("Leave out --model."),
        )
    plan = RunPlan(
        scenario=scenario,
        library=library,
        firmware=firmware,
        model=with_defaults(model),
        param_files=tuple(param_files),
        skip_unknown_params=settings.skip_unknown_params,
        link=settings.link,
        connect=settings.connect,
        profile=settings.profile,
        fleet=fleet,
        settings=settings,
    )
    if any(build.family.runtime is Runtime.PX4_SITL for build in plan.all_firmware):
        plan = evolve(plan, environment_params=_environment_params())
    if plan.tier == Tier.TRAINER and not (settings.firmware or settings.connect):
        _require_the_trainer_to_be_meant(scenario)
    if plan.address:
        parse_address(plan.address)
    return varied(plan, seed, inputs, params)


def _environment_params() -> dict[str, float]:
    variables = sorted(name for name in os.environ if name.startswith(PX4_PARAM))
    return {name.removeprefix(PX4_PARAM): _number(name, os.environ[name]) for name in variables}


def _require_the_trainer_to_be_meant(scenario: Scenario) -> None:
    """It stands in unasked only for bundled scenarios, so that a bare machine has a first flight."""
    is_named = any(member.firmware == TRAINER.name for member in scenario.vehicles.values())
    if not (is_named or scenario.path.resolve().is_relative_to(bundled("scenarios").resolve())):
        raise InputError(
            msg("has no firmware to fly on, as none is registered"),
            msg(
                "{get_firmware} To try it on the built-in trainer, add `--firmware trainer`.",
                get_firmware=GET_FIRMWARE,
            ),
            scenario.path,
        )


def varied(
    plan: RunPlan,
    seed: int,
    inputs: Mapping[str, Input] | None = None,
    params: Mapping[str, float] | None = None,
) -> RunPlan:
    """The plan with another seed, and with these on top of what it sets."""
    if not (isinstance(seed, Integral) and 0 <= seed < MAX_SEED):
        raise InputError(
            msg("the seed cannot be {seed}", seed=f"{seed!r}"),
            msg("Give a whole number from 0 to {max_seed}.", max_seed=MAX_SEED - 1),
        )
    superseded = {spelling for name in params or () for spelling in plan.renames.names(name)[1:]}
    plan = evolve(
        plan,
        scenario=with_inputs(plan.scenario, inputs or {}, vocabulary()),
        seed=int(seed),
        inputs={**plan.inputs, **(inputs or {})},
        params={
            **{name: value for name, value in plan.params.items() if name not in superseded},
            **{name: _number(name, value) for name, value in (params or {}).items()},
        },
    )
    check_values(plan.scenario, vocabulary())
    plan.scenario.require_usable_files()
    check_params(plan)
    for own in plan.of_each_vehicle():
        _require_a_vtols_current(own)
    return plan


def _require_a_vtols_current(plan: RunPlan) -> None:
    """ArduPilot's simulator takes nothing from the pack on the wing, so only the monitor shows it empty."""
    if not (plan.model.pack and plan.model.frame and plan.kind.winged):
        return
    if defaults_of(plan.boot_params(), plan.renames).get("BATT_MONITOR") != ANALOG_MONITOR:
        raise InputError(
            msg("a VTOL's battery cannot be judged without a monitor of its current"),
            msg("Set BATT_MONITOR to 4, or remove the battery's capacity."),
            plan.model.name,
        )


def check_params(plan: RunPlan) -> None:
    """Their names go into PX4's start-up script, so they must be nothing but names."""
    for own in plan.of_each_vehicle():
        recorded = own.recorded_params.get(own.name, ())
        flown = [(entry.name, entry.value or 0) for entry in recorded if entry.is_for_autopilot]
        for name, value in (*own.overrides.items(), *own.environment_params.items(), *flown):
            if not (PARAMETER_NAME.fullmatch(name) and math.isfinite(value)):
                raise InputError(
                    msg("{name} cannot be set to {value}", name=name, value=value),
                    msg("Give a parameter's name in capitals, and a number."),
                )


def _number(name: str, value: object) -> float:
    if (parsed := parse_number(str(int(value) if isinstance(value, bool) else value))) is None:
        raise InputError(
            msg("{name} cannot be set to {value}", name=name, value=f"{value!r}"),
            msg("Give a number."),
        )
    return parsed


def why_skipped(plan: RunPlan) -> str | None:
    scenario = plan.scenario
    if why := scenario.requires.unmet(plan.firmware.autopilot.name, [plan.model.vehicle]):
        return msg("the scenario {why}", why=why)
    banner = plan.firmware.banner if scenario.requires.since and not plan.connect else ""
    if why := scenario.requires.too_old(plan.firmware.autopilot.name, banner):
        return msg("the scenario {why}", why=why)
    if scenario.lua and not plan.firmware.family.runs_lua:
        return msg("the scenario has Lua scripts, which only ArduPilot runs")
    if scenario.terrain and not plan.kind.flies:
        return msg("the scenario has `terrain`, which is for aircraft")
    if scenario.simulator and plan.firmware.family.runtime is not Runtime.ARDUPILOT_SITL:
        return msg("the scenario's `simulator` is for ArduPilot's SITL")
    if model_name(scenario.model) not in ("", plan.model.name) and not plan.settings.model:
        return msg(
            "the scenario needs the model {model}, which this firmware does not offer",
            model=scenario.model,
        )
    files, named = (
        plan.all_param_files,
        bool(plan.settings.model or plan.model.airframe or plan.model.aircraft),
    )
    if other := mismatch(values_of(files), plan.firmware, plan.model, named):
        names = join(msg(" and "), (file.name for file in files))
        return msg(
            "{names} holds the parameters of {other}, and this scenario "
            "and firmware offer only {kind} (the model {name})",
            names=names,
            other=other,
            kind=plan.kind,
            name=plan.model.name,
        )
    return None


def world_of(plan: RunPlan) -> World | None:
    """A new one, not yet started, if the plan flies in Gazebo."""
    if not plan.model.airframe:
        return None
    from flightdeck.engine.simulators.gazebo.world import World

    scripts = [plan.scenario, *plan.library.procedures.values()]
    steps = (step for script in scripts for step in script.steps)
    windy = any(step.kind == "fault" and step.arguments["name"] == "wind" for step in steps)
    installed = installations(plan.settings, plan.firmware)
    return World(plan.model.airframe, installed, windy=windy, gui=plan.settings.gui)
