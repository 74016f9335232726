"""Compares a run or a campaign with a baseline."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

from attrs import asdict

from flightdeck.engine.errors import InputError, nearest
from flightdeck.engine.evidence import fingerprint
from flightdeck.engine.evidence.result import TRAINER_NOTE, Result, read_result
from flightdeck.engine.evidence.runs import find_run
from flightdeck.engine.files import read_json
from flightdeck.engine.flight.setup import ASPECTS
from flightdeck.engine.reports.document import Block, Bullets, Document, Text
from flightdeck.engine.studies.changes import Tolerances, changes_between, changes_table
from flightdeck.engine.studies.conclusions import Conclusions
from flightdeck.engine.studies.replay import first_divergence
from flightdeck.engine.studies.study import find_study
from flightdeck.engine.studies.summary import judged, metrics_of


def runs_named(word: str, runs_dir: Path) -> list[Result]:
    """One run, or those of a campaign."""
    if not (study := find_study(word, runs_dir)):
        return [read_result(find_run(word, runs_dir))]
    if study.question:
        raise InputError(
            f"{study.id} is an experiment", "It compares its own arms. Name a run or a campaign."
        )
    return Conclusions(study, runs_dir).arms[""].results


def _setup(run: Result) -> dict[str, Any]:
    try:
        return dict(read_json(Path(run.path) / fingerprint.FILE_NAME, fingerprint.SCHEMA)["setup"])
    except (InputError, KeyError, TypeError, ValueError):
        return {}


class Comparison:
    def __init__(
        self,
        runs: Sequence[Result],
        baseline: Sequence[Result],
        intended: Collection[str] = (),
        tolerances: Tolerances | None = None,
    ) -> None:
        """`intended` are the aspects that may differ, or be unknown."""
        for word in set(intended) - set(ASPECTS):
            raise InputError(f"'{word}' is not a way in which runs differ", nearest(word, ASPECTS))
        self.runs, self.baseline = runs, baseline
        self.differing = dict(self._differing())
        self.refusals = [
            f"{how} (if that is intended: --intended {aspect})"
            for aspect, how in self.differing.items()
            if aspect not in intended
        ]
        self.refusals += [
            f"the {name} has no valid run"
            for name, side in (("baseline", baseline), ("other side", runs))
            if not judged(side)
        ]
        if len({each.tier for each in (*runs, *baseline)}) > 1:
            self.refusals.append("their tiers differ, and tiers never mix")
        self.changes = (
            []
            if self.refusals
            else changes_between(metrics_of(baseline), metrics_of(runs), tolerances or Tolerances())
        )
        by_seed = {each.seed: each for each in baseline}
        pairs = [(by_seed[each.seed], each) for each in runs if each.seed in by_seed] or list(
            zip(baseline, runs, strict=False)
        )
        apart = next(((a, b) for a, b in pairs if a.digest != b.digest), None)
        self.same_flights = len(runs) == len(baseline) and not apart
        self.divergence = apart and first_divergence(*apart)

    def _differing(self) -> Iterator[tuple[str, str]]:
        sides = [[_setup(run) for run in side] for side in (self.baseline, self.runs)]
        for aspect in ASPECTS:
            before, after = ({each.get(aspect) for each in side} for side in sides)
            if None in before | after:
                yield aspect, f"the fingerprint's {aspect} is unknown"
            elif before != after:
                yield aspect, f"they differ in {aspect}"

    @property
    def findings(self) -> list[str]:
        before, after = (
            sum(each.passed for each in side) / max(len(side), 1)
            for side in (self.baseline, self.runs)
        )
        fewer = [f"the pass rate fell from {before:.0%} to {after:.0%}"] if after < before else []
        return fewer + [str(each) for each in self.changes if each.bad]

    @property
    def outcome(self) -> str:
        if self.refusals or self.findings:
            return "incomparable" if self.refusals else "degraded"
        if self.same_flights and all(each.outcome == "identical" for each in self.changes):
            return "identical"
        return (
            "improved" if any(each.outcome == "improved" for each in self.changes) else "unchanged"
        )

    @property
    def exit_code(self) -> int:
        return {"incomparable": 3, "degraded": 1}.get(self.outcome, 0)

    @property
    def answer(self) -> str:
        usual = {
            "identical": "the digests are equal",
            "improved": "nothing got worse",
            "unchanged": "no metric moved past its threshold",
        }
        return f"{self.outcome.capitalize()}: {'; '.join((self.refusals or self.findings)[:3]) or usual[self.outcome]}."

    def to_dict(self) -> dict[str, Any]:
        return {
            "outcome": self.outcome,
            "category": "regression" if self.outcome == "degraded" else None,
            "answer": self.answer,
            "runs": [each.run_id for each in self.runs],
            "baseline": [each.run_id for each in self.baseline],
            "differing": list(self.differing),
            "refusals": self.refusals,
            "findings": [] if self.refusals else self.findings,
            "first_divergence": self.divergence,
            "metrics": {each.name: asdict(each) for each in self.changes},
        }

    def document(self) -> Document:
        notes = [*self.refusals, *([f"As flights, {self.divergence}."] if self.divergence else [])]
        notes += [TRAINER_NOTE] if any(each.note for each in self.runs) else []
        blocks: list[Block] = [
            Text(f"{len(self.runs)} run(s) against {len(self.baseline)}."),
            Bullets(notes),
            changes_table(self.changes),
        ]
        return Document(self.outcome.upper(), "", self.answer, [("Metrics", blocks)])
