"""Judges a flight from its scenario, and the record and the logs of each vehicle."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from attrs import evolve, frozen

from flightdeck.engine.judge.account.entry import AccountEntry
from flightdeck.engine.judge.account.facts import Facts
from flightdeck.engine.judge.account.ledger import draw_up_account
from flightdeck.engine.judge.aggregates import measure_own
from flightdeck.engine.judge.checks import CHECKS, Check, checks_of
from flightdeck.engine.judge.collisions import check_collisions
from flightdeck.engine.judge.criteria import Finding
from flightdeck.engine.judge.fleet import Participant, check_of, finding_of, joined, said_of
from flightdeck.engine.judge.metric import Measurement
from flightdeck.engine.judge.metrics import measure
from flightdeck.engine.judge.record import FlightRecord, Line
from flightdeck.engine.judge.sampling import Evidence
from flightdeck.engine.judge.story import tell
from flightdeck.engine.judge.terrain import terrain_doubts
from flightdeck.engine.judge.uncovered import not_covered
from flightdeck.engine.judge.verdict import decide
from flightdeck.engine.judge.windows import PlacedCriterion, judge_placed, place_criteria
from flightdeck.engine.logs.recording import Span
from flightdeck.engine.params.report import ParamEntry, set_by_user
from flightdeck.engine.spec.scenario.model import Procedure, Scenario, owned

Procedures = Mapping[str, Procedure]


@frozen
class Judgement:
    """All that was found of one flight, from which its verdict follows."""

    criteria: list[Finding]
    metrics: dict[str, Measurement]
    account: list[AccountEntry]
    checks: list[Check]
    record: FlightRecord
    """Of all the vehicles."""
    participants: Sequence[Participant]

    @property
    def off_the_map(self) -> Line | None:
        """The first moment at which the ground beneath a vehicle was unknown or false."""
        doubts = (
            Line(doubt.at, said_of(participant.name, doubt.text))
            for participant in self.participants
            for doubt in terrain_doubts(participant.logs.telemetry)
        )
        return min(doubts, key=lambda doubt: doubt.at, default=None)

    def conclusion(self, lacking: Sequence[str], entries: Sequence[ParamEntry]) -> dict[str, Any]:
        """The fields of a result that judging decides. `entries` say what became of each parameter."""
        record, params = self.record, set_by_user(entries)
        uncovered = [*record.uncovered, *not_covered(self.participants, entries)]
        verdict = decide(
            record, self.criteria, lacking, self.checks, self.account, uncovered, self.off_the_map
        )
        story = tell(
            verdict, record, self.participants, self.criteria, self.checks, self.account, params
        )
        unchecked = (each.name for each in record.preconditions if each.held is None)
        allowed = (name for each in self.participants for name in each.scenario.allow)
        return {
            **verdict._replace(reason=story.reason)._asdict(),
            "story": story.moments,
            "account": self.account,
            "uncovered": uncovered,
            "checks": self.checks,
            "criteria": self.criteria,
            "metrics": self.metrics,
            "steps": record.steps,
            "faults": record.faults,
            "preconditions": record.preconditions,
            "waived": [*dict.fromkeys([*unchecked, *allowed])],
        }


def judge_flight(
    scenario: Scenario,
    procedures: Procedures,
    participants: Sequence[Participant],
    *,
    measuring: bool = True,
) -> Judgement:
    criteria, metrics = judge_criteria(scenario, procedures, participants, measuring=measuring)
    checks, account = check_collisions(participants), []
    for name, own, record, logs in participants:
        entries = draw_up_account(Facts(own, procedures, record, logs))
        account += [evolve(entry, vehicle=name) for entry in entries]
        if len(logs.telemetry.series("mode")):
            checks += [check_of(name, check) for check in checks_of(entries, own.allow)]
    account.sort(key=lambda entry: entry.at)
    checks.sort(key=lambda check: list(CHECKS).index(check.id))
    record = joined({participant.name: participant.record for participant in participants})
    return Judgement(criteria, metrics, account, checks, record, participants)


def judge_criteria(
    scenario: Scenario,
    procedures: Procedures,
    participants: Sequence[Participant],
    *,
    measuring: bool = True,
) -> tuple[list[Finding], dict[str, Measurement]]:
    """Those of each vehicle, and then those that are about them all."""
    fleet = {participant.name: participant.logs for participant in participants if participant.name}
    armings = [
        (spans[0].start if (spans := participant.logs.telemetry.spans_of("armed")) else None)
        for participant in participants
    ]
    criteria: list[Finding] = []
    metrics: dict[str, Measurement] = {}
    for (name, own, record, logs), armed_at in zip(participants, armings, strict=True):
        placed = place_criteria(own, procedures, record, armed_at)
        evidence = Evidence(logs.telemetry, logs.own, record, fleet, logs.topics)
        measured = _measured(own, placed, evidence) if measuring else {}
        criteria += [
            finding_of(name, judge_placed(criterion, evidence, measured), [*fleet])
            for criterion in placed
        ]
        metrics |= {owned(name, key): measurement for key, measurement in measured.items()}
    if fleet:
        record = joined({participant.name: participant.record for participant in participants})
        evidence = Evidence(participants[0].logs.telemetry, None, record, fleet)
        shared = measure_own(scenario.shared, evidence, ()) if measuring else {}
        placed = place_shared(scenario, record, armings)
        criteria += [judge_placed(criterion, evidence, shared) for criterion in placed]
        metrics = shared | metrics
    return criteria, metrics


def place_shared(
    scenario: Scenario, record: FlightRecord, armings: Sequence[float | None]
) -> list[PlacedCriterion]:
    """The criteria at the top of a scenario with `vehicles`. They count from the first arming."""
    armed_at = min((arming for arming in armings if arming is not None), default=None)
    return place_criteria(scenario.shared, {}, evolve(record, calls=[]), armed_at)


def _measured(
    scenario: Scenario, placed: Sequence[PlacedCriterion], evidence: Evidence
) -> dict[str, Measurement]:
    asked = [
        (criterion.step, name, Span(criterion.start, criterion.natural_end))
        for criterion in placed
        if criterion.step and criterion.start is not None and criterion.natural_end is not None
        for name in criterion.criterion.condition.metrics
    ]
    metrics = measure_own(scenario, evidence, asked)
    return metrics | measure(evidence.telemetry, evidence.log, evidence.record, asked)
