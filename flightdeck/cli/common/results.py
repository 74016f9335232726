"""Results in words."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from flightdeck.cli.common.output import say, say_status, table
from flightdeck.engine.evidence.result import Result
from flightdeck.engine.evidence.status import status_of
from flightdeck.engine.judge.metric import METRICS
from flightdeck.engine.judge.verdict import misled_note
from flightdeck.engine.language import term, translated
from flightdeck.engine.messages import msg, own_word
from flightdeck.engine.outcomes import CheckOutcome, Verdict
from flightdeck.engine.spec.scenario.model import in_procedure, plain_metric


def say_headline(result: Result) -> None:
    took = f"{result.sim_seconds:.1f} s"
    if result.sim_seconds and result.wall_seconds:
        took += msg(" at {sim_seconds:.0f}x", sim_seconds=result.sim_seconds / result.wall_seconds)
    if result.passed and not result.has_criteria:
        took += msg(", with no criteria: its steps completed, and nothing else was asked")
    line = msg(
        "{scenario} on {firmware} ({model}), seed {seed}: {took}",
        scenario=result.scenario,
        firmware=result.firmware,
        model=result.model,
        seed=result.seed,
        took=took,
    )
    say_status(status_of(result).word.upper(), line, 7)
    if not result.passed:
        say(
            msg(
                "  {category}/{code}: {reason}",
                category=result.category,
                code=result.code,
                reason=result.reason,
            )
        )
    for moment in result.story:
        say(msg("  {moment}", moment=moment))
    if result.passed and result.waived:
        say(msg("  waived by the scenario: {names}", names=", ".join(result.waived)))
    for check in result.checks:
        if check.outcome == CheckOutcome.ALLOWED:
            say(msg("  allowed: {detail}", detail=check.detail))
    if result.passed and (misled := misled_note(result.account)):
        say(msg("  {misled}", misled=misled))
    for note in result.uncovered:
        say(msg("  not covered: {note}", note=note))
    for line in result.param_notes:
        say(msg("  {line}", line=line))


def say_footer(result: Result) -> None:
    for program in result.programs:
        say(msg("  {line}", line=program.describe()))
    if result.digest:
        why_not = msg(
            "not repeatable: {nondeterministic_reason}",
            nondeterministic_reason=result.nondeterministic_reason,
        )
        how = "repeatable" if result.repeats else msg("repeatable by `flightdeck replay`")
        say(
            msg(
                "  digest {digest} ({how})",
                digest=result.digest[:16],
                how=own_word(how if result.deterministic else why_not),
            )
        )
    if result.link_reason and result.link != "fibers":  # the usual one
        say(msg("  flown on {link_told}", link_told=result.link_told))
    say(f"  {result.path}")


def say_criteria(result: Result) -> None:
    rows = [
        (
            finding.outcome,
            finding.id,
            finding.text,
            finding.describe() if finding.judged else finding.detail,
        )
        for finding in result.criteria
        if result.passed or any(step.start is not None for step in result.steps)
    ]
    if result.verdict != Verdict.SKIPPED:
        table(rows, "  ", statuses=True)


def say_matrices(results: Sequence[Result]) -> None:
    """For each scenario with a matrix, a table with a row for each cell."""
    cells = (result for result in results if result.cell)
    for (file, axes), group in groupby(cells, lambda run: (run.scenario_file, [*run.cell])):
        runs = list(group)
        judged = (name for run in runs for finding in run.criteria for name in finding.metrics)
        own = (
            metric for run in runs for metric in run.metrics if plain_metric(metric) not in METRICS
        )
        metrics = [name for name in dict.fromkeys([*own, *judged]) if not in_procedure(name)][:4]
        measured = (
            finding.id
            for run in runs
            for finding in run.criteria
            if finding.margin is not None and finding.unit
        )
        criteria = [name for name in dict.fromkeys(measured) if not in_procedure(name)][:4]
        rows = [
            (
                *run.cell.values(),
                run.verdict,
                *(_margin(run, criterion) for criterion in criteria),
                *(_figure(run, metric) for metric in metrics),
                run.run_id,
            )
            for run in runs
        ]
        say(
            msg(
                "{stem} on {firmware}, seed {seed}:",
                stem=Path(file).stem,
                firmware=runs[0].firmware,
                seed=runs[0].seed,
            )
        )
        margins = (translated(msg("margin of {name}", name=name)) for name in criteria)
        table([(*axes, term("verdict"), *margins, *metrics, term("run")), *rows], "  ")


def _margin(run: Result, criterion: str) -> str:
    found = next((finding for finding in run.criteria if finding.id == criterion), None)
    return f"{found.margin:.3g} {found.unit}" if found and found.margin is not None else "-"


def _figure(run: Result, metric: str) -> str:
    found = run.metrics.get(metric)
    return str(found) if found and found.value is not None else "-"


def say_note(result: Result) -> None:
    if result.note:
        say(result.note)
