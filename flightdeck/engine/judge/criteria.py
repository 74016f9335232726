"""Judges one criterion over one window."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from attrs import evolve, frozen

from flightdeck.engine.judge.aggregates import Measures
from flightdeck.engine.judge.metric import Measurement
from flightdeck.engine.judge.sampling import SLACK, Evidence, Sampled, Window, sampled
from flightdeck.engine.messages import join, msg
from flightdeck.engine.outcomes import CheckOutcome
from flightdeck.engine.scales import Array
from flightdeck.engine.signals import signal_named
from flightdeck.engine.spec.expressions.evaluate import (
    ConditionResult,
    Scope,
    has_parts,
    number,
    truth,
)
from flightdeck.engine.spec.expressions.expression import TEXTS, Expression
from flightdeck.engine.spec.expressions.names import Input
from flightdeck.engine.spec.scenario.model import Criterion


@frozen
class Finding:
    """The outcome of a criterion. The margin is positive on the good side of the limit."""

    id: str
    text: str
    outcome: CheckOutcome = CheckOutcome.NOT_JUDGED
    margin: float | None = None
    unit: str = ""
    at: float | None = None
    detail: str = ""
    step: str = ""
    start: float | None = None
    end: float | None = None
    signals: tuple[str, ...] = ()
    metrics: tuple[str, ...] = ()
    limits: tuple[float, ...] = ()
    """Of a condition on one signal: the values at which it turns."""
    awaited: str = ""
    """Of an `eventually`: what had to come true."""
    applies: bool = True
    """False under a step that its `when` skipped."""
    first_at: float | None = None
    """Of an `always` or a `never` that failed: when it first did not hold. `at` is the worst moment."""
    requirements: tuple[str, ...] = ()

    @property
    def judged(self) -> bool:
        return self.outcome != CheckOutcome.NOT_JUDGED

    def describe(self) -> str:
        when = "" if self.at is None else msg(" at {at:.1f} s", at=self.at)
        if not self.judged:
            return msg("not judged: {detail}", detail=self.detail)
        if self.first_at is not None and self.at is not None and self.at - self.first_at > 0.05:
            when = msg(
                " at {at:.1f} s, and first at {first_at:.1f} s", at=self.at, first_at=self.first_at
            )
        amount = "" if self.margin is None else f"{abs(self.margin):.3g} {self.unit}".strip()
        if self.outcome == CheckOutcome.PASSED:
            return (
                msg("passed with {amount} to spare{when}", amount=amount, when=when)
                if self.margin
                else msg("passed{when}", when=when)
            )
        failed = (
            msg("failed by {amount}{when}", amount=amount, when=when)
            if amount
            else msg("failed{when}", when=when)
        )
        return failed + (msg(" ({detail})", detail=self.detail) if self.detail else "")


class _Sweep(Sampled):
    VALUES = np.arange(-2000, 2000, 0.25) + 0.001

    def value(self, name: str) -> Any:
        return self.VALUES


def _limits(condition: Expression, sweep: _Sweep) -> tuple[float, ...]:
    if condition.asks or [signal_named(name).kind for name in condition.signals] != ["number"]:
        return ()
    margin = truth(condition, sweep).margin
    turns = np.flatnonzero(
        np.isfinite(margin[1:]) & (np.sign(margin[1:]) * np.sign(margin[:-1]) < 0)
    )
    exact = sweep.VALUES[turns] + 0.25 * margin[turns] / (margin[turns] - margin[turns + 1])
    return tuple(round(value, 3) for value in exact.tolist()) if len(turns) <= 4 else ()


def judge_temporal(
    blank: Finding,
    criterion: Criterion,
    inputs: Mapping[str, Input],
    evidence: Evidence,
    window: Window,
) -> Finding:
    condition = criterion.condition
    if not window.end >= window.start:
        return evolve(blank, detail=msg("its window ends before it begins"))
    if why := evidence.why_unlogged(condition):
        return evolve(blank, detail=why)
    scope = sampled(condition, inputs, evidence, window)
    if not len(times := scope.times):
        detail = msg(
            "the log has no {logged} in its window. To allow that, use count()",
            logged=condition.logged[0],
        )
        return evolve(blank, detail=detail)
    found = truth(condition, scope)
    found = ConditionResult(*(np.broadcast_to(part, times.shape) for part in found))
    if criterion.shape == "eventually":
        steady = number(criterion.steady, Scope(inputs)) if criterion.steady else 0.0
        outcome, decider, best = _eventually(_steadily(found, times, steady), window.closed)
    else:
        tolerate = number(criterion.tolerate, Scope(inputs)) if criterion.tolerate else 0.0
        wanted = found.negated() if criterion.shape == "never" else found
        outcome, decider, best = _always(
            wanted, np.diff(times, append=times[-1] + 0.1), tolerate, window.closed
        )
        if outcome == CheckOutcome.PASSED and (
            why := _why_empty(condition, evidence, window, tolerate)
        ):
            return evolve(blank, start=window.start, end=window.end, detail=why)
        if outcome == CheckOutcome.FAILED:
            blank = evolve(blank, first_at=float(times[(wanted.holds == 0).argmax()]))
    units = {signal_named(name).unit for name in condition.signals} - {""}
    blank = evolve(
        blank, start=window.start, end=window.end, unit=units.pop() if len(units) == 1 else ""
    )
    blank = evolve(blank, limits=_limits(condition, _Sweep(inputs, evidence, window.start)))
    moment = scope.one(decider)
    if outcome == CheckOutcome.NOT_JUDGED:
        lacking = [name for name in sorted(condition.signals) if np.isnan(moment.value(name))]
        if not np.isnan(found.holds[decider]):
            return evolve(
                blank, detail=msg("the flight ended before its window did"), margin=_finite(best)
            )
        return evolve(
            blank,
            detail=msg(
                "no data for {lacking} at {times:.1f} s",
                lacking=", ".join(lacking) or condition,
                times=times[decider],
            ),
        )
    seen = join(
        ", ",
        [
            *(
                msg("{signal} {signal2}", signal=signal, signal2=_shown(signal, moment))
                for signal in sorted(condition.signals)
            ),
            *_quoted(condition, moment),
        ],
    )
    return evolve(
        blank, outcome=outcome, margin=_finite(best), at=float(times[decider]), detail=seen
    )


def _why_empty(condition: Expression, evidence: Evidence, window: Window, tolerate: float) -> str:
    """Why a condition that held throughout this window shows nothing, if that is so."""
    length = window.end - window.start
    counts = [
        len(evidence.series(signal).between(window.start, window.end + SLACK))
        for signal in condition.signals
    ]
    if length < max(window.least, SLACK) or (max(counts, default=2) < 2 and not condition.logged):
        return msg(
            "its window of {length:.1f} s is too short to show anything. Give it a longer `for`",
            length=length,
        )
    if tolerate >= length - SLACK:
        return msg(
            "it tolerates {tolerate:g} s of a window of {length:.1f} s, so it cannot fail",
            tolerate=tolerate,
            length=length,
        )
    return ""


def _quoted(condition: Expression, moment: Sampled) -> list[str]:
    """The line that came at this moment, if the condition asks for it."""
    lines = (
        line for text in TEXTS if text in condition.asks for line in moment.evidence.lines(text)
    )
    just_then = (text for at, text in lines if abs(at - moment.times) < 1e-6)
    return [
        f'"{text}"'
        for text in just_then
        if any(has_parts(text, [part]) for part in condition.texts)
    ][:1]


def _steadily(found: ConditionResult, times: Array, seconds: float) -> ConditionResult:
    """True at the samples at which it has been true for so long. The margin is the least in that time."""
    if not seconds:
        return found
    firsts = np.searchsorted(times, times - seconds + SLACK, side="right") - 1
    edges = np.column_stack([firsts.clip(0), np.arange(len(times)) + 1]).ravel()
    holds, margin = (np.minimum.reduceat(np.append(values, 0), edges)[::2] for values in found)
    return ConditionResult(np.where(firsts < 0, 0, holds), np.where(firsts < 0, -math.inf, margin))


def _eventually(found: ConditionResult, closed: bool) -> tuple[CheckOutcome, int, float]:
    """The outcome, the sample that decided it, and the margin."""
    last = len(found.holds) - 1
    if (true := found.holds == 1).any():
        return CheckOutcome.PASSED, int(true.argmax()), float(found.margin[true].max())
    if (unknown := np.isnan(found.holds)).any():  # it may have been true just then
        return CheckOutcome.NOT_JUDGED, int(unknown.argmax()), math.nan
    best = float(np.nanmax(found.margin))
    closest = int(np.nanargmax(found.margin)) if math.isfinite(best) else last
    return CheckOutcome.FAILED if closed else CheckOutcome.NOT_JUDGED, closest, best


def _always(
    wanted: ConditionResult, lasting: Array, tolerate: float, closed: bool
) -> tuple[CheckOutcome, int, float]:
    unknown = np.isnan(wanted.holds)
    if unknown.all():
        return CheckOutcome.NOT_JUDGED, 0, math.nan
    known = np.flatnonzero(~unknown)
    worst_first = known[np.lexsort((wanted.margin[known], wanted.holds[known]))]
    forgiven = (
        np.searchsorted(np.cumsum(lasting[worst_first]), tolerate + SLACK) if tolerate > 0 else 0
    )
    worst = int(worst_first[min(int(forgiven), len(known) - 1)])
    margin = float(wanted.margin[worst])
    if wanted.holds[worst] == 0:
        return (
            CheckOutcome.FAILED if closed or forgiven < len(known) else CheckOutcome.NOT_JUDGED,
            worst,
            margin,
        )
    if unknown.any():
        return CheckOutcome.NOT_JUDGED, int(unknown.argmax()), math.nan
    return CheckOutcome.PASSED if closed else CheckOutcome.NOT_JUDGED, worst, margin


def judge_metric(
    blank: Finding,
    criterion: Criterion,
    inputs: Mapping[str, Input],
    evidence: Evidence,
    measured: Mapping[str, Measurement],
) -> Finding:
    """`measured` holds each metric under the name by which the criterion calls it."""
    found = truth(criterion.condition, Measures(inputs, evidence, measured))
    if np.isnan(found.holds):
        why = [
            msg("{name}: {reason}", name=name, reason=measurement.reason)
            for name, measurement in measured.items()
            if measurement.value is None
        ]
        return evolve(
            blank,
            detail=join("; ", why) or msg("no data for {condition}", condition=criterion.condition),
        )
    units = {measurement.unit for measurement in measured.values()}
    return evolve(
        blank,
        outcome=CheckOutcome.PASSED if found.holds == 1 else CheckOutcome.FAILED,
        margin=_finite(found.margin),
        unit=units.pop() if len(units) == 1 else "",
        at=next(
            (measurement.at for measurement in measured.values() if measurement.at is not None),
            None,
        ),
        detail=", ".join(f"{name} {measurement}" for name, measurement in measured.items()),
    )


def _finite(value: Any) -> float | None:
    return float(value) + 0.0 if math.isfinite(value) else None


def _shown(name: str, moment: Sampled) -> str:
    value, signal = float(moment.value(name)), signal_named(name)
    if math.isnan(value):
        return "unknown"
    if signal.kind == "mode":
        return moment.evidence.telemetry_of(name.partition(".")[0]).mode_table.name_of(value)
    return (
        str(bool(value)).lower() if signal.kind == "flag" else f"{value:.4g} {signal.unit}".strip()
    )
