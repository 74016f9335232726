"""The `mission` step."""

from __future__ import annotations

from collections.abc import Sequence

from flightdeck.engine.autopilots import arming
from flightdeck.engine.autopilots.missions import is_waypoint, rows_of
from flightdeck.engine.errors import Cause, Stop
from flightdeck.engine.events import TargetSet
from flightdeck.engine.flight.pilot import Context
from flightdeck.engine.flight.steps.define import step
from flightdeck.engine.link import missions
from flightdeck.engine.link.dialect import command_name, mav
from flightdeck.engine.link.link import Task
from flightdeck.engine.link.missions import Row
from flightdeck.engine.spec.missions import DO_JUMP
from flightdeck.engine.spec.vocabulary import Argument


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
    last = max(
        (seq for seq, row in enumerate(rows) if command_name(row.command).startswith("NAV_")),
        default=0,
    )
    ending = command_name(rows[last].command)
    loops = any(row.command == DO_JUMP for row in rows[last:])
    lands = ending.endswith("_LAND") or (
        ending == "NAV_RETURN_TO_LAUNCH" and vehicle.kind == "copter"
    )
    furthest, left_at = 0.0, None
    while True:
        yield
        furthest = max(furthest, vehicle.value("waypoint"))
        reached = any(each["seq"] >= last for each in link.arrived("MISSION_ITEM_REACHED"))
        complete = vehicle.value("MISSION_CURRENT.mission_state") == mav.MISSION_STATE_COMPLETE
        in_mission = vehicle.armed and vehicle.value("mode") in vehicle.modes.matching("mission")
        final = furthest >= last and (
            not vehicle.armed or (ending == "NAV_RETURN_TO_LAUNCH" and not in_mission)
        )
        if complete or final or (reached and not loops):
            break
        left_at = None if in_mission else left_at or link.now
        if left_at and link.now - left_at > 1:
            state = f"the mode is {vehicle.mode}" if vehicle.armed else "the vehicle disarmed"
            words = "".join(f"; {each}" for each in link.said_since(left_at - 3))
            raise Stop(
                Cause.STEP,
                "mission_interrupted",
                f"the mission stopped at item {furthest:g}: {state}{words}",
            )
    if lands:
        yield from context.until(lambda: not vehicle.armed)
