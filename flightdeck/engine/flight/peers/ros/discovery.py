"""Overhears DDS's discovery, to tell which of the nodes' topics will never carry anything."""

from __future__ import annotations

import struct
from collections.abc import Collection, Iterator
from typing import NamedTuple

from flightdeck.engine.messages import msg
from flightdeck.engine.signals import unversioned

_DATA, _LITTLE_ENDIAN, _HAS_INLINE_QOS, _HAS_DATA = 0x15, 1, 2, 4
_ANNOUNCERS = {b"\0\0\3\xc2": True, b"\0\0\4\xc2": False}
"""The built-in writers of discovery, by whether they tell of writers."""
_TOPIC, _TYPE, _RELIABILITY, _DURABILITY, _DEADLINE, _END = 0x05, 0x07, 0x1A, 0x1D, 0x23, 0x01
_GUID = 0x5A
_FOR_EVER = 2**31 - 1


class Announced(NamedTuple):
    """A publisher or a subscription."""

    topic: str
    """As ROS names it."""
    is_writer: bool
    type: str
    """Such as `px4_msgs/VehicleStatus`."""
    is_reliable: bool
    is_lasting: bool
    """Whether its durability is more than volatile."""
    has_deadline: bool
    guid: bytes

    @property
    def is_of_a_node(self) -> bool:
        """Whether it is a node's end of one of the autopilot's topics."""
        return ("/fmu/in/" if self.is_writer else "/fmu/out/") in self.topic


def announced_in(packet: bytes) -> Iterator[Announced]:
    """`packet` is an IPv4 packet that carries UDP."""
    at = (packet[0] & 15) * 4 + 8
    if packet[at : at + 4] != b"RTPS" or not any(writer in packet for writer in _ANNOUNCERS):
        return
    at += 20
    while at + 4 <= len(packet):
        kind, flags, size = struct.unpack_from("<BBH", packet, at)
        body, at = packet[at + 4 : at + 4 + size if size else None], at + 4 + (size or len(packet))
        is_plain = (
            flags & (_LITTLE_ENDIAN | _HAS_INLINE_QOS | _HAS_DATA) == _LITTLE_ENDIAN | _HAS_DATA
        )
        if kind == _DATA and is_plain and body[8:12] in _ANNOUNCERS:
            yield _announced(dict(_parameters(body[24:])), _ANNOUNCERS[body[8:12]])


def _parameters(data: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at + 4 <= len(data):
        number, size = struct.unpack_from("<HH", data, at)
        if number == _END:
            return
        yield number, data[at + 4 : at + 4 + size]
        at += 4 + size


def _announced(told: dict[int, bytes], is_writer: bool) -> Announced:
    def text(number: int) -> str:
        return told.get(number, b"")[4:].partition(b"\0")[0].decode(errors="replace")

    def whole(number: int, default: int) -> int:
        return int.from_bytes(told[number][:4], "little") if number in told else default

    return Announced(
        topic=text(_TOPIC).removeprefix("rt"),
        is_writer=is_writer,
        type=text(_TYPE).replace("::msg::dds_::", "/").removesuffix("_"),
        is_reliable=whole(_RELIABILITY, 2 if is_writer else 1) == 2,
        is_lasting=whole(_DURABILITY, 0) > 0,
        has_deadline=whole(_DEADLINE, _FOR_EVER) < _FOR_EVER,
        guid=told.get(_GUID, b""),
    )


def other_end(own: Announced, everyone: Collection[Announced]) -> Announced | None:
    ends = (end for end in everyone if (end.topic, end.is_writer) == (own.topic, not own.is_writer))
    return next(ends, None)


def mismatch(own: Announced, everyone: Collection[Announced]) -> str:
    """Why a node's end of a topic cannot meet the firmware's, if the firmware has such a topic."""
    if firmwares := other_end(own, everyone):
        return _unmatched(own, firmwares)
    versions = [end for end in everyone if unversioned(end.topic) == unversioned(own.topic)]
    offered = next((end.topic for end in versions if not end.is_of_a_node), None)
    if offered and not any(end.is_of_a_node and end.topic == offered for end in versions):
        return msg(
            "a node uses {topic}, which this firmware calls {offered}. Use that name, and the "
            "px4_msgs of this firmware",
            topic=own.topic,
            offered=offered,
        )
    return ""


def _unmatched(own: Announced, firmwares: Announced) -> str:
    if own.type != firmwares.type:
        return msg(
            "a node takes {topic} for a {type}, and the firmware for a {theirs}",
            topic=own.topic,
            type=own.type,
            theirs=firmwares.type,
        )
    writer, reader = (own, firmwares) if own.is_writer else (firmwares, own)
    unmet = {
        "reliability BEST_EFFORT": reader.is_reliable and not writer.is_reliable,
        "durability VOLATILE": reader.is_lasting and not writer.is_lasting,
        msg("no deadline"): reader.has_deadline and not writer.has_deadline,
    }
    for remedy, applies in unmet.items():
        if applies:
            return msg(
                "a node's QoS for {topic} does not match the firmware's, so nothing gets through. "
                "Give it {remedy}",
                topic=own.topic,
                remedy=remedy,
            )
    return ""
