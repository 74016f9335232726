"""A simulator whose threads take turns, booted or forked from a checkpoint."""

from __future__ import annotations

import shutil
from collections import deque
from collections.abc import Callable, Mapping
from pathlib import Path

from flightdeck.engine.link.frames import Message
from flightdeck.engine.messages import msg
from flightdeck.engine.simulators.base import Simulator
from flightdeck.engine.simulators.fibers.checkpoints import Boot, Checkpoint, Round
from flightdeck.engine.simulators.fibers.link import FiberLink, Fork, lifeline
from flightdeck.engine.simulators.transport import (
    FIBERS,
    POLL_SECONDS,
    Stall,
    Transport,
    UnsuitableError,
)


class Fibers(Transport):
    """Takes turns with the simulator.

    Where another flight has begun alike, no process runs at first. The flight is served that one's
    rounds, and a fork of its simulator takes over at the last of them.
    """

    name = FIBERS
    takes_turns = True
    _built: Path

    def __init__(
        self,
        simulator: Simulator,
        build: Callable[[], Path],
        start_process: Callable[[Path, FiberLink], None],
    ) -> None:
        """`build` makes the file that `start_process` needs, or raises UnsuitableError."""
        super().__init__(msg("this firmware can run on them"))
        self._simulator, self._build, self._start_process = simulator, build, start_process
        self._link: FiberLink | None = None
        self._checkpoint: Checkpoint | None = None
        """The one that it goes on from."""
        self._boot: Boot | None = None
        self._to_save: dict[int, Checkpoint] = {}
        """Those that other flights wait for, by the number of steps before them."""
        self._ahead: deque[Round] = deque()
        """The checkpoint's rounds that the flight has yet to answer."""
        self._past: list[Round] = []
        self._heard = self._answer = b""
        self._seed: int | None = None
        """For the simulator's random numbers, from the next round on."""
        self._is_restarting = False

    def start(self) -> None:
        simulator, launch = self._simulator, self._simulator.launch
        if simulator.world:
            raise UnsuitableError(msg("Gazebo needs real threads"))
        self._built = self._build()
        self._link = FiberLink(POLL_SECONDS)
        if launch.checkpoints and launch.terminal is None:
            self._find_a_checkpoint(launch.checkpoints, {0: launch.boot_key, **launch.step_keys})
        if self._boot:
            self._ahead, simulator.command = deque(self._boot.rounds), self._boot.command
            simulator.splitter.noise = len  # the console's text comes whole, later
        else:
            self._start_process(self._built, self._link)

    def _find_a_checkpoint(self, folder: Path, keys: Mapping[int, str]) -> None:
        """The latest that there is. All flights ask for the earlier first, so none waits in a circle."""
        self._simulator.cleanup.callback(self._save_nothing)
        for steps, key in sorted(keys.items()):
            checkpoint = self._to_save[steps] = Checkpoint(folder, key)
            if boot := checkpoint.find(self._simulator.waiting):
                self._save_nothing()
                self._checkpoint, self._boot = checkpoint, boot

    def _save_nothing(self) -> None:
        while self._to_save:
            self._to_save.popitem()[1].close()

    def restart(self) -> None:
        self._save_nothing()
        self._link, self._is_restarting = FiberLink(POLL_SECONDS), True
        self._start_process(self._built, self._link)

    def read(self) -> list[Message] | None:
        assert self._link
        heard = self._ahead[0].heard if self._ahead else self._link.receive()
        if heard is None:
            if self._link.is_ignored:
                raise UnsuitableError(msg("the firmware did not load the fibers library"))
            return None
        if self._link.was_typed_into:
            self.unrepeatable = msg("keys were typed into PX4's shell")
        self._heard, self._is_restarting, self.stop = heard, False, self._link.stop
        return self._simulator.splitter.feed(heard)

    def send(self, data: bytes) -> None:
        self._answer += data

    def reseed(self, seed: int) -> None:
        self._seed = seed

    def release(self) -> None:
        answer, self._answer = self._answer, b""
        if self._is_restarting:  # the new process has yet to stop
            return
        round_, self._seed = Round(self._heard, answer, self._seed, self.cues), None
        if self._ahead:
            if len(self._ahead) > 1 and round_ == self._ahead[0]:
                self._past.append(self._ahead.popleft())
                return
            self._go_live()
        if self._to_save:
            self._past.append(round_)
        self._give(round_, self.stop_in)

    def _give(self, round_: Round, stop_in: int = 0) -> None:
        assert self._link
        if round_.seed is not None:
            self._link.reseed(round_.seed)
        self._link.release(round_.answer, stop_in, round_.cues)

    def ensure_process(self) -> None:
        if self._ahead:
            self._go_live()

    def _go_live(self) -> None:
        """Gets a simulator that stands at the round which was last heard."""
        has_arrived = len(self._ahead) == 1
        self._ahead.clear()
        self._simulator.splitter.noise = self._simulator.launch.console.write
        if not (has_arrived and self._try_to_fork()):
            self._save_nothing()
            self._catch_up()

    def _try_to_fork(self) -> bool:
        assert self._checkpoint and self._boot and self._link
        simulator, link = self._simulator, self._link
        work, console = simulator.launch.folder, simulator.launch.console
        unused = work.rename(work.with_name(f"{work.name}.unused"))
        streams = [link.their_control.fileno(), link.their_serial.fileno(), console.fileno()]
        link.serial.send(self._boot.unread)
        try:
            fork = self._checkpoint.fork(streams, work, lifeline(simulator.cleanup.callback))
        except OSError:
            shutil.rmtree(work, ignore_errors=True)
            unused.rename(work)
            link.close()  # a checkpoint that answers late must not reach this flight
            self._link = FiberLink(POLL_SECONDS)
            return False
        simulator.process = fork
        simulator.cleanup.callback(fork.close)
        shutil.rmtree(unused)
        console.write(self._boot.console + b"flightdeck: forked here from an earlier flight\n")
        self.reason = msg("{reason}; forked from an earlier flight", reason=self.reason)
        return True

    def go_on_with_a_fork(self) -> None:
        assert self._link
        simulator, old, link = self._simulator, self._link, FiberLink(POLL_SECONDS)
        link.serial.send(old.unread())
        streams = [
            link.their_control.fileno(),
            link.their_serial.fileno(),
            simulator.launch.console.fileno(),
        ]
        simulator.process = fork = Fork(
            old.control,
            streams,
            simulator.launch.folder,
            lifeline(simulator.cleanup.callback),
        )
        simulator.cleanup.callback(fork.close)
        old.close()
        self._link = link

    def _catch_up(self) -> None:
        """Boots after all, and answers as the flight already has."""
        assert self._link
        self._start_process(self._built, self._link)
        for round_ in self._past:
            self._expect(round_.heard)
            self._give(round_)
            self._simulator.progressing()
        self._expect(self._heard)
        self._simulator.confirm_binary()

    def _expect(self, recorded: bytes) -> None:
        assert self._link
        while (heard := self._link.receive()) is None:
            self._simulator.waiting()
        if heard != recorded:
            self.unrepeatable = msg(
                "the firmware booted in two different ways from the same inputs"
            )

    def note_progress(self, steps: int) -> None:
        checkpoint = self._to_save.pop(steps, None)
        if checkpoint and self._ahead:  # the one that it goes on from is as far
            checkpoint.close()
        elif checkpoint and self._link:
            launch = self._simulator.launch
            console = Path(launch.console.name).read_bytes()
            boot = Boot(
                [*self._past, Round(self._heard, b"")],
                self._simulator.command,
                console,
                self._link.unread(),
            )
            checkpoint.save(self._link.control, launch.folder, boot)

    def stall(self) -> Stall:
        process = self._simulator.process
        return self._link.stuck_thread(process.pid) if self._link and process else Stall()

    def disconnect(self) -> None:
        if self._link:
            self._link.close()  # at which it exits
