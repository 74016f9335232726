"""Give names to SITL builds, download official ones, or build your checkout."""

from __future__ import annotations

import sys
from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from attrs import evolve

from flightdeck.cli.common.options import add_repo, settings_for_looking, settings_of
from flightdeck.cli.common.output import note, say, say_json, table
from flightdeck.engine.errors import InputError
from flightdeck.engine.firmware import registry
from flightdeck.engine.language import term
from flightdeck.engine.messages import join, msg
from flightdeck.engine.settings import Settings
from flightdeck.engine.vehicles.families import official_families

HAS_SUBCOMMANDS = True
REHEARSALS = {
    "copter": "square",
    "plane": "plane_mission",
    "rover": "rover_mission",
    "sub": "sub_mission",
}
"""The bundled scenario for which each vehicle is optimised."""


def add_arguments(parser: ArgumentParser) -> None:
    parser.set_defaults(json=False)
    actions = parser.add_subparsers(dest="action", metavar="ACTION")
    add = actions.add_parser("add", help=msg("register a SITL binary or a built checkout"))
    add.add_argument(
        "positional_name", nargs="?", metavar="NAME", help=msg("Default: its kind, such as copter.")
    )
    add.add_argument("path", type=Path, metavar="PATH")
    listing = actions.add_parser("list", help=msg("list what is registered"))
    remove = actions.add_parser("remove", help=msg("forget a name; its files stay"))
    remove.add_argument("name", metavar="NAME")
    get = actions.add_parser("get", help=msg("download an official SITL build, and register it"))
    get.add_argument(
        "vehicle", help=msg("One of: {listed}, px4.", listed=", ".join(official_families()))
    )
    get.add_argument(
        "version",
        nargs="?",
        default="stable",
        metavar="VERSION",
        help=msg("stable, beta, latest, or such as 4.6.2."),
    )
    get.add_argument(
        "--manifest",
        dest="firmware_manifest",
        metavar="URL",
        help=msg("The list of builds to choose from."),
    )
    build = actions.add_parser(
        "build", help=msg("build a commit of your checkout, and register it")
    )
    add_repo(build, required=True)
    build.add_argument(
        "--rev", default="HEAD", help=msg("Uncommitted changes are not built. Default: HEAD.")
    )
    build.add_argument(
        "--optimise",
        action="store_true",
        help=msg(
            "Build ArduPilot twice, guided by a flight. It flies faster, but with other digests than a plain build."
        ),
    )
    for argument_parser in (add, get, build):
        argument_parser.add_argument(
            "--name", default="", help=msg("The name to register it under.")
        )
    # With no default of their own, so that an action does not undo a --json that came before it.
    for argument_parser in (parser, add, listing, remove, get, build):
        argument_parser.add_argument(
            "--json", action="store_true", default=SUPPRESS, help=msg("Print JSON.")
        )


def run(arguments: Namespace) -> int:
    if arguments.action == "remove":
        path = registry.remove(arguments.name)
        tell = note if arguments.json else say
        tell(msg("Removed the name {name}. {path} is still there.", name=arguments.name, path=path))
    register = {"add": _add, "get": _get, "build": _build}.get(arguments.action)
    entries = [
        _entry(name) for name in (register(arguments) if register else registry.registered())
    ]
    if arguments.json:
        say_json(entries)
    elif not entries:
        say(
            msg(
                "No firmware is registered, so only the trainer flies. {get_firmware}",
                get_firmware=registry.GET_FIRMWARE,
            )
        )
    elif arguments.action != "remove":
        table(
            (entry["name"], ", ".join(entry["families"]) or entry["problem"], entry["path"])
            for entry in entries
        )
    return 0


def _entry(name: str) -> dict[str, Any]:
    entry = {"name": name, "path": str(registry.registered()[name])}
    try:
        return entry | {"families": list(registry.resolve(name)), "problem": None}
    except InputError as error:
        return entry | {"families": [], "problem": error.problem}


def _add(arguments: Namespace) -> list[str]:
    return [registry.add(arguments.path, arguments.positional_name or arguments.name)]


def _build(arguments: Namespace) -> list[str]:
    from flightdeck.cli.common.progress import building
    from flightdeck.engine.firmware.building import Builder
    from flightdeck.engine.firmware.git import open_repo
    from flightdeck.engine.firmware.recipes import targets_of

    repo, settings = open_repo(arguments.repo), settings_of(arguments)
    commit = repo.commit(arguments.rev, "--rev")
    targets = targets_of(repo, commit.id, arguments.vehicle)
    if arguments.name and len(targets) > 1:
        raise InputError(
            msg("--name would name two builds"),
            msg("Add --vehicle {targets}.", targets=join(msg(" or "), targets)),
        )
    if arguments.optimise and not REHEARSALS.keys() >= set(targets):
        raise InputError(msg("is only for ArduPilot"), msg("Leave it out."), "--optimise")
    names = [arguments.name or f"{target}-{commit.short}" for target in targets]
    for target, name in zip(targets, names, strict=True):
        registry.check_name(name)
        with building(
            msg("building {target} at {short}", target=target, short=commit.short)
        ) as progress:
            rehearse = partial(_rehearse, target, settings) if arguments.optimise else None
            builder = Builder(repo, target, settings, rehearse=rehearse)
            build = builder.build(commit.id, progress)
        registry.add(build.required(msg("the commit")), name)
    return names


def _rehearse(target: str, settings: Settings, binary: Path, runs_dir: Path) -> Path:
    from flightdeck.engine.execution.planning import plan_suite
    from flightdeck.engine.flight.runner import fly

    usual = Settings(firmware=str(binary), runs_dir=runs_dir, open_ports=settings.open_ports)
    (plan,) = plan_suite([REHEARSALS[target]], usual)
    return Path(fly(plan).path)


def _get(arguments: Namespace) -> list[str]:
    from flightdeck.engine.firmware.download import get

    settings = settings_for_looking(arguments)
    if arguments.vehicle == "px4":
        return [_get_px4(arguments, settings)]
    url = settings.firmware_manifest
    note(msg("Reading {url}", url=url))
    with _downloading() as received:
        return [get(arguments.vehicle, arguments.version, url, received, arguments.name)]


def _get_px4(arguments: Namespace, settings: Settings) -> str:
    from flightdeck.cli.common.progress import building
    from flightdeck.engine.firmware import px4_releases
    from flightdeck.engine.firmware.download import usual_name

    name = arguments.name or usual_name("px4", arguments.version)
    registry.check_name(name)
    url = arguments.firmware_manifest or settings.px4_releases
    note(msg("Reading {url}", url=url))
    release = px4_releases.find_release(url, arguments.version)
    with _downloading() as received:
        path = px4_releases.install_package(release, received)
    if not path:
        note(
            msg(
                "PX4 {tag} has no package for this machine, so it is built. That takes minutes.",
                tag=release.tag,
            )
        )
        with building(msg("building px4 at {tag}", tag=release.tag)) as progress:
            path = px4_releases.build_source(release, evolve(settings, build_command=""), progress)
    return registry.add(path, name)


@contextmanager
def _downloading() -> Iterator[Callable[[int, int | None], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TransferSpeedColumn

    columns = (term("Downloading"), BarColumn(), DownloadColumn(), TransferSpeedColumn())
    with Progress(*columns, console=Console(stderr=True), disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
