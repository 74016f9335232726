"""Build and fly candidate fixes for an investigation. Exit 0 if one of them fixes it, else 1."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from attrs import asdict, evolve

from flightdeck.cli.common.commits import add_investigation
from flightdeck.cli.common.documents import report
from flightdeck.cli.common.flying import add_batch_options, batch_of
from flightdeck.cli.common.options import add_settings, settings_of
from flightdeck.cli.common.output import note
from flightdeck.engine.errors import InputError
from flightdeck.engine.reports.document import Document
from flightdeck.engine.settings import Settings
from flightdeck.engine.triage import fixes
from flightdeck.engine.triage.around import fix_blocks
from flightdeck.engine.triage.assistant import Assistant
from flightdeck.engine.triage.explain import propose
from flightdeck.engine.triage.investigate import lab_of, recorded
from flightdeck.engine.triage.record import Investigation, find_investigation


def add_arguments(parser: ArgumentParser) -> None:
    add_investigation(parser)
    parser.add_argument("--revert", action="store_true", help="Revert each culprit. The default.")
    parser.add_argument(
        "--pick", action="append", default=[], metavar="REV", help="Apply this commit."
    )
    parser.add_argument(
        "--patch", action="append", default=[], type=Path, metavar="FILE", help="Apply this diff."
    )
    parser.add_argument(
        "--propose", action="store_true", help="Ask the language model for a patch."
    )
    add_settings(parser, "build_command")
    add_batch_options(parser, resumes=True, shards=False, firmware=False)


def run(arguments: Namespace) -> int:
    settings = settings_of(arguments)
    record, runs_dir = find_investigation(arguments.investigation, settings.runs_dir)
    settings = evolve(settings, runs_dir=runs_dir)
    if record.exit_code != 1:
        raise InputError(
            f"{record.id} is {record.outcome}, so there is nothing to fix",
            "Name one that found a change.",
        )
    candidates = [fixes.from_file(each) for each in arguments.patch]
    candidates += _proposed(record, settings) if arguments.propose else []
    with batch_of(arguments, settings, steps=False) as batch:
        lab = lab_of(record, settings, batch)
        candidates[:0] = [fixes.picked(lab, each) for each in arguments.pick]
        if arguments.revert or not (candidates or arguments.propose):
            candidates[:0] = fixes.reverts(lab)
        if not (candidates or arguments.propose):
            raise InputError(
                "no culprit was verified, so none can be reverted", "Give --pick or --patch."
            )
        with recorded(lab):
            tried = [fixes.try_fix(lab, each) for each in candidates]
    working = [each.name for each in tried if each.outcome == "fixes"]
    answer = (
        f"The {working[0]} fixes it." if working else f"None of {len(tried)} candidates fixes it."
    )
    document = Document(
        f"Fixes for {record.id}", "", answer, [("Candidates", list(fix_blocks(tried))[:1])]
    )
    report(document, [asdict(each) for each in tried], arguments.json)
    return 0 if working else 1


def _proposed(record: Investigation, settings: Settings) -> list[fixes.Candidate]:
    """Building a patch runs it, so it takes a yes from someone who has been shown all of it."""
    path = propose(record, settings.runs_dir, Assistant(settings, note))
    for line in path.read_text(encoding="utf-8").split("\n"):
        note(line.expandtabs())
    if sys.stdin.isatty():
        note("A language model wrote this. Building it runs it on this machine. Build it? [y/N]")
        if sys.stdin.readline().strip().lower() in ("y", "yes"):
            return [fixes.from_file(path)]
    note(f"It was not built. Once you have read it: flightdeck fix {record.id} --patch {path}")
    return []
