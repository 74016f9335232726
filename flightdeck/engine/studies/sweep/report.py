"""A sweep's report: its findings, its faults against time, and all its tracks over the fence."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from flightdeck.engine.fences import DISTANCE
from flightdeck.engine.formatting import TRAINER_NOTE, command_line, counted, some
from flightdeck.engine.logs.recording import Span
from flightdeck.engine.messages import join, msg, own_word
from flightdeck.engine.outcomes import Verdict
from flightdeck.engine.reports.charts import grid_chart, paths_chart
from flightdeck.engine.reports.document import Block, Bullets, Command, Figure, Section, Table, Text
from flightdeck.engine.studies.report import Report, answered
from flightdeck.engine.studies.sweep.findings import (
    SHADES,
    by_fault,
    passing_times,
    phase_at,
    shade_of,
)
from flightdeck.engine.studies.sweep.record import CALM_SECONDS, FlownBranch, Sweep

MOST_TRACKS = 1500
LEGEND = msg(
    "Green passed, and is paler where a fifth of a margin is gone. Yellow passed with less than a "
    "third of one left. Red failed. Grey is a fault that was not proven."
)


def sweep_report(sweep: Sweep, runs_dir: Path) -> Report:
    branches = sweep.branches(runs_dir)
    rows = by_fault(branches)
    sections: list[Section] = [
        (msg("Findings"), list(_findings(sweep))),
        (
            msg("Faults"),
            [_faults_table(sweep, rows), *map(Text, passing_times(branches))] if rows else [],
        ),
        (
            msg("Not covered"),
            [Bullets(notes)] if (notes := list(not_covered(sweep, branches))) else [],
        ),
    ]
    title = msg(
        "Sweep of {scenario} on {firmware} ({model})",
        scenario=sweep.scenario,
        firmware=sweep.firmware,
        model=sweep.model,
    )
    pictures = list(_pictures(sweep, branches)) if branches else []
    document = answered(title, sweep, answer_of(sweep, branches), sections, pictures)
    return Report(document, _facts(sweep, branches, runs_dir), sweep.outcome.exit_code)


def answer_of(sweep: Sweep, branches: Sequence[FlownBranch]) -> str:
    if sweep.obstacle:
        return msg("Nothing was swept, as {why}.", why=sweep.obstacle.rstrip("."))
    return msg(
        "Branches: {count} ({verdicts}). Findings: {findings}.",
        count=len(branches),
        verdicts=counted([branch.verdict for branch in branches]),
        findings=len(sweep.findings),
    )


def _findings(sweep: Sweep) -> Iterator[Block]:
    for number, finding in enumerate(sweep.findings, 1):
        yield Text(msg("{number}. {summary}.", number=number, summary=finding.summary))
        if finding.differs:
            yield Text(
                msg("Flown alone, its scenario gave another flight: {run}.", run=finding.run)
            )
        yield Command(
            command_line("run", finding.scenario, firmware=sweep.firmware, seed=sweep.seed or None)
        )


def _worst_margins(sweep: Sweep, branches: Sequence[FlownBranch]) -> str:
    """A criterion on the fence would only repeat the fence's own."""
    repeats = {margin.of for margin in sweep.margins if DISTANCE in margin.text}
    margins = (margin for branch in branches for margin in branch.margins)
    ranked = sorted(margins, key=lambda margin: -margin.value)
    worst = {margin.of: margin for margin in ranked if margin.unit and margin.of not in repeats}
    return ", ".join(str(worst[name]) for name in sorted(worst))


def _faults_table(sweep: Sweep, rows: dict[str, list[FlownBranch]]) -> Table:
    lines = []
    for fault, row in rows.items():
        verdicts = Counter(branch.verdict for branch in row)
        responses = Counter(branch.response[0] for branch in row if branch.response)
        lines.append(
            (
                fault,
                verdicts[Verdict.PASS],
                verdicts[Verdict.FAIL],
                len(row) - verdicts[Verdict.PASS] - verdicts[Verdict.FAIL],
                ", ".join(mode for mode, _ in responses.most_common(3)) or "-",
                _worst_margins(sweep, row) or "-",
            )
        )
    columns = (
        msg("Fault"),
        msg("Passed"),
        msg("Failed"),
        msg("Not proven"),
        msg("Changes to"),
        msg("Worst margin"),
    )
    return Table(lines, columns)


def not_covered(sweep: Sweep, branches: Sequence[FlownBranch]) -> Iterator[str]:
    if sweep.is_trainer:
        yield TRAINER_NOTE
    if sweep.left:
        yield msg(
            "The budget ended with at least {left} branches to fly, so a finding may reach further "
            "than the moments that it names. Run the same command again to go on.",
            left=sweep.left,
        )
    for fault, row in by_fault(branches).items():
        unjudged = [branch for branch in row if branch.verdict not in (Verdict.PASS, Verdict.FAIL)]
        if aloft := [branch for branch in unjudged if branch.was_aloft]:
            yield msg(
                "{fault} proved nothing at {count} of {total} moments in the air, such as at {at:.1f} s: {reason}.",
                fault=fault,
                count=len(aloft),
                total=sum(branch.was_aloft for branch in row),
                at=aloft[0].at,
                reason=aloft[0].reason,
            )
    if sweep.unjudged:
        yield msg(
            "These criteria were judged only without a fault: {ids}.", ids=some(sweep.unjudged, 10)
        )
    if sweep.lacking:
        yield msg("This firmware and vehicle cannot have {faults}.", faults=some(sweep.lacking, 30))
    if branches and not any(branch.margins for branch in branches):
        yield msg(
            "There is no fence, and no `always` or `never` for the whole flight, "
            "so only the standing checks were judged."
        )
    if calm := sum(branch.ended_calm for branch in branches):
        yield msg(
            "{count} branches ended after {seconds} s of undisturbed flight, "
            "as their fault had done no harm when flown to the end. --to-the-end flies them on.",
            count=calm,
            seconds=CALM_SECONDS,
        )


def described(sweep: Sweep, branch: FlownBranch) -> str:
    strikes = (
        msg("{fault} at {at:.1f} s", fault=strike.fault, at=strike.at) for strike in branch.strikes
    )
    margins = _worst_margins(sweep, [branch])
    return msg(
        "{strikes}, {phase}: {verdict}. {rest}",
        strikes=join(msg(" and "), strikes),
        phase=phase_at(sweep, branch.at),
        verdict=own_word(branch.verdict),
        rest=branch.reason
        or " ".join(filter(None, [" > ".join(branch.response), margins and f"({margins})"])),
    )


def _cells(sweep: Sweep, row: Sequence[FlownBranch]) -> list[tuple[Span, str, str]]:
    """Each reaches halfway to its neighbours. Of those that begin together, the most telling stands."""
    ranked = sorted(row, key=lambda branch: (branch.at, SHADES.index(shade_of(sweep, branch))))
    shown = list({branch.at: branch for branch in ranked}.values())
    times = [sweep.span[0], *(branch.at for branch in shown), sweep.span[1]]
    reach = sweep.every / 2 * (8 if row[0].strikes[1:] else 1)
    return [
        (
            Span(max((before + at) / 2, at - reach), min((at + after) / 2, at + reach)),
            shade_of(sweep, branch),
            described(sweep, branch),
        )
        for branch, before, at, after in zip(shown, times, times[1:], times[2:], strict=False)
    ]


def _pictures(sweep: Sweep, branches: Sequence[FlownBranch]) -> Iterator[Block]:
    rows = {
        fault: _cells(sweep, row)
        for fault, row in by_fault(branches).items()
        if not row[0].strikes[1:] or any(branch.verdict == Verdict.FAIL for branch in row)
    }
    yield Figure(
        msg("Each fault against the seconds at which it strikes. {legend}", legend=LEGEND),
        grid_chart(rows, Span(*sweep.span), [(phase.at, phase.label) for phase in sweep.phases]),
    )
    ranked = sorted(branches, key=lambda branch: SHADES.index(shade_of(sweep, branch)))
    distinct = {branch.track: shade_of(sweep, branch) for branch in ranked}
    paths = sorted(
        ((shade, track) for track, shade in distinct.items()),
        key=lambda path: SHADES.index(path[0]),
    )
    yield Figure(
        msg("The track of each branch, over the fence. The flight without a fault is blue."),
        paths_chart(
            msg("Track (m north against m east)"),
            [*paths[-MOST_TRACKS:], ("one", sweep.track)],
            sweep.shapes,
        ),
    )


def _facts(sweep: Sweep, branches: Sequence[FlownBranch], runs_dir: Path) -> dict[str, Any]:
    return {
        "id": sweep.id,
        "outcome": sweep.outcome,
        "answer": answer_of(sweep, branches),
        "run": sweep.run,
        "faults": sweep.faults,
        "not_covered": list(not_covered(sweep, branches)),
        "branches": [
            {
                "fault": branch.fault,
                "at": branch.at,
                "verdict": branch.verdict,
                "digest": branch.digest,
                "second_at": branch.strikes[1].at if branch.strikes[1:] else None,
                "reason": branch.reason,
                "response": branch.response,
                "margins": {margin.of: margin.value for margin in branch.margins},
                "ended_calm": branch.ended_calm,
                "scenario": str(sweep.scenario_path(runs_dir, branch.strikes)),
            }
            for row in by_fault(branches).values()
            for branch in row
        ],
        "findings": [
            {
                "fault": finding.fault,
                "from": finding.spans[0][0],
                "to": finding.spans[-1][1],
                "summary": finding.summary,
                "scenario": finding.scenario,
                "cause": finding.cause,
                "spans": finding.spans,
                "run": finding.run,
            }
            for finding in sweep.findings
        ],
    }
