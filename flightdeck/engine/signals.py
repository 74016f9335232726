"""The catalogue of signals: one definition serves live flight, recordings, validation and docs.

Conversions use numpy functions, so each takes one message's values or whole columns alike.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Sequence
from typing import Any, Literal

import numpy as np
from attrs import frozen

from flightdeck.engine.catalogue import Catalogue
from flightdeck.engine.errors import InputError, refuse_unknown
from flightdeck.engine.geo import METRES_PER_DEGREE, Home
from flightdeck.engine.messages import msg

STALE_AFTER = 2.5
"""Seconds for which a sample stands. After that the signal is unknown."""

USUAL_RATE = 10.0
"""In Hz. Streams come at one rate, because each further rate is a further stop of the clock."""
PACING = ("HEARTBEAT", "EXTENDED_SYS_STATE")
"""The messages by which rounds of telemetry are told apart, so that their rate is fixed."""
LOG = "log."
"""Begins the name of a field of the autopilot's own log."""
ROS = "ros."
"""Begins the name of a field of a ROS 2 topic."""
AGE = ".age"
"""Ends that of the time since a topic's last sample."""
GPS_BIT = 1 << 5
PREARM_BIT = 0x1000_0000

Convert = Callable[..., Any]
Kind = Literal["number", "flag", "mode"]


@frozen
class Source:
    """Fields of one message, and how they become a signal's value."""

    message: str
    fields: tuple[str, ...]
    convert: Convert


@frozen
class Signal:
    """Read from the first of `sources` that exists, or derived from home and other signals."""

    name: str
    unit: str
    doc: str
    sources: tuple[Source, ...] = ()
    inputs: tuple[str, ...] = ()
    derive: Convert | None = None
    kind: Kind = "number"


def source(fields: str, convert: Convert | float = 1.0) -> Source:
    """`source("ATTITUDE roll", np.degrees)`. A number as `convert` is a scale."""
    message, *names = fields.split()
    scale = convert
    return Source(message, tuple(names), scale if callable(scale) else lambda raw: raw * scale)


def in_each(messages: str, fields: str, convert: Convert | float = 1.0) -> list[Source]:
    """The same fields of several messages, which are separated by spaces."""
    return [source(f"{message} {fields}", convert) for message in messages.split()]


def where(condition: Any, then: Any, otherwise: Any) -> Any:
    """Like `np.where`, which takes twenty times as long over single values."""
    if isinstance(condition, bool):
        return then if condition else otherwise
    return np.where(condition, then, otherwise)


def unless(missing: float, scale: float = 1.0) -> Convert:
    """For a field that says "no value" with a special number."""
    return lambda raw: where(raw == missing, np.nan, raw * scale)


def bit(mask: int) -> Convert:
    return lambda raw: raw // mask % 2


def _is_ready(*masks: Any) -> Any:
    """ArduPilot never sets the health bit of checks that are switched off."""
    healthy, present, enabled = map(bit(PREARM_BIT), masks)
    return np.maximum(healthy, present - enabled)


def magnitude(*parts: Any) -> Any:
    return np.sqrt(sum(part * part for part in parts))


def rate_of(*radians_per_second: Any) -> Any:
    return np.degrees(magnitude(*radians_per_second))


def heading_of(radians: Any) -> Any:
    return np.degrees(radians) % 360


def roll_of(w: Any, x: Any, y: Any, z: Any) -> Any:
    return np.degrees(np.arctan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y)))


def pitch_of(w: Any, x: Any, y: Any, z: Any) -> Any:
    return np.degrees(np.arcsin(np.clip(2 * (w * y - z * x), -1, 1)))


def yaw_of(w: Any, x: Any, y: Any, z: Any) -> Any:
    return heading_of(np.arctan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z)))


def _located(flags: Any) -> Any:
    absolute_position, constant_position = 16, 128
    return bit(absolute_position)(flags) * (1 - bit(constant_position)(flags))


def _tilt(home: Home, roll: Any, pitch: Any) -> Any:
    return np.degrees(np.arccos(np.cos(np.radians(roll)) * np.cos(np.radians(pitch))))


def _length(home: Home, *parts: Any) -> Any:
    return magnitude(*parts)


SIGNALS: Catalogue[Signal] = Catalogue("signal")


def signal(
    name: str,
    unit: str,
    doc: str,
    *sources: Source,
    inputs: Sequence[str] = (),
    derive: Convert | None = None,
    kind: Kind = "number",
) -> Signal:
    """Defines a signal. It is read from the first of `sources` that arrives, or else computed
    as `derive(home, *inputs)` from other signals. Both get single values or numpy columns.
    """
    refuse_unknown(
        inputs,
        SIGNALS,
        msg("the signal {name} needs the unknown signal '{word}'", name=name, word=""),
    )
    if bool(sources) == bool(derive and inputs):
        raise InputError(
            msg("the signal {name} needs one origin", name=name),
            msg("Give sources, or inputs and derive."),
        )
    return SIGNALS.add(name, Signal(name, unit, doc, sources, tuple(inputs), derive, kind))


def _motion(prefix: str) -> None:
    """What follows from position, velocity and attitude, for the estimate and for the truth."""

    def derived(name: str, unit: str, doc: str, inputs: str, derive: Convert) -> None:
        names = tuple(prefix + word for word in inputs.split())
        signal(prefix + name, unit, doc, inputs=names, derive=derive)

    derived(
        "north",
        "m",
        msg("North of home"),
        "lat",
        lambda home, lat: (lat - home.lat) * METRES_PER_DEGREE,
    )
    derived(
        "east",
        "m",
        msg("East of home"),
        "lon",
        lambda home, lon: (lon - home.lon) * home.metres_per_degree_east,
    )
    derived("home_distance", "m", msg("Horizontal distance from home"), "north east", _length)
    derived("groundspeed", "m/s", msg("Speed over the ground"), "north_speed east_speed", _length)
    derived("tilt", "deg", msg("Angle from level"), "roll pitch", _tilt)


_POSITION = "GLOBAL_POSITION_INT"
_SIM = "SIM_STATE"
_SIH = "HIL_STATE_QUATERNION"
_SIH_ATTITUDE = f"{_SIH} " + " ".join(f"attitude_quaternion[{i}]" for i in range(4))
_DEGREES_E7 = unless(0, 1e-7)

# fmt: off
signal("alt", "m", msg("Height above home; on PX4, above home as it was at the first arming"),
       source(f"{_POSITION} relative_alt", 0.001))
signal("amsl", "m", msg("Height above mean sea level"), source(f"{_POSITION} alt", 0.001))
signal("lat", "deg", msg("Latitude"), source(f"{_POSITION} lat", _DEGREES_E7))
signal("lon", "deg", msg("Longitude"), source(f"{_POSITION} lon", _DEGREES_E7))
signal("climb", "m/s", msg("Vertical speed, up positive"), source(f"{_POSITION} vz", -0.01))
signal("north_speed", "m/s", msg("Speed to the north"), source(f"{_POSITION} vx", 0.01))
signal("east_speed", "m/s", msg("Speed to the east"), source(f"{_POSITION} vy", 0.01))
signal("roll", "deg", msg("Roll, right positive"), source("ATTITUDE roll", np.degrees))
signal("pitch", "deg", msg("Pitch, nose up positive"), source("ATTITUDE pitch", np.degrees))
signal("yaw", "deg", msg("Heading, 0 to 360"), source("ATTITUDE yaw", heading_of))
signal("rate", "deg/s", msg("Rotation rate about all axes together"),
       source("ATTITUDE rollspeed pitchspeed yawspeed", rate_of))
_motion("")
signal("clock", "s", msg("The vehicle's clock, since boot"), source("ATTITUDE time_boot_ms", 0.001))
signal("airspeed", "m/s", msg("Airspeed"), source("VFR_HUD airspeed"))
signal("throttle", "%", msg("Throttle output"), source("VFR_HUD throttle"))
signal("mode", "", msg("Flight mode"), source("HEARTBEAT custom_mode"), kind="mode")
signal("armed", "", msg("The motors are armed"),
       source("HEARTBEAT base_mode", bit(0x80)), kind="flag")
signal("airborne", "", msg("The autopilot reports that it is flying"),
       source("EXTENDED_SYS_STATE landed_state",
              lambda state: where(state == 0, np.nan, state != 1)), kind="flag")
signal("ready", "", msg("The pre-arm checks pass, or are all switched off"),
       source("SYS_STATUS onboard_control_sensors_health onboard_control_sensors_present "
              "onboard_control_sensors_enabled", _is_ready), kind="flag")
signal("located", "", msg("The estimator has an absolute position"),
       source("EKF_STATUS_REPORT flags", _located), source("ESTIMATOR_STATUS flags", bit(16)),
       kind="flag")
signal("hovering", "", msg("A VTOL is in hover flight"),
       source("EXTENDED_SYS_STATE vtol_state", lambda state: state == 3), kind="flag")
signal("cruising", "", msg("A VTOL flies on its wing alone"),
       source("EXTENDED_SYS_STATE vtol_state", lambda state: state == 4), kind="flag")
signal("gps_fix", "", msg("GPS fix type; 3 and above is a 3D fix"), source("GPS_RAW_INT fix_type"),
       # An autopilot that has no GPS may send no GPS message.
       source("SYS_STATUS onboard_control_sensors_present", lambda raw: np.where(bit(GPS_BIT)(raw), np.nan, 0)))
signal("satellites", "", msg("Satellites in use"),
       source("GPS_RAW_INT satellites_visible", unless(255)))
signal("battery_voltage", "V", msg("Battery voltage"),
       source("SYS_STATUS voltage_battery", unless(65535, 0.001)))
signal("battery_remaining", "%", msg("Battery charge left"),
       source("SYS_STATUS battery_remaining", unless(-1)))
signal("waypoint", "", msg("The mission item being flown"), source("MISSION_CURRENT seq"))
signal("true.lat", "deg", msg("Latitude"),
       source(f"{_SIM} lat_int", _DEGREES_E7), source(f"{_SIH} lat", _DEGREES_E7))
signal("true.lon", "deg", msg("Longitude"),
       source(f"{_SIM} lon_int", _DEGREES_E7), source(f"{_SIH} lon", _DEGREES_E7))
signal("true.amsl", "m", msg("Height above mean sea level"),
       source(f"{_SIM} alt"), source(f"{_SIH} alt", 0.001))
signal("true.alt", "m", msg("Height above home"), inputs=("true.amsl",),
        derive=lambda home, amsl: amsl - home.alt)
signal("true.climb", "m/s", msg("Vertical speed, up positive"),
       source(f"{_SIM} vd", -1.0), source(f"{_SIH} vz", -0.01))
signal("true.north_speed", "m/s", msg("Speed to the north"),
       source(f"{_SIM} vn"), source(f"{_SIH} vx", 0.01))
signal("true.east_speed", "m/s", msg("Speed to the east"),
       source(f"{_SIM} ve"), source(f"{_SIH} vy", 0.01))
signal("true.roll", "deg", msg("Roll, right positive"),
       source(f"{_SIM} roll", np.degrees), source(_SIH_ATTITUDE, roll_of))
signal("true.pitch", "deg", msg("Pitch, nose up positive"),
       source(f"{_SIM} pitch", np.degrees), source(_SIH_ATTITUDE, pitch_of))
signal("true.yaw", "deg", msg("Heading, 0 to 360"),
       source(f"{_SIM} yaw", heading_of), source(_SIH_ATTITUDE, yaw_of))
signal("true.rate", "deg/s", msg("Rotation rate about all axes together"),
       source(f"{_SIM} xgyro ygyro zgyro", rate_of),
       source(f"{_SIH} rollspeed pitchspeed yawspeed", rate_of))
# It is computed in `fences.py`, from more than the signals of one moment.
SIGNALS.add("true.fence_distance",
            Signal("true.fence_distance", "m", msg("Distance to the nearest fence or ceiling, negative outside")))
# And these from the scenario's terrain.
SIGNALS.add("true.agl", Signal("true.agl", "m", msg("Height above the ground; it needs `terrain`")))
SIGNALS.add("true.ground", Signal("true.ground", "m", msg("Height of the ground above home; it needs `terrain`")))
_motion("true.")
# fmt: on


def signal_named(name: str) -> Signal:
    """A catalogued signal, or the raw field that `MESSAGE.field` names."""
    if name in SIGNALS:
        return SIGNALS[name]
    if pair_of(name):
        return Signal(name, "m", msg("The true distance between two vehicles"))
    message, _, field = name.removeprefix(LOG).removeprefix(ROS).partition(".")
    sources = (source(f"{message} {field}"),)
    if (
        field in SIGNALS and message.islower() and not name.startswith((LOG, ROS))
    ):  # another vehicle's
        return Signal(name, SIGNALS[field].unit, "", sources, kind=SIGNALS[field].kind)
    return Signal(name, "", "", sources)


def is_logged(name: str) -> bool:
    """Whether it is a field of the autopilot's log or of a topic, whose records are judged one by one."""
    return name.startswith(LOG) or (name.startswith(ROS) and not name.endswith(AGE))


def split_owner(name: str, vehicles: Collection[str]) -> tuple[str, str]:
    """`leader.alt` is the `alt` of that vehicle. The owner of any other name is empty."""
    owner, _, own = name.partition(".")
    return (owner, own) if own and owner in vehicles else ("", name)


def pair_of(name: str) -> tuple[str, ...]:
    """The two vehicles of the signal `distance(a, b)`. Of any other, none."""
    found = re.fullmatch(r"distance\((\w+), (\w+)\)", name) if name.endswith(")") else None
    return found.groups() if found else ()


def split_instance(name: str) -> tuple[str, int | None]:
    """`IMU[1]` is the message IMU, and its instance 1."""
    message, _, index = name.removesuffix("]").partition("[")
    return (message, int(index)) if index.isdecimal() else (name, None)


def unversioned(topic: str) -> str:
    """A ROS 2 topic without the `_v1` at its end."""
    return re.sub(r"_v\d+$", "", topic)


def short_name(topic: str) -> str:
    """`/fmu/out/vehicle_status_v1` is `vehicle_status`."""
    return unversioned(topic.rpartition("/")[2])
