"""A child in a session of its own, which is ended by that session's id and never by name."""

from __future__ import annotations

import ctypes
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from flightdeck.engine.errors import Cause, Stop

LIBC = ctypes.CDLL(None, use_errno=True)
GRACE_SECONDS = 3.0
SET_PARENT_DEATH_SIGNAL = 1
CLAIM_PORTS = {"cpu": 23000, "px4": 24000, "gazebo": 25000}

_GUARD = 'read -r session && { read -r over || exec "$@" "$session"; }'

Stream = int | IO[bytes]


def die_with_parent(sent: signal.Signals) -> None:
    if sys.platform == "linux":
        LIBC.prctl(SET_PARENT_DEATH_SIGNAL, int(sent))


def _wake_unborn(started: threading.Event) -> None:
    """Popen waits for ever, and before any watchdog, for a child that is stopped before its exec."""
    while not started.wait(1):
        import psutil

        own = psutil.Process()
        for child in own.children():
            with suppress(psutil.Error):
                if child.status() == psutil.STATUS_STOPPED and child.cmdline() == own.cmdline():
                    child.resume()


def spawn(
    command: Sequence[str],
    folder: Path,
    environment: Mapping[str, str],
    prepare: Callable[[], None] = lambda: None,
    *,
    stdin: Stream = subprocess.DEVNULL,
    stdout: Stream = subprocess.DEVNULL,
    stderr: Stream = subprocess.DEVNULL,
) -> subprocess.Popen[bytes]:
    """`prepare` is called in the child, before it becomes the program."""

    def in_child() -> None:
        prepare()
        die_with_parent(signal.SIGKILL)

    started = threading.Event()
    waker = threading.Thread(target=_wake_unborn, args=(started,), daemon=True)
    waker.start()
    try:
        return subprocess.Popen(
            command,
            cwd=folder,
            env={**os.environ, **environment},
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
            preexec_fn=in_child,  # noqa: PLW1509 - it makes system calls only, and takes no lock
        )
    except (OSError, subprocess.SubprocessError) as error:
        reason = f"{command[0]} did not start: {error}"
        raise Stop(Cause.SETUP, "process_failed", reason) from None
    finally:
        started.set()
        waker.join()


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
    leader: int,
    ended: Callable[[], bool],
    first: signal.Signals = signal.SIGTERM,
    grace: float = GRACE_SECONDS,
) -> None:
    """Ask the session to end, give its leader some time, then kill whatever is left."""
    signal_session(leader, first)
    signal_session(leader, signal.SIGCONT)
    deadline = time.monotonic() + grace
    while not ended() and time.monotonic() < deadline:
        time.sleep(0.002)
    signal_session(leader, signal.SIGKILL)


@contextmanager
def supervised(
    command: Sequence[str],
    folder: Path,
    environment: Mapping[str, str],
    prepare: Callable[[], None] = lambda: None,
    *,
    stdout: Stream,
    stderr: Stream = subprocess.STDOUT,
    grace: float = GRACE_SECONDS,
) -> Iterator[subprocess.Popen[bytes]]:
    """Spawns a process, and ends it with all that it started: on leaving, or when we are killed.

    The kernel takes only our own child along. For its children, a shell waits on a pipe from us.
    The child names itself to that shell before it becomes the program, so no moment is unguarded.
    """
    with subprocess.Popen(
        ["sh", "-c", _GUARD, "guard", sys.executable, "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=Path(__file__).parents[2],
        start_new_session=True,
    ) as guard:
        assert guard.stdin
        pipe = guard.stdin.fileno()

        def in_child() -> None:
            os.write(pipe, b"%d\n" % os.getpid())
            prepare()

        process = None
        try:
            process = spawn(command, folder, environment, in_child, stdout=stdout, stderr=stderr)
            yield process
        finally:
            if process:
                end_session(process.pid, lambda: process.poll() is not None, grace=grace)
                process.wait()
            guard.communicate(b"\n" if process else b"")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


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


if __name__ == "__main__":
    for _ in range(3):  # one that was forking has a child that the first round did not see
        signal_session(int(sys.argv[1]), signal.SIGKILL)
