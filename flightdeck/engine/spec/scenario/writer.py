"""Writes scenario files."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

import yaml

from flightdeck.engine.files import printable
from flightdeck.engine.messages import Phrase, plain
from flightdeck.engine.spec.formats.paramfile import ParamFile
from flightdeck.engine.spec.scenario.model import SCHEMA, Scenario
from flightdeck.engine.spec.yaml_nodes import parse_yaml

WrittenStep = dict[str, Any]
"""A step as its YAML reads."""


yaml.SafeDumper.add_representer(Phrase, lambda dumper, phrase: dumper.represent_str(plain(phrase)))


def inline(value: object) -> str:
    return yaml.safe_dump(
        [value], default_flow_style=True, sort_keys=False, width=10**6, allow_unicode=True
    ).strip()[1:-1]


def scenario_text(keys: Mapping[str, Any], comments: Sequence[str] = ()) -> str:
    """One step, criterion or parameter to a line."""
    lines = [*(f"# {printable(comment)}".rstrip() for comment in comments), f"schema: {SCHEMA}"]
    for key, value in keys.items():
        if isinstance(value, list) and value:
            lines += [f"{key}:", *(f"  - {inline(item)}" for item in value)]
        elif key == "params" and value:
            lines += [f"{key}:", *(f"  {name}: {inline(part)}" for name, part in value.items())]
        elif value:
            lines.append(f"{key}: {inline(value)}")
    return "\n".join(lines) + "\n"


def keys_of(scenario: Scenario) -> dict[str, Any]:
    """Its file as plain values, with its present inputs as the defaults."""
    keys = parse_yaml(scenario.source, scenario.path).plain(number_or_text)
    keys.pop("schema", None)
    if "aircraft" in keys:  # under the key that is replaced to fly another
        keys["model"] = keys.pop("aircraft")
    return dict(keys, inputs=dict(scenario.inputs))


def with_defaults(
    scenario: Scenario,
    params: Mapping[str, float],
    files: Sequence[ParamFile],
    comment: str,
    home: object = None,
    **others: Any,
) -> str:
    """The scenario's file again, with its present inputs as the defaults, these parameters, and other keys."""
    keys = keys_of(scenario) | others
    own = keys.get("params") or {}
    outranked = [name for file in files if not file.whole for name in file.values]
    listed = keys.get("param_files") or []
    keys["param_files"] = [
        *([listed] if isinstance(listed, str) else listed),
        *(file.name for file in files),
    ]
    for section in [own, *(part for part in own.values() if isinstance(part, dict))]:
        for name in (*params, *outranked):
            section.pop(name, None)
    return scenario_text(
        keys | {"params": own | dict(params), "home": home or keys.get("home")}, [comment]
    )


def flag_number_or_text(text: str) -> object:
    return text == "true" if text in ("true", "false") else number_or_text(text)


def number_or_text(text: str) -> object:
    if re.fullmatch(r"-?[0-9]+[.][0-9]+", text):
        return float(text)
    return int(text) if re.fullmatch(r"0|-?[1-9][0-9]{0,15}", text) else text
