"""Results in words."""

from __future__ import annotations

from flightdeck.cli.common.output import say, table
from flightdeck.engine.evidence.result import Result
from flightdeck.engine.outcomes import CheckOutcome, Verdict


def say_headline(result: Result) -> None:
    took = f"{result.sim_seconds:.1f} s"
    if result.sim_seconds and result.wall_seconds:
        took += f" at {result.sim_seconds / result.wall_seconds:.0f}x"
    where = f"{result.firmware} ({result.model}), seed {result.seed}"
    if result.passed and not result.has_criteria:
        took += ", with no criteria: its steps completed, and nothing else was asked"
    say(f"{result.verdict.upper():7} {result.scenario} on {where}: {took}")
    if not result.passed:
        say(f"  {result.category}/{result.code}: {result.reason}")
    for moment in result.story:
        say(f"  {moment}")
    for check in result.checks:
        if check.outcome == CheckOutcome.ALLOWED:
            say(f"  allowed: {check.detail}")
    for line in result.param_notes:
        say(f"  {line}")


def say_footer(result: Result) -> None:
    if result.digest:
        why_not = f"not repeatable: {result.nondeterministic_reason}"
        say(f"  digest {result.digest[:16]} ({'repeatable' if result.deterministic else why_not})")
    if result.link_reason:
        say(f"  flown on {result.link_told}")
    say(f"  {result.path}")


def say_criteria(result: Result) -> None:
    rows = [
        (each.outcome, each.id, each.text, each.describe().removeprefix("not judged: "))
        for each in result.criteria
        if result.passed or any(step.start is not None for step in result.steps)
    ]
    if result.verdict != Verdict.SKIPPED:
        table(rows, "  ")


def say_note(result: Result) -> None:
    if result.note:
        say(result.note)
