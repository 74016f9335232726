"""Investigates what is new on a branch since its last good commit."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby, pairwise
from pathlib import Path

from attrs import asdict, evolve, frozen

from flightdeck.engine.errors import InputError
from flightdeck.engine.evidence.result import read_record
from flightdeck.engine.files import write_atomically, write_json
from flightdeck.engine.firmware.git import open_repo
from flightdeck.engine.reports.document import Block, Document, Table, Text, markdown
from flightdeck.engine.settings import Settings
from flightdeck.engine.spec.model import hash_of
from flightdeck.engine.studies.batch import Batch
from flightdeck.engine.triage.investigate import investigate, open_lab
from flightdeck.engine.triage.record import FOLDER, Investigation, Request
from flightdeck.engine.triage.sentences import headline

SCHEMA = 1


@frozen
class Watch:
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
    watched = hash_of([asdict(evolve(request, repo=str(repo.path), good="", floors={}))])[:8]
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
        write_json(path, asdict(watch))
    found: list[Investigation] = []
    for old, new in pairwise(ends):
        start = found.pop().good if found and found[-1].outcome == "unfinished" else old
        lab = open_lab(evolve(request, good=start.id, bad=new.id), settings, batch)
        try:
            investigate(lab)
        except InputError:  # a day that ends broken joins the next
            if new == tip or not lab.record.built:
                raise
        found.append(lab.record)
    if not backfill and found[-1].exit_code == 0:
        write_json(path, asdict(evolve(watch, last_good=tip.id)))
    document = summary(found, settings.runs_dir, backfill)
    write_atomically(path.with_suffix(".md"), markdown(document))
    return found, document


def exit_code(found: Sequence[Investigation]) -> int:
    return next((code for code in (1, 3) if code in [each.exit_code for each in found]), 0)


def summary(found: Sequence[Investigation], runs_dir: Path, backfill: bool) -> Document:
    rows = [
        (each.outcome, each.bad.date, each.commits, headline(each), each.folder(runs_dir))
        for each in found
    ]
    last = found[-1]
    moved = (
        f"The last good commit is now {last.bad.short}."
        if last.exit_code == 0
        else f"The last good commit stays {last.good.short}. To accept the change, run with --since {last.bad.short}."
    )
    code = exit_code(found)
    answer = headline(next((each for each in found if each.exit_code == code), last))
    table = Table(rows, ("Outcome", "Day", "Commits", "Finding", "Evidence"))
    blocks: list[Block] = [table] if backfill else [table, Text(moved)]
    return Document("Nightly", "fail" if code == 1 else "", answer, [("Ranges", blocks)])
