"""Whether a scenario waits for a failsafe, and so has asked for it without injecting a fault."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from flightdeck.engine.faults.upsets import Upset
from flightdeck.engine.judge.account.causes import LIMITS
from flightdeck.engine.judge.account.facts import Facts
from flightdeck.engine.spec.expressions.evaluate import has_parts
from flightdeck.engine.spec.expressions.expression import Expression
from flightdeck.engine.spec.expressions.names import mode_owner
from flightdeck.engine.spec.scenario.model import Step, in_procedure

_SETS_THE_MODE = ("takeoff", "land", "return", "transition", "do", "mode", "command")


class Awaited:
    """The texts and the modes that the steps around one moment, or `expect`, need to come."""

    def __init__(self, facts: Facts, at: float) -> None:
        self._facts, self._at = facts, at
        self._near = [*self._near_conditions()]
        self._whole = [
            criterion.condition
            for criterion in facts.scenario.expect
            if criterion.shape == "eventually"
        ]

    def text_among(self, texts: Sequence[str]) -> bool:
        for node, is_wanted in _terms([*self._near, *self._whole]):
            match node:
                case ast.Call(func=ast.Name(id="said"), args=arguments) if is_wanted:
                    parts = [ast.literal_eval(argument) for argument in arguments]
                    if any(has_parts(text, parts) for text in texts):
                        return True
        return False

    def modes(self, upset: Upset | None) -> set[str]:
        """The awaited modes that nothing else in the scenario, but this failsafe, could bring."""
        if self._has_rival(upset):
            return set()
        facts = self._facts
        awaited = self._modes_of(self._near) | (self._modes_of(self._whole) - self._commanded())
        if facts.modes.is_a(facts.mode_at(self._at - 1.5), "mission"):
            awaited -= set(facts.modes.after_mission.split())
        return awaited

    def _near_conditions(self) -> Iterator[Expression]:
        facts = self._facts
        begun = [
            flown.id
            for flown in facts.record.steps
            if flown.start is not None and flown.start < self._at and not in_procedure(flown.id)
        ]
        ids = [step.id for step in facts.scenario.steps]
        index = ids.index(begun[-1]) if begun and begun[-1] in ids else 0
        for offset, step in enumerate(facts.scenario.steps[: index + 2], -index):
            if offset >= 0 and step.kind == "wait":
                yield step.arguments["until"]
            if offset >= -1 and step.kind not in _SETS_THE_MODE:
                eventual = (
                    criterion for criterion in step.criteria if criterion.shape == "eventually"
                )
                yield from (
                    criterion.condition for criterion in eventual if offset >= 0 or criterion.window
                )

    def _modes_of(self, conditions: Sequence[Expression]) -> set[str]:
        inputs, names = self._facts.scenario.inputs, set()
        for node, is_wanted in _terms(conditions):
            if not isinstance(node, ast.Compare):
                continue
            sides = [node.left, *node.comparators]
            is_equality = isinstance(node.ops[0], ast.Eq | ast.In)
            if is_wanted == is_equality and "" in map(mode_owner, sides):
                for part in (part for side in sides for part in ast.walk(side)):
                    if isinstance(part, ast.Constant):
                        names.add(str(part.value))
                    elif isinstance(part, ast.Name) and part.id in inputs:
                        names.add(str(inputs[part.id]))
        return {mode for name in names for mode in self._facts.modes.meant_by(name)}

    def _commanded(self) -> set[str]:
        """The modes that the scenario's own steps ask for at some time."""
        scenario = self._facts.scenario
        names = (str(scenario.inputs.get(name, name)) for name in map(_mode_of, scenario.steps))
        return {mode for name in names for mode in self._facts.modes.meant_by(name)}

    @cached_property
    def _set_up(self) -> set[Upset]:
        """The failsafes whose limits the scenario sets."""
        scenario = self._facts.scenario
        names = [override.name for override in scenario.params if not override.from_file]
        names += [
            n for step in scenario.steps if step.kind == "set_param" for n in step.arguments["set"]
        ]
        return {kind for kind, own in LIMITS.items() if any(re.match(own, name) for name in names)}

    def _has_rival(self, upset: Upset | None) -> bool:
        """A scenario that sets up one failsafe, or brings a script, is waiting for that."""
        facts, scenario, set_up = self._facts, self._facts.scenario, self._set_up
        if set_up:
            return len(set_up) > 1 or upset not in (None, *set_up)
        return bool(scenario.lua or facts.record.programs or facts.record.faults)


def _mode_of(step: Step) -> str:
    return str(step.arguments["name"]) if step.kind == "mode" else step.kind


def _terms(conditions: Sequence[Expression]) -> Iterator[tuple[ast.expr, bool]]:
    """The parts between `and`, `or` and `not`, each with whether it is wanted to be true."""
    pending = [(condition.tree, True) for condition in conditions]
    for node, is_wanted in pending:
        match node:
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                pending.append((operand, not is_wanted))
            case ast.BoolOp(values=values):
                pending += [(value, is_wanted) for value in values]
            case _:
                yield node, is_wanted
