"""The expression language: a small subset of Python's syntax, parsed and type-checked here."""

from __future__ import annotations

import ast
import math
import re
import warnings
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Literal

from attrs import field, frozen

from flightdeck.engine.errors import InputError, nearest
from flightdeck.engine.signals import SIGNALS
from flightdeck.engine.spec.attachments import Attachments
from flightdeck.engine.spec.vocabulary import Vocabulary

Input = float | bool | str
Type = Literal["number", "condition", "flag", "mode", "text"]

MAX_LENGTH = 1000
MAX_DEPTH = 60
FUNCTIONS = {"abs": 1, "sqrt": 1, "min": 2, "max": 2, "hypot": 2, "angle_diff": 2}
CONSTANTS = {"true": True, "false": False}
PARAMETER_NAME = re.compile(r"[A-Z][A-Z0-9_]{0,15}")

_ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Mod, ast.Pow)
_GRAMMAR = "Use numbers, names, + - * / % **, comparisons, and, or, not, and functions."


@frozen
class Expression:
    """A parsed expression, with the names that it uses."""

    text: str = field(eq=False)
    tree: ast.expr = field(eq=False, repr=False)
    meaning: str
    """The same for every spelling of the same expression."""
    signals: frozenset[str] = frozenset()
    inputs: frozenset[str] = frozenset()
    params: frozenset[str] = frozenset()
    metrics: frozenset[str] = frozenset()

    def __str__(self) -> str:
        return self.text

    @property
    def texts(self) -> list[str]:
        """What it has in quotes: the names of modes, parameters and metrics."""
        constants = (node.value for node in ast.walk(self.tree) if isinstance(node, ast.Constant))
        return [each for each in constants if isinstance(each, str)]


@frozen
class Names:
    """What an expression may refer to at one place in a file."""

    vocabulary: Vocabulary
    inputs: Mapping[str, Input]
    modes: Collection[str]
    signals: bool = True
    metrics: Collection[str] = ()
    step_metrics: Mapping[str, Collection[str]] = field(factory=dict)
    attachments: Attachments = field(factory=lambda: Attachments(Path()))


def constant(value: float) -> Expression:
    return Expression(f"{value:.10g}", ast.Constant(float(value)), repr(float(value)))


def dotted_name(node: ast.expr) -> str | None:
    """`alt`, `true.alt`, `VFR_HUD.throttle` or `BATTERY_STATUS.voltages[0]`."""
    match node:
        case ast.Name(id=name):
            return name
        case ast.Attribute(value=ast.Name(id=owner), attr=name):
            return f"{owner}.{name}"
        case ast.Subscript(value=ast.Attribute() as array, slice=ast.Constant(float(i) | int(i))):
            return f"{dotted_name(array)}[{i:g}]"
    return None


def parse_expression(
    text: str, wanted: Literal["number", "condition"], names: Names, where: str
) -> Expression:
    text = " ".join(text.split())
    if len(text) > MAX_LENGTH:
        raise InputError(f"an expression is over {MAX_LENGTH} characters", "Split it.", where)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise InputError(f"cannot read the expression '{text}'", _hint(text), where) from None
    checker = _Checker(names, where)
    checker.expect(tree, wanted, 0)
    return Expression(
        text,
        tree,
        ast.unparse(tree),
        frozenset(checker.signals),
        frozenset(checker.inputs),
        frozenset(checker.params),
        frozenset(checker.metrics),
    )


def _hint(text: str) -> str:
    if re.search(r"(?<![<>=!])=(?!=)", text):
        return "Compare with ==, <= or >=."
    if re.search(r"\b\d+(\.\d+)? ?(?!and|or|in|not)[a-zA-Z°%]", text):
        return "Leave units out: expressions are in metres, seconds and degrees."
    if re.search("[“”‘’]", text):  # noqa: RUF001
        return 'Use straight quotes (").'
    return _GRAMMAR


class _Checker:
    def __init__(self, names: Names, where: str) -> None:
        self.names, self.where = names, where
        self.signals: set[str] = set()
        self.inputs: set[str] = set()
        self.params: set[str] = set()
        self.metrics: set[str] = set()

    def error(self, problem: str, remedy: str) -> InputError:
        return InputError(problem, remedy, self.where)

    def expect(self, node: ast.expr, wanted: Type, depth: int) -> None:
        found = self.type_of(node, depth + 1)
        if found != wanted and not (found == "flag" and wanted in ("number", "condition")):
            remedy = {
                "condition": "Compare it with something, as in alt > 5.",
                "text": 'Put the name in quotes, as in mode == "LAND".',
            }.get(wanted, f"Give a {wanted}.")
            raise self.error(f"'{ast.unparse(node)}' is not a {wanted}", remedy)

    def type_of(self, node: ast.expr, depth: int) -> Type:
        if depth > MAX_DEPTH:
            raise self.error("the expression is nested too deeply", "Split it.")
        if name := dotted_name(node):
            return self.name(name)
        match node:
            case ast.Constant(bool()):
                return "flag"
            case ast.Constant(int(number) | float(number)) if abs(number) < 1e300:
                node.value = float(number)
                return "number"
            case ast.Constant(str()):
                return "text"
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return self.all_of([operand], "condition", depth)
            case ast.BoolOp(values=values):
                return self.all_of(values, "condition", depth)
            case ast.UnaryOp(op=ast.USub() | ast.UAdd(), operand=operand):
                return self.all_of([operand], "number", depth)
            case ast.BinOp(op=op) if isinstance(op, _ARITHMETIC):
                return self.all_of([node.left, node.right], "number", depth)
            case ast.Compare():
                return self.comparison(node, depth)
            case ast.Call(func=ast.Name(id=function), args=arguments, keywords=[]):
                return self.call(function, arguments, depth)
            case ast.Tuple():
                raise self.error("an expression holds a comma", "Write decimals with a point.")
        raise self.error(f"'{ast.unparse(node)}' is not allowed in an expression", _GRAMMAR)

    def all_of(self, nodes: list[ast.expr], wanted: Type, depth: int) -> Type:
        for node in nodes:
            self.expect(node, wanted, depth)
        return wanted

    def name(self, name: str) -> Type:
        names = self.names
        if name in CONSTANTS:
            return "flag"
        if name in names.inputs:
            self.inputs.add(name)
            value = names.inputs[name]
            if isinstance(value, str):
                return "text"
            return "flag" if isinstance(value, bool) else "number"
        if name in names.metrics:
            self.metrics.add(name)
            return "number"
        return self.signal(name)

    def signal(self, name: str) -> Type:
        names = self.names
        known = [*names.inputs, *names.metrics]
        message, dot, member = name.partition(".")
        if not names.signals:
            what = "metric or input" if names.metrics else "input"
            raise self.error(f"unknown {what} '{name}'", nearest(name, known))
        if name in SIGNALS:
            self.signals.add(name)
            return SIGNALS[name].kind
        if dot and message.isupper():
            messages = names.vocabulary.messages
            if message not in messages:
                raise self.error(f"unknown message '{message}'", nearest(message, messages))
            if member not in (members := names.vocabulary.fields_of(message)):
                raise self.error(f"{message} has no number '{member}'", nearest(member, members))
            self.signals.add(name)
            return "number"
        if name in names.vocabulary.metrics:
            raise self.error(f"'{name}' is a metric", "Use it in a `metric:` criterion.")

        raise self.error(f"unknown signal '{name}'", nearest(name, [*SIGNALS, *known]))

    def comparison(self, node: ast.Compare, depth: int) -> Type:
        sides = [node.left, *node.comparators]
        if not any(dotted_name(side) == "mode" for side in sides):
            if any(isinstance(op, ast.In | ast.NotIn | ast.Is | ast.IsNot) for op in node.ops):
                raise self.error("only `mode` can be tested with `in`", "Use ==, < or >.")
            self.all_of(sides, "number", depth)
            return "condition"
        self.name("mode")
        match node.ops, sides:
            case [ast.Eq() | ast.NotEq()], _:
                options = [sides[1] if dotted_name(sides[0]) == "mode" else sides[0]]
            case [ast.In() | ast.NotIn()], [_, ast.Tuple(elts=options) | ast.List(elts=options)]:
                pass
            case _:
                raise self.error("modes have no order", 'Write mode == "A" or mode in ("A", "B").')
        for option in options:
            if (name := dotted_name(option)) in self.names.modes and name not in self.names.inputs:
                raise self.error(f"the mode {name} needs quotes", f'Write "{name}".')
            self.expect(option, "text", depth)
            is_literal = isinstance(option, ast.Constant)
            mode = (
                ast.literal_eval(option) if is_literal else self.names.inputs[ast.unparse(option)]
            )
            if mode not in self.names.modes:
                raise self.error(f"unknown mode '{mode}'", nearest(str(mode), self.names.modes))
        return "condition"

    def call(self, function: str, arguments: list[ast.expr], depth: int) -> Type:
        match function, arguments:
            case "param", [ast.Constant(str(name))] if PARAMETER_NAME.fullmatch(name):
                if not (self.names.signals or self.names.metrics):
                    raise self.error("parameters are not known yet here", "Use an input.")
                self.params.add(name)
            case "param", _:
                raise self.error("param() takes a parameter's name", 'Write param("RTL_ALT").')
            case "metric", [ast.Constant(str(step)), ast.Constant(str(name))] if self.names.metrics:
                steps = self.names.step_metrics
                if step not in steps:
                    raise self.error(f"no step has the id '{step}'", nearest(step, steps))
                if name not in steps[step]:
                    raise self.error(f"'{step}' has no metric '{name}'", nearest(name, steps[step]))
                self.metrics.add(f"{step}.{name}")
            case "metric", _:
                raise self.error(
                    "metric() is misused",
                    'Write metric("step-id", "name") in a `metric:` criterion.',
                )
            case _ if function not in FUNCTIONS:
                known = [*FUNCTIONS, "param", "metric"]
                raise self.error(f"unknown function '{function}'", nearest(function, known))
            case _:
                most = math.inf if function in ("min", "max", "hypot") else FUNCTIONS[function]
                if not FUNCTIONS[function] <= len(arguments) <= most:
                    remedy = f"Give it {FUNCTIONS[function]}."
                    raise self.error(f"{function}() got {len(arguments)} arguments", remedy)
                self.all_of(arguments, "number", depth)
        return "number"
