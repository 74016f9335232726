"""Ends a flight as soon as something has happened that its scenario does not account for.

Drawing up the account takes a read of the whole recording, so it is done only after a sign of trouble.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection

import numpy as np

from flightdeck.engine.errors import Cause, FlightAborted
from flightdeck.engine.flight.piloting import FIRST_PILOTING
from flightdeck.engine.flight.run_plan import RunPlan
from flightdeck.engine.geo import Fence
from flightdeck.engine.judge.account.entry import CRASH
from flightdeck.engine.judge.account.estimate import MOST_ERROR
from flightdeck.engine.judge.account.facts import Facts
from flightdeck.engine.judge.account.fences import TOLERANCE
from flightdeck.engine.judge.account.ground import ALOFT, DOWN
from flightdeck.engine.judge.account.ledger import draw_up_account
from flightdeck.engine.judge.checks import CHECKS, checks_of
from flightdeck.engine.judge.crash import NEAR_GROUND, TIPPED, TIPPED_SECONDS, first_crash
from flightdeck.engine.judge.record import FlightRecord
from flightdeck.engine.judge.texts import is_warning
from flightdeck.engine.link.dialect import mav
from flightdeck.engine.link.missions import KINDS
from flightdeck.engine.logs.run import RunLogs, Telemetry
from flightdeck.engine.outcomes import CheckOutcome, Code, StepStatus
from flightdeck.engine.vehicles.vehicle import Vehicle

JOLT = 1.5
"""m/s gained or lost in one round of telemetry."""
SETTLE_SECONDS = TIPPED_SECONDS + 0.5
"""From the sign until the recording shows what came of it."""
MOVING_STEPS = ("goto", "velocity", "yaw", "mission", "takeoff", "transition")
"""Those that cannot finish after a crash, even where the crash is allowed."""
PLACE_ROUNDS = 10
"""The position is looked at once in so many rounds."""


class EarlyStop:
    """Draws up the account in flight, after a sign of trouble."""

    def __init__(
        self,
        plan: RunPlan,
        record: FlightRecord,
        vehicle: Vehicle,
        telemetry: Callable[[], Telemetry],
        checks: Collection[str],
    ) -> None:
        self.plan, self.record, self.vehicle = plan, record, vehicle
        self.telemetry, self.checks = telemetry, checks
        self._signs = _Signs(vehicle)
        self._due = math.inf
        self._spacing = SETTLE_SECONDS
        self._looked_at = -math.inf

    def look(self) -> FlightAborted | None:
        """Once a tick. What ends the flight, if anything does."""
        now = self.vehicle.link.now
        if self.plan.piloting == FIRST_PILOTING:
            stop = self.plan.stops.get(self.plan.name)
            is_due = stop and now > stop.at - 0.05
            return (
                FlightAborted(Cause.STEP, stop.ending.code, stop.ending.reason)
                if stop and is_due
                else None
            )
        if not self.checks:
            return None
        is_struck = self.record.struck_at is not None
        if self._signs.moved_roughly() if is_struck else self._signs.any_now():
            # False alarms get ever more patience, or a rough flight would be read once a second.
            self._due = min(self._due, max(now + SETTLE_SECONDS, self._looked_at + self._spacing))
        if now < self._due:
            return None
        self._due, self._looked_at, self._spacing = math.inf, now, self._spacing * 1.2
        return self._find_crash() if is_struck else self._judge(now)

    def _find_crash(self) -> FlightAborted | None:
        """Nothing else ends a branch, whose worst is wanted."""
        crash = CRASH not in self.plan.scenario.allow and first_crash(
            self.telemetry(), None, self.record.kind
        )
        return FlightAborted(Cause.STEP, Code.CRASHED, crash.how) if crash else None

    def _judge(self, now: float) -> FlightAborted | None:
        scenario, logs = self.plan.scenario, RunLogs(self.telemetry(), None)
        facts = Facts(scenario, self.plan.library.procedures, self.record, logs, in_flight=True)
        self._signs.fences = facts.plans.uploaded_fences(math.inf)
        # What has only just happened may be explained by what comes next.
        account = draw_up_account(facts)
        if any(entry.at > now - SETTLE_SECONDS + 0.25 and not entry.cause for entry in account):
            self._due = now + SETTLE_SECONDS
        settled = [
            entry
            for entry in account
            if entry.check == CRASH or entry.at <= now - SETTLE_SECONDS + 0.25
        ]
        for check in checks_of(settled, scenario.allow):
            if check.id in self.checks and check.outcome == CheckOutcome.FAILED:
                return FlightAborted(Cause.STEP, CHECKS[check.id].code, check.detail)
            is_allowed_crash = check.id == CRASH and check.outcome == CheckOutcome.ALLOWED
            if is_allowed_crash and self._was_moving(check.at or now):
                return FlightAborted(Cause.STEP, Code.STEP_INTERRUPTED, check.detail)
        return None

    def _was_moving(self, at: float) -> bool:
        running = (step for step in self.record.steps if step.status == StepStatus.RUNNING)
        return any(step.kind in MOVING_STEPS and (step.start or 0) < at for step in running)


class _Signs:
    """Cheap tests of the latest telemetry, which an ordinary flight sets off seldom or never."""

    def __init__(self, vehicle: Vehicle) -> None:
        self.vehicle = vehicle
        self.fences: list[Fence] = []
        self._velocity = [math.nan] * 3
        self._mode, self._armed, self._aloft = "", False, False
        self._item = self._state = math.nan
        self._misplaced = self._outside = False

    def any_now(self) -> bool:
        if self.vehicle.armed_at is None:
            return self._was_given_a_fence()
        tests = (self.moved_roughly, self._changed_state, self._was_warned, self._is_misplaced)
        found = [test() for test in tests]  # each notes what it saw, so none is left out
        return any(found) or self._was_given_a_fence()

    def moved_roughly(self) -> bool:
        vehicle, value = self.vehicle, self.vehicle.value
        before, was_aloft, height = self._velocity, self._aloft, vehicle.height_over_ground
        self._velocity = [value("true.north_speed"), value("true.east_speed"), value("true.climb")]
        self._aloft = vehicle.kind.flies and height > (DOWN + 0.1 if was_aloft else ALOFT)
        if height < -NEAR_GROUND and vehicle.kind.flies and math.hypot(*self._velocity) > 1:
            return True
        if was_aloft and not self._aloft and not vehicle.modes.ends_on_the_ground(vehicle.mode):
            return True
        is_low = height < 1 and not vehicle.kind.stands_on_tail
        if is_low and max(abs(value("true.roll")), abs(value("true.pitch"))) > TIPPED:
            return True
        return math.dist(before, self._velocity) > JOLT

    def _changed_state(self) -> bool:
        vehicle, modes = self.vehicle, self.vehicle.modes
        mode, armed, item, state = self._mode, self._armed, self._item, self._state
        self._mode, self._armed = vehicle.mode, vehicle.armed
        self._item, self._state = (
            vehicle.value("waypoint"),
            vehicle.value("HEARTBEAT.system_status"),
        )
        if not vehicle.armed:
            return armed and (self._aloft or not vehicle.kind.flies)
        is_expected = vehicle.mode in (mode, vehicle.asked_mode) or mode in modes.rising.split()
        has_jumped = modes.is_a(mode, "mission") and not 0 <= self._item - item <= 1
        return not is_expected or has_jumped or state != self._state == mav.MAV_STATE_CRITICAL

    def _was_warned(self) -> bool:
        link = self.vehicle.link
        if not link.arrived("STATUSTEXT"):
            return False
        return any(
            line.at == link.now and is_warning(line.severity, line.text) for line in link.said
        )

    def _was_given_a_fence(self) -> bool:
        acks = self.vehicle.link.arrived("MISSION_ACK")
        return any(ack["mission_type"] == KINDS["fence"] for ack in acks)

    def _is_misplaced(self) -> bool:
        """Whether it has just left a fence, or its estimate has just parted from the truth."""
        vehicle, value = self.vehicle, self.vehicle.value
        if vehicle.link.rounds % PLACE_ROUNDS or not vehicle.armed:
            return False
        true = [value("true.north"), value("true.east"), value("true.alt")]
        error = math.dist(true, [value("north"), value("east"), value("alt")])
        was_misplaced, was_outside = self._misplaced, self._outside
        self._misplaced = error > MOST_ERROR * 2 + value("true.groundspeed") / 4 + abs(true[2]) / 20
        here = np.array([true[:2]])
        self._outside = any(fence.clearance(here)[0] < -TOLERANCE for fence in self.fences)
        return (self._misplaced and not was_misplaced) or (self._outside and not was_outside)
