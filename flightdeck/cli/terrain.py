"""Download the terrain around a scenario or a mission, for `terrain: srtm`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from flightdeck.cli.common.options import add_json, settings_of
from flightdeck.cli.common.output import note, say, say_json
from flightdeck.engine.errors import FlightdeckError
from flightdeck.engine.execution.suite import find_one
from flightdeck.engine.messages import msg, own_word
from flightdeck.engine.tools.terrain_download import ABSENT, SERVER, get_tiles, tiles_for


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("action", choices=["get"], help=msg("Fetch SRTM tiles into the cache."))
    parser.add_argument(
        "file", metavar="SCENARIO|MISSION", help=msg("Whose places they must cover.")
    )
    parser.add_argument(
        "--server",
        default=SERVER,
        metavar="URL",
        help=msg("Where they lie. Default: ArduPilot's server."),
    )
    add_json(parser)


def run(arguments: Namespace) -> int:
    settings_of(arguments)  # which loads the plug-ins that a scenario may use
    tiles = []
    for tile in get_tiles(tiles_for(find_one(arguments.file)), arguments.server):
        tiles.append(tile)
        if not arguments.json:
            say(
                msg(
                    "{name}  {status}  {path}",
                    name=tile.name,
                    status=own_word(tile.status),
                    path=tile.path,
                )
            )
    if all(tile.status == ABSENT for tile in tiles):
        problem = msg("has none of these tiles")
        raise FlightdeckError(problem, msg("Check the places, and --server."), arguments.server)
    if arguments.json:
        say_json([tile._asdict() for tile in tiles])
    elif any(tile.status == ABSENT for tile in tiles):
        note(
            msg("The server has no tiles of the open sea. No flight over an absent tile can pass.")
        )
    return 0
