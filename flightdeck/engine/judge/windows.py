"""Finds the window of every criterion of a flight, and judges each."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from attrs import evolve, frozen

from flightdeck.engine.judge.account.modes import was_commanded
from flightdeck.engine.judge.aggregates import aggregated
from flightdeck.engine.judge.criteria import (
    Finding,
    judge_metric,
    judge_temporal,
)
from flightdeck.engine.judge.metric import METRICS, Measurement
from flightdeck.engine.judge.record import FlightRecord, StepRecord, first_start
from flightdeck.engine.judge.sampling import SLACK, Evidence
from flightdeck.engine.logs.recording import Recording
from flightdeck.engine.messages import msg, own_word
from flightdeck.engine.outcomes import CheckOutcome, StepStatus
from flightdeck.engine.spec.expressions.evaluate import Scope, number
from flightdeck.engine.spec.expressions.names import Input
from flightdeck.engine.spec.scenario.model import Criterion, Procedure, Scenario, Step, StepSequence

INSTANT = 0.5
"""Seconds. A step that is over sooner, and names no time, only gave an order."""


@frozen
class PlacedCriterion:
    """A criterion, and where it sits in one flight."""

    criterion: Criterion
    inputs: Mapping[str, Input]
    prefix: str
    step: str
    start: float | None = None
    natural_end: float | None = None
    """The end of what it stands under. None while that is open, or if it was cut short."""
    why_not: str = ""
    applies: bool = True
    least: float = 0.0
    reacts: bool = False
    """Whether it is about the response to a fault."""

    @property
    def own_end(self) -> float | None:
        window = self.criterion.window
        if window is None or self.start is None:
            return None
        return self.start + number(window, Scope(self.inputs))


def place_criteria(
    scenario: Scenario,
    procedures: Mapping[str, Procedure],
    record: FlightRecord,
    armed_at: float | None,
) -> list[PlacedCriterion]:
    start = began = first_start(record.steps)
    if start is not None and armed_at is not None:
        start = armed_at
    placed = list(_under_steps(scenario, scenario.inputs, "", record))
    for call in record.calls:
        procedure, prefix = procedures[call.procedure], f"{call.step}/"
        step = record.step(call.step)
        assert step
        placed += _under_steps(procedure, call.inputs, prefix, record)
        end = step.end if step.status == StepStatus.DONE else None
        placed += [
            PlacedCriterion(criterion, call.inputs, prefix, step.id, step.start, end)
            for criterion in procedure.expect
        ]
    order = {step.id: index for index, step in enumerate(record.steps)}
    placed.sort(key=lambda criterion: order.get(criterion.step, len(order)))
    end = record.end if record.finished else None
    why_not = msg("no step began") if start is None else ""
    for criterion in scenario.expect:
        # A program is at work before it arms the vehicle.
        of_programs = criterion.condition.asks - {"said"} and not (
            criterion.condition.signals or criterion.window
        )
        since = began if of_programs else start
        placed.append(PlacedCriterion(criterion, scenario.inputs, "", "", since, end, why_not))
    return list(map(_in_a_branch, placed)) if scenario.branch else placed


def _in_a_branch(placed: PlacedCriterion) -> PlacedCriterion:
    """A branch may give up what the scenario set out to do, and keeps only its limits."""
    if placed.step or placed.criterion.shape not in ("always", "never"):
        why_not = msg("a branch is judged only by `always` and `never` for the whole flight")
        return evolve(placed, start=None, why_not=why_not, applies=False)
    return placed


def _under_steps(
    script: StepSequence, inputs: Mapping[str, Input], prefix: str, record: FlightRecord
) -> Iterator[PlacedCriterion]:
    for step in script.steps:
        flown = record.step(prefix + step.id) or StepRecord(prefix + step.id, step.kind, "")
        for criterion in step.criteria:
            blank = PlacedCriterion(criterion, inputs, prefix, flown.id)
            if flown.status == StepStatus.SKIPPED:
                yield evolve(blank, why_not=msg("its step was skipped"), applies=False)
            elif flown.start is None:
                yield evolve(blank, why_not=msg("its step was not reached"))
            elif step.kind == "program" and (program := record.program(flown.id)):
                end = program.ended_at or (record.end if record.finished else None)
                is_cut = flown.status in (StepStatus.FAILED, StepStatus.ABANDONED)
                yield evolve(blank, start=flown.start, natural_end=flown.end if is_cut else end)
            elif step.kind == "fault":
                yield _under_fault(blank, step, record)
            else:
                ended = flown.status in (
                    StepStatus.DONE,
                    StepStatus.FAILED,
                    StepStatus.REFUSED,
                    StepStatus.ABANDONED,
                )
                timed = criterion.window or "for" in step.arguments
                end, least = flown.end if ended else None, 0.0 if timed else INSTANT
                yield evolve(blank, start=flown.start, natural_end=end, least=least)


def _under_fault(blank: PlacedCriterion, step: Step, record: FlightRecord) -> PlacedCriterion:
    fault = record.fault(blank.step)
    flight_end = record.end if record.finished else None
    if not (fault and fault.activated):
        return evolve(blank, why_not=msg("its fault was not proven"))
    if not any(blank.criterion is criterion for criterion in step.recovery):
        end = fault.removed_at if fault.cleared else flight_end
        return evolve(blank, start=fault.activated_at, natural_end=end, reacts=True)
    if not fault.cleared:
        return evolve(blank, why_not=msg("its fault was not proven to clear"))
    return evolve(blank, start=fault.cleared_at, natural_end=flight_end)


def judge_placed(
    placed: PlacedCriterion,
    evidence: Evidence,
    metrics: Mapping[str, Measurement],
) -> Finding:
    record, telemetry = evidence.record, evidence.telemetry
    criterion, condition = placed.criterion, placed.criterion.condition
    keys = {name: _metric_key(name, placed, metrics) for name in sorted(condition.metrics)}
    blank = Finding(
        placed.prefix + criterion.id,
        str(criterion),
        awaited=str(condition) if criterion.shape == "eventually" else "",
        step=placed.step,
        signals=tuple(sorted(condition.signals)),
        metrics=tuple(key for key in keys.values() if key in metrics),
        applies=placed.applies,
        requirements=criterion.requirements,
    )
    if placed.start is None:
        return evolve(blank, detail=placed.why_not)
    if criterion.shape != "metric":
        end = placed.own_end if criterion.window else placed.natural_end
        closed = end is not None and end <= record.end + SLACK
        until = min(end, record.end) if end is not None else record.end
        window = evidence.window(placed.start, until, closed, placed.least)
        found = judge_temporal(blank, criterion, placed.inputs, evidence, window)
        if (
            placed.reacts
            and criterion.shape == "eventually"
            and _is_our_doing(found, record, telemetry)
        ):
            detail = msg(
                "the scenario itself changed the mode at {at:.1f} s, which is no reaction",
                at=found.at,
            )
            return evolve(found, outcome=CheckOutcome.NOT_JUDGED, margin=None, detail=detail)
        return found
    if not record.finished and not all("." in key and key in metrics for key in keys.values()):
        return evolve(blank, detail=msg("the flight did not finish"))
    absent = Measurement(
        None,
        "",
        "",
        reason=msg("this step or a {vehicle} does not have it", vehicle=own_word(record.vehicle)),
    )
    needing_a_pack = {name for name in keys if name in METRICS and METRICS[name].needs_pack}
    no_pack = evolve(
        absent, reason=msg("it needs an `aircraft` with rotors and a battery's capacity")
    )
    measured = {
        name: metrics.get(key, no_pack if name in needing_a_pack else absent)
        for name, key in keys.items()
    }
    for aggregate in condition.aggregates:
        if placed.natural_end is None:
            return evolve(blank, detail=msg("the flight ended before its window did"))
        window = evidence.window(placed.start, placed.natural_end)
        measured[aggregate.name] = aggregated(aggregate, placed.inputs, evidence, window)
    return judge_metric(blank, criterion, placed.inputs, evidence, measured)


def _is_our_doing(found: Finding, record: FlightRecord, telemetry: Recording) -> bool:
    """Whether it came true by a change of mode that was commanded."""
    changes = (at for at, _ in telemetry.modes if at == found.at and at != found.start)
    by_mode = found.outcome == CheckOutcome.PASSED and "mode" in found.signals
    return by_mode and any(was_commanded(telemetry, record.kind, at) for at in changes)


def _metric_key(name: str, placed: PlacedCriterion, metrics: Mapping[str, Measurement]) -> str:
    """Under a step, a bare name means that step's metric if it has one."""
    if "." in name:
        return placed.prefix + name
    own = f"{placed.step}.{name}"
    return own if own in metrics else name
