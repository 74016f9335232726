"""Name what was never flown on real firmware. Exit 3 if nothing was."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from flightdeck.cli.documents import report
from flightdeck.cli.options import add_json, add_settings, settings_of
from flightdeck.engine.evidence.index import read_index
from flightdeck.engine.studies.coverage import Inventory, coverage_document, covering_runs
from flightdeck.engine.studies.suite import load_scenarios


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "scenarios",
        nargs="*",
        default=["all"],
        metavar="SCENARIO",
        help="Default: the bundled ones.",
    )
    add_settings(parser, "firmware", "runs_dir")
    add_json(parser)


def run(arguments: Namespace) -> int:
    settings = settings_of(arguments)
    items = Inventory(load_scenarios(arguments.scenarios), settings).items
    covered = covering_runs(read_index(settings.runs_dir), settings.runs_dir)
    facts = [
        {
            "kind": each.kind,
            "name": each.name,
            "flown": each.id in covered,
            "run": covered.get(each.id),
        }
        for each in items
    ]
    report(coverage_document(items, covered), facts, arguments.json)
    return 0 if any(each["flown"] for each in facts) else 3
