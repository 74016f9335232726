"""Try every fault at every moment of a scenario. The same command resumes it.

Exit: 0 all passed, 1 a branch failed, 3 the budget ended or a fault was not proven in the air.
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from flightdeck.cli.common.documents import conclude
from flightdeck.cli.common.flying import add_batch_options, add_flight_options, batch_of, only_plan
from flightdeck.cli.common.options import add_sweep_options, settings_of
from flightdeck.cli.common.output import note
from flightdeck.engine.errors import InputError
from flightdeck.engine.messages import msg
from flightdeck.engine.studies.report import PAGE, write_report
from flightdeck.engine.studies.sweep.record import EVERY
from flightdeck.engine.studies.sweep.report import sweep_report
from flightdeck.engine.studies.sweep.sweep import Ask, Sweeper


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("scenario", metavar="SCENARIO")
    add_sweep_options(parser, EVERY)
    parser.add_argument(
        "--pairs",
        action="store_true",
        help=msg("Add a second fault during the response to the first."),
    )
    parser.add_argument(
        "--to-the-end",
        action="store_true",
        help=msg("End no branch because it has flown on undisturbed."),
    )
    parser.add_argument(
        "--minutes",
        type=float,
        metavar="N",
        help=msg("Stop after so long, having gone from coarse to fine."),
    )
    add_flight_options(parser)
    add_batch_options(parser, resumes=True, shards=False)


def run(arguments: Namespace) -> int:
    settings = settings_of(arguments)
    if arguments.minutes is not None and not arguments.minutes > 0:
        problem = msg("cannot be {minutes:g}", minutes=arguments.minutes)
        raise InputError(problem, msg("Give more than 0."), "--minutes")
    plan = only_plan(arguments, settings)
    ask = Ask(arguments.fault, arguments.every, arguments.pairs, arguments.to_the_end)
    with batch_of(arguments, settings, steps=False) as batch:
        sweep = Sweeper(plan, ask, batch, arguments.minutes).sweep()
    report = sweep_report(sweep, settings.runs_dir)
    path = write_report(report.document, sweep, settings.runs_dir).with_name(PAGE)
    exit_code = conclude(report, arguments.json)
    note(msg("Wrote {path}", path=path))
    return exit_code
