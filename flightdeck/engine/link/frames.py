"""Cuts a byte stream into checked MAVLink frames.

pymavlink's own parser decodes every field of every message, which at a hundred times real time
costs more than the simulator does. Here a message is decoded when a field is first read.
"""

from __future__ import annotations

import re
import struct
from collections.abc import Callable
from typing import Any

from fastcrc.crc16 import mcrf4xx

from flightdeck.engine.link.dialect import Layout, layout_of, text_of

V1, V2 = 0xFE, 0xFD
MAGIC = re.compile(b"[\xfd\xfe]")
SIGNATURE_BYTES = 13
UNKNOWN = Layout("UNKNOWN", b"", struct.Struct(""), (), (), {})


class Message:
    """One MAVLink message. Its fields are decoded when they are asked for."""

    __slots__ = ("_values", "at", "frame", "layout", "name", "sender")

    def __init__(self, frame: bytes, layout: Layout) -> None:
        self.frame, self.layout, self.name = frame, layout, layout.name
        self.sender = (frame[5], frame[6]) if frame[0] == V2 else (frame[3], frame[4])
        self.at = 0.0
        self._values: tuple[Any, ...] = ()

    @staticmethod
    def of(frame: bytes) -> Message:
        """Of one whole frame, in whatever dialect."""
        return Splitter(keeps_unknown=True).feed(frame)[0]

    @property
    def target(self) -> int:
        """The system that it is for. Zero is all."""
        return int(self["target_system"]) if "target_system" in self.layout.places else 0

    @property
    def payload(self) -> bytes:
        """With the trailing zeros that MAVLink 2 leaves out."""
        frame, size = self.frame, self.layout.wire.size
        start = 10 if frame[0] == V2 else 6
        return frame[start : start + frame[1]].ljust(size, b"\0")[:size]

    def __getitem__(self, field: str) -> Any:
        if not self._values:
            self._values = self.layout.wire.unpack(self.payload)
        return self._values[self.layout.places[field]]

    def text(self, field: str) -> str:
        return text_of(self[field])


def frame_at(data: bytes, start: int) -> tuple[int, Layout | None]:
    """Where the frame that starts here ends, and its layout if it is whole, known and intact."""
    try:
        if data[start] == V2:
            body = start + 10 + data[start + 1]
            end = body + 2 + SIGNATURE_BYTES * (data[start + 2] & 1)
            layout = layout_of(data[start + 7] | data[start + 8] << 8 | data[start + 9] << 16)
        else:
            body = start + 6 + data[start + 1]
            end, layout = body + 2, layout_of(data[start + 5])
    except IndexError:  # not even its header is there
        return len(data) + 1, None
    if layout is None or end > len(data):
        return end, None
    intact = mcrf4xx(data[start + 1 : body] + layout.crc_extra) == data[body] | data[body + 1] << 8
    return end, layout if intact else None


def _is_unknown(frame: bytes) -> bool:
    number = int.from_bytes(frame[7:10], "little") if frame[0] == V2 else frame[5]
    return layout_of(number) is None


class Splitter:
    """Bytes between frames go to `noise`: a simulator prints its console text there."""

    def __init__(self, noise: Callable[[bytes], object] = len, keeps_unknown: bool = False) -> None:
        self.pending = b""
        self.noise = noise
        self.keeps_unknown = keeps_unknown
        """Whether frames of another dialect come out too, unchecked, to be passed on."""

    def feed(self, chunk: bytes) -> list[Message]:
        data, position, messages = self.pending + chunk, 0, []
        size = len(data)
        while position < size:
            if data[position] not in (V1, V2):
                found = MAGIC.search(data, position)
                resume = found.start() if found else len(data)
                self.noise(data[position:resume])
                position = resume
                continue
            end, layout = frame_at(data, position)
            if layout is not None:
                messages.append(Message(data[position:end], layout))
                position = end
            elif end > size:
                break
            elif end == size or data[end] in (V1, V2):  # another frame follows no stray byte
                if self.keeps_unknown and _is_unknown(frame := data[position:end]):
                    messages.append(Message(frame, UNKNOWN))
                position = end
            else:
                position += 1
        self.pending = data[position:]
        return messages

    def completed_by(self, chunk: bytes) -> bool:
        """Whether `chunk` is the rest of a frame that has begun."""
        return bool(self.pending) and frame_at(self.pending + chunk, 0)[1] is not None
