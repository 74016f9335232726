"""Names what ended a flight early: a full disk, a fault of ours, or the stage that it stuck in."""

from __future__ import annotations

import errno
from collections.abc import Collection

from flightdeck.engine.errors import Cause, FlightAborted
from flightdeck.engine.flight.startup import STAGES
from flightdeck.engine.flight.watchdog import FROZEN
from flightdeck.engine.judge.fleet import ANOTHER_ENDED
from flightdeck.engine.judge.record import Ending
from flightdeck.engine.judge.verdict import CANCELLED
from flightdeck.engine.plugin_loader import blame
from flightdeck.engine.simulators.base import Simulator

DISK_FULL, INTERNAL_ERROR = "disk_full", "internal_error"
FULL_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def unwritable(error: OSError) -> FlightAborted:
    reason = f"the run cannot be written: {error.strerror}. Free some space, or use --runs-dir"
    return FlightAborted(Cause.BROKEN, DISK_FULL, reason)


def broken(error: Exception) -> FlightAborted:
    if isinstance(error, OSError) and error.errno in FULL_DISK_ERRORS:
        return unwritable(error)
    reason = f"{blame(error)}: {error!r}; console.log has the trace"
    return FlightAborted(Cause.BROKEN, INTERNAL_ERROR, reason)


def ending_of(stop: FlightAborted, reached: Collection[str], simulator: Simulator) -> Ending:
    """What goes wrong during the start is put down to its stage, and not to the flying."""
    stage = next((each for each in STAGES if each not in reached), None)
    launched = simulator.command or stop.code == "process_failed"
    unrelated = stop.cause == Cause.UNMET or stop.code in (
        CANCELLED,
        DISK_FULL,
        INTERNAL_ERROR,
        ANOTHER_ENDED,
    )
    if not stage or not launched or unrelated:
        return Ending(stop.cause, stop.code, stop.reason)
    if stage == "process" and simulator.world and stop.code == FROZEN:
        reason = "Gazebo serves its world, but the autopilot gets no physics from it"
        return Ending(Cause.SETUP, "sitl_not_connected", reason)
    reason = f"stage {stage}: {stop.reason}"
    if stop.cause in (Cause.CRASH, Cause.STEP) or (stop.cause, stage) == (Cause.BROKEN, "process"):
        return Ending(Cause.SETUP, f"{stage.replace('-', '')}_failed", reason)
    return Ending(stop.cause, stop.code, reason)
