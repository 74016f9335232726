"""What an aircraft logs of its own sensors and outputs, in every format, beyond the signals of a scenario.

Each is read from the first source that a log holds. None is a simulator's truth.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from flightdeck.engine.signals import Convert, Source, bit, in_each, magnitude, source, unless

GRAVITY = 9.81
_PX4_GPS = "vehicle_gps_position sensor_gps sensor_gnss"
_COMPASS, _BAROMETER, _PITOT, _GYRO_AND_ACCELEROMETER, _RECEIVER = 4, 8, 16, 3, 1 << 16
"""Bits of SYS_STATUS."""
_IN_TROUBLE = (5, 6)
"""The values of MAV_STATE for critical and emergency."""


def _health(mask: int) -> Source:
    def is_healthy(healthy: Any, enabled: Any) -> Any:
        return (~healthy.astype(np.int64) & enabled.astype(np.int64) & mask) == 0

    return source(
        "SYS_STATUS onboard_control_sensors_health onboard_control_sensors_enabled", is_healthy
    )


def _hundredths_once(current: Any, volts: Any) -> Any:
    """ArduPilot once logged hundredths of amperes, beside hundredths of volts."""
    return current / 100 if volts.max() > 100 else current


def _load(scale: float) -> Convert:
    return lambda *parts: magnitude(*parts) * scale


def _axes(name: str, *layouts: tuple[str, str, float]) -> dict[str, list[Source]]:
    """`name_x`, `name_y` and `name_z`. A layout is messages, a field with a place for the axis, and a scale."""
    return {
        f"{name}_{axis}": [
            found
            for messages, field, scale in layouts
            for found in in_each(messages, field.format(a=axis, A=axis.upper(), n=index), scale)
        ]
        for index, axis in enumerate("xyz")
    }


# fmt: off
CHANNELS: dict[str, Sequence[Source]] = {
    "baro_alt": [
        source("BARO Alt"), source("CTUN BarAlt"), source("vehicle_air_data baro_alt_meter"),
        source("sensor_combined baro_alt_meter"),
        source("SCALED_PRESSURE press_abs", lambda hpa: 44330 * (1 - (hpa / 1013.25) ** 0.1903)),
    ],
    "baro_healthy": [source("BARO H"), source("BARO Health"), _health(_BAROMETER)],
    "gps_alt": [
        source("GPS Alt"), *in_each(_PX4_GPS, "altitude_msl_m"), *in_each(f"{_PX4_GPS} GPS_RAW_INT", "alt", 0.001),
    ],
    "gps_lat": [
        source("GPS Lat"), *in_each(_PX4_GPS, "latitude_deg"), *in_each(f"{_PX4_GPS} GPS_RAW_INT", "lat", 1e-7),
    ],
    "gps_lon": [
        source("GPS Lng"), *in_each(_PX4_GPS, "longitude_deg"), *in_each(f"{_PX4_GPS} GPS_RAW_INT", "lon", 1e-7),
    ],
    "gps_climb": [source("GPS VZ", -1.0), *in_each(_PX4_GPS, "vel_d_m_s", -1.0)],
    "gps_north_speed": [
        source("GPS Spd GCrs", lambda speed, to: speed * np.cos(np.radians(to))), *in_each(_PX4_GPS, "vel_n_m_s"),
        source("GPS_RAW_INT vel cog", lambda speed, to: speed / 100 * np.cos(np.radians(to / 100))),
    ],
    "gps_east_speed": [
        source("GPS Spd GCrs", lambda speed, to: speed * np.sin(np.radians(to))), *in_each(_PX4_GPS, "vel_e_m_s"),
        source("GPS_RAW_INT vel cog", lambda speed, to: speed / 100 * np.sin(np.radians(to / 100))),
    ],
    "gps_accuracy": [source("GPA HAcc"), *in_each(_PX4_GPS, "eph"), source("GPS_RAW_INT h_acc", unless(0, 0.001))],
    **_axes("field", ("MAG", "Mag{A}", 1), ("vehicle_magnetometer sensor_combined", "magnetometer_ga[{n}]", 1000),
            ("RAW_IMU", "{a}mag", 1), ("HIGHRES_IMU", "{a}mag", 1000)),
    "compass_healthy": [source("MAG Health"), _health(_COMPASS)],
    "compass_ratio": [
        *in_each("XKF4 NKF4", "SM"), source("EKF4 SMX SMY SMZ", lambda *ratios: np.max(ratios, 0)),
        source("estimator_status hdg_test_ratio"), source("estimator_status mag_test_ratio"),
        source("EKF_STATUS_REPORT compass_variance"), source("ESTIMATOR_STATUS mag_ratio"),
    ],
    **_axes("accel", ("IMU", "Acc{A}", 1), ("sensor_combined", "accelerometer_m_s2[{n}]", 1),
            ("RAW_IMU", "{a}acc", GRAVITY / 1000), ("HIGHRES_IMU", "{a}acc", 1)),
    **_axes("gyro", ("IMU", "Gyr{A}", np.degrees(1)), ("sensor_combined", "gyro_rad[{n}]", np.degrees(1)),
            ("RAW_IMU", "{a}gyro", np.degrees(0.001))),
    **_axes("second_accel", ("IMU[1] IMU2", "Acc{A}", 1), ("SCALED_IMU2", "{a}acc", GRAVITY / 1000)),
    **_axes("second_gyro", ("IMU[1] IMU2", "Gyr{A}", np.degrees(1)), ("SCALED_IMU2", "{a}gyro", np.degrees(0.001))),
    "load": [
        source("IMU AccX AccY AccZ", _load(1 / GRAVITY)),
        source("sensor_combined " + " ".join(f"accelerometer_m_s2[{n}]" for n in range(3)), _load(1 / GRAVITY)),
        source("RAW_IMU xacc yacc zacc", _load(0.001)),
    ],
    "imu_healthy": [
        source("IMU GH AH", np.minimum), source("IMU GyHlt AcHlt", np.minimum),
        source("sensors_status_imu gyro_healthy[0] accel_healthy[0]", np.minimum), _health(_GYRO_AND_ACCELEROMETER),
    ],
    "accel_disagreement": [source("sensors_status_imu accel_inconsistency_m_s_s[0]")],
    "pitot": [source("ARSP Airspeed"), source("airspeed indicated_airspeed_m_s")],
    "pitot_healthy": [source("ARSP H"), source("ARSP Health"), _health(_PITOT)],
    "rotor_throttle": [
        source("QTUN ThO"), source("CTUN ThO ThH", lambda out, _: out), source("CTUN ThrOut", 0.001),
        source("vehicle_thrust_setpoint xyz[2]", -1.0), source("actuator_controls_0 control[3]"),
        source("VFR_HUD throttle", 0.01),
    ],
    "wing_throttle": [
        source("CTUN ThO", 0.01), source("CTUN ThrOut", 0.01), source("vehicle_thrust_setpoint xyz[0]"),
        source("actuator_controls_0 control[3]"), source("VFR_HUD throttle", 0.01),
    ],
    "throttle_in": [source("CTUN ThrIn", lambda raw: raw / 500 - 1)],
    "climb_demand": [
        source("PSCD TVD", -1.0), source("CTUN DCRt", lambda raw: raw / 100 if (raw % 1 == 0).all() else raw),
        source("CTUN DCRate", 0.01), source("vehicle_local_position_setpoint vz", -1.0),
        source("POSITION_TARGET_LOCAL_NED vz", -1.0),
    ],
    "current": [
        source("BAT Curr"), source("CURR Curr Volt", _hundredths_once), source("battery_status current_a"),
        source("SYS_STATUS current_battery", unless(-1, 0.01)),
    ],
    "battery_warning": [source("battery_status warning")],
    "board_voltage": [
        source("POWR Vcc", lambda volts: np.where(volts > 100, volts / 100, volts)), source("CURR Vcc", 0.001),
        source("system_power voltage5v_v"), source("POWER_STATUS Vcc", 0.001),
    ],
    "radio_lost": [
        source("failsafe_flags manual_control_signal_lost"), source("vehicle_status rc_signal_lost"),
        source("SYS_STATUS onboard_control_sensors_health onboard_control_sensors_enabled",
               lambda healthy, enabled: bit(_RECEIVER)(enabled) * (1 - bit(_RECEIVER)(healthy))),
    ],
    "link_lost": [source("vehicle_status gcs_connection_lost"), source("vehicle_status data_link_lost")],
    "in_failsafe": [
        source("vehicle_status failsafe"), source("HEARTBEAT system_status", lambda state: np.isin(state, _IN_TROUBLE)),
    ],
    "killed": [source("actuator_armed kill"), source("actuator_armed manual_lockdown")],
    "slow_loops": [
        source(f"PM NLon {total}", lambda slow, loops: slow / np.maximum(loops, 1)) for total in ("NL", "NLoop")
    ],
}
# fmt: on
