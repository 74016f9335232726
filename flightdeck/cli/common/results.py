"""Results in words."""

from __future__ import annotations

from flightdeck.cli.common.output import say, table
from flightdeck.engine.evidence.result import Result


def headline(result: Result) -> None:
    speed = (
        f" at {result.sim_seconds / result.wall_seconds:.0f}x"
        if result.sim_seconds and result.wall_seconds
        else ""
    )
    where = f"{result.firmware} ({result.model}), seed {result.seed}"
    say(
        f"{result.verdict.upper():7} {result.scenario} on {where}: {result.sim_seconds:.1f} s{speed}"
    )
    if not result.passed:
        say(f"  {result.category}/{result.code}: {result.reason}")


def footer(result: Result) -> None:
    if result.digest:
        repeats = (
            "repeatable"
            if result.deterministic
            else f"not repeatable: {result.nondeterministic_reason}"
        )
        say(f"  digest {result.digest[:16]} ({repeats})")
    say(f"  {result.path}")


def criteria(result: Result) -> None:
    rows = (
        (each.outcome, each.id, each.text, each.describe().removeprefix("not judged: "))
        for each in result.criteria
    )
    if result.verdict != "skipped":
        table(rows, "  ")


def details(result: Result) -> None:
    headline(result)
    if result.intent:
        say(f"  {result.intent}")
    say("\nSteps")
    table(
        (
            (
                each.status,
                "" if each.start is None else f"{each.start:6.1f} s",
                each.id,
                each.summary,
                each.detail,
            )
            for each in result.steps
        ),
        "  ",
    )
    if result.criteria:
        say("\nCriteria")
        criteria(result)
    for fault in result.faults:
        say(f"\nFault {fault.kind} ({fault.step}), by {fault.mechanism}: {fault.how}")
        say(f"  {'activated' if fault.activated else 'not proven'}: {fault.activation_evidence}")
        for line in fault.response:
            say(f"  response at {line}")
        if fault.clearing_evidence:
            say(f"  {'cleared' if fault.cleared else 'not cleared'}: {fault.clearing_evidence}")
    say("\nMetrics")
    shown = {name: each for name, each in result.metrics.items() if "/" not in name}
    table(
        (
            (name, each, each.source if each.value is not None else "")
            for name, each in shown.items()
            if each.value is not None
        ),
        "  ",
    )
    table(((name, each) for name, each in shown.items() if each.value is None), "  ")
    for advisory in result.advisories:
        say(f"\nAdvisory: {advisory.text} Threshold: {advisory.threshold} ({advisory.origin}).")
    say()
    footer(result)
    say(f"  reproduce: {result.reproduce}")
    if result.note:
        say(result.note)
