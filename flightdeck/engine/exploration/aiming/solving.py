"""Follows each term of a condition to the parameter value, command, item, mode or state that sets it.

There are many ways to any line, and each walk takes one of them at random. Names are matched as they
are spelt, so a recipe is a good guess, and only the counts of its flight say whether it worked.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from random import Random
from typing import TYPE_CHECKING, NamedTuple

from flightdeck.engine.exploration.aiming.codebase import Codebase, Function, Place
from flightdeck.engine.exploration.aiming.constants import (
    Constants,
    is_named_constant,
    without_conversions,
)
from flightdeck.engine.exploration.aiming.levers import FALSE, TRUE, UNUSUAL, Levers, Want
from flightdeck.engine.exploration.generating.recipe import Recipe
from flightdeck.engine.source import cpp
from flightdeck.engine.source.cpp import Gate, operator_of, part, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

MOST_CALLERS, MOST_DETOURS, MOST_NESTING = 8, 2, 7
"""How far a walk goes: up the calls, to where a state is set, and into functions and variables."""
MOST_TERMS, MOST_MOVES = 150, 7
_TRIGGERS = ("command:", "item:", "message:", "aux:")
_MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<=", "==": "==", "!=": "!="}
_TESTS = {"is_zero": FALSE, "is_positive": Want(">", 0), "is_negative": Want("<", 0)}
_MODE_ENTRY = re.compile(r"_?(init|enter|run|update|navigate|exit|activate|on_(in)?activ\w+)")
_ALWAYS_SO = re.compile(r"(?i)initiali[sz]|singleton|^AP::|^hal\b|^now|millis|micros|hrt_")
"""Terms that no flight needs to arrange."""
_OF_ANY_FLIGHT = re.compile(
    r"(?i)armed|land_complete|landed|spool|interlock|healthy|position_ok|valid|is_flying|have_|\bdt\b"
)
"""Terms that are as they should be once the aircraft is in the air."""


class Scope(NamedTuple):
    """Where a term stands."""

    function: Function
    known: Mapping[str, float] = {}
    """Its arguments, where the call gave constants."""
    nesting: int = 0
    detours: int = 0

    def deeper(self) -> Scope:
        return self._replace(nesting=self.nesting + 1)


class Walk:
    """Adds to one recipe, within one commit's source."""

    def __init__(
        self, codebase: Codebase, constants: Constants, levers: Levers, recipe: Recipe, rng: Random
    ) -> None:
        self.codebase, self.constants, self.levers = codebase, constants, levers
        self.recipe, self.rng, self._terms_left = recipe, rng, MOST_TERMS
        self._detours_left = rng.choice((0, 0, 1, 1, 1, 2, 3))
        """Each state that it goes to set costs a flight time, and may undo another."""

    def _chance(self, of: float) -> bool:
        return self.rng.random() < of

    def _value(self, node: Node, scope: Scope) -> float | None:
        return self.constants.value(node, scope.function.path, scope.known)

    def reach(self, place: Place, detours: int = 0, callers: int = MOST_CALLERS) -> None:
        """Passes the conditions before a line, and then those of its callers up to what sets it all off."""
        triggers: list[str] = []
        visited = set[Function]()
        while len(visited) <= callers:
            function, line = place
            visited.add(function)
            before = len(self.recipe.moves)
            if len(visited) == 1:
                self._bring_into_being(function)
            if len(visited) <= 2:
                self._switch_on(function, is_its_driver=len(visited) == 1)
            for gate in function.gates_to(line):
                self.pass_gate(gate, Scope(function, detours=detours))
            # What sets it off comes last, after every state that it needs.
            own = [move for move in self.recipe.moves[before:] if move.startswith(_TRIGGERS)]
            if own and any(gate.labels for gate in function.gates_to(line)):
                self.recipe.moves.remove(own[0])
                triggers.append(own[0])
                break
            mode = self.levers.mode_of(function)
            if mode and mode not in triggers:
                triggers.insert(0, mode)
            if mode and _MODE_ENTRY.fullmatch(function.name):
                triggers += ["mode:"] if re.search("exit|inactivation", function.name) else []
                break
            calls = [call for call in self.codebase.callers(function) if call[0] not in visited]
            if not calls:
                break
            place = self._any_place(calls)
        for move in triggers:
            self.recipe.add(move)

    def _any_place(self, places: Sequence[Place]) -> Place:
        """Seldom one in a library that is switched off, and hardly one that only scripts or ROS get to."""
        levers = self.levers
        weights = [
            0.03 if levers.is_remote(function) else 0.2 if levers.switches_for(function) else 1
            for function, _ in places
        ]
        return self.rng.choices(places, weights)[0]

    def _bring_into_being(self, function: Function) -> None:
        """Of a class that is made only on some condition, as a driver or a kind of return is."""
        making = re.compile(
            rf"\b(new|NEW_NOTHROW) {function.owner}\b|\b{function.owner}::(probe|detect)\("
        )
        users = self.codebase.users(function.owner) if function.owner else []
        makers = [
            (maker, line)
            for maker, line in users
            if maker.owner != function.owner and making.search(maker.file.code[line])
        ]
        if makers:
            maker, line = self.rng.choice(makers)
            for gate in [gate for gate in maker.gates_to(line) if gate.holds][-1:]:
                self._detours_left += 1
                self.pass_gate(gate, Scope(maker), insists=True)

    def follow_names(self, place: Place) -> None:
        """Does some of what the names of a function and in a statement speak of."""
        function, line = place
        moves = self.levers.cued(f"{function} {text_of(function.statement_at(line))}", holds=True)
        for move in self.rng.sample(moves, min(len(moves), self.rng.choice((1, 1, 2)))):
            self.recipe.add(move)

    def _switch_on(self, function: Function, *, is_its_driver: bool = False) -> None:
        if is_its_driver and (devices := self.levers.equipment_for(function)):
            self.recipe.add(self.rng.choice(devices))
        if (switches := self.levers.switches_for(function)) and self._chance(0.85):
            self.recipe.params.setdefault(self.rng.choice(switches), None)

    def pass_gate(self, gate: Gate, scope: Scope, *, insists: bool = False) -> None:
        if gate.labels:
            self._compare(gate.condition, "==", self.rng.choice(gate.labels), scope, insists)
        else:
            self.satisfy(gate.condition, TRUE if gate.holds else FALSE, scope, insists=insists)

    def let_decide(self, term: Node, scope: Scope) -> None:
        """Sets the other terms of its condition so that they do not hide it, and then it either way."""
        node = term
        for parent in cpp.ancestors(term):
            joining = operator_of(parent)
            if joining in ("&&", "||"):
                for other in (other for other in parent.named_children if other != node):
                    self.satisfy(other, TRUE if joining == "&&" else FALSE, scope)
            elif joining != "!" and parent.type != "parenthesized_expression":
                break
            node = parent
        self.satisfy(term, self.rng.choice((TRUE, FALSE)), scope, insists=True)

    def satisfy(self, node: Node, want: Want, scope: Scope, *, insists: bool = False) -> None:
        """Unless it `insists`, it takes for granted what is mostly so."""
        self._terms_left -= 1
        node = without_conversions(node)
        if self._terms_left < 0 or scope.nesting > MOST_NESTING or node.has_error:
            return
        is_a_name = node.type in ("identifier", "field_expression", "call_expression")
        name = text_of(part(node, "function") or node)
        if is_a_name and _ALWAYS_SO.search(name.rpartition(".")[2]):
            return
        if is_a_name and _OF_ANY_FLIGHT.search(name) and not (insists and self._chance(0.5)):
            self._cue(node, want, scope, insists)
            return
        if node.type in ("binary_expression", "unary_expression", "pointer_expression"):
            self._of_operation(node, want, scope, insists)
        elif node.type == "conditional_expression" and (condition := part(node, "condition")):
            holds = self._chance(0.5)
            self.satisfy(condition, TRUE if holds else FALSE, scope)
            if chosen := part(node, "consequence" if holds else "alternative"):
                self.satisfy(chosen, want, scope)
        elif node.type == "call_expression":
            self._of_call(node, want, scope, insists)
        elif node.type in ("identifier", "field_expression", "subscript_expression"):
            self._of_variable(node, want, scope, insists)

    def _of_operation(self, node: Node, want: Want, scope: Scope, insists: bool) -> None:
        sign, operands = operator_of(node), node.named_children
        holds = want.is_met_by(1)
        if sign == "!":
            self.satisfy(operands[0], FALSE if holds else TRUE, scope, insists=insists)
        elif sign in ("&&", "||"):
            if holds != (sign == "&&"):  # one is enough
                operands = [self.rng.choice(operands)]
            for operand in operands:
                self.satisfy(operand, TRUE if holds else FALSE, scope, insists=insists)
        elif sign in _MIRRORED:
            wanted = Want(sign, None)
            wanted = wanted if holds else wanted.opposite
            self._compare(operands[0], wanted.relation, operands[-1], scope, insists)
        elif sign == "&" and operands[1:]:
            for flags, mask in (operands, operands[::-1]):
                if (bits := self._value(mask, scope)) is not None or is_named_constant(mask):
                    testing = Want("has" if holds else "lacks", bits, text_of(mask))
                    self.satisfy(flags, testing, scope, insists=insists)
        elif variables := [side for side in operands if self._value(side, scope) is None]:
            keeps_zero = sign in ("*", "/") and want.value == 0
            loosened = want if keeps_zero or not operands[1:] else Want(want.relation, None)
            self.satisfy(self.rng.choice(variables), loosened, scope, insists=insists)

    def _compare(
        self, left: Node, relation: str, right: Node, scope: Scope, insists: bool = False
    ) -> None:
        for subject, sign, written in ((left, relation, right), (right, _MIRRORED[relation], left)):
            other = without_conversions(written)
            if move := self.levers.spelled(text_of(other), scope.function.path):
                if sign == "==":
                    self.recipe.add(move)
                return
            value = self._value(other, scope)
            if value is not None or is_named_constant(other):
                self.recipe.numbers += [] if value is None else [value]
                named = text_of(other) if is_named_constant(other) else ""
                self.satisfy(subject, Want(sign, value, named), scope, insists=insists)
                return
        self.satisfy(left, Want(relation, None), scope, insists=insists)
        self.satisfy(right, Want(_MIRRORED[relation], None), scope, insists=insists)

    def _of_call(self, node: Node, want: Want, scope: Scope, insists: bool) -> None:
        *receivers, name = re.findall(r"\w+", text_of(part(node, "function"))) or [""]
        listed = part(node, "arguments")
        arguments = listed.named_children if listed else []
        if name in _TESTS and arguments:
            test = _TESTS[name] if want.is_met_by(1) else _TESTS[name].opposite
            self.satisfy(arguments[0], test, scope, insists=insists)
            return
        if name == "BIT_IS_SET" and arguments[1:]:
            bit = self._value(arguments[1], scope)
            mask = None if bit is None else 2 ** min(bit, 63)
            self.satisfy(arguments[0], Want("has" if want.is_met_by(1) else "lacks", mask), scope)
            return
        self._cue(node, want, scope, insists)
        for argument in arguments if insists or not want.is_met_by(0) else ():
            if move := self.levers.spelled(text_of(argument), scope.function.path):
                self.recipe.add(move)
        member = ".".join(receivers)
        if (
            insists
            and member
            and (own := self.levers.parameter(member, scope.function, self.rng, name))
        ):
            self.levers.set(self.recipe, own, UNUSUAL, self.rng)
            return
        callees = self._callees(name, receivers[-1] if receivers else None, scope.function)
        if not callees or name in ("constrain_float", "constrain", "fabsf", "radians", "degrees"):
            for argument in self.rng.sample(arguments, min(1, len(arguments))):
                self.satisfy(argument, Want(want.relation, None), scope.deeper())
            return
        values = [self._value(argument, scope) for argument in arguments]
        results = [
            (inner, result)
            for callee in callees
            for inner in [scope.deeper()._replace(function=callee, known=_bound(callee, values))]
            for statement in callee.found("return_statement")
            for result in statement.named_children
            if want.allows(self._value(result, inner))
        ]
        if results:
            inner, result = self.rng.choice(results)
            self._switch_on_for(inner, want, is_one_of_many=len(results) < len(callees) / 2)
            # A function that says no mostly has many reasons, and one of them holds anyway.
            if insists or not want.is_met_by(0) or len(results) == 1:
                for gate in cpp.gates_to(result):
                    self.pass_gate(gate, inner)
                self.satisfy(result, want, inner, insists=insists)

    def _switch_on_for(self, callee: Scope, want: Want, *, is_one_of_many: bool) -> None:
        """`is_one_of_many` where most other classes' functions of that name would not give the wanted result."""
        if is_one_of_many and (mode := self.levers.mode_of(callee.function)):
            self.recipe.add(mode)
        if not want.is_met_by(0) and self._chance(0.6 / callee.nesting**2):
            self._switch_on(callee.function)

    def _callees(self, name: str, receiver: str | None, caller: Function) -> list[Function]:
        named = self.codebase.named(name)
        own = [callee for callee in named if receiver is None and callee.owner == caller.owner]
        of_modes = [callee for callee in named if self.levers.mode_of(callee)]
        if receiver and "mode" in receiver and of_modes:
            return of_modes
        meant = [callee for callee in named if self.codebase.may_mean(callee, caller, receiver)]
        return (own or meant)[:8]

    def _cue(self, node: Node, want: Want, scope: Scope, insists: bool) -> None:
        """For a state that no chain of calls leads to, as a sensor or a fault brings it about."""
        moves = self.levers.cued(text_of(node), holds=not want.is_met_by(0))
        likelihood = 0.8 if insists else 0.1 if want.is_met_by(0) else 0.6
        if moves and self._chance(likelihood / (1 + scope.nesting / 2 + scope.detours)):
            self.recipe.add(self.rng.choice(moves))

    def _of_variable(self, node: Node, want: Want, scope: Scope, insists: bool) -> None:
        function, text = scope.function, re.sub(r"\[.*?\]", "", text_of(node))
        *_, name = re.findall(r"\w+", text) or [""]
        if not name or text in scope.known or self._value(node, scope) is not None:
            return
        own = [found for found in _assignments(function, text) if found != node.parent]
        if text in _argument_names(function) and not own:
            if calls := self._calls_of(function, text):
                (caller, _), given = self.rng.choice(calls)
                self.satisfy(
                    given, want, scope.deeper()._replace(function=caller, known={}), insists=insists
                )
        elif text in function.locals:
            self._of_local(own, want, scope, insists)
        elif parameter := self.levers.parameter(text, function, self.rng):
            self.levers.set(self.recipe, parameter, want, self.rng)
        else:
            self._cue(node, want, scope, insists)
            # A member starts at zero, and is mostly there.
            likelihood = (0.9 if insists else 0.6) if not want.is_met_by(0) else 0.3 * insists
            if self._chance(likelihood):
                self._of_member(name, text, want, scope)

    def _of_local(self, assignments: list[Node], want: Want, scope: Scope, insists: bool) -> None:
        values = [value for value in map(_assigned, assignments) if value]
        if fitting := [value for value in values if want.allows(self._value(value, scope))]:
            value = self.rng.choice(fitting)
            for gate in cpp.gates_to(value)[-2:] if values[1:] else ():
                self.pass_gate(gate, scope.deeper())
            self.satisfy(value, want, scope.deeper(), insists=insists)

    def _of_member(self, name: str, text: str, want: Want, scope: Scope) -> None:
        """Has the flight pass a line that gives it such a value."""
        if (
            scope.detours >= MOST_DETOURS
            or not self._detours_left
            or self.recipe.moves[MOST_MOVES:]
        ):
            return
        owner = scope.function.owner if "." not in text and "->" not in text else ""
        ending = ".".join(re.findall(r"\w+", text)[-2:])
        writers = self.codebase.writers(name, owner)
        writers = [place for place in writers if ending in place[0].file.code[place[1]]] or writers
        fitting: dict[Place, Node | None] = {}
        for function, line in writers:
            values = (
                _assigned(found)
                for found in _assignments(function, name)
                if line in cpp.lines_of(found)
            )
            value, there = next(values, None), Scope(function)
            if not value or self._can_be(value, want, there):
                fitting[function, line] = value
        if fitting:
            self._detours_left -= 1
            place = self._any_place(list(fitting))
            there = Scope(place[0], nesting=scope.nesting + 1, detours=scope.detours + 1)
            if value := fitting[place]:
                self.satisfy(value, want, there)
            self.reach(self._caller_that_gives(place, value, want) or place, there.detours)

    def _can_be(self, value: Node, want: Want, scope: Scope) -> bool:
        if want.name and is_named_constant(value):
            is_it = text_of(value).rpartition(":")[2] == want.name.rpartition(":")[2]
            return is_it == (want.relation == "==")
        return want.allows(self._value(value, scope))

    def _caller_that_gives(self, place: Place, value: Node | None, want: Want) -> Place | None:
        """For a setter, which only keeps its argument: a call with a fitting one."""
        calls = self._calls_of(place[0], text_of(value))
        fitting = [call for call, given in calls if self._can_be(given, want, Scope(call[0]))]
        return self._any_place(fitting) if fitting else None

    def _calls_of(self, function: Function, argument: str) -> list[tuple[Place, Node]]:
        """Each with what it gives for this argument."""
        names, found = _argument_names(function), []
        for caller, line in self.codebase.callers(function) if argument in names else ():
            for call in caller.found("call_expression"):
                listed, called = part(call, "arguments"), text_of(part(call, "function"))
                if listed and line in cpp.lines_of(call) and called.endswith(function.name):
                    given = listed.named_children[names.index(argument) :]
                    found += [((caller, line), node) for node in given[:1]]
        return found

    def vary_inputs(self, place: Place, changed_words: set[str]) -> None:
        """Gives unusual values to some of what a statement computes with, mostly to what has changed in it."""
        function, line = place
        statement = function.statement_at(line)
        read = cpp.found_in(statement, "identifier", "field_expression", "call_expression")
        whole = [node for node in read if node.parent and not _is_part_of_a_name(node)]
        names = (re.findall(r"\w+", text_of(part(node, "function") or node)) for node in whole)
        weights = [1 if changed_words.isdisjoint(words) else 6 for words in names]
        for node in self.rng.choices(whole, weights, k=self.rng.choice((1, 2, 4))) if whole else ():
            self.satisfy(node, UNUSUAL, Scope(function), insists=True)

    def read_results(self, place: Place) -> None:
        """Goes on to where the state that a statement sets is used, so that a difference in it shows."""
        function, line = place
        statement = text_of(function.statement_at(line))
        written = sorted(
            name
            for name in function.writes
            if re.search(rf"\b{name}\b", statement) and name not in function.locals
        )
        called = sorted(name for name in function.calls if f"{name}(" in statement)
        for callee in (found for name in called for found in self.codebase.named(name)[:1]):
            written += sorted(name for name in callee.writes if name not in callee.locals)
        # What it returns, or leaves in its arguments, is kept by its caller.
        for caller, call in self.codebase.callers(function)[:3]:
            named = re.findall(r"(\w+)\s*(?:[,)]|=[^=])", text_of(caller.statement_at(call)))
            written += [name for name in named if name not in caller.locals and name[0] > "Z"]
        if not written:
            return
        name = self.rng.choice(written)
        setting = set(self.codebase.writers(name))
        readers = [user for user in self.codebase.users(name) if user not in setting]
        beside = [user for user in readers if user[0].owner == function.owner] or readers
        if 0 < len(beside) < 40:
            self.reach(self._any_place(beside), detours=1)


def _is_part_of_a_name(node: Node) -> bool:
    parent = node.parent
    return bool(parent and (parent.type == "field_expression" or part(parent, "function") == node))


def _assignments(function: Function, variable: str) -> list[Node]:
    endings = (f".{variable}", f"->{variable}")
    return [
        node
        for target, node in function.assignments
        if target == variable or target.endswith(endings)
    ]


def _assigned(assignment: Node) -> Node | None:
    value = part(assignment, "right") or part(assignment, "value")
    if value and value.type in ("initializer_list", "argument_list"):
        return next(iter(value.named_children), None)
    return value


def _argument_names(function: Function) -> list[str]:
    signature = cpp.signature_of(function.node)
    listed = part(signature, "parameters") if signature else None
    declared = listed.named_children if listed else []
    return [text_of(part(node, "declarator")).strip("&* ") for node in declared]


def _bound(callee: Function, values: Sequence[float | None]) -> dict[str, float]:
    given = zip(_argument_names(callee), values, strict=False)
    return {name: value for name, value in given if value is not None}
