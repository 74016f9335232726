"""The findings of a campaign or an experiment, as data and as a document."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from attrs import asdict

from flightdeck.engine.evidence.index import Entry, read_index
from flightdeck.engine.evidence.result import TRAINER_NOTE
from flightdeck.engine.files import write_atomically
from flightdeck.engine.judge.verdict import EXIT_CODES, overall
from flightdeck.engine.reports.document import (
    Block,
    Bullets,
    Command,
    Document,
    Heading,
    Table,
    Text,
    markdown,
)
from flightdeck.engine.studies.changes import Change, Tolerances, changes_between, changes_table
from flightdeck.engine.studies.study import FOLDER, SCHEMA, GroupCriterion, Study
from flightdeck.engine.studies.summary import Spread, Summary

STANDING_LIMITS = {
    "simulation_assumptions": "Sensors, actuators and air are the simulator's models of them.",
    "model_limitations": "The airframe is a generic one, and was not fitted to any real aircraft.",
    "unverified_effects": "No result was checked against a real flight.",
    "out_of_scope": "Means of a few seeds are no probabilities, and say nothing outside the ranges flown.",
}


class Conclusions:
    def __init__(
        self, study: Study, runs_dir: Path, entries: Sequence[Entry] | None = None
    ) -> None:
        entries = read_index(runs_dir) if entries is None else entries
        self.study, self.runs_dir = study, runs_dir
        self.arms = {arm: Summary(trials, runs_dir, entries) for arm, trials in study.arms.items()}
        lacks = any(each.missing for each in self.arms.values())
        self.damaged = [
            each.run_id
            for each in entries
            if each.verdict == "damaged" and each.scenario == study.scenario
        ]
        self.complete = not lacks
        self.differences: dict[str, list[Change]] = {}
        self.criteria: list[tuple[GroupCriterion, float | None, str]] = []
        if question := study.question:
            base, tolerances = self.arms[question.baseline], Tolerances(question.tolerances)
            for arm in [each for each in self.arms if each != question.baseline]:
                changes = changes_between(base.metrics, self.arms[arm].metrics, tolerances)
                self.differences[arm] = [
                    each
                    for each in changes
                    if each.name in question.metrics or not question.metrics
                ]
            self.criteria = [self._judge(each, base) for each in question.expect]

    def _judge(
        self, criterion: GroupCriterion, base: Summary
    ) -> tuple[GroupCriterion, float | None, str]:
        arm = self.arms[criterion.arm]
        value = arm.clean_pass_rate if criterion.of == "pass_rate" else None
        if spread := arm.metrics.get(criterion.of):
            against = base.metrics.get(criterion.of)
            stats = {"mean": spread.mean, "min": min(spread.values), "max": max(spread.values)}
            value = stats.get(criterion.stat, spread.mean - against.mean if against else None)
        if value is None or not self.complete:
            return criterion, value, "not_judged"
        held = (criterion.above is None or value >= criterion.above) and (
            criterion.below is None or value <= criterion.below
        )
        return criterion, value, "passed" if held else "failed"

    @property
    def verdict(self) -> str:
        """An experiment with group criteria is judged by them, as an arm may be meant to fail."""
        arms = [each.verdict for each in self.arms.values()]
        if not self.criteria:
            return overall(arms)
        outcomes = {"passed": "pass", "failed": "fail", "not_judged": "invalid"}
        broken = [
            each
            for arm in self.arms.values()
            for each in arm.counts
            if each in ("error", "invalid")
        ]
        return (
            "skipped"
            if set(arms) == {"skipped"}
            else overall([*(outcomes[o] for _, _, o in self.criteria), *broken])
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
        def told(arm: str, each: Summary) -> str:
            counts = (
                ", ".join(f"{count} {verdict}" for verdict, count in each.counts.items())
                or "none flown"
            )
            return f"{arm and f'{arm}: '}{counts} of {len(each.trials)}"

        study = self.study
        where = (
            "the trainer, which proves nothing about firmware"
            if study.tier == "trainer"
            else f"{study.firmware} ({study.model})"
        )
        return (
            f"{study.scenario} on {where}: "
            + "; ".join(told(*pair) for pair in self.arms.items())
            + "."
        )

    def to_dict(self) -> dict[str, Any]:
        study = self.study
        head = {
            "schema": SCHEMA,
            "id": study.id,
            "scenario": study.scenario,
            "firmware": study.firmware,
            "model": study.model,
        }
        head |= {"tier": study.tier, "answer": self.answer, "verdict": self.verdict}
        tail: dict[str, Any] = {
            "ranges": study.ranges,
            "damaged": self.damaged,
            "limits": self.limits,
        }
        if not study.question:
            return head | self.arms[""].to_dict() | tail
        return head | tail | {
            "question": study.question.text,
            "arms": {arm: each.to_dict() for arm, each in self.arms.items()},
            "baseline": study.question.baseline,
            "differences": {arm: [asdict(each) for each in listed] for arm, listed in self.differences.items()},
            "criteria": [asdict(each) | {"value": value, "outcome": outcome} for each, value, outcome in self.criteria],
        }  # fmt: skip

    def document(self) -> Document:
        question = self.study.question
        drawn = [Table(list(self.study.ranges.items()), ("Drawn", "From"))]
        sections: list[tuple[str, Sequence[Block]]] = [("Runs", [*drawn, *self._runs()])]
        if question:
            rows = [
                (
                    outcome,
                    each.id,
                    each.arm,
                    f"{each.stat} of {each.of}",
                    "" if value is None else f"{value:.4g}",
                    _bounds(each),
                )
                for each, value, outcome in self.criteria
            ]
            differences = [
                block
                for arm, listed in self.differences.items()
                for block in (Heading(f"{arm} against {question.baseline}"), changes_table(listed))
            ]
            sections = [
                (
                    "Question",
                    [
                        Text(question.text),
                        Table(rows, ("Outcome", "Criterion", "Arm", "Of", "Value", "Requires")),
                    ],
                ),
                *sections,
                ("Differences", differences),
            ]
        else:
            only = self.arms[""]
            sections += [
                ("Margins", [_spreads("Criterion", only.margins)]),
                ("Metrics", [_spreads("Metric", only.metrics)]),
            ]
        limits = [
            f"{kind.replace('_', ' ').capitalize()}: {line}"
            for kind, lines in self.limits.items()
            for line in lines
        ]
        sections.append(
            ("Limits", [Bullets([TRAINER_NOTE] * (self.study.tier == "trainer") + limits)])
        )
        return Document(
            f"{self.study.id}: {self.verdict.upper()}", self.verdict, self.answer, sections
        )

    def _runs(self) -> Iterator[Block]:
        for arm, each in self.arms.items():
            name = f"{arm}: " if arm else ""
            if (rate := each.clean_pass_rate) is not None:
                yield Text(f"{name}The clean pass rate is {rate:.1%} (n={len(each.flown)}).")
            if each.broken:
                yield Text(
                    f"{name}Infrastructure errors made these seeds need a retry: {_listed(list(each.broken))}."
                )
            if each.missing:
                yield Text(
                    f"{name}These seeds have no run, and are left out of n: {_listed(each.missing)}."
                )
            if worst := each.worst:
                yield Text(
                    f"{name}The worst seed is {worst[0].seed} ({worst[1].verdict}): {worst[1].reason}"
                )
                yield Command(worst[0].command)
        if self.damaged:
            yield Text(f"These runs are damaged, and are left out: {', '.join(self.damaged)}.")

    def write(self) -> Path:
        path = self.runs_dir / FOLDER / f"{self.study.id}.md"
        write_atomically(path, markdown(self.document()))
        return path


def _spreads(what: str, named: Mapping[str, Spread]) -> Table:
    return Table(
        [(name, *each.cells()) for name, each in named.items()],
        (what, "n", "Mean", "SD", "Min", "Max", "Unit"),
    )


def _bounds(criterion: GroupCriterion) -> str:
    limits = (("at least", criterion.above), ("at most", criterion.below))
    return ", ".join(f"{word} {limit:g}" for word, limit in limits if limit is not None)


def _listed(seeds: Sequence[int]) -> str:
    return ", ".join(map(str, seeds[:20])) + (
        f" and {len(seeds) - 20} more" if len(seeds) > 20 else ""
    )
