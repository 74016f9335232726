"""Gives the programs of one vehicle their turns, and sees to one that does not end its turn."""

from __future__ import annotations

import mmap
import os
import signal
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Protocol

from attrs import define

from flightdeck.engine.debug_log import passing_over
from flightdeck.engine.errors import Cause, FlightAborted
from flightdeck.engine.flight.peers.clock import shared
from flightdeck.engine.flight.peers.clock.shared import (
    FREE,
    KEEPER,
    NOBODY,
    READY,
    RESERVED,
    WAITING,
    Thread,
    World,
)
from flightdeck.engine.flight.peers.ports import Port
from flightdeck.engine.logs.tlog import EPOCH
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import Code
from flightdeck.engine.process import GRACE_SECONDS, ProcessState, state_of

LOOK_NANOSECONDS = 4_000_000
"""Of wall time, between two looks at a thread that keeps the baton."""
BLOCKED_SECONDS = 0.25
"""For which it may sleep where we cannot see what for, before the others go on without it."""
_GRACE_STEP = 50_000_000
ONE_AT_A_TIME = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
"""Pools of computing threads gain nothing here, and their size would depend on the machine."""


class Tenant(Protocol):
    """A program, as its clock knows it."""

    step: str
    patience: float
    """The processor seconds for which it may compute without once waiting."""

    def use_port(self, port: Port, is_call: bool) -> None: ...

    def note_caveat(self, why: str) -> None: ...

    def read_output(self) -> None: ...


@define
class _LongTurn:
    number: int
    processor_at_start: float
    began: float
    slept: float = 0.0


class Keeper:
    """Times are nanoseconds since the vehicle's first boot."""

    def __init__(self, seed: int, waiting: Callable[[], None]) -> None:
        """`waiting` is called while a program computes. Raises UnsuitableError without a C compiler."""
        library, self._c = shared.compiled("program"), shared.keeper()
        self._waiting, self._cleanup = waiting, ExitStack()
        # LD_PRELOAD cannot hold a path with a space, as the cache's may be.
        folder = Path(self._cleanup.enter_context(TemporaryDirectory(prefix="flightdeck-")))
        self.library, self._file = folder / "clock.so", folder / "world"
        self.library.symlink_to(library)
        self._file.write_bytes(
            World(epoch=EPOCH, seed=seed, holder=KEEPER, grip=NOBODY, keeper_is_called=True)
        )
        with self._file.open("r+b") as file:
            self._world = World.from_buffer(mmap.mmap(file.fileno(), 0))
        self._tenants: list[Tenant] = []
        self._turn = _LongTurn(-1, 0, 0)
        self._has_news = False
        self.has_strays = False
        """Whether anything runs that the clock does not hold, so that the flight must go at real time."""

    @property
    def next_deadline(self) -> int:
        """By when a program has something to do."""
        return 0 if self._has_news or self.has_strays else int(self._world.next_deadline)

    def admit(self, tenant: Tenant, output: int, start: Callable[[dict[str, str]], int]) -> int:
        """`start` takes its variables and returns its process id, and `output` is the pipe that it prints to.

        Returns its number.
        """
        world, number = self._world, len(self._tenants)
        slot = self._c.expect_process(world, number) if number < shared.MOST_PROGRAMS else NOBODY
        if slot == NOBODY:
            reason = msg("the flight has started too many programs or threads")
            raise FlightAborted(Cause.STEP, Code.PROCESS_FAILED, reason)
        if not self._threads(excluding=slot):  # it then takes the time from its first turn
            world.now, world.stray, self.has_strays = -1, b"", False
        self._tenants.append(tenant)
        world.outputs[number], thread = os.fstat(output).st_ino, world.threads[slot]
        try:
            variables = {**ONE_AT_A_TIME, "FLIGHTDECK_CLOCK": f"{number}:{self._file}"}
            thread.process = thread.id = start(variables)
        finally:
            thread.state = READY if thread.process else FREE
        self._has_news = True
        return number

    def _threads(self, excluding: int = NOBODY) -> list[Thread]:
        used = enumerate(self._world.threads[: self._world.count])
        return [thread for slot, thread in used if thread.state != FREE and slot != excluding]

    def processes(self) -> list[int]:
        """Of all the programs, the latest first."""
        threads = sorted(self._threads(), key=lambda thread: -thread.program)
        return list(dict.fromkeys(thread.process for thread in threads if thread.process))

    def processes_of(self, number: int) -> set[int]:
        return {thread.process for thread in self._threads() if thread.program == number} - {0}

    def note_news(self) -> None:
        """Something has been sent to a program."""
        self._has_news = True

    def send_signal(self, number: int, sent: signal.Signals) -> None:
        """To all the processes of a program, which take it in their next turn."""
        for process in self.processes_of(number):
            with passing_over(ProcessLookupError):
                os.kill(process, sent)
        self._c.note_signals(self._world)
        self._has_news = True

    def skip_to(self, moment: int) -> None:
        """Lets time pass without the programs. Their timers then fire late."""
        self._world.now = max(self._world.now, moment)

    def run_until(self, moment: int) -> None:
        """Returns when all threads wait for something later."""
        world = self._world
        if world.now < 0:
            world.now = moment
        world.until = max(world.now, moment)
        if not (self._has_news or self.has_strays or world.next_deadline <= moment):
            world.now = world.until
            return
        if self.has_strays:  # which end out of turn
            self._forget_the_dead(self.processes())
        world.changes += self._has_news or self.has_strays
        self._has_news = True  # in case we are interrupted
        while True:
            if not self._c.take_turns(world, LOOK_NANOSECONDS):
                self._look_at_holder()
            elif (use := world.port_use).port:
                port, use.port = Port("tcp" if use.is_tcp else "udp", use.port), 0
                self._tenants[use.program].use_port(port, bool(use.is_call))
            else:
                break
        self._has_news = False
        if not self.has_strays and world.stray:
            what = world.stray.decode(errors="replace")
            why = msg("it deals with {what}, which the clock cannot hold", what=what)
            self.note_stray(world.stray_program, why)

    def dismiss(self, number: int) -> None:
        """Ends a program by SIGTERM, and by SIGKILL if it takes too long by either clock."""
        self._forget_the_dead(self.processes_of(number))
        self.send_signal(number, signal.SIGTERM)
        with passing_over(FlightAborted), self._alone(number):
            for _ in range(round(GRACE_SECONDS * 1e9 / _GRACE_STEP)):
                if self.processes_of(number):
                    self.run_until(self._world.now + _GRACE_STEP)
        self.send_signal(number, signal.SIGKILL)
        self._forget(self.processes_of(number))

    def _forget_the_dead(self, processes: Iterable[int]) -> None:
        self._forget(process for process in processes if state_of(process).has_ended)

    def _forget(self, processes: Iterable[int]) -> None:
        for process in processes:
            self._c.forget_process(self._world, process)

    @contextmanager
    def _alone(self, number: int) -> Iterator[None]:
        """Meanwhile time passes only for this program, and for a few seconds of wall time at most."""
        world, deadline = self._world, time.monotonic() + GRACE_SECONDS

        def waiting() -> None:
            if time.monotonic() > deadline:
                raise FlightAborted(Cause.STEP, Code.PROGRAM_STUCK, "")

        others = [
            (thread, thread.state)
            for thread in self._threads()
            if thread.program != number and thread.state in (READY, WAITING)
        ]
        now, usual, self._waiting = world.now, self._waiting, waiting
        for thread, _ in others:
            thread.state = RESERVED
        try:
            yield
        finally:
            world.now, self._waiting, self._has_news = now, usual, True
            for thread, state in others:
                thread.state = state if thread.state == RESERVED else thread.state

    def note_stray(self, number: int, why: str) -> None:
        """From now on the flight goes at real time, for the sake of this program."""
        self.has_strays = True
        self._tenants[number].note_caveat(why)

    def _look_at_holder(self) -> None:
        world = self._world
        self._waiting()
        for tenant in self._tenants:
            tenant.read_output()
        turn, slot = world.turns, world.holder
        if slot < 0:
            return
        thread = world.threads[slot]
        state = state_of(thread.process)
        if world.turns != turn:
            return
        if state.has_ended:
            if thread.is_new:
                self.note_stray(thread.program, _not_preloaded(state))
            self._c.forget_process(world, thread.process)
            return
        if self._turn.number != turn:
            self._turn = _LongTurn(turn, state.processor_seconds, time.monotonic())
        if world.grip == slot and state_of(thread.process, thread.id).is_asleep:
            self._turn.slept += LOOK_NANOSECONDS / 1e9
        if (self.has_strays and self._turn.slept) or self._turn.slept >= BLOCKED_SECONDS:
            self._go_on_without(slot, state)
        else:
            self._refuse_a_spin(thread, state)

    def _go_on_without(self, slot: int, state: ProcessState) -> None:
        thread = self._world.threads[slot]
        why = _not_preloaded(state)
        if not thread.is_new:
            why = msg("{name} waits in a system call that the clock cannot hold", name=state.name)
        if self._c.put_outside(self._world, slot):
            self.note_stray(thread.program, why)

    def _refuse_a_spin(self, thread: Thread, state: ProcessState) -> None:
        tenant, turn = self._tenants[thread.program], self._turn
        computed = state.processor_seconds - turn.processor_at_start
        if max(computed, (time.monotonic() - turn.began) / 10) > tenant.patience:
            self.send_signal(thread.program, signal.SIGKILL)
            reason = msg(
                "{step}: {name} has gone on for {seconds:g} s without once waiting, so the vehicle's "
                "clock cannot go on. If it spins, let it sleep or write `clock: wall`. If it needs "
                "longer, raise `patience`",
                step=tenant.step,
                name=state.name,
                seconds=tenant.patience,
            )
            failure = FlightAborted(Cause.STEP, Code.PROGRAM_STUCK, reason)
            failure.names_its_step = True
            self._turn = _LongTurn(-1, 0, 0)
            raise failure

    def close(self) -> None:
        self._cleanup.close()


def _not_preloaded(state: ProcessState) -> str:
    return msg("{name} cannot be preloaded", name=state.name)
