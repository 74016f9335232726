"""The JSON Schema of scenario and procedure files, for editors."""

from __future__ import annotations

from typing import Any

from flightdeck.engine.messages import msg
from flightdeck.engine.spec.missions import LEGS
from flightdeck.engine.spec.scenario.metrics import BETTER
from flightdeck.engine.spec.scenario.model import SCHEMA
from flightdeck.engine.spec.scenario.steps import CRITERION_KEYS
from flightdeck.engine.spec.scenario.vehicles import MEMBER_KEYS, MOST_VEHICLES
from flightdeck.engine.spec.vocabulary import Argument, StepKind, Vocabulary

Json = dict[str, Any]

_TEXT: Json = {"type": "string"}
_FLAG: Json = {"type": "boolean"}
_NUMBER: Json = {"type": ["number", "string"]}
_CRITERIA: Json = {"$ref": "#/$defs/criteria"}
_STEPS: Json = {"$ref": "#/$defs/steps"}
_WORDS: Json = {"type": ["array", "string"], "items": {"type": ["string", "number", "boolean"]}}
_COMMON: Json = {
    "id": _TEXT,
    "timeout": _NUMBER,
    "when": {"type": ["string", "boolean"]},
    "at": _NUMBER,
    "abandon_after": _NUMBER,
    "refused": _TEXT,
    "optional": {"type": "boolean"},
    "expect": _CRITERIA,
}


def json_schema(vocabulary: Vocabulary) -> Json:
    override = {"anyOf": [_NUMBER, _object({"value": _NUMBER, "why": _TEXT}, ["value"])]}
    overrides = {"type": "object", "additionalProperties": override}
    shapes = [
        _object(
            {"id": _TEXT, shape: _TEXT, "requirement": _one_or_many(_TEXT)}
            | dict.fromkeys(keys, _NUMBER),
            [shape],
        )
        for shape, keys in CRITERION_KEYS.items()
    ]
    kinds = vocabulary.steps.values()
    bare = [
        kind.name
        for kind in kinds
        if not kind.needs_one_of and not any(a.required for a in kind.arguments)
    ]
    values = {"type": "array", "minItems": 1, "items": {"type": ["number", "boolean", "string"]}}
    repeat = {"repeat": {"anyOf": [_NUMBER, values]}, "as": _TEXT, "steps": _STEPS}
    steps = [{"enum": bare}, _object(repeat, ["repeat", "steps"])]
    steps += [_step(kind, vocabulary) for kind in kinds]
    metric = {"value": _TEXT, "over": _TEXT, "unit": _TEXT, "better": {"enum": list(BETTER)}}
    rates = {"type": "object", "additionalProperties": _NUMBER}
    properties = {
        "schema": {"const": SCHEMA},
        "intent": _TEXT | {"description": msg("What a pass shows, in one sentence.")},
        "role": _TEXT | {"description": msg("Procedures only: the role that this one fills.")},
        "requires": _object(
            {
                "autopilot": _one_or_many({"enum": vocabulary.autopilots}),
                "vehicle": _one_or_many({"enum": vocabulary.vehicles}),
                "capabilities": _one_or_many({"enum": sorted(vocabulary.capabilities)}),
                "since": _object(
                    {name: {"type": ["number", "string"]} for name in vocabulary.autopilots}
                ),
                "why": _TEXT,
            }
        ),
        "allow": _one_or_many({"enum": list(vocabulary.checks)}),
        "lua": _one_or_many(_TEXT),
        "model": _TEXT,
        "aircraft": _TEXT,
        "terrain": _one_or_many(_TEXT),
        "vary": {"type": "object", "additionalProperties": _NUMBER},
        "home": _object(
            {key: {"type": "number"} for key in ("lat", "lon", "alt", "heading")}, ["lat", "lon"]
        ),
        "inputs": {
            "type": "object",
            "additionalProperties": {"type": ["number", "boolean", "string"]},
        },
        "params": overrides | {"properties": dict.fromkeys(vocabulary.autopilots, overrides)},
        "param_files": _one_or_many(_TEXT),
        "preconditions": _object(dict.fromkeys(vocabulary.preconditions, _FLAG)),
        "record": _one_or_many({"anyOf": [{"enum": sorted(vocabulary.messages)}, rates]}),
        "metrics": {
            "type": "object",
            "additionalProperties": {"anyOf": [_TEXT, _object(metric, ["value"])]},
        },
        "simulator": _object(
            {"devices": {"type": "object", "additionalProperties": _TEXT}, "args": _WORDS}
        ),
        "ros2": _FLAG,
        "branch": _object({"steps": _STEPS, "calm": _NUMBER, "folder": _TEXT}, ["steps"]),
        "matrix": {"type": "object", "additionalProperties": values},
        "steps": _STEPS,
        "expect": _CRITERIA,
    }
    member = {key: properties[key] for key in MEMBER_KEYS if key in properties}
    member |= {"firmware": _TEXT, "north": {"type": "number"}, "east": {"type": "number"}}
    properties["vehicles"] = {
        "type": "object",
        "minProperties": 2,
        "maxProperties": MOST_VEHICLES,
        "additionalProperties": _object(member, ["steps"]),
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": msg("flightdeck scenario or procedure"),
        **_object(properties),
        "oneOf": [{"required": ["steps"]}, {"required": ["vehicles"]}],
        "$defs": {
            "criteria": _one_or_many({"anyOf": shapes}),
            "steps": {"type": "array", "minItems": 1, "items": {"anyOf": steps}},
        },
    }


def _step(kind: StepKind, vocabulary: Vocabulary) -> Json:
    arguments = {argument.name: _argument(argument, vocabulary) for argument in kind.arguments}
    if kind.name == "fault":
        of_faults = [argument for added in vocabulary.faults.values() for argument in added]
        arguments |= {argument.name: _argument(argument, vocabulary) for argument in of_faults}
        arguments |= {"mechanism": _TEXT, "recovery": _CRITERIA}
    forms = [{"type": "null"}, _object(arguments | _COMMON), *list(arguments.values())[:1]]
    own = {kind.name: {"description": kind.doc, "anyOf": forms}}
    return _object(arguments | _COMMON | own, [kind.name])


def _argument(argument: Argument, vocabulary: Vocabulary) -> Json:
    modes = sorted({mode for table in vocabulary.modes.values() for mode in table})
    mapping = {"type": "object", "additionalProperties": {"type": ["number", "string", "boolean"]}}
    if argument.type == "mission":
        legs = [{"enum": list(LEGS)}, *(_step(kind, vocabulary) for kind in LEGS.values())]
        return {
            "anyOf": [_TEXT, {"type": "array", "items": {"anyOf": legs}}],
            "description": argument.doc,
        }
    by_type: dict[str, Json] = {
        "number": _NUMBER,
        "numbers": {"type": "array", "items": {"type": ["number", "string", "null"]}},
        "flag": _FLAG,
        "choice": {"enum": list(argument.choices)},
        "mode": _TEXT | {"examples": modes},
        "command": {"type": ["string", "integer"], "examples": sorted(vocabulary.commands)},
        "parameters": mapping,
        "inputs": mapping,
        "fields": {"type": "object"},
        "message": {"enum": sorted(vocabulary.messages)},
        "words": _WORDS,
        "points": {"type": "array", "items": {"type": "array", "items": _NUMBER}},
    }
    return by_type.get(argument.type, _TEXT) | {"description": argument.doc}


def _object(properties: Json, required: list[str] | None = None) -> Json:
    return {
        "type": "object",
        "properties": properties,
        "required": required or [],
        "additionalProperties": False,
    }


def _one_or_many(item: Json) -> Json:
    return {"anyOf": [item, {"type": "array", "items": item}]}
