"""The `mission` step."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from flightdeck.engine.autopilots import arming
from flightdeck.engine.autopilots.missions import is_waypoint, rows_of
from flightdeck.engine.autopilots.vehicle import Vehicle
from flightdeck.engine.errors import Cause, Stop
from flightdeck.engine.events import TargetSet
from flightdeck.engine.flight.context import Context
from flightdeck.engine.flight.steps.define import step
from flightdeck.engine.link import missions
from flightdeck.engine.link.dialect import command_name, mav
from flightdeck.engine.link.link import Task
from flightdeck.engine.link.missions import Row
from flightdeck.engine.spec.vocabulary import Argument

PAD_METRES, RUNWAY_METRES = 15, 300


@step(
    Argument("items", "mission", "A list of items, or the name of a .plan or QGC WPL file."),
    Argument("file", "mission", "The same, for those who prefer this word for a file."),
    Argument("run", "flag", "False only uploads it.", default=True),
    Argument("wait", "flag", "False goes on to the next step once it has started.", default=True),
    timeout=1800,
    one_of="items file",
)
def mission(context: Context) -> Task[None]:
    """Upload a mission with its fence and rally points, check it by download, arm, and fly it."""
    vehicle, link, record = context.vehicle, context.link, context.record
    lists = rows_of(context.get("items") or context.get("file"), vehicle, context.scope)
    for kind, rows in lists.items():
        yield from _upload(context, kind, rows)
    record.detail = "uploaded and read back " + ", ".join(
        f"{len(rows)} {kind} rows" for kind, rows in lists.items()
    )
    if "mission" not in lists or not context.get("run"):
        return
    rows = lists["mission"]
    flown = list(enumerate(rows))[vehicle.first_item :]
    record.route = [
        (seq, *vehicle.home.offset(r.x / 1e7, r.y / 1e7)) for seq, r in flown if is_waypoint(r)
    ]
    link.emit(TargetSet(link.now, tuple((north, east) for _, north, east in record.route)))
    for _, row in flown[:1]:
        if "TAKEOFF" in command_name(row.command) and not vehicle.armed:
            record.values["takeoff_height"] = row.z
    vehicle.setpoint = None
    yield from arming.arm(vehicle, patient=context.pilot.patient)
    record.values["started"] = link.now
    yield from vehicle.start_mission()
    if context.get("wait"):
        record.values["waited"] = 1
        yield from _await_end(context, rows)


def _upload(context: Context, kind: str, rows: Sequence[Row]) -> Task[None]:
    yield from missions.upload(context.link, kind, rows)
    held = yield from missions.download(context.link, kind)
    if len(held) != len(rows):
        raise Stop(
            Cause.STEP,
            "mission_differs",
            f"the vehicle holds {len(held)} of {len(rows)} {kind} rows",
        )
    first = context.vehicle.first_item if kind == "mission" else 0
    for sent, copy in list(zip(rows, held, strict=True))[first:]:
        if how := missions.difference(sent, copy):
            raise Stop(Cause.STEP, "mission_differs", f"on the vehicle, {sent} {how}")


def _await_end(context: Context, rows: Sequence[Row]) -> Task[None]:
    vehicle, link = context.vehicle, context.link
    end = _End.of(rows, vehicle)
    furthest, left_at = 0.0, None
    while True:
        yield
        furthest = max(furthest, vehicle.value("waypoint"))
        on_last = furthest >= end.seq
        returning = end.returns and on_last and _is_in(vehicle, "return")
        if end.lands and on_last and not vehicle.armed:
            _require_landed_at(vehicle, rows[end.seq])
            return
        if not end.lands and (returning or end.is_reported(vehicle)):
            return
        flying_it = vehicle.armed and (returning or _is_in(vehicle, "mission"))
        left_at = None if flying_it else left_at or link.now
        if left_at and link.now - left_at > 1:
            state = f"the mode is {vehicle.mode}" if vehicle.armed else "the vehicle disarmed"
            words = "".join(f"; {each}" for each in link.said_since(left_at - 3))
            reason = f"the mission stopped at item {furthest:g}: {state}{words}"
            raise Stop(Cause.STEP, "mission_interrupted", reason)


class _End(NamedTuple):
    """A mission's last item that moves the aircraft, and what follows from it."""

    seq: int
    returns: bool
    lands: bool
    loops: bool

    @classmethod
    def of(cls, rows: Sequence[Row], vehicle: Vehicle) -> _End:
        names = [command_name(row.command) for row in rows]
        seq = max((seq for seq, name in enumerate(names) if name.startswith("NAV_")), default=0)
        returns = names[seq] == "NAV_RETURN_TO_LAUNCH"
        lands = names[seq].endswith("_LAND") or (returns and vehicle.kind == "copter")
        return cls(seq, returns, lands, "DO_JUMP" in names[seq:])

    def is_reported(self, vehicle: Vehicle) -> bool:
        if vehicle.value("MISSION_CURRENT.mission_state") == mav.MISSION_STATE_COMPLETE:
            return True
        reached = vehicle.link.arrived("MISSION_ITEM_REACHED")
        return not self.loops and any(each["seq"] >= self.seq for each in reached)


def _is_in(vehicle: Vehicle, mode: str) -> bool:
    return vehicle.value("mode") in vehicle.modes.matching(mode)


def _require_landed_at(vehicle: Vehicle, row: Row) -> None:
    """A crash on the way to the last item disarms too."""
    returns = command_name(row.command) == "NAV_RETURN_TO_LAUNCH"
    if is_waypoint(row):
        place = vehicle.home.offset(row.x / 1e7, row.y / 1e7)
    elif returns and not vehicle.param("RALLY_TOTAL", 0):
        place = (0.0, 0.0)
    else:
        return
    away = math.dist(place, (vehicle.value("north"), vehicle.value("east")))
    if away > (RUNWAY_METRES if vehicle.kind == "plane" else PAD_METRES):
        reason = f"the vehicle disarmed {away:.0f} m from where {row} ends"
        raise Stop(Cause.STEP, "mission_interrupted", reason)
