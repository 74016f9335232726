"""The standing checks, which every flight gets without asking. `allow:` waives one by name."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np
from attrs import frozen

from flightdeck.engine.judge.crash import first_crash
from flightdeck.engine.judge.failsafes import unprovoked
from flightdeck.engine.judge.record import FlightRecord
from flightdeck.engine.link.dialect import mav
from flightdeck.engine.logs.run import RunLogs
from flightdeck.engine.outcomes import CheckOutcome
from flightdeck.engine.spec.scenario.model import Scenario

CRASH, FAILSAFE, REBOOT, SCRIPT_ERROR = "crash", "failsafe", "reboot", "script_error"
COLLISION = "collision"
Finding = tuple[float, str] | None
"""When it happened, and a sentence that says what."""
_SCRIPT_FAILED = re.compile(r"Lua: |Scripting: (?!restarted|stopped|saved)")
_INTERNAL_ERROR = re.compile(r"(?i)internal errors? 0x|assert(ion)?\b.*fail|\bpanic\b")


@frozen
class Check:
    """The outcome of a standing check: `passed`, `failed`, or `allowed` if it was waived."""

    id: str
    outcome: CheckOutcome = CheckOutcome.PASSED
    at: float | None = None
    detail: str = ""
    vehicle: str = ""
    """Whose it is, in a flight of several. A collision has both, as in `a, b`."""


def _crash(scenario: Scenario, record: FlightRecord, logs: RunLogs) -> Finding:
    crash = first_crash(logs.telemetry, logs.own, record.kind)
    return crash and (crash.at, f"the aircraft crashed at {crash.at:.1f} s: {crash.how}")


def _internal_error(scenario: Scenario, record: FlightRecord, logs: RunLogs) -> Finding:
    telemetry = logs.telemetry
    found = [(each.at, each.text) for each in telemetry.said if _INTERNAL_ERROR.search(each.text)]
    if record.kind.firmware.autopilot.reports_error_bits:  # in case the text was lost
        low, high = (telemetry.series(f"SYS_STATUS.errors_count{n}") for n in (1, 2))
        bits = low.v + high.v * 2**16
        found += [
            (low.t[i], f"Internal Errors {int(bits[i]):#x}") for i in np.flatnonzero(bits)[:1]
        ]
    if not found:
        return None
    at = float(min(found)[0])
    return at, f'the firmware had an internal error at {at:.1f} s: "{found[0][1]}"'


def _script_error(scenario: Scenario, record: FlightRecord, logs: RunLogs) -> Finding:
    for at, text, severity in logs.telemetry.said:
        if severity <= mav.MAV_SEVERITY_ERROR and _SCRIPT_FAILED.match(text):
            return at, f'a Lua script failed at {at:.1f} s: "{text}"'
    return None


def _failsafe(scenario: Scenario, record: FlightRecord, logs: RunLogs) -> Finding:
    for change, step in unprovoked(scenario, record, logs.telemetry, logs.own):
        ended = f"a failsafe that the scenario did not provoke ended {step.id} ({step.summary})"
        return change.at, f"{ended}: at {change.at:.1f} s {change}"
    return None


def _reboot(scenario: Scenario, record: FlightRecord, logs: RunLogs) -> Finding:
    for at in (each.at for each in record.reboots if not each.asked):
        return at, f"the autopilot rebooted at {at:.1f} s, though no command asked for it"
    return None


class StandingCheck(NamedTuple):
    """A check of every flight, and the code with which it fails a run."""

    code: str
    """Of the verdict, when it fails."""
    doc: str
    find: Callable[[Scenario, FlightRecord, RunLogs], Finding] | None
    """None for the one that is not about a single vehicle."""


CHECKS = {
    COLLISION: StandingCheck("collision", "No two vehicles touch.", None),
    CRASH: StandingCheck("crashed", "The aircraft does not crash.", _crash),
    "internal_error": StandingCheck(
        "firmware_internal_error", "The firmware reports no internal error.", _internal_error
    ),
    REBOOT: StandingCheck("rebooted", "The autopilot reboots only when it is told to.", _reboot),
    SCRIPT_ERROR: StandingCheck("script_error", "No Lua script fails.", _script_error),
    FAILSAFE: StandingCheck("failsafe", "No failsafe ends a step unprovoked.", _failsafe),
}
"""The gravest first."""


def run_checks(
    scenario: Scenario, record: FlightRecord, logs: RunLogs, names: Collection[str] = tuple(CHECKS)
) -> list[Check]:
    """None is judged of a flight that left no telemetry."""
    checks = []
    for name in names if len(logs.telemetry.series("mode")) else ():
        if not (find := CHECKS[name].find):
            continue
        found = find(scenario, record, logs)
        outcome = CheckOutcome.ALLOWED if name in scenario.allow else CheckOutcome.FAILED
        checks.append(Check(name, outcome, *found) if found else Check(name))
    return checks
