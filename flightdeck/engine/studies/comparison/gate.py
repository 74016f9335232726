"""The gate for CI: a suite against the small baselines that a team commits."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from enum import StrEnum, auto
from functools import partial
from pathlib import Path

from attrs import Factory, evolve, frozen

from flightdeck.engine.compare.comparison import Comparison, compare
from flightdeck.engine.compare.differences import Change, metrics_table
from flightdeck.engine.compare.policies import AgainstBaseline, Tolerances
from flightdeck.engine.compare.sides import side_of
from flightdeck.engine.compare.spread import metrics_of
from flightdeck.engine.debug_log import passing_over
from flightdeck.engine.errors import InputError
from flightdeck.engine.evidence.result import Result, link_change
from flightdeck.engine.execution.batch import Batch
from flightdeck.engine.flight.run_plan import RunPlan
from flightdeck.engine.formatting import TRAINER_NOTE, counted, some
from flightdeck.engine.judge.verdict import exit_code_of, overall
from flightdeck.engine.messages import join, msg, own_word
from flightdeck.engine.outcomes import Category, Tier, Verdict
from flightdeck.engine.reports.document import (
    Block,
    Bullets,
    Command,
    Diff,
    Document,
    Heading,
    Table,
    Text,
)
from flightdeck.engine.serialization import write_record
from flightdeck.engine.studies.comparison.baselines import (
    Baseline,
    InputChanges,
    baseline_of,
    baseline_path,
    input_changes,
    read_baseline,
)
from flightdeck.engine.studies.comparison.parameters import Attribution, ParamChange, attribute
from flightdeck.engine.studies.comparison.unchecked import Unchecked

SEEDS = 5
ADVICE = msg("Run `flightdeck gate --update`")


class GateOutcome(StrEnum):
    """What the gate says of one scenario."""

    IDENTICAL = Change.IDENTICAL.value
    UNCHANGED = Change.UNCHANGED.value
    IMPROVED = Change.IMPROVED.value
    UPDATED = auto()
    REGRESSION = auto()
    ERROR = auto()
    INVALID = auto()
    NO_BASELINE = auto()
    NOT_CHECKED = auto()
    SKIPPED = auto()

    @property
    def verdict(self) -> Verdict:
        if self in (GateOutcome.INVALID, GateOutcome.NO_BASELINE, GateOutcome.NOT_CHECKED):
            return Verdict.INVALID
        if self in (GateOutcome.ERROR, GateOutcome.SKIPPED):
            return Verdict(self)
        return Verdict.FAIL if self == GateOutcome.REGRESSION else Verdict.PASS


@frozen
class Gated:
    """What the gate found of one scenario."""

    outcome: GateOutcome
    reason: str
    runs: list[Result]
    comparison: Comparison = Factory(lambda: Comparison([], [], []))
    inputs: InputChanges = Factory(InputChanges)
    attribution: Attribution = Factory(Attribution)

    @property
    def flights(self) -> int:
        return sum(bool(run.run_id) for run in self.runs)

    @property
    def as_result(self) -> Result:
        """For JUnit: the run that decided it, under the gate's verdict."""
        run = next((run for run in self.runs if not run.passed), self.runs[0])
        category = run.category or Category.EVIDENCE
        if self.outcome == GateOutcome.REGRESSION:
            category = Category.REGRESSION
        verdict = self.outcome.verdict
        return evolve(
            run, verdict=verdict, category=category, code=self.outcome, reason=self.reason
        )

    def to_dict(self) -> dict[str, object]:
        return {
            "scenario": self.runs[0].scenario,
            "outcome": self.outcome,
            "reason": self.reason,
            "runs": [run.run_id for run in self.runs if run.run_id],
            "params_changed": [change.told for change in self.inputs.params],
            "params_unexercised": list(self.attribution.unexercised),
            "params_moved": dict(self.attribution.moved),
            "scenario_changed": self.inputs.scenario,
            "metrics": {str(metric.key): metric.to_dict() for metric in self.comparison.metrics},
            "behaviour": [change.to_dict() for change in self.comparison.behaviour],
        }


def _compared(baseline: Baseline, runs: Sequence[Result], tolerances: Tolerances) -> Comparison:
    other_firmware = baseline.firmware_version != runs[0].firmware_version
    policy = AgainstBaseline(tolerances, other_firmware=other_firmware)
    return compare(baseline.side, side_of(runs), policy)


def _trouble(runs: list[Result]) -> Gated | None:
    """None if every run passed."""
    verdict = overall([run.verdict for run in runs])
    if verdict == Verdict.PASS:
        return None
    run = next(run for run in runs if run.verdict == verdict)
    outcome = GateOutcome.REGRESSION if verdict == Verdict.FAIL else GateOutcome(verdict)
    return Gated(outcome, msg("seed {seed}: {reason}", seed=run.seed, reason=run.reason), runs)


def update(
    plans: Sequence[RunPlan], folder: Path, batch: Batch, tolerances: Tolerances, seeds: int = SEEDS
) -> list[Gated]:
    """Writes a baseline for each scenario whose every seed passes."""
    flown = batch.fly_seeds(plans, [range(seeds)] * len(plans))
    return [
        _trouble(runs) or _accept(plan, runs, baseline_path(folder, plan), tolerances)
        for plan, runs in zip(plans, flown, strict=True)
    ]


def _accept(plan: RunPlan, runs: list[Result], path: Path, tolerances: Tolerances) -> Gated:
    old = None
    with passing_over(InputError):  # replacing a damaged one is how it is mended
        old = read_baseline(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_record(path, baseline_of(plan, runs))
    reason = msg("wrote {path}", path=path)
    if old is None:
        return Gated(GateOutcome.UPDATED, reason, runs)
    comparison = _compared(old, runs, tolerances)
    if worse := [regression.sentence for regression in comparison.regressions]:
        reason = msg("wrote {path}, accepting that {worse}", path=path, worse=some(worse, 3))
    return Gated(GateOutcome.UPDATED, reason, runs, comparison, input_changes(old, plan))


def check(
    plans: Sequence[RunPlan], folder: Path, batch: Batch, tolerances: Tolerances
) -> list[Gated]:
    """Flies seed 0 of each plan, and the baseline's other seeds only where that settles nothing."""
    baselines = [read_baseline(baseline_path(folder, plan)) for plan in plans]
    firsts = batch.fly_seeds(plans, [range(1)] * len(plans))
    settled = list(map(partial(_at_a_glance, tolerances=tolerances), plans, baselines, firsts))
    further = [
        range(1, len(baseline.digests)) if baseline and not known else range(0)
        for baseline, known in zip(baselines, settled, strict=True)
    ]
    rests = batch.fly_seeds(plans, further) if any(further) else [[] for _ in plans]
    outcomes = []
    for plan, baseline, first, known, rest in zip(
        plans, baselines, firsts, settled, rests, strict=True
    ):
        inputs = input_changes(baseline, plan) if baseline else InputChanges()
        gated = known or _on_every_seed(baseline, inputs, first + rest, tolerances)
        notes = (
            [
                msg(
                    "parameters changed: {params}",
                    params=some([change.told for change in inputs.params], 3),
                )
            ]
            if inputs.params
            else []
        )
        if baseline and not known and (links := link_change(baseline.link, first[0])):
            notes.append(links)
        notes += [msg("not covered: {note}", note=note) for note in first[0].uncovered]
        if baseline and gated.outcome.verdict == Verdict.PASS:
            notes += [
                msg("not covered: {note}. {advice}", note=note, advice=ADVICE)
                for note in baseline.uncovered
            ]
        reason = join(" ", [gated.reason, *(msg("({note})", note=note) for note in notes)])
        attribution = Attribution()
        if gated.outcome == GateOutcome.IDENTICAL:
            attribution = Attribution([change.name for change in inputs.params])
        elif inputs.params and not inputs.scenario and first[0].run_id:
            attribution = attribute(plan, inputs.params, first[0], batch)
        outcomes.append(evolve(gated, reason=reason, inputs=inputs, attribution=attribution))
    return outcomes


def _at_a_glance(
    plan: RunPlan, baseline: Baseline | None, first: list[Result], tolerances: Tolerances
) -> Gated | None:
    """What the flight of seed 0 settles by itself, if it does."""
    (run,) = first
    if baseline and run.verdict == Verdict.SKIPPED:
        reason = msg("it has a baseline, but no longer flies: {reason}", reason=run.reason)
        return Gated(GateOutcome.INVALID, reason, first)
    if trouble := _trouble(first):
        return trouble
    if not (baseline and baseline.digests):
        return Gated(
            GateOutcome.NO_BASELINE,
            msg("it passes, but has no baseline. {advice}", advice=ADVICE),
            first,
        )
    if not baseline.metrics and metrics_of(first):
        return Gated(
            GateOutcome.NO_BASELINE,
            msg("its baseline holds no metrics. {advice}", advice=ADVICE),
            first,
        )
    is_same = run.repeats and run.digest == baseline.digests[0]
    if not is_same or input_changes(baseline, plan).scenario:
        return None
    # No digest covers the autopilot's answers, its texts or its outputs.
    if _compared(baseline, first, tolerances).behaviour:
        return None
    return Gated(GateOutcome.IDENTICAL, msg("the same flight as the baseline's"), first)


def _on_every_seed(
    baseline: Baseline | None, inputs: InputChanges, runs: list[Result], tolerances: Tolerances
) -> Gated:
    assert baseline
    if trouble := _trouble(runs):
        return trouble
    comparison = _compared(baseline, runs, tolerances)
    if inputs.scenario:
        reason = msg(
            "the scenario has changed since its baseline. {advice} to accept the differences",
            advice=ADVICE,
        )
        return Gated(GateOutcome.NO_BASELINE, reason, runs, comparison)
    if not baseline.metrics:
        return Gated(
            GateOutcome.INVALID, msg("another flight, and no metric to compare it by"), runs
        )
    bad = [regression.sentence for regression in comparison.regressions]
    bad += [
        msg(
            "{key} was measured in {after_n} flights, and before in {before_n}",
            key=metric.key,
            after_n=metric.after_n,
            before_n=metric.before_n,
        )
        for metric in comparison.metrics
        if 0 < metric.after_n < metric.before_n and not metric.is_bad
    ]
    if bad:
        return Gated(GateOutcome.REGRESSION, join("; ", bad), runs, comparison)
    if better := [metric.sentence for metric in comparison.improvements]:
        return Gated(GateOutcome.IMPROVED, join("; ", better), runs, comparison)
    reason = msg(
        "another flight, but nothing that is measured moved in {count} seeds", count=len(runs)
    )
    return Gated(GateOutcome.UNCHANGED, reason, runs, comparison)


def not_checked(baseline: Unchecked) -> Gated:
    """No run stands behind it, so one without a folder stands in, for JUnit."""
    stand_in = Result(
        run_id="",
        path="",
        scenario=baseline.scenario,
        firmware="",
        model=baseline.flown_on,
        tier=Tier.TRAINER if baseline.flown_on == Tier.TRAINER else Tier.SITL,
        seed=0,
        verdict=Verdict.INVALID,
        category=Category.EVIDENCE,
        code=GateOutcome.NOT_CHECKED,
        reason=baseline.why,
    )
    return Gated(GateOutcome.NOT_CHECKED, baseline.why, [stand_in])


def unexercised(outcomes: Sequence[Gated]) -> list[str]:
    """The changed parameters that no flight is known to have felt."""
    felt = {name for gated in outcomes for name in gated.attribution.moved}
    checked = (gated for gated in outcomes if gated.outcome != GateOutcome.UPDATED)
    return sorted({change.name for gated in checked for change in gated.inputs.params} - felt)


def exit_code(outcomes: Sequence[Gated]) -> int:
    return exit_code_of(gated.outcome.verdict for gated in outcomes)


def gate_document(outcomes: Sequence[Gated], unused: Sequence[Path]) -> Document:
    """`unused` are the baselines that no scenario was held against."""
    names = [gated.outcome for gated in outcomes]
    verdict = overall([outcome.verdict for outcome in names])
    answer = msg("{names}.", names=counted(names) or msg("This shard has no scenario"))
    if unfelt := unexercised(outcomes):
        answer += msg(
            " No flight shows the effect of these changed parameters: {names}.",
            names=", ".join(unfelt),
        )
    if unused:
        answer += msg(" Not checked: {value}.", value=some([path.name for path in unused], 10))
    rows = [
        (gated.outcome, gated.runs[0].scenario, gated.runs[0].model, gated.flights, gated.reason)
        for gated in outcomes
    ]
    blocks: list[Block] = [
        Table(rows, (msg("Outcome"), msg("Scenario"), "Model", msg("Flights"), msg("Why")))
    ]
    for gated in outcomes:
        if details := list(_details(gated)):
            blocks += [Heading(gated.runs[0].scenario), *details]
    blocks += [Text(TRAINER_NOTE)] if any(gated.runs[0].note for gated in outcomes) else []
    return Document(
        msg("Gate: {verdict}", verdict=own_word(verdict.upper())),
        verdict,
        answer,
        [(msg("Scenarios"), blocks)],
    )


def _with_its_effect(change: ParamChange, attribution: Attribution) -> str:
    unfelt = (
        msg("this flight did not exercise it") if change.name in attribution.unexercised else ""
    )
    effect = attribution.moved.get(change.name, unfelt)
    return (
        msg("{change}: {sentence}", change=change.told, sentence=effect) if effect else change.told
    )


def _details(gated: Gated) -> Iterator[Block]:
    inputs, comparison = gated.inputs, gated.comparison
    if inputs.scenario:
        yield Diff(inputs.scenario)
    if inputs.params:
        yield Bullets([_with_its_effect(change, gated.attribution) for change in inputs.params])
    if comparison.behaviour:
        yield Bullets([change.sentence for change in comparison.leading_behaviour])
    hidden = [Change.IDENTICAL]
    if not (inputs.params or inputs.scenario):  # whoever changed something wants to see its effect
        hidden.append(Change.UNCHANGED)
    if moved := [metric for metric in comparison.metrics if metric.change not in hidden]:
        yield metrics_table(moved)
    if gated.outcome == GateOutcome.REGRESSION:
        yield Command(gated.as_result.reproduce)
