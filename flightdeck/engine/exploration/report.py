"""An exploration in words: for the terminal, the cockpit, `--json` and `report.html`."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from attrs import asdict

from flightdeck.engine.debug_log import passing_over
from flightdeck.engine.exploration.examining import SEEDS
from flightdeck.engine.exploration.record import Discovery, Exploration, Nearness, Shift, Unshown
from flightdeck.engine.formatting import TRAINER_NOTE, command_line
from flightdeck.engine.messages import capitalized, join, msg, own_word
from flightdeck.engine.reports.document import (
    Block,
    Command,
    Diff,
    Document,
    Heading,
    Section,
    Table,
    Text,
)
from flightdeck.engine.source.coverage import LineStatus, line_counts
from flightdeck.engine.studies.overlay import Overlay, overlay_of
from flightdeck.engine.studies.record import StudyOutcome
from flightdeck.engine.studies.report import PAGE, Report, answered

MOST_LINES_SHOWN = 12


def _plural(count: int, word: str) -> str:
    return msg("{count} {word}", count=count, word=own_word(word if count == 1 else f"{word}s"))


def explored(record: Exploration) -> str:
    subject = record.subject
    if subject.params:
        return msg("changed parameters on {bad}", bad=subject.bad)
    if subject.good == subject.bad and (subject.bad_lua or subject.bad_program):
        return msg("changed software on {bad}", bad=subject.bad)
    good, bad = (side[:10] if subject.repo else side for side in (subject.good, subject.bad))
    return msg("{bad} against {good}", bad=bad, good=good) if subject.compares else bad


def _lines(record: Exploration) -> str:
    run, idle, _ = line_counts(
        stretch for coverage in record.coverage for stretch in coverage.stretches
    ).values()
    share = msg("{run} of the {run2} changed lines that are built", run=run, run2=run + idle)
    return msg("{share} ({run:.0%})", share=share, run=run / (run + idle)) if run + idle else ""


def standing(record: Exploration) -> str:
    """How much of the budget is spent, and what has been found."""
    budget, lines = record.budget, _lines(record)
    spent = (
        msg("{flights} of {budget} flights", flights=record.flights, budget=budget.flights)
        if budget.flights
        else msg("{flights} flights", flights=record.flights)
    )
    if budget.minutes:
        spent += msg(
            ", {seconds:.0f} of {minutes:g} minutes",
            seconds=record.seconds / 60,
            minutes=budget.minutes,
        )
    return msg("{spent}, {count}", spent=spent, count=_plural(len(record.findings), "finding")) + (
        lines and msg(", ran {lines}", lines=lines)
    )


def headline(record: Exploration) -> str:
    if record.outcome == StudyOutcome.NO_DIFFERENCE:
        return msg("Nothing that goes into the firmware differs, so nothing was flown.")
    if record.subject.params:
        return _of_parameters(record)
    flown = _plural(record.flights, "flight")
    if not record.findings:
        stopped = record.doing
        lines = _lines(record)
        ran = msg(" They ran {lines}.", lines=lines) if lines else ""
        if suspects := sum(search.unconfirmed for search in record.progress.values()):
            ran += msg(
                " A larger budget would confirm or clear {suspects}.",
                suspects=_plural(suspects, "suspect"),
            )
        if shifts := _unexplained_shifts(record):
            ran += msg(
                " Ordinary flights change slightly at {commits}.",
                commits=", ".join(commit.short for shift in shifts for commit in shift.commits),
            )
        if any(search.is_blind for search in record.progress.values()):
            ran += msg(" But one side could fly none of the scenarios, so nothing was tested.")
        return (
            msg("No finding in {flown} ({stopped}).{ran}", flown=flown, stopped=stopped, ran=ran)
            if stopped
            else msg("No finding in {flown}.{ran}", flown=flown, ran=ran)
        )
    first = record.findings[0]
    blamed = (
        msg(" {who} brought it.", who=first.bisection.who)
        if first.bisection and first.bisection.verified
        else ""
    )
    return msg(
        "{count} in {flown}. {first}{blamed}",
        count=_plural(len(record.findings), "finding"),
        flown=flown,
        first=_sentence(first),
        blamed=blamed,
    )


def _of_parameters(record: Exploration) -> str:
    shown = msg(
        "{flown} show the effect of {shown} of {changed} changed parameters.",
        flown=_plural(record.flights, "flight"),
        shown=len(record.findings),
        changed=len(record.findings) + len(record.unshown),
    )
    if record.unshown:
        shown += msg(
            " None shows that of {names}, which may still matter.", names=", ".join(record.unshown)
        )
    return shown


def _sentence(finding: Discovery) -> str:
    return capitalized(finding.summary).rstrip(".") + "."


def _about(finding: Discovery) -> Iterator[Block]:
    yield Heading(
        msg("{stem}: {finding}", stem=Path(finding.scenario).stem, finding=_sentence(finding))
    )
    fails = (
        msg("It passes on the good build, and fails on the bad")
        if finding.compared
        else msg("It fails")
    )
    if finding.parameter:
        fails = msg("It passes with the old value, and fails with the new")
    if Path(finding.scenario).with_stem(f"{Path(finding.scenario).stem}_before").exists():
        fails = msg(
            "It fails, and its twin with the old software, whose name ends in _before, passes"
        )
    again = (
        msg(", and {duplicates} more", duplicates=_plural(finding.duplicates, "time"))
        if finding.duplicates
        else ""
    )
    rows = [
        (msg("Scenario"), finding.scenario),
        (
            msg("Verdict"),
            msg("{fails}: {criterion}", fails=fails, criterion=finding.criterion)
            if finding.criterion
            else msg("No criterion tells the flights apart."),
        ),
        (msg("Size"), _size(finding)),
        (
            msg("Found"),
            msg("after {found_at} flights{again}", found_at=finding.found_at, again=again),
        ),
    ]
    if culprit := finding.bisection:
        rows.append((msg("Culprit"), culprit.title))
    if finding.only_at_its_commit:
        rows.append(
            (
                msg("Note"),
                msg(
                    "That holds for this commit and its parent. Other commits of the range change the same flight."
                ),
            )
        )
    if not finding.clear:
        rows.append(
            (
                msg("Note"),
                msg("The difference is slight, and the criterion may hold only on seed 0."),
            )
        )
    yield Table(rows)


def _size(finding: Discovery) -> str:
    trial = finding.trial
    size = msg(
        "{count} and {count2}",
        count=_plural(len(trial.steps), "step"),
        count2=_plural(len(trial.all_params), "parameter"),
    )
    return (
        size
        if finding.shrunk
        else msg("{size}; with a larger budget it is shrunk further", size=size)
    )


def _findings(record: Exploration) -> list[Block]:
    return [block for finding in record.findings for block in _about(finding)]


def _unexplained_shifts(record: Exploration) -> list[Shift]:
    """One that has a finding is named there."""
    return [
        shift for shift in record.shifts if all(shift.cut != one.cut for one in record.findings)
    ]


def _shifts(record: Exploration) -> list[Block]:
    if not (shifts := _unexplained_shifts(record)):
        return []
    rows = [(join(msg(" or "), map(str, shift.commits)), shift.model) for shift in shifts]
    told = msg(
        "Each of these changes an ordinary flight very slightly, and no behaviour that flightdeck "
        "measures was seen to move. The range was split around them."
    )
    return [Text(told), Table(rows, (msg("Commit"), msg("Seen on")))]


def _how_near(change: Unshown) -> str:
    told = {
        Nearness.NOT_BUILT: msg("It is not in the simulator's build."),
        Nearness.NOT_COUNTED: msg("Its lines have no counts."),
        Nearness.NOT_ENTERED: msg("No flight entered it."),
        Nearness.ENTERED: msg(
            "{flights} entered it, and none ran a changed line.", flights=change.flights
        ),
        Nearness.RAN: msg(
            "{flights} ran a changed line, and both builds went the same way.",
            flights=change.flights,
        ),
        Nearness.PARTED: msg(
            "In {flights} the builds took different branches, and nothing came of it.",
            flights=change.flights,
        ),
    }[change.nearness]
    if change.stopped_by:
        told += msg(" The nearest did not meet `{condition}`.", condition=change.stopped_by[:120])
    return told


def _unshown(record: Exploration, most: int | None = None) -> list[Block]:
    rows = [(change.name, change.aimed, _how_near(change)) for change in record.changes[:most]]
    more = len(record.changes) - len(rows)
    table = Table(rows, (msg("Change"), msg("Flights aimed at it"), msg("How near they came")))
    return (
        [table, *([Text(msg("The report lists {count} more.", count=more))] if more else [])]
        if rows
        else []
    )


def _never_reached(record: Exploration) -> list[Block]:
    rows = [
        (coverage.target, f"{stretch.file}:{stretch.first}-{stretch.last}", stretch.count)
        for coverage in record.coverage
        for stretch in coverage.stretches
        if stretch.status == LineStatus.NOT_RUN
    ]
    rows.sort(key=lambda row: -row[2])
    ran = [Text(msg("The flights ran {lines}.", lines=lines))] if (lines := _lines(record)) else []
    return [*ran, Table(rows, ("Firmware", msg("Never reached"), msg("Lines")))] if ran else []


def _method(record: Exploration) -> Iterator[Block]:
    for target, progress in record.progress.items():
        compared = (
            msg(", {compared} of them on both builds", compared=progress.compared)
            if record.subject.compares
            else ""
        )
        yield Text(
            msg(
                "{target}: {trials}{compared}.",
                target=target,
                trials=_plural(progress.trials, msg("generated scenario")),
                compared=compared,
            )
        )
        if progress.rules:
            yield Text(
                msg(
                    "{count} of them tested {rules} rules of the manual.",
                    count=sum(progress.rules.values()),
                    rules=len(progress.rules),
                )
            )
        loose = sorted({key.split()[0] for key, is_exact in progress.exact.items() if not is_exact})
        if loose and not record.shifts:
            yield Text(
                msg(
                    "Ordinary flights of {loose} already differ, so only what shows clearly on {seeds} "
                    "seeds counts. `flightdeck investigate --exact` finds the commit for that.",
                    loose=", ".join(loose),
                    seeds=SEEDS,
                )
            )
    if "trainer" in record.progress:
        yield Text(TRAINER_NOTE)


def command(record: Exploration) -> str:
    subject, budget = record.subject, record.budget
    ends: dict[str, object] = {"firmware": subject.bad, "against": subject.good or None}
    if subject.params:
        if not subject.files:
            return command_line("gate", explore=True)
        old, new = subject.files
        ends = {"firmware": subject.bad, "param_file": new, "against_param_file": old or None}
    if subject.bad_lua or subject.bad_program:
        ends |= {
            "against": subject.good if subject.good != subject.bad else None,
            "lua": subject.bad_lua,
            "against_lua": subject.good_lua,
            "program": shlex.join(subject.bad_program) or None,
            "against_program": shlex.join(subject.good_program) or None,
        }
    if subject.repo:
        ends = {"repo": subject.repo, "good": subject.good[:10], "bad": subject.bad[:10]}
    return command_line(
        "explore",
        **ends,
        vehicle=subject.vehicle,
        model=subject.model or None,
        bad_only=subject.bad_only,
        build_command=subject.build_command or None,
        seed=subject.seed or None,
        flights=budget.flights,
        minutes=budget.minutes and f"{budget.minutes:g}",
        first=budget.first,
    )


def _document(record: Exploration, sections: list[Section]) -> Document:
    title = msg("Exploration of {record}", record=explored(record))
    return answered(title, record, headline(record), sections)


def exploration_report(record: Exploration, runs_dir: Path) -> Report:
    where = Command(str(record.folder(runs_dir) / PAGE))
    document = _document(
        record,
        [
            (msg("Findings"), _findings(record)),
            (msg("Commits that change ordinary flights"), _shifts(record)),
            (msg("Changes without a finding"), _unshown(record, MOST_LINES_SHOWN)),
            (msg("Evidence"), [*_method(record), where]),
        ],
    )
    return Report(document, _facts(record, runs_dir), record.outcome.exit_code)


def pages(record: Exploration) -> list[Section]:
    """For the cockpit, which shows one at a time."""
    sections: list[Section] = [
        ("progress", [*_findings(record), *_method(record), Command(command(record))]),
        ("scenarios", [block for finding in record.findings for block in _scenario(finding)]),
        ("lines", [*_shifts(record), *_unshown(record), *_never_reached(record)]),
    ]
    return [section for section in sections if section[1]]


def _scenario(finding: Discovery) -> list[Block]:
    with passing_over(OSError):
        path = Path(finding.scenario)
        return [Heading(path.name), Diff(path.read_text("utf-8").rstrip())]
    return []


def finding_overlay(finding: Discovery, runs_dir: Path) -> Overlay | None:
    """None for a finding of one build, or if its runs have been pruned."""
    return overlay_of(finding.runs, runs_dir) if len(finding.runs) == 2 else None


def full_report(record: Exploration, runs_dir: Path) -> Document:
    findings: list[Block] = []
    for finding in record.findings:
        findings += [*_about(finding), *_scenario(finding)[1:]]
        if overlay := finding_overlay(finding, runs_dir):
            findings += [*overlay.map(), *overlay.plots("alt", "groundspeed")]
        findings += [Diff(finding.bisection.diff)] if finding.bisection else []
    return _document(
        record,
        [
            (msg("Findings"), findings),
            (msg("Commits that change ordinary flights"), _shifts(record)),
            (msg("Changes without a finding"), _unshown(record)),
            (msg("Changed lines"), _never_reached(record)),
            (msg("Method"), [*_method(record), Command(command(record))]),
        ],
    )


def _facts(record: Exploration, runs_dir: Path) -> dict[str, Any]:
    """For `--json`, without the search's own state."""
    shown = asdict(record, filter=lambda field, _: field.name not in ("progress", "trial", "doing"))
    for described, finding in zip(shown["findings"], record.findings, strict=True):
        described |= {"steps": len(finding.trial.steps), "params": finding.trial.all_params}
    return shown | {
        "answer": headline(record),
        "trials": sum(search.trials for search in record.progress.values()),
        "reproduce": command(record),
        "path": str(record.folder(runs_dir)),
    }
