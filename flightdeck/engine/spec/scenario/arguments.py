"""Reads the value of one argument, by its declared type."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

from attrs import evolve

from flightdeck.engine.errors import InputError, nearest
from flightdeck.engine.messages import join, msg, own_word
from flightdeck.engine.spec.expressions.expression import Expression, constant
from flightdeck.engine.spec.expressions.names import Input, Names
from flightdeck.engine.spec.expressions.parser import parse_expression
from flightdeck.engine.spec.formats.missionfile import parse_mission
from flightdeck.engine.spec.formats.paramfile import PARAMETER_NAME
from flightdeck.engine.spec.missions import LEGS, Leg, Mission
from flightdeck.engine.spec.vocabulary import Argument, ArgumentType, StepKind
from flightdeck.engine.spec.yaml_nodes import Node, parse_number

UNITS = {
    "s": {"s": 1.0, "ms": 0.001, "min": 60.0},
    "m": {"m": 1.0, "km": 1000.0},
    "deg": {"deg": 1.0, "°": 1.0},
}
SECONDS = Argument("duration", "number", "", unit="s", low=0)
_ADDRESS = re.compile(
    r"(udp|tcp)(?:in|out)?:(?://)?(?:(?:127\.0\.0\.1|0\.0\.0\.0|localhost)?:)?(\d{1,5})"
)
_QUANTITY = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)) ?([a-zA-Z°%][a-zA-Z/]*)")


def read_argument(node: Node, argument: Argument, names: Names, message: str = "") -> object:
    """`message` is the one whose `fields` these are."""
    vocabulary = names.vocabulary
    readers: dict[ArgumentType, Callable[[], object]] = {
        "number": lambda: read_number(node, names, argument),
        "numbers": lambda: _read_numbers(node, argument, names),
        "condition": lambda: read_condition(node, names),
        "flag": node.flag,
        "text": node.text,
        "words": lambda: _read_words(node, names),
        "choice": lambda: node.choice(argument.name, argument.choices),
        "mode": lambda: _read_mode(node, names),
        "command": lambda: _read_command(node, names),
        "message": lambda: node.choice("message", vocabulary.messages),
        "fields": lambda: _read_fields(node, message, names),
        "parameter": lambda: parameter_name(node.text(msg("a parameter's name")), node),
        "parameters": lambda: {
            parameter_name(name, value): read_number(value, names)
            for name, value in node.mapping().items()
        },
        "procedure": lambda: node.text(msg("the name of a procedure")),
        "inputs": lambda: {
            name: _read_input(value, names) for name, value in node.mapping().items()
        },
        "mission": lambda: _read_mission(node, names),
        "address": lambda: _read_address(node),
        "points": lambda: _read_points(node, argument, names),
    }
    return readers[argument.type]()


def argument_nodes(kind: StepKind, node: Node) -> dict[str, Node]:
    """What follows a step's name: its arguments, or only the value of the main one."""
    if node.value is None:
        return {}
    if not kind.arguments:
        return node.mapping()
    main = kind.arguments[0]
    if isinstance(node.value, dict):
        is_main = main.type == "parameters" and not any(
            argument.name in node.value for argument in kind.arguments
        )
        if not is_main:
            return node.mapping()
    return {main.name: node}


def read_arguments(
    kind: StepKind, given: dict[str, Node], node: Node, names: Names, others: Collection[str] = ()
) -> dict[str, Any]:
    declared = {argument.name: argument for argument in kind.arguments}
    Node(given, node.where).mapping([*declared, *others], msg("{name} key", name=kind.name))
    for argument in declared.values():
        if argument.required and argument.name not in given:
            raise node.error(
                msg("{name} needs '{argument}'", name=kind.name, argument=argument.name),
                msg("Add it: {doc}", doc=argument.doc),
            )
    if kind.needs_one_of and not given.keys() & set(kind.needs_one_of):
        raise node.error(
            msg("{name} has nothing to do", name=kind.name),
            msg("Add {needs_one_of}.", needs_one_of=join(msg(" or "), kind.needs_one_of)),
        )
    message = given["message"].text() if "message" in given else ""
    return {
        name: read_argument(given[name], argument, names, message)
        for name, argument in declared.items()
        if name in given
    }


def _read_mission(node: Node, names: Names) -> Mission:
    if isinstance(node.value, str):
        path, data = names.attachments.read(node)
        return parse_mission(data, path, set(names.vocabulary.commands.values()))
    legs = tuple(_read_leg(item, evolve(names, signals=False)) for item in node.items())
    if not legs:
        raise node.error(
            msg("the mission is empty"), msg("Give a list of items, or a file's name.")
        )
    fence, rally = (tuple(leg for leg in legs if leg.part == p) for p in ("fence", "rally"))
    legs = tuple(leg for leg in legs if leg.part == "mission")
    for jump in (leg for leg in legs if leg.kind == "jump"):
        target = jump.arguments["to"]
        if parse_number(str(target)) not in range(1, len(legs) + 1):
            raise InputError(
                msg("there is no item {target}", target=target),
                msg("Give 1 to {count}.", count=len(legs)),
                jump.where,
            )
    return Mission(legs, fence, rally)


def _read_leg(node: Node, names: Names) -> Leg:
    keys = {node.text(): Node(None, node.where)} if isinstance(node.value, str) else node.mapping()
    word = next((key for key in keys if key in LEGS), next(iter(keys), ""))
    kind = LEGS[evolve(node, value=word).choice("mission item", LEGS)]
    given = argument_nodes(kind, keys.pop(word)) | keys
    return Leg(word, read_arguments(kind, given, node, names), node.where)


def read_number(node: Node, names: Names, argument: Argument | None = None) -> Expression:
    """A number, a number with a unit, or an expression."""
    argument = argument or Argument("value", "number", "")
    text = node.text(msg("a number"))
    value = parse_number(text)
    if value is None and (quantity := _QUANTITY.fullmatch(text)):
        units = UNITS.get(argument.unit) or ({argument.unit: 1.0} if argument.unit else {})
        if quantity[2] not in units:
            raise node.error(
                msg("unknown unit '{quantity}' in '{text}'", quantity=quantity[2], text=text),
                nearest(quantity[2], units),
            )
        value = float(quantity[1]) * units[quantity[2]]
    if value is None:
        return parse_expression(text, "number", names, node.where)
    if not argument.fits(value):
        raise node.error(
            msg("{name} cannot be {text}", name=argument.name, text=text),
            msg("It must be {range}.", range=argument.range),
        )
    return constant(value)


def read_condition(node: Node, names: Names) -> Expression:
    return parse_expression(node.text(msg("a condition")), "condition", names, node.where)


def parameter_name(name: str, node: Node) -> str:
    if not PARAMETER_NAME.fullmatch(name):
        fits = PARAMETER_NAME.fullmatch(name.upper())
        remedy = (
            msg("Did you mean '{name}'?", name=name.upper())
            if fits
            else msg("Use up to 16 of A-Z, 0-9 and _.")
        )
        raise node.key_error(msg("'{name}' is not a parameter's name", name=name), remedy)
    return name


def _read_numbers(node: Node, argument: Argument, names: Names) -> tuple[Expression | str, ...]:
    if len(node.items()) > (argument.high or 0):
        raise node.error(
            msg("{name} is too long", name=argument.name),
            msg("Give at most {high:g}.", high=argument.high),
        )
    return tuple(
        "nan" if item.value in (None, "nan", ".nan") else read_number(item, names)
        for item in node.items()
    )


def _read_fields(node: Node, message: str, names: Names) -> dict[str, object]:
    shapes = names.vocabulary.field_shapes(message)
    fields: dict[str, object] = {}
    for name, value in node.mapping(shapes, msg("field of {message}", message=message)).items():
        kind, length = shapes[name]
        if kind == "char":
            fields[name] = text = value.text()
            if len(text.encode()) > length:
                raise value.error(
                    msg("{name} is too long", name=name),
                    msg("Give at most {length} bytes.", length=length),
                )
        elif length:
            fields[name] = _read_numbers(value, Argument(name, "numbers", "", high=length), names)
        elif value.value in ("nan", ".nan"):
            fields[name] = "nan"
        else:
            fields[name] = read_number(value, names, _field(name, kind))
    return fields


def _field(name: str, kind: str) -> Argument:
    """With the range of its C type."""
    if not (whole := re.match(r"(u?)int(\d+)", kind)):
        return Argument(name, "number", "")
    low = 0 if whole[1] else -(2 ** (int(whole[2]) - 1))
    return Argument(name, "number", "", low=low, high=low + 2 ** int(whole[2]) - 1)


def _read_address(node: Node) -> tuple[str, int]:
    """The protocol and the port."""
    found = _ADDRESS.fullmatch(text := node.text(msg("an address")))
    if not (found and 0 < int(found[2]) < 2**16):
        raise node.error(
            msg("'{text}' is not a port of this machine", text=text),
            msg("Write it like udp:14560 or tcp:5770."),
        )
    return found[1], int(found[2])


def _read_words(node: Node, names: Names) -> tuple[str, ...]:
    if isinstance(node.value, str) and len(node.value.split()) > 1:
        words = [f'"{word}"' if "{" in word else word for word in node.value.split()[:4]]
        raise node.error(
            msg("a program is a list of words, and no shell reads it"),
            msg("Write it like [{words}].", words=", ".join(words)),
        )
    for item in node.items():
        if isinstance(item.value, dict):
            raise item.error(
                msg("a word in {{ }} needs quotes"), msg('Write it like "{{mavlink}}".')
            )
    line = tuple(filled(item.text(msg("a word")), names.bound) for item in node.items())
    if not (line and line[0]) or any("\0" in word for word in line):
        raise node.error(msg("this is not a command"), msg("Write it like [python3, survey.py]."))
    return line


def filled(word: str, values: Mapping[str, Input]) -> str:
    """With these values in place of `{name}`. Other braces stay."""

    def shown(found: re.Match[str]) -> str:
        value = values.get(found[1], found[0])
        if isinstance(value, bool):
            return str(value).lower()
        return value if isinstance(value, str) else f"{value:.10g}"

    return re.sub(r"\{(\w+)\}", shown, word)


def _read_points(node: Node, argument: Argument, names: Names) -> tuple[object, ...]:
    for item in node.items():
        if len(item.items()) != 2:
            raise item.error(msg("a corner is two numbers"), msg("Write it as [north, east]."))
    if len(node.items()) < 3:
        raise node.error(
            msg("a {name} needs three corners", name=own_word(argument.name)), msg("Add some.")
        )
    return tuple(tuple(read_number(n, names) for n in item.items()) for item in node.items())


def _read_mode(node: Node, names: Names) -> str:
    """A mode's name, or that of an input which holds one."""
    word = node.text(msg("the name of a mode"))
    word = str(names.bound.get(word, word))
    given = names.inputs.get(word)
    evolve(node, value=given if isinstance(given, str) else word).choice("mode", names.modes)
    return word


def named_by_input(node: Node, names: Names) -> Node:
    """With the text that an input or a repeat's variable holds, if it names one of those."""
    word = node.value if isinstance(node.value, str) else ""
    given = names.bound.get(word, names.inputs.get(word))
    if isinstance(given, float) and word in names.bound:
        given = f"{given:g}"
    return evolve(node, value=given) if isinstance(given, str) else node


def _read_command(node: Node, names: Names) -> str:
    word = named_by_input(node, names).text(msg("a command")).removeprefix("MAV_CMD_")
    if re.fullmatch(r"[0-9]{1,5}", word) and int(word) < 2**16:
        return word
    return evolve(node, value=word).choice("command", names.vocabulary.commands)


def _read_input(node: Node, names: Names) -> Expression | str:
    word = node.text(msg("a number or a mode"))
    if isinstance(bound := names.bound.get(word), str):
        word = bound
    is_text = word in names.modes or isinstance(names.inputs.get(word), str)
    return word if is_text else read_number(node, names)
