"""The two recordings of a run."""

from __future__ import annotations

from pathlib import Path

from attrs import frozen

from flightdeck.engine.errors import InputError
from flightdeck.engine.geo import Home
from flightdeck.engine.logs.reading import read_log
from flightdeck.engine.logs.recording import Recording
from flightdeck.engine.logs.tlog import Tlog
from flightdeck.engine.vehicles.families import AUTOPILOTS


@frozen
class RunLogs:
    """The telemetry that we recorded, and the autopilot's own log if there is one."""

    telemetry: Tlog
    own: Recording | None
    """The autopilot's own log, if it is there and can be read."""


def read_telemetry(folder: Path, home: Home, vehicle: str) -> Tlog:
    path = folder / "telemetry.tlog"
    return Tlog(path.read_bytes() if path.is_file() else b"", home, vehicle)


def read_run_logs(folder: Path, home: Home, vehicle: str) -> RunLogs:
    own = next((p for each in AUTOPILOTS.values() if (p := folder / each.own_log).is_file()), None)
    try:
        log = read_log(own, home) if own else None
    except InputError:
        log = None
    return RunLogs(read_telemetry(folder, home, vehicle), log)
