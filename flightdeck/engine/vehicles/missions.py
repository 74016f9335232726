"""Turns a mission into the rows that one vehicle understands."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping

from flightdeck.engine.geo import Fence, Home, Place
from flightdeck.engine.link.dialect import COMMANDS, command_name, command_number, mav
from flightdeck.engine.link.missions import UNSET, MissionItemInt
from flightdeck.engine.spec.expressions.evaluate import Scope, number
from flightdeck.engine.spec.expressions.expression import Expression
from flightdeck.engine.spec.missions import (
    DO_JUMP,
    FRAMES,
    GLOBAL,
    INCLUSION_CIRCLE,
    INCLUSION_VERTEX,
    NO_PLACE,
    PLACED_COMMANDS,
    RALLY_POINT,
    RELATIVE,
    WAYPOINT,
    Item,
    Leg,
    Mission,
    point,
)
from flightdeck.engine.vehicles.vehicle import Vehicle

NAN = math.nan


def rows_of(mission: Mission, vehicle: Vehicle, scope: Scope) -> dict[str, list[MissionItemInt]]:
    """By the protocol's kinds, leaving out those that the mission does not have."""
    parts = {"fence": mission.fence, "rally": mission.rally, "mission": mission.items}
    rows = {
        kind: [
            _row(item, vehicle, vehicle.autopilot.first_item)
            for item in _items(part, vehicle, scope)
        ]
        for kind, part in parts.items()
    }
    if rows["mission"] and vehicle.autopilot.first_item:
        home = vehicle.home
        first = Item(WAYPOINT, GLOBAL, (0, 0, 0, 0), home.lat, home.lon, home.alt)
        rows["mission"].insert(0, _row(first, vehicle))
    return {kind: row for kind, row in rows.items() if row}


def _row(item: Item, vehicle: Vehicle, first: int = 0) -> MissionItemInt:
    params = [item.params[0] + first * (item.command == DO_JUMP), *item.params[1:]]
    scale = 1e7 if item.command in PLACED_COMMANDS else 1
    x, y = (
        UNSET if math.isnan(coordinate) else round(coordinate * scale)
        for coordinate in (item.lat, item.lon)
    )
    return vehicle.native_row(
        MissionItemInt(item.frame, item.command, tuple(params), x, y, item.alt, item.where)
    )


def _items(part: Iterable[Item | Leg], vehicle: Vehicle, scope: Scope) -> Iterator[Item]:
    place = {"north": 0.0, "east": 0.0, "alt": max(0.0, round(vehicle.value("alt"), 1))}
    for leg in part:
        if isinstance(leg, Item):
            yield leg
            continue
        values = {
            name: number(expression, scope)
            for name, expression in leg.arguments.items()
            if isinstance(expression, Expression)
        }
        if leg.kind in ("fence", "rally"):
            yield from _marks(leg, values, vehicle.home, scope)
            continue
        place |= {name: values[name] for name in place if name in values}
        if leg.kind == "command":
            yield _any_item(leg, place if values else None, vehicle.home, scope)
            continue
        name, params = _command(leg, values, vehicle)
        lat, lon = vehicle.home.coordinates(place["north"], place["east"])
        padded = (*params, 0.0, 0.0, 0.0, 0.0)[:4]
        if not name.startswith("NAV_") or leg.kind in ("return", "delay"):
            yield Item(COMMANDS[name], NO_PLACE, padded, 0, 0, 0, leg.where)
        else:
            alt = 0.0 if leg.kind == "land" else place["alt"]
            yield Item(COMMANDS[name], RELATIVE, padded, lat, lon, alt, leg.where)


def _marks(leg: Leg, values: Mapping[str, float], home: Home, scope: Scope) -> Iterator[Item]:
    """A rally point, or the rows of one shape of a fence."""
    centre = home.coordinates(values.get("north", 0), values.get("east", 0))
    if leg.kind == "rally":
        yield point(RALLY_POINT, RELATIVE, 0, (*centre, values["alt"]), leg.where)
        return
    excludes, corners = bool(leg.arguments.get("exclude")), leg.arguments.get("polygon", ())
    for north, east in corners:
        place = home.coordinates(number(north, scope), number(east, scope))
        yield point(INCLUSION_VERTEX + excludes, GLOBAL, len(corners), place, leg.where)
    if "radius" in values:
        yield point(INCLUSION_CIRCLE + excludes, GLOBAL, values["radius"], centre, leg.where)


def _any_item(leg: Leg, place: Mapping[str, float] | None, home: Home, scope: Scope) -> Item:
    command = command_number(leg.arguments["name"])
    given = [NAN if v == "nan" else number(v, scope) for v in leg.arguments.get("params", ())]
    *params, x, y, z = [*given, *[0.0] * 7][:7]
    frame = FRAMES[leg.arguments.get("above", "home")]
    if place:
        (x, y), z = home.coordinates(place["north"], place["east"]), place["alt"]
    elif command not in PLACED_COMMANDS and leg.part == "mission":
        frame = NO_PLACE
    params[0] -= command == DO_JUMP  # written from 1, as in `jump`
    return Item(command, frame, tuple(params), x, y, z, leg.where)


def _command(
    leg: Leg, values: Mapping[str, float], vehicle: Vehicle
) -> tuple[str, tuple[float, ...]]:
    vertical = "VTOL_" if "vtol" in vehicle.capabilities else ""
    stay, radius = values.get("for", 0.0), values.get("radius", 0.0)
    match leg.kind:
        case "takeoff":
            return f"NAV_{vertical}TAKEOFF", (0.0 if vehicle.kind.can_hover else 15.0, 0, 0, NAN)
        case "land":
            return f"NAV_{vertical}LAND", (0, 0, 0, NAN)
        case "waypoint":
            return "NAV_WAYPOINT", (stay, 0, 0, NAN)
        case "spline":
            return "NAV_SPLINE_WAYPOINT", (stay,)
        case "loiter" if "turns" in values:
            return "NAV_LOITER_TURNS", (values["turns"], 0, radius)
        case "loiter":
            return "NAV_LOITER_TIME" if "for" in values else "NAV_LOITER_UNLIM", (stay, 0, radius)
        case "delay":
            return "NAV_DELAY", (stay, -1, -1, -1)
        case "speed":
            return "DO_CHANGE_SPEED", (not vehicle.kind.winged, values["to"], -1)
        case "yaw":
            return "CONDITION_YAW", (values["to"] % 360,)
        case "jump":
            return "DO_JUMP", (values["to"] - 1, values.get("repeat", 1.0))
        case "transition":
            states = {"plane": mav.MAV_VTOL_STATE_FW, "hover": mav.MAV_VTOL_STATE_MC}
            return "DO_VTOL_TRANSITION", (states[str(leg.arguments["to"])],)
    return "NAV_RETURN_TO_LAUNCH", ()


def is_waypoint(row: MissionItemInt) -> bool:
    name = command_name(row.command)
    return (
        name.startswith("NAV_")
        and row.command in PLACED_COMMANDS
        and row.frame != NO_PLACE
        and row.x not in (0, UNSET)
        and "TAKEOFF" not in name
    )


def shapes_of(rows: Iterable[tuple[int, Place, float]]) -> Iterator[Fence]:
    """Each row of a fence is its command, its place, and a radius or a number of corners."""
    corners: list[Place] = []
    for command, place, size in rows:
        name = command_name(command)
        if "CIRCLE" in name:
            yield Fence([place], size, "EXCLUSION" in name)
        elif "VERTEX" in name:
            corners.append(place)
            if len(corners) >= size:
                yield Fence(corners, 0, "EXCLUSION" in name)
                corners = []
