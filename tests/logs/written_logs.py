"""Writes the text dataflash log of a quad that hovers at 20 m from 10 s to 50 s, and lets a test change it."""

from pathlib import Path

import numpy as np

T = np.arange(0, 70, 0.1)
FORMATS = {
    "ATT": "DesRoll Roll DesPitch Pitch Yaw",
    "POS": "Lat Lng Alt RelHomeAlt",
    "GPS": "Status NSats Lat Lng Alt Spd GCrs VZ",
    "BARO": "Alt H",
    "MAG": "MagX MagY MagZ Health",
    "RCOU": "C1 C2 C3 C4",
    "RCIN": "C1 C2 C3 C4",
    "CTUN": "ThO ThH DCRt",
    "BAT": "Volt",
    "VIBE": "VibeX VibeY VibeZ Clip",
    "ARSP": "Airspeed H",
}
EVENTS = {
    "EV": "Id",
    "ERR": "Subsys ECode",
    "MODE": "Mode ModeNum Rsn",
    "RALY": "Tot Seq Lat Lng Alt",
}
EVENTS["FNCE"] = "Tot Seq Type Lat Lng Count Radius"


def between(start, end=np.inf):
    return (start <= T) & (end > T)


def falling_from(at):
    return np.where(at > T, HOVER, np.maximum(0, 20 - 4.9 * (T - at) ** 2))


HOVER = np.interp(T, [2, 10, 50, 66], [0, 20, 20, 0])


def written(
    height=HOVER, events=(), until=70, name="flight.log", vehicle="Copter", north=0 * T, **columns
):
    """A column is given as `MESSAGE_Field`. An event is its time, its message and its values."""
    wobble = np.sin(T * 7)
    lat = 47 + north / 111_195
    usual = {
        "POS_Lat": lat, "POS_Lng": 8, "POS_Alt": 400 + height, "POS_RelHomeAlt": height,
        "GPS_Status": 3, "GPS_NSats": 14, "GPS_Lat": lat, "GPS_Lng": 8, "GPS_Alt": 400 + height,
        "GPS_VZ": -np.gradient(height, T), "GPS_Spd": np.gradient(north, T),
        "BARO_Alt": height + wobble / 20, "BARO_H": 1,
        "MAG_MagX": 220 + wobble, "MAG_MagZ": 420, "MAG_Health": 1,
        **{f"RCOU_C{n}": np.where(T > 1.5, 1500, 1100) + wobble for n in range(1, 5)},
        **{f"RCIN_C{n}": 1500 for n in range(1, 5)},
        "CTUN_ThO": np.where(height > 0, 0.35, 0), "CTUN_DCRt": np.gradient(HOVER, T),
        "BAT_Volt": 16.4 - T / 100, "VIBE_VibeZ": 12, "ARSP_H": 1,
    }  # fmt: skip
    values = usual | columns
    lines = [
        "FMT, 128, 89, FMT, BBnNZ, Type,Length,Name,Format,Columns",
        "FMT, 1, 75, MSG, QZ, TimeUS,Message",
    ]
    for message, fields in (FORMATS | EVENTS).items():
        lines.append(
            f"FMT, 2, 9, {message}, Q{'f' * len(fields.split())}, TimeUS,{','.join(fields.split())}"
        )
    lines.append(f"MSG, 0, Ardu{vehicle} V4.6.2 (00000000)")
    records = [
        (0.5, "MODE", 5, 5, 1),
        (1, "EV", 10),
        (2, "EV", 28),
        (67, "EV", 18),
        (68, "EV", 11),
        *events,
    ]
    for message, fields in FORMATS.items():
        if message != "ARSP" or vehicle == "Plane":
            table = [
                np.broadcast_to(values.get(f"{message}_{field}", 0), T.shape)
                for field in fields.split()
            ]
            records += [(at, message, *row) for at, *row in zip(T, *table, strict=True)]
    for at, message, *row in sorted(records, key=lambda record: record[0]):
        if at <= until:
            lines.append(
                ", ".join([message, f"{at * 1e6:.0f}", *(f"{value:.10g}" for value in row)])
            )
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("\n".join(lines) + "\n")
    return Path(name)


def lost_motor(**more):
    """The motor on output 3 stops at 30 s. The frame shakes only as it tumbles and strikes."""
    tumbling = between(30.2, 32)
    return written(
        falling_from(30),
        RCOU_C3=np.where(between(30), 1950, np.where(T > 1.5, 1500, 1100)),
        ATT_Roll=np.where(tumbling, np.minimum((T - 30.2) * 200, 170), 170 * between(32)),
        VIBE_VibeZ=np.where(between(31, 40), 90, 12),
        **more,
    )
