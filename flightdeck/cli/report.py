"""Print the report of a run, of a dataflash, ULog or telemetry log with why it crashed, or of a folder of logs."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import Any

from attrs import evolve

from flightdeck.cli.common.options import add_json, add_settings, settings_for_looking
from flightdeck.cli.common.output import note, say_json
from flightdeck.cli.common.outputs import HTML, MARKDOWN, require_replaceable
from flightdeck.engine.errors import InputError
from flightdeck.engine.evidence.flight_json import first_vehicle, telemetry_of
from flightdeck.engine.evidence.result import read_result
from flightdeck.engine.evidence.runs import find_run, is_run
from flightdeck.engine.execution.restoring import with_logs
from flightdeck.engine.files import write_atomically
from flightdeck.engine.messages import msg
from flightdeck.engine.reports.document import Block, Document, Table, Text, html, markdown
from flightdeck.engine.reports.log_folder import SUFFIXES, LogFolder, logs_in
from flightdeck.engine.reports.log_report import LogReport, mode_spans
from flightdeck.engine.reports.run_report import stored_report

MOST_ROWS = 100
"""Of a folded table that is printed on a terminal."""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("source", nargs="?", default="latest", metavar="RUN|LOG|FOLDER")
    parser.add_argument(
        "--out",
        type=Path,
        metavar="PATH",
        help=msg("Write to a .html or .md file, or both into a folder."),
    )
    add_settings(parser, "runs_dir")
    add_json(parser)


def run(arguments: Namespace) -> int:
    path = Path(arguments.source)
    named_as_log = path.suffix.lower() in SUFFIXES and not path.is_dir()
    if named_as_log or (path.is_file() and path.name != "result.json"):
        report = LogReport(path)
        document, facts = report.document(), report.to_dict
        for line in report.notes:
            note(msg("{path}: {line}", path=path, line=line))
    elif path.is_dir() and not is_run(path) and arguments.source != "latest":
        fleet = LogFolder(path, logs_in(path), settings_for_looking(arguments).jobs)
        document, facts = fleet.document(), fleet.to_dict
    else:
        folder = find_run(path, settings_for_looking(arguments).runs_dir)
        document = stored_report(with_logs(folder))
        facts = partial(_run_facts, folder, document)
    if arguments.out:
        _write(document, arguments.out, path)
    if arguments.json:
        say_json(facts())
    elif not arguments.out:
        sys.stdout.write(markdown(_shortened(document) if sys.stdout.isatty() else document))
    return 0


def _shortened(document: Document) -> Document:
    """Without such tables as that of all parameters, which would scroll the answer out of reach."""

    def shown(block: Block) -> Block:
        if isinstance(block, Table) and block.folded and len(block.rows) > MOST_ROWS:
            return Text(msg("{title}: in the file that --out writes.", title=block.folded))
        return block

    sections = [(title, [*map(shown, blocks)]) for title, blocks in document.sections]
    return evolve(document, sections=sections)


def _run_facts(folder: Path, document: Document) -> dict[str, Any]:
    result = read_result(folder)
    return result.to_dict() | {
        "answer": document.answer,
        "format": "run",
        "duration": result.sim_seconds,
        "modes": mode_spans(telemetry_of(first_vehicle(folder))),
    }


def _write(document: Document, out: Path, source: Path) -> None:
    renderers = {".html": html, ".htm": html, ".md": markdown}
    if is_run(out) or (is_run(out.parent) and out.exists()):
        raise InputError(
            msg("belongs to a run, which is never changed"), msg("Name another place."), out
        )
    is_report = out.suffix.lower() in renderers
    if out.is_file() and (not is_report or (source.is_file() and out.samefile(source))):
        remedy = msg("Name a .html or .md file, or a folder.")
        raise InputError(msg("would be overwritten, and is not a report"), remedy, out)
    targets = [out] if is_report else [out / "report.md", out / "report.html"]
    for target in targets:
        require_replaceable(target, MARKDOWN if target.suffix.lower() == ".md" else HTML)
    for target in targets:
        target.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(target, renderers[target.suffix.lower()](document))
        note(msg("Wrote {target}", target=target))
