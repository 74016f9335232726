"""Accounts for each time that an aircraft truly left the ground or met it."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from flightdeck.engine.faults.upsets import Upset
from flightdeck.engine.judge.account.aims import Destination, aim_at
from flightdeck.engine.judge.account.causes import Causes
from flightdeck.engine.judge.account.entry import GROUND_CONTACT, LIFT_OFF, AccountEntry
from flightdeck.engine.judge.account.facts import A_SCRIPT, DISARMED, THE_STICKS, Facts
from flightdeck.engine.judge.account.orders import OFF_CENTRE, STICKS_LAST
from flightdeck.engine.judge.account.scripts import Power
from flightdeck.engine.link.dialect import command_name, mav
from flightdeck.engine.logs.recording import Span
from flightdeck.engine.messages import msg

ALOFT, DOWN = 0.5, 0.15
"""Metres. An aircraft has left the ground above the first, and is back on it below the second."""
BOUNCE_HEIGHT, BOUNCE_SECONDS = 2.0, 5.0
GO_AROUND_SECONDS = 10.0
TOO_LOW, TOO_LATE = 1.0, 1.0
"""Metres and seconds from the ground, within which a landing cannot be broken off in time."""
_LANDS = ("NAV_LAND", "NAV_VTOL_LAND", "NAV_RETURN_TO_LAUNCH")
_MUST_STAY_UP = ("hold", "goto", "velocity", "yaw", "mission", "transition")
"""Steps whose claim is broken by meeting the ground, even where a fault brings the aircraft down."""


def is_aloft(facts: Facts, at: float) -> bool:
    """One that lies still and says that it has landed is down, at whatever height the ground is."""
    track, row = facts.track, facts.track.index(at)
    if not (facts.kind.flies and len(track)) or track.over_ground[row] < ALOFT:
        return False
    was_still = (
        np.hypot(track.speed, track.climb)[track.rows(Span(at - 0.5, at + 0.5))].max() < 0.02
    )
    return not (was_still and facts.value("airborne", at) == 0)


def ground_entries(facts: Facts, causes: Causes, aims: list[Destination]) -> Iterator[AccountEntry]:
    track, landed_at = facts.track, -np.inf
    for left_at, met_at in _flights(facts):
        top = track.over_ground[track.rows(Span(left_at, met_at or facts.end))].max()
        if left_at - landed_at < BOUNCE_SECONDS and top < BOUNCE_HEIGHT:
            landed_at = met_at or np.inf
            continue
        cause = _why_it_rose(facts, causes, aims, left_at)
        yield AccountEntry(left_at, LIFT_OFF, msg("the aircraft left the ground"), cause=cause)
        if met_at is not None:
            landed_at = met_at
            yield _contact(facts, met_at, _why_it_came_down(facts, causes, aims, met_at))


def _flights(facts: Facts) -> list[tuple[float, float | None]]:
    """When it left the ground, and when it met it again if it did."""
    track = facts.track
    if not facts.kind.flies:
        return []
    is_down = (track.over_ground < DOWN) & (track.over_ground > -1) & (track.climb > -0.1)
    if facts.telemetry.can_enter_the_ground:
        is_down |= track.over_ground <= 0
    known = np.flatnonzero(is_down | (track.over_ground > ALOFT))
    changes = track.t[known[np.diff(is_down[known], prepend=True)]].tolist()
    return list(zip(changes[::2], [*changes[1::2], None], strict=False))


def _contact(facts: Facts, at: float, cause: str) -> AccountEntry:
    track, mode = facts.track, facts.mode_at(at)
    sink = max(0.0, -track.climb[track.rows(Span(at - 0.5, at))].min())
    detail = msg("it was sinking at {sink:.1f} m/s in {mode}", sink=sink, mode=mode)
    if facts.modes.is_a(mode, "mission"):
        detail += msg(", on its way to item {value:g}", value=facts.value("waypoint", at))
    return AccountEntry(at, GROUND_CONTACT, msg("the aircraft met the ground"), detail, cause)


def _why_it_rose(facts: Facts, causes: Causes, aims: list[Destination], at: float) -> str:
    mode, modes = facts.mode_at(at), facts.modes
    armed = facts.armed_span_at(at)
    is_in_mission = modes.is_a(mode, "mission")
    if (
        not armed
        or modes.ends_on_the_ground(mode)
        or (is_in_mission and _is_landing_item(facts, at))
    ):
        go_around = facts.orders.latest(["DO_GO_AROUND"], at, seconds=GO_AROUND_SECONDS)
        if go_around or (armed and facts.orders.sticks_moved(at)):
            return facts.sender_of(go_around) if go_around else THE_STICKS
        if armed and at - armed.start < GO_AROUND_SECONDS and not modes.is_a(mode, "land"):
            return msg("the mode {mode}", mode=mode)  # a return that begins on the ground
    elif mode in modes.steered and (aim := aim_at(aims, at)):
        return aim.sender
    elif mode in modes.piloted.split():
        return THE_STICKS
    elif mode in modes.rising.split() or is_in_mission or facts.kind.winged:
        return msg(
            "the mode {mode}", mode=mode
        )  # a wing's automatic throttle starts in any of its modes
    elif facts.script_powers & {Power.STEER, Power.DRIVE_THE_MOTORS}:
        return A_SCRIPT
    return causes.of_motion(Upset.DRIFT, at)


def _is_landing_item(facts: Facts, at: float) -> bool:
    item = facts.item_at(at)
    return bool(item and command_name(item.command) in _LANDS)


def _why_it_came_down(facts: Facts, causes: Causes, aims: list[Destination], at: float) -> str:
    mode, modes = facts.mode_at(at), facts.modes
    if facts.value("armed", at) == 0:
        return DISARMED
    if modes.ends_on_the_ground(mode):
        return msg("the mode {mode}", mode=mode)
    if modes.is_a(mode, "mission"):
        item = facts.item_at(at)
        if item and command_name(item.command) in (*_LANDS, "NAV_PAYLOAD_PLACE"):
            return msg("mission item {value:g}", value=facts.value("waypoint", at))
    states = facts.telemetry.series("EXTENDED_SYS_STATE.landed_state").between(at - 1, at)
    if mav.MAV_LANDED_STATE_LANDING in states.v:
        return msg("a landing in {mode}", mode=mode)
    if _was_landing(facts, at - TOO_LATE):
        return msg("a landing that was broken off at the last moment")
    if mode in modes.piloted.split() and _was_flown_down(facts, at):
        return THE_STICKS
    if mode in modes.steered and (aim := aim_at(aims, at)) and aim.may_descend:
        return aim.sender
    step = facts.step_at(at)
    if step and step.kind in _MUST_STAY_UP:
        return ""
    return causes.of_motion(Upset.SINKING, at)


def _was_landing(facts: Facts, at: float) -> bool:
    mode, track = facts.mode_at(at), facts.track
    is_last_item = facts.modes.is_a(mode, "mission") and _is_landing_item(facts, at)
    is_low = bool(track.over_ground[track.index(at)] < TOO_LOW)
    return is_low and (is_last_item or facts.modes.ends_on_the_ground(mode))


def _was_flown_down(facts: Facts, at: float) -> bool:
    if facts.is_on_the_wing(Span(at - 1, at)):
        return facts.orders.sticks_moved(at)
    return bool((facts.orders.sticks.throttle.between(at - STICKS_LAST, at).v < -OFF_CENTRE).any())
