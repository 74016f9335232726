"""Whether one commit shows a symptom, and whether a culprit brought it."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import median

from flightdeck.engine.evidence.result import Result
from flightdeck.engine.execution.replay import first_divergence
from flightdeck.engine.investigation.detection.detect import FRESH_RUNS, repeats
from flightdeck.engine.investigation.detection.oracle import (
    ALPHA,
    failures,
    is_inconclusive,
    shows,
    significance,
    value_of,
    values_of,
)
from flightdeck.engine.investigation.record import Blame, Symptom
from flightdeck.engine.investigation.runner import Runner
from flightdeck.engine.outcomes import CheckOutcome, StepStatus

PROBE_RUNS = 3


class Prober:
    """Flies a commit until it is known to be on the good or the bad side of a symptom."""

    def __init__(self, runner: Runner, symptom: Symptom) -> None:
        self.runner, self.symptom, self.case = runner, symptom, runner.case(symptom.case)
        count = FRESH_RUNS if symptom.triage == "intermittent" else PROBE_RUNS
        self.seeds = repeats("bisect", 0, count) if symptom.seed is None else [symptom.seed]

    def runs(self, commit: str) -> list[Result]:
        return self.runner.series(self.case, commit, self.seeds)

    def level(self, commit: str) -> float | None:
        symptom, record = self.symptom, self.runner.record
        ends = {record.good.id: symptom.good, record.bad.id: symptom.bad}
        known = ends.get(commit) if symptom.seed is None else None
        return median(known) if known else self.measured(commit)

    def measured(self, commit: str) -> float | None:
        values = values_of(self.runs(commit), self.symptom.name)
        return median(values) if values else None

    def side(self, commit: str, good: str, bad: str | None = None) -> tuple[str, str]:
        """`good`, `bad`, `unbuildable` or `unclear`, and why.

        It is measured from `good`, as a merged branch lacks what the fork has changed.
        """
        symptom = self.symptom
        if (build := self.runner.build(self.case.target, commit)).path is None:
            return "unbuildable", build.problem
        if not (runs := [each for each in self.runs(commit) if not is_inconclusive(each)]):
            return "unclear", self.runs(commit)[0].reason
        for side, other in (("good", good), ("bad", bad)) if symptom.seed is not None else ():
            if other and other != commit and _same(runs[0], self.runs(other)[0]):
                return side, f"the same digest as {other[:10]}"
        if symptom.kind == "digest":
            return (
                ("good", "the start of the branch") if commit == good else ("bad", "another digest")
            )
        return (
            self._by_failure(runs) if symptom.kind == "fail" else self._by_level(commit, good, runs)
        )

    def _by_level(self, commit: str, good: str, runs: Sequence[Result]) -> tuple[str, str]:
        symptom, start, here = self.symptom, self.level(good), self.level(commit)
        if start is None or here is None:
            return "unclear", f"{symptom.name} was not measured: {runs[0].reason}"
        side = "bad" if (here - start) / symptom.shift > 0.5 else "good"
        return side, f"{symptom.name} is {here:.4g} {symptom.unit}".strip()

    def _by_failure(self, runs: Sequence[Result]) -> tuple[str, str]:
        name = self.symptom.name
        if any(shows(each, name) for each in runs):
            return "bad", f"{name} fails"
        held = [
            c
            for each in runs
            for c in each.criteria
            if c.id == name and c.outcome == CheckOutcome.PASSED
        ]
        done = [
            s for each in runs for s in each.steps if s.id == name and s.status == StepStatus.DONE
        ]
        if held or done or any(each.passed for each in runs):
            return "good", f"{name} does not fail"
        return "unclear", f"it fails before {name} is tried: {runs[0].reason}"

    def verify(self, parent: str, culprit: str) -> Blame:
        symptom, runner = self.symptom, self.runner
        if symptom.seed is None:
            fresh = (repeats("verify", side, FRESH_RUNS) for side in (0, 1))
            goods, bads = runner.pairs(self.case, parent, culprit, *fresh)
            p = significance(symptom, goods, bads)
            verified, why = p <= ALPHA, f"p = {p:.2g} on {len(goods)} fresh runs a side"
        else:
            further = symptom.triage == "consistent" and symptom.kind != "digest"
            seeds = [symptom.seed, symptom.seed + 1] if further else [symptom.seed]
            goods, bads = runner.pairs(self.case, parent, culprit, seeds)
            verified = all(map(self._brought, goods, bads))
            why = f"{'shown' if verified else 'not shown'} on seed {' and '.join(map(str, seeds))}"
            if symptom.kind == "digest":
                why = first_divergence(goods[0], bads[0]) or why
        before, after = (values_of(side, symptom.name) for side in (goods, bads))
        old, new = (median(before), median(after)) if before and after else (None, None)
        return Blame(symptom, verified, why, old, new, [goods[0].run_id, bads[0].run_id])

    def _brought(self, before: Result, after: Result) -> bool:
        symptom = self.symptom
        if is_inconclusive(before) or is_inconclusive(after) or symptom.kind == "digest":
            return before.repeats and after.repeats and not _same(before, after)
        if symptom.kind == "fail":
            return shows(after, symptom.name) and not shows(before, symptom.name)
        old, new = value_of(before, symptom.name), value_of(after, symptom.name)
        if old is None or new is None:
            return False
        return (new - old) * symptom.shift > 0 and abs(new - old) > symptom.threshold


def _same(a: Result, b: Result) -> bool:
    return a.repeats and a.digest == b.digest and failures(a) == failures(b)
