"""Print a script that completes commands, flags and bundled scenarios in your shell."""

from __future__ import annotations

import importlib
import sys
from argparse import ArgumentParser, Namespace

import shtab

from flightdeck.cli import COMMANDS
from flightdeck.engine.execution.suite import bundled_scenarios


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("shell", choices=["bash", "zsh"])


def run(arguments: Namespace) -> int:
    whole = ArgumentParser(prog="flightdeck")
    commands = whole.add_subparsers(dest="command")
    scenarios = {"bash": "_flightdeck_scenarios", "zsh": "_flightdeck_scenarios"}
    for name, summary in COMMANDS.items():
        parser = commands.add_parser(name, help=summary)
        importlib.import_module(f"flightdeck.cli.{name}").add_arguments(parser)
        for action in parser._actions:
            if action.metavar == "SCENARIO":
                vars(action)["complete"] = scenarios
            elif action.metavar in ("FILE", "DIR", "LOG", "NAME|PATH", "RUN", "INVESTIGATION"):
                vars(action)["complete"] = shtab.FILE
    names = " ".join(sorted(["all", *bundled_scenarios()]))
    preamble = {
        "bash": f'_flightdeck_scenarios() {{ compgen -W "{names}" -- "$1"; compgen -f -- "$1"; }}',
        "zsh": f"_flightdeck_scenarios() {{ _alternative 'names:scenario:({names})' 'files:file:_files'; }}",
    }
    sys.stdout.write(shtab.complete(whole, arguments.shell, preamble=preamble[arguments.shell]))
    return 0
