"""Fly many seeds of one scenario, and sum them up. The same command resumes it."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from flightdeck.cli.common.documents import report
from flightdeck.cli.common.flying import (
    add_batch_options,
    add_flight_options,
    batch_of,
    only_plan,
    pairs,
)
from flightdeck.cli.common.options import settings_of
from flightdeck.cli.common.output import note
from flightdeck.engine.flight.plan import Plan
from flightdeck.engine.judge.verdict import EXIT_CODES, overall
from flightdeck.engine.settings import Settings
from flightdeck.engine.spec.ranges import parse_range
from flightdeck.engine.studies.batch import shard_of
from flightdeck.engine.studies.conclusions import Conclusions
from flightdeck.engine.studies.study import Study, plan_study, preset_ranges


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("scenario", metavar="SCENARIO")
    parser.add_argument(
        "-n",
        type=int,
        default=10,
        dest="count",
        help="How many seeds, from --seed on. Default: 10.",
    )
    parser.add_argument(
        "--vary",
        action="append",
        default=[],
        metavar="NAME=LOW..HIGH",
        help="Draw an input, a parameter or `heading`.",
    )
    parser.add_argument(
        "--preset", metavar="NAME|FILE", help="Ranges for the conditions, such as `realistic`."
    )
    add_flight_options(parser)
    add_batch_options(parser, resumes=True)


def run(arguments: Namespace) -> int:
    settings = settings_of(arguments)
    plan = only_plan(arguments, settings)
    given = {
        name: parse_range(text, "--vary") for name, text in pairs(arguments.vary, "--vary").items()
    }
    ranges = {**preset_ranges(arguments.preset, plan), **plan.scenario.vary, **given}
    return fly_study(
        *plan_study(plan.scenario.id, {"": plan}, ranges, arguments.count), arguments, settings
    )


def fly_study(study: Study, plans: Sequence[Plan], arguments: Namespace, settings: Settings) -> int:
    plans = shard_of(plans, arguments.shard)
    study.save(settings.runs_dir)
    with batch_of(arguments, settings) as batch:
        results = batch.fly(plans)
    conclusions = Conclusions(study, settings.runs_dir)
    report(conclusions.document(), conclusions.to_dict(), arguments.json)
    note(f"Wrote {conclusions.write()}")
    if batch.controls.cancelled:
        return 130
    # A shard answers for its own flights. The whole is judged once all of the runs are together.
    return (
        EXIT_CODES[overall([each.verdict for each in results])]
        if arguments.shard
        else conclusions.exit_code
    )
