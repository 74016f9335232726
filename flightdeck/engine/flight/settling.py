"""Flies on after the last step until the aircraft is steady or down, so that no flight ends in a fall."""

from __future__ import annotations

import math

from flightdeck.engine.judge.account.ground import ALOFT
from flightdeck.engine.judge.record import Line
from flightdeck.engine.link.link import Task
from flightdeck.engine.messages import msg, own_word
from flightdeck.engine.vehicles.vehicle import Vehicle

SETTLE_SECONDS = 60.0
RETURN_SECONDS = 3600.0
STEADY_SECONDS = 2.0
"""For which an aircraft that was unsteady must then be steady."""
LEVEL_CLIMB, WING_LEVEL_CLIMB = 0.5, 1.5
"""m/s of climbing or sinking that count as level flight."""
FASTEST_DESCENT, WING_FASTEST_DESCENT = 3.5, 6.0
"""m/s beyond which even a descent that was asked for is not steady."""
MOST_CLIMB_ERROR = 1.0
MOST_CLIMB_CHANGE = 2.0
"""m/s²."""
MOST_RATE, MOST_TILT, MOST_DIVE = 60.0, 65.0, 20.0
"""Degrees a second, and degrees."""


def settle(vehicle: Vehicle) -> Task[Line | None]:
    """Takes no time if it is steady already. Returns what it was doing, if it never settled."""
    link = vehicle.link
    if vehicle.terrain.map and not (
        yield from link.until(lambda: not _is_on_its_way_back(vehicle), RETURN_SECONDS)
    ):
        return Line(link.now, msg("its return over the terrain did not end"))
    deadline, steady_from = link.now + SETTLE_SECONDS, link.now
    last_doing = ""
    while True:
        if doing := unsteadiness(vehicle):
            last_doing, steady_from = doing, link.now + STEADY_SECONDS
        elif link.now >= steady_from:
            return None
        if link.now >= deadline:
            return Line(
                link.now,
                msg(
                    "{settle_seconds:g} s after the last step, {last_doing}",
                    settle_seconds=SETTLE_SECONDS,
                    last_doing=last_doing,
                ),
            )
        yield


def _is_on_its_way_back(vehicle: Vehicle) -> bool:
    """Over terrain a return that has begun may still meet a hill, so it is flown to its end."""
    if not (vehicle.armed and vehicle.modes.is_a(vehicle.mode, "return")):
        return False
    away = math.dist((vehicle.value("north"), vehicle.value("east")), vehicle.return_place)
    return away > vehicle.kind.arrival_radius(vehicle.param) and vehicle.value("airborne") != 0


def unsteadiness(vehicle: Vehicle) -> str:
    """In words. Empty if the aircraft is steady or down."""
    value, kind = vehicle.value, vehicle.kind
    height, climb = vehicle.height_over_ground, value("true.climb")
    lies_still = abs(climb) < 0.02 and (not vehicle.armed or value("airborne") == 0)
    if not kind.flies or not (height > ALOFT or abs(climb) > LEVEL_CLIMB) or lies_still:
        return ""
    if not vehicle.armed:
        return msg("it was disarmed, {height:.0f} m up", height=height)
    if value("true.rate") > MOST_RATE:
        return msg("it was turning at {value:.0f}°/s", value=value("true.rate"))
    is_diving = not vehicle.hovers and value("true.pitch") < -MOST_DIVE
    if is_diving or (value("true.tilt") > MOST_TILT and not kind.stands_on_tail):
        return msg("it was {value:.0f}° from level", value=value("true.tilt"))
    if abs(vehicle.true_change("climb")) > MOST_CLIMB_CHANGE or not _is_wanted(vehicle, climb):
        way = "climbing" if climb > 0 else "sinking"
        return msg(
            "it was {way} at {climb:.1f} m/s, {height:.0f} m up",
            way=own_word(way),
            climb=abs(climb),
            height=height,
        )
    return ""


def _is_wanted(vehicle: Vehicle, climb: float) -> bool:
    """Whether it flies level, or climbs or descends under control in a mode that has reason to."""
    modes, mode, hovers = vehicle.modes, vehicle.mode, vehicle.hovers
    if abs(climb) <= (LEVEL_CLIMB if hovers else WING_LEVEL_CLIMB):
        return True
    is_known = abs(climb - vehicle.value("climb")) <= MOST_CLIMB_ERROR
    if not is_known or -climb > (FASTEST_DESCENT if hovers else WING_FASTEST_DESCENT):
        return False
    if modes.is_a(mode, "mission") or modes.is_a(mode, "return") or modes.ends_on_the_ground(mode):
        return True
    # Sticks or a velocity that still push it down would go on doing so until it met the ground.
    return climb > 0 and bool(vehicle.setpoint or vehicle.sticks or mode in modes.rising.split())
