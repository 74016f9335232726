"""List each requirement that a criterion names, with its tests, its worst margin and its verdict.

Exit: 0 all passed, 1 one failed, 3 one was not wholly tested.
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from pathlib import Path

from flightdeck.cli.common.documents import report
from flightdeck.cli.common.options import add_json, add_settings, settings_for_looking
from flightdeck.cli.common.output import note
from flightdeck.cli.common.outputs import HTML, MARKDOWN, REQUIREMENTS, prepare_output
from flightdeck.engine.errors import InputError
from flightdeck.engine.execution.suite import load_scenarios, scenarios_in
from flightdeck.engine.files import read_input, write_atomically
from flightdeck.engine.judge.verdict import EXIT_CODES
from flightdeck.engine.messages import msg
from flightdeck.engine.reports.document import html, markdown
from flightdeck.engine.settings_files import project_dir
from flightdeck.engine.studies import requirements

_KINDS = {".html": HTML, ".md": MARKDOWN, ".csv": REQUIREMENTS}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        nargs="*",
        metavar="RUN_OR_STUDY",
        help=msg(
            "Runs, sweeps and campaigns. Default: the newest runs and sweeps of each scenario."
        ),
    )
    parser.add_argument(
        "--out",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help=msg("Write a .html, .md or .csv file."),
    )
    add_settings(parser, "runs_dir")
    add_json(parser)


def run(arguments: Namespace) -> int:
    runs_dir = settings_for_looking(arguments).runs_dir
    for path in arguments.out:
        if path.suffix.lower() not in _KINDS:
            raise InputError(
                msg("is of no kind that can be written"),
                msg("Name a .html, .md or .csv file."),
                path,
            )
    if arguments.sources:
        evidence = requirements.named_evidence(arguments.sources, runs_dir)
    else:
        evidence = requirements.latest_evidence(runs_dir)
    flown = [
        *(run.scenario_file for run in evidence.runs),
        *(sweep.scenario_file for sweep in evidence.sweeps),
    ]
    files = {
        *scenarios_in(project_dir() / "scenarios"),
        *(() if arguments.sources else _existing(flown)),
    }
    found = requirements.requirements_of(
        evidence, load_scenarios(sorted(files)) if files else (), runs_dir
    )
    document = requirements.requirements_document(found, evidence, runs_dir)
    texts = {
        ".html": html(document),
        ".md": markdown(document),
        ".csv": requirements.requirements_csv(found),
    }
    for path in arguments.out:
        prepare_output(path, _KINDS[path.suffix.lower()])
        write_atomically(path, texts[path.suffix.lower()])
        note(msg("Wrote {path}", path=path))
    report(document, [requirement.to_dict() for requirement in found], arguments.json)
    return EXIT_CODES[requirements.verdict_of(found)]


def _existing(names: Iterable[str]) -> list[Path]:
    """Those that still name a requirement, and so may have changed it since they were flown."""
    paths = (Path(name) for name in set(names))
    return [path for path in paths if path.is_file() and b"requirement" in read_input(path)]
