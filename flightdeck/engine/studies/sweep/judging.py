"""Judges a branch as its scenario would be, and keeps only a few lines of it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np
from attrs import evolve

from flightdeck.engine.fences import DISTANCE
from flightdeck.engine.flight.aircraft import Aircraft
from flightdeck.engine.judge.account.entry import FAILSAFE
from flightdeck.engine.judge.account.ground import ALOFT
from flightdeck.engine.judge.checks import CHECKS
from flightdeck.engine.judge.criteria import Finding
from flightdeck.engine.judge.fleet import Participant
from flightdeck.engine.judge.judgement import Judgement, judge_flight
from flightdeck.engine.judge.verdict import decide
from flightdeck.engine.logs.recording import Recording, Span
from flightdeck.engine.logs.run import RunLogs
from flightdeck.engine.outcomes import CheckOutcome, Code, Verdict
from flightdeck.engine.spec.scenario.model import Scenario
from flightdeck.engine.studies.sweep.record import FENCE, FlownBranch, Margin, Twig

TRACK_POINTS = 40
MOST_MODES = 8


def judge_branch(aircraft: Aircraft, scenario: Scenario, twig: Twig, logs: RunLogs) -> FlownBranch:
    record, telemetry, at = aircraft.record, logs.telemetry, twig.strikes[-1].at
    participant = Participant("", scenario, record, logs)
    procedures = aircraft.plan.library.procedures
    judgement = judge_flight(scenario, procedures, [participant], measuring=False)
    decision = decide(
        record,
        judgement.criteria,
        [],
        judgement.checks,
        judgement.account,
        off_the_map=judgement.off_the_map,
    )
    cause, detail, failed_at = _cause_of(judgement, decision.code or "")
    branching = aircraft.branching
    assert branching
    changes, since = branching.responses, twig.strikes[0].at
    had_failsafe = any(entry.check == FAILSAFE and entry.at >= since for entry in judgement.account)
    margins = margins_of(judgement.criteria, telemetry, since)
    return FlownBranch(
        strikes=twig.strikes,
        may_end_calm=twig.may_end_calm,
        verdict=decision.verdict,
        reason="" if decision.verdict == Verdict.PASS else decision.reason,
        cause=cause,
        detail=detail,
        digest=telemetry.digest(),
        ended_calm=branching.ended_calm,
        was_disturbed=branching.was_disturbed,
        had_failsafe=had_failsafe,
        was_aloft=not record.kind.flies or bool(telemetry.height_over_ground().at(at) > ALOFT),
        failed_at=failed_at,
        end=round(record.end, 1),
        margins=tuple(evolve(margin, text="", requirements=()) for margin in margins),
        response=tuple(change.text for change in changes[:MOST_MODES]),
        responded_at=round(changes[0].at, 1) if changes else None,
        track=track_of(telemetry, Span(at, record.end), TRACK_POINTS),
    )


def _cause_of(judgement: Judgement, code: str) -> tuple[str, str, float | None]:
    """The check or the criterion behind a verdict's code, what it found, and when it first did."""
    for check in judgement.checks:
        if check.outcome == CheckOutcome.FAILED and CHECKS[check.id].code == code:
            entries = (e for e in judgement.account if e.check == check.id and not e.cause)
            return check.id, next((entry.detail or entry.what for entry in entries), ""), check.at
    for finding in judgement.criteria:
        if finding.outcome == CheckOutcome.FAILED and code == Code.CRITERION_FAILED:
            return finding.id, finding.text, finding.first_at
    return code, "", None


def margins_of(criteria: Sequence[Finding], telemetry: Recording, since: float) -> Iterator[Margin]:
    distances = telemetry.series(DISTANCE).between(since, math.inf).known()
    if len(distances):
        least = round(float(distances.v.min()), 2)
        yield Margin(FENCE, least, "m", held=least >= 0)
    for finding in criteria:
        is_limit = finding.text.startswith(("always", "never")) and not finding.step
        if is_limit and finding.judged:
            held = finding.outcome == CheckOutcome.PASSED
            value = (1.0 if held else -1.0) if finding.margin is None else round(finding.margin, 3)
            yield Margin(finding.id, value, finding.unit, held, finding.text, finding.requirements)


def track_of(telemetry: Recording, span: Span, points: int) -> tuple[tuple[int, int], ...]:
    times = np.linspace(span.start, max(span), points)
    places = np.column_stack(
        [telemetry.series(f"true.{axis}").at(times) for axis in ("north", "east")]
    )
    whole = np.round(places[np.isfinite(places).all(axis=1)]).astype(int)
    moves = np.diff(whole, axis=0, prepend=whole[:1] + 1).any(axis=1)
    return tuple(map(tuple, whole[moves].tolist()))
