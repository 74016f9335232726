"""The files that grow while a flight is under way."""

from __future__ import annotations

import json
import re
import shutil
import traceback
from pathlib import Path

from attrs import asdict

from flightdeck.engine.debug_log import passing_over
from flightdeck.engine.events import Event
from flightdeck.engine.logs.tlog import stamped

SCHEMA = 1
RESERVE = 512 * 1024
"""Bytes held back, so that a run can still write its result once the disk is full."""
LEAST_FREE = 9 * 2**20
"""ArduPilot stops logging when less than 8 MiB is free."""


class Recorder:
    """Writes one vehicle's telemetry log, and holds its simulator's console."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.console = (folder / "console.log").open("ab", buffering=0)
        self._tlog = (folder / "telemetry.tlog").open("wb")
        self.open = True

    def frames(self, at: float, frames: list[bytes]) -> None:
        if self.open:
            self._tlog.write(stamped(at, frames))

    def flush(self) -> None:
        self._tlog.flush()

    def go_on_in(self, folder: Path) -> None:
        """In a fork of this process, with copies of the files. They must have been flushed."""
        for file in (self.console, self._tlog):
            shutil.copy(file.name, folder)
            file.close()
        self.console = (folder / "console.log").open("ab", buffering=0)
        self._tlog = (folder / "telemetry.tlog").open("ab")

    def note_error(self) -> None:
        """Put the exception that is being handled into the console's log, if there is room."""
        with passing_over(OSError):
            self.console.write(traceback.format_exc().encode())

    def close(self) -> None:
        self.open = False
        for file in (self._tlog, self.console):
            with passing_over(OSError):  # the judge finds the file truncated
                file.close()


class EventLog:
    """Writes `events.jsonl`, and holds back room for the run's result."""

    def __init__(self, folder: Path) -> None:
        self._reserve = folder / ".reserve"
        self._file = (folder / "events.jsonl").open("w", encoding="utf-8", buffering=1)
        self.open = True

    def begin(self) -> None:
        self._reserve.write_bytes(bytes(RESERVE))
        self._file.write(json.dumps({"at": 0.0, "event": "format", "schema": SCHEMA}) + "\n")

    def write(self, event: Event) -> None:
        if self.open and event.recorded:
            name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", type(event).__name__).lower()
            facts = asdict(event, filter=lambda key, value: key.name != "aircraft" or bool(value))
            self._file.write(json.dumps({"event": name, **facts, "text": event.told}) + "\n")

    @property
    def disk_is_full(self) -> bool:
        return shutil.disk_usage(self._reserve.parent).free < LEAST_FREE

    def free_reserve(self) -> None:
        self._reserve.unlink(missing_ok=True)

    def close(self) -> None:
        self.open = False
        self.free_reserve()
        with passing_over(OSError):
            self._file.close()
