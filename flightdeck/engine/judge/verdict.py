"""The verdict: the first rule that applies decides."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from flightdeck.engine.errors import Cause
from flightdeck.engine.judge.criteria import FAILED, NOT_JUDGED, Finding
from flightdeck.engine.judge.record import FlightRecord

EXIT_CODES = {"pass": 0, "fail": 1, "invalid": 3, "error": 4, "skipped": 5}
CANCELLED = "cancelled"
CATEGORIES = (
    "environment",
    "vehicle_readiness",
    "acceptance",
    "procedure",
    "infrastructure",
    "evidence",
    "regression",
)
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


def decide(record: FlightRecord, findings: Sequence[Finding], lacking: Sequence[str]) -> Verdict:
    """`lacking` describes each required artefact that is missing or truncated."""
    judged = sum(each.applies for each in findings)
    held = {0: "no criterion applied", 1: "its criterion held"}.get(
        judged, f"all {judged} criteria held"
    )
    cut = sum(
        each.status in ("abandoned", "refused", "skipped") and "/" not in each.id
        for each in record.steps
    )
    steps = (
        f"no step failed ({cut} skipped, abandoned or refused)" if cut else "every step completed"
    )
    passed = Verdict("pass", None, None, f"{steps}, and {held}")
    return next(_objections(record, findings, lacking), passed)


def _objections(
    record: FlightRecord, findings: Sequence[Finding], lacking: Sequence[str]
) -> Iterator[Verdict]:
    ending = record.ending

    def ended(cause: Cause, verdict: str, category: str) -> Iterator[Verdict]:
        if ending and ending.cause == cause:
            yield Verdict(verdict, category, ending.code, ending.reason)

    yield from ended(Cause.UNMET, "skipped", "environment")
    yield from ended(Cause.SETUP, "error", "environment")
    yield from ended(Cause.NOT_READY, "invalid", "vehicle_readiness")
    for each in findings:
        if each.outcome == FAILED:
            yield Verdict(
                "fail",
                "acceptance",
                "criterion_failed",
                f"{each.id} ({each.text}) {each.describe()}",
            )
    for fault in record.faults:
        # A fault that the flight's end cut short was not disproven: what ended the flight decides.
        if not fault.activated and (fault.concluded or not ending):
            reason = f"{fault.kind} was not proven to take effect: {fault.activation_evidence}"
            yield Verdict("invalid", "environment", "fault_not_activated", reason)
        elif fault.must_clear and not fault.cleared and (fault.concluded or not ending):
            reason = f"{fault.kind} was not proven to clear: {fault.clearing_evidence}"
            yield Verdict("invalid", "environment", "fault_not_cleared", reason)
    yield from ended(Cause.CRASH, "fail", "procedure")
    yield from ended(Cause.BROKEN, "error", "infrastructure")
    yield from ended(Cause.STEP, "fail", "procedure")
    if lacking:
        yield Verdict("error", "evidence", "artefact_missing", "; ".join(lacking))
    for each in findings:
        if each.outcome == NOT_JUDGED and each.applies:
            yield Verdict(
                "invalid", "evidence", "no_data", f"{each.id} ({each.text}) was {each.describe()}"
            )
    if not record.finished:
        yield Verdict("error", "infrastructure", "unfinished", "the flight did not finish")


def overall(verdicts: Collection[str]) -> str:
    """The verdict of several runs. Skips decide only when nothing flew."""
    return next(
        (each for each in ("fail", "error", "invalid", "pass") if each in verdicts), "skipped"
    )
