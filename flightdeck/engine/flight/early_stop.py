"""Ends a flight as soon as a crash or a failsafe has decided its verdict.

Judging takes a read of the whole recording, so it is done only shortly after a sign of trouble.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection

from flightdeck.engine.errors import Cause, FlightAborted
from flightdeck.engine.judge.checks import CHECKS, CRASH, run_checks
from flightdeck.engine.judge.crash import TIPPED, TIPPED_SECONDS
from flightdeck.engine.judge.record import FlightRecord
from flightdeck.engine.judge.uncommanded import is_warning
from flightdeck.engine.link.dialect import mav
from flightdeck.engine.logs.run import RunLogs
from flightdeck.engine.logs.tlog import Tlog
from flightdeck.engine.outcomes import CheckOutcome, StepStatus
from flightdeck.engine.spec.scenario.model import Scenario
from flightdeck.engine.vehicles.vehicle import Vehicle

JOLT = 1.5
"""m/s gained or lost in one round of telemetry."""
SETTLE_SECONDS = TIPPED_SECONDS + 0.5
"""From the sign until the recording shows what came of it."""
MOVING_STEPS = ("goto", "velocity", "yaw", "mission", "takeoff", "transition")
"""Those that cannot finish after a crash, even where the crash is allowed."""


class EarlyStop:
    """Runs the standing checks in flight, after a sign of trouble."""

    def __init__(
        self,
        scenario: Scenario,
        record: FlightRecord,
        vehicle: Vehicle,
        telemetry: Callable[[], Tlog],
        checks: Collection[str],
    ) -> None:
        self.scenario, self.record, self.vehicle = scenario, record, vehicle
        self.telemetry, self.checks = telemetry, checks
        self._due = math.inf
        self._spacing = SETTLE_SECONDS
        self._velocity = [math.nan] * 3
        self._mode = ""

    def look(self) -> FlightAborted | None:
        """Once a tick. What ends the flight, if anything does."""
        now = self.vehicle.link.now
        if self.vehicle.armed_at is None or not self.checks:
            return None
        if self._is_sign_of_trouble():
            self._due = min(self._due, now + self._spacing)
        if now < self._due:
            return None
        # False alarms get ever more patience, or a rough flight would be read once a second.
        self._due, self._spacing = math.inf, self._spacing * 1.2
        for each in run_checks(
            self.scenario, self.record, RunLogs(self.telemetry(), None), self.checks
        ):
            if each.outcome == CheckOutcome.FAILED:
                return FlightAborted(Cause.STEP, CHECKS[each.id].code, each.detail)
            if (each.id, each.outcome) == (CRASH, CheckOutcome.ALLOWED) and self._was_moving(
                each.at or now
            ):
                return FlightAborted(Cause.STEP, "step_interrupted", each.detail)
        return None

    def _was_moving(self, at: float) -> bool:
        running = (each for each in self.record.steps if each.status == StepStatus.RUNNING)
        return any(each.kind in MOVING_STEPS and (each.start or 0) < at for each in running)

    def _is_sign_of_trouble(self) -> bool:
        vehicle, value = self.vehicle, self.vehicle.value
        before, mode = self._velocity, self._mode
        self._velocity = [value(f"true.{each}") for each in ("north_speed", "east_speed", "climb")]
        self._mode = vehicle.mode
        if math.dist(before, self._velocity) > JOLT:
            return True
        low = not vehicle.kind.stands_on_tail and value("true.alt") < 1
        if low and max(abs(value("true.roll")), abs(value("true.pitch"))) > TIPPED:
            return True
        link = vehicle.link
        news = (each for each in link.said if each.at == link.now)
        if link.arrived("STATUSTEXT") and any(is_warning(e.severity, e.text) for e in news):
            return True
        return mode != vehicle.mode and value("HEARTBEAT.system_status") == mav.MAV_STATE_CRITICAL
