"""What a campaign or an experiment shows, computed from its runs."""

from __future__ import annotations

from collections import Counter
from functools import cached_property
from pathlib import Path
from typing import Any

from attrs import asdict, evolve

from flightdeck.engine.compare.comparison import Comparison, compare
from flightdeck.engine.compare.policies import AgainstBaseline, Tolerances
from flightdeck.engine.compare.sides import side_of
from flightdeck.engine.evidence.index import read_index
from flightdeck.engine.formatting import THE_TRAINER, counted
from flightdeck.engine.judge.verdict import EXIT_CODES, overall
from flightdeck.engine.messages import join, msg
from flightdeck.engine.outcomes import CheckOutcome, Tier, Verdict
from flightdeck.engine.studies.campaigns.campaign import SCHEMA, Campaign, GroupCriterion
from flightdeck.engine.studies.campaigns.summary import Summary

STANDING_LIMITS = {
    "simulation_assumptions": msg("Sensors, actuators and air are the simulator's models of them."),
    "model_limitations": msg(
        "The airframe is a model: a generic one, unless an aircraft file describes yours."
    ),
    "unverified_effects": msg("No result was checked against a real flight."),
    "out_of_scope": msg(
        "Means of a few seeds are no probabilities, and say nothing outside the ranges flown."
    ),
}


class Conclusions:
    """A study's summaries, differences and verdict."""

    def __init__(self, study: Campaign, runs_dir: Path) -> None:
        entries = read_index(runs_dir)
        self.study, self.runs_dir = study, runs_dir
        self.arms = {arm: Summary(trials, runs_dir, entries) for arm, trials in study.arms.items()}

        self.damaged = [
            entry.run_id
            for entry in entries
            if entry.verdict == "damaged" and entry.scenario == study.scenario
        ]
        self.complete = not any(summary.missing for summary in self.arms.values())
        expected = study.question.expect if study.question else ()
        self.criteria = [self._judge(criterion) for criterion in expected]

    @cached_property
    def differences(self) -> dict[str, Comparison]:
        """Of each arm of an experiment against the baseline, in the metrics that it asks about."""
        if not (question := self.study.question):
            return {}
        policy = AgainstBaseline(Tolerances(question.tolerances), other_firmware=False)
        sides = {arm: side_of(summary.results) for arm, summary in self.arms.items()}
        baseline, comparisons = sides.pop(question.baseline), {}
        for arm, side in sides.items():
            comparison = compare(baseline, side, policy)
            asked = [metric for metric in comparison.metrics if metric.key.name in question.metrics]
            comparisons[arm] = evolve(comparison, metrics=asked) if question.metrics else comparison
        return comparisons

    def _judge(
        self, criterion: GroupCriterion
    ) -> tuple[GroupCriterion, float | None, CheckOutcome]:
        assert self.study.question
        arm, base = self.arms[criterion.arm], self.arms[self.study.question.baseline]
        value = arm.pass_rate if criterion.of == "pass_rate" else None
        if spread := arm.metrics.get(criterion.of):
            against = base.metrics.get(criterion.of)
            stats = {"mean": spread.mean, "min": min(spread.values), "max": max(spread.values)}
            value = stats.get(criterion.stat, spread.mean - against.mean if against else None)
        if value is None or not self.complete:
            return criterion, value, CheckOutcome.NOT_JUDGED
        too_low = criterion.above is not None and value < criterion.above
        too_high = criterion.below is not None and value > criterion.below
        return criterion, value, CheckOutcome.FAILED if too_low or too_high else CheckOutcome.PASSED

    @property
    def verdict(self) -> str:
        """An experiment with group criteria is judged by them, as an arm may be meant to fail its own.

        No arm may fail a standing check, such as by crashing, unless the scenario allows that.
        """
        arms = [summary.verdict for summary in self.arms.values()]
        if not self.criteria or set(arms) == {Verdict.SKIPPED}:
            return overall(arms)
        verdicts = {
            CheckOutcome.PASSED: Verdict.PASS,
            CheckOutcome.FAILED: Verdict.FAIL,
            CheckOutcome.NOT_JUDGED: Verdict.INVALID,
        }
        flown = {verdict for arm in self.arms.values() for verdict in arm.counts}
        judged = {verdicts[outcome] for _, _, outcome in self.criteria}
        if self.failed_checks:
            return Verdict.FAIL
        return overall(judged | (flown & {Verdict.ERROR, Verdict.INVALID}))

    @property
    def failed_checks(self) -> Counter[tuple[str, str]]:
        """How many runs of each arm failed each standing check."""
        return Counter(
            (arm, check.id)
            for arm, summary in self.arms.items()
            for run in summary.results
            for check in run.checks
            if check.outcome == CheckOutcome.FAILED
        )

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]

    @property
    def limits(self) -> dict[str, list[str]]:
        own = self.study.question.limits if self.study.question else {}
        return {kind: [*own.get(kind, ()), standing] for kind, standing in STANDING_LIMITS.items()}

    @property
    def answer(self) -> str:
        def told(arm: str, summary: Summary) -> str:
            counts = counted(run.verdict for run in summary.results) or msg("none flown")
            return msg(
                "{arm}{counts} of {count}",
                arm=arm and f"{arm}: ",
                counts=counts,
                count=len(summary.trials),
            )

        study = self.study
        where = THE_TRAINER if study.tier == Tier.TRAINER else f"{study.firmware} ({study.model})"
        arms = join("; ", (told(*pair) for pair in self.arms.items()))
        answer = msg(
            "{scenario} on {where}: {arms}.", scenario=study.scenario, where=where, arms=arms
        )
        if not study.question:
            return answer
        for (arm, check), count in self.failed_checks.items():
            answer += msg(
                " In the arm {arm}, the standing check {check} failed in {count} run(s).",
                arm=arm,
                check=check,
                count=count,
            )
        return answer

    def to_dict(self) -> dict[str, Any]:
        study = self.study
        head = {
            "schema": SCHEMA,
            "id": study.id,
            "scenario": study.scenario,
            "firmware": study.firmware,
            "model": study.model,
            "tier": study.tier,
            "answer": self.answer,
            "verdict": self.verdict,
        }
        tail = {"ranges": study.ranges, "damaged": self.damaged, "limits": self.limits}
        if not study.question:
            return {**head, **self.arms[""].to_dict(), **tail}
        return {
            **head,
            **tail,
            "question": study.question.text,
            "arms": {arm: summary.to_dict() for arm, summary in self.arms.items()},
            "baseline": study.question.baseline,
            "differences": {
                arm: [metric.to_dict() for metric in comparison.metrics]
                for arm, comparison in self.differences.items()
            },
            "behaviour": {
                arm: [change.to_dict() for change in comparison.behaviour]
                for arm, comparison in self.differences.items()
            },
            "criteria": [
                asdict(criterion) | {"value": value, "outcome": outcome}
                for criterion, value, outcome in self.criteria
            ],
        }
