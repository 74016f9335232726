"""Flies two commits against each other, spending flights only where one pair settles nothing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from flightdeck.engine.evidence.result import Result
from flightdeck.engine.execution.replay import first_divergence
from flightdeck.engine.flight.startup import SEED_TICKS
from flightdeck.engine.investigation.cases import Case
from flightdeck.engine.investigation.detection.oracle import (
    Oracle,
    clearness,
    failures,
    is_inconclusive,
    verdict_of,
    with_notes,
)
from flightdeck.engine.investigation.record import CaseVerdict, Symptom
from flightdeck.engine.investigation.runner import Runner
from flightdeck.engine.outcomes import Category, Verdict

FIRST_SEEDS = 3
CLEAR = 2.0
"""A drift of this many thresholds needs no more than the first seeds."""
BAND_RUNS = 4
FRESH_RUNS = 6
ROUNDS = ("band", "confirm", "bisect", "verify")


def repeats(round_: str, side: int, count: int) -> list[int]:
    """Seeds that tell apart runs which do not repeat. They delay nothing, and no round shares one."""
    first = (ROUNDS.index(round_) * 2 + side) * 10
    return [(first + each) * SEED_TICKS for each in range(count)]


def detect(runner: Runner, cases: Sequence[Case], old: str, new: str) -> Iterator[CaseVerdict]:
    """Each case's verdict, as soon as it is known."""
    flown = runner.fly([(case, commit, 0) for case in cases for commit in (old, new)])
    for case, good, bad in zip(cases, flown[::2], flown[1::2], strict=True):
        verdict = _unjudged(case, [good], [bad]) or _judged(runner, case, old, new, (good, bad))
        yield verdict
        runner.say(f"{case.name}: {verdict.outcome}, {verdict.reason}")


def _judged(
    runner: Runner, case: Case, old: str, new: str, first: tuple[Result, Result]
) -> CaseVerdict:
    good, bad = first
    ids = [good.run_id, bad.run_id]
    # A build that dies at boot has no digest, and does so every time.
    repeatable = good.repeats and (bad.repeats or not bad.digest)
    if repeatable and good.digest == bad.digest and failures(good) == failures(bad):
        known = Oracle(runner.record.request, case.name).paired([good], [bad])
        reason = with_notes("the same flight, bit for bit", known)
        return CaseVerdict(case.name, "identical", reason, known, ids)
    if not runner.record.request.exact:
        return (_paired if repeatable else by_statistics)(runner, case, old, new)
    if not repeatable:
        why = good.nondeterministic_reason or bad.nondeterministic_reason or "it runs a program"
        return CaseVerdict(
            case.name, "unjudged", f"--exact needs flights that repeat: {why}", [], ids
        )
    detail = first_divergence(good, bad) or "the digests differ"
    symptom = Symptom(case.name, "digest", "the flight", "consistent", 0, detail)
    return CaseVerdict(case.name, "changed", detail, [symptom], ids)


def _unjudged(case: Case, goods: Sequence[Result], bads: Sequence[Result]) -> CaseVerdict | None:
    ids = [each.run_id for each in (*goods, *bads)]
    if all(each.verdict == Verdict.SKIPPED for each in (*goods, *bads)):
        return CaseVerdict(case.name, "skipped", goods[0].reason, [], ids)
    for side, runs in (("good", goods), ("bad", bads)):
        for run in runs:
            if is_inconclusive(run) or (side == "good" and run.verdict == Verdict.ERROR):
                detail = f"at the {side} end: {run.reason}"
                symptom = Symptom(case.name, "fail", run.code or "", "infrastructure", None, detail)
                if case.extra and run.category != Category.INFRASTRUCTURE:
                    return CaseVerdict(case.name, "skipped", detail, [], ids)
                return CaseVerdict(case.name, "unjudged", detail, [symptom], ids)
    return None


def _paired(runner: Runner, case: Case, old: str, new: str) -> CaseVerdict:
    request = runner.record.request
    for count in (min(FIRST_SEEDS, request.seeds), request.seeds):
        goods, bads = runner.pairs(case, old, new, range(count))
        if trouble := _unjudged(case, goods, bads):
            return trouble
        symptoms = Oracle(request, case.name).paired(goods, bads)
        clear = [
            each
            for each in symptoms
            if each.triage == "consistent" and (each.kind == "fail" or clearness(each) >= CLEAR)
        ]
        if clear:
            break
    otherwise = f"another flight, but no metric moved in {len(goods)} paired seeds"
    return verdict_of(case.name, symptoms, otherwise, [*goods, *bads])


def by_statistics(runner: Runner, case: Case, old: str, new: str) -> CaseVerdict:
    oracle = Oracle(runner.record.request, case.name)
    band = [repeats("band", side, BAND_RUNS) for side in (0, 1)]
    goods, bads = runner.pairs(case, old, new, *band)
    if trouble := _unjudged(case, goods, bads):
        return trouble
    runs = [*goods, *bads]
    if not (suspects := oracle.outside_bands(goods, bads)):
        return verdict_of(case.name, [], f"within the bands of {len(goods)} runs", runs)
    goods, bads = runner.pairs(case, old, new, *(repeats("confirm", s, FRESH_RUNS) for s in (0, 1)))
    otherwise = (
        f"{len(goods)} fresh runs a side did not confirm {', '.join(s.name for s in suspects)}"
    )
    return _unjudged(case, goods, bads) or verdict_of(
        case.name, oracle.confirmed(suspects, goods, bads), otherwise, [*runs, *goods, *bads]
    )
