"""Compare a run or a campaign with a baseline. Exit: 0 no worse, 1 degraded, 3 incomparable."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from flightdeck.cli.common.documents import report
from flightdeck.cli.common.flying import pairs
from flightdeck.cli.common.options import add_json, add_settings, settings_of
from flightdeck.engine.flight.setup import ASPECTS
from flightdeck.engine.studies.changes import Tolerances
from flightdeck.engine.studies.compare import Comparison, runs_named


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN|CAMPAIGN")
    parser.add_argument("--baseline", required=True, metavar="RUN|CAMPAIGN")
    parser.add_argument(
        "--intended",
        action="append",
        default=[],
        metavar="WHAT",
        help=f"A difference that is meant: {', '.join(ASPECTS)}.",
    )
    add_tolerance(parser)
    add_settings(parser, "runs_dir")
    add_json(parser)


def add_tolerance(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--tolerance",
        action="append",
        default=[],
        metavar="METRIC=X",
        help="How far a metric, or `all`, may move: 0.2, or 10%%.",
    )


def tolerances_of(arguments: Namespace) -> Tolerances:
    return Tolerances(pairs(arguments.tolerance, "--tolerance"))


def run(arguments: Namespace) -> int:
    runs_dir = settings_of(arguments).runs_dir
    runs, baseline = (runs_named(word, runs_dir) for word in (arguments.run, arguments.baseline))
    intended = [word for each in arguments.intended for word in each.split(",")]
    comparison = Comparison(runs, baseline, intended, tolerances_of(arguments))
    report(comparison.document(), comparison.to_dict(), arguments.json)
    return comparison.exit_code
