"""The faults that a sweep tries unless it is told which."""

from __future__ import annotations

from collections.abc import Iterator

from flightdeck.engine.faults import FAULTS
from flightdeck.engine.flight.runner import Flight
from flightdeck.engine.spec.scenario.model import TAKE_OVER
from flightdeck.engine.vehicles.vehicle import Vehicle

_OUTPUTS = {"motor_failure": ("motor", (33, 70)), "servo_stuck": ("servo", (21, 26))}
"""The argument that names an output, and ArduPilot's functions that are tried: the first motor and
the throttle; the rudder and the steering."""


class Survey(Flight):
    """Boots a vehicle, to ask it what can fail."""

    faults: list[str] | None = None

    def after_a_round(self) -> None:
        if self.watched.is_ready:
            self.faults = [*_faults_of(self.watched.vehicle, self.plan.starts_programs), TAKE_OVER]
            self.controls.cancel()


def _faults_of(vehicle: Vehicle, has_programs: bool) -> Iterator[str]:
    for name, fault in FAULTS.items():
        needs_words = any(argument.required for argument in fault.own_arguments)
        if needs_words or not fault.available(vehicle):
            continue
        if name in _OUTPUTS and vehicle.params.spelling("SERVO1_FUNCTION"):
            argument, functions = _OUTPUTS[name]
            outputs = (n for n in range(1, 9) if vehicle.param(f"SERVO{n}_FUNCTION") in functions)
            yield from (
                name if n == 1 and argument == "motor" else f"{name} {argument}={n}"
                for n in outputs
            )
        elif has_programs or not name.startswith("program_"):
            yield name
