"""The one use of wall time in a flight: noticing that the simulator's clock has stopped."""

from __future__ import annotations

import time

from flightdeck.engine.errors import Cause, FlightAborted
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import Code

LONGEST_GAP = 0.5
"""Seconds between two looks. A longer gap means that we were suspended, which is not its fault."""


class Watchdog:
    """Ends a flight whose clock has stood still for too long."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._silence: float | None = None
        self._looked = time.monotonic()

    def feed(self) -> None:
        """The clock has moved. Until the first time, it does not watch."""
        self._silence = 0.0

    def excuse(self) -> None:
        """The time since the last look was ours. All the rest counts, however much the simulator says in it."""
        self._looked = time.monotonic()

    def look(self) -> None:
        before, self._looked = self._looked, time.monotonic()
        if self._silence is None:
            return
        self._silence += min(self._looked - before, LONGEST_GAP)
        if self._silence > self.seconds:
            reason = msg(
                "the simulator's clock stood still for {seconds:g} s of wall time",
                seconds=self.seconds,
            )
            raise FlightAborted(Cause.BROKEN, Code.SIMULATOR_FROZEN, reason)
