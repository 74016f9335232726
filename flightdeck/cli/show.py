"""Show one run: its steps, criteria, faults, metrics and advisories."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from flightdeck.cli.options import add_run, settings_of
from flightdeck.cli.output import say_json
from flightdeck.cli.results import details
from flightdeck.engine.evidence.result import read_result
from flightdeck.engine.evidence.runs import find_run


def add_arguments(parser: ArgumentParser) -> None:
    add_run(parser)


def run(arguments: Namespace) -> int:
    result = read_result(find_run(arguments.run, settings_of(arguments).runs_dir))
    if arguments.json:
        say_json(result.to_dict())
    else:
        details(result)
    return 0
