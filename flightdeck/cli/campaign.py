"""Fly many seeds of one scenario, and sum them up. The same command resumes it."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from flightdeck.cli.common.flying import add_flight_options, only_plan
from flightdeck.cli.common.options import add_repeated, pairs, settings_of
from flightdeck.cli.common.studies import add_study_options, fly_study
from flightdeck.engine.messages import msg
from flightdeck.engine.spec.scenario.ranges import parse_range
from flightdeck.engine.studies.campaigns.campaign import plan_campaign


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("scenario", metavar="SCENARIO")
    parser.add_argument(
        "-n",
        type=int,
        default=10,
        dest="count",
        help=msg("How many seeds, from --seed on. Default: 10."),
    )
    add_repeated(
        parser,
        "--vary",
        "NAME=LOW..HIGH",
        msg("Give an input, a parameter or `heading` a random value in each flight."),
    )
    parser.add_argument(
        "--preset", metavar="NAME|FILE", help=msg("Ranges for the conditions, such as `realistic`.")
    )
    add_flight_options(parser)
    add_study_options(parser)


def run(arguments: Namespace) -> int:
    settings = settings_of(arguments)
    given = {
        name: parse_range(text, "--vary") for name, text in pairs(arguments.vary, "--vary").items()
    }
    plan = only_plan(arguments, settings, given)
    study, plans = plan_campaign(plan, arguments.count, arguments.preset, given)
    return fly_study(study, plans, arguments, settings)
