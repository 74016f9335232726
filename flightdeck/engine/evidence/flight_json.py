"""What a run recorded: `flight.json`, and the logs as that says to read them."""

from __future__ import annotations

from pathlib import Path

from flightdeck.engine.debug_log import passing_over
from flightdeck.engine.errors import InputError
from flightdeck.engine.evidence.manifest import read_manifest
from flightdeck.engine.evidence.result import read_result
from flightdeck.engine.judge.fleet import joined
from flightdeck.engine.judge.record import SCHEMA, FlightRecord
from flightdeck.engine.logs.run import (
    BEHAVIOUR,
    RunLogs,
    Telemetry,
    read_run_logs,
    read_telemetry,
    vehicle_folder,
)
from flightdeck.engine.params.report import ParamEntry, joined_account, read_account
from flightdeck.engine.serialization import read_record


def vehicle_folders(run: Path) -> dict[str, Path]:
    """By name, in the scenario's order. A single vehicle has no name."""
    has_several = vehicle_folder(run, "any").parent.is_dir()
    names = [vehicle.name for vehicle in read_result(run).vehicles] if has_several else []
    return {name: vehicle_folder(run, name) for name in names or [""]}


def first_vehicle(run: Path) -> Path:
    return next(iter(vehicle_folders(run).values()))


def is_thin(run: Path) -> bool:
    """Whether its logs were left out, to be made again when they are asked for."""
    folders = list(run.glob("vehicles/*")) or [run]
    if all((own / "telemetry.tlog").exists() and not (own / BEHAVIOUR).exists() for own in folders):
        return False  # as most are, whose manifest need not be read
    with passing_over(InputError):
        return any(artefact.is_left_out for artefact in read_manifest(run).artefacts)
    return False


def read_flight(folder: Path) -> FlightRecord:
    """Of a vehicle's folder, as are the next two."""
    return read_record(folder / "flight.json", FlightRecord, SCHEMA)


def telemetry_of(folder: Path) -> Telemetry:
    record = read_flight(folder)
    return read_telemetry(folder, record.home, record.vehicle)


def logs_of(folder: Path) -> RunLogs:
    record = read_flight(folder)
    return read_run_logs(folder, record.home, record.vehicle, record.reboot_times)


def whole_record(run: Path) -> FlightRecord:
    return joined({name: read_flight(folder) for name, folder in vehicle_folders(run).items()})


def whole_account(run: Path) -> list[ParamEntry] | None:
    """None for a run that has none."""
    accounts = {name: read_account(folder) for name, folder in vehicle_folders(run).items()}
    return None if None in accounts.values() else joined_account(accounts)
