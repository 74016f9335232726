"""The verdict: the first rule that applies decides."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from flightdeck.engine.errors import Cause
from flightdeck.engine.judge.checks import ALLOWED, CHECKS, Check
from flightdeck.engine.judge.criteria import FAILED, NOT_JUDGED, Finding
from flightdeck.engine.judge.record import FlightRecord
from flightdeck.engine.spec.model import in_procedure

EXIT_CODES = {"pass": 0, "fail": 1, "invalid": 3, "error": 4, "skipped": 5}
CANCELLED = "cancelled"

CANCELLED_EXIT_CODE = 130
VALID_TESTS = ("pass", "fail")
"""The verdicts that say something about the aircraft."""
_SET_UP_WRONG = (
    "profile_mismatch", "model_incomplete", "world_failed", "plugin_failed", "sitl_not_connected",
    "no_instance", "connect_failed", "not_a_simulator",
)  # fmt: skip


def about_the_machine(category: str | None, code: str | None) -> bool:
    """Such a run says nothing of the firmware, and the same plan may fly another time."""
    return category == "infrastructure" or code in _SET_UP_WRONG


class Verdict(NamedTuple):
    verdict: str
    category: str | None
    code: str | None
    reason: str


def decide(
    record: FlightRecord,
    findings: Sequence[Finding],
    lacking: Sequence[str],
    checks: Sequence[Check] = (),
) -> Verdict:
    """`lacking` describes each required artefact that is missing or truncated."""
    objection = next(_objections(record, findings, lacking, checks), None)
    return objection or Verdict("pass", None, None, _what_held(record, findings) + _allowed(checks))


def _allowed(checks: Sequence[Check]) -> str:
    return "".join(f"; as it allows, {each.detail}" for each in checks if each.outcome == ALLOWED)


def _what_held(record: FlightRecord, findings: Sequence[Finding]) -> str:
    judged = sum(each.applies for each in findings)
    few = {0: "no criterion applied", 1: "its criterion held"}
    held = few.get(judged, f"all {judged} criteria held")
    own = [each.status for each in record.steps if not in_procedure(each.id)]
    if cut := sum(each in ("abandoned", "refused", "skipped") for each in own):
        return f"no step failed ({cut} skipped, abandoned or refused), and {held}"
    return f"every step completed, and {held}"


def _objections(
    record: FlightRecord,
    findings: Sequence[Finding],
    lacking: Sequence[str],
    checks: Sequence[Check],
) -> Iterator[Verdict]:
    ending = record.ending

    def ended(cause: Cause, verdict: str, category: str) -> Iterator[Verdict]:
        if ending and ending.cause == cause:
            yield Verdict(verdict, category, ending.code, ending.reason)

    yield from ended(Cause.UNMET, "skipped", "environment")
    yield from ended(Cause.SETUP, "error", "environment")
    if failed := [each for each in checks if each.outcome == FAILED]:
        details = (each.detail for each in sorted(failed, key=lambda each: each.at or 0))
        yield Verdict("fail", "acceptance", CHECKS[failed[0].id].code, "; then ".join(details))
    yield from ended(Cause.NOT_READY, "invalid", "vehicle_readiness")
    for each in findings:
        if each.outcome == FAILED:
            reason = f"{each.id} ({each.text}) {each.describe()}"
            yield Verdict("fail", "acceptance", "criterion_failed", reason)
    yield from _unproven(record)
    yield from ended(Cause.CRASH, "fail", "procedure")
    yield from ended(Cause.BROKEN, "error", "infrastructure")
    yield from ended(Cause.STEP, "fail", "procedure")
    yield from _without_evidence(record, findings, lacking)


def _unproven(record: FlightRecord) -> Iterator[Verdict]:
    # A fault that the flight's end cut short was not disproven: what ended the flight decides.
    for fault in (each for each in record.faults if each.concluded or not record.ending):
        if not fault.activated:
            reason = f"{fault.kind} was not proven to take effect: {fault.activation_evidence}"
            yield Verdict("invalid", "environment", "fault_not_activated", reason)
        elif fault.must_clear and not fault.cleared:
            reason = f"{fault.kind} was not proven to clear: {fault.clearing_evidence}"
            yield Verdict("invalid", "environment", "fault_not_cleared", reason)


def _without_evidence(
    record: FlightRecord, findings: Sequence[Finding], lacking: Sequence[str]
) -> Iterator[Verdict]:
    if record.steps and all(each.status == "skipped" for each in record.steps):
        reason = "every step was skipped by its `when`, so nothing was tested"
        yield Verdict("invalid", "evidence", "nothing_flown", reason)
    if lacking:
        yield Verdict("error", "evidence", "artefact_missing", "; ".join(lacking))
    for each in findings:
        if each.outcome == NOT_JUDGED and each.applies:
            reason = f"{each.id} ({each.text}) was {each.describe()}"
            yield Verdict("invalid", "evidence", "no_data", reason)
    if not record.finished:
        yield Verdict("error", "infrastructure", "unfinished", "the flight did not finish")


def overall(verdicts: Collection[str]) -> str:
    """The verdict of several runs. Skips decide only when nothing flew."""
    return next(
        (each for each in ("fail", "error", "invalid", "pass") if each in verdicts), "skipped"
    )


def exit_code_of(verdicts: Iterable[str]) -> int:
    """An empty shard has no verdicts, and nothing wrong with it."""
    return EXIT_CODES[overall(list(verdicts) or ["pass"])]
