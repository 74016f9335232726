"""Proofs for faults of the IMUs, the rangefinder and the servos, and for sensors that stop."""

from __future__ import annotations

import math
from weakref import WeakKeyDictionary

from flightdeck.engine.faults.proofs import Proof, Values, healthy, in_flight, only_at_first
from flightdeck.engine.messages import msg, own_word
from flightdeck.engine.vehicles.vehicle import Vehicle

IMUS = ("RAW_IMU", "SCALED_IMU2", "SCALED_IMU3")
MILLI_G = 9.80665e-3
UNCHANGED_SECONDS = 0.65
"""Several readings of even the slowest sensor."""


def unchanging(what: str, message: str, *fields: str) -> Proof:
    """For a noisy sensor that has stopped or is stuck: its last reading stays the same."""
    latest: WeakKeyDictionary[Vehicle, tuple[list[float], float]] = WeakKeyDictionary()

    def seconds_unchanged(vehicle: Vehicle, given: Values) -> float:
        if not (said := vehicle.link.latest.get(message)):
            return math.nan
        reading = [said[name] for name in fields]
        if vehicle not in latest or latest[vehicle][0] != reading:
            latest[vehicle] = (reading, vehicle.link.now)
        return vehicle.link.now - latest[vehicle][1]

    return Proof(
        msg("the time for which the {what}'s reading has not changed", what=own_word(what)),
        "s",
        seconds_unchanged,
        lambda before, now, given: now > UNCHANGED_SECONDS > before,
        (message,),
    )


def _seconds_without_a_range(vehicle: Vehicle, given: Values) -> float:
    said = vehicle.link.latest.get("DISTANCE_SENSOR")
    return vehicle.link.now - said.at if said else math.nan


def _imu(given: Values) -> str:
    return IMUS[round(given["imu"]) - 1]


def _share_of_bias(vehicle: Vehicle, given: Values) -> float:
    """Of the accelerometer's and the gyro's, the one that shows less."""
    value, imu = vehicle.value, _imu(given)
    errors = {
        "accel": value(f"{imu}.xacc") * MILLI_G - value("SIM_STATE.xacc"),
        "gyro": math.degrees(value(f"{imu}.xgyro") / 1000 - value("SIM_STATE.xgyro")),
    }
    return min(
        (100 * errors[error] / given[error] for error in errors if given[error]), default=0.0
    )


def _gyro_scatter(vehicle: Vehicle, given: Values) -> float:
    """Against another gyro, which is filtered alike, so that a quick turn is not taken for noise."""
    own, other = _imu(given), IMUS[given["imu"] == 1]
    apart = (vehicle.value(f"{own}.{a}gyro") - vehicle.value(f"{other}.{a}gyro") for a in "xyz")
    return math.degrees(math.hypot(*apart) / 1000)


def _range_error(vehicle: Vehicle, given: Values) -> float:
    level = math.cos(math.radians(vehicle.value("true.tilt")))
    return (
        vehicle.value("DISTANCE_SENSOR.current_distance") / 100 * level - vehicle.height_over_ground
    )


def _pulse(vehicle: Vehicle, given: Values) -> float:
    return vehicle.value(f"SERVO_OUTPUT_RAW.servo{round(given['servo'])}_raw")


# fmt: off
IMU_OFFSET = Proof(msg("the share of the bias that the IMU reads"), "%", _share_of_bias,
                   lambda before, now, given: now - before > 50, IMUS, ticks=5, lasts=in_flight)
GYRO_SCATTER = Proof(msg("the difference between two gyros"), "deg/s", _gyro_scatter,
                     lambda before, now, given: now > max(3 * before, 1.5), IMUS, ticks=5, lasts=only_at_first)
IMU_UNHEALTHY = healthy("3D_GYRO", "gyros")
SHAKING = Proof(msg("the accelerometer's vibration"), "m/s²",
                lambda vehicle, given: vehicle.value("VIBRATION.vibration_z"),
                lambda before, now, given: now - before > given["by"] / 4, ("VIBRATION",), ticks=5,
                lasts=in_flight)
RANGE_UNHEALTHY = healthy("LASER_POSITION", "rangefinder")
RANGE_OFFSET = Proof(msg("the rangefinder's error"), "m", _range_error,
                     lambda before, now, given: (now - before) / given["by"] > 0.5 if given["by"] else False,
                     ("DISTANCE_SENSOR",), ticks=5, lasts=only_at_first)
FLOW_UNHEALTHY = healthy("OPTICAL_FLOW", msg("flow sensor"))
SERVO_STILL = Proof(msg("the servo's pulse"), "µs", _pulse,
                    lambda before, now, given: now == round(given["pwm"]) != before, ("SERVO_OUTPUT_RAW",), ticks=10,
                    lasts=lambda vehicle: vehicle.armed)
RANGE_SILENT = Proof(msg("the time since the rangefinder's last reading"), "s", _seconds_without_a_range,
                     lambda before, now, given: now > UNCHANGED_SECONDS > before, ("DISTANCE_SENSOR",))
GPS_STILL = unchanging("GPS", "GPS_RAW_INT", "lat", "lon", "alt")
COMPASS_STILL = unchanging("compass", "SCALED_IMU", "xmag", "ymag", "zmag")
BARO_STILL = unchanging("barometer", "SCALED_PRESSURE", "press_abs")
PITOT_UNHEALTHY = healthy("DIFFERENTIAL_PRESSURE", msg("airspeed sensor"))
# fmt: on
