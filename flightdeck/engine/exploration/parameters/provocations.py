"""Reads the flights in which parameters come into play."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from flightdeck.engine.spec.scenario.writer import WrittenStep, flag_number_or_text
from flightdeck.engine.spec.yaml_nodes import read_yaml


@cache
def _written() -> list[dict[str, Any]]:
    file = read_yaml(Path(__file__).with_suffix(".yaml"), ["provocations"], 1)
    return list(file.get("provocations").plain(flag_number_or_text).values())


def provocations(names: Sequence[str], autopilot: str, vehicle: str) -> list[list[WrittenStep]]:
    """The steps of each that suits a parameter of these names, or else of all."""
    words = {autopilot, vehicle, f"{autopilot} {vehicle}"}
    fitting = [flight for flight in _written() if words.intersection(flight.get("for", words))]
    suited = [
        flight for flight in fitting if any(re.search(flight["shows"], name) for name in names)
    ]
    return [
        [
            {key: value for key, value in step.items() if key != "only"}
            for step in flight["steps"]
            if step.get("only", vehicle) in words
        ]
        for flight in suited or fitting
    ]
