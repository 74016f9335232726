"""Fly each variant (arm) of an experiment many times, and compare them. With none named, list them."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from flightdeck.cli.common.options import settings_of
from flightdeck.cli.common.output import say_json, table
from flightdeck.cli.common.studies import add_study_options, fly_study
from flightdeck.engine.language import looked_up
from flightdeck.engine.messages import msg
from flightdeck.engine.studies.campaigns.experiment import (
    experiment_files,
    find_experiment,
    read_experiment,
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("experiment", nargs="?", metavar="NAME|FILE")
    parser.add_argument(
        "-n", type=int, dest="count", help=msg("Runs for each arm. Default: the file's.")
    )
    add_study_options(parser)


def run(arguments: Namespace) -> int:
    if not arguments.experiment:
        questions = {
            name: read_experiment(path).question.text for name, path in experiment_files().items()
        }
        if arguments.json:
            say_json(questions)
        else:
            table((name, looked_up(text)) for name, text in questions.items())
        return 0
    settings = settings_of(arguments)
    experiment = read_experiment(find_experiment(arguments.experiment))
    return fly_study(*experiment.plan(settings, arguments.count), arguments, settings)
