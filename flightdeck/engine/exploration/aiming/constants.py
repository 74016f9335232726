"""The values of C++ constants: literals, enumerators, macros, and arithmetic on them."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

from flightdeck.engine.debug_log import passing_over
from flightdeck.engine.exploration.aiming.codebase import Codebase, SourceFile
from flightdeck.engine.source.cpp import found_in, operator_of, parsed, part, text_of, unwrapped

if TYPE_CHECKING:
    from tree_sitter import Node

MOST_FILES = 6
MOST_NESTING = 5
_ARITHMETIC: dict[str, Callable[[Any, Any], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "<<": lambda number, bits: int(number) << min(int(bits), 63),
    "|": lambda left, right: int(left) | int(right),
}
_WORDS = {"true": 1.0, "false": 0.0, "nullptr": 0.0, "NULL": 0.0}
_CONVERSION = re.compile(r"u?int\d*(_t)?|float|double|bool|unsigned|static_cast<.*>")
_CONSTANT = re.compile(r"[A-Z]\w*|\w+::[\w:]+")


def without_conversions(node: Node) -> Node:
    """The `x` of `(uint8_t(x.get()))`."""
    node = unwrapped(node)
    called, arguments = part(node, "function"), part(node, "arguments")
    if not (called and arguments):
        return node
    if _CONVERSION.fullmatch(text_of(called)) and arguments.named_children:
        return without_conversions(arguments.named_children[0])
    holder = part(called, "argument")
    if holder and text_of(part(called, "field")) == "get" and not arguments.named_children:
        return without_conversions(holder)
    return node


def is_named_constant(node: Node) -> bool:
    """By the firmwares' habit of naming."""
    return bool(_CONSTANT.fullmatch(text_of(node)))


class Constants:
    """Looks values up in one commit's source."""

    def __init__(self, codebase: Codebase) -> None:
        self._codebase, self._named = codebase, cache(self._look_up)

    def value(
        self, node: Node, path: str, known: Mapping[str, float], nesting: int = 0
    ) -> float | None:
        """None if it is not constant. `known` are variables whose values are."""
        node = without_conversions(node)
        text = text_of(node)
        if text in known or text in _WORDS:
            return known.get(text, _WORDS.get(text))
        if node.type == "number_literal":
            with passing_over(ValueError):
                is_hexadecimal = text.lower().startswith("0x")
                digits = text.rstrip("uUlL" if is_hexadecimal else "uUlLfF")
                return float(int(digits, 16) if is_hexadecimal else digits)
        elif is_named_constant(node) and nesting < MOST_NESTING:
            return self._named(text, path, nesting + 1)
        elif (sign := operator_of(node)) in _ARITHMETIC:
            values = [self.value(side, path, known, nesting) for side in node.named_children]
            if None not in values:
                with passing_over(ValueError):
                    return float(_ARITHMETIC[sign](*[0, *values][-2:]))
        return None

    def _look_up(self, qualified: str, path: str, nesting: int) -> float | None:
        *scopes, name = qualified.split("::")
        files = self._codebase.defining(name, path)[:MOST_FILES]
        enumerators = [
            (file, enumerator)
            for file in files
            for enumerator in found_in(file.root, "enumerator")
            if text_of(part(enumerator, "name")) == name
        ]
        enumerators.sort(key=lambda found: _enum_of(found[1]) not in scopes[-1:])
        for file, enumerator in enumerators:
            return self._of_enumerator(enumerator, file, nesting)
        pattern = rf"(?:define[ \t]+{name}[ \t]|const\w* [\w:]+ {name} *=)([^;\n]+)"
        for file in files:
            if written := re.search(pattern, file.bare):
                declared = found_in(parsed(f"int a = {written[1]};"), "init_declarator")
                value = part(declared[0], "value") if declared else None
                return self.value(value, file.path, {}, nesting) if value else None
        return None

    def _of_enumerator(self, enumerator: Node, file: SourceFile, nesting: int) -> float | None:
        """One without a value of its own counts on from the last that has one."""
        further = 0
        while not (written := part(enumerator, "value")):
            if not (earlier := enumerator.prev_named_sibling):
                return further
            enumerator, further = earlier, further + 1
        start = self.value(written, file.path, {}, nesting)
        return None if start is None else start + further


def _enum_of(enumerator: Node) -> str:
    enum = enumerator.parent and enumerator.parent.parent
    return text_of(part(enum, "name")) if enum else ""
