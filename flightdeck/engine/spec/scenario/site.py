"""`terrain`: the ground around the places that a scenario names, on which its vehicles then stand."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from attrs import evolve

from flightdeck.engine.errors import InputError
from flightdeck.engine.folders import expanded
from flightdeck.engine.geo import METRES_PER_DEGREE
from flightdeck.engine.messages import msg
from flightdeck.engine.spec.attachments import RESERVED, stored_name
from flightdeck.engine.spec.expressions.evaluate import Scope, number
from flightdeck.engine.spec.expressions.expression import Expression
from flightdeck.engine.spec.formats.terrainfile import sheets_in, tile_cache
from flightdeck.engine.spec.missions import Leg, Mission
from flightdeck.engine.spec.scenario.model import Scenario
from flightdeck.engine.spec.yaml_nodes import Node
from flightdeck.engine.terrain import (
    AGL,
    GROUND,
    STORED_SUFFIX,
    Area,
    Terrain,
    read_stored_terrain,
)

DOWNLOADED = "srtm"
"""As the value of `terrain`: the tiles that `flightdeck terrain get` has fetched."""
MARGIN = 10_000.0
"""Metres of ground that are kept around a scenario's places."""
MOST_HOME_ERROR = 20.0
"""Metres by which the `alt` of a scenario's `home` may differ from the ground there."""
_ROUTE_STEP = 25.0
_GET_TILES = msg("Run `flightdeck terrain get` on the scenario, and write `terrain: srtm`.")

Coordinates = tuple[float, float]


def route_of(scenario: Scenario) -> list[Coordinates]:
    """One vehicle's start, and the places that its missions and `goto` steps are known to lead to."""
    home, scope = scenario.launch_point, Scope(scenario.inputs)
    route = [(home.lat, home.lon)]

    def go_on(arguments: Mapping[str, Any]) -> None:
        offset = list(home.offset(*route[-1]))
        for axis, name in enumerate(("north", "east")):
            given = arguments.get(name)
            if isinstance(given, Expression) and given.is_static:
                offset[axis] = number(given, scope)
        route.append(home.coordinates(*offset))

    for step in scenario.steps:
        if step.kind == "goto":
            go_on(step.arguments)
        for mission in (part for part in step.arguments.values() if isinstance(part, Mission)):
            route += [(item.lat, item.lon) for item in mission.places]
            for leg in mission.items:
                if isinstance(leg, Leg):
                    go_on(leg.arguments)
    return [(lat, lon) for lat, lon in route if abs(lat) < 90 and abs(lon) <= 180]


def area_around(places: Iterable[Coordinates]) -> Area:
    lats, lons = zip(*places, strict=True)
    up = MARGIN / METRES_PER_DEGREE
    across = up / max(0.01, math.cos(math.radians(max(map(abs, lats)))))
    return Area(min(lats) - up, min(lons) - across, max(lats) + up, max(lons) + across)


def places_of(scenario: Scenario) -> list[Coordinates]:
    return [place for member in scenario.members.values() for place in route_of(member)]


def on_its_terrain(scenario: Scenario, root: Node) -> Scenario:
    """With the ground that the key `terrain` names. What is wrong with that is kept for when it is flown."""
    node = root.get("terrain")
    if not node.items():
        return evolve(scenario, unusable_terrain=next(_uses_of_the_ground(scenario), None))
    stored = stored_name(node.items()[0].text(msg("a file's name"))) + STORED_SUFFIX
    try:
        terrain = _read(scenario, node, stored)
        placed = _standing_on(terrain, scenario, root)
    except InputError as error:
        return evolve(scenario, unusable_terrain=error)
    return evolve(
        placed,
        files={**scenario.files, stored: terrain.to_bytes()},
        unusable_terrain=next(_gaps(terrain, scenario, node), None),
    )


def _uses_of_the_ground(scenario: Scenario) -> Iterator[InputError]:
    """Flat ground would let a check of the clearance pass among real cliffs."""

    def signals_of(expression: Expression) -> Iterator[str]:
        yield from expression.signals
        for aggregate in expression.aggregates:
            yield from signals_of(aggregate.of)

    for where, expression in scenario.expressions():
        for name in signals_of(expression):
            if name.endswith((AGL, GROUND)):
                problem = msg(
                    "{name} needs `terrain`, and without it the ground is flat", name=name
                )
                yield InputError(problem, _GET_TILES, where)


def _read(scenario: Scenario, node: Node, stored: str) -> Terrain:
    """A run flies the part that it kept. Any other copy of a scenario does so if the files are gone."""
    folder = scenario.path.parent
    paths = [_find(item, folder) for item in node.items()]
    is_in_a_run = (folder / RESERVED[0]).is_file()
    if (folder / stored).is_file() and (is_in_a_run or not all(paths)):
        return read_stored_terrain(folder / stored)
    for item, path in zip(node.items(), paths, strict=True):
        if not path and item.text() != DOWNLOADED:
            remedy = msg("Paths are relative to this file. {hint}", hint=_GET_TILES)
            raise item.error(msg("there is no file '{name}'", name=item.text()), remedy)
    area = area_around(places_of(scenario))
    return Terrain.of(sheet for path in paths if path for sheet in sheets_in(path, area))


def _find(item: Node, folder: Path) -> Path | None:
    name = item.text(msg("a file's name")).replace("\\", "/")
    cached = tile_cache() if name == DOWNLOADED else tile_cache() / name
    return next(filter(Path.exists, (folder / expanded(name), cached)), None)


def _standing_on(terrain: Terrain, scenario: Scenario, root: Node) -> Scenario:
    """With each vehicle's home at the height of the ground."""
    if scenario.vehicles:
        members = {
            name: evolve(member, scenario=_stand(terrain, member.scenario, root, own=False))
            for name, member in scenario.vehicles.items()
        }
        return evolve(scenario, terrain=terrain, vehicles=members)
    return _stand(terrain, scenario, root, own=True)


def _stand(terrain: Terrain, scenario: Scenario, root: Node, *, own: bool) -> Scenario:
    """`own` says that the file's `home` is this vehicle's very place."""
    home = scenario.launch_point
    ground = round(float(terrain.height(home.lat, home.lon)), 2)
    if math.isnan(ground):
        raise _gap(terrain, (home.lat, home.lon), root.get("terrain"))
    given = root.get("home").mapping().get("alt")
    if own and given and abs(home.alt - ground) > MOST_HOME_ERROR:
        raise given.error(
            msg(
                "home is {alt:g} m above the sea, and the terrain has its ground at {ground:.0f} m",
                alt=home.alt,
                ground=ground,
            ),
            msg("Check that both are in metres. Without `alt`, home lies on the ground."),
        )
    return evolve(scenario, terrain=terrain, home=evolve(home, alt=ground))


def _gaps(terrain: Terrain, scenario: Scenario, node: Node) -> Iterator[InputError]:
    """Of the straight lines between the places that each vehicle is sent to."""
    for member in scenario.members.values():
        for start, end in pairwise(route_of(member)):
            steps = min(100_000, int(math.dist(start, end) * METRES_PER_DEGREE / _ROUTE_STEP) + 2)
            line = np.linspace(start, end, steps)
            for lat, lon in line[np.isnan(terrain.height(*line.T))][:1].tolist():
                yield _gap(terrain, (lat, lon), node)


def _gap(terrain: Terrain, place: Coordinates, node: Node) -> InputError:
    return node.error(
        terrain.why_unknown(*place),
        msg("The flight leads there, so give data that has its height. {hint}", hint=_GET_TILES),
    )
