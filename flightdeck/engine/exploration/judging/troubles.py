"""What is wrong in a single flight, whatever another build does: a crash of the firmware, or a flyaway."""

from __future__ import annotations

import re
from enum import IntEnum
from typing import NamedTuple

from attrs import evolve

from flightdeck.engine.errors import Breakdown
from flightdeck.engine.evidence.result import Result
from flightdeck.engine.exploration.rules.rules import Rule
from flightdeck.engine.exploration.trial import Trial, kind_of
from flightdeck.engine.judge.account.entry import REBOOT
from flightdeck.engine.judge.record import Ending
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import CheckOutcome, Code, StepStatus, Verdict
from flightdeck.engine.signals import SIGNALS
from flightdeck.engine.spec.scenario.writer import WrittenStep
from flightdeck.engine.vehicles.kinds import VehicleKind

TROUBLES = {*Breakdown, msg("internal error"), "reboot", "flyaway"}
NO_DEVICE = "unknown simulated device"
"""With these words SITL panics, if it is older than a device that it is asked for."""
RESTING_SPEED, LEAST_BANK = 3, 2
"""In m/s and degrees."""
WIDE_CIRCLE = 200
"""Metres of radius, beyond which a wing may circle with no bank to speak of."""
SETTLES = "settles"
SETTLE_SECONDS = 40
_MISLEADING = re.compile(
    r"fault:|param:(SIM_|EK\d_|AHRS_|COMPASS_|GPS|INS_|BARO|EKF2_|SENS_|IMU_)|message:(?!SET_)|command:(EXTERNAL|FIXED_MAG)"
)
"""With these an aircraft cannot know where it is, so that flying off is no fault of its firmware."""


class Gravity(IntEnum):
    """What a kind of finding means for the aircraft, the worst first."""

    WRECK = 0
    """It crashes or flies away, or its firmware breaks down."""
    DECISION = 1
    """Another mode, arming, mission item or answer, or a broken rule."""
    MOTION = 2
    OUTPUT = 3
    REPORT = 4
    """Only what it says of itself."""


def gravity_of(topic: str) -> Gravity:
    if topic in TROUBLES or topic.endswith(("crash", "crashed", "ground_contact")):
        return Gravity.WRECK
    if topic.startswith(("rule ", "answer", "mode", "armed", "not armed", "waypoint")):
        return Gravity.DECISION
    if topic in SIGNALS:
        return Gravity.MOTION
    return Gravity.OUTPUT if topic.startswith("SERVO_") else Gravity.REPORT


class Trouble(NamedTuple):
    """One thing that went wrong."""

    kind: str
    what: str
    """A clause."""


def trouble_of(run: Result, ending: Ending | None) -> Trouble | None:
    if ending and ending.breakdown == Breakdown.HANG:
        return Trouble(ending.breakdown, msg("the firmware hung: {reason}", reason=ending.reason))
    if ending and ending.breakdown and NO_DEVICE not in ending.firmware_words:
        words = (
            msg(', saying "{firmware_words}"', firmware_words=ending.firmware_words)
            if ending.firmware_words
            else ""
        )
        if ending.breakdown == Breakdown.ARITHMETIC:
            return Trouble(
                ending.breakdown,
                msg("the firmware had a floating-point exception{words}", words=words),
            )
        return Trouble(ending.breakdown, msg("the firmware crashed{words}", words=words))
    for check in run.checks:
        if check.outcome == CheckOutcome.FAILED and check.id in ("internal_error", REBOOT):
            return Trouble(check.id.replace("_", " "), check.detail)
    for step in run.steps:
        if (
            step.id == SETTLES
            and step.status == StepStatus.FAILED
            and run.code == Code.STEP_TIMEOUT
        ):
            what = msg(
                "told to stay where it was, it was still under way {settle_seconds} s later",
                settle_seconds=SETTLE_SECONDS,
            )
            return Trouble("flyaway", what)
    return None


def broken_promise(run: Result, rule: Rule) -> Trouble | None:
    """A run that is invalid, as with a fault that was not proven, shows nothing of the rule."""
    if run.verdict != Verdict.FAIL:
        return None
    what = msg(
        "The rule {id} is broken. {promise} But: {reason}",
        id=rule.id,
        promise=rule.promise,
        reason=run.reason,
    )
    return Trouble(f"rule {rule.id}: {run.code}", what)


def before_the_final_hold(steps: list[WrittenStep]) -> list[WrittenStep]:
    return [step for step in steps if not step.get("id", "").startswith(SETTLES)]


def with_final_hold(trial: Trial, kind: VehicleKind) -> Trial:
    """The trial with a hold at its end, which fails unless the vehicle comes to rest or circles.

    A trial that misleads the vehicle gets none. What it sends in the background is left out, as
    that would go on steering during the hold.
    """
    if any(map(_MISLEADING.match, trial.features)):
        return trial
    calm = f"hypot(true.groundspeed, true.climb) < {RESTING_SPEED}"
    is_banked = f"abs(true.roll) > {LEAST_BANK}"
    if kind.winged and trial.autopilot == "px4":
        calm += f' or {is_banked} or abs(param("NAV_LOITER_RAD")) > {WIDE_CIRCLE}'
    elif kind.winged:
        calm += f' or (mode == "LOITER" and {is_banked})'
        calm += f' or abs(param("WP_LOITER_RAD")) > {WIDE_CIRCLE}'
    until = f'not armed or mode != "hold" or {calm}'
    steps = [
        *(step for step in trial.steps if not (kind_of(step) == "send" and step.get("background"))),
        {"release": {}, "optional": True, "id": f"{SETTLES}-release"},
        # PX4 flies to a reposition in its Hold mode, and goes on if it is only told to hold.
        {"mode": "position", "optional": True, "id": f"{SETTLES}-position"},
        {"mode": "hold", "optional": True, "id": f"{SETTLES}-hold"},
        {"wait": until, "steady": 2, "timeout": SETTLE_SECONDS, "id": SETTLES},
    ]
    return evolve(trial, steps=steps)
