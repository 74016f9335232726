"""Judge a stored run again, without changing its verdict. The exit code is the verdict's."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from flightdeck.cli.common.options import add_run, settings_of
from flightdeck.cli.common.output import say_json
from flightdeck.cli.common.results import say_criteria, say_headline, say_note
from flightdeck.engine.evidence.runs import find_run
from flightdeck.engine.execution.restoring import with_logs
from flightdeck.engine.execution.suite import find_one
from flightdeck.engine.flight.rejudging import judge_again
from flightdeck.engine.messages import msg


def add_arguments(parser: ArgumentParser) -> None:
    add_run(parser)
    parser.add_argument(
        "--scenario",
        metavar="FILE",
        help=msg("The same steps with other criteria. Default: the run's own."),
    )


def run(arguments: Namespace) -> int:
    settings = settings_of(arguments)
    folder = with_logs(find_run(arguments.run, settings.runs_dir), settings)
    result = judge_again(folder, find_one(arguments.scenario) if arguments.scenario else None)
    if arguments.json:
        say_json(result.to_dict())
    else:
        say_headline(result)
        say_criteria(result)
        say_note(result)
    return result.exit_code
