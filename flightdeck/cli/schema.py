"""Print the JSON Schema of scenario and procedure files, for editors."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from flightdeck.cli.options import add_json
from flightdeck.cli.output import say_json
from flightdeck.engine.flight.vocabulary import VOCABULARY
from flightdeck.engine.spec.schema import json_schema


def add_arguments(parser: ArgumentParser) -> None:
    add_json(parser)


def run(arguments: Namespace) -> int:
    say_json(json_schema(VOCABULARY))
    return 0
