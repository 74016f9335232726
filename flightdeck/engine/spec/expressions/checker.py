"""Checks the types and names of an expression. Nothing that it does not know gets past."""

from __future__ import annotations

import ast
import math
import re
from typing import Literal

from attrs import evolve

from flightdeck.engine.errors import InputError, nearest, refuse_unknown
from flightdeck.engine.messages import msg, own_word
from flightdeck.engine.signals import LOG, ROS, SIGNALS, signal_named, split_instance, split_owner
from flightdeck.engine.spec.expressions.expression import (
    AGGREGATES,
    EXIT_CODE,
    TEXTS,
    Aggregate,
    Expression,
)
from flightdeck.engine.spec.expressions.names import (
    CONSTANTS,
    Names,
    dotted_name,
    mode_owner,
)
from flightdeck.engine.spec.formats.paramfile import PARAMETER_NAME

Type = Literal["number", "condition", "flag", "mode", "text"]

MAX_DEPTH = 60
FUNCTIONS = {"abs": 1, "sqrt": 1, "min": 2, "max": 2, "hypot": 2, "angle_diff": 2}
FUNCTIONS |= dict.fromkeys(("sin", "cos", "floor"), 1)

_ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Mod, ast.Pow)
_LOGGED = re.compile(r"(log|ros)\.\w+(\[\d+\])?\.\w+(\[\d+\])?(\.\w+)*", re.ASCII)
_UNDER_A_VEHICLE = msg("Put it under that vehicle's `expect`.")
_JOIN = msg("Join conditions with `and` and `or`.")
GRAMMAR = msg("Use numbers, names, + - * / % ** & |, comparisons, and, or, not, and functions.")


def written(node: ast.expr) -> str:
    return re.sub(
        r"""("[^"]*"|'[^']*')|(?<=\d)\.0\b""", lambda match: match[1] or "", ast.unparse(node)
    )


def _is_bitwise(node: ast.expr) -> bool:
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitAnd | ast.BitOr)


class WrongTypeError(InputError):
    """An expression is a number where a condition is wanted, or the like."""


class Checker:
    """Walks one expression, and collects what it uses."""

    def __init__(self, names: Names, where: str) -> None:
        self.names, self.where = names, where
        self.signals: set[str] = set()
        self.inputs: set[str] = set()
        self.params: set[str] = set()
        self.metrics: set[str] = set()
        self.asks: set[str] = set()
        self.aggregates: list[Aggregate] = []

    def expression(self, tree: ast.expr, text: str) -> Expression:
        used = (self.signals, self.inputs, self.params, self.metrics, self.asks)
        signals, inputs, params, metrics, asks = map(frozenset, used)
        return Expression(
            text,
            tree,
            ast.unparse(tree),
            signals,
            inputs,
            params,
            metrics,
            asks,
            (*self.aggregates,),
        )

    def error(self, problem: str, remedy: str) -> InputError:
        return InputError(problem, remedy, self.where)

    def expect(self, node: ast.expr, wanted: Type, depth: int) -> None:
        found = self.type_of(node, depth + 1)
        fits = found == wanted or (found == "flag" and wanted in ("number", "condition"))
        if not fits:
            remedy = {
                "condition": msg("Compare it with something, as in alt > 5."),
                "text": msg('Put the name in quotes, as in mode == "LAND".'),
            }.get(wanted, msg("Give a {wanted}.", wanted=own_word(wanted)))
            raise WrongTypeError(
                msg("'{node}' is not a {wanted}", node=ast.unparse(node), wanted=own_word(wanted)),
                remedy,
                self.where,
            )

    def type_of(self, node: ast.expr, depth: int) -> Type:
        if depth > MAX_DEPTH:
            raise self.error(msg("the expression is nested too deeply"), msg("Split it."))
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
            case ast.BinOp(op=op) if isinstance(op, _ARITHMETIC) or _is_bitwise(node):
                return self.arithmetic(node, depth)
            case ast.Compare():
                return self.comparison(node, depth)
            case ast.Call(func=ast.Name(id=function), args=arguments, keywords=[]):
                return self.call(node, function, arguments, depth)
            case ast.Tuple():
                raise self.error(
                    msg("an expression holds a comma"), msg("Write decimals with a point.")
                )
        raise self.error(
            msg("'{node}' is not allowed in an expression", node=ast.unparse(node)), GRAMMAR
        )

    def arithmetic(self, node: ast.BinOp, depth: int) -> Type:
        sides = [node.left, node.right]
        if not _is_bitwise(node):
            return self.all_of(sides, "number", depth)
        if {self.type_of(side, depth + 1) for side in sides} != {"number"}:
            raise self.error(msg("& and | work on the bits of numbers"), _JOIN)
        return "number"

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
        known = [*names.inputs, *names.metrics, *names.bound]
        if not names.signals:
            if names.aggregates and (name in SIGNALS or "." in name):
                remedy = msg("Make one number of it, as in max({name}) or mean({name}).", name=name)
                raise self.error(msg("unknown metric or input '{name}'", name=name), remedy)
            if names.aggregates and name in names.own_metrics:
                raise self.error(
                    msg("the metric '{name}' cannot be part of another", name=name),
                    msg("Repeat its value here."),
                )
            what = msg("metric or input") if names.metrics else "input"
            raise self.error(
                msg("unknown {what} '{name}'", what=own_word(what), name=name), nearest(name, known)
            )
        self.signals.add(name)
        if names.recorded:
            refuse_unknown(
                [name], names.recorded, msg("this log holds no '{word}'", word=""), self.where
            )
            return signal_named(name).kind
        owner, name = split_owner(name, names.vehicles)
        if owner and name.startswith((LOG, ROS)):
            raise self.error(
                msg("a vehicle's log is read only by its own criteria"), _UNDER_A_VEHICLE
            )
        if not (owner or names.has_vehicle):
            remedy = nearest(
                name, [f"{vehicle}.{name.rpartition('.')[2]}" for vehicle in names.vehicles]
            )
            raise self.error(
                msg("'{name}' does not say which vehicle it is about", name=name), remedy
            )
        if name.startswith((LOG, ROS)):
            self.logged(name)
        elif "." in name and name.partition(".")[0].isupper():
            self.message_field(name)
        elif name in (*names.vocabulary.metrics, *names.own_metrics):
            raise self.error(
                msg("'{name}' is a metric", name=name), msg("Use it in a `metric:` criterion.")
            )
        elif name not in SIGNALS:
            known += [f"{vehicle}.{name.partition('.')[2]}" for vehicle in names.vehicles]
            choices = names.vocabulary.enums() if name.isupper() and "_" in name else SIGNALS
            raise self.error(
                msg("unknown signal '{name}'", name=name), nearest(name, [*choices, *known])
            )
        return SIGNALS[name].kind if name in SIGNALS else "number"

    def logged(self, name: str) -> None:
        if not _LOGGED.fullmatch(name):
            remedy = msg("Write it like log.CTUN.ThO, or log.IMU[1].AccZ for an instance.")
            if name.startswith(ROS):
                remedy = msg("Write it like ros.trajectory_setpoint.position[2].")
            raise self.error(msg("'{name}' is not a field of the log", name=name), remedy)
        if not self.names.logged:
            remedy = msg("Use it in a criterion or under `metrics`. Steps see only telemetry.")
            raise self.error(msg("{name} can be read only after the flight", name=name), remedy)

    def message_field(self, name: str) -> None:
        vocabulary = self.names.vocabulary
        head, _, member = name.partition(".")
        message, instance = split_instance(head)
        if message not in vocabulary.messages:
            hint = nearest(message, vocabulary.messages)
            if len(message) <= 4:
                hint += msg(" For the autopilot's own log, write log.{name}.", name=name)
            raise self.error(msg("unknown message '{message}'", message=message), hint)
        if instance is not None and message not in vocabulary.instanced:
            raise self.error(
                msg("{message} has no instances", message=message),
                msg("Write {message}.{member}.", message=message, member=member),
            )
        if member not in (members := vocabulary.fields_of(message)):
            raise self.error(
                msg("{message} has no number '{member}'", message=message, member=member),
                nearest(member, members),
            )

    def aggregate(self, node: ast.expr, function: str, given: list[ast.expr], depth: int) -> Type:
        if not self.names.aggregates:
            raise self.error(
                msg(
                    "{function}() makes one number of a stretch of flight, which cannot be done here",
                    function=function,
                ),
                msg("Use it in a `metric:` criterion or under `metrics`, and not inside another."),
            )
        if len(given) != 1:
            raise self.error(
                msg("{function}() got {count} arguments", function=function, count=len(given)),
                msg("Give it 1."),
            )
        within = evolve(self.names, signals=True, logged=True, aggregates=False, metrics=())
        inner = Checker(within, self.where)
        is_condition = function == "time_where" or (
            function == "count" and inner.type_of(given[0], depth + 1) != "number"
        )
        inner.expect(given[0], "condition" if is_condition else "number", depth)
        of = inner.expression(given[0], written(given[0]))
        if not (of.signals or of.asks):
            raise self.error(
                msg("'{node}' measures nothing", node=written(node)), msg("Name a signal in it.")
            )
        self.aggregates.append(Aggregate(ast.unparse(node), function, of, is_condition))
        self.inputs |= inner.inputs
        self.params |= inner.params
        return "number"

    def question(self, function: str, arguments: list[ast.expr]) -> Type:
        texts = [getattr(node, "value", None) for node in arguments]
        if not (texts and all(isinstance(text, str) and text.strip() for text in texts)):
            example = "program-1" if function == EXIT_CODE else msg("a part of the line")
            raise self.error(
                msg("{function}() takes text in quotes", function=function),
                msg('Write {function}("{example}").', function=function, example=example),
            )
        if not self.names.signals:
            remedy = msg("Use it in a `wait`, or in `eventually`, `always` or `never`.")
            raise self.error(msg("{function}() cannot be used here", function=function), remedy)
        programs = self.names.programs
        if function == EXIT_CODE and (texts[1:] or texts[0] not in programs):
            raise self.error(
                msg("no program has the id '{texts}'", texts=texts[0]),
                nearest(str(texts[0]), programs),
            )
        self.asks.add(function)
        return "number" if function == EXIT_CODE else "condition"

    def comparison(self, node: ast.Compare, depth: int) -> Type:
        sides = [node.left, *node.comparators]
        modes = [side for side in sides if mode_owner(side) is not None]
        if not modes:
            if any(isinstance(op, ast.In | ast.NotIn | ast.Is | ast.IsNot) for op in node.ops):
                raise self.error(msg("only `mode` can be tested with `in`"), msg("Use ==, < or >."))
            if any(map(_is_bitwise, sides[1:-1])):
                raise self.error(msg("& and | bind more tightly than a comparison"), _JOIN)
            self.all_of(sides, "number", depth)
            return "condition"
        self.name(dotted_name(modes[0]) or "")
        everyones = {mode for table in self.names.vocabulary.modes.values() for mode in table}
        known = everyones if mode_owner(modes[0]) else self.names.modes
        match node.ops, sides:
            case [ast.Eq() | ast.NotEq()], _:
                options = [sides[1] if sides[0] is modes[0] else sides[0]]
            case [ast.In() | ast.NotIn()], [_, ast.Tuple(elts=options) | ast.List(elts=options)]:
                pass
            case _:
                raise self.error(
                    msg("modes have no order"), msg('Write mode == "A" or mode in ("A", "B").')
                )
        for option in options:
            if (name := dotted_name(option)) in known and name not in self.names.inputs:
                raise self.error(
                    msg("the mode {name} needs quotes", name=name),
                    msg('Write "{name}".', name=name),
                )
            self.expect(option, "text", depth)
            is_literal = isinstance(option, ast.Constant)
            mode = (
                ast.literal_eval(option) if is_literal else self.names.inputs[ast.unparse(option)]
            )
            if mode not in known:
                raise self.error(msg("unknown mode '{mode}'", mode=mode), nearest(str(mode), known))
        return "condition"

    def call(self, node: ast.expr, function: str, arguments: list[ast.expr], depth: int) -> Type:
        if function in AGGREGATES and (len(arguments) == 1 or function not in FUNCTIONS):
            return self.aggregate(node, function, arguments, depth)
        if function == "distance":
            return self.distance(node, arguments)
        if function in (*TEXTS, EXIT_CODE, "param") and not self.names.has_vehicle:
            raise self.error(
                msg("{function}() is about one vehicle", function=function), _UNDER_A_VEHICLE
            )
        if function in (*TEXTS, EXIT_CODE):
            return self.question(function, arguments)
        return self.calculation(function, arguments, depth)

    def distance(self, node: ast.expr, arguments: list[ast.expr]) -> Type:
        vehicles, named = (
            self.names.vehicles,
            [dotted_name(argument) or "" for argument in arguments],
        )
        if not vehicles:
            remedy = msg("Use it in a scenario with `vehicles`. From home, it is home_distance.")
            raise self.error(msg("distance() is between two vehicles"), remedy)
        if len(named) != 2 or len(set(named)) != 2:
            one, other, *_ = vehicles
            remedy = msg("Write it like distance({one}, {other}).", one=one, other=other)
            raise self.error(msg("distance() takes two vehicles"), remedy)
        refuse_unknown(named, vehicles, msg("there is no vehicle '{word}'", word=""), self.where)
        if not self.names.signals:
            remedy = msg("Make one number of it, as in min({node}).", node=ast.unparse(node))
            raise self.error(msg("distance() changes during the flight"), remedy)
        self.signals.add(ast.unparse(node))
        return "number"

    def calculation(self, function: str, arguments: list[ast.expr], depth: int) -> Type:
        match function, arguments:
            case "param", [ast.Constant(str(name))] if PARAMETER_NAME.fullmatch(name):
                if not (self.names.signals or self.names.aggregates):
                    raise self.error(msg("parameters are not known yet here"), msg("Use an input."))
                self.params.add(name)
            case "param", _:
                raise self.error(
                    msg("param() takes a parameter's name"), msg('Write param("RTL_ALT").')
                )
            case "metric", [ast.Constant(str(step)), ast.Constant(str(name))] if self.names.metrics:
                steps = self.names.step_metrics
                if step not in steps:
                    raise self.error(
                        msg("no step has the id '{step}'", step=step), nearest(step, steps)
                    )
                if name not in steps[step]:
                    raise self.error(
                        msg("'{step}' has no metric '{name}'", step=step, name=name),
                        nearest(name, steps[step]),
                    )
                self.metrics.add(f"{step}.{name}")
            case "metric", _:
                raise self.error(
                    msg("metric() is misused"),
                    msg('Write metric("step-id", "name") in a `metric:` criterion.'),
                )
            case _ if function not in FUNCTIONS:
                known = [*FUNCTIONS, *AGGREGATES, *TEXTS, EXIT_CODE, "param", "metric"]
                raise self.error(
                    msg("unknown function '{function}'", function=function),
                    nearest(function, known),
                )
            case _:
                most = math.inf if function in ("min", "max", "hypot") else FUNCTIONS[function]
                if not FUNCTIONS[function] <= len(arguments) <= most:
                    remedy = msg("Give it {functions}.", functions=FUNCTIONS[function])
                    raise self.error(
                        msg(
                            "{function}() got {count} arguments",
                            function=function,
                            count=len(arguments),
                        ),
                        remedy,
                    )
                self.all_of(arguments, "number", depth)
        return "number"
