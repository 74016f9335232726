"""Run each firmware, and check packages, folders and the lockstep gate. It changes nothing."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from attrs import asdict

from flightdeck.cli.options import add_json, add_settings, flags_of
from flightdeck.cli.output import say, say_json
from flightdeck.engine.studies.doctor import PROBLEM, examine


def add_arguments(parser: ArgumentParser) -> None:
    add_settings(parser, "firmware", "runs_dir")
    add_json(parser)


def run(arguments: Namespace) -> int:
    checks = examine(**flags_of(arguments))
    healthy = all(each.status != PROBLEM for each in checks)
    if arguments.json:
        say_json({"ok": healthy, "checks": [asdict(each) for each in checks]})
    else:
        for each in checks:
            say(f"{each.status:8} {each.name}: {each.detail}")
            if each.fix:
                say(f"{'':11}{each.fix}")
    return 0 if healthy else 1
