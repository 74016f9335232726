"""Where a vehicle was told to go in a guided mode: the recorded targets and velocities."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from flightdeck.engine.geo import Place
from flightdeck.engine.judge.account.facts import Facts
from flightdeck.engine.judge.account.orders import OBEY_SECONDS, Order
from flightdeck.engine.link.dialect import mav
from flightdeck.engine.messages import msg

GROUND_TARGET = 0.3
"""Metres. A target that is no higher is one on the ground."""
_IGNORES_PLACE, _IGNORES_VELOCITY, _IGNORES_ACCELERATION = 0b111, 0b111000, 0b111000000
_STEERS = (
    "NAV_",
    "GUIDED_CHANGE",
    "DO_ORBIT",
    "DO_FIGURE_EIGHT",
    "DO_CHANGE_ALTITUDE",
    "DO_FOLLOW",
)
_LOCAL_FIELDS = ("coordinate_frame", "type_mask", "x", "y", "z", "vx", "vy", "vz")


class Destination(NamedTuple):
    """An order to go somewhere. With no place, height or velocity, the account cannot follow it."""

    at: float
    sender: str
    place: Place | None = None
    height: float | None = None
    velocity: tuple[float, float, float] | None = None
    """North, east and up."""
    radius: float = 0.0
    """Of the circle that a wing is to fly there, if the order names one."""
    frame: int | None = None
    """The MAV_FRAME of its height."""

    @property
    def may_descend(self) -> bool:
        """Whether obeying it can bring an aircraft to the ground."""
        if self.velocity:
            return self.velocity[2] < 0
        return self.height is None or self.height <= GROUND_TARGET


def find_aims(facts: Facts) -> list[Destination]:
    """In their order. Each holds until the next, or until the mode changes."""
    aims = [*_commanded(facts), *_local_setpoints(facts)]
    for message in ("SET_POSITION_TARGET_GLOBAL_INT", "SET_ATTITUDE_TARGET"):
        if table := facts.telemetry.sent(message):
            aims += [
                Destination(at, msg("the {message} sent to it", message=message))
                for at in np.unique(table.t // 1).tolist()
            ]
    for sent in facts.telemetry.exchange(["MISSION_ITEM", "MISSION_ITEM_INT"]):
        if not sent.by_vehicle and sent.fields["current"] > 1:  # ArduPilot's older way to guide
            aims.append(Destination(sent.at, msg("the {name} sent to it", name=sent.name)))
    return sorted(aims, key=lambda aim: aim.at)


def aim_at(aims: list[Destination], at: float, since: float = -math.inf) -> Destination | None:
    """The latest one. An order may come just before the mode in which it is obeyed, begun at `since`."""
    index = bisect_right(aims, at, key=lambda aim: aim.at)
    return aims[index - 1] if index and aims[index - 1].at >= since - OBEY_SECONDS else None


def _commanded(facts: Facts) -> Iterator[Destination]:
    for order in facts.orders.all:
        if order.name == "DO_REPOSITION":
            yield _reposition(facts, order)
        elif order.name == "NAV_TAKEOFF" and facts.mode_at(order.at) == facts.modes.guided:
            height = facts.height_of(order.frame, order.params[6], order.at)
            yield Destination(
                order.at, facts.sender_of(order), facts.track.place_at(order.at), height
            )
        elif order.name.startswith(_STEERS):
            yield Destination(order.at, facts.sender_of(order))


def _reposition(facts: Facts, order: Order) -> Destination:
    _, _, radius, _, lat, lon, alt = order.params
    if order.frame is None or not (abs(lat) > 0 and abs(alt) > 0):  # it leaves something as it is
        return Destination(order.at, facts.sender_of(order))
    place, height = facts.record.home.offset(lat, lon), facts.height_of(order.frame, alt, order.at)
    return Destination(
        order.at,
        facts.sender_of(order),
        place,
        height,
        radius=abs(np.nan_to_num(radius)),
        frame=order.frame,
    )


def _local_setpoints(facts: Facts) -> Iterator[Destination]:
    if not (table := facts.telemetry.sent("SET_POSITION_TARGET_LOCAL_NED")):
        return
    rows = np.nan_to_num(np.column_stack([table.column(name) for name in _LOCAL_FIELDS]), nan=1e9)
    is_new = np.diff(rows, axis=0, prepend=np.nan).any(axis=1)
    is_new |= np.diff(table.t, prepend=-np.inf) > OBEY_SECONDS
    is_new |= np.diff(facts.telemetry.series("mode").at(table.t), prepend=np.nan) != 0
    for at, row in zip(table.t[is_new].tolist(), rows[is_new].tolist(), strict=True):
        frame, mask, north, east, down, *velocity = row
        step, sender = facts.step_at(at), msg("the setpoints sent to it")
        if step and step.kind == "velocity":
            sender = msg("the step {id}", id=step.id)
        ignored = int(mask)
        is_plain = frame == mav.MAV_FRAME_LOCAL_NED and _ignores(ignored, _IGNORES_ACCELERATION)
        is_place = not ignored & _IGNORES_PLACE and _ignores(ignored, _IGNORES_VELOCITY)
        is_velocity = not ignored & _IGNORES_VELOCITY and _ignores(ignored, _IGNORES_PLACE)
        # The local frame begins where the autopilot booted.
        if is_plain and is_place and not facts.record.reboots and max(north, east, down) < 1e9:
            yield Destination(at, sender, (north, east), -down)
        elif is_plain and is_velocity and max(velocity) < 1e9:
            yield Destination(at, sender, velocity=(velocity[0], velocity[1], -velocity[2]))
        else:
            yield Destination(at, sender)


def _ignores(mask: int, bits: int) -> bool:
    return mask & bits == bits
