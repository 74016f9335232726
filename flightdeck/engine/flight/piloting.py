"""The version of the rules by which flightdeck flies, which a run stores so that it always replays.

1. The flight ends with its last step, and is cut short only by a crash or a failsafe. A VTOL's `goto`
   is flown as a wing's, the later of two faults has its way, and a seed only delays the start.
2. The present rules.
"""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from flightdeck.engine.debug_log import passing_over
from flightdeck.engine.errors import InputError
from flightdeck.engine.evidence.flight_json import read_flight, vehicle_folders
from flightdeck.engine.judge.record import Ending, FlightRecord
from flightdeck.engine.outcomes import Code, StepStatus

FIRST_PILOTING, PILOTING = 1, 2
ROUND_SECONDS = 0.1
HALF_A_ROUND = ROUND_SECONDS / 2
_BY_THE_JUDGE = (Code.CRASHED, Code.FAILSAFE, Code.STEP_INTERRUPTED, Code.MISSION_INTERRUPTED)


class RecordedStop(NamedTuple):
    """When and why a stored flight was cut short."""

    at: float
    ending: Ending


def recorded_stops(run: Path) -> dict[str, RecordedStop]:
    """By vehicle. Today's judge would stop such a flight at another moment than the one that did."""
    stops = {}
    with passing_over(InputError):  # a run that was interrupted has no record
        for name, folder in vehicle_folders(run).items():
            record = read_flight(folder)
            if record.ending and record.ending.code in _BY_THE_JUDGE:
                stops[name] = RecordedStop(_moment_of_stop(record), record.ending)
    return stops


def _moment_of_stop(record: FlightRecord) -> float:
    """A step fails in the round of the stop. Faults and programs are ended in the round after."""
    failed = [step.end for step in record.steps if step.status == StepStatus.FAILED and step.end]
    ended = [
        fault.removed_at for fault in record.faults if fault.removed_at and not fault.concluded
    ]
    ended += [record.end for program in record.programs if program.ended_at is None]
    return min(failed or [at - ROUND_SECONDS for at in ended] or [record.end])
