"""Evaluates expressions on single values or whole columns. NaN is unknown throughout.

A flight asks the same question ten times a second, so each tree is turned into a function once.
"""

from __future__ import annotations

import ast
import math
import operator
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import lru_cache, partial, reduce
from itertools import pairwise
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np

from flightdeck.engine.geo import turn
from flightdeck.engine.messages import msg
from flightdeck.engine.signals import magnitude, where
from flightdeck.engine.spec.expressions.expression import AGGREGATES, EXIT_CODE, TEXTS, Expression
from flightdeck.engine.spec.expressions.names import CONSTANTS, Input, dotted_name, mode_owner


class Scope:
    """Where names get their values. On its own it knows the inputs and nothing else."""

    def __init__(self, inputs: Mapping[str, Input]) -> None:
        self.inputs = inputs

    def value(self, name: str) -> Any:
        return math.nan

    def param(self, name: str) -> Any:
        return math.nan

    def mode_numbers(self, name: str, vehicle: str = "") -> Collection[int]:
        """Of its own vehicle, unless another is named."""
        return ()

    def heard(self, function: str, parts: Sequence[str]) -> Any:
        """Whether a line with all these parts has been `said` or `printed`."""
        return math.nan

    def exit_code(self, step: str) -> Any:
        return math.nan


def has_parts(line: str, parts: Sequence[str]) -> bool:
    folded = " ".join(line.split()).casefold()
    return all(part.casefold() in folded for part in parts)


def _bitwise(operation: Callable[..., Any]) -> Callable[..., Any]:
    """Only whole numbers have bits."""

    def apply(a: Any, b: Any) -> Any:
        whole = (np.mod(a, 1) == 0) & (np.mod(b, 1) == 0) & (np.maximum(abs(a), abs(b)) <= 2**53)
        bits = operation(*(np.where(whole, operand, 0).astype(np.int64) for operand in (a, b)))
        return np.where(whole, bits, np.nan)

    return apply


class ConditionResult(NamedTuple):
    """`holds` is 1, 0 or NaN. `margin` is infinite where the condition is not numeric."""

    holds: Any
    margin: Any

    def negated(self) -> ConditionResult:
        return ConditionResult(1 - self.holds, -self.margin)


_Outcome = tuple[Any, Any]
"""As in a `ConditionResult`."""
_Number = Callable[[Scope], Any]
_Truth = Callable[[Scope], _Outcome]
_MOST_KEPT = 4096
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: np.divide,
    ast.Mod: np.mod,
    ast.Pow: lambda a, b: np.power(a, b) + 0 * a * b,  # 1 ** NaN is 1, which would hide an unknown
    ast.BitAnd: _bitwise(np.bitwise_and),
    ast.BitOr: _bitwise(np.bitwise_or),
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": abs,
    "sqrt": np.sqrt,
    "floor": np.floor,
    "sin": lambda degrees: np.sin(np.radians(degrees)),
    "cos": lambda degrees: np.cos(np.radians(degrees)),
    "min": lambda *values: reduce(np.minimum, values),
    "max": lambda *values: reduce(np.maximum, values),
    "hypot": magnitude,
    "angle_diff": lambda a, b: abs(turn(a - b)),
}
_COMPARISONS: dict[type, Callable[[Any], _Outcome]] = {
    ast.Lt: lambda over: (over < 0, -over),
    ast.LtE: lambda over: (over <= 0, -over),
    ast.Gt: lambda over: (over > 0, over),
    ast.GtE: lambda over: (over >= 0, over),
    ast.Eq: lambda over: (over == 0, -abs(over)),
    ast.NotEq: lambda over: (over != 0, abs(over)),
}


def number(expression: Expression, scope: Scope) -> float:
    return float(numbers(expression, scope))


@np.errstate(all="ignore")
def numbers(expression: Expression, scope: Scope) -> Any:
    """Over whole columns."""
    return _number(expression.tree)(scope)


@np.errstate(all="ignore")
def truth(expression: Expression, scope: Scope) -> ConditionResult:
    return ConditionResult(*_truth(expression.tree)(scope))


def holds(expression: Expression, scope: Scope) -> bool:
    """True only if the condition is known to be true."""
    return bool(truth(expression, scope).holds == 1)


@lru_cache(maxsize=_MOST_KEPT)
def _number(node: ast.expr) -> _Number:
    if name := dotted_name(node):
        return partial(_named, name)
    match node:
        case ast.Constant(float(value) | int(value)):
            return lambda scope: float(value)
        case ast.UnaryOp(op=op, operand=operand):
            return partial(_called, _OPERATORS[type(op)], [_number(operand)])
        case ast.BinOp(left=left, op=op, right=right):
            return partial(_calculated, _OPERATORS[type(op)], _number(left), _number(right))
        case ast.Call(func=ast.Name(id="param"), args=[ast.Constant(str(name))]):
            return methodcaller("param", name)
        case ast.Call(func=ast.Name(id="distance")):
            return methodcaller("value", ast.unparse(node))
        case ast.Call(func=ast.Name(id="metric"), args=arguments):
            return methodcaller("value", ".".join(map(ast.literal_eval, arguments)))
        case ast.Call(func=ast.Name(id=function), args=arguments) if function in TEXTS:
            return methodcaller("heard", function, [*map(ast.literal_eval, arguments)])
        case ast.Call(func=ast.Name(id=function), args=[step]) if function == EXIT_CODE:
            return methodcaller("exit_code", ast.literal_eval(step))
        case ast.Call(func=ast.Name(id=function), args=[_]) if function in AGGREGATES:
            return methodcaller("value", ast.unparse(node))
        case ast.Call(func=ast.Name(id=function), args=arguments):
            return partial(_called, _FUNCTIONS[function], [*map(_number, arguments)])
    raise AssertionError(msg("unchecked expression: {node}", node=ast.unparse(node)))


def _named(name: str, scope: Scope) -> Any:
    given = CONSTANTS.get(name, scope.inputs.get(name))
    return scope.value(name) if given is None else float(given)


def _called(function: Callable[..., Any], arguments: Sequence[_Number], scope: Scope) -> Any:
    return function(*[argument(scope) for argument in arguments])


def _calculated(operation: Callable[..., Any], left: _Number, right: _Number, scope: Scope) -> Any:
    result = operation(left(scope), right(scope))
    return result + 0 * result  # an overflow or a division by zero becomes unknown


@lru_cache(maxsize=_MOST_KEPT)
def _truth(node: ast.expr) -> _Truth:
    match node:
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return partial(_negated, _truth(operand))
        case ast.BoolOp(op=ast.And(), values=values):
            return partial(_all, [*map(_truth, values)])
        case ast.BoolOp(values=values):
            return partial(_negated, partial(_all, [partial(_negated, _truth(v)) for v in values]))
        case ast.Compare(left=left, ops=ops, comparators=rest):
            sides = [left, *rest]
            owners = [owner for owner in map(mode_owner, sides) if owner is not None]
            if owners:
                other = next(side for side in sides if mode_owner(side) is None)
                options = other.elts if isinstance(other, ast.Tuple | ast.List) else [other]
                in_mode = partial(_in_mode, options, owners[0])
                is_wanted = isinstance(ops[0], ast.Eq | ast.In)
                return in_mode if is_wanted else partial(_negated, in_mode)
            pairs = zip(ops, pairwise(map(_number, sides)), strict=True)
            links = [partial(_compared, _COMPARISONS[type(op)], *pair) for op, pair in pairs]
            return partial(_all, links) if links[1:] else links[0]
    return partial(_is_not_zero, _number(node))


def _negated(condition: _Truth, scope: Scope) -> _Outcome:
    known, margin = condition(scope)
    return 1 - known, -margin


def _all(conditions: Sequence[_Truth], scope: Scope) -> _Outcome:
    """One false part decides, even if another is unknown."""
    known, margin = conditions[0](scope)
    for condition in conditions[1:]:
        also, its_margin = condition(scope)
        known = where((known == 0) | (also == 0), 0.0, known * also)
        is_nearer = (its_margin < margin) | (margin != margin)
        margin = where(is_nearer, its_margin, margin) + 0 * known
    return known, margin


def _compared(
    comparison: Callable[[Any], _Outcome], left: _Number, right: _Number, scope: Scope
) -> _Outcome:
    over = left(scope) - right(scope)
    outcome, margin = comparison(over)
    unknown = 0.0 * over
    return outcome + unknown, margin + unknown


def _in_mode(options: Sequence[ast.expr], vehicle: str, scope: Scope) -> _Outcome:
    names = [
        scope.inputs[option.id] if isinstance(option, ast.Name) else ast.literal_eval(option)
        for option in options
    ]
    mode = scope.value(f"{vehicle}.mode" if vehicle else "mode")
    matches = [mode == each for name in names for each in scope.mode_numbers(str(name), vehicle)]
    # A mode that this vehicle lacks would make a check that cannot fail.
    return _plain(reduce(operator.or_, matches, False), mode if matches else mode * math.nan)


def _is_not_zero(number: _Number, scope: Scope) -> _Outcome:
    value = number(scope)
    return _plain(value != 0, value)


def _plain(outcome: Any, measured: Any) -> _Outcome:
    known = outcome + 0.0 * measured
    return known, (known - 0.5) * math.inf
