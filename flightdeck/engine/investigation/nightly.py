"""Investigates what is new on a branch since its last good commit."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from attrs import evolve, frozen

from flightdeck.engine.errors import InputError
from flightdeck.engine.execution.batch import Batch
from flightdeck.engine.files import write_atomically
from flightdeck.engine.firmware.git import Commit, open_repo
from flightdeck.engine.investigation.investigate import investigate, open_investigation
from flightdeck.engine.investigation.record import FOLDER, Investigation, Request
from flightdeck.engine.investigation.report.summary import headline
from flightdeck.engine.reports.document import Block, Document, Table, Text, markdown
from flightdeck.engine.serialization import read_record, write_record
from flightdeck.engine.settings import Settings

SCHEMA = 1


@frozen
class Watch:
    """A branch that is watched, and its last good commit."""

    schema: int
    repo: str
    branch: str
    last_good: str


def nightly(
    request: Request, settings: Settings, batch: Batch, *, backfill: bool = False
) -> tuple[list[Investigation], Document]:
    """`request.bad` is the branch. `request.good` may be empty, for where the last night ended.

    A backfill takes each day's commits by themselves, and leaves the last good commit alone.
    """
    repo = open_repo(Path(request.repo))
    watched = evolve(request, repo=str(repo.path), good="", floors={}).hash[:8]
    path = settings.runs_dir / FOLDER / f"nightly-{watched}.json"
    if not (request.good or path.exists()):
        problem = "there is no last good commit for this branch and these options"
        raise InputError(problem, "Name one with --since REV.")
    good, tip = repo.range(request.good or read_record(path, Watch, SCHEMA).last_good, request.bad)
    ends = [good, tip]
    if backfill and good != tip:
        days = groupby(repo.line(good, tip)[1:], key=lambda each: each.date)
        ends = [good, *(list(commits)[-1] for _, commits in days)]
    path.parent.mkdir(parents=True, exist_ok=True)
    watch = Watch(SCHEMA, str(repo.path), request.bad, good.id)
    if not backfill:
        write_record(path, watch)
    found = list(_between(ends, request, settings, batch))
    if not backfill and found[-1].exit_code == 0:
        write_record(path, evolve(watch, last_good=tip.id))
    document = summary(found, settings.runs_dir, backfill)
    write_atomically(path.with_suffix(".md"), markdown(document))
    return found, document


def _between(
    ends: Sequence[Commit], request: Request, settings: Settings, batch: Batch
) -> Iterator[Investigation]:
    start = ends[0]
    for end in ends[1:]:
        runner = open_investigation(evolve(request, good=start.id, bad=end.id), settings, batch)
        try:
            yield investigate(runner)
        except InputError:  # a day that ends broken joins the next
            if end == ends[-1] or not runner.record.built:
                raise
        else:
            start = end


def exit_code(found: Sequence[Investigation]) -> int:
    return next((code for code in (1, 3) if code in [each.exit_code for each in found]), 0)


def summary(found: Sequence[Investigation], runs_dir: Path, backfill: bool) -> Document:
    rows = [
        (each.outcome, each.bad.date, each.commits, headline(each), each.folder(runs_dir))
        for each in found
    ]
    last = found[-1]
    moved = f"The last good commit is now {last.bad.short}."
    if last.exit_code:
        accept = f"To accept the change, run with --since {last.bad.short}."
        moved = f"The last good commit stays {last.good.short}. {accept}"
    code = exit_code(found)
    answer = headline(next((each for each in found if each.exit_code == code), last))
    table = Table(rows, ("Outcome", "Day", "Commits", "Finding", "Evidence"))
    blocks: list[Block] = [table] if backfill else [table, Text(moved)]
    return Document("Nightly", "fail" if code == 1 else "", answer, [("Ranges", blocks)])
