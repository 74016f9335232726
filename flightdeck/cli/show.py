"""Show one run: its steps, criteria, faults, metrics and advisories."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from flightdeck.cli.common.options import add_run, settings_of
from flightdeck.cli.common.output import note, say_json
from flightdeck.cli.common.results import details
from flightdeck.engine.evidence.manifest import changes
from flightdeck.engine.evidence.result import read_result
from flightdeck.engine.evidence.runs import find_run


def add_arguments(parser: ArgumentParser) -> None:
    add_run(parser)


def run(arguments: Namespace) -> int:
    folder = find_run(arguments.run, settings_of(arguments).runs_dir)
    result = read_result(folder)
    for each, how in changes(folder):
        note(f"warning: {each.path} {how}")
    if arguments.json:
        say_json(result.to_dict())
    else:
        details(result)
    return 0
