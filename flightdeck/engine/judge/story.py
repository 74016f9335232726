"""The story of a run that did not pass: its cause, and the few moments that led to it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from attrs import evolve, frozen

from flightdeck.engine.formatting import some
from flightdeck.engine.judge.account.entry import ARMING, FAILSAFE, MODE_CHANGE, AccountEntry
from flightdeck.engine.judge.checks import CHECKS, Check
from flightdeck.engine.judge.crash import NEAR_GROUND
from flightdeck.engine.judge.criteria import Finding
from flightdeck.engine.judge.diagnosis.diagnose import diagnose
from flightdeck.engine.judge.fleet import Participant, account_row, said_of
from flightdeck.engine.judge.record import FlightRecord, first_start
from flightdeck.engine.judge.texts import warnings_in
from flightdeck.engine.judge.verdict import Decision
from flightdeck.engine.logs.recording import Recording
from flightdeck.engine.logs.run import RunLogs
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import CheckOutcome, Code, StepStatus, Verdict
from flightdeck.engine.spec.scenario.model import in_procedure

MOST_MOMENTS = 10
REPEATED_WITHIN = 35.0
"""Seconds. ArduPilot repeats a pre-arm complaint every 30, for as long as it holds."""
AFTER = 1.0
"""Seconds after the failure in which the autopilot may still explain it."""
_INTERVENTIONS = ("set_param", "command", "disarm", "switch")
_ENDINGS = ("land", "return", "mission")
_TOLD_BY_THE_STEPS = ("pilot", "collision")
_WORTH = (
    "warning",
    "step",
    "params",
    "removal",
    "fault",
    "change",
    "diagnosis",
    "failsafe",
    "failure",
)
"""Kinds of moment. When there are too many, the earlier kinds go first."""


@frozen
class Moment:
    """One line of a failure's timeline."""

    at: float
    kind: str
    text: str
    quotation: str = ""
    """The autopilot's own words in it."""

    def __str__(self) -> str:
        return f"{self.at:6.1f} s  " + self.text


class Story(NamedTuple):
    """A failure's cause in plain words, and its timeline."""

    reason: str
    moments: list[Moment]


def tell(
    verdict: Decision,
    record: FlightRecord,
    participants: Sequence[Participant],
    findings: Sequence[Finding],
    checks: Sequence[Check],
    account: Sequence[AccountEntry],
    params: Sequence[str],
) -> Story:
    """`params` are those that the user set, as NAME=VALUE."""
    about_the_flight = (
        verdict.verdict in (Verdict.FAIL, Verdict.INVALID) or verdict.code == Code.SIMULATOR_FROZEN
    )
    if not about_the_flight or verdict.code == Code.NOTHING_FLOWN:
        return Story(verdict.reason, [])
    failures = list(_failures(verdict, record, findings, checks, account))
    end = max(moment.at for moment in failures)
    moments = (
        [Moment(0.0, "params", msg("parameters set: {params}", params=some(params, 8)))]
        if params
        else []
    )
    remarks = ""
    for name, _, own, logs in participants:
        told = [
            *_interventions(own),
            *_changes(own, logs, [entry for entry in account if entry.vehicle == name]),
        ]
        told += _warnings(logs, first_start(own.steps) or 0.0, end, [*told, *failures])
        moments += [evolve(moment, text=said_of(name, moment.text)) for moment in told]
        remarks += _stayed_down(verdict, own, logs)
        if verdict.verdict == Verdict.FAIL and logs.own:
            moments += [
                evolve(moment, text=said_of(name, moment.text))
                for moment in _diagnosed(own, logs.own)
            ]
    moments = [moment for moment in moments if moment.at <= end + AFTER] + failures
    kept = sorted(moments, key=lambda moment: (_WORTH.index(moment.kind), moment.at))[
        -MOST_MOMENTS:
    ]
    kept.sort(key=lambda moment: (moment.at, _WORTH.index(moment.kind)))
    return Story(
        verdict.reason + remarks + _cause(verdict, kept),
        kept if len(kept) > 1 or verdict.verdict == Verdict.FAIL else [],
    )


def _failures(
    verdict: Decision,
    record: FlightRecord,
    findings: Sequence[Finding],
    checks: Sequence[Check],
    account: Sequence[AccountEntry],
) -> Iterator[Moment]:
    """At least one."""
    found = [
        Moment(check.at, "failure", _without_its_time(check, account))
        for check in checks
        if check.outcome == CheckOutcome.FAILED and check.at is not None
    ]
    for finding in [finding for finding in findings if finding.outcome == CheckOutcome.FAILED][:2]:
        at = (finding.end if finding.awaited or finding.at is None else finding.at) or record.end
        what = finding.text
        if finding.awaited:
            what = msg("'{awaited}' never came true", awaited=finding.awaited)
        found.append(Moment(at, "failure", msg("{id} failed: {what}", id=finding.id, what=what)))
    stopped = (
        step for step in record.steps if step.status in (StepStatus.FAILED, StepStatus.REFUSED)
    )
    if step := next((step for step in stopped if not in_procedure(step.id)), None):
        # Where a criterion has the headline, only this line says why the step stopped.
        hidden = verdict.code == Code.CRITERION_FAILED and record.ending
        why = msg(" ({reason})", reason=hidden.reason) if hidden else ""
        text = msg(
            "{id} {status}: {summary}{why}",
            id=step.id,
            status=step.status,
            summary=step.summary,
            why=why,
        )
        found.append(Moment(step.end or record.end, "failure", text))
    yield from found or [Moment(record.end, "failure", msg("the flight ended"))]


def _without_its_time(check: Check, account: Sequence[AccountEntry]) -> str:
    for entry in account:
        if (entry.check, entry.at, entry.vehicle) == (check.id, check.at, check.vehicle):
            return account_row(entry)[0]
    return check.detail


def _interventions(record: FlightRecord) -> Iterator[Moment]:
    for fault in record.faults:
        if fault.injected_at is not None:
            how = "" if fault.activated else msg(", but not proven")
            given = fault.arguments
            name = f"{fault.kind} (" + given + ")" if given else fault.kind
            yield Moment(
                fault.injected_at,
                "fault",
                msg("the fault {name} was injected{how}", name=name, how=how),
            )
        if fault.removed_at is not None and fault.must_clear and fault.concluded:
            yield Moment(
                fault.removed_at, "removal", msg("the fault {kind} was removed", kind=fault.kind)
            )
    for step in record.steps:
        if (
            step.kind in _INTERVENTIONS
            and step.status == StepStatus.DONE
            and not in_procedure(step.id)
        ):
            yield Moment(
                step.start or 0.0, "step", msg("the scenario ran {summary}", summary=step.summary)
            )


def _changes(
    record: FlightRecord, logs: RunLogs, account: Sequence[AccountEntry]
) -> Iterator[Moment]:
    """What the autopilot did by itself, and is explained. The rest is told among the failures."""
    endings = [
        step for step in record.steps if step.kind in _ENDINGS and step.status == StepStatus.DONE
    ]
    failsafes = [entry.at for entry in account if entry.check == FAILSAFE]
    for entry in account:
        if (
            entry.is_routine
            or not entry.cause
            or entry.check not in (FAILSAFE, MODE_CHANGE, ARMING)
        ):
            continue
        is_planned = any((step.start or 0) <= entry.at <= (step.end or 0) for step in endings)
        is_planned |= entry.check == ARMING and _has_landed(logs.telemetry, entry.at)
        is_told = entry.check == MODE_CHANGE and any(abs(at - entry.at) <= 1.2 for at in failsafes)
        if entry.check == FAILSAFE or not (is_planned or is_told):
            text = (
                msg("{what}: {detail}", what=entry.what, detail=entry.detail)
                if entry.detail
                else entry.what
            )
            yield Moment(entry.at, "failsafe" if entry.check == FAILSAFE else "change", text)


def _has_landed(log: Recording, at: float) -> bool:
    """Disarming then is only the end of the landing, and explains nothing."""
    mode = log.mode_table.name_of(float(log.series("mode").at(at)))
    is_landing = log.mode_table.ends_on_the_ground(mode) or log.mode_table.is_a(mode, "return")
    return is_landing and bool(log.series("airborne").at(at + AFTER) == 0)


def _diagnosed(record: FlightRecord, log: Recording) -> Iterator[Moment]:
    """What the autopilot's own log points to, unless that is only the fault that was injected."""
    injected = {fault.kind for fault in record.faults}
    for cause in diagnose(log, is_whole=True).causes[:1]:
        if cause.code not in injected and cause.code not in _TOLD_BY_THE_STEPS:
            yield Moment(cause.at, "diagnosis", msg("its log shows: {cause}", cause=cause.told))


def _warnings(logs: RunLogs, began: float, end: float, told: Sequence[Moment]) -> list[Moment]:
    """Each text once. Those of a start-up that succeeded have passed, and say nothing."""
    said = [
        warning
        for warning in warnings_in(logs.telemetry, logs.own)
        if began <= warning.at <= end + AFTER
    ]
    if not began:
        lasting = {text.text for text in said if text.at > end - REPEATED_WITHIN}
        said = [text for text in said if text.text in lasting]
    moments = []
    for text, count in Counter(warning.text for warning in said).items():
        if not any(text in moment.text for moment in told):
            at = next(warning.at for warning in said if warning.text == text)
            times = msg(", {count} times", count=count) if count > 1 else ""
            moments.append(
                Moment(
                    at,
                    "warning",
                    msg('the autopilot said "{text}"{times}', text=text, times=times),
                    text,
                )
            )
    return moments


def _stayed_down(verdict: Decision, record: FlightRecord, logs: RunLogs) -> str:
    """What a takeoff's timeout leaves unsaid."""
    failed = any(
        step.kind == "takeoff" and step.status == StepStatus.FAILED for step in record.steps
    )
    height = logs.telemetry.height_over_ground().known()
    throttle = logs.telemetry.series("throttle").known()
    if not (failed and verdict.code == Code.STEP_TIMEOUT and len(height) and len(throttle)):
        return ""
    rise = height.v.max() - height.v[0]
    how = (
        msg("never left the ground")
        if rise < NEAR_GROUND
        else msg("rose {rise:.1f} m at most", rise=rise)
    )
    return msg(
        ". The aircraft {how}, and its throttle reached {max:.0f}%", how=how, max=throttle.v.max()
    )


def _cause(verdict: Decision, moments: Sequence[Moment]) -> str:
    """What a reason that names only a symptom lacks: the likeliest event behind it."""
    if verdict.verdict != Verdict.FAIL or verdict.code in (
        CHECKS["failsafe"].code,
        Code.SCRIPT_ERROR,
    ):
        return ""
    failed_at = min(moment.at for moment in moments if moment.kind == "failure")
    earlier = [moment for moment in moments if moment.at <= failed_at + 0.15]
    failsafes = [moment for moment in earlier if moment.kind == "failsafe"]
    faults = [moment for moment in earlier if moment.kind == "fault"]
    others = (
        [moment for moment in earlier if moment.kind == kind]
        for kind in ("step", "warning", "change")
    )
    cause = next((of_kind[-1] for of_kind in (failsafes, faults, *others) if of_kind), None)
    if not cause or (cause.quotation and cause.quotation in verdict.reason):
        return ""
    return msg(". Before that, at {at:.1f} s, {text}", at=cause.at, text=cause.text)
