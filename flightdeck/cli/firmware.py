"""Give names to SITL builds, or download ArduPilot's official ones."""

from __future__ import annotations

import sys
from argparse import SUPPRESS, ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from flightdeck.cli.options import settings_of
from flightdeck.cli.output import note, say, say_json, table
from flightdeck.engine.errors import InputError
from flightdeck.engine.firmware import registry
from flightdeck.engine.firmware.builds import Builds

HAS_SUBCOMMANDS = True


def add_arguments(parser: ArgumentParser) -> None:
    parser.set_defaults(json=False)
    actions = parser.add_subparsers(dest="action", metavar="ACTION")
    add = actions.add_parser("add", help="register a SITL binary or a built checkout")
    add.add_argument(
        "given_name", nargs="?", metavar="NAME", help="Default: its kind, such as copter."
    )
    add.add_argument("path", type=Path, metavar="PATH")
    listing = actions.add_parser("list", help="list what is registered")
    remove = actions.add_parser("remove", help="forget a name; its files stay")
    remove.add_argument("name", metavar="NAME")
    get = actions.add_parser("get", help="download an official SITL build, and register it")
    get.add_argument("vehicle", metavar="copter|heli|plane")
    get.add_argument(
        "version",
        nargs="?",
        default="stable",
        metavar="VERSION",
        help="stable, beta, latest, or such as 4.6.2.",
    )
    get.add_argument(
        "--manifest",
        dest="firmware_manifest",
        metavar="URL",
        help="The list of builds to choose from.",
    )
    for each in (add, get):
        each.add_argument("--name", default="", help="The name to register it under.")
    for each in (parser, add, listing, remove, get):
        each.add_argument("--json", action="store_true", default=SUPPRESS, help="Print JSON.")


def run(arguments: Namespace) -> int:
    if arguments.action == "remove":
        path = registry.remove(arguments.name)
        (note if arguments.json else say)(
            f"Removed the name {arguments.name}. {path} is still there."
        )
    names = list(registry.registered())
    if arguments.action in ("add", "get"):
        builds = (
            _get(arguments)
            if arguments.action == "get"
            else registry.add(arguments.path, arguments.given_name or arguments.name)
        )
        names = [next(iter(builds.values())).name]
    entries = [_entry(name) for name in names]
    if arguments.json:
        say_json(entries)
    elif not entries:
        say(f"No firmware is registered, so only the trainer flies. {registry.GET_FIRMWARE}")
    elif arguments.action != "remove":
        table(
            (each["name"], ", ".join(each["families"]) or each["problem"], each["path"])
            for each in entries
        )
    return 0


def _entry(name: str) -> dict[str, Any]:
    entry = {"name": name, "path": str(registry.registered()[name])}
    try:
        return entry | {"families": list(registry.resolve(name)), "problem": None}
    except InputError as error:
        return entry | {"families": [], "problem": error.problem}


def _get(arguments: Namespace) -> Builds:
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TransferSpeedColumn

    from flightdeck.engine.firmware.download import get

    url = settings_of(arguments).firmware_manifest
    note(f"Reading {url}")
    columns = ("Downloading", BarColumn(), DownloadColumn(), TransferSpeedColumn())
    with Progress(*columns, console=Console(stderr=True), disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("", total=None)
        return get(
            arguments.vehicle,
            arguments.version,
            url,
            lambda done, total: bar.update(task, completed=done, total=total),
            arguments.name,
        )
