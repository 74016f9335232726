"""The trainer's process: `main SEED LAT LON ALT HEADING`, with MAVLink on standard input."""

from __future__ import annotations

import math
import struct
import sys
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import BinaryIO

from flightdeck.engine.geo import Home
from flightdeck.engine.simulators.trainer.autopilot import PARAMS, Autopilot
from flightdeck.engine.simulators.trainer.body import STEP, Body
from flightdeck.engine.simulators.trainer.protocol import MODE_NUMBERS, NAME, Protocol

STEPS_A_ROUND = round(0.1 / STEP)
RECORDS = {
    "MSG": ("Z", "Message"),
    "PARM": ("Nff", "Name,Value,Default"),
    "MODE": ("M", "Mode"),
    "ARM": ("B", "ArmState"),
    "ATT": ("fff", "Roll,Pitch,Yaw"),
    "POS": ("LLff", "Lat,Lng,Alt,RelHomeAlt"),
    "IMU": ("fff", "GyrX,GyrY,GyrZ"),
    "SIM2": ("fff", "VN,VE,VD"),
}
PACKING = str.maketrans({"Z": "64s", "N": "16s", "M": "B", "L": "i"})


class Logger:
    """A small dataflash log, so that the trainer's runs have the same files as real ones."""

    def __init__(self, file: BinaryIO, pilot: Autopilot) -> None:
        self.file, self.pilot = file, pilot
        self.layouts: dict[str, tuple[int, struct.Struct]] = {}
        self.state = ("", False)
        fmt = struct.Struct("<2sBBB4s16s64s")
        file.write(
            fmt.pack(
                b"\xa3\x95", 128, 128, 89, b"FMT", b"BBnNZ", b"Type,Length,Name,Format,Columns"
            )
        )
        for kind, (name, (codes, labels)) in enumerate(RECORDS.items()):
            layout = struct.Struct("<2sBQ" + codes.translate(PACKING))
            self.layouts[name] = kind, layout
            texts = (name, f"Q{codes}", f"TimeUS,{labels}")
            file.write(fmt.pack(b"\xa3\x95", 128, kind, layout.size, *map(str.encode, texts)))
        self.write("MSG", NAME.encode())
        for name, value in pilot.params.items():
            self.write("PARM", name.encode(), value, PARAMS[name])

    def write(self, name: str, *values: object) -> None:
        kind, layout = self.layouts[name]
        self.file.write(layout.pack(b"\xa3\x95", kind, round(self.pilot.now * 1e6), *values))

    def step(self) -> None:
        body = self.pilot.body
        self.write("IMU", *body.rates)
        self.write("SIM2", body.velocity.real, body.velocity.imag, -body.climb)

    def round(self) -> None:
        pilot, body = self.pilot, self.pilot.body
        lat, lon = pilot.home.coordinates(body.place.real, body.place.imag)
        self.write("ATT", math.degrees(body.roll), math.degrees(body.pitch), body.yaw % 360)
        self.write("POS", round(lat * 1e7), round(lon * 1e7), pilot.home.alt + body.alt, body.alt)
        if self.state != (pilot.mode, pilot.armed):
            self.state = (pilot.mode, pilot.armed)
            self.write("MODE", MODE_NUMBERS[pilot.mode])
            self.write("ARM", pilot.armed)
        self.file.flush()


def main(seed: str, *place: str) -> None:
    home = Home(*map(float, place))
    lines = Path("defaults.parm").read_text().splitlines()
    params = {name: float(value) for name, value in map(str.split, lines)}
    pilot = Autopilot(Body(int(seed), home.heading), home, params)
    protocol, pipe = Protocol(pilot), Connection(sys.stdin.fileno())
    protocol.mav.srcSystem = int(params.get("MAV_SYSID", 1))
    print(f"{NAME}: a practice copter, which proves nothing about firmware", flush=True)  # noqa: T201
    with Path("flight.bin").open("wb") as file, suppress(EOFError, ConnectionError):
        logger = Logger(file, pilot)
        while True:
            for _ in range(STEPS_A_ROUND):
                pilot.step()
                logger.step()
            logger.round()
            pipe.send_bytes(protocol.telemetry())
            protocol.hear(pipe.recv_bytes())


if __name__ == "__main__":
    main(*sys.argv[1:])
