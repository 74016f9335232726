"""What the flights of two builds show. Pure functions: the same runs always give the same answer."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean, median

from attrs import evolve

from flightdeck.engine.evidence.result import Result
from flightdeck.engine.formatting import first_of
from flightdeck.engine.investigation.record import CaseVerdict, Request, Symptom
from flightdeck.engine.judge.record import STOPPED
from flightdeck.engine.judge.verdict import about_the_machine
from flightdeck.engine.outcomes import Category, CheckOutcome, Verdict
from flightdeck.engine.spec.scenario.model import in_procedure
from flightdeck.engine.studies.campaigns.changes import FLOORS, Tolerances, floor_of
from flightdeck.engine.studies.campaigns.summary import Spread, metrics_of, valid_tests

PAIRED_FLOORS = {"m": 0.05, "s": 0.3, "m/s": 0.02, "deg": 0.1, "deg/s": 2.0, "": 0.5}
"""By unit. Finer than the gate's, as paired seeds meet the same noise on both sides."""
RELATIVE = 0.03
SPREADS = 1.5
ALPHA = 0.01
MOST_SUSPECTS = 4
"""Tested in one confirmation. More would share ALPHA too thinly for six runs a side."""

SUSPICIOUS = 0.1
"""A failure this unlikely by chance is no pass, even if it is not confirmed."""

MISSING = "missing "
Runs = Sequence[Result]


def is_inconclusive(run: Result) -> bool:
    """It is about the machine, or about a parameter that was renamed, and not about the flying."""
    return (
        run.verdict == Verdict.SKIPPED
        or about_the_machine(run.category, run.code)
        or (
            run.verdict == Verdict.ERROR
            and (run.category == Category.EVIDENCE or "param" in (run.code or ""))
        )
    )


def failures(run: Result) -> list[str]:
    """Criteria and steps by their ids, so that an old failure cannot hide a new one. Else the code."""
    failed = [each.id for each in run.checks if each.outcome == CheckOutcome.FAILED]
    failed += [each.id for each in run.criteria if each.outcome == CheckOutcome.FAILED]
    failed += [
        each.id for each in run.steps if each.status in STOPPED and not in_procedure(each.id)
    ]
    return failed or ([] if run.passed else [run.code or run.verdict])


def shows(run: Result, name: str) -> bool:
    """Whether it has this failure. A run that passes without a metric has `missing METRIC`."""
    if name.startswith(MISSING):
        return run.passed and value_of(run, name.removeprefix(MISSING)) is None
    return name in failures(run)


def value_of(run: Result, name: str) -> float | None:
    return run.metrics[name].value if name in run.metrics else None


def rank_p(low: Sequence[float], high: Sequence[float]) -> float:
    """How often chance alone would rank `high` so far above `low`."""
    from scipy.stats import mannwhitneyu

    return float(mannwhitneyu(high, low, alternative="greater").pvalue) if low and high else 1.0


def count_p(few: Runs, many: Runs, name: str) -> float:
    """How often chance alone would put so many of the failures into `many`."""
    from scipy.stats import fisher_exact

    hits = [sum(shows(each, name) for each in side) for side in (many, few)]
    table = [[hits[0], len(many) - hits[0]], [hits[1], len(few) - hits[1]]]
    return float(fisher_exact(table, alternative="greater").pvalue)


class Oracle:
    """Decides whether two builds' flights differ by more than noise."""

    def __init__(self, request: Request, case: str) -> None:
        self.case, self.tolerances = case, Tolerances(request.tolerances)
        self.calibrated: Mapping[str, float] = request.floors.get(case, {})

    def floor(self, name: str, good: Spread, by_unit: Mapping[str, float]) -> float:
        stated = self.tolerances.stated(name, good)
        usual = max(floor_of(name, good.unit, by_unit), RELATIVE * abs(good.mean))
        return max(usual, self.calibrated.get(name, 0)) if stated is None else stated

    def paired(self, goods: Runs, bads: Runs) -> list[Symptom]:
        """Of flights that repeat, seed for seed. The clearest comes first."""
        drifts = sorted(self._drifts(goods, bads), key=clearness, reverse=True)
        return [*self._failures(goods, bads), *drifts]

    def _failures(self, goods: Runs, bads: Runs) -> Iterator[Symptom]:
        before = {name for each in goods for name in failures(each)}
        always = [MISSING + name for name, old in metrics_of(goods).items() if old.n == len(goods)]
        lost = [name for name in always if any(shows(each, name) for each in bads)]
        for name in dict.fromkeys([*(name for each in bads for name in failures(each)), *lost]):
            showing = [each for each in bads if shows(each, name)]
            triage = "consistent" if len(showing) == len(bads) else "intermittent"
            first = showing[0]
            found = next((each for each in first.criteria if each.id == name), None)
            how = f"({found.text}) {found.describe()}" if found else f"({first.reason})"
            if name in lost:
                metric = first.metrics.get(name.removeprefix(MISSING))
                how = f"({metric.reason if metric else 'it is no longer measured'})"
            yield Symptom(
                self.case,
                "fail",
                name,
                triage="preexisting" if name in before else triage,
                seed=first.seed if goods[0].repeats else None,
                detail=f"{name} {how}, in {len(showing)} of {len(bads)} flights",
            )

    def _drifts(self, goods: Runs, bads: Runs) -> Iterator[Symptom]:
        """Over the seeds that have the metric on both sides."""
        valid = [pair for pair in zip(goods, bads, strict=False) if len(valid_tests(pair)) == 2]
        for name in metrics_of(goods):
            pairs = [pair for pair in valid if len(values_of(pair, name)) == 2]
            if len(pairs) > 1:
                old, new = (metrics_of(side)[name] for side in zip(*pairs, strict=True))
                noise = SPREADS * max(old.range, new.range)
                threshold = max(self.floor(name, old, PAIRED_FLOORS), noise)
                moves = [b - a for a, b in zip(old.values, new.values, strict=True)]
                if min(moves) > threshold or max(moves) < -threshold:
                    yield self._drift(name, old, new, threshold, pairs[0][0].seed)

    def _drift(
        self, name: str, old: Spread, new: Spread, limit: float, seed: int | None
    ) -> Symptom:
        detail = f"{name} went from {old.mean:.4g} to {new.mean:.4g} {old.unit}".strip()
        values = (list(old.values), list(new.values))
        return Symptom(
            self.case, "drift", name, "consistent", seed, detail, old.unit, *values, limit
        )

    def outside_bands(self, goods: Runs, bads: Runs) -> list[Symptom]:
        """Of flights that do not repeat: suspects, which only fresh runs can confirm."""
        before, after, drifts = metrics_of(goods), metrics_of(bads), []
        for name, old in before.items():
            if (new := after.get(name)) and min(old.n, new.n) > 1:
                floor, middle = self.floor(name, old, FLOORS), median(new.values)
                outside = not min(old.values) <= middle <= max(old.values)
                if outside and abs(middle - median(old.values)) > floor:
                    drifts.append(self._drift(name, old, new, floor, None))
        drifts.sort(key=clearness, reverse=True)
        return [*self._failures(goods, bads), *drifts[:MOST_SUSPECTS]]

    def confirmed(self, suspects: Sequence[Symptom], goods: Runs, bads: Runs) -> list[Symptom]:
        """On fresh runs. The drifts share ALPHA, and each must move the way that it did.

        Failures do not share it: they come together, and more of them must not mean less.
        """
        found, drifts = [], sum(each.kind == "drift" for each in suspects)
        for each in suspects:
            p = significance(each, goods, bads)
            if each.kind == "fail":
                found.append(_retriaged(each, goods, bads, p))
            elif p <= ALPHA / drifts:
                old, new = metrics_of(goods)[each.name], metrics_of(bads)[each.name]
                if abs(median(new.values) - median(old.values)) > each.threshold:
                    found.append(
                        evolve(self._drift(each.name, old, new, each.threshold, None), p=p)
                    )
        return found


def _retriaged(failure: Symptom, goods: Runs, bads: Runs, p: float) -> Symptom:
    old, new = (sum(shows(run, failure.name) for run in side) for side in (goods, bads))
    if p <= ALPHA:
        triage = "consistent" if new == len(bads) else "intermittent"
    else:
        triage = "preexisting" if old == len(goods) else "flaky"
    fresh = f"then in {new} of {len(bads)} fresh ones, against {old} before the range"
    return evolve(failure, triage=triage, detail=f"{failure.detail}; {fresh}", p=p)


def values_of(runs: Runs, name: str) -> list[float]:
    return [value for each in runs if (value := value_of(each, name)) is not None]


def significance(symptom: Symptom, goods: Runs, bads: Runs) -> float:
    if symptom.kind == "fail":
        return count_p(goods, bads, symptom.name)
    old, new = values_of(goods, symptom.name), values_of(bads, symptom.name)
    return rank_p(old, new) if symptom.shift > 0 else rank_p(new, old)


def clearness(symptom: Symptom) -> float:
    """How many times its threshold, or its noise, a metric moved."""
    noise = fmean(max(side) - min(side) for side in (symptom.good, symptom.bad))
    return abs(symptom.shift) / max(symptom.threshold, noise, 1e-9)


def with_notes(reason: str, symptoms: Sequence[Symptom]) -> str:
    """Adds the symptoms for which the range is not to blame."""
    return "; ".join([reason, *(f"{each.triage}: {each.name}" for each in symptoms)])


def verdict_of(case: str, symptoms: list[Symptom], otherwise: str, runs: Runs) -> CaseVerdict:
    if new := [each for each in symptoms if each.counts]:
        outcome, reason = new[0].kind, first_of([each.detail for each in new])
    else:
        doubtful = any(each.p is not None and each.p <= SUSPICIOUS for each in symptoms)
        outcome, reason = "unjudged" if doubtful else "pass", with_notes(otherwise, symptoms)
    return CaseVerdict(case, outcome, reason, symptoms, [each.run_id for each in runs])
