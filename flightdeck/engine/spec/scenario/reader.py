"""Reads scenario and procedure files."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from attrs import evolve

from flightdeck.engine.errors import InputError, nearest, refuse_unknown
from flightdeck.engine.files import read_input
from flightdeck.engine.geo import Home
from flightdeck.engine.messages import msg
from flightdeck.engine.signals import PACING, USUAL_RATE
from flightdeck.engine.spec.aircraft import is_aircraft_file
from flightdeck.engine.spec.attachments import Attachments, unloadable
from flightdeck.engine.spec.expressions.expression import constant
from flightdeck.engine.spec.expressions.names import Input, Names
from flightdeck.engine.spec.formats.paramfile import ParamFile, read_param_file
from flightdeck.engine.spec.scenario.arguments import parameter_name, read_number
from flightdeck.engine.spec.scenario.inputs import input_value, new_name, read_value
from flightdeck.engine.spec.scenario.matrix import named_axes, read_matrix
from flightdeck.engine.spec.scenario.metrics import read_metrics
from flightdeck.engine.spec.scenario.model import (
    SCHEMA,
    Branch,
    Override,
    Procedure,
    Requires,
    Scenario,
)
from flightdeck.engine.spec.scenario.ranges import read_ranges
from flightdeck.engine.spec.scenario.repeats import Loops
from flightdeck.engine.spec.scenario.simulator import read_simulator
from flightdeck.engine.spec.scenario.site import on_its_terrain
from flightdeck.engine.spec.scenario.steps import (
    read_branch,
    read_criteria,
    read_steps,
    refuse_duplicates,
)
from flightdeck.engine.spec.scenario.vehicles import read_members, steps_of, vehicle_names
from flightdeck.engine.spec.vocabulary import Vocabulary
from flightdeck.engine.spec.yaml_nodes import Node, parse_number, read_yaml

_SHARED_KEYS = ("intent", "requires", "inputs", "params", "param_files", "steps", "expect")
SCENARIO_KEYS = (
    *_SHARED_KEYS, "preconditions", "record", "model", "home", "vary", "allow", "lua",
    "metrics", "simulator", "matrix", "vehicles", "ros2", "branch", "aircraft", "terrain",
)  # fmt: skip
PROCEDURE_KEYS = (*_SHARED_KEYS, "role")
LEAST_RATE, MOST_RATE = 0.5, 200.0


def read_scenario(
    path: Path,
    vocabulary: Vocabulary,
    source: bytes | None = None,
    inputs: Mapping[str, Input] | None = None,
) -> Scenario:
    """With a `source`, the file at `path` need not exist. `inputs` replace its own."""
    source = source or read_input(path)
    root = read_yaml(path, SCENARIO_KEYS, SCHEMA, source)
    fleet, loops = vehicle_names(root), Loops(takes_inputs=True)

    def read(node: Node) -> Scenario:
        return _read_scenario(node, path, vocabulary, loops, inputs or {}, fleet)

    members = read_members(root, read)
    scenario = evolve(read(root), source=source)
    files = {
        name: data for member in members.values() for name, data in member.scenario.files.items()
    }
    if members:  # which have inherited its parameters and scripts
        scenario = evolve(
            scenario, steps=steps_of(members), params=(), param_files=(), lua={}, card={}
        )
    scenario = evolve(scenario, vehicles=members, files={**scenario.files, **files})
    return on_its_terrain(scenario, root)


def _read_scenario(
    root: Node,
    path: Path,
    vocabulary: Vocabulary,
    loops: Loops,
    inputs: Mapping[str, Input],
    fleet: Sequence[str],
) -> Scenario:
    names, shared = _read_script(root, path, vocabulary, loops, inputs, fleet)
    waivers = root.get("preconditions").mapping(vocabulary.preconditions, "precondition")
    recorded = _read_record(root.get("record"), vocabulary)
    allowed = {node.choice("check", vocabulary.checks) for node in root.get("allow").items()}
    beside = Attachments(path.parent)
    card = [file for node in root.get("lua").items() for file in beside.card_files(node)]
    shared["files"] |= beside.files
    return Scenario(
        **shared,
        allow=tuple(sorted(allowed)),
        card={file.place: file.data for file in card},
        lua=dict(file.meaning for file in card),
        unloadable_lua=next(unloadable(card), None),
        preconditions={name: node.flag() for name, node in waivers.items()},
        record=tuple(sorted(recorded)),
        rates={name: rate for name, rate in sorted(recorded.items()) if rate},
        model=_read_model(root),
        home=_read_home(root.get("home")) if "home" in root.mapping() else None,
        vary=read_ranges(root.get("vary")),
        metrics=read_metrics(root.get("metrics"), names),
        simulator=read_simulator(root.get("simulator")),
        ros2=("ros2" in root.mapping() and root.get("ros2").flag()) or None,
        branch=_read_branch(root, names),
        matrix=read_matrix(root.get("matrix"), names.inputs),
        counts=frozenset(loops.counts),
    )


def _read_model(root: Node) -> str:
    """A model's name, or the path of an aircraft file."""
    if not (aircraft := root.optional("aircraft")):
        return root.optional("model")
    node = root.get("aircraft")
    if "model" in root.mapping():
        raise node.key_error(msg("`aircraft` takes the place of `model`"), msg("Keep one."))
    if not is_aircraft_file(aircraft):
        remedy = msg("Give a .yaml or .json file. A model's name goes under `model`.")
        raise node.error(msg("'{name}' is not an aircraft file", name=aircraft), remedy)
    return aircraft


def _read_branch(root: Node, names: Names) -> Branch | None:
    if "branch" not in root.mapping():
        return None
    if names.vehicles:
        raise root.get("branch").key_error(
            msg("a scenario with `vehicles` cannot have a branch"), msg("Remove it.")
        )
    return read_branch(root.get("branch"), names)


def read_procedure(path: Path, vocabulary: Vocabulary) -> Procedure:
    root = read_yaml(path, PROCEDURE_KEYS, SCHEMA, source := read_input(path))
    _, shared = _read_script(root, path, vocabulary, Loops(takes_inputs=False), {})
    return Procedure(**shared, source=source, role=root.optional("role"))


def _read_script(
    root: Node,
    path: Path,
    vocabulary: Vocabulary,
    loops: Loops,
    given: Mapping[str, Input],
    fleet: Sequence[str] = (),
) -> tuple[Names, dict[str, Any]]:
    """The names that the file defines, and the fields that scenarios and procedures share."""
    is_of_all = "vehicles" in root.mapping()
    if not (is_of_all or root.get("steps").items()):
        raise root.get("steps").error(msg("there are no steps"), msg("Add a list under `steps:`."))
    requires = _read_requires(root.get("requires"), vocabulary)
    inputs = _read_inputs(root.get("inputs"), vocabulary)
    inputs = named_axes(root.get("matrix"), inputs, vocabulary) | inputs | dict(given)
    modes = {
        mode
        for (autopilot, vehicle), table in vocabulary.modes.items()
        if not requires.unmet(autopilot, [vehicle])
        for mode in table
    }
    attachments = Attachments(path.parent)
    own_metrics = list(root.get("metrics").mapping())
    names = Names(vocabulary, inputs, modes, attachments=attachments, own_metrics=own_metrics)
    names = evolve(names, vehicles=fleet, has_vehicle=not is_of_all)
    steps, names = read_steps(loops.unrolled(root.get("steps"), names), names)
    files = tuple(
        attachments.params(node, vocabulary.read_params or read_param_file)
        for node in root.get("param_files").items()
    )
    params = _read_params(root.get("params"), files, evolve(names, signals=False))
    expect = read_criteria(root.get("expect"), names)
    criteria = [*(criterion for step in steps for criterion in step.criteria), *expect]
    refuse_duplicates("criterion", ((criterion.id, criterion.where) for criterion in criteria))
    return names, {
        "id": path.stem,
        "path": path,
        "intent": root.get("intent").text() if root.get("intent").value else "",
        "requires": requires,
        "inputs": inputs,
        "params": params,
        "param_files": files,
        "files": attachments.files,
        "steps": steps,
        "expect": expect,
    }


def _read_requires(node: Node, vocabulary: Vocabulary) -> Requires:
    choices = {
        "autopilot": vocabulary.autopilots,
        "vehicle": vocabulary.vehicles,
        "capabilities": vocabulary.capabilities,
    }
    given = node.mapping([*choices, "since", "why"])
    chosen = {}
    for key in choices.keys() & given.keys():
        words = (evolve(item, value=item.text().lower()) for item in given[key].items())
        chosen[key] = tuple(
            sorted(word.choice(key.replace("ies", "y"), choices[key]) for word in words)
        )
    versions = node.get("since").mapping(vocabulary.autopilots, "autopilot")
    return Requires(
        autopilot=chosen.get("autopilot", ()),
        vehicle=chosen.get("vehicle", ()),
        capabilities=chosen.get("capabilities", ()),
        since=tuple((name, _read_version(versions[name])) for name in sorted(versions)),
        why=node.optional("why"),
    )


def _read_version(node: Node) -> tuple[int, ...]:
    if not re.fullmatch(r"\d{1,3}(\.\d{1,3}){1,2}", text := node.text(msg("a version"))):
        raise node.error(
            msg("'{text}' is not a version", text=text), msg("Write it like 4.7 or 1.16.1.")
        )
    return tuple(map(int, text.split(".")))


def _read_inputs(node: Node, vocabulary: Vocabulary) -> dict[str, Input]:
    return {
        new_name("input", name, default, vocabulary.metrics): read_value(default)
        for name, default in node.mapping().items()
    }


def with_inputs(scenario: Scenario, given: Mapping[str, Input], vocabulary: Vocabulary) -> Scenario:
    """The scenario with some of its inputs replaced, as by `--set`."""
    inputs = dict(scenario.inputs)
    refuse_unknown(given, inputs, msg("has no input '{word}'", word=""), scenario.path)
    for name, raw in given.items():
        value = input_value(str(raw))
        if type(value) is not type(inputs[name]):
            remedy = msg("Give a value like its default, {inputs}.", inputs=inputs[name])
            raise InputError(
                msg("the input {name} cannot be '{raw}'", name=name, raw=raw), remedy, scenario.path
            )
        inputs[name] = value
    if given and (scenario.terrain or scenario.unusable_terrain):  # they may move its places
        again = read_scenario(scenario.path, vocabulary, scenario.source, inputs)
        scenario = evolve(again, id=scenario.id, model=scenario.model, matrix=scenario.matrix)
    elif scenario.counts & given.keys() or any(isinstance(inputs[name], str) for name in given):
        again = read_scenario(scenario.path, vocabulary, scenario.source, inputs)
        scenario = evolve(scenario, steps=again.steps, vehicles=again.vehicles)
    return evolve(scenario, inputs=inputs)


def _read_record(node: Node, vocabulary: Vocabulary) -> dict[str, float | None]:
    """Each message, with its rate if it names one."""
    recorded: dict[str, float | None] = {}
    for item in node.items():
        if isinstance(item.value, str):
            recorded[item.choice("message", vocabulary.messages)] = None
            continue
        for name, given in item.mapping(vocabulary.messages, "message").items():
            rate = parse_number(given.text(msg("a rate")).lower().removesuffix("hz"))
            low = USUAL_RATE if name in vocabulary.streamed else LEAST_RATE
            high = USUAL_RATE if name in PACING else MOST_RATE
            if rate is None or not low <= rate <= high:
                remedy = (
                    msg("Give {low:g} to {high:g} Hz.", low=low, high=high)
                    if low < high
                    else msg("Remove it.")
                )
                raise given.error(
                    msg("{name} cannot be recorded at {text}", name=name, text=given.text()), remedy
                )
            recorded[name] = rate
    return recorded


def _read_params(node: Node, files: Iterable[ParamFile], names: Names) -> tuple[Override, ...]:
    overrides = [
        Override(name, constant(value), "", f"from {file.name}", file.where[name], from_file=True)
        for file in files
        for name, value in file.values.items()
    ]
    for key, given in node.mapping().items():
        if key in names.vocabulary.autopilots:
            overrides += [_override(*pair, key, names) for pair in given.mapping().items()]
        elif isinstance(given.value, dict) and key.islower() and "value" not in given.value:
            remedy = nearest(key, names.vocabulary.autopilots)
            raise given.key_error(msg("unknown autopilot '{key}'", key=key), remedy)
        else:
            overrides.append(_override(key, given, "", names))
    last = {(override.autopilot, override.name): override for override in overrides}
    return tuple(last[key] for key in sorted(last))


def _override(name: str, node: Node, autopilot: str, names: Names) -> Override:
    keys = node.mapping(["value", "why"]) if isinstance(node.value, dict) else {"value": node}
    if "value" not in keys:
        raise node.error(msg("{name} has no value", name=name), msg("Add `value:`."))
    why = keys["why"].text() if "why" in keys else ""
    value = read_number(keys["value"], names)
    return Override(parameter_name(name, node), value, autopilot, why, node.key_where)


def _read_home(node: Node) -> Home:
    given = {
        key: value.number() for key, value in node.mapping(["lat", "lon", "alt", "heading"]).items()
    }
    if not (abs(given.get("lat", 999)) < 90 and abs(given.get("lon", 999)) <= 180):
        raise node.error(msg("home is not on the map"), msg("Give lat and lon in degrees."))
    return Home(**{"alt": 0.0} | given)
