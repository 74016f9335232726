"""Finds the value at which a scenario starts to fail, guided by its margins."""

from __future__ import annotations

import math
from itertools import pairwise
from pathlib import Path
from typing import Any

from attrs import frozen

from flightdeck.engine.errors import InputError
from flightdeck.engine.evidence.result import TRAINER_NOTE, Result
from flightdeck.engine.flight.plan import Plan
from flightdeck.engine.reports.document import Block, Document, Table, Text
from flightdeck.engine.spec.ranges import Range
from flightdeck.engine.spec.writing import with_defaults
from flightdeck.engine.studies.batch import Batch
from flightdeck.engine.studies.study import HEADING, with_values

FLIGHTS = 12
BAR = 14


@frozen
class Sample:
    value: float
    result: Result

    @property
    def valid(self) -> bool:
        return self.result.verdict in ("pass", "fail")

    def margin(self, criterion: str | None) -> float | None:
        return next(
            (
                c.margin
                for c in self.result.criteria
                if c.id == criterion and c.outcome != "not_judged"
            ),
            None,
        )


class Search:
    def __init__(
        self,
        plan: Plan,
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

    def _fly(self, *values: float) -> None:
        fresh = [
            v
            for v in dict.fromkeys(float(f"{each:.6g}") for each in values)
            if all(v != p.value for p in self.samples)
        ]
        fresh = fresh[: self.left]
        results = self.batch.fly(
            [with_values(self.plan, {self.name: each}, self.plan.seed) for each in fresh]
        )
        self.batch.controls.raise_if_cancelled()
        self.samples = sorted(
            [*self.samples, *map(Sample, fresh, results)], key=lambda each: each.value
        )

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
                if each.outcome == "failed" and each.margin is not None:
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
        if all(each.result.verdict in ("skipped", "error") for each in self.samples):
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
            self._fly(
                *(
                    (a.value + b.value) / 2
                    for a, b in gaps
                    if b.value - a.value > 2 * self.tolerance
                )
            )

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
        if width <= self.tolerance * 1.0001 or any(
            a.value < each.value < b.value for each in self.samples
        ):
            return None
        first, second = a.margin(self.guide), b.margin(self.guide)
        if first is None or second is None or first * second >= 0:
            return middle
        # Where the margin crosses zero, but near enough to the middle that halving would still finish.
        reach = self.tolerance * 2 ** min(
            self.left - 1, math.ceil(math.log2(width / self.tolerance)) - 0.4
        )
        slack = max(0.0, min(reach - width / 2, width / 4, width / 2 - self.tolerance * 0.9))
        return max(middle - slack, min(middle + slack, a.value + width * first / (first - second)))

    @property
    def failing(self) -> Sample | None:
        return next(
            (
                each
                for each in (self.turns[0] if self.turns else self.valid)
                if not each.result.passed
            ),
            None,
        )

    @property
    def doubts(self) -> list[str]:
        doubts = [f"the verdict turns {len(self.turns)} times"] if len(self.turns) > 1 else []
        for a, b in self.turns[:1]:
            if b.value - a.value > self.tolerance * 1.0001:
                doubts.append(f"it was not narrowed to {self.tolerance:g}")
            if not (a.result.deterministic and b.result.deterministic):
                doubts.append("these flights do not repeat, so a value near it may go either way")
        return doubts

    @property
    def answer(self) -> str:
        name, head = self.name, self.plan.scenario.id
        if not self.valid:
            return f"No flight of {head} was a valid test: {self.samples[0].result.reason}"
        if not self.turns:
            how = "passed" if self.valid[0].result.passed else "failed"
            span = Range(self.valid[0].value, self.valid[-1].value)
            return f"{head} {how} at all {len(self.valid)} values of {name} that were flown, in {span}."
        sides = " and ".join(
            f"{'passes' if each.result.passed else 'fails'} at {name} = {each.value:g}"
            for each in self.turns[0]
        )
        unclean = f" The boundary is not clean: {'; '.join(self.doubts)}." if self.doubts else ""
        return f"{head} {sides}, found in {len(self.samples)} flights.{unclean}"

    def save_failing(self, path: Path) -> Path | None:
        """Beside any file of that name, never over it."""
        if not (sample := self.failing):
            return None
        plan = with_values(self.plan, {self.name: sample.value}, self.plan.seed)
        note = f"Fails with {self.name} = {sample.value:g} and seed {plan.seed}: {sample.result.reason}"
        home = (
            plan.scenario.launch_point
            if self.name == HEADING and plan.heading is not None
            else None
        )
        text = with_defaults(
            plan.scenario,
            plan.params,
            note,
            home and {"lat": home.lat, "lon": home.lon, "alt": home.alt, "heading": plan.heading},
        )
        names = (path.with_stem(f"{path.stem}-{n}") if n > 1 else path for n in range(1, 10**6))
        target = next(
            each for each in names if not each.exists() or each.read_bytes() == text.encode()
        )
        target.parent.mkdir(parents=True, exist_ok=True)
        for name, data in plan.scenario.files.items():
            if not target.with_name(name).exists():
                target.with_name(name).write_bytes(data)
        target.write_text(text, "utf-8")
        return target

    def to_dict(self) -> dict[str, Any]:
        boundary = self.turns and {
            "pass" if each.result.passed else "fail": each.value for each in self.turns[0]
        }
        return {
            "answer": self.answer,
            "name": self.name,
            "boundary": boundary or None,
            "clean": bool(self.turns) and not self.doubts,
            "doubts": self.doubts,
            "criterion": self.guide,
            "flights": [
                {
                    "value": each.value,
                    "verdict": each.result.verdict,
                    "margin": each.margin(self.guide),
                    "run_id": each.result.run_id,
                }
                for each in self.samples
            ],
        }

    def document(self) -> Document:
        guide = self.guide
        margins = [each.margin(guide) for each in self.samples]
        # Deep failures are cut off, or they would flatten the margins near the boundary.
        scale = max((each for each in margins if each), default=1.0)
        scale = scale if scale > 0 else max(abs(each or 0) for each in margins)

        def bar(margin: float | None) -> str:
            length = min(BAR, math.ceil(abs(margin or 0) / scale * BAR))
            left, right = (length, 0) if (margin or 0) < 0 else (0, length)
            return "·" * (BAR - left) + "█" * left + "│" + "█" * right

        rows = [
            (
                each.result.verdict,
                f"{each.value:g}",
                "" if margin is None else f"{margin:+.3g}",
                bar(margin),
                each.result.code or "",
            )
            for each, margin in zip(self.samples, margins, strict=True)
        ]
        blocks: list[Block] = [Table(rows, ("Verdict", self.name, "Margin", guide or "", "Code"))]
        blocks += [Text(TRAINER_NOTE)] if self.plan.firmware.tier == "trainer" else []
        return Document(
            f"Search of {self.name}", "", self.answer, [("Margin against the value", blocks)]
        )
