"""What an aircraft and its motors were told, as far as a log shows it."""

from __future__ import annotations

import math
from itertools import pairwise, takewhile

import numpy as np

from flightdeck.engine.logs.recording import Recording, Series, Span
from flightdeck.engine.logs.tlog import Tlog
from flightdeck.engine.spec.missions import WAYPOINT, Item
from flightdeck.engine.vehicles.ardupilot.radio import channel_of
from flightdeck.engine.vehicles.vehicle import AXES

_PULSES = ("RCIN.C{}", "RCIN.Chan{}", "RC_CHANNELS.chan{}_raw", "RC_CHANNELS_RAW.chan{}_raw")
LISTING = 3.0
"""Seconds after the start of a mission until which its listing may still be written."""
_PX4_SETPOINTS = {0.0: 16, 2.0: 16, 3.0: 22, 4.0: 21}
"""The MAV_CMD of a position, a loiter, a takeoff and a landing."""
_OUTPUTS = (
    "RCOU.C{0}", "RCOU.Ch{0}", "RCOU.Chan{0}", "MOT.Mot{0}", "SERVO_OUTPUT_RAW.servo{0}_raw",
    "actuator_outputs.output[{1}]",
)  # fmt: skip
_MOTOR_FUNCTIONS, _TAIL_SERVO = (*range(33, 41), *range(82, 86), *range(160, 180)), 39
"""Values of SERVOn_FUNCTION."""


def sticks_of(log: Recording) -> dict[str, Series]:
    """Each from -1 to 1, as the `sticks` step takes them. Empty unless all four were logged."""
    sticks = {
        axis: _clipped(log.series(f"stick_{axis}").known())
        if log.format == "ulog"
        else _from_pulses(log, axis)
        for axis in AXES
    }
    return sticks if all(map(len, sticks.values())) else {}


def _clipped(stick: Series) -> Series:
    return Series(stick.t, np.clip(stick.v, -1, 1))


def commands_of(log: Recording) -> list[tuple[float, int, list[float]]]:
    """The MAVLink commands that it was sent: the time, the MAV_CMD and its first four parameters."""
    if isinstance(log, Tlog):
        tables = [(log.sent(name), "command", "param") for name in ("COMMAND_LONG", "COMMAND_INT")]
    else:
        tables = [
            (log.table("MAVC"), "Cmd", "P"),
            (log.table("vehicle_command"), "command", "param"),
        ]
    found = []
    for table, command, prefix in tables:
        fields = [command, *(f"{prefix}{number}" for number in (1, 2, 3, 4))]
        if table and set(fields) <= set(table.fields):
            rows = np.nan_to_num(
                np.column_stack([table.t, *map(table.column, fields)]).astype(float)
            )
            is_external = (
                table.column("from_external") != 0
                if "from_external" in table.fields
                else slice(None)
            )
            found += [
                (at, int(number), params) for at, number, *params in rows[is_external].tolist()
            ]
    return sorted(found)


def _from_pulses(log: Recording, axis: str) -> Series:
    channel = channel_of(axis.upper(), log.params)
    pulses = max((log.series(name.format(channel.number)) for name in _PULSES), key=len)
    valid = (pulses.v > 800) & (pulses.v < 2200)
    stick = np.interp(pulses.v[valid], (channel.low, channel.middle, channel.high), (-1, 0, 1))
    return Series(pulses.t[valid], channel.sign * stick).known()


def mission_of(log: Recording, flown: Span) -> list[Item]:
    """The one that was flown in that time, row 0 being home. Empty unless every row was logged."""
    if log.format == "ulog":
        return _flown_by_px4(log, flown)
    layouts = {
        "CMD": ("CNum CId Prm1 Prm2 Prm3 Prm4 Lat Lng Alt", "Frame", 1.0),
        "MISSION_ITEM_INT": ("seq command param1 param2 param3 param4 x y z", "frame", 1e-7),
        "MISSION_ITEM": ("seq command param1 param2 param3 param4 x y z", "frame", 1.0),
    }
    for name, (fields, frame, scale) in layouts.items():
        if not (table := log.table(name)) or not set(fields.split()) <= set(table.fields):
            continue
        frames = table.column(frame) if frame in table.fields else np.full(len(table.t), 3)
        kinds = (
            table.column("mission_type")
            if "mission_type" in table.fields
            else np.zeros(len(table.t))
        )
        rows: dict[int, Item] = {}
        columns = np.nan_to_num(
            np.column_stack([*map(table.column, fields.split()), frames]).astype(float)
        )
        for seq, command, p1, p2, p3, p4, lat, lon, alt, its_frame in columns[
            (kinds == 0) & (table.t <= flown.start + LISTING)
        ].tolist():
            if seq == 0:
                rows = {}
            rows[int(seq)] = Item(
                int(command), int(its_frame), (p1, p2, p3, p4), lat * scale, lon * scale, alt
            )
        if len(rows) > 1 and sorted(rows) == list(range(len(rows))):
            return [rows[seq] for seq in sorted(rows)]
    return []


def _flown_by_px4(log: Recording, flown: Span) -> list[Item]:
    """A ULog has each place that the navigator went to, and the one after the last."""
    if not (table := log.table("position_setpoint_triplet")):
        return []
    rows = np.flatnonzero((table.t > flown.start - 0.3) & (table.t < flown.end - 0.3))
    places = [("current", row) for row in rows] + [("next", row) for row in rows[-1:]]
    items, homes = [], log.series("home_position.alt")
    for which, row in places:
        valid, kind, lat, lon, amsl = (
            float(table.column(f"{which}.{field}")[row])
            for field in ("valid", "type", "lat", "lon", "alt")
        )
        if valid and kind in _PX4_SETPOINTS and np.isfinite(lat + lon + amsl):
            height = round(amsl - float(np.nan_to_num(homes.at(table.t[row]), nan=log.home.alt)), 1)
            items.append(
                Item(
                    _PX4_SETPOINTS[kind], 3, (0, 0, 0, np.nan), round(lat, 7), round(lon, 7), height
                )
            )
    # A place is logged again whenever home's height is corrected, and after a takeoff.
    distinct = items[:1] + [
        item
        for before, item in pairwise(items)
        if item.command not in (WAYPOINT, before.command)
        or math.dist(log.home.offset(item.lat, item.lon), log.home.offset(before.lat, before.lon))
        > 1
        or abs(item.alt - before.alt) > 4
    ]
    return distinct and [
        Item(WAYPOINT, 0, (0, 0, 0, 0), log.home.lat, log.home.lon, log.home.alt),
        *distinct,
    ]


def motor_outputs(log: Recording, armed_at: float) -> dict[int, Series]:
    """What each lifting motor is told, from 0 to 1, by its output channel. One that PX4 has stopped has -1."""
    params = log.params
    if not log.identity.kind.can_hover or log.is_of_a_helicopter:
        return {}
    if log.table("actuator_motors"):
        lifting = [
            index
            for index in range(int(params.get("CA_ROTOR_COUNT", 4)))
            if params.get(f"CA_ROTOR{index}_AZ", -1)
        ]
        controls = {index + 1: log.series(f"actuator_motors.control[{index}]") for index in lifting}
        return {
            n: Series(told.t, np.nan_to_num(told.v, nan=-1))
            for n, told in controls.items()
            if len(told)
        }
    pulses = {
        channel: max((log.series(name.format(channel, channel - 1)) for name in _OUTPUTS), key=len)
        for channel in range(1, 15)
    }
    prefix = "Q_M" if log.identity.kind.winged else "MOT"
    low, high = params.get(f"{prefix}_PWM_MIN", 0), params.get(f"{prefix}_PWM_MAX", 0)
    if not high > low > 0:
        low, high = params.get("RC3_MIN", 1000), params.get("RC3_MAX", 2000)
    return {
        channel: Series(told.t, np.clip((told.v - low) / max(high - low, 1), 0, 1))
        for channel in _motor_channels(log, pulses, armed_at)
        if len(told := pulses[channel].known())
    }


def _motor_channels(log: Recording, pulses: dict[int, Series], armed_at: float) -> list[int]:
    """By their functions. Without those, the first outputs that idle like the first and then move."""
    has_tail_servo = 7 in (log.params.get("FRAME_CLASS"), log.params.get("Q_FRAME_CLASS"))
    functions = set(_MOTOR_FUNCTIONS) - ({_TAIL_SERVO} if has_tail_servo else set())
    if named := [n for n in pulses if log.params.get(f"SERVO{n}_FUNCTION") in functions]:
        return named

    def is_motor(channel: int) -> bool:
        told, first = (pulses[n].between(armed_at, np.inf).known().v for n in (channel, 1))
        return bool(
            len(told) and len(first) and np.ptp(told) > 100 and abs(told[0] - first[0]) < 200
        )

    found = [] if log.identity.kind.winged else list(takewhile(is_motor, pulses))
    return found if len(found) >= 3 else []
