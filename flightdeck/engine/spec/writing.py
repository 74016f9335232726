"""Writes scenario files."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import yaml

from flightdeck.engine.files import printable
from flightdeck.engine.spec.model import SCHEMA


def _inline(value: object) -> str:
    return yaml.safe_dump(
        [value], default_flow_style=True, sort_keys=False, width=10**6, allow_unicode=True
    ).strip()[1:-1]


def scenario_text(keys: Mapping[str, Any], comments: Sequence[str] = ()) -> str:
    """One step, criterion or parameter to a line."""
    lines = [*(f"# {printable(each)}".rstrip() for each in comments), f"schema: {SCHEMA}"]
    for key, value in keys.items():
        if isinstance(value, list) and value:
            lines += [f"{key}:", *(f"  - {_inline(each)}" for each in value)]
        elif key == "params" and value:
            lines += [f"{key}:", *(f"  {name}: {_inline(each)}" for name, each in value.items())]
        elif value:
            lines.append(f"{key}: {_inline(value)}")
    return "\n".join(lines) + "\n"
