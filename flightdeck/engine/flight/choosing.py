"""Chooses the firmware and the model that a scenario flies on, or each of its vehicles."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from attrs import evolve

from flightdeck.engine.errors import InputError, refuse_unknown
from flightdeck.engine.files import read_input, to_text
from flightdeck.engine.firmware import registry
from flightdeck.engine.firmware.aircraft.model import model_of
from flightdeck.engine.firmware.discovery import Builds, Firmware
from flightdeck.engine.firmware.models import FRAME_FILE, Model, frames_of, models_of
from flightdeck.engine.firmware.registry import GET_FIRMWARE
from flightdeck.engine.folders import expanded
from flightdeck.engine.messages import msg, own_word
from flightdeck.engine.params.aircraft import likeness
from flightdeck.engine.settings import Settings
from flightdeck.engine.settings_files import project_dir
from flightdeck.engine.spec.aircraft import is_aircraft_file, model_name, read_aircraft
from flightdeck.engine.spec.attachments import stored_name
from flightdeck.engine.spec.formats.paramfile import ParamFile
from flightdeck.engine.spec.scenario.model import Member, Scenario
from flightdeck.engine.vehicles.families import family_of, variant_for
from flightdeck.engine.vehicles.recognition import kind_described

Choice = tuple[Firmware, Model]


class Berth(NamedTuple):
    """What one of a scenario's `vehicles` flies on."""

    name: str
    model: Model
    firmware: Firmware | None = None
    """None is the plan's own, which `--firmware` names and an investigation replaces."""


def firmware_choices(settings: Settings) -> list[Builds]:
    return (
        [registry.resolve(settings.firmware)] if settings.firmware else registry.default_choices()
    )


def offered(choices: Iterable[Builds], settings: Settings) -> list[tuple[Firmware, Model]]:
    return [
        (firmware, model)
        for builds in choices
        for firmware in builds.values()
        for model in models_of(firmware, settings).values()
    ]


def suits(scenario: Scenario, firmware: Firmware, model: Model) -> bool:
    """As far as can be told before the vehicle is probed."""
    return any(
        not member.requires.unmet(firmware.autopilot.name, [model.vehicle])
        and model_name(member.model or scenario.model) in ("", model_name(model.name))
        for member in scenario.members.values()
    )


def values_of(files: Iterable[ParamFile]) -> dict[str, float]:
    return {name: value for file in files for name, value in file.values.items()}


def mismatch(
    aircraft: Mapping[str, float], firmware: Firmware, model: Model, named: bool = False
) -> str:
    """What the parameters are of, if that is not what this model is. A named one flies any frame."""
    if not (family := family_of(aircraft)):
        return ""
    kind, variant = kind_described(aircraft), variant_for(family, aircraft)
    what = kind if variant is family else variant.title
    if family is not firmware.family.base:
        return msg("a {what} on {title}", what=own_word(what or "vehicle"), title=family.title)
    own = firmware.family if firmware.family.frame_classes else family
    same = kind in ("", model.vehicle) and (variant is own or "FRAME_CLASS" not in aircraft)
    return "" if same or named else msg("a {what}", what=own_word(what))


def choose(
    scenario: Scenario, settings: Settings, aircraft: Mapping[str, float]
) -> tuple[Firmware, Model]:
    """The first that fits, or the one most like the aircraft. If none fits, its run is skipped."""
    choices = firmware_choices(settings)
    if is_aircraft_file(settings.model or scenario.model):
        return _choose_for_aircraft(scenario, settings, choices, aircraft)
    if settings.model or scenario.model:
        everything = offered(choices, settings)
    else:  # an airframe flies only when it is named, and reading them all is slow
        firmwares = (firmware for builds in choices for firmware in builds.values())
        everything = [
            (firmware, model) for firmware in firmwares for model in frames_of(firmware).values()
        ]
    if settings.model:
        names = {model.name for _, model in everything}
        refuse_unknown([settings.model], names, msg("this firmware has no model '{word}'", word=""))
    named = [pair for pair in everything if pair[1].name == (settings.model or scenario.model)]
    pairs = named or [pair for pair in everything if not pair[1].airframe]
    fitting = [
        (firmware, model)
        for firmware, model in pairs
        if not scenario.requires.unmet(firmware.autopilot.name, [model.vehicle])
    ]
    alike = [pair for pair in fitting if not mismatch(aircraft, *pair)]
    if not (aircraft and alike):
        return (fitting or pairs)[0]
    # The aircraft chooses among the models of one firmware, and never the version.
    models = [model for firmware, model in alike if firmware == alike[0][0]]
    generic = [model for model in models if not model.physics.endswith(".json")] or models
    return alike[0][0], max(generic, key=lambda model: _likeness(aircraft, model))


def find_aircraft(word: str, beside: Scenario | None = None) -> Path:
    """The file that a scenario names, or without one that a setting or an option does."""
    if beside:
        name = word.replace("\\", "/")
        choices = [beside.path.parent / name, beside.path.parent / stored_name(name)]
    else:
        choices = [expanded(word), project_dir() / expanded(word)]
    return next(filter(Path.is_file, choices), choices[0])


def _choose_for_aircraft(
    scenario: Scenario, settings: Settings, choices: Sequence[Builds], params: Mapping[str, float]
) -> Choice:
    """Of the firmware that can simulate it, the first that suits the scenario and all parameters."""
    if settings.model:
        path, name = find_aircraft(settings.model), f"aircraft/{model_name(settings.model)}"
    else:
        path, name = find_aircraft(scenario.model, scenario), scenario.model.replace("\\", "/")
    kept_as = stored_name(name)
    file = read_aircraft(path)
    models = (
        (firmware, model_of(file, firmware)) for builds in choices for firmware in builds.values()
    )
    pairs = [(firmware, evolve(model, kept_as=kept_as)) for firmware, model in models if model]
    if not pairs:
        problem = msg("this firmware cannot simulate the frame '{frame}'", frame=file.frame)
        remedy = msg("`flightdeck models` lists its frames. {other}", other=GET_FIRMWARE)
        raise InputError(problem, remedy, file.frame_where)
    for name, data in pairs[0][1].own_files.items():
        if scenario.files.get(name, data) != data or name == scenario.path.name:
            problem = msg("it and the scenario have different files called {name}", name=name)
            raise InputError(problem, msg("Rename one of them."), path)

    def unfitness(pair: Choice) -> tuple[bool, ...]:
        firmware, model = pair
        unmet = scenario.requires.unmet(firmware.autopilot.name, [model.vehicle])
        is_foreign = mismatch(params, firmware, model, named=True)
        return bool(unmet), bool(is_foreign), model.param_files != file.param_files

    return min(pairs, key=unfitness)


def _likeness(aircraft: Mapping[str, float], model: Model) -> tuple[bool, ...]:
    try:
        return likeness(aircraft, model.defaults())
    except InputError:  # a checkout's broken model concerns only those who name it
        return ()


def choose_fleet(
    scenario: Scenario, settings: Settings, files: Sequence[ParamFile]
) -> tuple[Firmware, Model, tuple[Berth, ...]]:
    """The plan's own firmware and model, which are those of the first vehicle that takes them."""
    if settings.connect:
        remedy = msg("Leave out --connect, as flightdeck starts a simulator for each.")
        raise InputError(
            msg("--connect flies one vehicle, and this has several"), remedy, scenario.path
        )
    members = scenario.vehicles
    chosen: dict[str, Choice] = {}
    known: dict[object, Choice] = {}
    for name, member in members.items():
        key = (
            member.firmware,
            member.scenario.requires,
            member.scenario.model,
            member.scenario.param_files,
        )
        if repr(key) not in known:
            known[repr(key)] = _choose_for(member, scenario.model, settings, files)
        chosen[name] = known[repr(key)]
    fitting = (
        n for n, member in members.items() if not member.firmware and _fits(member, *chosen[n])
    )
    own = chosen[next(fitting, next(iter(members)))]
    for name, member in members.items():
        # What was named serves those that it can fly. If it can fly none, the run is skipped.
        is_left = settings.firmware and not member.firmware and not _fits(member, *chosen[name])
        if is_left and any(_fits(other, *own) for other in members.values()):
            chosen[name] = _choose_for(member, scenario.model, evolve(settings, firmware=""), ())
        if (model := chosen[name][1]).airframe:
            problem = msg(
                "Gazebo flies one vehicle, and {name} has its model {model}",
                name=name,
                model=model.name,
            )
            raise InputError(problem, msg("Use one of the simulator's own frames."), scenario.path)
    berths = (
        Berth(
            name,
            with_defaults(model),
            None if firmware == own[0] and not members[name].firmware else firmware,
        )
        for name, (firmware, model) in chosen.items()
    )
    return *own, tuple(berths)


def _fits(member: Member, firmware: Firmware, model: Model) -> bool:
    return not member.scenario.requires.unmet(firmware.autopilot.name, [model.vehicle])


def _choose_for(
    member: Member, usual_model: str, settings: Settings, files: Sequence[ParamFile]
) -> Choice:
    """A model that is named for the whole flight is for those that it suits."""
    own = member.scenario
    wanted = "" if own.model else settings.model or usual_model
    if settings.model and is_aircraft_file(wanted):  # from here on, as if the scenario named it
        wanted = str(find_aircraft(settings.model).absolute())
    settings = evolve(settings, firmware=member.firmware or settings.firmware, model="")
    aircraft = values_of((*own.param_files, *files))
    choice = choose(evolve(own, model=own.model or wanted), settings, aircraft)
    return choice if _fits(member, *choice) or not wanted else choose(own, settings, aircraft)


def with_defaults(model: Model) -> Model:
    """With its files read. A frame's file is given to the simulator under a name of our own."""
    model = evolve(model, params=model.defaults(), files=(), base=None)
    if not model.frame_file:
        return model
    physics = f"{model.physics.partition(':')[0]}:{FRAME_FILE}"
    return evolve(
        model, physics=physics, frame=to_text(read_input(model.frame_file)), frame_file=None
    )
