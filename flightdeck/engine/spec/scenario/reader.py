"""Reads scenario and procedure files."""

from __future__ import annotations

import keyword
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from attrs import evolve

from flightdeck.engine.errors import InputError, nearest, refuse_unknown
from flightdeck.engine.files import read_input
from flightdeck.engine.geo import Home
from flightdeck.engine.signals import SIGNALS
from flightdeck.engine.spec.attachments import Attachments
from flightdeck.engine.spec.expressions.parser import CONSTANTS, Input, Names, constant
from flightdeck.engine.spec.formats.paramfile import ParamFile, read_param_file
from flightdeck.engine.spec.scenario.arguments import parameter_name, read_number
from flightdeck.engine.spec.scenario.model import SCHEMA, Override, Procedure, Requires, Scenario
from flightdeck.engine.spec.scenario.ranges import read_ranges
from flightdeck.engine.spec.scenario.steps import read_criteria, read_steps, refuse_duplicates
from flightdeck.engine.spec.vocabulary import Vocabulary
from flightdeck.engine.spec.yaml_nodes import FLAGS, Node, parse_number, read_yaml

_SHARED_KEYS = ("intent", "requires", "inputs", "params", "param_files", "steps", "expect")
SCENARIO_KEYS = (*_SHARED_KEYS, "preconditions", "record", "model", "home", "vary", "allow", "lua")
PROCEDURE_KEYS = (*_SHARED_KEYS, "role")


def read_scenario(path: Path, vocabulary: Vocabulary, source: bytes | None = None) -> Scenario:
    """With a `source`, the file at `path` need not exist."""
    root, shared = _read_script(path, source or read_input(path), vocabulary, SCENARIO_KEYS)
    waivers = root.get("preconditions").mapping(vocabulary.preconditions, "precondition")
    messages = root.get("record").items()
    allowed = {each.choice("check", vocabulary.checks) for each in root.get("allow").items()}
    beside = Attachments(path.parent)
    lua = {name: text for each in root.get("lua").items() for name, text in beside.scripts(each)}
    return Scenario(
        **shared | {"files": shared["files"] | beside.files},
        allow=tuple(sorted(allowed)),
        lua=lua,
        preconditions={name: node.flag() for name, node in waivers.items()},
        record=tuple(sorted({node.choice("message", vocabulary.messages) for node in messages})),
        model=root.optional("model"),
        home=_read_home(root.get("home")) if "home" in root.mapping() else None,
        vary=read_ranges(root.get("vary")),
    )


def read_procedure(path: Path, vocabulary: Vocabulary) -> Procedure:
    root, shared = _read_script(path, read_input(path), vocabulary, PROCEDURE_KEYS)
    return Procedure(**shared, role=root.optional("role"))


def _read_script(
    path: Path, source: bytes, vocabulary: Vocabulary, keys: tuple[str, ...]
) -> tuple[Node, dict[str, Any]]:
    """The file, and the fields that scenarios and procedures share."""
    root = read_yaml(path, keys, SCHEMA, source)
    if not root.get("steps").items():
        raise root.get("steps").error("there are no steps", "Add a list under `steps:`.")
    requires = _read_requires(root.get("requires"), vocabulary)
    inputs = _read_inputs(root.get("inputs"), vocabulary)
    modes = {
        mode
        for (autopilot, vehicle), table in vocabulary.modes.items()
        if not requires.unmet(autopilot, [vehicle])
        for mode in table
    }
    attachments = Attachments(path.parent)
    names = Names(vocabulary, inputs, modes, attachments=attachments)
    steps, names = read_steps(root.get("steps").items(), names)
    files = tuple(
        read_param_file(attachments.read(each)[0], includes=0)
        for each in root.get("param_files").items()
    )
    params = _read_params(root.get("params"), files, evolve(names, signals=False))
    expect = read_criteria(root.get("expect"), names)
    criteria = [*(each for step in steps for each in step.criteria), *expect]
    refuse_duplicates("criterion", ((each.id, each.where) for each in criteria))
    return root, {
        "id": path.stem,
        "path": path,
        "source": source,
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
    return Requires(
        **{
            key: tuple(
                sorted(
                    evolve(each, value=each.text().lower()).choice(
                        key.replace("ies", "y"), choices[key]
                    )
                    for each in given.items()
                )
            )
            for key, given in node.mapping(choices).items()
        }
    )


def _read_inputs(node: Node, vocabulary: Vocabulary) -> dict[str, Input]:
    inputs: dict[str, Input] = {}
    for name, each in node.mapping().items():
        if not (name.isidentifier() and name.isascii()) or keyword.iskeyword(name):
            raise each.key_error(f"'{name}' cannot name an input", "Use letters, digits and _.")
        if name in SIGNALS or name in vocabulary.metrics or name in CONSTANTS:
            raise each.key_error(f"the input '{name}' hides a signal", f"Call it 'target_{name}'.")
        inputs[name] = _input_value(each.text("a number, true, false or a mode"))
        if isinstance(inputs[name], str) and each.text()[:1] in "-+.0123456789":
            raise each.error(
                f"'{each.text()}' is not a number",
                "Write it with a decimal point and no unit, in metres, seconds or degrees.",
            )
    return inputs


def _input_value(text: str) -> Input:
    number = parse_number(text)
    return FLAGS.get(text.lower(), text) if number is None else number


def with_inputs(scenario: Scenario, given: Mapping[str, Input]) -> Scenario:
    """The scenario with some of its inputs replaced, as by `--set`."""
    inputs = dict(scenario.inputs)
    refuse_unknown(given, inputs, "has no input '{}'", scenario.path)
    for name, raw in given.items():
        value = _input_value(str(raw))
        if type(value) is not type(inputs[name]):
            remedy = f"Give a value like its default, {inputs[name]}."
            raise InputError(f"the input {name} cannot be '{raw}'", remedy, scenario.path)
        inputs[name] = value
    return evolve(scenario, inputs=inputs)


def _read_params(node: Node, files: Iterable[ParamFile], names: Names) -> tuple[Override, ...]:
    overrides = [
        Override(name, constant(value), "", f"from {file.name}", file.where[name], from_file=True)
        for file in files
        for name, value in file.values.items()
    ]
    for key, each in node.mapping().items():
        if key in names.vocabulary.autopilots:
            overrides += [_override(*pair, key, names) for pair in each.mapping().items()]
        elif isinstance(each.value, dict) and key.islower() and "value" not in each.value:
            remedy = nearest(key, names.vocabulary.autopilots)
            raise each.key_error(f"unknown autopilot '{key}'", remedy)
        else:
            overrides.append(_override(key, each, "", names))
    last = {(each.autopilot, each.name): each for each in overrides}
    return tuple(last[key] for key in sorted(last))


def _override(name: str, node: Node, autopilot: str, names: Names) -> Override:
    keys = node.mapping(["value", "why"]) if isinstance(node.value, dict) else {"value": node}
    if "value" not in keys:
        raise node.error(f"{name} has no value", "Add `value:`.")
    why = keys["why"].text() if "why" in keys else ""
    value = read_number(keys["value"], names)
    return Override(parameter_name(name, node), value, autopilot, why, node.key_where)


def _read_home(node: Node) -> Home:
    given = {
        key: each.number() for key, each in node.mapping(["lat", "lon", "alt", "heading"]).items()
    }
    if not (abs(given.get("lat", 999)) < 90 and abs(given.get("lon", 999)) <= 180):
        raise node.error("home is not on the map", "Give lat and lon in degrees.")
    return Home(**{"alt": 0.0} | given)
