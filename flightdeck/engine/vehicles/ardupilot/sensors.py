"""SITL's sensors, in place of those that a real aircraft's parameters name."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping

from flightdeck.engine.messages import msg
from flightdeck.engine.params.hardware import Lookup, RealAircraft, Sensor, Setting
from flightdeck.engine.spec.aircraft import FULL_CELL
from flightdeck.engine.spec.formats.paramfile import ParamFile

OPTICAL_FLOW = 5
ESC_TELEMETRY_NOTCH = 3
SIM_VOLTS, SIM_VOLT_MULT, SIM_AMP_PERVLT, SIM_HOVER_AMPS = 12.6, 10.1, 17.0, 30.0
"""SITL's battery, the scales of its analog monitor, and the current at which its copter hovers."""
CELL_AT_LIMIT = {"LOW_VOLT": 3.5, "CRT_VOLT": 3.3, "ARM_VOLT": 3.7}
"""The usual volts of one cell at each of a battery's limits, the most telling first."""
SIM_VOLT_PIN, SIM_CURR_PIN = 13, 12
IGNORES_RECEIVER, IGNORES_OVERRIDES = 1, 2
"""Bits of RC_OPTIONS."""
SIMULATED_BEACON = 4
FASTEST_LOOP = 400
"""Hz. ArduPilot arms only if its gyros are nearly twice as fast, and the slower of SITL's gives 760 Hz."""
HOVER_HOURS = 0.25
"""The least that a pack is made to last."""


_GPS, _COMPASS = {"GPS1_TYPE": 1.0}, {"COMPASS_ENABLE": 1, "COMPASS_USE": 1}
SENSORS = (
    Sensor("GPS1_TYPE", msg("a simulated GPS"), 1, [2]),
    Sensor("BATT.?_MONITOR", msg("a simulated battery monitor"), 4, [3]),
    Sensor("RNGFND._TYPE", msg("a simulated rangefinder"), 100),
    Sensor("FLOW_TYPE", msg("a simulated flow sensor"), 10, (), {"SIM_FLOW_ENABLE": 1}),
    Sensor("ARSPD_TYPE", msg("a simulated airspeed sensor"), 100, [2]),
    Sensor("RPM1_TYPE", msg("a simulated RPM sensor"), 10, [5]),
    Sensor("PLND_TYPE", msg("a simulated landing beacon"), SIMULATED_BEACON, [1]),
    Sensor("MNT1_TYPE", msg("a servo gimbal"), 1),
    Sensor("CAM1_TYPE", msg("a servo trigger"), 1, [2]),
    Sensor("AHRS_EKF_TYPE", "EKF3", 3, [2, 10], {"EK3_ENABLE": 1}),
    Sensor("EK3_SRC._YAW", msg("the simulated compass"), 1, [8], _COMPASS),
    Sensor("EK3_SRC._(POSXY|VELZ)", msg("the simulated GPS"), 3, (), _GPS),
    Sensor("EK3_SRC._VELXY", msg("the simulated GPS"), 3, [5], _GPS),
    Sensor("EK3_SRC._POSZ", msg("the simulated barometer"), 1, [2, 3]),
)


def simulator_settings(aircraft: RealAircraft) -> Iterator[Setting]:
    """What ArduPilot's SITL needs so that it reads like this aircraft."""
    value, file, home = aircraft
    yield from _esc_telemetry(value)
    if file.whole:
        yield from _optical_flow(value)
        yield from _compass(value, file)
    if (options := int(file.values.get("RC_OPTIONS", 0))) & (IGNORES_RECEIVER | IGNORES_OVERRIDES):
        yield (
            "RC_OPTIONS",
            options & ~(IGNORES_RECEIVER | IGNORES_OVERRIDES),
            msg("flightdeck's own sticks"),
        )
    if file.values.get("SCHED_LOOP_RATE", 0) > FASTEST_LOOP:
        yield "SCHED_LOOP_RATE", FASTEST_LOOP, msg("the fastest that the simulated gyros allow")
    if file.values.get("PLND_TYPE", 0) > 1 and not value("SIM_PLD_ENABLE"):
        beacon = {"SIM_PLD_ENABLE": 1, "SIM_PLD_LAT": home.lat, "SIM_PLD_LON": home.lon}
        yield from _settings(msg("a simulated landing beacon"), beacon)
    # A file with nothing but a threshold may be meant to trip it.
    if file.values.keys() & {
        "BATT_MONITOR",
        "BATT_CAPACITY",
        "MOT_BAT_VOLT_MAX",
        "Q_M_BAT_VOLT_MAX",
    }:
        yield from _first_battery(value)
    for name, monitor in file.values.items():
        if monitor and (battery := re.fullmatch(r"(BATT.)_MONITOR", name)):
            yield from _further_battery(value, battery[1])


def _settings(why: str, values: Mapping[str, float]) -> Iterator[Setting]:
    return ((name, value, why) for name, value in values.items())


def _esc_telemetry(value: Lookup) -> Iterator[Setting]:
    least_rpm = value("TKOFF_RPM_MIN") or value("Q_TKOFF_RPM_MIN")
    notches = (notch for notch in ("INS_HNTCH", "INS_HNTC2") if value(f"{notch}_ENABLE"))
    if least_rpm > 0 or any(value(f"{notch}_MODE") == ESC_TELEMETRY_NOTCH for notch in notches):
        # SITL reports a motor's speed only while its vibration is on, so that is scaled to nothing.
        esc = {"SIM_ESC_TELEM": 1.0, "SIM_VIB_MOT_MAX": 200, "SIM_VIB_MOT_MULT": 0}
        idling = {"SIM_ESC_ARM_RPM": least_rpm + 1} if least_rpm > 0 else {}
        yield from _settings(msg("simulated ESC telemetry"), esc | idling)


def _optical_flow(value: Lookup) -> Iterator[Setting]:
    if (value("EK3_SRC1_POSXY"), value("EK3_SRC1_VELXY")) != (0, OPTICAL_FLOW):
        return
    if value("FLOW_TYPE") and value("RNGFND1_TYPE"):
        yield "RNGFND1_MIN", 0, msg("the simulated rangefinder rests on the ground")
    else:
        sources = dict.fromkeys(("EK3_SRC1_POSXY", "EK3_SRC1_VELXY"), 3.0)
        gps = {} if value("GPS1_TYPE") else _GPS
        yield from _settings(
            msg("GPS, as the file has no flow sensor with a rangefinder"), sources | gps
        )


def _compass(value: Lookup, file: ParamFile) -> Iterator[Setting]:
    unused = 0 in (file.values.get("COMPASS_ENABLE"), file.values.get("COMPASS_USE"))
    if unused and value("EK3_SRC1_VELXY") != OPTICAL_FLOW:
        why = msg("a simulated compass, as without one it has no position until it moves")
        yield from _settings(why, {**_COMPASS, "EK3_SRC1_YAW": 1})


def _first_battery(value: Lookup) -> Iterator[Setting]:
    """Its motors' range tells the pack's voltage. Only without one is that guessed from its limits."""
    volts = max(value("MOT_BAT_VOLT_MAX"), value("Q_M_BAT_VOLT_MAX")) or _guessed_volts(
        value, "BATT"
    )
    is_simulated_already = value("SIM_BATT_VOLTAGE") not in (0, SIM_VOLTS) or value(
        "SIM_BATT_CAP_AH"
    )
    if (
        value("BATT_MONITOR")
        and volts
        and abs(volts - SIM_VOLTS) > 0.5
        and not is_simulated_already
    ):
        yield from _settings(
            msg("a simulated {volts:.1f} V battery", volts=volts), _scales(value, "BATT", volts)
        )


def _further_battery(value: Lookup, battery: str) -> Iterator[Setting]:
    """SITL has one battery, which every monitor reads at a scale of its own."""
    volts = _guessed_volts(value, battery) or SIM_VOLTS
    scales = _scales(value, battery, volts)
    scales[f"{battery}_VOLT_MULT"] *= SIM_VOLTS / (value("SIM_BATT_VOLTAGE") or SIM_VOLTS)
    pins = {f"{battery}_VOLT_PIN": SIM_VOLT_PIN, f"{battery}_CURR_PIN": SIM_CURR_PIN}
    yield from _settings(msg("a simulated {volts:.1f} V battery", volts=volts), scales | pins)


def _guessed_volts(value: Lookup, battery: str) -> float:
    """Those of a full pack with the number of cells that its limits suggest. Zero if it has none."""
    cells = (round(value(f"{battery}_{limit}") / cell) for limit, cell in CELL_AT_LIMIT.items())
    return next(filter(None, cells), 0) * FULL_CELL


def _scales(value: Lookup, battery: str, volts: float) -> dict[str, float]:
    """The monitor is scaled, not the battery: SITL's motors would gain thrust with its voltage."""
    lasting = value(f"{battery}_CAPACITY") / 1000 / HOVER_HOURS
    amps = min(SIM_HOVER_AMPS * SIM_VOLTS / volts, lasting if lasting > 0 else math.inf)
    return {
        f"{battery}_VOLT_MULT": round(SIM_VOLT_MULT * volts / SIM_VOLTS, 3),
        f"{battery}_AMP_PERVLT": round(SIM_AMP_PERVLT * amps / SIM_HOVER_AMPS, 3),
    }
