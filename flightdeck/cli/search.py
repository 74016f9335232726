"""Find the value at which a scenario starts to fail. Exit 0 with an answer, 3 if no flight was valid."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from flightdeck.cli.common.documents import report
from flightdeck.cli.common.flying import add_batch_options, add_flight_options, batch_of, only_plan
from flightdeck.cli.common.options import add_file, pairs, settings_of
from flightdeck.cli.common.output import note
from flightdeck.engine.judge.verdict import exit_code_of
from flightdeck.engine.spec.scenario.ranges import parse_range
from flightdeck.engine.studies.search.boundary import FLIGHTS, Search
from flightdeck.engine.studies.search.report import save_failing, search_document, search_facts


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("scenario", metavar="SCENARIO")
    parser.add_argument(
        "--vary",
        required=True,
        metavar="NAME=LOW..HIGH",
        help="An input, a parameter or `heading`.",
    )
    parser.add_argument(
        "--tolerance", type=float, metavar="X", help="How closely. Default: a 64th of the range."
    )
    parser.add_argument(
        "--max-flights", type=int, default=FLIGHTS, metavar="N", help=f"Default: {FLIGHTS}."
    )
    add_file(parser, "--out", "For the failing case. Default: SCENARIO_fails.yaml.")
    add_flight_options(parser)
    add_batch_options(parser, resumes=True, shards=False)


def run(arguments: Namespace) -> int:
    settings = settings_of(arguments)
    plan = only_plan(arguments, settings)
    ((name, text),) = pairs([arguments.vary], "--vary").items()
    span = parse_range(text, "--vary")
    with batch_of(arguments, settings) as batch:
        search = Search(plan, name, span, batch, arguments.tolerance, arguments.max_flights)
        search.run()
    saved = save_failing(search, arguments.out or Path(f"{plan.scenario.id}_fails.yaml"))
    report(
        search_document(search), search_facts(search) | {"failing_scenario": saved}, arguments.json
    )
    if saved:
        note(f"The failing case is saved as {saved}")
    return 0 if search.valid else exit_code_of(each.result.verdict for each in search.samples)
