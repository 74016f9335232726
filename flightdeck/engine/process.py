"""A child in a session of its own, which is ended by that session's id and never by name."""

from __future__ import annotations

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from flightdeck.engine.debug_log import log, passing_over
from flightdeck.engine.errors import Cause, FlightAborted
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import Code

LAUNCHER = (sys.executable, "-I", "-S", str(Path(__file__).with_name("exec_wrapper.py")))
GRACE_SECONDS = 3.0
CLAIM_PORTS = {"cpu": 23000, "px4": 24000, "gazebo": 25000}

_GUARD = 'read -r session && { read -r over || exec "$@" "$session"; }'

Stream = int | IO[bytes]


def spawn(
    command: Sequence[str],
    folder: Path,
    environment: Mapping[str, str | None],
    namespaces: Sequence[int] = (),
    *,
    stdin: Stream = subprocess.DEVNULL,
    stdout: Stream = subprocess.DEVNULL,
    stderr: Stream = subprocess.DEVNULL,
    guard: int | None = None,
    without_ports: bool = False,
    preload: Path | None = None,
) -> subprocess.Popen[bytes]:
    """Starts a program through the launcher, which keeps its process id. It dies when we do.

    A variable that is None is unset. A pty as `stdin` becomes its controlling terminal.
    """
    variables = {key: v for key, v in {**os.environ, **environment}.items() if v is not None}
    program = str(folder / command[0]) if os.sep in command[0] else command[0]
    if not shutil.which(program, path=variables.get("PATH")):
        reason = msg(
            "{command} did not start: it does not exist, or is not executable", command=command[0]
        )
        raise FlightAborted(Cause.SETUP, Code.PROCESS_FAILED, reason)
    log.debug("starting %s in %s", list(command), folder)
    guards = [] if guard is None else [guard]
    options = [
        *(f"--guard={guard_pipe}" for guard_pipe in guards),
        *(f"--enter={namespace}" for namespace in namespaces),
    ]
    options += ["--no-ports"] if without_ports else []
    options += [f"--preload={preload}"] if preload else []
    options += ["--terminal"] if isinstance(stdin, int) and os.isatty(stdin) else []
    try:
        return subprocess.Popen(
            [*LAUNCHER, "run", str(os.getpid()), *options, "--", *command],
            cwd=folder,
            env=variables,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            pass_fds=[*guards, *namespaces],
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        raise FlightAborted(
            Cause.SETUP,
            Code.PROCESS_FAILED,
            msg("{command} did not start: {error}", command=command[0], error=error),
        ) from None


def session_members(session: int) -> list[int]:
    if sys.platform == "linux":
        pids = [int(name) for name in os.listdir("/proc") if name.isdigit()]  # noqa: PTH208
    else:
        import psutil

        pids = psutil.pids()
    members = []
    for pid in pids:
        with passing_over(OSError):
            if os.getsid(pid) == session:
                members.append(pid)
    return members


class ProcessState(NamedTuple):
    """What Linux tells of a process, or of one of its threads."""

    name: str = ""
    has_ended: bool = True
    is_asleep: bool = False
    processor_seconds: float = 0.0
    """With those of the children that it has waited for."""


def state_of(pid: int, thread: int | None = None) -> ProcessState:
    try:
        text = Path(
            f"/proc/{pid}/task/{thread}/stat" if thread else f"/proc/{pid}/stat"
        ).read_bytes()
    except OSError:
        return ProcessState()
    name, _, rest = text.partition(b"(")[2].rpartition(b") ")
    fields = rest.split()
    state, ticks, threads = fields[0], sum(map(int, fields[11:15])), int(fields[17])
    return ProcessState(
        name=name.decode(errors="replace"),
        has_ended=state in b"ZX" and threads <= 1,
        is_asleep=state in b"ST",
        processor_seconds=ticks / os.sysconf("SC_CLK_TCK"),
    )


def signal_session(session: int, sent: signal.Signals) -> None:
    for pid in session_members(session):
        with passing_over(OSError):
            os.kill(pid, sent)


def kill_marked(mark: str) -> None:
    """Those that were started with this variable, though they have left the session since."""
    for path in Path("/proc").glob("[0-9]*/environ"):
        with passing_over(OSError):
            if f"{mark}=".encode() in path.read_bytes():
                os.kill(int(path.parent.name), signal.SIGKILL)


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
    namespaces: Sequence[int] = (),
    *,
    stdout: Stream,
    stderr: Stream = subprocess.STDOUT,
    grace: float = GRACE_SECONDS,
    preload: Path | None = None,
) -> Iterator[subprocess.Popen[bytes]]:
    """Spawns a process, and ends it with all that it started: on leaving, or when we are killed.

    The kernel takes only our own child along. For its children, a shell waits on a pipe from us.
    The child names itself to that shell before it becomes the program, so no moment is unguarded.
    """
    mark = f"STARTED_BY_FLIGHTDECK_{os.urandom(8).hex()}"
    with subprocess.Popen(
        ["sh", "-c", _GUARD, "guard", sys.executable, "-m", __name__, mark],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=Path(__file__).parents[2],
        start_new_session=True,
    ) as guard:
        assert guard.stdin
        process = None
        try:
            process = spawn(
                command,
                folder,
                {**environment, mark: "1"},
                namespaces,
                stdout=stdout,
                stderr=stderr,
                guard=guard.stdin.fileno(),
                preload=preload,
            )
            yield process
        finally:
            if process:
                end_session(process.pid, lambda: process.poll() is not None, grace=grace)
                kill_marked(mark)
                process.wait()
            guard.communicate(b"\n" if process else b"")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def idle_cores() -> float:
    """How many of ours were idle since this was last asked."""
    import psutil

    busy = dict(enumerate(psutil.cpu_percent(percpu=True)))
    ours = os.sched_getaffinity(0) if sys.platform == "linux" else busy
    return float(sum(1 - busy.get(core, 0) / 100 for core in ours))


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
        signal_session(int(sys.argv[2]), signal.SIGKILL)
        kill_marked(sys.argv[1])
