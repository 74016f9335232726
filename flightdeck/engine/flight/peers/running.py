"""A program that runs: its process, what it prints, and how it keeps time."""

from __future__ import annotations

import fcntl
import math
import os
import signal
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from attrs import frozen

from flightdeck.engine.debug_log import passing_over
from flightdeck.engine.errors import Cause, FlightAborted
from flightdeck.engine.flight.peers.clock.keeper import Keeper
from flightdeck.engine.flight.peers.ports import Guest, Port, Ports
from flightdeck.engine.flight.peers.sources import Listening, to_grid
from flightdeck.engine.flight.peers.tape import Arrival, Moment
from flightdeck.engine.judge.record import ProgramRecord
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import Code, ProgramClock
from flightdeck.engine.process import session_members, signal_session, state_of, supervised

MOST_OUTPUT = 10 * 2**20
PIPE_BYTES = 2**20
MOST_LINES = 100_000
LONGEST_LINE = 2000
"""Characters that criteria see of one line. The program's file has it whole."""
MOST_PORTS_TOLD = 4
_FAR = 10**10
"""Nanoseconds within which the vehicle is sure to stop by itself."""


@frozen
class Command:
    """How a program is started."""

    words: Sequence[str]
    folder: Path
    environment: Mapping[str, str]
    cores: Collection[int]
    """Those on which it may run, if it does not take turns with us."""


class Running(Listening):
    """One on wall time."""

    def __init__(self, record: ProgramRecord, ports: Ports, guest: Guest, output: Path) -> None:
        super().__init__(guest.endpoint)
        self.record, self.step = record, record.step
        self._ports, self._guest = ports, guest
        self._cleanup = ExitStack()
        self._sink = self._cleanup.enter_context(output.open("ab", buffering=0))
        self._unended, self._lines, self._size = b"", 0, 0
        self._news: list[Arrival] = []
        self._told: set[str] = set()
        self._has_caveat = self._is_stalled = self._is_over = False
        self._pid = 0

    @property
    def most_speed(self) -> float:
        return 1.0

    def note_caveat(self, why: str) -> None:
        """Why a new flight with it will differ. The first reason stands."""
        if not self._has_caveat:
            self._has_caveat = True
            self._news.append(Arrival("caveat", why))

    def start(self, command: Command) -> None:
        self._news.append(Arrival("clock", ProgramClock.WALL))
        with self._open_pipe() as pipe:
            self._spawn(command, pipe.fileno(), {})
        if command.cores:  # or it would share the one core that we and the simulator take turns on
            with passing_over(OSError):
                os.sched_setaffinity(self._pid, command.cores)

    def _open_pipe(self) -> BinaryIO:
        """It prints into a pipe, so that it waits when it prints faster than we keep count."""
        self._output, theirs = os.pipe()
        self._cleanup.callback(os.close, self._output)
        self._cleanup.callback(self._read)  # its last words, once it has been ended
        os.set_blocking(self._output, False)
        if sys.platform == "linux":
            with passing_over(OSError):
                fcntl.fcntl(theirs, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
        return open(theirs, "wb")  # noqa: PTH123 - a descriptor

    def _spawn(
        self, command: Command, pipe: int, variables: Mapping[str, str], preload: Path | None = None
    ) -> int:
        started = supervised(
            command.words,
            command.folder,
            {**command.environment, **variables},
            self._ports.namespaces,
            stdout=pipe,
            preload=preload,
        )
        self._process = self._cleanup.enter_context(started)
        self._pid = self._process.pid
        return self._pid

    def _read(self) -> None:
        """What it has printed since the last time goes into its file, as far as there is room."""
        with suppress(BlockingIOError):
            data = os.read(self._output, PIPE_BYTES)
            self._sink.write(data[: max(0, MOST_OUTPUT - self._size)])
            self._size += len(data)
            self._lines += data.count(b"\n")
            self._unended += data if self._size <= MOST_OUTPUT else b""

    def read_output(self) -> None:
        if self._is_over:
            return
        self._read()
        if self._size > MOST_OUTPUT or self._lines > MOST_LINES:
            self._is_over = True
            signal_session(self._pid, signal.SIGKILL)
            reason = msg(
                "a program printed over {most_lines} lines or {most_output} MiB",
                most_lines=MOST_LINES,
                most_output=MOST_OUTPUT >> 20,
            )
            raise FlightAborted(
                Cause.STEP,
                Code.PROGRAM_TOO_LOUD,
                msg("{reason}. Have it write to a file", reason=reason),
            )

    def arrivals(self, moment: Moment) -> Iterable[Arrival]:
        """What it sent comes at any stop, and the rest once a round."""
        if not (moment.ends_round or self._news or self._ports.expects_a_call):
            return super().arrivals(moment)
        return self._all_arrivals(moment)

    def _all_arrivals(self, moment: Moment) -> Iterator[Arrival]:
        # First, so that all it sent and printed comes before its end.
        status = self._status() if moment.ends_round else None
        if not self.endpoint.was_reached and moment.ends_round and self._hides_its_ports:
            self._ports.look_for(self._guest, session_members(self._pid))
        if moment.ends_round or self._ports.expects_a_call:
            self._ports.put_through()
        news, self._news = self._news, []
        yield from news
        yield from super().arrivals(moment)
        if moment.ends_round:
            yield from self._words(has_ended=status is not None)
        if status is not None:
            yield Arrival("exit", str(status if status >= 0 else 128 - status))

    @property
    def _hides_its_ports(self) -> bool:
        return True

    def _words(self, *, has_ended: bool) -> Iterator[Arrival]:
        for use in self._guest.elsewhere:
            if use not in self._told and len(self._told) < MOST_PORTS_TOLD:
                self._told.add(use)
                yield Arrival("port", use)
        self._guest.elsewhere.clear()
        self.read_output()
        *lines, self._unended = self._unended.split(b"\n")
        for line in [*lines, self._unended] if has_ended and self._unended else lines:
            yield Arrival("printed", line.decode(errors="replace").rstrip()[:LONGEST_LINE])

    def _status(self) -> int | None:
        if not state_of(self._pid).has_ended:
            return None
        self._measure()
        return self._process.poll()

    def _measure(self) -> None:
        """Before its process is reaped."""
        if self._pid and self._process.returncode is None and sys.platform == "linux":
            states = map(state_of, session_members(self._pid))
            self.record.processor_seconds = sum(state.processor_seconds for state in states)

    def stall(self, is_stalled: bool) -> None:
        if is_stalled != self._is_stalled:
            self._is_stalled = is_stalled
            signal_session(self._pid, signal.SIGSTOP if is_stalled else signal.SIGCONT)

    def close(self) -> None:
        self._measure()
        self._is_over = True
        self._cleanup.close()
        self._ports.forget(self._guest)
        super().close()


class Clocked(Running):
    """One on the vehicle's clock. It runs only when its keeper lets it."""

    is_prompt = True

    def __init__(
        self,
        record: ProgramRecord,
        ports: Ports,
        guest: Guest,
        output: Path,
        keeper: Keeper,
        patience: float,
    ) -> None:
        super().__init__(record, ports, guest, output)
        self._keeper, self.patience = keeper, patience
        self._number = -1

    @property
    def most_speed(self) -> float:
        return 1.0 if self._keeper.has_strays else math.inf

    @property
    def _hides_its_ports(self) -> bool:
        return self._keeper.has_strays

    def start(self, command: Command) -> None:
        self.record.clock = ProgramClock.VEHICLE
        self._news.append(Arrival("clock", ProgramClock.VEHICLE))
        with self._open_pipe() as pipe:
            spawn = partial(self._spawn, command, pipe.fileno(), preload=self._keeper.library)
            self._number = self._keeper.admit(self, pipe.fileno(), spawn)

    def use_port(self, port: Port, is_call: bool) -> None:
        (self._ports.note_call if is_call else self._ports.note_bind)(self._guest, port)

    def send(self, frames: Sequence[bytes]) -> None:
        if self.endpoint.send(frames):
            self.note_news()

    def note_news(self) -> None:
        self._keeper.note_news()

    def run_until(self, clock: int) -> None:
        (self._keeper.skip_to if self._is_stalled else self._keeper.run_until)(clock)

    def next_stop(self, moment: Moment, clock: int) -> int:
        deadline = self._keeper.next_deadline
        return to_grid(clock, deadline) if deadline < clock + _FAR else 0

    def stall(self, is_stalled: bool) -> None:
        self._is_stalled = is_stalled

    def close(self) -> None:
        self._measure()
        if self._number >= 0:
            self._keeper.dismiss(self._number)
        super().close()
