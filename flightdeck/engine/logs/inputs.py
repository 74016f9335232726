"""What the people on the ground did, as far as a log shows it: the sticks and the mission."""

from __future__ import annotations

import numpy as np

from flightdeck.engine.logs.recording import Recording, Series
from flightdeck.engine.spec.missions import Item
from flightdeck.engine.vehicles.ardupilot.radio import channel_of
from flightdeck.engine.vehicles.vehicle import AXES

_PULSES = ("RCIN.C{}", "RCIN.Chan{}", "RC_CHANNELS.chan{}_raw", "RC_CHANNELS_RAW.chan{}_raw")


def sticks_of(log: Recording) -> dict[str, Series]:
    """Each from -1 to 1, as the `sticks` step takes them. Empty unless all four were logged."""
    sticks = {
        axis: log.series(f"stick_{axis}") if log.format == "ulog" else _from_pulses(log, axis)
        for axis in AXES
    }
    return sticks if all(map(len, sticks.values())) else {}


def _from_pulses(log: Recording, axis: str) -> Series:
    channel = channel_of(axis.upper(), log.params)
    pulses = max((log.series(name.format(channel.number)) for name in _PULSES), key=len)
    valid = (pulses.v > 800) & (pulses.v < 2200)
    stick = np.interp(pulses.v[valid], (channel.low, channel.middle, channel.high), (-1, 0, 1))
    return Series(pulses.t[valid], channel.sign * stick).known()


def mission_of(log: Recording) -> list[Item]:
    """ArduPilot's last mission, row 0 being home. Empty unless every row was logged."""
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
        for seq, command, p1, p2, p3, p4, lat, lon, alt, its_frame in columns[kinds == 0].tolist():
            if seq == 0:
                rows = {}
            rows[int(seq)] = Item(
                int(command), int(its_frame), (p1, p2, p3, p4), lat * scale, lon * scale, alt
            )
        if len(rows) > 1 and sorted(rows) == list(range(len(rows))):
            return [rows[seq] for seq in sorted(rows)]
    return []
