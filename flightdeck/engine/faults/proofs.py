"""Proofs that a fault took effect: a change in a sensor's output, or in the simulator's truth.

None looks at the autopilot's response, or a broken failsafe would look like a failed injection.
"""

from __future__ import annotations

import cmath
import math
from collections.abc import Callable, Mapping

from attrs import frozen

from flightdeck.engine.link.dialect import mav
from flightdeck.engine.messages import msg, own_word
from flightdeck.engine.vehicles.vehicle import Vehicle

Values = Mapping[str, float]
Test = Callable[[float, float, Values], bool]
"""Of the measure before the fault, the measure now, and the fault's arguments."""

MOST_DRAG = 0.9
"""Per second: the most deceleration for each m/s that a simulated multicopter's own motion gives."""
LEAST_DRAG = 0.1
MOST_GPS_LAG = 0.5
"""Seconds."""
RUNNING_PULSE = 1200
"""µs, above which a sound motor turns."""


@frozen
class Proof:
    """A quantity to measure, and the change in it that shows a fault to have taken effect."""

    what: str
    unit: str
    measure: Callable[[Vehicle, Values], float]
    shows: Test
    streams: tuple[str, ...] = ()
    ticks: int = 2
    """How many rounds of telemetry in a row must show it."""
    lasts: Callable[[Vehicle], bool] = lambda vehicle: True
    """Whether it can be expected to go on showing, as the vehicle is now."""
    when_idle: Proof | None = None
    """Takes its place if it measures 0 before the fault."""


def in_flight(vehicle: Vehicle) -> bool:
    return vehicle.armed and vehicle.height_over_ground > 1


def only_at_first(vehicle: Vehicle) -> bool:
    """For a proof that the vehicle's answer to the fault can hide. Its parameters are watched."""
    return False


def _signal(name: str) -> Callable[[Vehicle, Values], float]:
    return lambda vehicle, given: vehicle.value(name)


def _withheld(message: str, what: str) -> Proof:
    return Proof(
        msg("{what} withheld or delayed in the last second", what=own_word(what)),
        "",
        lambda vehicle, given: vehicle.link.uplink.withheld(vehicle.link.now, message),
        lambda before, now, given: now > 0 == before,
        ticks=1,
        lasts=only_at_first,
    )


def healthy(sensor: str, what: str) -> Proof:
    mask = getattr(mav, f"MAV_SYS_STATUS_SENSOR_{sensor}")
    return Proof(
        msg("the health of the {what}", what=own_word(what)),
        "",
        lambda vehicle, given: (
            vehicle.value("SYS_STATUS.onboard_control_sensors_health") // mask % 2
        ),
        lambda before, now, given: before == 1 and now == 0,
    )


def _vector(vehicle: Vehicle, north: str, east: str) -> complex:
    return complex(vehicle.value(north), vehicle.value(east))


def _gps_error(vehicle: Vehicle, given: Values) -> float:
    """How far the receiver's position is from the truth, in the direction of the glitch."""
    reported = (vehicle.value(f"GPS_RAW_INT.{name}") / 1e7 for name in ("lat", "lon"))
    error = complex(*vehicle.home.offset(*reported)) - _vector(vehicle, "true.north", "true.east")
    return (error / cmath.rect(1, math.atan2(given["east"], given["north"]))).real


def _gps_drift(vehicle: Vehicle, given: Values) -> float:
    """A receiver is late, so moving against the drift would look like drifting."""
    ground = _vector(vehicle, "true.north_speed", "true.east_speed")
    along = (ground / cmath.rect(1, math.atan2(given["east"], given["north"]))).real
    return _gps_error(vehicle, given) - max(0.0, -along) * MOST_GPS_LAG


def _wind(vehicle: Vehicle, given: Values) -> float:
    """A lower bound on the air's speed in the fault's direction, from the simulator's truth."""
    if not vehicle.height_over_ground > 1:
        return 0.0
    ground = _vector(vehicle, "true.north_speed", "true.east_speed")
    nose = cmath.rect(1, math.radians(vehicle.value("true.yaw")))
    towards = -cmath.rect(1, math.radians(given["from"]))
    if not vehicle.hovers:
        level = math.cos(math.radians(vehicle.value("true.pitch")))
        thin_air = 1 + vehicle.value("true.amsl") * 4.9e-5
        return ((ground - nose * vehicle.value("airspeed") * thin_air * level) / towards).real
    if not math.isnan(vehicle.param("SIH_KDV")):
        return (_wind_in_sih(vehicle) / towards).real
    # In the plane of its rotors a multicopter feels only drag. Its own motion explains some.
    drag = _vector(vehicle, "SIM_STATE.xacc", "SIM_STATE.yacc") * nose
    own = max(-(ground / towards).real * drag for drag in (LEAST_DRAG, MOST_DRAG))
    return ((drag / towards).real - own) / MOST_DRAG


def _wind_in_sih(vehicle: Vehicle) -> complex:
    """From the true motion: what gravity and the rotors' thrust leave unexplained is SIH's linear drag."""
    drag = vehicle.param("SIH_KDV") / vehicle.param("SIH_MASS")
    roll, pitch, yaw = (math.radians(vehicle.value(f"true.{a}")) for a in ("roll", "pitch", "yaw"))
    lift = 9.81 + vehicle.true_change("climb") + drag * vehicle.value("true.climb")
    lean = complex(-math.tan(pitch), math.tan(roll) / math.cos(pitch)) * cmath.rect(1, yaw)
    speeding_up = complex(vehicle.true_change("north_speed"), vehicle.true_change("east_speed"))
    ground = _vector(vehicle, "true.north_speed", "true.east_speed")
    return ground + (speeding_up - lift * lean) / drag if drag else complex(math.nan)


def _wind_changed(before: float, now: float, given: Values) -> bool:
    if not given["speed"]:  # on the ground the measure is exactly 0, and shows no calm
        return before > 0.2 and now != 0 and now < before / 4
    return now - max(before, 0) > max(0.2, given["speed"] * 0.15)


def _while_armed(measure: Callable[[Vehicle, Values], float]) -> Callable[[Vehicle, Values], float]:
    """Disarming stops a motor too, and proves nothing."""
    return lambda vehicle, given: measure(vehicle, given) if vehicle.armed else math.nan


def _of_the_esc(vehicle: Vehicle, given: Values, field: str = "rpm") -> float:
    group, place = divmod(int(given["motor"]) - 1, 4)
    return vehicle.value(f"{ESC_STREAMS[group]}.{field}[{place}]")


def _rpm_when_wanted(vehicle: Vehicle, given: Values) -> float:
    """A VTOL's pusher stands still in a hover, and its other motors do in cruise."""
    pulse = vehicle.value(f"SERVO_OUTPUT_RAW.servo{given['motor']:.0f}_raw")
    is_a_motor = _of_the_esc(vehicle, given, "count") > 0
    return _of_the_esc(vehicle, given) if is_a_motor and pulse > RUNNING_PULSE else math.nan


def px4_motor(vehicle: Vehicle, given: Values) -> int:
    """PX4's number for the motor. With a wing, 3 is the throttle and 5 to 8 lift, as on ArduPilot."""
    motor, count = int(given["motor"]), int(vehicle.param("CA_ROTOR_COUNT", 0))
    if vehicle.kind.winged:
        lifting = {index + 4: index for index in range(1, count)}
        motor = {3: count, **lifting}.get(motor, 0)
    if given["thrust"] or not 1 <= motor <= count:
        what = (
            msg("weaken a motor")
            if given["thrust"]
            else msg("stop motor {given:g}", given=given["motor"])
        )
        raise vehicle.unsupported(what)
    return motor


def idle_pusher(vehicle: Vehicle, given: Values) -> str:
    is_pusher = vehicle.kind.winged and given["motor"] == 3 and px4_motor(vehicle, given) > 1
    return (
        msg("it gives up wing-borne flight, and never runs its pusher again") if is_pusher else ""
    )


def _motor_pulse(vehicle: Vehicle, given: Values) -> float:
    function = 100 + px4_motor(vehicle, given)
    outputs = (
        index for index in range(1, 17) if vehicle.param(f"PWM_MAIN_FUNC{index}") == function
    )
    return next(
        (vehicle.value(f"SERVO_OUTPUT_RAW.servo{output}_raw") for output in outputs), math.nan
    )


def _baro_error(vehicle: Vehicle, given: Values) -> float:
    """The height that the pressure gives in the standard atmosphere, less the true one."""
    pressure = vehicle.value("SCALED_PRESSURE.press_abs") / 1013.25
    return 44330 * (1 - math.pow(abs(pressure), 0.190263)) - vehicle.value("true.amsl")


def _field_down(vehicle: Vehicle, given: Values) -> float:
    """The field's vertical part, which turning and leaning leave as it is."""
    roll, pitch = (math.radians(vehicle.value(f"true.{axis}")) for axis in ("roll", "pitch"))
    x, y, z = (vehicle.value(f"SCALED_IMU.{axis}mag") for axis in "xyz")
    return (y * math.sin(roll) + z * math.cos(roll)) * math.cos(pitch) - x * math.sin(pitch)


def _pitot(vehicle: Vehicle, given: Values) -> float:
    return math.sqrt(abs(vehicle.value("SCALED_PRESSURE.press_diff")) * 200 / 1.225)


def _throttle_pulse(vehicle: Vehicle, given: Values) -> float:
    return vehicle.value("RC_CHANNELS.chan3_raw")


ESC_STREAMS = ("ESC_TELEMETRY_1_TO_4", "ESC_TELEMETRY_5_TO_8")

# fmt: off
NO_FIX = Proof(msg("the GPS fix type"), "", _signal("gps_fix"), lambda before, now, given: now < 3 <= before)
FEW_SATELLITES = Proof(msg("the number of satellites"), "", _signal("satellites"),
                       lambda before, now, given: now <= given["satellites"] < before)
GPS_OFFSET = Proof(msg("the GPS position's error along the glitch"), "m", _gps_error,
                   lambda before, now, given: now - before > max(1, math.hypot(given["north"], given["east"]) / 2),
                   lasts=lambda vehicle: vehicle.value("true.groundspeed") < 0.5)
GPS_DRIFT = Proof(msg("the GPS position's error that its lag cannot explain"), "m", _gps_drift,
                  lambda before, now, given: now - max(before, 0) > 0.3, ticks=3, lasts=only_at_first)
PROGRAM_WITHHELD = Proof(msg("packets withheld from programs or delayed in the last second"), "",
                         lambda vehicle, given: sum(way.withheld(vehicle.link.now) for way in
                                                    (*vehicle.link.to_programs, *vehicle.link.topic_links)),
                         lambda before, now, given: now > 0 == before, ticks=1, lasts=only_at_first)
TOPIC_WITHHELD = Proof(msg("samples withheld or delayed in the last second"), "",
                       lambda vehicle, given: sum(way.withheld(vehicle.link.now) for way in vehicle.link.topic_links),
                       lambda before, now, given: now > 0 == before, ticks=1, lasts=only_at_first)
PROGRAM_STALLED = Proof(msg("the time since a program was kept from running"), "s",
                        lambda vehicle, given: min(60, vehicle.link.now - vehicle.link.stalled_at),
                        lambda before, now, given: now <= given["every"] + 0.15 and now < before,
                        ticks=1, lasts=only_at_first)
HEARTBEATS_WITHHELD = _withheld("HEARTBEAT", "heartbeats")
STICKS_WITHHELD = _withheld("MANUAL_CONTROL", msg("stick packets"))
LOW_THROTTLE_PULSE = Proof(msg("the receiver's throttle pulse"), "µs", _throttle_pulse,
                           lambda before, now, given: now < 975 <= before, ("RC_CHANNELS",))
RECEIVER_UNHEALTHY = healthy("RC_RECEIVER", msg("RC receiver"))
LOW_VOLTAGE = Proof(msg("the battery's voltage"), "V", _signal("battery_voltage"),
                    lambda before, now, given: now < 0.92 * before)
LOW_CHARGE = Proof(msg("the battery's charge"), "%", _signal("battery_remaining"),
                   lambda before, now, given: now < min(45, before - 5))
WIND = Proof(msg("the wind that the aircraft feels"), "m/s", _wind, _wind_changed, ticks=10, lasts=only_at_first)
WIND_ON_WINGS = Proof(msg("the wind between ground speed and airspeed"), "m/s", _wind,
                      lambda before, now, given: now - before > max(2.5, given["speed"] / 2), ticks=30,
                      lasts=only_at_first)
MOTOR_STAYS_STILL = Proof(msg("the motor's speed while it is told to run"), "rpm", _while_armed(_rpm_when_wanted),
                          lambda before, now, given: now == 0 == given["thrust"], ("SERVO_OUTPUT_RAW",), ticks=3,
                          lasts=only_at_first)
MOTOR_SLOWED = Proof(msg("the motor's speed"), "rpm", _while_armed(_of_the_esc),
                     lambda before, now, given: now < before * min(0.9, given["thrust"] + 0.15), ESC_STREAMS,
                     lasts=only_at_first, when_idle=MOTOR_STAYS_STILL)
MOTOR_STOPPED = Proof(msg("the motor's output"), "µs", _while_armed(_motor_pulse),
                      lambda before, now, given: now < 1000 <= before, ("SERVO_OUTPUT_RAW",), lasts=in_flight)
BARO_OFFSET = Proof(msg("the barometer's error"), "m", _baro_error,
                    lambda before, now, given: (now - before) / given["by"] > 0.5 if given["by"] else False,
                    ("SCALED_PRESSURE",), ticks=5)
FIELD_OFFSET = Proof(msg("the vertical field that the compass reads"), "mG", _field_down,
                     lambda before, now, given: now - before > given["by"] / 2, ("SCALED_IMU",), ticks=5,
                     lasts=only_at_first)
RANGE_STUCK = Proof(msg("the rangefinder's distance"), "m",
                    lambda vehicle, given: vehicle.value("DISTANCE_SENSOR.current_distance") / 100,
                    lambda before, now, given: abs(now - given["reads"]) < 0.02 < abs(before - given["reads"]) / 10,
                    ("DISTANCE_SENSOR",), ticks=5)
COMPASS_UNHEALTHY = healthy("3D_MAG", "compass")
BARO_UNHEALTHY = healthy("ABSOLUTE_PRESSURE", "barometer")
PITOT_STUCK = Proof(msg("the airspeed that the pitot's pressure gives"), "m/s", _pitot,
                    lambda before, now, given: abs(now - given["reads"]) < 2 < abs(before - given["reads"]) / 2,
                    ("SCALED_PRESSURE",), ticks=5)
# fmt: on


def wind_velocity(given: Values) -> complex:
    """Where the air goes, which is opposite to where it is said to come from."""
    return -cmath.rect(given["speed"], math.radians(given["from"]))


WORLD_WIND = Proof(
    msg("the world's wind along its asked direction"),
    "m/s",
    lambda vehicle, given: (
        (vehicle.air.now / wind_velocity({**given, "speed": 1})).real if vehicle.air else math.nan
    ),
    lambda before, now, given: abs(now - given["speed"]) < 0.1 * abs(before - given["speed"]),
)
