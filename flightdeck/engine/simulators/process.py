"""A child in a session of its own, which is ended by that session's id and never by name."""

from __future__ import annotations

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from flightdeck.engine.errors import Cause, Stop
from flightdeck.engine.simulators.network import LIBC

GRACE_SECONDS = 3.0
SET_PARENT_DEATH_SIGNAL = 1
CLAIM_PORTS = {"cpu": 23000, "px4": 24000}


def die_with_parent(sent: signal.Signals) -> None:
    if sys.platform == "linux":
        LIBC.prctl(SET_PARENT_DEATH_SIGNAL, int(sent))


def spawn(
    command: Sequence[str],
    folder: Path,
    environment: Mapping[str, str],
    prepare: Callable[[], None] = lambda: None,
    **streams: Any,
) -> subprocess.Popen[bytes]:
    def in_child() -> None:
        prepare()
        die_with_parent(signal.SIGKILL)

    try:
        return subprocess.Popen(
            command,
            cwd=folder,
            env={**os.environ, **environment},
            start_new_session=True,
            preexec_fn=in_child,  # noqa: PLW1509 - it makes system calls only, and takes no lock
            **streams,
        )
    except (OSError, subprocess.SubprocessError) as error:
        reason = f"{command[0]} did not start: {error}"
        raise Stop(Cause.SETUP, "process_failed", reason) from None


def session_members(session: int) -> list[int]:
    if sys.platform == "linux":
        pids = [int(name) for name in os.listdir("/proc") if name.isdigit()]  # noqa: PTH208
    else:
        import psutil

        pids = psutil.pids()
    members = []
    for pid in pids:
        with suppress(OSError):
            if os.getsid(pid) == session:
                members.append(pid)
    return members


def signal_session(session: int, sent: signal.Signals) -> None:
    for pid in session_members(session):
        with suppress(OSError):
            os.kill(pid, sent)


def end_session(
    leader: int, ended: Callable[[], bool], first: signal.Signals = signal.SIGTERM,
    grace: float = GRACE_SECONDS,
) -> None:  # fmt: skip
    """Ask the session to end, give its leader some time, then kill whatever is left."""
    signal_session(leader, first)
    signal_session(leader, signal.SIGCONT)
    deadline = time.monotonic() + grace
    while not ended() and time.monotonic() < deadline:
        time.sleep(0.002)
    signal_session(leader, signal.SIGKILL)


def claim(what: str, numbers: Sequence[int]) -> tuple[int, socket.socket] | None:
    """The first of these that no other flightdeck on the machine holds, and the hold on it.

    The lock is a loopback port, which works across users and is freed however its holder dies.
    """
    for number in numbers:
        hold = socket.socket(type=socket.SOCK_DGRAM)
        try:
            hold.bind(("127.0.0.1", CLAIM_PORTS[what] + number))
        except OSError:
            hold.close()
        else:
            return number, hold
    return None
