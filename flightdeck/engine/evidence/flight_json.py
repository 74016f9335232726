"""What a run recorded: `flight.json`, and the logs as that says to read them."""

from __future__ import annotations

from pathlib import Path

from flightdeck.engine.judge.record import SCHEMA, FlightRecord
from flightdeck.engine.logs.run import RunLogs, read_run_logs, read_telemetry
from flightdeck.engine.logs.tlog import Tlog
from flightdeck.engine.serialization import read_record


def read_flight(folder: Path) -> FlightRecord:
    return read_record(folder / "flight.json", FlightRecord, SCHEMA)


def telemetry_of(folder: Path) -> Tlog:
    record = read_flight(folder)
    return read_telemetry(folder, record.home, record.vehicle)


def logs_of(folder: Path) -> RunLogs:
    record = read_flight(folder)
    return read_run_logs(folder, record.home, record.vehicle, record.reboot_times)
