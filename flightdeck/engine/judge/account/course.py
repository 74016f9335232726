"""Accounts for straying: each time that the true track left the line or the place it should keep."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from flightdeck.engine.faults.upsets import Upset
from flightdeck.engine.geo import Fence, Place
from flightdeck.engine.judge.account.aims import Destination, aim_at
from flightdeck.engine.judge.account.causes import Causes
from flightdeck.engine.judge.account.entry import OFF_COURSE, AccountEntry
from flightdeck.engine.judge.account.estimate import Parting
from flightdeck.engine.judge.account.facts import Facts
from flightdeck.engine.judge.account.missions import Visit, item_radius
from flightdeck.engine.judge.account.orders import OFF_CENTRE, STICKS_LAST
from flightdeck.engine.judge.account.scripts import Power
from flightdeck.engine.link.dialect import command_name
from flightdeck.engine.logs.recording import Span, runs_of
from flightdeck.engine.messages import msg
from flightdeck.engine.scales import Array
from flightdeck.engine.spec.missions import LANDINGS, TAKEOFFS, TERRAIN_FRAMES

ROOM_ACROSS, ROOM_UP = 8.0, 5.0
"""Metres by which a vehicle that can stop may miss its line, beside the way that it needs to stop."""
WING_ROOM_UP = 25.0
STALLING = 0.85
"""The share of its least airspeed below which a wing no longer keeps to anything."""
TURN_RADII = 4.0
"""How far a wing may swing out, in radii of a turn at its speed and 40 degrees of bank."""
BRAKING = 1.0
"""m/s². The gentlest with which an autopilot is expected to stop."""
REACTION_SECONDS = 2.0
BRAKING_ROOM = 15.0
"""Further metres for one that is told to stop while it still leans into its way."""
AT_REST, LEVEL = 1.0, 10.0
"""m/s, and degrees of tilt."""
LEAST_SECONDS = 1.0
"""A shorter leg shows nothing."""
TERRAIN_LAG = 10.0
"""Metres by which ArduCopter lets its height fall behind a slope before it stops for it."""
_RETURNS_OVER_TERRAIN = ("RTL_ALT_TYPE", "TERRAIN_FOLLOW")
_PLAIN_ITEMS = (
    "NAV_WAYPOINT",
    "NAV_LOITER_TIME",
    "NAV_LOITER_UNLIM",
    "NAV_LOITER_TO_ALT",
    "NAV_DELAY",
)


class FlownLeg(NamedTuple):
    """A stretch with one target. A place or a height of None is one that is not known."""

    span: Span
    name: str
    place: Place | None
    height: float | None
    widened: float = 0.0
    """Metres of further room, for a curve or a circle."""
    ceiling: float | None = None
    """Of a return, which may climb to this before it comes down."""
    is_braking: bool = False
    """Whether it begins in motion, and ends once the vehicle has first stopped."""
    corner: Place | None = None
    """The waypoint before, at which the autopilot has planned its turn and so needs no way to stop."""
    frame: int | None = None
    """The MAV_FRAME of its height."""


def find_legs(facts: Facts, aims: list[Destination], visits: Sequence[Visit]) -> list[FlownLeg]:
    legs: list[FlownLeg] = []
    for before, visit in zip([None, *visits], visits, strict=False):
        corner = _corner(facts, before, visit) if before else None
        own = _mission_legs(facts, visit)
        legs += [leg._replace(corner=corner, frame=visit.item.frame) for leg in own]
    for span, mode in facts.armed_modes:
        legs += _mode_legs(facts, aims, span, mode)
    return [leg for leg in legs if leg.span.end - leg.span.start >= LEAST_SECONDS]


def _corner(facts: Facts, before: Visit, visit: Visit) -> Place | None:
    place = facts.place_of(before.item)
    is_plain = command_name(before.item.command) == "NAV_WAYPOINT" and facts.kind.flies
    if not (place and is_plain and before.span.end == visit.span.start):
        return None
    was_reached = math.dist(place, facts.track.place_at(visit.span.start)) < 2 * ROOM_ACROSS
    return place if was_reached else None


def _mission_legs(facts: Facts, visit: Visit) -> Iterator[FlownLeg]:
    span, item, track = visit.span, visit.item, facts.track
    command, name = command_name(item.command), msg("the way to item {seq}", seq=visit.seq)
    here, on_the_wing = track.place_at(span.start), facts.is_on_the_wing(span)
    place = facts.place_of(item) or here
    height = facts.height_of(item.frame, item.z, span.start) if abs(item.z) > 0 else None
    radius = item_radius(facts, item, span.start, on_the_wing=on_the_wing)
    if command == "NAV_RETURN_TO_LAUNCH":
        yield _return_leg(facts, span)
    elif item.command in TAKEOFFS:
        is_vertical = not on_the_wing and facts.kind.firmware.autopilot.takes_off_in_place
        yield FlownLeg(span, name, here if is_vertical else None, height)
    elif item.command in LANDINGS:
        yield FlownLeg(
            span, name, place, 0.0, ceiling=max(track.height_at(span.start), height or 0.0)
        )
    elif command in _PLAIN_ITEMS:
        if height is None and not (on_the_wing or item.frame in TERRAIN_FRAMES):
            height = track.height_at(span.start)  # an item without one keeps that which it finds
        yield FlownLeg(
            span, name, place, height, radius if command != "NAV_WAYPOINT" else radius - 2
        )
    elif command == "NAV_LOITER_TURNS":
        yield FlownLeg(span, name, place, height, radius + ROOM_ACROSS)
    elif command == "NAV_SPLINE_WAYPOINT":
        yield FlownLeg(span, name, place, None, math.dist(here, place) / 2 + ROOM_ACROSS)


def _return_leg(facts: Facts, span: Span) -> FlownLeg:
    places, at = facts.return_places(span.start), span.start
    heights = [facts.param(name, at, 0.0) for name in facts.kind.return_height_params]
    is_plain = len(places) == 1 and not facts.plans.rally_at(at)
    ceiling = max([facts.track.height_at(at), *heights]) + facts.param("RTL_CLIMB_MIN_M", at, 0.0)
    if not is_plain or facts.kind.returns_by_mission(facts.params_at(at)):
        return FlownLeg(span, msg("its way back"), None, None)
    if facts.telemetry.terrain and any(
        facts.param(name, at, 0.0) for name in _RETURNS_OVER_TERRAIN
    ):
        return FlownLeg(span, msg("its way back"), places[0], None)
    return FlownLeg(
        span, msg("its way back"), places[0], 0.0, ceiling=ceiling + facts.home_height(at)
    )


def _mode_legs(facts: Facts, aims: list[Destination], span: Span, mode: str) -> Iterator[FlownLeg]:
    modes, track = facts.modes, facts.track
    if mode in modes.steered:
        if Power.STEER not in facts.script_powers:  # a script's targets are not recorded
            yield from _guided_legs(facts, aims, span)
    elif mode in modes.direct_return.split():
        yield _return_leg(facts, span)
    elif modes.is_a(mode, "land") and facts.kind.can_hover:
        if not facts.param("PLND_ENABLED", span.start, 0.0):
            for calm in _without_sticks(facts, span, throttle_only=False):
                legs = _holding(facts, calm, msg("its way down"))
                yield from (leg._replace(height=0.0) for leg in legs)
    elif mode in modes.rising.split() and not facts.is_on_the_wing(span):
        yield FlownLeg(span, msg("its way up"), track.place_at(span.start), None)
    elif mode in (*modes.holding.split(), *modes.level.split()):
        on_the_wing = facts.is_on_the_wing(Span(span.end - 0.5, span.end - 0.1))
        for calm in _without_sticks(facts, span, throttle_only=not on_the_wing):
            legs = _holding(facts, calm, msg("the height that it should hold"))
            yield from (leg._replace(place=None) for leg in legs)
        if mode in modes.holding.split() and not (on_the_wing and mode in modes.piloted.split()):
            for calm in _without_sticks(facts, span, throttle_only=False):
                legs = _holding(facts, calm, msg("the place that it should hold"))
                yield from (leg._replace(height=None) for leg in legs)


def _holding(facts: Facts, span: Span, name: str) -> Iterator[FlownLeg]:
    """The legs of a vehicle that is told to stay: one to brake on, if it is moving, and one at rest.

    A slight lean at the start shows that it is about to move. To count as stopped it may lean
    twice as much, as it does against a wind.
    """
    track, start = facts.track, span.start
    rows = track.rows(span)
    is_still = track.speed[rows] < AT_REST
    if facts.kind.winged:
        is_still &= np.abs(track.climb[rows]) < AT_REST
    if not facts.kind.stands_on_tail:
        is_still &= facts.telemetry.series("true.tilt").at(track.t[rows]) < LEVEL * 2
    is_leaning = facts.value("true.tilt", start) > LEVEL and not facts.kind.stands_on_tail
    if is_leaning or not is_still[0]:
        stops = track.t[rows][is_still & (track.t[rows] > start + REACTION_SECONDS)]
        stopped_at = min(stops.tolist(), default=span.end)
        here, height = track.place_at(start), track.height_at(start)
        yield FlownLeg(Span(start, stopped_at), name, here, height, is_braking=True)
        start = stopped_at
    yield FlownLeg(Span(start, span.end), name, track.place_at(start), track.height_at(start))


def _guided_legs(facts: Facts, aims: list[Destination], whole: Span) -> Iterator[FlownLeg]:
    track = facts.track
    cuts = [aim.at for aim in aims if whole.start < aim.at < whole.end]
    for span in (Span(*pair) for pair in pairwise([whole.start, *cuts, whole.end])):
        if span.end - span.start < LEAST_SECONDS:
            continue
        (north, east), height = track.place_at(span.start), track.height_at(span.start)
        aim = aim_at(aims, span.start, since=whole.start)
        if not aim:
            yield from _holding(facts, span, msg("the place that it should hold"))
        elif aim.velocity:
            ahead = [speed * (span.end - span.start) for speed in aim.velocity]
            place = (north + ahead[0], east + ahead[1])
            yield FlownLeg(span, msg("the line of its velocity"), place, height + ahead[2])
        else:
            name = msg("the way to its target")
            yield FlownLeg(span, name, aim.place, aim.height, aim.radius, frame=aim.frame)


def _without_sticks(facts: Facts, span: Span, *, throttle_only: bool) -> Iterator[Span]:
    """The parts of a span in which the sticks were being sent, and were centred."""
    sticks = facts.orders.sticks
    times = facts.track.t[facts.track.rows(span)]
    deflection = np.abs(sticks.throttle.at(times, stands=STICKS_LAST))
    if not throttle_only:
        deflection = np.maximum(deflection, sticks.steering.at(times, stands=STICKS_LAST))
    if facts.mode_at(span.start) not in facts.modes.piloted.split():
        deflection = np.nan_to_num(deflection)
    for first, end in runs_of(deflection <= OFF_CENTRE):
        yield Span(float(times[first]), float(times[end - 1]))


def course_entries(
    facts: Facts, causes: Causes, legs: Sequence[FlownLeg], partings: Sequence[Parting]
) -> Iterator[AccountEntry]:
    for leg in legs:
        if straying := next(_strayings(facts, leg), None):
            at, detail = straying
            cause = causes.of_motion(Upset.DRIFT, at)
            if not cause and any(span.start - 5 <= at <= span.end + 5 for span, _, _ in partings):
                cause = msg("its false estimate")
            yield AccountEntry(
                at, OFF_COURSE, msg("the vehicle strayed from {name}", name=leg.name), detail, cause
            )


def _strayings(facts: Facts, leg: FlownLeg) -> Iterator[tuple[float, str]]:
    """For each way in which it left the leg: when it did, and by how much."""
    times = facts.track.t[facts.track.rows(leg.span)]
    off, room = _across(facts, leg)
    if len(beyond := times[off > room]):
        yield (
            float(beyond[0]),
            msg(
                "it was up to {max:.0f} m to the side, and may be {room:.0f} m",
                max=off.max(),
                room=room,
            ),
        )
    off, room = _up(facts, leg)
    if len(beyond := times[off > room]):
        yield (
            float(beyond[0]),
            msg(
                "its height was up to {max:.0f} m off, and may be {room:.0f} m",
                max=off.max(),
                room=room,
            ),
        )
    if facts.kind.winged and not facts.kind.can_hover and leg.height and leg.place:
        airspeed = facts.telemetry.series("airspeed").at(times)
        lowest = facts.param("AIRSPEED_MIN", times[0], facts.param("FW_AIRSPD_MIN", times[0]))
        is_high = facts.track.over_ground[facts.track.rows(leg.span)] > WING_ROOM_UP
        if len(slow := times[is_high & (airspeed < lowest * STALLING)]) and slow[-1] - slow[0] > 1:
            yield (
                float(slow[0]),
                msg(
                    "its airspeed fell to {min:.1f} m/s, and its least is {lowest:g} m/s",
                    min=airspeed[is_high].min(),
                    lowest=lowest,
                ),
            )


def _stopping_way(velocity: Array) -> Array:
    return velocity * float(REACTION_SECONDS + np.linalg.norm(velocity) / (2 * BRAKING))


def _across(facts: Facts, leg: FlownLeg) -> tuple[Array, float]:
    """How far each sample is from where the leg may lead, and how far it may be."""
    track, rows, at = facts.track, facts.track.rows(leg.span), leg.span.start
    places = track.places[rows]
    avoids = facts.param("OA_TYPE", at, 0.0) or facts.param("PRX1_TYPE", at, 0.0)
    if leg.place is None or avoids:
        return np.zeros(len(places)), math.inf
    circle = facts.kind.arrival_radius(facts.params_at(at))
    if facts.is_on_the_wing(leg.span):
        turn_radius = track.speed[rows].max() ** 2 / (9.81 * math.tan(math.radians(40)))
        line = Fence([tuple(places[0]), leg.place])
        return -line.clearance(places), max(leg.widened, circle) + TURN_RADII * turn_radius
    stopping = leg.corner - places[0] if leg.corner else _stopping_way(track.velocity[rows][0])
    area = Fence([tuple(places[0]), tuple(places[0] + stopping), leg.place])
    distances = np.hypot(*(places - leg.place).T)
    fallen_back = distances - np.minimum.accumulate(distances) - np.linalg.norm(stopping)
    off = np.maximum(-area.clearance(places), fallen_back - leg.widened)
    room = ROOM_ACROSS + max(0.0, leg.widened) + facts.record.home.bulge(leg.place - places[0])
    if not facts.kind.has_height:
        room += circle
    return off, room + BRAKING_ROOM if leg.is_braking else room


def _up(facts: Facts, leg: FlownLeg) -> tuple[Array, float]:
    """The same for the height."""
    track, rows = facts.track, facts.track.rows(leg.span)
    heights = track.height[rows]
    if leg.height is None or math.isnan(leg.height) or not facts.kind.has_height:
        return np.zeros(len(heights)), math.inf
    is_descent = leg.height == 0
    if leg.frame in TERRAIN_FRAMES and track.known_ground[rows].any() and not is_descent:
        return _up_over_terrain(facts, leg, leg.height)
    target = min(0.0, track.known_ground[rows].min()) if is_descent else leg.height
    stopping = float(_stopping_way(track.climb[rows][:1])[0])
    ends = (heights[0], heights[0] + stopping, target)
    top = max(*ends, (leg.ceiling or 0.0) + max(0.0, stopping))
    outside = np.maximum(heights - top, min(ends) - heights)
    # A VTOL that has just left its wing still trades its speed for height.
    if facts.is_on_the_wing(Span(leg.span.start - REACTION_SECONDS, leg.span.end)):
        is_free = facts.kind.stands_on_tail or facts.param("SOAR_ENABLE", leg.span.start, 0.0)
        return outside, math.inf if is_free else WING_ROOM_UP
    if leg.ceiling is None:
        distances = np.abs(heights - target)
        fallen_back = distances - np.minimum.accumulate(distances)
    else:  # it climbs and then descends, and has no reason to dip in between
        highest_after = np.maximum.accumulate(heights[::-1])[::-1]
        fallen_back = np.minimum(np.maximum.accumulate(heights), highest_after) - heights
    return np.maximum(outside, fallen_back - abs(stopping)), ROOM_UP


def _up_over_terrain(facts: Facts, leg: FlownLeg, target: float) -> tuple[Array, float]:
    """The same for a leg that follows the terrain. A wing climbs early for a hill, and sinks late."""
    heights = facts.track.heights_in(leg.frame)[facts.track.rows(leg.span)]
    below, above = min(heights[0], target) - heights, heights - max(heights[0], target)
    if facts.is_on_the_wing(leg.span):
        return below, WING_ROOM_UP
    return np.maximum(below, above), ROOM_UP + facts.param(
        "WP_TER_MARGIN", leg.span.start, TERRAIN_LAG
    )
