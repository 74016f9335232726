"""The verdict: the first rule that applies decides."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from flightdeck.engine.errors import Cause
from flightdeck.engine.judge.account.entry import FALSE_POSITION, SCRIPT_ERROR, AccountEntry
from flightdeck.engine.judge.checks import CHECKS, Check
from flightdeck.engine.judge.criteria import Finding
from flightdeck.engine.judge.record import FlightRecord, Line
from flightdeck.engine.messages import join, msg
from flightdeck.engine.outcomes import Category, CheckOutcome, Code, StepStatus, Verdict
from flightdeck.engine.spec.scenario.model import in_procedure

EXIT_CODES: dict[str, int] = {
    Verdict.PASS: 0,
    Verdict.FAIL: 1,
    Verdict.INVALID: 3,
    Verdict.ERROR: 4,
    Verdict.SKIPPED: 5,
}
CANCELLED_EXIT_CODE = 130
VALID_TESTS = (Verdict.PASS, Verdict.FAIL)
"""The verdicts that say something about the aircraft."""
_SET_UP_WRONG = (
    Code.PROFILE_MISMATCH, Code.MODEL_INCOMPLETE, Code.WORLD_FAILED, Code.PLUGIN_FAILED, Code.SITL_NOT_CONNECTED,
    Code.NO_INSTANCE, Code.CONNECT_FAILED, Code.NOT_A_SIMULATOR,
)  # fmt: skip


def about_the_machine(category: str | None, code: str | None) -> bool:
    """Such a run says nothing of the firmware, and the same plan may fly another time."""
    return category == Category.INFRASTRUCTURE or code in _SET_UP_WRONG


TOUCH_SECONDS = 0.5
"""Within which one contact with the ground shows in everything that it fails."""


class Decision(NamedTuple):
    """A verdict, with where it comes from and why."""

    verdict: Verdict
    category: Category | None
    code: str | None
    reason: str


def decide(
    record: FlightRecord,
    findings: Sequence[Finding],
    lacking: Sequence[str],
    checks: Sequence[Check] = (),
    account: Sequence[AccountEntry] = (),
    uncovered: Sequence[str] = (),
    off_the_map: Line | None = None,
) -> Decision:
    """`lacking` describes each required artefact that is missing or truncated.

    `off_the_map` is the first moment at which the ground was unknown or false. Only what failed
    before it says anything of the aircraft.
    """
    if off_the_map and not _failed_before(off_the_map.at - TOUCH_SECONDS, findings, checks):
        return Decision(Verdict.INVALID, Category.ENVIRONMENT, Code.NO_TERRAIN, off_the_map.text)
    misled = msg("; {note}", note=note) if (note := misled_note(account)) else ""
    if objection := next(_objections(record, findings, lacking, checks), None):
        if objection.verdict != Verdict.FAIL:
            return objection
        return objection._replace(reason=objection.reason + misled)
    reason = _what_held(record, findings) + _allowed(checks) + misled
    reason += join("", (msg("; not covered: {note}", note=note) for note in uncovered))
    return Decision(Verdict.PASS, None, None, reason)


def _failed_before(moment: float, findings: Sequence[Finding], checks: Sequence[Check]) -> bool:
    failed = [check.at for check in checks if check.outcome == CheckOutcome.FAILED]
    failed += [finding.at for finding in findings if finding.outcome == CheckOutcome.FAILED]
    return any(at is not None and at < moment for at in failed)


def misled_note(account: Sequence[AccountEntry]) -> str:
    """How far a fault made the truth and the estimate part, if one did."""
    partings = [entry for entry in account if entry.check == FALSE_POSITION and entry.cause]
    if not partings:
        return ""
    widest = max(partings, key=lambda entry: entry.metres)
    return msg(
        "under {cause}, truth and estimate parted by up to {metres:.1f} m",
        cause=widest.cause,
        metres=widest.metres,
    )


def _unexplained(failed: Sequence[Check]) -> Decision:
    """The gravest gives the code, and the reason tells them in the order in which they came."""
    details = (check.detail for check in sorted(failed, key=lambda check: check.at or 0))
    reason = join(msg("; then "), details)
    return Decision(Verdict.FAIL, Category.ACCEPTANCE, CHECKS[failed[0].id].code, reason)


def _allowed(checks: Sequence[Check]) -> str:
    return join(
        "",
        (
            msg("; as it allows, {detail}", detail=check.detail)
            for check in checks
            if check.outcome == CheckOutcome.ALLOWED
        ),
    )


def _what_held(record: FlightRecord, findings: Sequence[Finding]) -> str:
    judged = sum(finding.applies for finding in findings)
    few = {0: msg("no criterion applied"), 1: msg("its criterion held")}
    held = few.get(judged, msg("all {judged} criteria held", judged=judged))
    own = [step.status for step in record.steps if not in_procedure(step.id)]
    if cut := sum(
        status in (StepStatus.ABANDONED, StepStatus.REFUSED, StepStatus.SKIPPED) for status in own
    ):
        return msg(
            "no step failed ({cut} skipped, abandoned or refused), and {held}", cut=cut, held=held
        )
    return msg("every step completed, and {held}", held=held)


def _objections(
    record: FlightRecord,
    findings: Sequence[Finding],
    lacking: Sequence[str],
    checks: Sequence[Check],
) -> Iterator[Decision]:
    ending = record.ending

    def ended(cause: Cause, verdict: Verdict, category: Category) -> Iterator[Decision]:
        if ending and ending.cause == cause:
            yield Decision(verdict, category, ending.code, ending.reason)

    yield from ended(Cause.UNMET, Verdict.SKIPPED, Category.ENVIRONMENT)
    failed = [check for check in checks if check.outcome == CheckOutcome.FAILED]
    # A script that failed has not added its parameters, and is the reason why they are missing.
    if not (
        ending
        and ending.code == Code.PARAM_MISSING
        and SCRIPT_ERROR in (check.id for check in failed)
    ):
        yield from ended(Cause.SETUP, Verdict.ERROR, Category.ENVIRONMENT)
    if any(not CHECKS[check.id].is_symptom for check in failed):
        yield _unexplained(failed)
    yield from ended(Cause.NOT_READY, Verdict.INVALID, Category.VEHICLE_READINESS)
    for finding in findings:
        if finding.outcome == CheckOutcome.FAILED:
            if ending and ending.code == Code.PROGRAM_FAILED:  # that is why it left things undone
                yield from ended(Cause.STEP, Verdict.FAIL, Category.PROCEDURE)
            reason = msg(
                "{id} ({text}) {describe}",
                id=finding.id,
                text=finding.text,
                describe=finding.describe(),
            )
            yield Decision(Verdict.FAIL, Category.ACCEPTANCE, Code.CRITERION_FAILED, reason)
    yield from _unproven(record)
    yield from ended(Cause.CRASH, Verdict.FAIL, Category.PROCEDURE)
    yield from ended(Cause.BROKEN, Verdict.ERROR, Category.INFRASTRUCTURE)
    if failed and not (ending and ending.code == Code.PROGRAM_FAILED):
        decision = _unexplained(failed)
        if ending and ending.code not in (CHECKS[check.id].code for check in failed):
            decision = decision._replace(
                reason=msg("{reason}; then {ending}", reason=decision.reason, ending=ending.reason)
            )
        yield decision
    yield from ended(Cause.STEP, Verdict.FAIL, Category.PROCEDURE)
    yield from _absent_programs(record)
    yield from _without_evidence(record, findings, lacking)


def _unproven(record: FlightRecord) -> Iterator[Decision]:
    # A fault that the flight's end cut short was not disproven: what ended the flight decides.
    for fault in (fault for fault in record.faults if fault.concluded or not record.ending):
        is_only = sum(other.kind == fault.kind for other in record.faults) == 1
        name = fault.kind if is_only else f"{fault.kind} ({fault.step})"
        if not fault.activated:
            reason = msg(
                "{name} was not proven to take effect: {activation_evidence}",
                name=name,
                activation_evidence=fault.activation_evidence,
            )
            yield Decision(Verdict.INVALID, Category.ENVIRONMENT, Code.FAULT_NOT_ACTIVATED, reason)
        elif fault.lapse:
            reason = msg(
                "{name} did not hold for as long as it is claimed: {lapse}",
                name=name,
                lapse=fault.lapse,
            )
            yield Decision(Verdict.INVALID, Category.ENVIRONMENT, Code.FAULT_LAPSED, reason)
        elif fault.must_clear and not fault.cleared:
            reason = msg(
                "{name} was not proven to clear: {clearing_evidence}",
                name=name,
                clearing_evidence=fault.clearing_evidence,
            )
            yield Decision(Verdict.INVALID, Category.ENVIRONMENT, Code.FAULT_NOT_CLEARED, reason)


def _absent_programs(record: FlightRecord) -> Iterator[Decision]:
    usual = msg(
        ". Have it use FLIGHTDECK_MAVLINK, or write `mavlink: false` if it is only a helper"
    )
    for program in record.programs:
        if program.must_connect and not program.connected:
            reason = msg(
                "the program of {step} never connected to the vehicle, so it was not tested{advice}",
                step=program.step,
                advice=program.port_advice or usual,
            )
            yield Decision(Verdict.INVALID, Category.EVIDENCE, Code.PROGRAM_NOT_CONNECTED, reason)


def _without_evidence(
    record: FlightRecord, findings: Sequence[Finding], lacking: Sequence[str]
) -> Iterator[Decision]:
    if record.steps and all(step.status == StepStatus.SKIPPED for step in record.steps):
        reason = msg("every step was skipped by its `when`, so nothing was tested")
        yield Decision(Verdict.INVALID, Category.EVIDENCE, Code.NOTHING_FLOWN, reason)
    if lacking:
        yield Decision(Verdict.ERROR, Category.EVIDENCE, Code.ARTEFACT_MISSING, join("; ", lacking))
    for finding in findings:
        if finding.outcome == CheckOutcome.NOT_JUDGED and finding.applies:
            reason = msg(
                "{id} ({text}) was {describe}",
                id=finding.id,
                text=finding.text,
                describe=finding.describe(),
            )
            yield Decision(Verdict.INVALID, Category.EVIDENCE, Code.NO_DATA, reason)
    if not record.finished:
        yield Decision(
            Verdict.ERROR,
            Category.INFRASTRUCTURE,
            Code.UNFINISHED,
            msg("the flight did not finish"),
        )


def overall(verdicts: Collection[str]) -> Verdict:
    """The verdict of several runs. Skips decide only when nothing flew."""
    return next(
        (
            verdict
            for verdict in (Verdict.FAIL, Verdict.ERROR, Verdict.INVALID, Verdict.PASS)
            if verdict in verdicts
        ),
        Verdict.SKIPPED,
    )


def exit_code_of(verdicts: Iterable[str]) -> int:
    """An empty shard has no verdicts, and nothing wrong with it."""
    return EXIT_CODES[overall(list(verdicts) or [Verdict.PASS])]
