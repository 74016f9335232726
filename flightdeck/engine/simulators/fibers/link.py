"""Our end of the two sockets of a simulator on fibers: its serial 0, and the control of its stops."""

from __future__ import annotations

import os
import select
import signal
import socket
import struct
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from flightdeck.engine.messages import msg
from flightdeck.engine.simulators.transport import Stall, Stop

HELLO, STOPPED, STOPPED_FOR_US, STUCK, LOCKED, TYPED = b"H", b"S", b"W", b"T", b"L", b"K"
GO, GO_AFTER_INPUT, FORK, QUIT, RESEED = b"G", b"I", b"F", b"Q", b"R"
ANSWER_SECONDS = 5.0
MOST_BYTES = 1 << 18
_UNLESS_IT_BLOCKS = suppress(BlockingIOError)
_NUMBER = struct.Struct("i")
_TIMED = struct.Struct("=cq")
"""A word, and some nanoseconds."""


class FiberLink:
    """Takes turns with the simulator: it runs from `release` until `receive` returns."""

    def __init__(self, poll_seconds: float) -> None:
        self.control, self.their_control = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self.serial, self.their_serial = socket.socketpair()
        self.serial.setblocking(False)
        timeout = struct.pack("ll", 0, round(poll_seconds * 1e6))
        self.control.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, timeout)
        self._greeted = False
        self.was_typed_into = False
        """Whether the simulator's own shell was."""
        self._early = b""
        self._room = memoryview(bytearray(MOST_BYTES))
        """Reading into it saves mapping as much memory for each read."""
        self.stop = Stop()
        """The latest."""

    def receive(self) -> bytes | None:
        """What it wrote before it stopped. None if it is still running."""
        word = b""
        with _UNLESS_IT_BLOCKS:
            while (word := self.control.recv(64)) in (HELLO, TYPED):
                self._greeted = True
                self.was_typed_into |= word == TYPED
        if word.startswith(STOPPED_FOR_US):
            self.stop = Stop(_TIMED.unpack(word)[1], is_only_wanted=True)
            return b""
        with _UNLESS_IT_BLOCKS:  # even if it runs, lest it block on a full socket
            self._early += self._room[: self.serial.recv_into(self._room)]
        if not word.startswith(STOPPED):
            return None
        self.stop = Stop(_TIMED.unpack(word)[1])
        self._greeted, data, self._early = True, self._early, b""
        return data

    @property
    def is_ignored(self) -> bool:
        """Whether the simulator runs without having loaded the library."""
        return bool(self._early) and not self._greeted

    def release(self, answer: bytes = b"", stop_in: int = 0, cues: bytes = b"") -> None:
        if answer:
            with _UNLESS_IT_BLOCKS:  # a serial port that nobody reads overflows
                self.serial.send(answer)
        self.control.send(_TIMED.pack(GO_AFTER_INPUT if answer else GO, stop_in) + cues)

    def unread(self) -> bytes:
        """What has been sent to the simulator, and still waits for it."""
        with _UNLESS_IT_BLOCKS:
            return self.their_serial.recv(MOST_BYTES, socket.MSG_PEEK | socket.MSG_DONTWAIT)
        return b""

    def reseed(self, seed: int) -> None:
        self.control.send(RESEED + _NUMBER.pack(seed))

    def stuck_thread(self, pid: int) -> Stall:
        """Asks a simulator whose clock stands still which of its threads is to blame."""
        try:
            state = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
            os.kill(pid, signal.SIGRTMAX)
            select.select([self.control], [], [], 1.0)
            word = self.control.recv(64)
        except OSError:
            return Stall()
        thread = msg("the thread '{word}'", word=word[1:].decode(errors="replace"))
        if word.startswith(LOCKED):
            return Stall(msg("the main thread waits for a lock that {thread} holds", thread=thread))
        if not word.startswith(STUCK):
            return Stall()
        doing = (
            msg("runs without ever waiting") if state == "R" else msg("is blocked in a system call")
        )
        why = msg(
            "{thread} {doing}. If it needs real threads, use --link gate",
            thread=thread,
            doing=doing,
        )
        return Stall(why, is_our_doing=state != "R")

    def close(self) -> None:
        for socket_ in (self.control, self.their_control, self.serial, self.their_serial):
            socket_.close()


class Fork:
    """A copy of a simulator. It is no child of ours, so a process beside it reports its end."""

    def __init__(
        self, asked: socket.socket, streams: Sequence[int], folder: Path, lifeline: int
    ) -> None:
        """`streams` are its control, serial and console. It dies when `lifeline` has no writer."""
        self.returncode: int | None = None
        self._report, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with ExitStack() as on_failure:
            on_failure.enter_context(self._report)
            with theirs, ExitStack() as opened:
                opened.callback(os.close, place := os.open(folder, os.O_DIRECTORY))
                socket.send_fds(asked, [FORK], [*streams, place, lifeline, theirs.fileno()])
            if (pid := self._hear(ANSWER_SECONDS)) is None or pid < 0:
                raise ChildProcessError(msg("the simulator did not fork"))
            self.pid = pid
            on_failure.pop_all()

    def _hear(self, seconds: float | None) -> int | None:
        """-1 if the reporter has gone."""
        if not select.select([self._report], [], [], seconds)[0]:
            return None
        data = self._report.recv(_NUMBER.size)
        return int(_NUMBER.unpack(data)[0]) if data else -1

    def _ended(self, seconds: float | None) -> int | None:
        if self.returncode is None and (status := self._hear(seconds)) is not None:
            self.returncode = os.waitstatus_to_exitcode(signal.SIGKILL if status < 0 else status)
        return self.returncode

    def poll(self) -> int | None:
        return self._ended(0)

    def wait(self) -> int | None:
        return self._ended(ANSWER_SECONDS)

    def close(self) -> None:
        self._report.close()


def lifeline(at_end: Callable[..., object]) -> int:
    """One that lasts as long as this process, or until the callbacks given to `at_end` run."""
    theirs, ours = os.pipe()
    for end in (theirs, ours):
        at_end(os.close, end)
    return theirs
