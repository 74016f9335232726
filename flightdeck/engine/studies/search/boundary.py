"""Finds the value at which a scenario starts to fail, guided by its margins."""

from __future__ import annotations

import math
from itertools import pairwise

from attrs import frozen

from flightdeck.engine.errors import InputError
from flightdeck.engine.evidence.result import Result
from flightdeck.engine.execution.batch import Batch
from flightdeck.engine.flight.run_plan import RunPlan
from flightdeck.engine.judge.verdict import VALID_TESTS
from flightdeck.engine.outcomes import CheckOutcome, Verdict
from flightdeck.engine.spec.scenario.ranges import Range
from flightdeck.engine.studies.campaigns.study import with_values

FLIGHTS = 12


@frozen
class Sample:
    """One value that was flown, and its result."""

    value: float
    result: Result

    @property
    def valid(self) -> bool:
        return self.result.verdict in VALID_TESTS

    def margin(self, criterion: str | None) -> float | None:
        judged = (each for each in self.result.criteria if each.judged)
        return next((each.margin for each in judged if each.id == criterion), None)


class Search:
    """Chooses the next value to fly, until the boundary is bracketed."""

    def __init__(
        self,
        plan: RunPlan,
        name: str,
        span: Range,
        batch: Batch,
        tolerance: float | None = None,
        flights: int = FLIGHTS,
    ) -> None:
        self.plan, self.name, self.span, self.batch, self.flights = plan, name, span, batch, flights
        self.tolerance = (span.high - span.low) / 64 if tolerance is None else tolerance
        if not (span.low < span.high and self.tolerance > 0 and flights >= 3):
            raise InputError(
                "there is nothing to search",
                "Give a range like 2..20, a tolerance above 0, and 3 flights or more.",
            )
        self.samples: list[Sample] = []

    def plan_at(self, value: float) -> RunPlan:
        return with_values(self.plan, {self.name: value}, self.plan.seed)

    def _fly(self, *values: float) -> None:
        known = {each.value for each in self.samples}
        rounded = dict.fromkeys(float(f"{each:.6g}") for each in values)
        fresh = [each for each in rounded if each not in known][: self.left]
        results = self.batch.fly([self.plan_at(each) for each in fresh])
        self.batch.controls.raise_if_cancelled()
        self.samples += map(Sample, fresh, results)
        self.samples.sort(key=lambda each: each.value)

    @property
    def left(self) -> int:
        return self.flights - len(self.samples)

    @property
    def valid(self) -> list[Sample]:
        return [each for each in self.samples if each.valid]

    @property
    def turns(self) -> list[tuple[Sample, Sample]]:
        """Neighbours of which one passes and one fails."""
        return [(a, b) for a, b in pairwise(self.valid) if a.result.passed != b.result.passed]

    @property
    def guide(self) -> str | None:
        """The criterion that fails at the boundary; without one, that whose margin shrinks the most."""
        for sample in self.turns[0] if self.turns else self.valid[:1]:
            for each in sample.result.criteria:
                if each.outcome == CheckOutcome.FAILED and each.margin is not None:
                    return each.id
        margins = {
            c.id: [m for p in self.valid if (m := p.margin(c.id)) is not None]
            for p in self.valid
            for c in p.result.criteria
        }
        shares = {
            id_: min(each) / max(each) for id_, each in margins.items() if each and max(each) > 0
        }
        return min(shares, key=shares.__getitem__, default=None)

    def run(self) -> None:
        low, high = self.span.low, self.span.high
        self._fly(low, high)
        if all(each.result.verdict in (Verdict.SKIPPED, Verdict.ERROR) for each in self.samples):
            return
        # A wind of nothing cannot be proven, so an end may say nothing. Then look a little inside it.
        inside = {low: low + (high - low) / 10, high: high - (high - low) / 10}
        self._fly(*(inside.get(each.value, each.value) for each in self.samples if not each.valid))
        while self.left and (value := self._next()) is not None:
            before = self.left
            self._fly(value)
            if self.left == before:
                break
        if len(self.turns) == 1:  # is it the only boundary?
            gaps = sorted(pairwise(self.valid), key=lambda pair: pair[0].value - pair[1].value)[:2]
            wide = [(a.value, b.value) for a, b in gaps if b.value - a.value > 2 * self.tolerance]
            self._fly(*(sum(each) / 2 for each in wide))

    def _next(self) -> float | None:
        if self.turns:
            return self._narrow(*self.turns[0])
        # Look between the two flights that are far apart and near the limit.
        guide = self.guide
        gaps = [(a, b) for a, b in pairwise(self.samples) if b.value - a.value > self.tolerance]

        def promise(pair: tuple[Sample, Sample]) -> float:
            nearest = min(
                (abs(m) for each in pair if (m := each.margin(guide)) is not None), default=1.0
            )
            return (pair[1].value - pair[0].value) / (nearest + 1e-9)

        return sum(each.value for each in max(gaps, key=promise)) / 2 if gaps else None

    def _narrow(self, a: Sample, b: Sample) -> float | None:
        width, middle = b.value - a.value, (a.value + b.value) / 2
        invalid_between = any(a.value < each.value < b.value for each in self.samples)
        if width <= self.tolerance * 1.0001 or invalid_between:
            return None
        first, second = a.margin(self.guide), b.margin(self.guide)
        if first is None or second is None or first * second >= 0:
            return middle
        # Where the margin crosses zero, but near enough to the middle that halving would still finish.
        halvings = math.ceil(math.log2(width / self.tolerance))
        reach = self.tolerance * 2 ** min(self.left - 1, halvings - 0.4)
        slack = max(0.0, min(reach - width / 2, width / 4, width / 2 - self.tolerance * 0.9))
        return max(middle - slack, min(middle + slack, a.value + width * first / (first - second)))

    @property
    def failing(self) -> Sample | None:
        samples = self.turns[0] if self.turns else self.valid
        return next((each for each in samples if not each.result.passed), None)

    @property
    def doubts(self) -> list[str]:
        doubts = [f"the verdict changes {len(self.turns)} times"] if len(self.turns) > 1 else []
        for a, b in self.turns[:1]:
            if b.value - a.value > self.tolerance * 1.0001:
                doubts.append(f"it was not narrowed to {self.tolerance:g}")
            if not (a.result.repeats and b.result.repeats):
                doubts.append("these flights do not repeat, so a value near it may go either way")
        return doubts

    @property
    def answer(self) -> str:
        name, head = self.name, self.plan.scenario.id
        if not self.valid:
            return f"No flight of {head} was a valid test: {self.samples[0].result.reason}"
        if not self.turns:
            passed = self.valid[0].result.passed
            span = Range(self.valid[0].value, self.valid[-1].value)
            return (
                f"{head} {'passed' if passed else 'failed'} at all {len(self.valid)} values "
                f"of {name} that were flown, in {span}."
            )
        sides = " and ".join(
            f"{'passes' if each.result.passed else 'fails'} at {name} = {each.value:g}"
            for each in self.turns[0]
        )
        unclean = f" The boundary is not clean: {'; '.join(self.doubts)}." if self.doubts else ""
        return f"{head} {sides}, found in {len(self.samples)} flights.{unclean}"
