"""Flies a scenario's `branch`: its faults beside the steps, and then on until the outcome is settled."""

from __future__ import annotations

from collections import deque

import numpy as np
from attrs import evolve

from flightdeck.engine.errors import Cause, FlightAborted, StepAbandoned
from flightdeck.engine.events import Notice
from flightdeck.engine.fences import DISTANCE
from flightdeck.engine.flight.context import LiveScope
from flightdeck.engine.flight.pilot import Pilot
from flightdeck.engine.flight.piloting import HALF_A_ROUND
from flightdeck.engine.flight.settling import unsteadiness
from flightdeck.engine.flight.steps.fault import PROOF_SECONDS
from flightdeck.engine.judge.account.estimate import MOST_ERROR
from flightdeck.engine.judge.record import Line
from flightdeck.engine.link.link import Task
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import Code, StepStatus
from flightdeck.engine.spec.expressions.evaluate import Scope, number, truth
from flightdeck.engine.spec.scenario.model import (
    BRANCH,
    TAKE_OVER,
    Branch,
    Criterion,
    Scenario,
    Step,
)

LEAD = 1.5
"""Seconds before its time at which a step of a branch begins, as some faults must be prepared."""
DOWN_SECONDS, HOVER_SECONDS, CIRCLE_SECONDS = 2, 20, 90
"""For which a vehicle must stay where it is: disarmed, hovering, and on its wing."""
STUCK_SECONDS = 90
"""The same for one whose steps are still under way."""
STILL, SAME_CIRCLE = 1.0, 10.0
"""Metres."""
DRIFT_SECONDS, RETURN_SECONDS = 120.0, 1200.0
"""After which a vehicle has not settled: in a mode that goes nowhere, and in one that has an end."""
OUTSIDE_SECONDS = 60
"""For which one that has left its fence, or broken a criterion, is followed."""
_GIVING_UP = (
    Code.STEP_TIMEOUT, Code.STEP_INTERRUPTED, Code.STEP_REFUSED, Code.MISSION_INTERRUPTED,
    Code.NO_ACK, Code.PROGRAM_FAILED, Code.ABANDONED, Code.NOT_FLYING, Code.BAD_ARGUMENT,
)  # fmt: skip
"""The ways in which a step may fail once a fault has struck, without failing the flight."""


class Branching:
    """Until its first step is due, the flight is the same as one without a branch."""

    def __init__(self, pilot: Pilot, scenario: Scenario, branch: Branch) -> None:
        self._pilot, self._vehicle, self._link = pilot, pilot.vehicle, pilot.link
        self._inputs, self._begun, self.branch = scenario.inputs, 0, branch
        """It may be replaced by one with further steps, until those are due."""
        self.is_open = False
        """Whether that may still happen, so that the flight must go on."""
        self.ended_calm = False
        self.responses: list[Line] = []
        """The modes to which a failsafe, a script, a program or the pilot has changed."""
        self._places: deque[list[float]] = deque(maxlen=STUCK_SECONDS + 1)
        """Once a second, since the latest change of mode."""
        self._looked_at = self._since = 0.0
        self._mode = ""
        self._has_left = self._was_misled = self._are_steps_over = self._is_over = False
        self._limits = [criterion for criterion in scenario.expect if _is_a_limit(criterion)]
        self._outside = self._beyond = 0
        """The seconds that it has spent outside its fence, and beyond one of those limits."""
        self._own_failure: FlightAborted | None = None
        self._left = StepAbandoned(BRANCH, msg("the vehicle has left off what it was told"))

    @property
    def was_disturbed(self) -> bool:
        return bool(self.responses) or self._was_misled

    def fly(self, steps: Task[None]) -> Task[None]:
        """In place of the scenario's steps."""
        pilot = self._pilot
        pilot.background.append(watching := self._watch())
        pilot.before_a_step = self._require_obedience
        try:
            yield from self._giving_up(steps)
            self._are_steps_over, self._since = True, self._link.now
            while not self._is_over:
                yield from self._giving_up(self._link.sleep(0.1))
        finally:
            if watching in pilot.background:
                pilot.background.remove(watching)
        for record in pilot.record.steps:
            if record.status == StepStatus.NOT_REACHED:
                record.status, record.detail = StepStatus.SKIPPED, msg("it was given up")

    def _giving_up(self, task: Task[None]) -> Task[None]:
        try:
            yield from task
        except FlightAborted as stop:
            is_orderly = stop.cause == Cause.STEP and stop.code in _GIVING_UP
            if not is_orderly or self._pilot.record.struck_at is None or stop is self._own_failure:
                raise
            self._vehicle.sticks, self._vehicle.setpoint = {}, None
            self._link.emit(Notice(self._link.now, msg("gave up: {reason}", reason=stop.reason)))

    def _require_obedience(self, step_id: str) -> None:
        """No further step may undo what a failsafe or the pilot has done."""
        if self._has_left and not step_id.startswith(BRANCH):
            raise self._left

    def _clock_of(self, step: Step) -> float:
        return number(step.arguments["clock"], Scope(self._inputs))

    def _watch(self) -> Task[None]:
        link, pilot = self._link, self._pilot
        while True:
            steps = self.branch.steps
            while steps[self._begun :] and link.now >= self._clock_of(steps[self._begun]) - LEAD:
                pilot.background.append(self._fly_own(steps[self._begun]))
                self._begun += 1
            if pilot.record.struck_at is not None:
                self._follow()
            elif steps and link.now >= self._clock_of(steps[0]) - HALF_A_ROUND:
                pilot.record.struck_at = self._since = link.now
                self._mode = self._vehicle.mode
            yield

    def _fly_own(self, step: Step) -> Task[None]:
        if step.kind != TAKE_OVER:
            step = evolve(step, arguments={**step.arguments, "background": True})
        try:
            yield from self._pilot.fly_step(step, LiveScope(self._inputs, self._pilot))
        except FlightAborted as stop:
            self._own_failure = stop
            raise
        if step.kind == TAKE_OVER:
            self._has_left = True
            self.responses.append(Line(self._link.now, self._vehicle.mode))

    def _follow(self) -> None:
        vehicle, now = self._vehicle, self._link.now
        if vehicle.mode != self._mode:
            self._note_mode()
        if now - self._looked_at < 1 - HALF_A_ROUND or self._is_over:
            return
        self._looked_at = now
        self._places.append([vehicle.value(f"true.{axis}") for axis in ("north", "east", "alt")])
        self._outside += vehicle.value(DISTANCE) < -STILL
        self._beyond += any(map(self._is_broken, self._limits))
        self._was_misled |= not self._knows_its_place()
        if self._has_struck() and (why := self._why_over()):
            self._is_over = True
            if not self._are_steps_over:
                self._pilot.background.append(_raising(StepAbandoned(BRANCH, why)))

    def _note_mode(self) -> None:
        vehicle, modes = self._vehicle, self._vehicle.modes
        before, self._mode, self._since = self._mode, vehicle.mode, self._link.now
        self._places.clear()
        is_unasked = vehicle.mode != vehicle.asked_mode and before not in modes.rising.split()
        if vehicle.mode in modes.steered or modes.is_a(vehicle.mode, "mission"):
            self._has_left = False
        elif is_unasked:
            self._has_left = True
        if is_unasked:
            self.responses.append(Line(self._link.now, vehicle.mode))

    def _is_broken(self, limit: Criterion) -> bool:
        """Only if that is known."""
        holds = truth(limit.condition, LiveScope(self._inputs, self._pilot)).holds
        return bool(holds == (limit.shape == "never"))

    def _knows_its_place(self) -> bool:
        value = self._vehicle.value
        errors = (value(axis) - value(f"true.{axis}") for axis in ("north", "east", "alt"))
        return all(abs(error) < MOST_ERROR + value("true.groundspeed") / 4 for error in errors)

    def _has_struck(self) -> bool:
        """Whether all its steps have been flown, and each fault has been proven or has had its time."""
        now, steps = self._link.now, self.branch.steps
        if self.is_open or now < max(map(self._clock_of, steps)) + 1:
            return False
        faults = (fault for fault in self._pilot.record.faults if fault.step.startswith(BRANCH))
        return all(
            fault.activated or now > (fault.injected_at or now) + PROOF_SECONDS for fault in faults
        )

    def _why_over(self) -> str:
        vehicle, modes, now = self._vehicle, self._vehicle.modes, self._link.now
        if self._outside >= OUTSIDE_SECONDS:
            return msg("it has been outside its fence for a minute")
        if self._beyond >= OUTSIDE_SECONDS:
            return msg("it has broken a criterion for a minute")
        if not (self._has_left or self._are_steps_over):
            if self._is_calm():
                self.ended_calm = True
                return msg("it has flown on undisturbed")
            return msg("it has come to rest") if self._stays(STUCK_SECONDS) else ""
        if self._stays(HOVER_SECONDS if vehicle.armed else DOWN_SECONDS) or self._circles():
            return msg("it has come to rest")
        has_an_end = modes.ends_on_the_ground(vehicle.mode) or any(
            modes.is_a(vehicle.mode, name) for name in ("return", "mission")
        )
        is_steered = vehicle.mode in modes.steered and not self._are_steps_over
        if now - self._since > (RETURN_SECONDS if has_an_end or is_steered else DRIFT_SECONDS):
            doing = msg(
                "after {seconds:.0f} s in {mode}, it was still moving at {speed:.1f} m/s",
                seconds=now - self._since,
                mode=vehicle.mode,
                speed=np.hypot(vehicle.value("true.groundspeed"), vehicle.value("true.climb")),
            )
            self._pilot.record.unsettled = Line(now, doing)
            return doing
        return ""

    def _is_calm(self) -> bool:
        faults = [fault for fault in self._pilot.record.faults if fault.step.startswith(BRANCH)]
        if self.branch.calm is None or self.was_disturbed or unsteadiness(self._vehicle):
            return False
        proven = (fault.activated_at or self._link.now for fault in faults)
        return self._link.now >= max(proven, default=self._link.now) + self.branch.calm

    def _stays(self, seconds: int) -> bool:
        recent = list(self._places)[-seconds - 1 :]
        return len(recent) > seconds and bool(np.ptp(recent, axis=0).max() < STILL)

    def _circles(self) -> bool:
        """Whether a wing has been nowhere in the later half of its time where it was not in the earlier."""
        if self._vehicle.hovers or len(self._places) <= CIRCLE_SECONDS:
            return False
        earlier, later = np.array_split(np.array(self._places), 2)
        moved = [later.min(axis=0) - earlier.min(axis=0), later.max(axis=0) - earlier.max(axis=0)]
        return bool((np.abs(moved) < [SAME_CIRCLE, SAME_CIRCLE, STILL * 2]).all())


def _is_a_limit(criterion: Criterion) -> bool:
    """Whether one moment at which the telemetry breaks it fails the flight, whatever follows."""
    condition = criterion.condition
    is_strict = criterion.shape in ("always", "never") and not (
        criterion.window or criterion.tolerate
    )
    return is_strict and not (
        condition.logged or condition.asks or condition.aggregates or condition.metrics
    )


def _raising(stop: FlightAborted) -> Task[None]:
    """What a task in the background raises is thrown into the step under way."""
    yield from ()
    raise stop
