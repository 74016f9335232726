"""The trainer as a simulator: a process that takes turns with us, one round of telemetry each."""

from __future__ import annotations

import socket
import sys
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

from flightdeck.engine.link.frames import Message
from flightdeck.engine.simulators.base import POLL_SECONDS, Simulator
from flightdeck.engine.spec.formats.paramfile import params_text


class Trainer(Simulator):
    """One process of the built-in trainer."""

    _pipe: Connection
    _answer = b""

    def start(self) -> None:
        launch, home = self.launch, self.launch.home
        (launch.folder / "defaults.parm").write_text(params_text(launch.params))
        ours, theirs = socket.socketpair()
        self._pipe = self.cleanup.enter_context(Connection(ours.detach()))
        self.transport = "lockstep"
        place = (home.lat, home.lon, home.alt, home.heading)
        variant = launch.firmware.binary
        program = [str(variant)] if variant else ["-m", f"{__package__}.main"]
        command = [sys.executable, *program, str(launch.seed), *map(str, place)]
        with theirs:
            self.run(command, {"PYTHONPATH": str(Path(__file__).parents[4])}, stdin=theirs.fileno())

    def read(self) -> list[Message] | None:
        with suppress(EOFError, ConnectionError):
            if self._pipe.poll(POLL_SECONDS):
                return self.splitter.feed(self._pipe.recv_bytes())
        return None

    def send(self, data: bytes) -> None:
        self._answer += data

    def release(self) -> None:
        with suppress(ConnectionError):
            self._pipe.send_bytes(self._answer)
        self._answer = b""

    def own_logs(self) -> list[Path]:
        return list(self.launch.folder.glob(self.log_name))
