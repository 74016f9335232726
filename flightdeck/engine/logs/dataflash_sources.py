"""Where each signal is found in a dataflash log, from today's field names back to Copter 3.1's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from flightdeck.engine.signals import Source, in_each, rate_of, source, unless


def _largest(*columns: Any) -> Any:
    return np.max(columns, 0)


def _in_metres(climb: Any) -> Any:
    """Before 4.7 it was logged in whole centimetres a second."""
    return climb / 100 if (climb % 1 == 0).all() else climb


def _event(on: tuple[int, ...], off: tuple[int, ...]) -> Source:
    return source(
        "EV Id", lambda n: np.where(np.isin(n, on), 1, np.where(np.isin(n, off), 0, np.nan))
    )


_STATE = "XKF1 NKF1 EKF1"
_ARMED, _DISARMED, _LANDED, _NOT_LANDED = 10, 11, 18, 28

SOURCES: dict[str, Sequence[Source]] = {
    "alt": [
        source("POS RelHomeAlt"), source("POS RelAlt"), source("CTUN Alt"), source("GPS RelAlt"),
        source("BARO Alt"), source("CTUN BarAlt"),
    ],
    "amsl": in_each("POS GPS", "Alt"),
    "lat": in_each("POS GPS", "Lat", unless(0)),
    "lon": in_each("POS GPS", "Lng", unless(0)),
    "climb": [*in_each(_STATE, "VD", -1.0), source("CTUN CRt", _in_metres), source("CTUN CRate", 0.01)],
    "north_speed": [*in_each(_STATE, "VN"), source("GPS Spd GCrs", lambda v, to: v * np.cos(np.radians(to)))],
    "east_speed": [*in_each(_STATE, "VE"), source("GPS Spd GCrs", lambda v, to: v * np.sin(np.radians(to)))],
    "roll": [source("ATT Roll")],
    "pitch": [source("ATT Pitch")],
    "yaw": [source("ATT Yaw")],
    "roll_demand": [source("ATT DesRoll"), source("ATT RollIn")],
    "pitch_demand": [source("ATT DesPitch"), source("ATT PitchIn")],
    "rate": [source("IMU GyrX GyrY GyrZ", rate_of)],
    "airspeed": [source("ARSP Airspeed"), source("CTUN As"), source("CTUN Aspd")],
    "mode": [source("MODE Mode")],
    "armed": [source("ARM ArmState"), source("STAT Armed"), _event((_ARMED,), (_DISARMED,))],
    "airborne": [source("STAT isFlying"), _event((_NOT_LANDED,), (_LANDED, _DISARMED))],
    "gps_fix": [source("GPS Status")],
    "satellites": [source("GPS NSats")],
    "battery_voltage": [
        source("BAT Volt"),
        source("CURR Volt", lambda volts: np.where(volts > 100, volts / 100, volts)),
    ],
    "vibration": [source("VIBE VibeX VibeY VibeZ", _largest)],
    "clipping": [source("VIBE Clip"), source("VIBE Clip0")],
    "innovation": [*in_each("XKF4 NKF4", "SV SP SH SM", _largest), source("EKF4 SV SP SH", _largest)],
    "assist": [source("QTUN Ast", lambda flags: flags % 2)],
    "true.lat": [source("SIM Lat")],
    "true.lon": [source("SIM Lng")],
    "true.amsl": [source("SIM Alt")],
    "true.climb": [source("SIM2 VD", -1.0)],
    "true.north_speed": [source("SIM2 VN")],
    "true.east_speed": [source("SIM2 VE")],
    "true.roll": [source("SIM Roll")],
    "true.pitch": [source("SIM Pitch")],
    "true.yaw": [source("SIM Yaw")],
}  # fmt: skip
