"""Judges a flight from its scenario, its record and its logs."""

from __future__ import annotations

from collections.abc import Mapping

from attrs import frozen

from flightdeck.engine.judge.criteria import Finding
from flightdeck.engine.judge.metric import Measurement
from flightdeck.engine.judge.metrics import measure
from flightdeck.engine.judge.placing import judge_placed, place_criteria
from flightdeck.engine.judge.record import FlightRecord
from flightdeck.engine.logs.recording import Span
from flightdeck.engine.logs.run import RunLogs
from flightdeck.engine.spec.model import Procedure, Scenario


@frozen
class Judgement:
    criteria: list[Finding]
    metrics: dict[str, Measurement]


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
    metrics = measure(logs.telemetry, logs.own, record, asked)
    return Judgement(
        [judge_placed(each, record, logs.telemetry, metrics) for each in placed], metrics
    )
