"""Flies two commits against each other, spending flights only where one pair settles nothing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from flightdeck.engine.compare.divergence import first_divergence
from flightdeck.engine.evidence.result import Result
from flightdeck.engine.investigation.cases import Case
from flightdeck.engine.investigation.detection.oracle import (
    Oracle,
    clearness,
    confirmed,
    verdict_of,
    with_notes,
)
from flightdeck.engine.investigation.record import CaseOutcome, CaseVerdict
from flightdeck.engine.investigation.session import InvestigationSession
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import Verdict
from flightdeck.engine.studies.probing import FRESH_RUNS, Stage, fly_pairs
from flightdeck.engine.studies.symptoms import (
    Symptom,
    SymptomKind,
    Triage,
    is_inconclusive,
    is_same_flight,
)

FIRST_SEEDS = 3
CLEAR = 2.0
"""A drift of this many thresholds needs no more than the first seeds."""
BAND_RUNS = 4


def detect(
    session: InvestigationSession, cases: Sequence[Case], old: str, new: str
) -> Iterator[CaseVerdict]:
    """Each case's verdict, as soon as it is known."""
    flown = session.fly_cases([(case, commit, 0) for case in cases for commit in (old, new)])
    for case, good, bad in zip(cases, flown[::2], flown[1::2], strict=True):
        verdict = _unjudged(case, [good], [bad]) or _judged(session, case, old, new, (good, bad))
        yield verdict
        session.say(
            msg(
                "{name}: {outcome}, {reason}",
                name=case.name,
                outcome=verdict.outcome,
                reason=verdict.reason,
            )
        )


def _judged(
    session: InvestigationSession, case: Case, old: str, new: str, first: tuple[Result, Result]
) -> CaseVerdict:
    good, bad = first
    ids, oracle = [good.run_id, bad.run_id], Oracle(session.record.request, case.name)
    # A build that dies at boot has no digest, and does so every time.
    repeatable = good.repeats and (bad.repeats or not bad.digest)
    if is_same_flight(good, bad):
        known = oracle.paired([good], [bad])
        reason = with_notes(msg("the same flight, bit for bit"), known)
        return CaseVerdict(case.name, CaseOutcome.IDENTICAL, reason, known, ids)
    if not session.record.request.exact:
        return (_paired if repeatable else by_statistics)(session, case, old, new)
    if not repeatable:
        why = (
            good.nondeterministic_reason
            or bad.nondeterministic_reason
            or msg("it runs a program on wall time")
        )
        reason = msg("--exact needs flights that repeat: {why}", why=why)
        return CaseVerdict(case.name, CaseOutcome.UNJUDGED, reason, [], ids)
    others = [symptom.detail for symptom in oracle.paired([good], [bad])]
    detail = first_divergence(good, bad) or next(iter(others), msg("the digests differ"))
    symptom = Symptom(
        case.name, SymptomKind.DIGEST, msg("the flight"), Triage.CONSISTENT, 0, detail
    )
    return CaseVerdict(case.name, CaseOutcome.CHANGED, detail, [symptom], ids)


def _unjudged(case: Case, goods: Sequence[Result], bads: Sequence[Result]) -> CaseVerdict | None:
    """The verdict, if any of the runs says nothing of its commit."""
    ids = [run.run_id for run in (*goods, *bads)]
    if all(run.verdict == Verdict.SKIPPED for run in (*goods, *bads)):
        return CaseVerdict(case.name, CaseOutcome.SKIPPED, goods[0].reason, [], ids)
    for run in (*goods, *bads):
        if is_inconclusive(run) or (run in goods and run.verdict == Verdict.ERROR):
            detail = msg("at the bad end: {reason}", reason=run.reason)
            if run in goods:
                detail = msg("at the good end: {reason}", reason=run.reason)
            symptom = Symptom(
                case.name, SymptomKind.FAIL, run.code or "", Triage.INFRASTRUCTURE, detail=detail
            )
            return CaseVerdict(case.name, CaseOutcome.UNJUDGED, detail, [symptom], ids)
    return None


def _paired(session: InvestigationSession, case: Case, old: str, new: str) -> CaseVerdict:
    request = session.record.request
    for count in (min(FIRST_SEEDS, request.seeds), request.seeds):
        goods, bads = fly_pairs(session.flier(case), old, new, range(count))
        if trouble := _unjudged(case, goods, bads):
            return trouble
        symptoms = Oracle(request, case.name).paired(goods, bads)
        if any(map(_is_clear, symptoms)):
            break
    otherwise = msg(
        "another flight, but nothing that is measured moved in {count} paired seeds",
        count=len(goods),
    )
    return verdict_of(case.name, symptoms, otherwise, [*goods, *bads])


def _is_clear(symptom: Symptom) -> bool:
    is_faint = symptom.kind == SymptomKind.DRIFT and clearness(symptom) < CLEAR
    return symptom.triage == Triage.CONSISTENT and not is_faint


def by_statistics(session: InvestigationSession, case: Case, old: str, new: str) -> CaseVerdict:
    def fly(stage: Stage, count: int) -> tuple[list[Result], list[Result]]:
        seeds = stage.seeds(0, count), stage.seeds(1, count)
        return fly_pairs(session.flier(case), old, new, *seeds)

    goods, bads = fly(Stage.BAND, BAND_RUNS)
    if trouble := _unjudged(case, goods, bads):
        return trouble
    runs = [*goods, *bads]
    if not (suspects := Oracle(session.record.request, case.name).outside_bands(goods, bads)):
        return verdict_of(
            case.name, [], msg("within the bands of {count} runs", count=len(goods)), runs
        )
    goods, bads = fly(Stage.CONFIRM, FRESH_RUNS)
    if trouble := _unjudged(case, goods, bads):
        return trouble
    names = ", ".join(suspect.name for suspect in suspects)
    otherwise = msg(
        "{count} fresh runs a side did not confirm {names}", count=len(goods), names=names
    )
    return verdict_of(
        case.name, confirmed(suspects, goods, bads), otherwise, [*runs, *goods, *bads]
    )
