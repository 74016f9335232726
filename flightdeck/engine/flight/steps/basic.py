"""Steps that arm, change mode, wait, call procedures, and handle parameters and commands."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping

from flightdeck.engine.errors import Cause, FlightAborted
from flightdeck.engine.flight.context import Context
from flightdeck.engine.flight.piloting import FIRST_PILOTING, HALF_A_ROUND
from flightdeck.engine.flight.steps.define import lasting, step
from flightdeck.engine.link.link import Task
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import Code
from flightdeck.engine.spec.expressions.evaluate import holds
from flightdeck.engine.spec.expressions.names import Input
from flightdeck.engine.spec.vocabulary import Argument
from flightdeck.engine.vehicles import arming

USUAL_CLIMB = 1.5
"""m/s, for which the timeouts of the takeoff procedures are written."""
FORCE = Argument("force", "flag", msg("Do it whatever the autopilot's checks say."), default=False)


REST_SECONDS = 5.0
_NEEDS_FLIGHT = re.compile(
    r"(true\.)?(alt|amsl|north|east|home_distance|climb|\w*speed|roll|pitch|tilt|yaw|rate)"
    r"|armed|airborne|hovering|cruising|throttle|waypoint|mode"
)
"""Signals that stay as they are while an aircraft lies on the ground, disarmed."""


def _call(context: Context, name: str, inputs: Mapping[str, Input]) -> Task[None]:
    procedure = context.pilot.procedure(name)
    context.record.detail = msg("by {id}", id=procedure.id)
    return context.pilot.fly_procedure(procedure, inputs, context.record.id)


@step(
    Argument("alt", "number", msg("The height above home. Default: the procedure's."), "m", low=0),
    timeout=300,
    role=True,
)
def takeoff(context: Context) -> Task[None]:
    """Arm and climb, by the takeoff procedure that fits the vehicle."""
    default = context.pilot.procedure("takeoff").inputs.get("height", math.nan)
    height = context.number("alt", float(default))
    if math.isfinite(height):
        context.record.values["takeoff_height"] = height
    vehicle, pilot = context.vehicle, context.pilot
    if vehicle.kind.can_hover and pilot.piloting > FIRST_PILOTING:
        pilot.slowness = max(1.0, USUAL_CLIMB / vehicle.mission_speeds[1])
    try:
        yield from _call(context, "takeoff", {"height": height})
    finally:
        pilot.slowness = 1.0


@step(timeout=600, role=True)
def land(context: Context) -> Task[None]:
    """Land and disarm, by the landing procedure that fits the vehicle."""
    return _call(context, "land", {})


@step(timeout=900, role=True)
def return_(context: Context) -> Task[None]:
    """Return to home or a rally point, as the parameters say. A plane ends circling; the others land."""
    vehicle = context.vehicle
    north, east = vehicle.return_place
    stay_at = vehicle.kind.height_after_return(vehicle.param)
    return _call(
        context,
        "return",
        {"to_north": round(north, 1), "to_east": round(east, 1), "stay_at": stay_at},
    )


@step(
    Argument("to", "choice", msg("The way to fly."), required=True, choices=("plane", "hover")),
    timeout=120,
    role=True,
)
def transition(context: Context) -> Task[None]:
    """Change a VTOL between hovering and flying on its wing."""
    return _call(context, "transition", {"to_plane": context.get("to") == "plane"})


@step(
    Argument("name", "procedure", msg("A procedure's name, or a role."), required=True),
    Argument("with", "inputs", msg("Values for its inputs.")),
    timeout=900,
)
def do(context: Context) -> Task[None]:
    """Fly a procedure."""
    given = (context.get("with") or {}).items()
    inputs = {
        name: context.word(v) if isinstance(v, str) else context.evaluate(v) for name, v in given
    }
    return _call(context, context.get("name"), inputs)


@step(FORCE, timeout=90)
def arm(context: Context) -> Task[None]:
    """Wait for the pre-arm checks to pass, and arm."""
    return arming.arm(context.vehicle, force=context.get("force"), patient=context.pilot.patient)


@step(FORCE)
def disarm(context: Context) -> Task[None]:
    """Disarm. With `force`, also in the air."""
    return arming.disarm(context.vehicle, force=context.get("force"))


@step(Argument("name", "mode", msg("The firmware's own name, or a portable one."), required=True))
def mode(context: Context) -> Task[None]:
    """Change the flight mode, and wait until the vehicle reports it."""
    name = context.word(context.get("name"))
    for number in context.vehicle.modes.matching(name)[:1]:
        context.record.values["mode"] = number
    return context.vehicle.set_mode(name)


@step(
    Argument("until", "condition", msg("What to wait for."), required=True),
    Argument("steady", "number", msg("For how long it must hold without a break."), "s", low=0),
    timeout=120,
    allowance=lambda context: context.number("steady", 0) if context.has("steady") else 0,
)
def wait(context: Context) -> Task[None]:
    """Wait until a condition is true."""
    vehicle, condition = context.vehicle, context.get("until")
    needs_flight = condition.signals and all(map(_NEEDS_FLIGHT.fullmatch, condition.signals))
    can_give_up = needs_flight and condition.signals != {"mode"} and not context.step.abandon_after
    steady = context.number("steady") if context.has("steady") else 0.0
    moving_at, true_since = None, math.inf
    while True:
        true_since = (
            min(true_since, context.link.now) if holds(condition, context.scope) else math.inf
        )
        if context.link.now - true_since > steady - 0.005:
            return
        speeds = (vehicle.value(f"true.{axis}") for axis in ("groundspeed", "climb"))
        if vehicle.armed or (moving_at and not math.hypot(*speeds) < 0.1):
            moving_at = context.link.now
        rests = moving_at and context.link.now - moving_at > REST_SECONDS
        if can_give_up and rests and true_since == math.inf and not condition.asks:
            reason = msg(
                "{condition} cannot become true, as the vehicle has disarmed and lies still",
                condition=condition,
            )
            raise FlightAborted(Cause.STEP, Code.STEP_INTERRUPTED, reason)
        yield


@step(lasting(msg("How long."), required=True), timeout=5)
def hold(context: Context) -> Task[None]:
    """Let time pass, changing nothing. An aircraft must stay up, unless it was landing."""
    return context.link.sleep(context.number("for"))


@step(
    Argument("clock", "number", msg("The time since the first boot."), "s", required=True, low=0),
    timeout=5,
    allowance=lambda context: context.number("clock"),
)
def handover(context: Context) -> Task[None]:
    """At this time, abandon the earlier step that is under way, skip the others, and go on from here.

    If they end sooner, it waits. Rewinding a run in the cockpit writes this step.
    """
    while context.link.now <= context.number("clock"):
        yield


@step(
    Argument(
        "clock", "number", msg("The time since the first boot. Default: at once."), "s", low=0
    ),
    timeout=30,
    allowance=lambda context: context.number("clock", 0),
)
def take_over(context: Context) -> Task[None]:
    """Have the pilot take over, with centred sticks, in the mode that holds the position or circles it."""
    vehicle = context.vehicle
    yield from context.until(lambda: context.link.now >= context.number("clock", 0) - HALF_A_ROUND)
    vehicle.sticks, vehicle.setpoint = {}, None
    hovers = vehicle.kind.flies and not vehicle.kind.winged
    yield from vehicle.set_mode("position" if hovers else "hold")


@step(Argument("set", "parameters", msg("Names and values."), required=True))
def set_param(context: Context) -> Task[None]:
    """Set parameters for the rest of the flight, and read them back."""
    wanted = {name: context.evaluate(value) for name, value in context.get("set").items()}
    return context.pilot.account.write(wanted, context.record.id)


@step(Argument("name", "parameter", msg("Its name."), required=True))
def get_param(context: Context) -> Task[None]:
    """Read a parameter afresh, and record its value."""
    name = context.get("name")
    yield from context.pilot.account.require([name])
    context.record.values[name] = value = yield from context.vehicle.params.read(name)
    context.record.detail = f"{name} is {value:.9g}"


@step()
def set_origin(context: Context) -> Task[None]:
    """Tell an estimator that has no GPS where the aircraft stands."""
    return context.vehicle.set_origin()
