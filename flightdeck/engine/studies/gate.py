"""The gate for CI: a suite against the small baselines that a team commits."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from attrs import Factory, evolve, frozen

from flightdeck.engine.evidence.result import Result
from flightdeck.engine.flight.plan import Plan
from flightdeck.engine.judge.verdict import exit_code_of, overall
from flightdeck.engine.records import read_record, write_record
from flightdeck.engine.reports.document import Block, Command, Document, Heading, Table, Text
from flightdeck.engine.studies.batch import Batch
from flightdeck.engine.studies.changes import Change, Tolerances, changes_between, changes_table
from flightdeck.engine.studies.summary import Spread, metrics_of
from flightdeck.engine.words import TRAINER_NOTE, counted, some

SCHEMA = 1
SEEDS = 5
VERDICTS = {
    **dict.fromkeys(("identical", "unchanged", "improved", "updated"), "pass"),
    "regression": "fail",
    "error": "error",
    "invalid": "invalid",
    "no_baseline": "invalid",
    "skipped": "skipped",
}


@frozen
class Baseline:
    schema: int
    scenario_hash: str
    firmware_version: str
    digests: list[str | None]
    """By seed. None where flights do not repeat."""
    metrics: dict[str, Spread]


@frozen
class Outcome:
    outcome: str
    reason: str
    runs: list[Result]
    changes: list[Change] = Factory(list)

    @property
    def as_result(self) -> Result:
        """For JUnit: the run that decided it, under the gate's verdict."""
        run = next((each for each in self.runs if not each.passed), self.runs[0])
        category = "regression" if self.outcome == "regression" else run.category or "evidence"
        return evolve(
            run,
            verdict=VERDICTS[self.outcome],
            category=category,
            code=self.outcome,
            reason=self.reason,
        )


def baseline_path(folder: Path, plan: Plan) -> Path:
    kind = "trainer" if plan.tier == "trainer" else f"{plan.firmware.autopilot}-{plan.model.name}"
    return folder / f"{plan.scenario.id}.{kind}.json"


def _trouble(runs: list[Result]) -> Outcome | None:
    verdict = overall([each.verdict for each in runs])
    if verdict == "pass":
        return None
    run = next(each for each in runs if each.verdict == verdict)
    return Outcome(
        "regression" if verdict == "fail" else verdict, f"seed {run.seed}: {run.reason}", runs
    )


def update(plans: Sequence[Plan], folder: Path, batch: Batch, seeds: int = SEEDS) -> list[Outcome]:
    """Only a scenario whose every seed passes gets a baseline."""
    outcomes = []
    for plan, runs in zip(plans, batch.fly_seeds(plans, [range(seeds)] * len(plans)), strict=True):
        path = baseline_path(folder, plan)
        if not (trouble := _trouble(runs)):
            folder.mkdir(parents=True, exist_ok=True)
            digests = [each.digest if each.deterministic else None for each in runs]
            baseline = Baseline(
                SCHEMA, plan.scenario.hash, runs[0].firmware_version, digests, metrics_of(runs)
            )
            write_record(path, baseline)
        outcomes.append(trouble or Outcome("updated", f"wrote {path}", runs))
    return outcomes


def check(
    plans: Sequence[Plan], folder: Path, batch: Batch, tolerances: Tolerances
) -> list[Outcome]:
    paths = [baseline_path(folder, each) for each in plans]
    baselines = [read_record(each, Baseline, SCHEMA) if each.exists() else None for each in paths]
    firsts = batch.fly_seeds(plans, [range(1)] * len(plans))
    early = [_at_a_glance(*each) for each in zip(plans, baselines, firsts, strict=True)]
    further = [
        range(1, len(each.digests) if each and not known else 0)
        for each, known in zip(baselines, early, strict=True)
    ]
    rests = batch.fly_seeds(plans, further) if any(further) else [[] for _ in plans]
    return [
        known or _by_metrics(baseline, first + rest, tolerances)
        for known, baseline, first, rest in zip(early, baselines, firsts, rests, strict=True)
    ]


def _at_a_glance(plan: Plan, baseline: Baseline | None, first: list[Result]) -> Outcome | None:
    """What one flight settles."""
    if baseline and first[0].verdict == "skipped":
        return Outcome(
            "invalid", f"it has a baseline, but no longer flies: {first[0].reason}", first
        )
    if trouble := _trouble(first):
        return trouble
    if not (baseline and baseline.digests) or baseline.scenario_hash != plan.scenario.hash:
        stale = "the scenario has changed since its baseline"
        why = stale if baseline else "it passes, but has no baseline"
        return Outcome("no_baseline", f"{why}. Run `flightdeck gate --update`", first)
    if first[0].deterministic and first[0].digest == baseline.digests[0]:
        return Outcome("identical", "the same flight as the baseline's", first)
    return None


def _by_metrics(baseline: Baseline | None, runs: list[Result], tolerances: Tolerances) -> Outcome:
    assert baseline
    if trouble := _trouble(runs):
        return trouble
    changes = changes_between(baseline.metrics, metrics_of(runs), tolerances)
    if bad := [str(each) for each in changes if each.bad]:
        return Outcome("regression", "; ".join(bad), runs, changes)
    better = [str(each) for each in changes if each.outcome == "improved"]
    reason = "; ".join(better) or f"another flight, but no metric moved in {len(runs)} seeds"
    return Outcome("improved" if better else "unchanged", reason, runs, changes)


def exit_code(outcomes: Sequence[Outcome]) -> int:
    return exit_code_of(VERDICTS[each.outcome] for each in outcomes)


def gate_document(outcomes: Sequence[Outcome], unused: Sequence[Path]) -> Document:
    """`unused` are the baselines that no scenario was held against."""
    names = [each.outcome for each in outcomes]
    verdict = overall([VERDICTS[each] for each in names])
    answer = f"{counted(names) or 'This shard has no scenario'}."
    if unused:
        answer += f" Not checked: {some([each.name for each in unused], 10)}."
    rows = [
        (each.outcome, each.runs[0].scenario, each.runs[0].model, len(each.runs), each.reason)
        for each in outcomes
    ]
    blocks: list[Block] = [Table(rows, ("Outcome", "Scenario", "Model", "Flights", "Why"))]
    for each in [each for each in outcomes if each.outcome == "regression"]:
        moved = [change for change in each.changes if not change.steady]
        blocks += [
            Heading(each.runs[0].scenario),
            changes_table(moved),
            Command(each.as_result.reproduce),
        ]
    blocks += [Text(TRAINER_NOTE)] if any(each.runs[0].note for each in outcomes) else []
    return Document(f"Gate: {verdict.upper()}", verdict, answer, [("Scenarios", blocks)])
