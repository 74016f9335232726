"""The `mission` step."""

from __future__ import annotations

import math
from collections.abc import Sequence

from flightdeck.engine.errors import Cause, FlightAborted, Refused
from flightdeck.engine.events import TargetSet
from flightdeck.engine.flight.context import Context
from flightdeck.engine.flight.steps.define import step
from flightdeck.engine.link import missions
from flightdeck.engine.link.dialect import command_name, mav
from flightdeck.engine.link.link import Task
from flightdeck.engine.link.missions import MissionItemInt
from flightdeck.engine.messages import join, msg, own_word
from flightdeck.engine.outcomes import Code
from flightdeck.engine.spec.missions import TERRAIN_FRAMES, Mission
from flightdeck.engine.spec.vocabulary import Argument
from flightdeck.engine.vehicles import arming
from flightdeck.engine.vehicles.families import AUTOPILOTS
from flightdeck.engine.vehicles.missions import is_waypoint, rows_of, shapes_of
from flightdeck.engine.vehicles.route import MissionEnd, Route
from flightdeck.engine.vehicles.vehicle import Vehicle

HOVER_METRES = 5
SLOWNESS = 3
"""How many times longer than in calm air a mission may take."""
ROW_SECONDS = 2
"""For a row's upload, its download and its terrain."""


def _allowance(context: Context) -> float:
    vehicle = context.vehicle
    lists = rows_of(context.get("items") or context.get("file"), vehicle, context.scope)
    flying = Route.flown_by(vehicle, lists.get("mission", [])).seconds(vehicle)
    return round(SLOWNESS * flying + ROW_SECONDS * sum(map(len, lists.values())))


@step(
    Argument(
        "items", "mission", msg("A list of items, or the name of a mission, fence or rally file.")
    ),
    Argument("file", "mission", msg("The same, for those who prefer this word for a file.")),
    Argument("run", "flag", msg("False only uploads it."), default=True),
    Argument(
        "wait", "flag", msg("False goes on to the next step once it has started."), default=True
    ),
    timeout=300,
    allowance=_allowance,
    one_of="items file",
)
def mission(context: Context) -> Task[None]:
    """Upload a mission with its fence and rally points, check it by download, arm, and fly it.

    Three times the flying time that its length suggests is added to the timeout.
    """
    vehicle, link, record = context.vehicle, context.link, context.record
    plan: Mission = context.get("items") or context.get("file")
    lists = rows_of(plan, vehicle, context.scope)
    try:
        for kind, rows in lists.items():
            yield from _upload(context, kind, rows)
    except missions.Unsupported as refusal:
        raise (_not_for_this_firmware(plan, vehicle, refusal) if plan.name else refusal) from None
    if "fence" in lists:
        placed = (
            (row.command, vehicle.home.offset(row.x / 1e7, row.y / 1e7), row.params[0])
            for row in lists["fence"]
        )
        vehicle.fences = list(shapes_of(placed))
    if "rally" in lists:
        vehicle.rally = [vehicle.home.offset(row.x / 1e7, row.y / 1e7) for row in lists["rally"]]
    if any(row.frame in TERRAIN_FRAMES for rows in lists.values() for row in rows):
        vehicle.serve_terrain()
    record.detail = msg("uploaded and read back ") + join(
        ", ",
        (
            msg("{count} {kind} rows", count=len(rows), kind=own_word(kind))
            for kind, rows in lists.items()
        ),
    )
    if "mission" not in lists or not context.get("run"):
        return
    rows = lists["mission"]
    switches_on = any(row.command == mav.MAV_CMD_DO_FENCE_ENABLE for row in rows)
    if "fence" in lists and (switch := vehicle.fence_switch) and not switches_on:
        off = msg("{switch} is {switch2:g}", switch=switch, switch2=vehicle.param(switch, 0))
        _note_uncovered(context, msg("the autopilot did not enforce the fence, as {off}", off=off))
    flown = list(enumerate(rows))[vehicle.autopilot.first_item :]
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
        yield from _await_end(context, Route.flown_by(vehicle, rows))


def _note_uncovered(context: Context, note: str) -> None:
    if note not in (uncovered := context.pilot.record.uncovered):
        uncovered.append(note)


def _not_for_this_firmware(plan: Mission, vehicle: Vehicle, refusal: Refused) -> Refused:
    """That a file asks for what the firmware lacks says nothing of how the aircraft flies."""
    reason = msg(
        "this firmware lacks an item of {name}: {reason}", name=plan.name, reason=refusal.reason
    )
    if plan.made_for in ("", vehicle.autopilot.name):
        return Refused(
            msg("{reason}. Remove or replace it", reason=reason),
            Cause.SETUP,
            Code.MISSION_UNSUPPORTED,
        )
    maker = AUTOPILOTS[plan.made_for].title
    return Refused(
        msg("the plan was made for {maker}, and {reason}", maker=maker, reason=reason),
        Cause.UNMET,
        Code.MISSION_UNSUPPORTED,
    )


def _upload(context: Context, kind: str, rows: Sequence[MissionItemInt]) -> Task[None]:
    yield from missions.upload(context.link, kind, rows)
    held = yield from missions.download(context.link, kind)
    if len(held) != len(rows):
        raise FlightAborted(
            Cause.STEP,
            Code.MISSION_DIFFERS,
            msg(
                "the vehicle holds {count} of {count2} {kind} rows",
                count=len(held),
                count2=len(rows),
                kind=own_word(kind),
            ),
        )
    first = context.vehicle.autopilot.first_item if kind == "mission" else 0
    for sent, copy in list(zip(rows, held, strict=True))[first:]:
        if how := missions.difference(sent, copy):
            raise FlightAborted(
                Cause.STEP,
                Code.MISSION_DIFFERS,
                msg("on the vehicle, {sent} {how}", sent=sent, how=how),
            )


def _await_end(context: Context, route: Route) -> Task[None]:
    vehicle, link = context.vehicle, context.link
    progress, left_at = _ItemProgress(route, vehicle), None
    # A step with `abandon_after` says how long its endless loop is to be flown.
    endless = route.ending == MissionEnd.LOOP and bool(context.step.abandon_after)
    while True:
        yield
        progress.follow()
        if not endless and progress.is_over():
            return
        flying_it = vehicle.armed and (progress.returning or _is_in(vehicle, "mission"))
        left_at = None if flying_it else left_at or link.now
        if left_at and link.now - left_at > 1:
            state = (
                msg("the mode is {mode}", mode=vehicle.mode)
                if vehicle.armed
                else msg("the vehicle disarmed")
            )
            words = "".join(f"; {text}" for text in link.said_since(left_at - 3))
            reason = msg(
                "the mission stopped at item {latest:g}: {state}{words}",
                latest=progress.latest,
                state=state,
                words=words,
            )
            raise FlightAborted(Cause.STEP, Code.MISSION_INTERRUPTED, reason)


class _ItemProgress:
    """How far along its route the vehicle is, by the items that it reports."""

    def __init__(self, route: Route, vehicle: Vehicle) -> None:
        self.route, self.vehicle = route, vehicle
        self.moves = route.moves or [0]
        self.last = route.rows[self.moves[-1]]
        self.place = 0
        """In `moves`."""
        self.latest = self.moves[0]
        hovers_at_home = vehicle.kind.height_after_return(vehicle.param) > 0
        returns_to_land = route.ending == MissionEnd.RETURN and vehicle.kind.lands_after_return
        self.lands = route.ending == MissionEnd.LANDING or (returns_to_land and not hovers_at_home)

    def follow(self) -> None:
        # An item that is done within one round of telemetry is never reported as the current one.
        seq = self.vehicle.value("waypoint")
        if seq != self.latest and seq in self.moves[self.place :]:
            self.place, self.latest = self.moves.index(int(seq), self.place), int(seq)

    @property
    def on_last(self) -> bool:
        return self.place == len(self.moves) - 1

    @property
    def returning(self) -> bool:
        return (
            self.route.ending == MissionEnd.RETURN
            and self.on_last
            and _is_in(self.vehicle, "return")
        )

    def is_over(self) -> bool:
        vehicle, ending = self.vehicle, self.route.ending
        if self.lands:
            if landed := self.on_last and not vehicle.armed:
                _require_landed_at(vehicle, self.last)
            return landed
        if ending == MissionEnd.LOITER:
            return self.on_last and _is_at(vehicle, self.last)
        if ending == MissionEnd.LOOP:
            return self.on_last
        if (
            self.returning
            or vehicle.value("MISSION_CURRENT.mission_state") == mav.MISSION_STATE_COMPLETE
        ):
            return True
        reached = vehicle.link.arrived("MISSION_ITEM_REACHED")
        return self.on_last and any(message["seq"] >= self.latest for message in reached)


def _is_at(vehicle: Vehicle, loiter: MissionItemInt) -> bool:
    """Whether it hovers at an endless loiter, or circles it."""
    value = vehicle.value
    here = (value("north"), value("east"))
    place = vehicle.home.offset(loiter.x / 1e7, loiter.y / 1e7) if is_waypoint(loiter) else here
    away = math.dist(place, here)
    if vehicle.hovers:
        return away < HOVER_METRES and math.hypot(value("groundspeed"), value("climb")) < 0.3
    radius = abs(loiter.params[2]) * 1.5 if abs(loiter.params[2]) > 1 else vehicle.arrival_radius
    return away < max(radius, value("groundspeed") * 5) and abs(value("climb")) < 1


def _is_in(vehicle: Vehicle, mode: str) -> bool:
    return vehicle.value("mode") in vehicle.modes.matching(mode)


def _require_landed_at(vehicle: Vehicle, row: MissionItemInt) -> None:
    """A crash on the way to the last item disarms too."""
    if not is_waypoint(row):
        return
    place = vehicle.home.offset(row.x / 1e7, row.y / 1e7)
    away = math.dist(place, (vehicle.value("north"), vehicle.value("east")))
    if away > vehicle.kind.landing_radius:
        reason = msg("the vehicle disarmed {away:.0f} m from where {row} ends", away=away, row=row)
        raise FlightAborted(Cause.STEP, Code.MISSION_INTERRUPTED, reason)
