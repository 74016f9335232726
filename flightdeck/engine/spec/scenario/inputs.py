"""The names and the plain values that a scenario defines for itself."""

from __future__ import annotations

import keyword
from collections.abc import Collection

from flightdeck.engine.signals import SIGNALS
from flightdeck.engine.spec.expressions.names import CONSTANTS, Input
from flightdeck.engine.spec.yaml_nodes import FLAGS, Node, parse_number


def new_name(what: str, name: str, node: Node, taken: Collection[str]) -> str:
    if not (name.isidentifier() and name.isascii()) or keyword.iskeyword(name):
        raise node.key_error(
            f"'{name}' cannot name {'an' if what == 'input' else 'a'} {what}",
            "Use letters, digits and _.",
        )
    if name in SIGNALS or name in taken or name in CONSTANTS:
        other = "a signal" if name in SIGNALS else "another name"
        prefix = {"metric": "own", "vehicle": "the"}.get(what, "target")
        raise node.key_error(f"the {what} '{name}' hides {other}", f"Call it '{prefix}_{name}'.")
    return name


def input_value(text: str) -> Input:
    number = parse_number(text)
    return FLAGS.get(text.lower(), text) if number is None else number


def read_value(node: Node) -> Input:
    value = input_value(node.text("a number, true, false or a mode"))
    if isinstance(value, str) and value[:1] in "-+.0123456789":
        raise node.error(
            f"'{value}' is not a number",
            "Write it with a decimal point and no unit, in metres, seconds or degrees.",
        )
    return value
