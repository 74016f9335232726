"""A sweep as a baseline: what each fault brought at each moment, and whether it still does."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from attrs import evolve, frozen

from flightdeck.engine.evidence.result import read_result
from flightdeck.engine.execution.batch import Batch
from flightdeck.engine.flight.run_plan import RunPlan
from flightdeck.engine.formatting import counted, some
from flightdeck.engine.judge.account.entry import FAILSAFE
from flightdeck.engine.messages import msg, own_word
from flightdeck.engine.outcomes import Verdict
from flightdeck.engine.serialization import read_record, write_record
from flightdeck.engine.studies.comparison.baselines import baseline_path
from flightdeck.engine.studies.comparison.gate import Gated, GateOutcome
from flightdeck.engine.studies.report import write_report
from flightdeck.engine.studies.sweep.findings import by_fault
from flightdeck.engine.studies.sweep.record import FlownBranch
from flightdeck.engine.studies.sweep.report import sweep_report
from flightdeck.engine.studies.sweep.sweep import Ask, Sweeper

SCHEMA = 1
EVERY = 15.0
SAME_MOMENT = 1.0
"""Seconds by which another build may shift the flight."""
FURTHER = 5.0
"""Metres by which a branch that left its fence may go further, beside a fifth more."""


@frozen
class Stretch:
    """Neighbouring branches of one fault that ended alike."""

    start: float
    end: float
    verdict: Verdict
    response: str
    """The mode to which it first changed, or `failsafe` for one that kept the mode."""
    outside: float


@frozen
class SweepBaseline:
    """The accepted outcome of a sweep, failures included."""

    schema: int
    every: float
    faults: dict[str, list[Stretch]]


def swept_path(folder: Path, plan: RunPlan) -> Path:
    return baseline_path(folder / "sweeps", plan)


def _stretch_of(branch: FlownBranch) -> Stretch:
    response = next(iter(branch.response), FAILSAFE if branch.had_failsafe else "")
    return Stretch(branch.at, branch.at, branch.verdict, response, max(0.0, branch.outside))


def _stretches(row: Sequence[FlownBranch]) -> list[Stretch]:
    found: list[Stretch] = []
    for own in map(_stretch_of, row):
        if found and (found[-1].verdict, found[-1].response) == (own.verdict, own.response):
            found[-1] = evolve(found[-1], end=own.end, outside=max(found[-1].outside, own.outside))
        else:
            found.append(own)
    return found


def _worsened(accepted: Sequence[Stretch], row: Sequence[FlownBranch]) -> Iterator[str]:
    for branch in row:
        now = _stretch_of(branch)
        gaps = [max(old.start - branch.at, branch.at - old.end, 0) for old in accepted]
        near = [
            old for old, gap in zip(accepted, gaps, strict=True) if gap <= min(gaps) + SAME_MOMENT
        ]
        if now.verdict == Verdict.PASS and any(old.verdict != Verdict.PASS for old in near):
            continue
        alike = [old for old in near if old.verdict == now.verdict]
        if not alike:
            how = msg(
                "is now {verdict}: {reason}", verdict=own_word(now.verdict), reason=branch.reason
            )
        elif now.verdict == Verdict.PASS and all(old.response != now.response for old in alike):
            nothing = msg("no response")
            how = msg(
                "now brings {now}, and brought {before}",
                now=now.response or nothing,
                before=alike[0].response or nothing,
            )
        elif now.outside > 1.2 * max(old.outside for old in alike) + FURTHER:
            how = msg("now goes {metres:.0f} m outside the fence", metres=now.outside)
        else:
            continue
        yield msg("{fault} at {at:.1f} s {how}", fault=branch.fault, at=branch.at, how=how)


def gate_sweep(
    plan: RunPlan, folder: Path, batch: Batch, *, updates: bool, ask: Ask | None = None
) -> Gated:
    """Without an `ask`, the faults and the interval are those of the baseline."""
    path, runs_dir = swept_path(folder, plan), plan.settings.runs_dir
    baseline = None if ask else read_record(path, SweepBaseline, SCHEMA)
    if baseline:
        ask = Ask(list(baseline.faults), baseline.every)
    assert ask
    sweep = Sweeper(plan, ask._replace(for_the_gate=True), batch).sweep()
    report = write_report(sweep_report(sweep, runs_dir).document, sweep, runs_dir)
    trunk = read_result(runs_dir / sweep.run)
    runs, branches = [evolve(trunk, scenario=f"{trunk.scenario} (sweep)")], sweep.branches(runs_dir)
    rows, verdicts = by_fault(branches), counted([branch.verdict for branch in branches])
    broken = [branch.reason for branch in branches if branch.verdict == Verdict.ERROR]
    if sweep.obstacle or broken:
        return Gated(
            GateOutcome.ERROR if broken else GateOutcome.INVALID, sweep.obstacle or broken[0], runs
        )
    if updates:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_record(
            path,
            SweepBaseline(SCHEMA, ask.every, {name: _stretches(row) for name, row in rows.items()}),
        )
        return Gated(
            GateOutcome.UPDATED,
            msg("wrote {path}, accepting {verdicts}", path=path, verdicts=verdicts),
            runs,
        )
    assert baseline
    firsts = (next(_worsened(baseline.faults[fault], row), "") for fault, row in rows.items())
    if worse := list(filter(None, firsts)):
        return Gated(
            GateOutcome.REGRESSION,
            msg("{worse}. See {report}", worse=some(worse, 3), report=report),
            runs,
        )
    return Gated(
        GateOutcome.UNCHANGED,
        msg("each fault brings what it did: {verdicts}", verdicts=verdicts),
        runs,
    )
