"""Fetches the SRTM tiles around a scenario or a mission into the cache."""

from __future__ import annotations

import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from flightdeck.engine.errors import InputError
from flightdeck.engine.files import read_input, write_atomically, writing
from flightdeck.engine.firmware.fetching import NotOnTheServer, fetch
from flightdeck.engine.flight.vocabulary import vocabulary
from flightdeck.engine.messages import msg
from flightdeck.engine.spec.formats.missionfile import is_mission, parse_mission
from flightdeck.engine.spec.formats.terrainfile import decode_tile, tile_cache
from flightdeck.engine.spec.scenario.reader import read_scenario
from flightdeck.engine.spec.scenario.site import Coordinates, area_around, places_of
from flightdeck.engine.terrain import tile_name

SERVER = "https://terrain.ardupilot.org/SRTM1"
MOST_TILES = 25
FETCHED, CACHED, ABSENT = "fetched", "cached", "absent"


class Tile(NamedTuple):
    """What became of one tile. The server has none for the open sea."""

    name: str
    status: str
    path: str


def tiles_for(path: Path) -> list[str]:
    """The names of those that a scenario or a mission file needs."""
    if not (places := _places_in(path)):
        raise InputError(msg("names no place"), msg("Give a mission with waypoints."), path)
    area = area_around(places)
    souths = range(math.floor(area.south), math.floor(area.north) + 1)
    wests = range(math.floor(area.west), math.floor(area.east) + 1)
    if len(souths) * len(wests) > MOST_TILES:
        problem = msg("spans over {most} tiles of terrain", most=MOST_TILES)
        raise InputError(problem, msg("Check it for a place that is far from the others."), path)
    return [tile_name(south, west) for south in souths for west in wests]


def _places_in(path: Path) -> list[Coordinates]:
    if not is_mission(data := read_input(path)):
        return places_of(read_scenario(path, vocabulary()))
    mission = parse_mission(data, path, set(vocabulary().commands.values()))
    homes = [(mission.home.lat, mission.home.lon)] if mission.home else []
    return [*homes, *((item.lat, item.lon) for item in mission.places)]


def get_tiles(names: list[str], server: str) -> Iterator[Tile]:
    for name in names:
        path = tile_cache() / f"{name}.hgt.zip"
        if path.is_file() and _is_whole(path):
            yield Tile(name, CACHED, str(path))
            continue
        url = f"{server.rstrip('/')}/{path.name}"
        try:
            data = fetch(url)
        except NotOnTheServer:
            yield Tile(name, ABSENT, "")
            continue
        decode_tile(data, path.name, url)
        with writing(path):
            write_atomically(path, data)
        yield Tile(name, FETCHED, str(path))


def _is_whole(path: Path) -> bool:
    try:
        decode_tile(path.read_bytes(), path.name, str(path))
    except InputError:
        return False
    return True
