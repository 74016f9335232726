"""What a flight would cover, told without flying it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping

from flightdeck.engine.debug_log import passing_over
from flightdeck.engine.errors import FlightAborted, InputError
from flightdeck.engine.events import ignore
from flightdeck.engine.faults import FAULTS
from flightdeck.engine.flight.run_plan import RunPlan, why_skipped
from flightdeck.engine.flight.suitability import why_for_another_autopilot
from flightdeck.engine.flight.vocabulary import vocabulary
from flightdeck.engine.link.link import Link
from flightdeck.engine.spec.expressions.evaluate import Scope, number
from flightdeck.engine.spec.scenario.library import called_by
from flightdeck.engine.spec.scenario.model import Step, StepSequence
from flightdeck.engine.vehicles.connect import connect
from flightdeck.engine.vehicles.vehicle import Vehicle

_USUALLY_FITTED = ("gps", "battery")
"""Firmware has them on by default, so no model's parameters say so."""


class _StillAir:
    now = 0j

    def blow(self, velocity: complex) -> None:
        """Nothing flies in it."""


def would_cover(plan: RunPlan) -> set[str]:
    """The ids of the items. None if the flight would be skipped."""
    parts = [_of_vehicle(own) for own in plan.of_each_vehicle()]
    criteria = (
        f"criterion:{plan.scenario.id}/{criterion.id}" for criterion in plan.scenario.criteria
    )
    return set(criteria).union(*parts) if all(parts) else set()


def _of_vehicle(plan: RunPlan) -> set[str]:
    scenario, vehicle = plan.scenario, _stand_in(plan)
    unmet = scenario.requires.unmet(vehicle.autopilot.name, [plan.kind.name], vehicle.capabilities)
    if unmet or why_skipped(plan) or why_for_another_autopilot(scenario, vehicle):
        return set()
    try:
        return {f"model:{plan.model.name}", *_of_steps(scenario, plan, vehicle)}
    except (FlightAborted, InputError):
        return set()


def _stand_in(plan: RunPlan) -> Vehicle:
    """It has every parameter of its autopilot, and the values that the plan sets."""
    kind = plan.kind
    vehicle = connect(Link(lambda at, frames: None, ignore), plan.home, kind)
    given = {**plan.model.params, **plan.overrides}
    for file in plan.all_param_files:
        given |= file.values
    vehicle.params.values = given
    vehicle.probe()
    simulated = (
        name
        for fault in FAULTS.values()
        for mechanism in fault.mechanisms
        for name in mechanism.needs
    )
    names = (*vehicle.autopilot.known_names, *simulated)
    vehicle.params.values = dict.fromkeys(names, math.nan) | given
    vehicle.kind, vehicle.air = kind, _StillAir() if plan.model.airframe else None
    vehicle.capabilities |= {
        *_USUALLY_FITTED,
        *kind.usual_capabilities,
        *["airspeed"] * kind.winged,
        *["vtol"] * (kind.winged and kind.can_hover),
        *(plan.scenario.requires.capabilities if plan.scenario.model else ()),
    }
    return vehicle


def _of_steps(script: StepSequence, plan: RunPlan, vehicle: Vehicle) -> Iterator[str]:
    autopilot = vehicle.autopilot.name
    for step in (step for step in script.steps if not step.when):
        if step.kind == "fault":
            yield from _of_fault(step, script.inputs, vehicle, bool(plan.scenario.criteria))
        elif name := called_by(step, vocabulary()):
            procedure = plan.library.pick(name, autopilot, plan.kind.name, vehicle.capabilities)
            if not procedure:
                raise vehicle.unsupported(name)
            yield f"procedure:{procedure.id}"
            yield from _of_steps(procedure, plan, vehicle)


def _of_fault(
    step: Step, inputs: Mapping[str, float | bool | str], vehicle: Vehicle, is_judged: bool
) -> Iterator[str]:
    fault, arguments = FAULTS[step.arguments["name"]], step.arguments
    mechanism = fault.mechanism(vehicle, arguments.get("mechanism"))
    given = {
        argument.name: number(arguments[argument.name], Scope(inputs))
        if argument.name in arguments
        else float(argument.default or 0)
        for argument in fault.own_arguments
        if argument.type == "number"
    }
    with passing_over(ValueError):  # it may depend on a value that only the firmware knows
        if "for" in arguments and (why := mechanism.why_endless(vehicle, given)):
            raise vehicle.unsupported(why)
    if is_judged:
        yield f"fault:{fault.name} by {mechanism.name} on {vehicle.autopilot.name}"
