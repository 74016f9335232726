"""The word that a run is shown by. It is the verdict, unless that would mislead."""

from __future__ import annotations

from typing import NamedTuple

from flightdeck.engine.evidence.result import Result
from flightdeck.engine.judge.account.entry import CRASH
from flightdeck.engine.judge.checks import CHECKS
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import Code

HAND_FLIGHT = "hand_flight"


class Status(NamedTuple):
    """How a run ended, and why."""

    word: str
    reason: str


def status_of(result: Result) -> Status:
    """A flight by hand that had no criteria has passed nothing, and a cancelled run is no error."""
    if result.code == Code.CANCELLED:
        return Status(Code.CANCELLED, result.reason)
    if result.by_hand:
        if result.code == CHECKS[CRASH].code:
            return Status("crashed", result.reason)
        if result.passed and not result.has_criteria:
            if result.ended_airborne:
                return Status("interrupted", msg("it was stopped in the air, and had no criteria"))
            return Status("flown", msg("it was flown by hand or from Python, and had no criteria"))
    return Status(result.verdict, result.reason)
