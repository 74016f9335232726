"""Tells a scenario that was written for another autopilot, though its `requires` does not say so."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from flightdeck.engine.spec.expressions.evaluate import Scope, number
from flightdeck.engine.spec.expressions.parser import Expression
from flightdeck.engine.spec.missions import Leg
from flightdeck.engine.spec.scenario.model import Scenario
from flightdeck.engine.vehicles.families import AUTOPILOTS, FAMILIES
from flightdeck.engine.vehicles.kinds import kinds_of
from flightdeck.engine.vehicles.vehicle import Vehicle


def why_for_another_autopilot(scenario: Scenario, vehicle: Vehicle) -> str | None:
    """The parameter, mode or speed that shows it, in words. None if the scenario may fly."""
    if scenario.requires.autopilot:
        return None
    own, used = vehicle.autopilot, list(_expressions(scenario))
    names = {each.name for each in scenario.params_for(own.name) if not each.from_file}
    names |= {name for each in used for name in each.params}
    lacking = sorted(n for n in names - own.known_names if not vehicle.params.spelling(n))
    for other in AUTOPILOTS.values():
        if lacking and other.known_names.issuperset(lacking):
            return f"uses {other.title}'s {', '.join(lacking)}, and this is {own.title}"
    # A mode of a sibling, such as a copter's QLAND, is more likely a slip, and is left to the judge.
    kinds = [k for family in FAMILIES.values() if family.autopilot is own for k in kinds_of(family)]
    for each in (each for each in used if each.signals == {"mode"}):
        modes = _texts(each)
        if modes and not any(kind.modes.matching(name) for kind in kinds for name in modes):
            return f"asks for {each}, and {vehicle} has no such mode"
    limit = vehicle.kind.top_speed_param
    if (speed := max(_speeds(scenario), default=0)) > vehicle.param(limit):
        return f"asks for {speed:g} m/s, and this aircraft's {limit} is {vehicle.param(limit):g}"
    return None


def _texts(expression: Expression) -> list[str]:
    """Empty if it reads parameters or metrics, whose names are texts too."""
    if expression.params or expression.metrics:
        return []
    constants = (node.value for node in ast.walk(expression.tree) if isinstance(node, ast.Constant))
    return [each for each in constants if isinstance(each, str)]


def _speeds(scenario: Scenario) -> Iterator[float]:
    """Those that its own missions set."""
    for each in (item for mission in scenario.missions for item in mission.items):
        if isinstance(each, Leg) and each.kind == "speed":
            speed = each.arguments["to"]
            yield 0 if isinstance(speed, str) else number(speed, Scope(scenario.inputs))


def _expressions(scenario: Scenario) -> Iterator[Expression]:
    """Those that are sure to be needed."""
    yield from (each.condition for each in scenario.expect)
    for step in (each for each in scenario.steps if not each.when):
        yield from step.expressions()
        yield from (each.condition for each in step.criteria)
