"""Whether a metric moved, and which way."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from attrs import frozen

from flightdeck.engine.errors import InputError, nearest
from flightdeck.engine.judge.metric import METRICS
from flightdeck.engine.reports.document import Table
from flightdeck.engine.spec.nodes import parse_number
from flightdeck.engine.studies.summary import Spread

FLOORS = {"m": 0.2, "s": 0.5, "m/s": 0.04, "deg": 1.0, "deg/s": 5.0, "": 0.5}
"""By unit: about what telemetry resolves, and what nobody would call a change."""
RELATIVE = 0.05
SPREADS = 1.5
"""A mean must also move by this many times the range between the baseline's own seeds."""


class Tolerances:
    def __init__(self, given: Mapping[str, str] | None = None) -> None:
        """By a metric's name, with or without its step, or `all`: an amount, or a share such as `10%`."""
        self.given = dict(given or {})
        for name, text in self.given.items():
            if (bare := name.rpartition(".")[2]) not in (*METRICS, "all"):
                raise InputError(f"there is no metric '{bare}' to tolerate", nearest(bare, METRICS))
            if (number := parse_number(text.removesuffix("%"))) is None or number < 0:
                raise InputError(
                    f"the tolerance of {name} cannot be '{text}'", "Write it like 0.2 or 10%."
                )

    def stated(self, name: str, baseline: Spread) -> float | None:
        names = (name, name.rpartition(".")[2], "all")
        if text := next((self.given[each] for each in names if each in self.given), None):
            amount = parse_number(text.removesuffix("%")) or 0.0
            return amount / 100 * abs(baseline.mean) if text.endswith("%") else amount
        return None

    def of(self, name: str, baseline: Spread) -> float:
        if (stated := self.stated(name, baseline)) is not None:
            return stated
        return max(
            FLOORS.get(baseline.unit, 0), RELATIVE * abs(baseline.mean), SPREADS * baseline.range
        )


@frozen
class Change:
    name: str
    outcome: str
    """`identical`, `improved`, `unchanged` or `degraded`; or `incomparable`, if only one side has it."""
    unit: str
    baseline: float | None
    value: float | None
    baseline_n: int
    n: int
    difference: float | None = None
    threshold: float | None = None

    @property
    def vanished(self) -> bool:
        return self.value is None

    @property
    def bad(self) -> bool:
        return self.vanished or self.outcome == "degraded"

    def __str__(self) -> str:
        if self.value is None:
            return f"{self.name} vanished"
        return f"{self.name} went from {self.baseline:.4g} to {self.value:.4g} {self.unit}".strip()


def changes_between(
    before: Mapping[str, Spread], after: Mapping[str, Spread], tolerances: Tolerances
) -> list[Change]:
    changes = []
    for name in {**before, **after}:
        old, new = before.get(name), after.get(name)
        if not (old and new):
            only = old or after[name]
            sides = (
                old.mean if old else None,
                new.mean if new else None,
                old.n if old else 0,
                new.n if new else 0,
            )
            changes.append(Change(name, "incomparable", only.unit, *sides))
            continue
        moved, threshold = new.mean - old.mean, tolerances.of(name, old)
        metric = METRICS.get(name.rpartition(".")[2])
        # A metric with no better side, such as a height, has drifted whichever way it went.
        better = metric is not None and metric.better == ("lower" if moved < 0 else "higher")
        outcome = "unchanged" if abs(moved) <= threshold else "improved" if better else "degraded"
        outcome = "identical" if old.values == new.values else outcome
        changes.append(
            Change(name, outcome, old.unit, old.mean, new.mean, old.n, new.n, moved, threshold)
        )
    return changes


def cells_of(change: Change) -> list[str]:
    def number(value: float | None, n: int) -> str:
        return (
            "none"
            if value is None
            else f"{value:.4g}" + (f" (n={n})" if max(change.n, change.baseline_n) > 1 else "")
        )

    moved = (
        ("vanished" if change.vanished else "new")
        if change.difference is None
        else f"{change.difference:+.3g}"
    )
    limit = "" if change.threshold is None else f"{change.threshold:.3g}"
    return [
        change.outcome,
        change.name,
        number(change.baseline, change.baseline_n),
        number(change.value, change.n),
        moved,
        limit,
        change.unit,
    ]


COLUMNS = ("Outcome", "Metric", "Baseline", "Now", "Change", "Threshold", "Unit")


def changes_table(changes: Sequence[Change]) -> Table:
    return Table(
        [cells_of(each) for each in sorted(changes, key=lambda each: not each.bad)], COLUMNS
    )
