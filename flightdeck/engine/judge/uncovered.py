"""What a scenario asked for and its flight left out, so that the verdict does not cover it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from flightdeck.engine.formatting import some
from flightdeck.engine.judge.fleet import Participant, said_of
from flightdeck.engine.judge.pack import why_unknown
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import StepStatus
from flightdeck.engine.params.report import Origin, ParamEntry, ParamOutcome
from flightdeck.engine.spec.scenario.model import in_procedure

MOST_NAMED = 5


def not_covered(
    participants: Sequence[Participant], entries: Sequence[ParamEntry]
) -> Iterator[str]:
    """`entries` say what became of each parameter."""
    for participant in participants:
        yield from (said_of(participant.name, note) for note in _of_a_vehicle(participant))
    named = (entry for entry in entries if entry.is_users and entry.origin != Origin.DUMP)
    if left_out := [entry.name for entry in named if entry.outcome == ParamOutcome.LEFT_OUT]:
        yield msg(
            "these parameters were left out: {left_out}",
            left_out=some(list(dict.fromkeys(left_out)), MOST_NAMED),
        )


def _of_a_vehicle(participant: Participant) -> Iterator[str]:
    scenario, record = participant.scenario, participant.record
    has_flown_a_mission = any(step.kind == "mission" and step.route for step in record.steps)
    if has_flown_a_mission and record.kind.flies and not scenario.terrain:
        yield msg("the ground was flat, as the scenario has no `terrain`")
    if record.first_start is not None and (why := why_unknown(participant.logs.telemetry, record)):
        yield msg("whether the battery lasted is unknown, as {why}", why=why)
    given_up = {step.id for step in scenario.steps if step.optional}
    failed = [
        step.id
        for step in record.steps
        if step.id in given_up and step.status == StepStatus.ABANDONED and not in_procedure(step.id)
    ]
    if failed:
        yield msg(
            "these optional steps did not complete: {failed}", failed=some(failed, MOST_NAMED)
        )
