"""As much of DDS-XRCE as it takes to tell a datagram's topic, and to publish the clock."""

from __future__ import annotations

import re
import struct
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

CREATE_CLIENT, CREATE, WRITE_DATA, DATA = 0, 1, 7, 9
PARTICIPANT, TOPIC, PUBLISHER, WRITER = 1, 2, 3, 5
"""The kinds of object."""
_SUBMESSAGE = struct.Struct("<BBH")
_SAMPLE = struct.Struct("<4xBxH2x2s")
"""The start of a datagram: its kind, its size and its object. PX4 gives a topic's objects one number."""
_SESSION, _BEST_EFFORT, _AS_XML, _LITTLE_ENDIAN = 0x81, 1, 2, 1
_TOPIC_NAME = re.compile(rb"rt(/[\w/]+)\0")
_ON_LOOPBACK = (
    "<dds><profiles><transport_descriptors><transport_descriptor>"
    "<transport_id>flightdeck</transport_id><type>UDPv4</type>"
    "</transport_descriptor></transport_descriptors></profiles>"
    "<participant><rtps><name>flightdeck</name><useBuiltinTransports>false</useBuiltinTransports>"
    "<userTransports><transport_id>flightdeck</transport_id></userTransports></rtps></participant></dds>"
)
"""Without shared memory, which flights beside this one would share."""
_CLOCK = "<name>rt/clock</name><dataType>rosgraph_msgs::msg::dds_::Clock_</dataType>"


def _submessages(datagram: bytes) -> Iterator[tuple[int, bytes]]:
    at = 4
    while at + _SUBMESSAGE.size <= len(datagram):
        kind, _, size = _SUBMESSAGE.unpack_from(datagram, at)
        yield kind, datagram[at + 4 : at + 4 + size]
        at += 4 + (size + 3) // 4 * 4


class Sample(NamedTuple):
    """One message of a topic, in CDR."""

    topic: str
    data: bytes


class Session:
    """Follows what an autopilot's client and its agent say to each other."""

    def __init__(self) -> None:
        self.topics: dict[int, str] = {}
        """The names of those that the client has made, such as `/fmu/out/vehicle_status_v1`."""
        self._sent: Counter[bool] = Counter()

    def in_sequence(self, datagram: bytes, *, to_agent: bool) -> bytes:
        """Numbered as the next, or the other end would drop a sample that we have held back."""
        if datagram[1:2] != bytes([_BEST_EFFORT]):
            return datagram
        self._sent[to_agent] += 1
        return datagram[:2] + struct.pack("<H", (self._sent[to_agent] - 1) % 2**16) + datagram[4:]

    def sample_in(self, datagram: bytes) -> Sample | None:
        """None if the datagram is about something else."""
        if len(datagram) >= _SAMPLE.size:
            kind, size, number = _SAMPLE.unpack_from(datagram)
            if kind in (WRITE_DATA, DATA):
                topic = self.topics.get(int.from_bytes(number, "big") >> 4)
                return Sample(topic, datagram[_SAMPLE.size : 8 + size]) if topic else None
        for kind, payload in _submessages(datagram):
            if kind == CREATE_CLIENT:
                self._sent.clear()
            is_topic = kind == CREATE and payload[4:5] == bytes([TOPIC])
            if is_topic and (name := _TOPIC_NAME.search(payload)):
                self.topics[int.from_bytes(payload[2:4], "big") >> 4] = name[1].decode()
        return None


class ClockClient:
    """Makes the datagrams by which the agent publishes `/clock` for us."""

    def __init__(self) -> None:
        self._sequence = -1

    def opening(self) -> list[bytes]:
        key, most_bytes = b"deck", 1024
        client = b"XRCE\1\0\1\x0f" + key + struct.pack("<B?H", _SESSION, False, most_bytes)
        writer = f"<dds><data_writer><topic><kind>NO_KEY</kind>{_CLOCK}</topic></data_writer></dds>"
        return [
            bytes([0x80, 0, 0, 0]) + _SUBMESSAGE.pack(CREATE_CLIENT, 1, len(client)) + client,
            self._create(PARTICIPANT, _ON_LOOPBACK, b"\0\0"),  # in domain 0
            self._create(TOPIC, f"<dds><topic>{_CLOCK}</topic></dds>", _id(PARTICIPANT)),
            self._create(PUBLISHER, "", _id(PARTICIPANT)),
            self._create(WRITER, writer, _id(PUBLISHER)),
        ]

    def tick(self, nanoseconds: int) -> bytes:
        return self._message(WRITE_DATA, WRITER, struct.pack("<iI", *divmod(nanoseconds, 10**9)))

    def _create(self, kind: int, xml: str, parent: bytes) -> bytes:
        text = xml.encode() + b"\0"
        text += b"\0" * (len(text) % 2 if kind == PARTICIPANT else 0)
        described = struct.pack("<BBxxI", kind, _AS_XML, len(xml) + 1) + text
        return self._message(CREATE, kind, described + parent)

    def _message(self, what: int, kind: int, body: bytes) -> bytes:
        self._sequence = (self._sequence + 1) % 2**16
        payload = b"\0\1" + _id(kind) + body
        header = struct.pack("<BBH", _SESSION, _BEST_EFFORT, self._sequence)
        return header + _SUBMESSAGE.pack(what, _LITTLE_ENDIAN, len(payload)) + payload


def _id(kind: int) -> bytes:
    """That of our one object of this kind."""
    return bytes([0, 1 << 4 | kind])
