"""List the models that `--model` can name."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from flightdeck.cli.options import add_json, add_settings, settings_of
from flightdeck.cli.output import say_json, table
from flightdeck.engine.flight.plan import firmware_choices, offered


def add_arguments(parser: ArgumentParser) -> None:
    add_settings(parser, "firmware")
    add_json(parser)


def run(arguments: Namespace) -> int:
    listed = [
        {
            "name": model.name,
            "vehicle": model.vehicle,
            "firmware": firmware.name,
            "tier": firmware.tier,
            "about": model.doc,
        }
        for firmware, model in offered(firmware_choices(settings_of(arguments)))
    ]
    if arguments.json:
        say_json(listed)
    else:
        table([[key.upper() for key in listed[0]], *(list(each.values()) for each in listed)])
    return 0
