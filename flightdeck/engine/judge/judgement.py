"""Judges a flight from its scenario, its record and its logs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from attrs import frozen

from flightdeck.engine.judge.aggregates import measure_own
from flightdeck.engine.judge.checks import Check, run_checks
from flightdeck.engine.judge.criteria import Finding
from flightdeck.engine.judge.metric import Measurement
from flightdeck.engine.judge.metrics import measure
from flightdeck.engine.judge.record import FlightRecord
from flightdeck.engine.judge.sampling import Evidence
from flightdeck.engine.judge.story import tell
from flightdeck.engine.judge.verdict import decide
from flightdeck.engine.judge.windows import judge_placed, place_criteria
from flightdeck.engine.logs.recording import Span
from flightdeck.engine.logs.run import RunLogs
from flightdeck.engine.spec.scenario.model import Procedure, Scenario


@frozen
class Judgement:
    """All that was found of one flight, from which its verdict follows."""

    criteria: list[Finding]
    metrics: dict[str, Measurement]
    checks: list[Check]
    record: FlightRecord
    logs: RunLogs

    def conclusion(self, lacking: Sequence[str], params: Sequence[str]) -> dict[str, Any]:
        """The fields of a result that judging decides. `params` are those that the user set."""
        verdict = decide(self.record, self.criteria, lacking, self.checks)
        story = tell(verdict, self.record, self.logs, self.criteria, self.checks, params)
        return {
            **verdict._replace(reason=story.reason)._asdict(),
            "story": story.moments,
            "checks": self.checks,
            "criteria": self.criteria,
            "metrics": self.metrics,
        }


def judge_flight(
    scenario: Scenario, procedures: Mapping[str, Procedure], record: FlightRecord, logs: RunLogs
) -> Judgement:
    armed = logs.telemetry.spans_of("armed")
    placed = place_criteria(scenario, procedures, record, armed[0].start if armed else None)
    asked = [
        (each.step, name, Span(each.start, each.natural_end))
        for each in placed
        if each.step and each.start is not None and each.natural_end is not None
        for name in each.criterion.condition.metrics
    ]
    evidence = Evidence(logs.telemetry, logs.own, record)
    metrics = measure_own(scenario, evidence, asked)
    metrics |= measure(logs.telemetry, logs.own, record, asked)
    criteria = [judge_placed(each, evidence, metrics) for each in placed]
    return Judgement(criteria, metrics, run_checks(scenario, record, logs), record, logs)
