"""How MAVLink travels between flightdeck and a simulator, and how its clock is held meanwhile."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

from flightdeck.engine.link.frames import Message

POLL_SECONDS = 0.1
"""How long a read may block, so that a death or a cancellation is noticed."""
FIBERS, GATE, TCP, UDP = "fibers", "lockstep", "tcp", "udp"
"""The transports' names, as a result stores them."""


class UnsuitableError(Exception):
    """A transport cannot carry this flight, and the next one is tried.

    It may be raised until the transport has delivered its first message, and never afterwards.
    """

    def __init__(self, why: str) -> None:
        super().__init__(why)
        self.why = why


class Stall(NamedTuple):
    """Why a simulator's clock has stopped."""

    why: str = ""
    is_our_doing: bool = False
    """Whether a thread that blocks has stopped the others, only because they take turns."""


class Stop(NamedTuple):
    """A moment at which a simulator stands still, if its transport can time those."""

    after: int = 0
    """Nanoseconds since the one before."""
    is_only_wanted: bool = False
    """Whether it came only as flightdeck asked for it. Without input, such a one changes nothing."""


class Transport(ABC):
    """Starts a simulator's process in the way that it needs, and then carries its MAVLink."""

    name: str
    takes_turns: ClassVar[bool] = False
    """Whether the simulator says nothing until it has booted."""

    def __init__(self, reason: str = "") -> None:
        self.reason = reason
        """Why the flight has this transport, where there is a choice."""
        self.unrepeatable = ""
        """Why the flight will not repeat bit for bit, if it will not."""
        self.holds_clock = True
        """Whether the simulator's clock stands still between `read` and `release`."""
        self.stop: Stop | None = None
        """That of the latest read. None if the stops cannot be timed."""
        self.stop_in = 0
        """Nanoseconds after the next release at which a stop is wanted, or 0."""
        self.cues = b""
        """Five bytes each. If there are any, the simulator need not stop until it has written one."""

    @abstractmethod
    def start(self) -> None: ...

    @abstractmethod
    def read(self) -> list[Message] | None:
        """What the simulator wrote since the last read. None after POLL_SECONDS of silence."""

    @abstractmethod
    def send(self, data: bytes) -> None: ...

    def release(self) -> None:
        """Lets the simulator's clock run on."""

    def note_progress(self, steps: int) -> None:
        """Is told that so many steps are over, before the next is sent. 0 is the end of the boot."""

    def reseed(self, seed: int) -> None:
        """Gives the simulator's random numbers another seed, where they can be reached."""

    def stall(self) -> Stall:
        """What the transport can tell of a simulator whose clock has stopped."""
        return Stall()

    def ensure_process(self) -> None:
        """Starts the simulator, if the flight has so far been served from a recorded boot."""

    def go_on_with_a_fork(self) -> None:
        """In a fork of this process: with a fork of the simulator, in its launch's present folder."""
        raise NotImplementedError

    def disconnect(self) -> None:
        """Lets go of the simulator, before its process is ended."""

    def restart(self) -> None:
        """Starts the simulator again after `disconnect`, for one that cannot reboot itself."""
        raise NotImplementedError
