"""QGroundControl's landing patterns, which store two places in place of their items."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from flightdeck.engine.spec.missions import GLOBAL, NO_PLACE, RELATIVE, WAYPOINT, Item

LANDINGS = {"fwLandingPattern": 21, "vtolLandingPattern": 85}
"""The command that each ends with."""
LAND_START, CHANGE_SPEED, LOITER_TO_ALT = 189, 178, 31
TRIGGER_DISTANCE, STOP_PHOTOS, STOP_VIDEO = 206, 2001, 2501


def landing_items(pattern: dict[str, Any], where: str) -> Iterator[Item]:
    def order(command: int, *params: float) -> Item:
        return Item(command, NO_PLACE, (*params, 0.0, 0.0, 0.0, 0.0)[:4], 0.0, 0.0, 0.0, where)

    def go(command: int, params: tuple[float, ...], place: list[float], older: str) -> Item:
        relative = pattern.get("altitudesAreRelative", pattern.get(older, True))
        lat, lon, alt = map(float, place)
        return Item(command, RELATIVE if relative else GLOBAL, params, lat, lon, alt, where)

    yield order(LAND_START)
    if pattern.get("useDoChangeSpeed"):
        yield order(CHANGE_SPEED, 0.0, float(pattern["finalApproachSpeed"]), -1.0)
    if pattern.get("stopTakingPhotos"):
        yield from (order(TRIGGER_DISTANCE), order(STOP_PHOTOS))
    if pattern.get("stopVideoPhotos"):
        yield order(STOP_VIDEO)
    approach = pattern.get("landingApproachCoordinate") or pattern["loiterCoordinate"]
    if pattern.get("useLoiterToAlt", True):
        radius = float(pattern["loiterRadius"]) * (
            1 if pattern.get("loiterClockwise", True) else -1
        )
        leave_on_a_tangent = (1.0, radius, 0.0, 1.0)
        yield go(LOITER_TO_ALT, leave_on_a_tangent, approach, "loiterAltitudeRelative")
    else:
        yield go(WAYPOINT, (0.0, 0.0, 0.0, math.nan), approach, "loiterAltitudeRelative")
    command = LANDINGS[pattern["complexItemType"]]
    yield go(command, (0.0, 0.0, 0.0, 0.0), pattern["landCoordinate"], "landAltitudeRelative")
