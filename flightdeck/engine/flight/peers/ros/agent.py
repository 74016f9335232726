"""The user's MicroXRCEAgent, as a peer: what it sends to the autopilot, and what its nodes announce."""

from __future__ import annotations

import socket
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from flightdeck.engine.debug_log import passing_over
from flightdeck.engine.flight.peers.ros import definitions
from flightdeck.engine.flight.peers.ros.discovery import (
    Announced,
    announced_in,
    mismatch,
    other_end,
)
from flightdeck.engine.flight.peers.ros.topics import waiting_at
from flightdeck.engine.flight.peers.ros.xrce import ClockClient
from flightdeck.engine.flight.peers.running import Clocked
from flightdeck.engine.flight.peers.sources import PeerSource, to_grid
from flightdeck.engine.flight.peers.tape import Arrival, Moment
from flightdeck.engine.link.forwarding import LOOPBACK
from flightdeck.engine.logs.tlog import EPOCH
from flightdeck.engine.messages import msg
from flightdeck.engine.signals import unversioned
from flightdeck.engine.simulators.network import Network
from flightdeck.engine.simulators.px4 import DDS_PORT

COMMAND = ("MicroXRCEAgent", "udp4", "--port", str(DDS_PORT))
ENVIRONMENT = {
    "ROS_DOMAIN_ID": "0",
    "FASTDDS_BUILTIN_TRANSPORTS": "UDPv4",  # shared memory would be shared with other flights
}
QUIET = 500_000_000
"""Nanoseconds without an announcement, after which discovery is complete."""
BUFFER_BYTES = 1 << 22


class Agent(PeerSource):
    """It runs on the vehicle's clock, in the network of the programs."""

    is_prompt = True

    def __init__(
        self, process: Clocked, network: Network, firmware: Path, nodes: Callable[[], Iterable[int]]
    ) -> None:
        """`firmware` is the autopilot's binary, and `nodes` gives the processes of all the programs."""
        self._process, self._firmware, self._nodes = process, firmware, nodes
        kinds = (socket.SOCK_DGRAM, socket.SOCK_DGRAM, socket.SOCK_RAW)
        self._sockets = self._relay, self._own, self._ear = [*map(network.another, kinds)]
        for socket_ in self._sockets:
            socket_.setblocking(False)
            socket_.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, BUFFER_BYTES)
        self._clock_client = ClockClient()
        self._is_open = self._is_clock_wanted = False
        self._clock = self._ticked = self._announced_at = 0
        self._everyone: dict[Announced, None] = {}
        self._unchecked: list[Announced] = []

    @property
    def most_speed(self) -> float:
        return self._process.most_speed

    def send(self, frames: Sequence[bytes]) -> None:
        self._tell(self._relay, frames)

    def _tell(self, socket_: socket.socket, datagrams: Sequence[bytes]) -> None:
        for datagram in datagrams:
            socket_.sendto(datagram, (LOOPBACK, DDS_PORT))
            self._process.note_news()

    def run_until(self, clock: int) -> None:
        self._clock = clock
        self._process.run_until(clock)
        if not self._is_open:
            self._is_open = True
            self._tell(self._own, self._clock_client.opening())
        elif self._is_clock_wanted and to_grid(self._ticked) <= clock - self._ticked:
            self._ticked = clock
            self._tell(self._own, [self._clock_client.tick(EPOCH * 10**9 + clock)])
            self._process.run_until(clock)

    def next_stop(self, moment: Moment, clock: int) -> int:
        return to_grid(clock) if self._is_clock_wanted else self._process.next_stop(moment, clock)

    def stall(self, is_stalled: bool) -> None:
        self._process.stall(is_stalled)

    def arrivals(self, moment: Moment) -> Iterator[Arrival]:
        for packet in waiting_at(self._ear):
            for announced in announced_in(packet):
                yield from self._hear(announced)
        yield from (Arrival("dds", datagram.hex()) for datagram in waiting_at(self._relay))
        if moment.ends_round:
            waiting_at(self._own)
            if self._unchecked and self._clock - self._announced_at >= QUIET:
                yield from self._check_all()
            arrivals = self._process.arrivals(moment)
            yield from (arrival for arrival in arrivals if arrival.kind not in ("printed", "port"))

    def _hear(self, announced: Announced) -> Iterator[Arrival]:
        if announced in self._everyone:
            return
        self._everyone[announced], self._announced_at = None, self._clock
        self._is_clock_wanted |= announced.topic == "/clock" and not announced.is_writer
        if announced.is_of_a_node:
            self._unchecked.append(announced)
            yield from self._define(announced)

    def _define(self, own: Announced) -> Iterator[Arrival]:
        """At once, so that its first samples are recorded."""
        if (firmwares := other_end(own, self._everyone)) and firmwares.type == own.type:
            message, fields, size = own.type.rpartition("/")[2], "", 0
            if folder := definitions.definitions_of(self._nodes()):
                with passing_over(OSError):
                    if not self._is_built_with(definitions.message_hash(folder, message)):
                        yield Arrival("mismatch", _other_fields(own, folder))
                    fields, size = definitions.ulog_fields(folder, message)
            yield Arrival("topic", f"{own.topic} {size} {fields}")

    def _check_all(self) -> Iterator[Arrival]:
        used = {unversioned(end.topic) for end in self._everyone if not end.is_of_a_node}
        unchecked, self._unchecked = self._unchecked, []
        for own in unchecked:
            if why := mismatch(own, self._everyone):
                yield Arrival("mismatch", why)
            elif unversioned(own.topic) not in used:
                yield Arrival("lacking", own.topic)
        yield Arrival("discovered")

    def _is_built_with(self, message_hash: int) -> bool:
        has_hashes = b"message_format_request" in self._binary
        return not has_hashes or message_hash.to_bytes(4, "little") in self._binary

    @cached_property
    def _binary(self) -> bytes:
        return self._firmware.read_bytes()

    def close(self) -> None:
        self._process.close()
        for socket_ in self._sockets:
            socket_.close()


def _other_fields(own: Announced, folder: Path) -> str:
    return msg(
        "the {type} in {folder} has other fields than the firmware's, so {topic} would be garbled. "
        "Build px4_msgs from the firmware's own msg folder",
        type=own.type,
        folder=folder,
        topic=own.topic,
    )
