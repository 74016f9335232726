"""What a peer's doings come from: a port, a running program, or the recording of either."""

from __future__ import annotations

import math
import os
import socket
from collections import deque
from collections.abc import Iterable, Sequence
from pathlib import Path

from flightdeck.engine.errors import Cause, FlightAborted
from flightdeck.engine.flight.peers.tape import Arrival, Moment, Track
from flightdeck.engine.link.endpoint import Endpoint
from flightdeck.engine.link.forwarding import LOOPBACK
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import Code, ProgramClock

GRID = 5_000_000
"""Nanoseconds between the moments at which the vehicle may be stopped for a program's sake."""


class PeerSource:
    """Asked once a round. A `clock` is the vehicle's, in nanoseconds."""

    is_prompt = False
    """Whether it keeps the vehicle's time, and so is asked at every stop of the clock."""

    @property
    def most_speed(self) -> float:
        """How many times real time it can follow."""
        return math.inf

    def arrivals(self, moment: Moment) -> Iterable[Arrival]:
        raise NotImplementedError

    def send(self, frames: Sequence[bytes]) -> None:
        """What the vehicle has sent."""

    def run_until(self, clock: int) -> None:
        """Has a prompt one do all that it has to by then."""

    def next_stop(self, moment: Moment, clock: int) -> int:
        """In how many nanoseconds a prompt one wants to be asked again, or 0 if it can wait."""
        return 0

    def stall(self, is_stalled: bool) -> None:
        """Keeps a program from running, or lets it go on."""

    def close(self) -> None:
        """Ends whatever it started."""


def to_grid(clock: int, deadline: int = 0) -> int:
    """The nanoseconds until the next point of the grid that is not before the deadline."""
    return math.ceil(max(deadline, clock + 1) / GRID) * GRID - clock


class Recorded(PeerSource):
    """Stands in for a peer in a replay."""

    def __init__(self, track: Track, output: Path | None = None) -> None:
        self._ahead, self._output = deque(sorted(track.items())), output
        self.is_prompt = Arrival("clock", ProgramClock.VEHICLE) in track.get(Moment(0), ())
        if output:
            output.touch()

    def arrivals(self, moment: Moment) -> Iterable[Arrival]:
        found: list[Arrival] = []
        while self._ahead and self._ahead[0][0] <= moment:
            found += self._ahead.popleft()[1]
        lines = [f"{arrival.data}\n" for arrival in found if arrival.kind == "printed"]
        if self._output and lines:
            with self._output.open("a", encoding="utf-8") as file:
                file.writelines(lines)
        return found

    def next_stop(self, moment: Moment, clock: int) -> int:
        if not self._ahead:
            return 0
        round_, beat, after = self._ahead[0][0]
        return after - moment.after if (round_, beat) == moment[:2] else 0


def bound_socket(port: int = 0) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        reason = msg(
            "TCP port {port} cannot be opened ({errno})",
            port=port,
            errno=os.strerror(error.errno or 0),
        )
        raise FlightAborted(Cause.SETUP, Code.PORT_TAKEN, reason) from None


class Listening(PeerSource):
    """Whoever connects to an endpoint."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint, self._was_reached = endpoint, False

    def arrivals(self, moment: Moment) -> Iterable[Arrival]:
        found = [Arrival("mavlink", message.frame.hex()) for message in self.endpoint.receive()]
        if self.endpoint.was_reached and not self._was_reached:
            self._was_reached = True
            return [Arrival("connected"), *found]
        return found

    def send(self, frames: Sequence[bytes]) -> None:
        self.endpoint.send(frames)

    def close(self) -> None:
        self.endpoint.close()
