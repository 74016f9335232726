"""The verdict: the first rule that applies decides."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from flightdeck.engine.errors import Cause
from flightdeck.engine.judge.checks import CHECKS, SCRIPT_ERROR, Check
from flightdeck.engine.judge.criteria import Finding
from flightdeck.engine.judge.record import FlightRecord
from flightdeck.engine.outcomes import Category, CheckOutcome, StepStatus, Verdict
from flightdeck.engine.spec.scenario.model import in_procedure

EXIT_CODES: dict[str, int] = {
    Verdict.PASS: 0,
    Verdict.FAIL: 1,
    Verdict.INVALID: 3,
    Verdict.ERROR: 4,
    Verdict.SKIPPED: 5,
}
CANCELLED = "cancelled"
PROGRAM_FAILED = "program_failed"

CANCELLED_EXIT_CODE = 130
VALID_TESTS = (Verdict.PASS, Verdict.FAIL)
"""The verdicts that say something about the aircraft."""
_SET_UP_WRONG = (
    "profile_mismatch", "model_incomplete", "world_failed", "plugin_failed", "sitl_not_connected",
    "no_instance", "connect_failed", "not_a_simulator",
)  # fmt: skip


def about_the_machine(category: str | None, code: str | None) -> bool:
    """Such a run says nothing of the firmware, and the same plan may fly another time."""
    return category == Category.INFRASTRUCTURE or code in _SET_UP_WRONG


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
) -> Decision:
    """`lacking` describes each required artefact that is missing or truncated."""
    objection = next(_objections(record, findings, lacking, checks), None)
    return objection or Decision(
        Verdict.PASS, None, None, _what_held(record, findings) + _allowed(checks)
    )


def _allowed(checks: Sequence[Check]) -> str:
    return "".join(
        f"; as it allows, {each.detail}" for each in checks if each.outcome == CheckOutcome.ALLOWED
    )


def _what_held(record: FlightRecord, findings: Sequence[Finding]) -> str:
    judged = sum(each.applies for each in findings)
    few = {0: "no criterion applied", 1: "its criterion held"}
    held = few.get(judged, f"all {judged} criteria held")
    own = [each.status for each in record.steps if not in_procedure(each.id)]
    if cut := sum(
        each in (StepStatus.ABANDONED, StepStatus.REFUSED, StepStatus.SKIPPED) for each in own
    ):
        return f"no step failed ({cut} skipped, abandoned or refused), and {held}"
    return f"every step completed, and {held}"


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
    failed = [each for each in checks if each.outcome == CheckOutcome.FAILED]
    # A script that failed has not added its parameters, and is the reason why they are missing.
    if not (ending and ending.code == "param_missing" and SCRIPT_ERROR in (e.id for e in failed)):
        yield from ended(Cause.SETUP, Verdict.ERROR, Category.ENVIRONMENT)
    if failed:
        details = (each.detail for each in sorted(failed, key=lambda each: each.at or 0))
        yield Decision(
            Verdict.FAIL, Category.ACCEPTANCE, CHECKS[failed[0].id].code, "; then ".join(details)
        )
    yield from ended(Cause.NOT_READY, Verdict.INVALID, Category.VEHICLE_READINESS)
    for each in findings:
        if each.outcome == CheckOutcome.FAILED:
            if ending and ending.code == PROGRAM_FAILED:  # that is why it left things undone
                yield from ended(Cause.STEP, Verdict.FAIL, Category.PROCEDURE)
            reason = f"{each.id} ({each.text}) {each.describe()}"
            yield Decision(Verdict.FAIL, Category.ACCEPTANCE, "criterion_failed", reason)
    yield from _unproven(record)
    yield from ended(Cause.CRASH, Verdict.FAIL, Category.PROCEDURE)
    yield from ended(Cause.BROKEN, Verdict.ERROR, Category.INFRASTRUCTURE)
    yield from ended(Cause.STEP, Verdict.FAIL, Category.PROCEDURE)
    yield from _without_evidence(record, findings, lacking)


def _unproven(record: FlightRecord) -> Iterator[Decision]:
    # A fault that the flight's end cut short was not disproven: what ended the flight decides.
    for fault in (each for each in record.faults if each.concluded or not record.ending):
        is_only = sum(each.kind == fault.kind for each in record.faults) == 1
        name = fault.kind if is_only else f"{fault.kind} ({fault.step})"
        if not fault.activated:
            reason = f"{name} was not proven to take effect: {fault.activation_evidence}"
            yield Decision(Verdict.INVALID, Category.ENVIRONMENT, "fault_not_activated", reason)
        elif fault.must_clear and not fault.cleared:
            reason = f"{name} was not proven to clear: {fault.clearing_evidence}"
            yield Decision(Verdict.INVALID, Category.ENVIRONMENT, "fault_not_cleared", reason)


def _without_evidence(
    record: FlightRecord, findings: Sequence[Finding], lacking: Sequence[str]
) -> Iterator[Decision]:
    if record.steps and all(each.status == StepStatus.SKIPPED for each in record.steps):
        reason = "every step was skipped by its `when`, so nothing was tested"
        yield Decision(Verdict.INVALID, Category.EVIDENCE, "nothing_flown", reason)
    if lacking:
        yield Decision(Verdict.ERROR, Category.EVIDENCE, "artefact_missing", "; ".join(lacking))
    for each in findings:
        if each.outcome == CheckOutcome.NOT_JUDGED and each.applies:
            reason = f"{each.id} ({each.text}) was {each.describe()}"
            yield Decision(Verdict.INVALID, Category.EVIDENCE, "no_data", reason)
    if not record.finished:
        yield Decision(
            Verdict.ERROR, Category.INFRASTRUCTURE, "unfinished", "the flight did not finish"
        )


def overall(verdicts: Collection[str]) -> Verdict:
    """The verdict of several runs. Skips decide only when nothing flew."""
    return next(
        (
            each
            for each in (Verdict.FAIL, Verdict.ERROR, Verdict.INVALID, Verdict.PASS)
            if each in verdicts
        ),
        Verdict.SKIPPED,
    )


def exit_code_of(verdicts: Iterable[str]) -> int:
    """An empty shard has no verdicts, and nothing wrong with it."""
    return EXIT_CODES[overall(list(verdicts) or [Verdict.PASS])]
