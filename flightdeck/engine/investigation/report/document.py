"""An investigation's evidence: `evidence.md` and `report.html`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from flightdeck.engine.files import write_atomically
from flightdeck.engine.formatting import TRAINER_NOTE
from flightdeck.engine.investigation.record import EXPLORATIONS, Investigation
from flightdeck.engine.investigation.report import summary
from flightdeck.engine.investigation.report.analysis import (
    explanation_blocks,
    fix_blocks,
    impact_answer,
    impact_blocks,
    lines_answer,
    lines_blocks,
)
from flightdeck.engine.investigation.report.overlay import band, overlay_of
from flightdeck.engine.language import term
from flightdeck.engine.reports.document import (
    Block,
    Bullets,
    Command,
    Diff,
    Document,
    Heading,
    Section,
    Table,
    Text,
    html,
    markdown,
)

MOST_PLOTTED = 3
_ORDER = ("fail", "drift", "changed", "unjudged", "pass", "identical", "skipped")


def write_evidence(record: Investigation, runs_dir: Path) -> None:
    write_document(full_report(record, runs_dir), record.folder(runs_dir))


def write_document(document: Document, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_atomically(folder / "evidence.md", markdown(document))
    write_atomically(folder / "report.html", html(document))


def answered(
    title: str, exit_code: int, answer: str, sections: Sequence[Section], lead: Sequence[Block] = ()
) -> Document:
    """With the verdict that the exit code stands for, and without empty sections."""
    verdict = {0: "pass", 1: "fail"}.get(exit_code, "invalid")
    return Document(title, verdict, answer, [each for each in sections if each[1]], lead)


def _document(
    record: Investigation, sections: Sequence[Section], lead: Sequence[Block] = ()
) -> Document:
    title = f"{term(record.outcome.replace('_', ' ').capitalize())}: {record.good.short}..{record.bad.short}"
    return answered(title, record.exit_code, summary.headline(record), sections, lead)


def short_report(record: Investigation, runs_dir: Path) -> Document:
    """For a terminal."""
    where: list[Block] = [_cost(record), Command(str(record.folder(runs_dir) / "report.html"))]
    found: list[Section] = [
        ("Culprits", list(_culprits(record))),
        ("Verdicts", [verdicts_table(record)]),
    ]
    found.append(("Exploration", _explored(record)))
    found.append(("Line coverage", [Text(lines_answer(each)) for each in record.coverage]))
    return _document(record, [*found, ("Evidence", where)])


def full_report(record: Investigation, runs_dir: Path) -> Document:
    blames = [summary.leading(each) for each in record.culprits[:MOST_PLOTTED]]
    overlays = [(each, found) for each in blames if (found := overlay_of(each, runs_dir))]
    plots: list[Block] = []
    for blame, overlay in overlays:
        plots += [
            Heading(f"{blame.symptom.case}: the parent against the culprit"),
            *overlay.plots("alt", "groundspeed", "tilt", "throttle"),
        ]
    drifts = [each for each in record.symptoms if each.kind == "drift"]
    plots += map(band, drifts[: 2 * MOST_PLOTTED])
    checks = list(summary.next_checks(record))
    sections: list[Section] = [
        ("What to check next", [Bullets(checks)] if checks else []),
        ("Culprits", list(_culprits(record))),
        ("Verdicts", [verdicts_table(record), _symptoms_table(record)]),
        ("Telemetry and bands", plots),
        ("Bisect trail", list(_trail(record))),
        ("Diff", _diffs(record)),
        *((title, blocks) for _, title, blocks in _around(record)),
        ("Builds and flights", [_cost(record), builds_table(record)]),
        ("Reproduce", [Command(summary.command(record))]),
    ]
    lead = [each for _, first in overlays[:1] for each in (*first.map(), *first.plots("alt"))]
    return _document(record, sections, lead)


def pages(record: Investigation) -> list[Section]:
    """For the cockpit, which shows one at a time."""
    checks = list(summary.next_checks(record))
    sections: list[Section] = [
        ("progress", [*_trail(record), verdicts_table(record), builds_table(record)]),
        ("diff", _diffs(record)),
        ("culprits", list(_culprits(record))),
        *((name, blocks) for name, _, blocks in _around(record)),
        ("next", [Bullets(checks), Command(summary.command(record))]),
    ]
    return [each for each in sections if each[1]]


def _around(record: Investigation) -> list[tuple[str, str, list[Block]]]:
    """Each part's short name, its title and its content."""
    impacts: list[Block] = []
    for impact in (each for each in record.impacts if each.classes or each.parameters):
        impacts += [
            Heading(impact_answer(impact)),
            *impact_blocks(impact, plan=record.request.targeted),
        ]
    lines: list[Block] = []
    for coverage in record.coverage:
        lines += [Heading(lines_answer(coverage)), *lines_blocks(coverage)]
    explained = list(explanation_blocks(record.explanation)) if record.explanation else []
    return [
        ("impact", "Impact", impacts),
        ("lines", "Line coverage", lines),
        ("explored", "Exploration", _explored(record)),
        ("fixes", "Fixes", list(fix_blocks(record.fixes))),
        ("model", "Explanation", explained),
    ]


def _explored(record: Investigation) -> list[Block]:
    if not (explored := record.explored):
        return []
    where = Text(f"Its own report is in {EXPLORATIONS}/{explored.id}, in the runs folder.")
    return [Text(explored.answer), *map(Command, explored.scenarios), where]


def _diffs(record: Investigation) -> list[Block]:
    return [b for each in record.culprits for b in (Heading(summary.who(each)), Diff(each.diff))]


def _culprits(record: Investigation) -> Iterator[Block]:
    for culprit in record.culprits:
        yield Heading(summary.who(culprit) + ("" if culprit.verified else ", not verified"))
        for each in culprit.candidates:
            which = "" if culprit.commit else f"{each}, "
            yield Text(f"{which}{each.author}, {each.date}")
        yield from (Text(f"It came in through the merge {each}.") for each in culprit.merges)
        rows = [(summary.what(each), each.symptom.triage, each.why) for each in culprit.blames]
        columns = ("What it did", "Kind", "Against its parent")
        yield Table(rows[:8], columns)
        yield Table(rows[8:], columns, f"{len(rows) - 8} more")


def verdicts_table(record: Investigation) -> Table:
    verdicts = sorted(record.verdicts, key=lambda each: _ORDER.index(each.outcome))
    rows = [(each.outcome, each.case, len(each.runs), each.reason) for each in verdicts]
    return Table(rows, ("Verdict", "Scenario", "Flights", "Why"))


def _symptoms_table(record: Investigation) -> Table:
    rows = []
    for each in record.symptoms:
        threshold = f"{each.threshold:.3g}" if each.kind == "drift" else ""
        seed = "" if each.seed is None else f"seed {each.seed}"
        shown_by = seed if each.p is None else f"p = {each.p:.2g}"
        rows.append((each.case, each.detail, each.triage, threshold, shown_by))
    columns = ("Scenario", "Finding", "Kind", "Threshold", "Shown by")
    return Table(rows, columns, f"All findings ({len(rows)})")


def trail_rows(record: Investigation) -> dict[str, list[tuple[str, str, str, int, str]]]:
    """By the symptom that leads each culprit, or is being bisected. The others mostly repeat it."""
    done = {blame.symptom.label for each in record.culprits for blame in each.blames[1:]}
    trails: dict[str, list[tuple[str, str, str, int, str]]] = {}
    for each in (each for each in record.trail if each.symptom not in done):
        row = (each.side, each.commit.short, each.commit.subject, each.left, each.why)
        trails.setdefault(each.symptom, []).append(row)
    return trails


def _trail(record: Investigation) -> Iterator[Block]:
    for symptom, rows in trail_rows(record).items():
        yield from (
            Heading(symptom),
            Table(rows, ("Side", "Commit", "Subject", "Remaining", "Why")),
        )


def builds_table(record: Investigation) -> Table:
    rows = []
    for each in record.built:
        took = f"{each.seconds:.0f} s" if each.seconds else "cached"
        rows.append((each.commit[:10], each.target, took, each.problem))
    return Table(rows, ("Commit", "Target", "Took", "Problem"))


def _cost(record: Investigation) -> Text:
    trainer = f" {TRAINER_NOTE}" if any(each.target == "trainer" for each in record.built) else ""
    return Text(
        f"{record.commits} commits, {len(record.built)} builds, {len(record.runs)} flights.{trainer}"
    )
