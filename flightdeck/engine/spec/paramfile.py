"""Parameter files, as Mission Planner, MAVProxy, QGroundControl and ArduPilot's tree write them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path

from flightdeck.engine.errors import InputError
from flightdeck.engine.files import read_input, to_text
from flightdeck.engine.spec.expression import PARAMETER_NAME
from flightdeck.engine.spec.nodes import parse_number

MAX_INCLUDES = 8
_HEADINGS = ("name", "param", "parameter", "sep")


def read_params(path: Path, includes: int = MAX_INCLUDES) -> dict[str, float]:
    """A later line overrides an earlier one, as it does for the firmware."""
    values: dict[str, float] = {}
    for number, raw in enumerate(to_text(read_input(path)).split("\n"), 1):
        line, where = raw.partition("#")[0].strip(), f"{path}:{number}"
        if line.startswith("@include"):
            if not includes:
                raise InputError(
                    "@include cannot be followed here", "List that file beside this one.", where
                )
            values |= read_params(path.parent / line.split(None, 1)[-1], includes - 1)
            continue
        if ";" in line:  # a spreadsheet that separates with semicolons writes decimal commas
            line = line.replace(",", ".")
        words = re.findall(r"[^\s,;=\"']+", line)
        if not words or (not values and words[0].lower() in _HEADINGS):
            continue
        if len(words) == 5 and words[0].isdecimal():  # QGroundControl: system, component, ..., type
            words = words[2:4]
        name, rest = words[0], [word for word in words[1:] if not word.startswith("@")]
        value = parse_number(rest[0]) if len(rest) == 1 else None
        if not PARAMETER_NAME.fullmatch(name.upper()) or value is None:
            remedy = "Write a parameter's name and one number, with a decimal point."
            raise InputError(f"cannot read '{raw.strip()[:60]}'", remedy, where)
        values[name.upper()] = value
    return values


def params_text(values: Mapping[str, float], notes: Mapping[str, str] | None = None) -> str:
    lines = (
        f"{name:16} {value:.10g}" + (f"  # {notes[name]}" if notes and name in notes else "")
        for name, value in values.items()
    )
    return "".join(f"{line}\n" for line in lines)
