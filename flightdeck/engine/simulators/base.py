"""What the runner needs of any simulator."""

from __future__ import annotations

import os
import shlex
import signal
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, BinaryIO, ClassVar

from attrs import frozen

from flightdeck.engine.errors import Cause, Stop
from flightdeck.engine.firmware.builds import Firmware
from flightdeck.engine.geo import Home
from flightdeck.engine.link.frames import Message, Splitter
from flightdeck.engine.process import end_session, spawn

POLL_SECONDS = 0.1
"""How long a read may block, so that a death or a cancellation is noticed."""
CRASHES = (signal.SIGSEGV, signal.SIGABRT, signal.SIGFPE, signal.SIGBUS, signal.SIGILL)


@frozen
class Launch:
    firmware: Firmware
    physics: str
    params: Mapping[str, float]
    home: Home
    seed: int
    folder: Path
    """Empty, and the simulator's alone."""
    console: BinaryIO
    lockstep: bool = True
    terminal: int | None = None
    """A pty for the simulator's own shell, if it has one."""


class Simulator(ABC):
    log_name: ClassVar[str] = "flight.bin"

    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        self.splitter = Splitter(launch.console.write)
        self.process: subprocess.Popen[bytes] | None = None
        self.command = ""
        self.transport = ""
        self.unrepeatable = ""
        """Why this flight will not repeat bit for bit, if it will not."""
        self.held = True
        """Whether its clock stands still between `read` and `release`."""
        self.cleanup = ExitStack()

    @abstractmethod
    def start(self) -> None: ...

    @abstractmethod
    def read(self) -> list[Message] | None:
        """What it wrote since the last read. None after POLL_SECONDS of silence."""

    @abstractmethod
    def send(self, data: bytes) -> None: ...

    def release(self) -> None:  # noqa: B027 - only some simulators wait for us
        """Let the clock run on."""

    @abstractmethod
    def own_log(self) -> Path | None: ...

    def log_reaches(self, moment: float) -> bool:
        return True

    @property
    def booted(self) -> bool:
        return True

    def run(
        self,
        command: Sequence[str],
        environment: Mapping[str, str],
        prepare: Callable[[], None] = lambda: None,
        **streams: Any,
    ) -> None:
        settings = [f"{name}={shlex.quote(value)}" for name, value in environment.items()]
        self.command = " ".join([*settings, shlex.join(command)])
        console = self.launch.console
        console.write(f"$ {self.command}\n".encode(errors="replace"))
        streams = {"stdin": subprocess.DEVNULL, "stdout": console, "stderr": console} | streams
        self.process = spawn(command, self.launch.folder, environment, prepare, **streams)

    def idle(self, seconds: float) -> None:
        """Keep the simulator's clock still for a while."""
        self._signal(signal.SIGSTOP)
        time.sleep(seconds)
        self._signal(signal.SIGCONT)

    def _signal(self, sent: signal.Signals) -> None:
        if not self.held and self.process and self.process.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.process.pid, sent)

    def check_alive(self) -> None:
        if self.process is None or (status := self.process.poll()) is None:
            return
        how = (
            f"ended on signal {-status} ({signal.strsignal(-status)})"
            if status < 0
            else f"exited with {status}"
        )
        if status > 0 or -status in CRASHES:
            reason = f"the firmware {how}; console.log has its last words and any stack trace"
            raise Stop(Cause.CRASH, "firmware_crashed", reason)
        raise Stop(Cause.BROKEN, "simulator_killed", f"the simulator {how}")

    def stop(self) -> None:
        if process := self.process:
            end_session(process.pid, lambda: process.poll() is not None)
            process.wait()
        self.cleanup.close()
