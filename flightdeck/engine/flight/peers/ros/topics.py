"""The autopilot's end of its DDS link, which is the same in a flight and in its replay."""

from __future__ import annotations

import socket
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from flightdeck.engine.flight.peers.ros.orders import as_mavlink
from flightdeck.engine.flight.peers.ros.xrce import Sample, Session
from flightdeck.engine.flight.peers.tape import Arrival
from flightdeck.engine.link.link import Link
from flightdeck.engine.link.uplink import Uplink
from flightdeck.engine.logs.topics import TopicWriter
from flightdeck.engine.signals import short_name

MOST_BYTES = 1 << 16


def waiting_at(socket_: socket.socket) -> list[bytes]:
    """The datagrams that a socket which does not block has been sent."""
    datagrams = []
    try:
        while True:
            datagrams.append(socket_.recv(MOST_BYTES))
    except BlockingIOError:
        return datagrams


class Topics:
    """Passes datagrams on as the faults allow, and records the samples of the topics that nodes use."""

    def __init__(self, link: Link, door: Callable[[], socket.socket], file: Path) -> None:
        """`door` gives the socket that the autopilot takes for its agent."""
        self._link, self._door, self._writer = link, door, TopicWriter(file)
        self._session, self._client = Session(), ("", 0)
        self._up, self._down = link.topic_links = [
            Uplink(link.program_link, link.topic_cuts) for _ in range(2)
        ]
        self.is_flowing = False
        """Whether the autopilot has made all its topics, and publishes."""
        self._used: dict[str, str] = {}
        """The short name of each topic that a node uses."""
        self._kept: dict[str, bytes] = {}
        """The latest of each other topic, which the agent needs only once a node subscribes."""
        self.announced: list[str] = []
        """The topic of each publisher and subscription that a node has made."""
        self.samples: Counter[str] = Counter()
        self.discoveries = 0
        """How often discovery has come to rest."""
        self.lacking: list[str] = []
        self.mismatch = ""

    def from_autopilot(self, now: float) -> list[bytes]:
        """What gets through to the agent."""
        for late in self._up.due(self._link.now):
            self._to_autopilot(late, now)
        datagrams = self._down.due(self._link.now)
        datagrams += [self._kept.pop(topic) for topic in self._used if topic in self._kept]
        for late in datagrams:
            self._record(self._session.sample_in(late), now)
        door = self._door()
        while True:
            try:
                datagram, self._client = door.recvfrom(MOST_BYTES)
            except BlockingIOError:
                return [self._session.in_sequence(ready, to_agent=True) for ready in datagrams]
            sample = self._session.sample_in(datagram)
            self.is_flowing |= bool(sample)
            if sample and sample.topic not in self._used:
                self._kept[sample.topic] = datagram
            elif self._down.passes(self._name_of(sample), datagram, self._link.now):
                self._record(sample, now)
                datagrams.append(datagram)

    def _name_of(self, sample: Sample | None) -> str:
        """By which a fault knows it. One that no node uses has none, as its loss would prove nothing."""
        return self._used.get(sample.topic, "") if sample else ""

    def _record(self, sample: Sample | None, now: float) -> None:
        if sample and sample.topic in self._used:
            self.samples[sample.topic] += 1
            self._writer.add(sample.topic, now, sample.data)

    def _to_autopilot(self, datagram: bytes, now: float) -> None:
        if self._client[1]:
            self._door().sendto(self._session.in_sequence(datagram, to_agent=False), self._client)
            self._record(sample := self._session.sample_in(datagram), now)
            link = self._link
            if sample and (
                frame := as_mavlink(short_name(sample.topic), sample.data, link.address)
            ):
                link.record(link.now, [frame])

    def take(self, arrival: Arrival, now: float) -> None:
        if arrival.kind == "dds":
            datagram = bytes.fromhex(arrival.data)
            name = self._name_of(self._session.sample_in(datagram))
            if self._up.passes(name, datagram, self._link.now):
                self._to_autopilot(datagram, now)
        elif arrival.kind == "topic":
            topic, size, fields = arrival.data.split(" ", 2)
            self._used[topic] = short_name(topic)
            self.announced.append(topic)
            self._writer.define(topic, short_name(topic), fields, int(size))
        elif arrival.kind == "lacking":
            self.lacking.append(arrival.data)
        elif arrival.kind == "mismatch":
            self.mismatch = self.mismatch or arrival.data
        elif arrival.kind == "discovered":
            self.discoveries += 1

    def close(self) -> None:
        self._writer.close()
